"""The top line of a screen: what is open, how it stands, and the tabs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.message import Message
from textual.reactive import var

from neatscope_tui.palette import Palette
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import BOLD, Line, join, plain, segments

LEAST_TITLE = 12  # columns
ROOMY = 100  # columns, from which the tabs stand further apart
MARKS = {"running": "●", "compiling": "●", "paused": "○", "stopped": "■", "finished": "✓"}


def state_text(state: str, palette: Palette) -> Text:
    return plain(f"{MARKS.get(state, '!')} {state}", palette.state(state))


class Banner(Drawing):
    """Where room is short, details are dropped from the last, and then the title is cut."""

    current_tab = var(0, init=False)
    activity = var("", init=False)  # slow work that is under way
    warning = var("", init=False)  # shown in place of all else

    @dataclass
    class TabPicked(Message):
        number: int

    def __init__(self, title: str, tabs: Mapping[int, str] | None = None) -> None:
        super().__init__()
        self._title, self._tabs, self._state = title, tabs or {}, ""
        self._details: Sequence[str] = ()

    def on_mount(self) -> None:
        for name in ("current_tab", "activity", "warning"):
            self.watch(self, name, self.redraw, init=False)

    def show(self, state: str, details: Sequence[str]) -> None:
        self._state, self._details = state, details
        self.redraw()

    def _tab_labels(self) -> dict[int, str]:
        gap = " " if self.size.width < ROOMY else "  "
        return {
            number: (f"[{number} {name}]" if number == self.current_tab else f"{number} {name}") + gap
            for number, name in self._tabs.items()
        }

    def draw(self, width: int, height: int) -> list[Line]:
        palette = self.palette
        if self.warning:
            return [segments(plain(f" {self.warning}", palette.accent))]
        labels = self._tab_labels().items()
        tabs = join(
            (plain(label, palette.accent if n == self.current_tab else palette.muted) for n, label in labels), ""
        )
        title, room = plain(f" {self._title}", BOLD), width - tabs.cell_len - 1
        parts = [state_text(self._state, palette)] if self._state else []
        if self.activity:  # It takes the state's place where both do not fit.
            activity = plain(self.activity, palette.accent)
            parts = [*parts, activity] if join([title, *parts, activity]).cell_len <= room else [activity]
        title.truncate(max(room - join(parts).cell_len - 2, LEAST_TITLE), overflow="ellipsis")
        for detail in self._details:
            if join([title, *parts, plain(detail)]).cell_len <= room:
                parts.append(plain(detail, palette.muted))
        left = join([title, *parts])
        left.truncate(room + 1, pad=True)
        return [segments(left + tabs)]

    def on_click(self, event: events.Click) -> None:
        edge = self.size.width
        for number, label in reversed(self._tab_labels().items()):
            edge -= len(label)
            if event.x >= edge:
                self.post_message(self.TabPicked(number))
                return
