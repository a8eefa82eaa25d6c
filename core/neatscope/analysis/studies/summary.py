"""What groups of replicate runs show: mean curves, final measures, and tests between conditions."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neatscope.genomes.network import Floats
from neatscope.runs.reader import Run

Groups = Mapping[str, Sequence[Run]]

MEASURES = {
    "held_out": "held-out reward",
    "reward": "final reward",
    "q": "final Q",
    "live_q": "final live Q",
    "q_rise": "rise in Q",
    "coverage": "corrected coverage",
    "qd_score": "corrected QD-score",
    "optimism": "optimism",
}
TESTED = ("held_out", "q", "live_q")
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Curves:
    """Mean and standard deviation over runs, by field, up to the last generation that all have reached."""

    generations: list[int]
    means: dict[str, Floats]
    deviations: dict[str, Floats]
    runs: int


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float | None  # the confidence interval needs two runs
    high: float | None
    runs: int


@dataclass(frozen=True)
class Comparison:
    measure: str
    first: str
    second: str
    difference: Estimate  # second minus first
    p: float
    corrected_p: float


def group_runs(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Runs that differ only in their seed are replicates. A group takes the name of its first run."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        key = repr({key: value for key, value in run.settings.items() if key not in ("seed", "workers", "scheduler")})
        groups.setdefault(key, []).append(run)
    named: dict[str, list[Run]] = {}
    for group in groups.values():
        named[group[0].name if group[0].name not in named else str(group[0].path)] = group
    return named


def mean_curves(runs: Sequence[Run], points: int) -> Curves | None:
    reached = {run: status.generation for run in runs if (status := run.status()).best}
    if not reached:
        return None
    tables = [run.spaced_rows(points, min(reached.values())) for run in reached]
    fields = {
        name: np.array([[getattr(row, name) for row in rows] for rows in tables]) for name in ("reward", "q", "live_q")
    }
    return Curves(
        [row.generation for row in tables[0]],
        {name: values.mean(axis=0) for name, values in fields.items()},
        {name: values.std(axis=0, ddof=int(len(tables) > 1)) for name, values in fields.items()},
        len(tables),
    )


def final_measures(run: Run) -> dict[str, float]:
    """Empty for a run that is not over. Scores on unseen episodes are there once it has been verified."""
    status = run.status()
    if status.state != "finished":
        return {}
    rows = run.rows([run.first_generation, status.generation])
    first, last = rows[0], rows[-1]
    measures = {"reward": last.reward, "q": last.q, "live_q": last.live_q, "q_rise": last.q - first.q}
    if (verified := run.verification()) and verified["generation"] == status.generation:
        measures["held_out"] = verified["best"]
        measures |= {key: verified[key] for key in ("coverage", "qd_score", "optimism") if verified[key] is not None}
    return measures


def collect(groups: Groups) -> dict[str, dict[str, list[float]]]:
    """Each condition's values of each measure, one for each finished run."""
    finals = {name: [final_measures(run) for run in runs] for name, runs in groups.items()}
    return {
        name: {measure: [run[measure] for run in runs if measure in run] for measure in MEASURES}
        for name, runs in finals.items()
    }


def interval(mean: float, error: float, freedom: float, runs: int) -> Estimate:
    from scipy.special import stdtrit

    reach = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error
    return Estimate(mean, mean - reach, mean + reach, runs)


def estimate(values: Sequence[float]) -> Estimate:
    """The mean, with Student's interval."""
    count, mean = len(values), float(np.mean(values))
    if count < 2:
        return Estimate(mean, None, None, count)
    return interval(mean, float(np.std(values, ddof=1)) / math.sqrt(count), count - 1, count)


def estimates(values: Mapping[str, Mapping[str, Sequence[float]]]) -> dict[str, dict[str, Estimate]]:
    return {name: {key: estimate(sample) for key, sample in row.items() if sample} for name, row in values.items()}


def compare(values: Mapping[str, Mapping[str, Sequence[float]]], tasks: Mapping[str, str]) -> list[Comparison]:
    """Welch's tests between each two conditions of one task, with Holm's correction over all of them."""
    found = [
        comparison
        for measure in TESTED
        for first, second in itertools.combinations(tasks, 2)
        if tasks[first] == tasks[second]
        and (comparison := _welch(measure, first, second, values[first][measure], values[second][measure]))
    ]
    corrected = holm([comparison.p for comparison in found])
    return [replace(comparison, corrected_p=p) for comparison, p in zip(found, corrected, strict=True)]


def _welch(measure: str, first: str, second: str, a: Sequence[float], b: Sequence[float]) -> Comparison | None:
    # scipy.stats has this test, but takes a second to import, and the explorer shows these too.
    from scipy.special import stdtr

    if min(len(a), len(b)) < 2:
        return None
    spread_a, spread_b = (float(np.var(sample, ddof=1)) / len(sample) for sample in (a, b))
    if spread_a + spread_b == 0:
        return None
    freedom = (spread_a + spread_b) ** 2 / (spread_a**2 / (len(a) - 1) + spread_b**2 / (len(b) - 1))
    difference, error = float(np.mean(b) - np.mean(a)), math.sqrt(spread_a + spread_b)
    p = 2 * float(stdtr(freedom, -abs(difference) / error))
    return Comparison(measure, first, second, interval(difference, error, freedom, len(a) + len(b)), p, p)


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, running = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[index] = running = max(running, min((len(p_values) - rank) * p_values[index], 1.0))
    return corrected


def tasks_of(groups: Groups) -> dict[str, str]:
    return {name: runs[0].task.name for name, runs in groups.items() if runs}
