"""Does a module matter? Silence it, and compare with silencing random nodes of the same number and kinds."""

import random
import statistics
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Unpack

from neatscope.analysis.anatomy import module_label
from neatscope.analysis.holding import silence
from neatscope.analysis.probe import Effect, Probe, ProbeOptions
from neatscope.analysis.weights import Subject
from neatscope.genomes.network import Network
from neatscope.modularity.measures import live_partition, partition
from neatscope.modularity.ranks import Rank, Side, counterparts
from neatscope.tasks.score import Score

_COMPARISONS: dict[Side, str] = {"above": "less than", "below": "more than", "within": "as much as"}


@dataclass(frozen=True)
class Lesion(Effect):
    module: str
    inputs: list[str]
    hidden: int
    outputs: list[str]
    random_change: float  # the mean over random sets
    excess: float  # its own change less that, on the same episodes: below 0, it matters more than its size explains
    excess_error: float  # the standard deviation of single random sets
    rank: Rank  # of its change among theirs

    @property
    def verdict(self) -> str:
        comparison = f"{_COMPARISONS[self.rank.side]} random neurons"
        if self.loss == "clear":
            return f"needed, {comparison}"
        loss = "no loss without it" if self.loss == "negligible" else "no clear loss without it"
        return loss if self.rank.side == "within" else f"{loss}; it matters {comparison}"

    def data(self) -> dict[str, Any]:
        fields = {name: value for name, value in asdict(self).items() if name != "rank"}
        return fields | super().data() | {"p": self.rank.p, "verdict": self.verdict}


def lesion_modules(
    network: Subject, task: object = None, *, live: bool = False, **options: Unpack[ProbeOptions]
) -> tuple[Score, list[Lesion]]:
    """The intact network's score, and the effect of silencing each module, all on the same unseen episodes."""
    with Probe(network, task, **options) as probe:
        return probe.intact, probe_modules(probe, live=live)


def probe_modules(probe: Probe, *, live: bool) -> list[Lesion]:
    modules = (live_partition if live else partition)(probe.network).modules
    return probe_lesions(probe, {module_label(index): nodes for index, nodes in enumerate(modules)}, live=live)


def probe_lesions(probe: Probe, groups: Mapping[str, Collection[int]], *, live: bool) -> list[Lesion]:
    """Silences each named group. Its random counterparts are drawn from the nodes that have a link, or a live one."""
    wiring, rng = probe.network.wiring, random.Random(0)
    linked = {node for link in (wiring.live_edges if live else wiring.edges) for node in link}
    kinds = [[node for node in kind if node in linked] for kind in (wiring.inputs, wiring.hidden, wiring.outputs)]

    def counterpart(group: Collection[int]) -> frozenset[int]:
        return frozenset(node for kind in kinds for node in rng.sample(kind, len(set(kind) & set(group))))

    def silenced(group: Collection[int]) -> Network:
        return silence(probe.network, group, probe.signals.means)

    compared = [[own, *counterparts(own, partial(counterpart, own))] for own in map(frozenset, groups.values())]
    distinct = list(dict.fromkeys(nodes for sets in compared for nodes in sets))
    change_of = dict(zip(distinct, probe.rough_changes(list(map(silenced, distinct))).tolist(), strict=True))
    effects = probe.effects(list(map(silenced, groups.values())))

    lesions = []
    for (label, group), sets, effect in zip(groups.items(), compared, effects, strict=True):
        inputs, hidden, outputs = ([probe.names[node] for node in kind if node in group] for kind in kinds)
        own, *controls = (change_of[nodes] for nodes in sets)
        usual = statistics.fmean(controls or [own])
        lesions.append(
            Lesion(
                effect.change,
                effect.loss,
                module=label,
                inputs=inputs,
                hidden=len(hidden),
                outputs=outputs,
                random_change=usual,
                excess=own - usual,
                excess_error=statistics.stdev(controls) if len(controls) > 1 else 0.0,
                rank=Rank.among(own, controls),
            )
        )
    return lesions


def describe_lesions(lesions: list[Lesion]) -> str:
    needed = [one for one in lesions if one.loss == "clear"]
    sentence = f"It needs {len(needed)} of its {len(lesions)} modules."
    unusual = [f"Module {one.module} is {one.verdict}." for one in needed if one.rank.side != "within"]
    if needed and not unusual:
        return f"{sentence} None clearly differs from random neurons, so this is no evidence of modularity."
    return " ".join([sentence, *unusual])
