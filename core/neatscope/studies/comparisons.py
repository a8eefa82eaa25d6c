"""Tests between conditions. One question gets one test, and the correction covers the questions that were asked."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from neatscope.errors import unknown
from neatscope.modularity.ranks import SIGNIFICANCE
from neatscope.runs.reader import Run
from neatscope.studies import inference
from neatscope.studies.grouping import Groups, tasks_of
from neatscope.studies.inference import Effect, RankTest, number
from neatscope.studies.measures import MEASURES, is_drift
from neatscope.studies.summary import Values

TRENDS = ("held_out", "q", "live_q", "late_q")  # the measures that are set against the importance of Q

Key = TypeVar("Key")


class Question(NamedTuple):
    """Does `measure` differ between two conditions?"""

    measure: str
    first: str
    second: str


@dataclass(frozen=True)
class Comparison:
    measure: str
    first: str
    second: str
    effect: Effect  # Welch's, second minus first
    corrected_p: float
    samples: tuple[Sequence[float], Sequence[float]]

    @property
    def differs(self) -> bool:
        return self.corrected_p < SIGNIFICANCE

    @property
    def hedges_g(self) -> float:
        return inference.hedges_g(*self.samples)

    @cached_property
    def ranks(self) -> RankTest:
        return inference.rank_test(*self.samples)

    def conclusion(self, quote: Callable[[str], str] = repr, titles: Mapping[str, str] = MEASURES) -> str:
        """In a sentence or two. `quote` sets off a condition's name, and `titles` names the measures."""
        measure, first, second = titles[self.measure], quote(self.first), quote(self.second)
        size = self.effect.size
        evidence = f"the difference is {size}, with a corrected p of {self.corrected_p:.2g}"
        if not self.differs:
            return (
                f"It is undecided whether {second} differs from {first} in {measure}: {evidence}. "
                f"Four in five studies of this size would find a true difference of {number(self.effect.detectable)}."
            )
        check = "agrees" if self.ranks.p < SIGNIFICANCE else "does not confirm it"
        return (
            f"In {measure}, {second} is {'above' if size.mean > 0 else 'below'} {first}: {evidence}. "
            f"The rank test {check} (p {self.ranks.p:.2g})."
        )

    def __str__(self) -> str:
        return self.conclusion()


def questions_for(groups: Groups, planned: Sequence[Mapping[str, Any]] = ()) -> list[Question]:
    """The planned ones whose conditions have begun. With no plan, one for each two conditions on the same task."""
    tasks = tasks_of(groups)
    asked = planned or [
        {"first": first, "second": second}
        for first, second in itertools.combinations(tasks, 2)
        if tasks[first] == tasks[second]
    ]
    questions = []
    for one in asked:
        first, second = one["first"], one["second"]
        if first in tasks and second in tasks:
            measure = one.get("measure") or _usual_measure([groups[first][0], groups[second][0]])
            if measure not in MEASURES:
                raise unknown("measure", measure, MEASURES)
            questions.append(Question(measure, first, second))
    return list(dict.fromkeys(questions))


def _usual_measure(runs: Sequence[Run]) -> str:
    if any(map(is_drift, runs)):  # A drift control is there to show what Q does without selection.
        return "late_q"
    return "held_out" if all(run.task.can_play for run in runs) else "reward"


def compare(values: Values, questions: Iterable[Question]) -> list[Comparison]:
    """Welch's tests, with Holm's correction. A question needs two values in each condition, and some spread."""
    samples = {one: (values[one.first][one.measure], values[one.second][one.measure]) for one in questions}
    effects = {question: effect for question, pair in samples.items() if (effect := inference.difference(*pair))}
    return [Comparison(*question, *tested, samples[question]) for question, tested in with_holm(effects).items()]


def wiring_tests(values: Values) -> dict[str, tuple[Effect, float]]:
    """By condition, the effect of Q at equal wiring against zero, and its p after Holm's correction for them all."""
    effects = {name: inference.against_zero(own["wiring_effect"]) for name, own in values.items()}
    return with_holm({name: effect for name, effect in effects.items() if effect})


def with_holm(effects: Mapping[Key, Effect]) -> dict[Key, tuple[Effect, float]]:
    corrected = inference.holm([effect.p for effect in effects.values()])
    return {key: (effect, p) for (key, effect), p in zip(effects.items(), corrected, strict=True)}


def trends(values: Values, importances: Mapping[str, float]) -> dict[str, Effect]:
    """By measure, the rise of a straight line through all runs, from the lowest importance to the highest."""
    effects = {
        measure: inference.trend(
            [importance for name, importance in importances.items() for _ in values[name][measure]],
            [value for name in importances for value in values[name][measure]],
        )
        for measure in TRENDS
    }
    return {measure: effect for measure, effect in effects.items() if effect}
