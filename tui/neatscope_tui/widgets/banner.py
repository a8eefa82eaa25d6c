"""The top line of a screen: what is open, how it stands, and the tabs."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from neatscope_tui.palette import Palette
from neatscope_tui.widgets.drawing import Drawing, Line, explorer_of, join, plain, segments

LEAST_TITLE, LEAST_SIZE = 10, (70, 20)
_MARKS = {"running": "●", "compiling": "●", "paused": "○", "stopped": "■", "finished": "✓"}


def state_text(state: str, palette: Palette) -> Text:
    return plain(f"{_MARKS.get(state, '!')} {state}", palette.state(state))


class Banner(Drawing):
    """To leave the tabs their room, details are dropped from the last; a long title is cut to keep the first."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._state = title, ""
        self._details: Sequence[str] = ()
        self.tabs: dict[int, str] = {}
        self.current = 0

    def show(self, state: str, details: Sequence[str]) -> None:
        self._state, self._details = state, details
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        def tab(number: int, name: str) -> Text:
            style = self.palette.accent if number == self.current else self.palette.muted
            text = plain(f"[{number} {name}]" if number == self.current else f" {number} {name} ", style)
            text.on(click=f"screen.show_tab({number})")
            return text

        if width < LEAST_SIZE[0] or self.app.size.height < LEAST_SIZE[1]:
            return [segments(self, plain(" enlarge the window to {} × {}".format(*LEAST_SIZE), self.palette.accent))]
        tabs = join((tab(*entry) for entry in self.tabs.items()), "")
        title, room = plain(f" {self._title}", Style(bold=True)), width - tabs.cell_len - 1
        parts = [state_text(self._state, self.palette)] if self._state else []
        if activity := explorer_of(self).activity:  # It takes the state's place where both do not fit.
            parts = [*parts[: room > 70], plain(activity, self.palette.accent)]
        left_over = room - join(parts).cell_len - 2
        before_detail = left_over - len(self._details[0]) - 2 if self._details else 0
        title.truncate(max(before_detail if before_detail >= LEAST_TITLE else left_over, 4), overflow="ellipsis")
        for detail in self._details:
            if join([title, *parts, plain(detail)]).cell_len <= room:
                parts.append(plain(detail, self.palette.muted))
        left = join([title, *parts])
        left.truncate(room + 1, pad=True)
        return [segments(self, left + tabs)]
