"""Mean curves over replicate runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from neatscope.genomes.network import Floats, Integers
from neatscope.runs.reader import Run
from neatscope.runs.records import Row

Against: TypeAlias = Literal["generations", "steps"]

FIELDS = ("reward", "q", "live_q")  # of each generation's leader


@dataclass(frozen=True)
class Curves:
    """They go as far as the furthest run. Each point is over the runs that have reached it."""

    at: Integers  # generations or steps
    means: dict[str, Floats]  # by field
    deviations: dict[str, Floats]  # standard deviations between runs; 0 for a single run
    counts: Integers  # of runs


def mean_curves(runs: Sequence[Run], points: int, against: Against = "generations") -> Curves | None:
    """At most `points` evenly spaced points. None if no run has a generation yet."""
    reached = {run: status.generation for run in runs if (status := run.status()).best}
    if not reached:
        return None
    if against == "generations":
        furthest = max(reached, key=reached.__getitem__)
        at = np.array([row.generation for row in furthest.spaced_rows(points, reached[furthest])])
        tables = [run.rows(at.tolist()) for run in reached]
        positions = [[row.generation for row in rows] for rows in tables]
    else:
        tables = [run.spaced_rows(points, last) for run, last in reached.items()]
        positions = [[row.steps for row in rows] for rows in tables]
        first, last = max(steps[0] for steps in positions), max(steps[-1] for steps in positions)
        at = np.unique(np.linspace(first, last, points).astype(np.int64))

    values = np.ma.masked_invalid([_standing(rows, where, at) for rows, where in zip(tables, positions, strict=True)])
    means, deviations = values.mean(axis=0).filled(np.nan), values.std(axis=0, ddof=1).filled(0.0)
    return Curves(
        at,
        dict(zip(FIELDS, means, strict=True)),
        dict(zip(FIELDS, deviations, strict=True)),
        values[:, 0].count(axis=0),
    )


def _standing(rows: list[Row], positions: list[int], at: Integers) -> Floats:
    """Fields × points: the latest row at each point, and NaN beyond the run's end."""
    table = np.array([[getattr(row, field) for row in rows] for field in FIELDS], float)
    latest = np.searchsorted(positions, at, side="right") - 1
    return np.where(at <= positions[-1], table[:, latest], np.nan)
