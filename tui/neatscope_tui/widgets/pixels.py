"""Pictures in block characters."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from neatscope_tui.widgets.text import Line

QUADRANTS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"  # by the sum of: top left 1, top right 2, bottom left 4, bottom right 8


def in_quadrants(inks: NDArray[np.uint8], colours: Sequence[Color | None], *, backgrounds: bool) -> list[Line]:
    """Each character shows 2 × 2 pixels, which are positions in `colours`. None is the screen's own background.

    A character has only two colours: its highest ink, on its lowest, or without `backgrounds` on ink 0.
    """
    height, width = inks.shape[0] // 2, inks.shape[1] // 2
    cells = inks.reshape(height, 2, width, 2).transpose(0, 2, 1, 3).reshape(height, width, 4)
    front = cells.max(axis=2)
    back = cells.min(axis=2) if backgrounds else np.zeros_like(front)
    shapes = (cells > back[..., None]) @ (1, 2, 4, 8)
    lines = []
    for fronts, backs, row in zip(front.tolist(), back.tolist(), shapes.tolist(), strict=True):
        line, start = [], 0
        for (ink, paper), run in groupby(zip(fronts, backs, strict=True)):
            end = start + len(list(run))
            text = "".join(QUADRANTS[shape] for shape in row[start:end])
            line.append(Segment(text, _style(colours[ink] if ink != paper else None, colours[paper])))
            start = end
        lines.append(line)
    return lines


@cache
def _style(ink: Color | None, paper: Color | None) -> Style:
    return Style(color=ink, bgcolor=paper)
