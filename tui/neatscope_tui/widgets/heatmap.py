"""The grid of elites, with its axes, its colour bar and a cursor."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.reactive import var

from neatscope.search.grid import Cell
from neatscope.tasks.axis import Axis
from neatscope_tui.palette import Swatch
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.scales import ColourScale, tick_label, tick_labels
from neatscope_tui.widgets.text import BOLD, Line, plain

LEFT = 5  # columns for the vertical axis
RIGHT = 7  # columns for the colour bar
TICKS = 5  # intervals on an axis
BAR_TICKS = 4  # and on the colour bar
UNKNOWN = "?"  # stands for an elite with no value
CURSOR = Style(bold=True, color="#000000", bgcolor="#ffffff")


@dataclass(frozen=True)
class Cells:
    """What a map shows."""

    values: Mapping[Cell, float | None] = field(default_factory=dict)  # None for an elite that has no such value yet
    scale: ColourScale = field(default_factory=ColourScale)
    signs: Mapping[Cell, str] = field(default_factory=dict)  # a character that stands in a cell
    notice: str = ""  # in place of a map with no values


class Heatmap(Drawing):
    """If the grid is larger than the room, a block stands for several cells and shows their highest value."""

    cursor: var[Cell] = var((0, 0), init=False)

    @dataclass
    class Picked(Message):
        cell: Cell
        twice: bool

    def __init__(self, grid: tuple[int, int], axes: Sequence[Axis]) -> None:
        super().__init__(id="heatmap", classes="panel")
        self._grid, self._axes, self._cells = grid, axes, Cells()
        self._blocks: dict[Cell, Cell] | None = None  # the cell that each block shows
        self._merge = (1, 1)  # cells in a block, across and up
        self._block_size = (2, 1)  # in characters
        self._indent = 0  # columns before the vertical axis
        self._floor = 0  # the line under the lowest row

    def show(self, cells: Cells) -> None:
        if cells != self._cells:
            self._cells, self._blocks = cells, None
            self.redraw()

    def watch_cursor(self) -> None:
        self.redraw()

    def _fit(self, width: int, height: int) -> tuple[int, int]:
        """Returns the number of blocks, across and up."""
        room = max(width - LEFT - RIGHT, 2), max(height, 1)
        merge = math.ceil(self._grid[0] / (room[0] // 2)), math.ceil(self._grid[1] / room[1])
        if self._grid[0] <= room[0] and merge[1] == 1:
            merge = (1, 1)
        if merge != self._merge:
            self._merge, self._blocks = merge, None
        columns, rows = (math.ceil(size / step) for size, step in zip(self._grid, merge, strict=True))
        self._block_size = room[0] // columns, room[1] // rows
        self._indent = (room[0] % columns) // 2
        self._floor = height - min(room[1] % rows, 1)
        return columns, rows

    def _block_of(self, cell: Cell) -> Cell:
        return cell[0] // self._merge[0], cell[1] // self._merge[1]

    def _shown_cells(self) -> dict[Cell, Cell]:
        if self._blocks is None:
            values = self._cells.values
            ranked = sorted(values, key=lambda cell: -math.inf if (value := values[cell]) is None else value)
            self._blocks = {self._block_of(cell): cell for cell in ranked}
        return self._blocks

    def draw(self, width: int, height: int) -> list[Line]:
        columns, rows = self._fit(width, height)
        if not self._cells.values:
            return self.message(self._cells.notice, width, height)
        wide, high = self._block_size
        cursor = self._block_of(self.cursor)
        signs = {self._block_of(cell): sign for cell, sign in self._cells.signs.items()}
        bar = self._colour_bar(rows * high)
        lines: list[Line] = [[] for _ in range(self._floor - rows * high)]
        for y in reversed(range(rows)):
            looks = [self._look((x, y), signs.get((x, y), "")) for x in range(columns)]
            for part in range(high):
                rung = self._rung(y, rows) if part == high - 1 else ""
                line = [Segment(rung.rjust(self._indent + LEFT - 1) + " ", self.palette.muted)]
                for x, ((fill, style), sign) in enumerate(looks):
                    text = sign if part == (high - 1) // 2 else ""
                    line.append(self._cursor(text) if (x, y) == cursor else Segment(text.center(wide, fill), style))
                lines.append(line + bar.pop())
        return lines + self._draw_x_axis(width, columns, own_line=self._floor < height)

    def _look(self, block: Cell, sign: str) -> tuple[Swatch, str]:
        """A block's colour, and what is written in it: its sign, and its value where there is room."""
        cell = self._shown_cells().get(block)
        if cell is None:
            return (" ", self.palette.muted if sign else self.palette.faint), sign or "·"
        if (value := self._cells.values[cell]) is None:
            return (" ", self.palette.muted), sign or UNKNOWN
        fill, style = self.palette.shade(self._cells.scale.share(value))
        if sign and fill != " ":
            return (" ", style + self.palette.selected), sign
        if fill == " " and self._block_size[0] >= 5:
            number = sign + tick_label(round(value, 0 if abs(value) >= 20 else 1 if abs(value) >= 1 else 2))
            sign = number if len(number) < self._block_size[0] + len(sign) else sign
        return (fill, style), sign

    def _cursor(self, sign: str) -> Segment:
        style = CURSOR if self.palette.full_colour else self.palette.selected + BOLD
        inside = self._block_size[0] - 2
        if inside < 0:
            return Segment("+", style)
        if len(sign) > inside > 1:
            return Segment(sign.center(inside + 2), style)
        return Segment(f"[{sign[:inside].center(inside)}]", style)

    def _tick(self, axis: int, block: int) -> str:
        """The value at which a block starts."""
        value = self._axes[axis].value_at(min(block * self._merge[axis] / self._grid[axis], 1.0))
        return tick_label(round(value) if abs(value) >= 10 else float(f"{value:.2g}"))

    def _rung(self, y: int, rows: int) -> str:
        return self._tick(1, y)[: LEFT - 1] if y % math.ceil(rows / TICKS) == 0 else ""

    def _colour_bar(self, height: int) -> list[Line]:
        """From the bottom up."""
        last = max(height - 1, 1)
        shares = [tick / BAR_TICKS for tick in range(BAR_TICKS + 1)]
        texts = tick_labels([self._cells.scale.value_at(share) for share in shares])
        labels = {round(share * last): text for share, text in zip(shares, texts, strict=True)}
        return [
            [
                Segment(" "),
                Segment(*self.palette.shade(line / last)),
                Segment(_shortened(labels.get(line, ""), RIGHT - 2), self.palette.muted),
            ]
            for line in range(height)
        ]

    def _draw_x_axis(self, width: int, columns: int, *, own_line: bool) -> list[Line]:
        """Without a line of its own it lies in the bottom border, which leaves 20 rows free on 80 × 24."""
        ticks, gap = "", " " if own_line else "─"
        for x in [*range(0, columns, math.ceil(columns / TICKS)), columns]:
            start = self._indent + LEFT + x * self._block_size[0] - (x == columns)
            if start > len(ticks):
                ticks = ticks.ljust(start, gap) + self._tick(0, x)
        if own_line:
            self.caption(f"{self._axes[0].label} →")
            return [[Segment(ticks, self.palette.muted)]]
        in_border = plain(ticks.ljust(width - 2, gap)[2:])  # The border's own text starts two columns in.
        in_border.highlight_regex("─+", self.palette.faint)
        self.caption(in_border)
        return []

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is None:
            return
        block = (
            (place.x - LEFT - self._indent) // self._block_size[0],
            (self._floor - 1 - place.y) // self._block_size[1],
        )
        x, y = self._shown_cells().get(block, (block[0] * self._merge[0], block[1] * self._merge[1]))
        if 0 <= x < self._grid[0] and 0 <= y < self._grid[1]:
            self.post_message(self.Picked((x, y), event.chain == 2))


def _shortened(number: str, width: int) -> str:
    """Decimals give way, and so does the 0 before them, but never a whole digit."""
    if len(number) <= width:
        return number
    fitting = (
        text
        for digits in range(width, 0, -1)
        if len(text := f"{float(number.replace(',', '')):.{digits}g}".removeprefix("0")) <= width
    )
    return next(fitting, "…")
