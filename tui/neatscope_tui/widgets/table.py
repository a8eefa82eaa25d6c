"""A table that asks only for the rows in view, so that a million cost no more than ten."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from neatscope_tui.widgets.drawing import Drawing, Line, plain, segments

Cells = Sequence[Text | str]
GAP = 2


class Column(NamedTuple):
    title: str
    width: int
    right: bool = False
    spare: int = 0  # Where room is short, the highest goes first.
    stretch: bool = False


class Table(Drawing, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "up", show=False),
        Binding("down,j", "move(1)", "down", show=False),
        Binding("pageup", "page(-1)", "a page up", show=False),
        Binding("pagedown", "page(1)", "a page down", show=False),
        Binding("home", "page(-1000000000)", "the first row", show=False),
        Binding("end", "page(1000000000)", "the last row", show=False),
    ]

    @dataclass
    class Moved(Message):
        table: "Table"

    @dataclass
    class Chosen(Message):
        """A row was double-clicked."""

        table: "Table"

    def __init__(
        self, title: str, columns: Sequence[Column], *, id: str, empty: str = "", follows: bool = False
    ) -> None:
        """A table that `follows` stays on its last row as it grows, until the cursor leaves that row."""
        super().__init__(id=id, classes="panel")
        self.border_title, self.columns, self.empty, self._follows = title, columns, empty, follows
        self.count = self._top = 0
        self.cursor: int | None = 0
        self._fetch: Callable[[range], Sequence[Cells]] = lambda rows: []

    @property
    def following(self) -> bool:
        return self._follows and (self.cursor or 0) >= self.count - 1

    def show(self, count: int, fetch: Callable[[range], Sequence[Cells]]) -> None:
        following, resized = self.following, count != self.count
        self.count, self._fetch = count, fetch
        if self.cursor is not None:
            self.cursor = max(count - 1 if following else min(self.cursor, count - 1), 0)
        self.redraw()
        if resized and self.styles.height and self.styles.height.is_auto:
            self.refresh(layout=True)

    def show_rows(self, rows: Sequence[Cells]) -> None:
        self.show(len(rows), lambda wanted: rows[wanted.start : wanted.stop])

    def get_content_height(self, *sizes: object) -> int:
        return self.count + 1

    def _fitting(self, width: int) -> dict[int, int]:
        """The width of each column that has room, by its position."""
        widths = {position: column.width for position, column in enumerate(self.columns)}
        for position in sorted(widths, key=lambda position: -self.columns[position].spare):
            if sum(widths.values()) + GAP * len(widths) > width and self.columns[position].spare:
                del widths[position]
        stretching = [position for position in widths if self.columns[position].stretch]
        extra = width - sum(widths.values()) - GAP * len(widths)
        return {p: max(size + (extra // len(stretching) if p in stretching else 0), 1) for p, size in widths.items()}

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.count:
            return self.message(self.empty, width, height)
        rows, widths = max(height - 1, 1), self._fitting(width)
        if self.cursor is not None:
            self._top = min(max(self._top, self.cursor - rows + 1), self.cursor)
        self._top = max(min(self._top, self.count - rows), 0)
        shown = range(self._top, min(self._top + rows, self.count))
        lines = [self._line([column.title for column in self.columns], widths, self.palette.muted + Style(bold=True))]
        for index, cells in zip(shown, self._fetch(shown), strict=False):
            lines.append(self._line(cells, widths, self.palette.selected if index == self.cursor else None))
        if shown.stop < self.count:
            lines[-1][-1] = Segment("↓", self.palette.muted)
        return lines

    def _line(self, cells: Cells, widths: dict[int, int], style: Style | None) -> Line:
        line: Line = []
        for position, width in widths.items():
            cell, right = cells[position], self.columns[position].right
            if isinstance(cell, str) and cell.isascii() and cell.isprintable() and len(cell) <= width:
                line.append(Segment(f" {cell.rjust(width) if right else cell.ljust(width)}"))
            else:
                text = cell.copy() if isinstance(cell, Text) else plain(cell)
                text.truncate(width, overflow="ellipsis")
                text.align("right" if right else "left", width)
                line += [Segment(" "), *segments(self, text)]
            line.append(Segment(" "))
        merged = list(Segment.simplify(Segment.apply_style(line[:-1], style)))
        return [*merged, Segment(" ", style)]

    def move_to(self, row: int) -> None:
        if self.count and (row := min(max(row, 0), self.count - 1)) != self.cursor:
            self.cursor = row
            self.redraw()
            self.post_message(self.Moved(self))

    def action_move(self, rows: int) -> None:
        self.move_to(0 if self.cursor is None else self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1 if self.count < 100 else 3)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1 if self.count < 100 else -3)

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) and 0 < place.y <= self.count - self._top:
            self.move_to(self._top + place.y - 1)
            if event.chain == 2:
                self.post_message(self.Chosen(self))
