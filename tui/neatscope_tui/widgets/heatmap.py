"""The grid of elites, with its axes, its colour bar and a cursor."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message

from neatscope.runs.records import Axis
from neatscope.search.grid import Cell
from neatscope_tui.widgets.drawing import Drawing, Line, plain
from neatscope_tui.widgets.plot import tick_label

LEFT, RIGHT = 4, 6  # columns for the vertical axis and for the colour bar


class Heatmap(Drawing):
    """If the grid is larger than the room, a block stands for several cells and shows their highest value."""

    @dataclass
    class Picked(Message):
        cell: Cell
        twice: bool

    def __init__(self, grid: tuple[int, int], axes: tuple[Axis, ...]) -> None:
        super().__init__(id="heatmap", classes="panel")
        self._grid, self._axes = grid, axes
        self._values: Mapping[Cell, float | None] = {}
        self._blocks: dict[Cell, Cell] | None = None  # the cell that each block shows
        self._scale = (0.0, 1.0)
        self._merge, self._block_size, self._margin = (1, 1), (2, 1), (0, 0)
        self.cursor: Cell = (0, 0)
        self.marked: Collection[Cell] = ()
        self.notice = ""

    def show(self, values: Mapping[Cell, float | None], scale: tuple[float, float]) -> None:
        """A cell with an elite but no value, such as one not yet verified, holds None."""
        self._values, self._scale, self._blocks = values, scale, None
        self.redraw()

    def _fit(self, width: int, height: int) -> tuple[int, int]:
        room = max(width - LEFT - RIGHT, 2), max(height, 1)
        merge = math.ceil(self._grid[0] / (room[0] // 2)), math.ceil(self._grid[1] / room[1])
        if self._grid[0] <= room[0] and merge[1] == 1:
            merge = (1, 1)
        if merge != self._merge:
            self._merge, self._blocks = merge, None
        columns, rows = (math.ceil(size / step) for size, step in zip(self._grid, merge, strict=True))
        self._block_size = room[0] // columns, room[1] // rows
        self._margin = (room[0] % columns) // 2, room[1] % rows
        return columns, rows

    def _block_of(self, cell: Cell) -> Cell:
        return cell[0] // self._merge[0], cell[1] // self._merge[1]

    def _shown_cells(self) -> dict[Cell, Cell]:
        if self._blocks is None:
            ranked = sorted(self._values, key=lambda cell: -math.inf if (v := self._values[cell]) is None else v)
            self._blocks = {self._block_of(cell): cell for cell in ranked}
        return self._blocks

    def draw(self, width: int, height: int) -> list[Line]:
        columns, rows = self._fit(width, height)
        self._label_bottom(width, columns)
        if not self._values:
            return self.message(self.notice, width, height)
        (wide, high), (low, top), palette = self._block_size, self._scale, self.palette
        shown = self._shown_cells()
        cursor = self._block_of(self.cursor)
        marked = set(map(self._block_of, self.marked))
        lines: list[Line] = [[] for _ in range(self._margin[1])]
        for y in reversed(range(rows)):
            looks = []
            for x in range(columns):
                value = self._values[shown[x, y]] if (x, y) in shown else None
                fill, style = (" ", palette.faint) if value is None else palette.shade((value - low) / (top - low))
                sign = "X" if (x, y) in marked else "·" if (x, y) not in shown else "?" if value is None else ""
                roomy = (
                    value is not None
                    and wide >= 5
                    and wide > len(number := tick_label(round(value, 0 if top - low > 20 else 2)))
                )
                looks.append((fill, style, sign or (number if roomy and fill == " " else "")))
            for part in range(high):
                line = [Segment(" " * self._margin[0] + self._rung(y, rows, part).rjust(LEFT - 1) + " ", palette.muted)]
                for x, (fill, style, sign) in enumerate(looks):
                    text = sign if part == (high - 1) // 2 else ""
                    line.append(
                        self._cursor(text, wide, style) if (x, y) == cursor else Segment(text.center(wide, fill), style)
                    )
                lines.append([*line, *self._bar(len(lines) - self._margin[1], rows * high)])
        return lines

    def _cursor(self, sign: str, width: int, style: Style) -> Segment:
        loud = Style(bold=True, color="#000000", bgcolor="#ffffff") if style.bgcolor else Style(bold=True, reverse=True)
        if width < 3:
            return Segment("[]" if width == 2 else "+", loud)
        return Segment(f"[{(sign if len(sign) <= width - 2 else '').center(width - 2)}]", loud)

    def _rung(self, y: int, rows: int, part: int) -> str:
        """The vertical axis: a value stands by the bottom line of the row that starts at it."""
        if y == rows - 1 and part == 0:
            return f"{self._axes[1].top:g}"
        starts_fifth = y % math.ceil(rows / 5) == 0 and part == self._block_size[1] - 1
        return f"{y * self._merge[1] / self._grid[1] * self._axes[1].top:.2g}"[:3] if starts_fifth else ""

    def _bar(self, line: int, lines: int) -> Line:
        share = 1 - line / max(lines - 1, 1)
        fill, style = self.palette.shade(share)
        value = self._scale[0] + share * (self._scale[1] - self._scale[0])
        label = tick_label(float(f"{value:.3g}"))[:4] if line in (0, lines - 1) else ""
        return [Segment(" "), Segment(fill, style), Segment(label, self.palette.muted)]

    def _label_bottom(self, width: int, columns: int) -> None:
        """The horizontal axis lies in the bottom border, which leaves 20 rows free on an 80 × 24 screen."""
        axis, span = self._axes[0], columns * self._block_size[0]
        top = f" {axis.top:g}"
        middle = f" {axis.label} → "[: max(span - 2 - len(top), 0)].center(span - 2 - len(top), "─")
        after = max(width - LEFT - self._margin[0] - span - 3, 0)
        label = plain(f"0 {middle}{top} {'─' * after}")
        label.highlight_regex("─+", self.palette.faint)
        self.caption(label)

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is None:
            return
        block = (
            (place.x - LEFT - self._margin[0]) // self._block_size[0],
            (self.size.height - 1 - place.y) // self._block_size[1],
        )
        x, y = self._shown_cells().get(block, (block[0] * self._merge[0], block[1] * self._merge[1]))
        if 0 <= x < self._grid[0] and 0 <= y < self._grid[1]:
            self.post_message(self.Picked((x, y), event.chain == 2))
