"""Cells, and the measures of a map."""

from collections.abc import Iterable
from typing import TypeAlias

Cell: TypeAlias = tuple[int, int]


def cell_at(position: tuple[float, float], grid: tuple[int, int]) -> Cell:
    """Equal bins over [0, 1]. The nudge keeps a value such as 0.35 from rounding into the bin below."""
    (x, y), (columns, rows) = position, grid
    return min(int(x * columns + 1e-9), columns - 1), min(int(y * rows + 1e-9), rows - 1)


def qd_score(rewards: Iterable[float], bounds: tuple[float, float] | None) -> float | None:
    """The sum over cells of `max(R - a, 0)`, where a is the lower reward bound."""
    return sum(max(reward - bounds[0], 0.0) for reward in rewards) if bounds else None
