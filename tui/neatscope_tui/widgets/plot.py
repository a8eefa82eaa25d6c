"""Curves, drawn by plotext."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from rich.style import Style
from rich.text import Text

from neatscope_tui import wording
from neatscope_tui.widgets.drawing import Drawing, Line, join, plain, segments


class Series(NamedTuple):
    label: str  # written at the curve's end, so that colour is not all that tells curves apart
    colour: int
    x: Sequence[float]
    y: Sequence[float | None]
    spread: Sequence[float] | None = None  # dotted above and below the curve


def round_ticks(low: float, high: float, most: int, *, least_step: float = 0.0) -> list[float]:
    """Round numbers that enclose a range."""
    raw = max((high - low) / max(most - 1, 1), least_step, 1e-3 * max(abs(high), 1))
    power = 10 ** math.floor(math.log10(raw))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= raw)
    first = math.floor(low / step + 1e-9)
    return [step * i for i in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def tick_label(value: float) -> str:
    return wording.count(value) if abs(value) >= 10_000 else f"{value:.4g}"


class Plot(Drawing):
    """Give it no more points than a few for each column."""

    def __init__(self, title: str, *, id: str | None = None) -> None:
        super().__init__(id=id, classes="panel")
        self.border_title = title
        self._series: Sequence[Series] = ()

    def show(self, series: Sequence[Series], *, legend: bool = True) -> None:
        if series != self._series:
            self._series = series
            labels = [plain(f"━ {one.label}", self.palette.module(one.colour)) for one in series]
            self.border_subtitle = join(labels) if legend and len(series) > 1 else ""
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        # One NaN would abort the whole process from plotext's C++.
        curves = [
            (one, sign, points)
            for sign in (-1, 1, 0)
            for one in reversed(self._series)
            if (one.spread or not sign) and (points := _finite_points(one, sign))
        ]
        if not curves or width < 12 or height < 3:
            return self.message("nothing to plot yet" if not curves else "", width, height)
        import plotext

        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.theme("colorless")
        figure.axes(False)
        figure.plot_size(width, height)
        for one, sign, points in curves:
            pixel = plotext.pixel(_colour(self.palette.module(one.colour)))
            x, y = map(list, zip(*points[:: 1 + len(points) * 2 // width if sign else 1], strict=True))
            figure.draw(figure.signal(x, y, marker=plotext.marker("braille", pixel)).lines(not sign))
        for one, sign, points in curves:
            if not sign and len(self._series) > 1:
                label = plotext.colorize(one.label, plotext.pixel(_colour(self.palette.module(one.colour))))
                figure.draw(figure.text(*points[-1], label, alignment="right"))
        xs, ys = zip(*(point for _, _, points in curves for point in points), strict=True)
        for axis, values, most, least_step in (
            ("x", xs, width // 9, int(isinstance(xs[0], int))),
            ("y", ys, min(height // 3 + 2, 9), 0),
        ):
            low, high = min(values), max(values)
            high = high if high - low > 1e-6 else low + 1
            ticks = round_ticks(low, high, max(most, 4), least_step=least_step)
            ticks = [tick for tick in ticks if low - 1e-9 <= tick <= high + 1e-9]
            ticks = ticks if len(ticks) > 1 else [low, high]
            figure.ruler(axis).lim(low, high).ticks(ticks, [tick_label(tick) for tick in ticks])
        lines = Text.from_ansi(figure.build().string(), style=self.palette.muted, end="").split()
        return [segments(self, line) for line in lines]


def _finite_points(series: Series, sign: int) -> list[tuple[float, float]]:
    spreads = series.spread or [0.0] * len(series.x)
    points = ((x, y + sign * spread) for x, y, spread in zip(series.x, series.y, spreads, strict=True) if y is not None)
    return [(x, y) for x, y in points if math.isfinite(y)]


def _colour(style: Style) -> Any:
    assert style.color
    return tuple(style.color.triplet) if style.color.triplet else style.color.number
