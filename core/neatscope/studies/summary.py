"""What groups of replicate runs show: mean curves, and tests between conditions."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neatscope.genomes.network import Floats
from neatscope.runs.reader import Run
from neatscope.studies import inference
from neatscope.studies.inference import Effect, Estimate
from neatscope.studies.measures import MEASURES, final_measures

Groups = Mapping[str, Sequence[Run]]
Values = Mapping[str, Mapping[str, Sequence[float]]]  # by condition and measure, one for each finished run

TESTED = ("held_out", "q", "live_q", "late_q")


@dataclass(frozen=True)
class Curves:
    """Mean and standard deviation over runs, by field, up to the last generation that all have reached."""

    generations: list[int]
    means: dict[str, Floats]
    deviations: dict[str, Floats]
    runs: int


@dataclass(frozen=True)
class Comparison:
    measure: str
    first: str
    second: str
    effect: Effect  # from the first condition to the second
    corrected_p: float


def group_runs(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Runs that differ only in their seed are replicates. A group takes the name of its first run."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(_settings_without(run), []).append(run)
    named: dict[str, list[Run]] = {}
    for group in groups.values():
        named[group[0].name if group[0].name not in named else str(group[0].path)] = group
    return named


def _settings_without(run: Run, *keys: str) -> str:
    ignored = ("seed", "workers", "scheduler", *keys)
    return repr({key: value for key, value in run.settings.items() if key not in ignored})


def tasks_of(groups: Groups) -> dict[str, str]:
    return {name: runs[0].task.name for name, runs in groups.items() if runs}


def importances_of(groups: Groups) -> dict[str, float]:
    """The largest family of conditions that differ only in the importance of Q; empty if there is none."""
    families: dict[str, dict[str, float]] = {}
    for name, runs in groups.items():
        if runs and not runs[0].settings["drift"]:
            family = families.setdefault(_settings_without(runs[0], "q_importance"), {})
            family[name] = runs[0].settings["q_importance"]
    return max((family for family in families.values() if len(set(family.values())) > 1), key=len, default={})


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


def collect(groups: Groups, measure: Callable[[Run], Mapping[str, float]] = final_measures) -> Values:
    finals = {name: [measure(run) for run in runs] for name, runs in groups.items()}
    return {name: {key: [run[key] for run in runs if key in run] for key in MEASURES} for name, runs in finals.items()}


def estimates(values: Values) -> dict[str, dict[str, Estimate]]:
    return {
        name: {key: inference.estimate(sample) for key, sample in row.items() if sample} for name, row in values.items()
    }


def compare(values: Values, tasks: Mapping[str, str]) -> list[Comparison]:
    """Welch's tests between each two conditions of one task."""
    return _corrected(
        {
            (measure, first, second): inference.difference(values[first][measure], values[second][measure])
            for measure in TESTED
            for first, second in itertools.combinations(tasks, 2)
            if tasks[first] == tasks[second]
        }
    )


def trends(values: Values, importances: Mapping[str, float]) -> list[Comparison]:
    """Straight lines through all runs, from the lowest importance to the highest. They see more than pairs do."""
    lowest, *_, highest = sorted(importances, key=importances.__getitem__)
    return _corrected(
        {
            (measure, lowest, highest): inference.trend(
                [importance for name, importance in importances.items() for _ in values[name][measure]],
                [value for name in importances for value in values[name][measure]],
            )
            for measure in TESTED
        }
    )


def _corrected(effects: Mapping[tuple[str, str, str], Effect | None]) -> list[Comparison]:
    found = {subject: effect for subject, effect in effects.items() if effect}
    corrected = inference.holm([effect.p for effect in found.values()])
    return [Comparison(*subject, effect, p) for (subject, effect), p in zip(found.items(), corrected, strict=True)]
