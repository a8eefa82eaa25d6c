"""A table that asks only for the rows in view, so that a million cost no more than ten."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import BOLD, Line, plain, segments

Cells = Sequence[Text | str]
GAP = 2  # columns between two of the table's
WORDS_BEFORE_COLUMNS = 24  # A cell is kept whole up to this width, even if a spare column has to go.
MOST_PADDING = 6  # columns that are added to each where there is room to spare


class Column(NamedTuple):
    title: str
    width: int  # the least; it grows with its cells while there is room
    right: bool = False
    spare: int = 0  # Where room is short, the highest goes first.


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
    class Event(Message):
        table: "Table"

        @property
        def control(self) -> "Table":
            return self.table

    class Moved(Event):
        """The user moved the cursor."""

    class Chosen(Event):
        """A row was double-clicked."""

    @dataclass
    class HeadingClicked(Event):
        column: int

    def __init__(
        self, title: str, columns: Sequence[Column], *, id: str, empty: str = "", follows: bool = False
    ) -> None:
        """A table that `follows` stays on its last row as it grows, until the cursor leaves that row."""
        super().__init__(id=id, classes="panel")
        self.retitle(title)
        self.columns, self.empty, self._follows = columns, empty, follows
        self._widths: dict[int, int] = {}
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

    def _fit(self, width: int, rows: Sequence[Cells]) -> dict[int, int]:
        """The width of each column that has room, by its position."""
        least = {position: max(one.width, len(one.title)) for position, one in enumerate(self.columns)}
        needs = {p: max([least[p], *(cell_len(str(row[p])) for row in rows)]) for p in least}
        widths = {position: min(need, max(least[position], WORDS_BEFORE_COLUMNS)) for position, need in needs.items()}

        def left_over() -> int:
            return width - sum(widths.values()) - GAP * len(widths)

        for position in sorted(widths, key=lambda position: -self.columns[position].spare):
            if left_over() < 0 and self.columns[position].spare:
                del widths[position]
        for position in sorted(widths, key=lambda position: needs[position] - widths[position]):
            widths[position] = max(min(needs[position], widths[position] + left_over()), least[position])
        padding = min(max(left_over(), 0) // len(widths), MOST_PADDING)
        return {position: size + padding * bool(self.columns[position].title) for position, size in widths.items()}

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.count:
            return self.message(self.empty, width, height)
        room = max(height - 1, 1)
        if self.cursor is not None:
            self._top = min(max(self._top, self.cursor - room + 1), self.cursor)
        self._top = max(min(self._top, self.count - room), 0)
        shown = range(self._top, min(self._top + room, self.count))
        rows = self._fetch(shown)
        self._widths = self._fit(width, rows)
        lines = [self._line([column.title for column in self.columns], width, self.palette.muted + BOLD)]
        for index, cells in zip(shown, rows, strict=False):
            lines.append(self._line(cells, width, self.palette.selected if index == self.cursor else None))
        if shown.stop < self.count:
            lines[-1][-1] = Segment("↓", self.palette.muted)
        return lines

    def _line(self, cells: Cells, width: int, style: Style | None) -> Line:
        line: Line = []
        for position, size in self._widths.items():
            cell, right = cells[position], self.columns[position].right
            if isinstance(cell, str) and cell.isascii() and cell.isprintable() and len(cell) <= size:
                line.append(Segment(f" {cell.rjust(size) if right else cell.ljust(size)} "))
            else:
                text = cell.copy() if isinstance(cell, Text) else plain(cell)
                text.truncate(size, overflow="ellipsis")
                text.align("right" if right else "left", size)
                line += [Segment(" "), *segments(text), Segment(" ")]
        line = Segment.adjust_line_length(line, width - 1)
        return [*Segment.simplify(Segment.apply_style(line, style)), Segment(" ", style)]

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
        place = event.get_content_offset(self)
        if place is None or place.y > self.count - self._top:
            return
        if place.y > 0:
            self.move_to(self._top + place.y - 1)
            if event.chain == 2:
                self.post_message(self.Chosen(self))
            return
        edge = 0
        for position, size in self._widths.items():
            edge += size + GAP
            if place.x < edge:
                self.post_message(self.HeadingClicked(self, position))
                return
