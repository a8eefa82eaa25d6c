"""A field of a form that offers a few words."""

from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import Line


class Choice(Drawing, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "turn(1)", "next choice", show=False),
        Binding("left", "turn(-1)", "previous choice", show=False),
    ]

    class Changed(Message):
        pass

    def __init__(self, options: Sequence[str], default: str = "", *, id: str) -> None:
        super().__init__(id=id)
        self.options: list[str] = []
        self.value, self._first = "", 0
        self.offer(options, default)

    def offer(self, options: Sequence[str], default: str) -> None:
        if list(options) != self.options:
            self.options, self.value, self._first = list(options), default if default in options else options[0], 0
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        chosen = self.options.index(self.value)
        self._first = min(self._first, chosen)
        while self._first < chosen and sum(len(word) + 2 for word in self.options[self._first : chosen + 1]) >= width:
            self._first += 1
        loud = self.palette.accent + Style(reverse=self.has_focus)
        line = [
            Segment(f"[{word}]", loud) if word == self.value else Segment(f" {word} ", self.palette.muted)
            for word in self.options[self._first :]
        ]
        if Segment.get_line_length(line) > width:
            line = [*Segment.adjust_line_length(line, width - 1), Segment("→", self.palette.muted)]
        return [line]

    def choose(self, word: str) -> None:
        self.value = word
        self.redraw()
        self.post_message(self.Changed())

    def action_turn(self, step: int) -> None:
        self.choose(self.options[(self.options.index(self.value) + step) % len(self.options)])

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for word in self.options[self._first :]:
            edge += len(word) + 2
            if event.x < edge:
                self.choose(word)
                return
