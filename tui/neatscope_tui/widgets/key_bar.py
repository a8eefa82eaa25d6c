"""The bottom line of a screen: its main keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.message import Message

from neatscope_tui.palette import Palette
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import Line, join, plain, segments

ALWAYS_SHOWN = 2  # the last keys, help and quit, which stand on the right
WIDEST_GAP = 3


class Key(NamedTuple):
    key: str  # Textual's name for it
    label: str
    effect: str

    @property
    def width(self) -> int:
        return len(self.label) + 1 + len(self.effect)


def key_hint(label: str, effect: str, palette: Palette) -> Text:
    return join([plain(label, palette.accent), plain(effect, palette.muted)], " ")


class KeyBar(Drawing):
    """Textual's footer would cut help and quit off first. This drops the keys before them, from the last."""

    @dataclass
    class Clicked(Message):
        key: str

    def __init__(self) -> None:
        super().__init__()
        self._keys: Sequence[Key] = ()
        self._starts: dict[int, Key] = {}  # by column

    def show(self, keys: Sequence[Key]) -> None:
        if keys != self._keys:
            self._keys = keys
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        left, right = list(self._keys[:-ALWAYS_SHOWN]), self._keys[-ALWAYS_SHOWN:]
        while left and sum(key.width + 1 for key in (*left, *right)) > width - 1:
            left.pop()
        gap = min((width - 1 - sum(key.width for key in (*left, *right))) // max(len(left) + len(right), 1), WIDEST_GAP)
        line, self._starts = plain(" "), {}
        for key in (*left, *right):
            if key is right[0]:
                line.truncate(width - 1 + gap - sum(one.width + gap for one in right), pad=True)
            self._starts[line.cell_len] = key
            line += key_hint(key.label, key.effect, self.palette) + " " * gap
        return [segments(line)]

    def on_click(self, event: events.Click) -> None:
        for start, key in self._starts.items():
            if start <= event.x < start + key.width:
                self.post_message(self.Clicked(key.key))
