"""The numbers by which elites are coloured, sorted and filtered."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from neatscope.errors import NeatscopeError, unknown
from neatscope.modularity.chance import BEYOND_CHANCE
from neatscope.runs.records import ChanceLevel, Elite
from neatscope.runs.run_file import RunFile
from neatscope_tui import phrases

Chances = Mapping[int, ChanceLevel]

Z = "z"
SAME_AS_A_MEASURE = (
    "modularity",
    "live-modularity",
    "neurons",
    "connections",
)  # descriptors that every elite records anyway
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
CONDITION = re.compile(r"[\s,]*([^<>=]+?)\s*(>=|<=|>|<|=)\s*([-+]?\d*\.?\d+)[\s,]*")


@dataclass(frozen=True)
class Measure:
    name: str
    value: Callable[[Elite, Chances], float | None]
    written: Callable[[float], str] = phrases.number


def _z(elite: Elite, chances: Chances) -> float | None:
    return chances[elite.id].z if elite.id in chances else None


def _descriptor(run: RunFile, index: int) -> Measure:
    axis = run.axes[index]
    return Measure(
        axis.label, lambda elite, _: axis.value_at(elite.shares[index]) if elite.shares else None, "{:.3g}".format
    )


def descriptors_of(run: RunFile) -> list[Measure]:
    """The map's axes, except those that are among the other measures."""
    return [_descriptor(run, index) for index, axis in enumerate(run.axes) if axis.name not in SAME_AS_A_MEASURE]


def measures_of(run: RunFile) -> list[Measure]:
    whole, two_places = "{:,.0f}".format, "{:.2f}".format
    measures = [Measure(run.task.reward_name, lambda elite, _: elite.reward), Measure(Z, _z, "{:+.1f}".format)]
    if run.task.noisy and run.task.can_play:
        measures.append(Measure("held out", lambda elite, _: elite.held_out.reward if elite.held_out else None))
        measures.append(Measure("spread", lambda elite, _: elite.score.deviation))
    return [
        *measures,
        Measure("live Q", lambda elite, _: elite.live_q, two_places),
        Measure("Q", lambda elite, _: elite.q, two_places),
        Measure("links", lambda elite, _: elite.connections, whole),
        Measure("hidden", lambda elite, _: elite.hidden, whole),
        *descriptors_of(run),
        Measure("born", lambda elite, _: elite.born, whole),
    ]


def parse_filter(text: str, measures: Sequence[Measure]) -> Callable[[Elite, Chances], bool]:
    """From conditions such as `z>2 links<30`. A name may be cut short."""
    conditions, position = [], 0
    while position < len(text.rstrip()):
        if not (found := CONDITION.match(text, position)):
            raise NeatscopeError("write conditions such as z>2 links<30")
        name = found[1].lower().replace("_", " ")
        named = sorted((one for one in measures if one.name.lower().startswith(name)), key=lambda one: len(one.name))
        if not named:
            raise unknown("column", found[1], [one.name for one in measures])
        conditions.append((named[0], COMPARISONS[found[2]], float(found[3])))
        position = found.end()

    def passes(elite: Elite, chances: Chances) -> bool:
        return all(
            (value := measure.value(elite, chances)) is not None and holds(value, limit)
            for measure, holds, limit in conditions
        )

    return passes


def best_first(elites: Iterable[Elite]) -> list[Elite]:
    """By the reward on unseen episodes if all have one, since a stored reward may be lucky."""
    ranked = sorted(elites, key=lambda elite: -elite.reward)
    if all(elite.held_out for elite in ranked):
        ranked.sort(key=lambda elite: -(elite.held_out or elite.score).reward)
    return ranked


def best_beyond_chance(elites: Iterable[Elite], chances: Chances) -> tuple[Elite | None, list[Elite]]:
    """The best that is known to be modular beyond chance, and the better ones whose z is not known yet."""
    unknown_ones = []
    for elite in best_first(elite for elite in elites if elite.live_q > 0):
        if elite.id not in chances:
            unknown_ones.append(elite)
        elif (_z(elite, chances) or 0.0) >= BEYOND_CHANCE:
            return elite, unknown_ones
    return None, unknown_ones
