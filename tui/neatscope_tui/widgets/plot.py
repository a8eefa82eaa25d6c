"""Curves with their axes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neatscope.genomes.network import Floats
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.scales import round_ticks, tick_labels
from neatscope_tui.widgets.text import Line, join, plain

LEAST_SIZE = (16, 3)
COLUMNS_PER_TICK = 8
LARGEST = 1e100  # Beyond this a value is left out, like one that is not finite.


class Series(NamedTuple):
    label: str  # written at the curve's end, so that colour is not all that tells curves apart
    colour: int
    x: Sequence[float]  # rising
    y: Sequence[float | None]
    spread: Sequence[float] | None = None  # shaded above and below the curve

    def points(self) -> Floats:
        """Rows of x, y and spread, without those that cannot be drawn."""
        spread = np.nan_to_num(np.zeros(len(self.x)) if self.spread is None else self.spread)
        table = np.array([self.x, self.y, spread], float).T
        return table.compress((np.abs(table) < LARGEST).all(axis=1), axis=0)


class Plot(Drawing):
    """The title names what goes up, and the bottom border what goes across. Give it a few points for each column."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id, classes="panel")
        self._series: Sequence[Series] = ()
        self._skipped = 0.0

    def show(self, title: str, across: str, series: Sequence[Series], *, skip_start: float = 0.0) -> None:
        """The first `skip_start` of the x axis may fall below the plot, so that late gains can be seen."""
        self.retitle(title)
        self.caption(join([plain(across), plain("→")], " "))
        if (series, skip_start) != (self._series, self._skipped):
            self._series, self._skipped = series, skip_start
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        curves = [(one, points) for one in self._series if len(points := one.points())]
        if width < LEAST_SIZE[0] or height < LEAST_SIZE[1]:
            return []
        if not curves:
            return self.message("nothing to plot yet", width, height)
        x, y, spread = np.concatenate([points for _, points in curves]).T
        left, right = _range(0.0 if 0 < x.min() < x.max() / 10 else x.min(), x.max())
        late = x >= left + self._skipped * (x.max() - left)
        ends = [points[-1, 1] for _, points in curves]
        bottom, top = _range(min((y - spread)[late].min(), *ends), (y + spread).max())

        canvas, rows = Canvas(width, height), height - 1
        ticks = round_ticks(bottom, top, max(min(rows // 3 + 1, 8), 3))
        ticks = [tick for tick in ticks if tick % 1 == 0 or (y % 1).any()]  # A count has whole ticks.
        ticks = ticks if len(ticks) > 1 else [bottom, top]
        labels = tick_labels(ticks)
        margin = max(map(len, labels)) + 1

        def dots(x: Floats, y: Floats) -> Floats:
            across = 2 * (margin + 1) + (x - left) / (right - left) * (2 * (width - margin - 1) - 1)
            return np.array([across, ((top - y) / (top - bottom) * (4 * rows - 1)).clip(-4, 4 * rows + 4)]).T

        for one, points in reversed(curves):
            if one.spread is not None or len(curves) == 1:
                upper = dots(points[:, 0], points[:, 1] + points[:, 2])
                lower = dots(
                    points[:, 0], np.full(len(points), bottom) if one.spread is None else points[:, 1] - points[:, 2]
                )
                self._shade(canvas, one, upper, lower)
            canvas.path(line := dots(points[:, 0], points[:, 1]), self.palette.module(one.colour))
            if len(line) == 1:  # One dot would go unseen.
                canvas.text(int(line[0, 0]) // 2, int(line[0, 1]) // 4, "●", self.palette.module(one.colour))
        for row in range(rows):
            canvas.text(margin, row, "│", self.palette.faint)
        for label, (_, down) in zip(labels, dots(np.zeros(len(ticks)), np.array(ticks)), strict=True):
            canvas.text(0, int(down + 0.5) // 4, label.rjust(margin), self.palette.muted)
            canvas.text(margin, int(down + 0.5) // 4, "┤", self.palette.faint)
        self._draw_x_axis(canvas, margin, left, right)
        if len(self._series) > 1:
            self._label(canvas, margin, [(one, dots(*points[-1:, :2].T)[0]) for one, points in curves])
        return canvas.lines()

    def _shade(self, canvas: Canvas, series: Series, upper: Floats, lower: Floats) -> None:
        """Between two lines of dots. With few colours only a spread is worth its clutter."""
        if series.spread is None and not self.palette.full_colour:
            return
        for column in range(int(upper[0, 0]) // 2, min(int(upper[-1, 0]) // 2 + 1, canvas.width)):
            first, last = (float(np.interp(2 * column, *edge.T)) / 4 for edge in (upper, lower))
            rows = slice(max(round(first), 0), min(round(last), canvas.height - 1))
            canvas.shade(column, rows, self.palette.band(series.colour))

    def _draw_x_axis(self, canvas: Canvas, margin: int, left: float, right: float) -> None:
        span, row = canvas.width - margin - 2, canvas.height - 1
        canvas.text(0, row, " " * margin + "└" + "─" * (span + 1), self.palette.faint)
        ticks = round_ticks(left, right, max(span // COLUMNS_PER_TICK + 1, 3))
        for tick, label in zip(ticks, tick_labels(ticks), strict=True):
            column = margin + 1 + round((tick - left) / (right - left) * span) - len(label) // 2
            canvas.text(min(column, canvas.width - len(label)), row, label, self.palette.muted)

    def _label(self, canvas: Canvas, margin: int, ends: Sequence[tuple[Series, Floats]]) -> None:
        """Each label stands as near under the end of its curve as the others allow."""
        free = list(range(canvas.height - 1))
        for series, (across, down) in sorted(ends, key=lambda end: end[1][1]):
            if free:
                free.remove(row := min(free, key=lambda row: abs(row - int(down) // 4 - 0.9)))
                column = max(int(across) // 2 + 1 - len(series.label), margin + 1)
                canvas.text(column, row, series.label, self.palette.module(series.colour))


def _range(low: float, high: float) -> tuple[float, float]:
    """A flat line gets some room above it."""
    return (low, high) if high - low > 1e-9 * max(abs(high), 1) else (low, low + max(abs(low) / 100, 1))
