"""Do the modules need each other? Hold the links between them at their means, and compare with random links."""

import random
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np

from neatscope.analysis.holding import hold_links
from neatscope.analysis.probe import Effect, Probe, ProbeOptions
from neatscope.analysis.weights import Subject
from neatscope.genomes.network import Link
from neatscope.modularity.measures import live_partition
from neatscope.modularity.ranks import Rank, Side, counterparts
from neatscope.runs.records import score_data
from neatscope.tasks.score import Score

DEGREES = (0.25, 0.5, 1.0)  # how much of each signal is replaced by its mean; the last is the whole cut
SINGLE_LINKS = 8  # the most links between modules that are also cut one at a time, by effective weight

Verdict = Literal["one module", "separate", "independent", "dependent", "uncertain"]

_VERDICTS: dict[str, Verdict] = {"clear": "dependent", "negligible": "independent", "uncertain": "uncertain"}
_CLAIMS = {
    "dependent": "Its {} modules need each other",
    "independent": "Its {} modules work without each other",
    "uncertain": "It takes more episodes to tell if its {} modules need each other",
}
_COMPARISONS: dict[Side, str] = {"above": "less", "below": "more", "within": "not clearly more or less"}


@dataclass(frozen=True)
class Cut(Effect):
    """All the links between modules, held to one degree."""

    degree: float
    random_change: float  # the mean over sets of as many random links

    def data(self) -> dict[str, Any]:
        return {"degree": self.degree, **super().data(), "random_change": self.random_change}


@dataclass(frozen=True)
class LinkCut(Effect):
    """One link between modules, held wholly."""

    link: Link
    name: str

    def data(self) -> dict[str, Any]:
        return {"link": self.link, "name": self.name, **super().data()}


@dataclass(frozen=True)
class Isolation:
    intact: Score
    change: Score  # in reward, when the modules are wholly cut off from each other
    modules: int  # of the live links
    links: tuple[Link, ...]  # those between modules
    cuts: tuple[Cut, ...]  # one for each of `DEGREES`, unless there is no link to cut
    single_links: tuple[LinkCut, ...]  # the costliest first
    rank: Rank  # of the change, averaged over the degrees, among random links: "above" is less of a loss

    @property
    def verdict(self) -> Verdict:
        if self.modules < 2:
            return "one module"
        return _VERDICTS[self.cuts[-1].loss] if self.cuts else "separate"

    @property
    def against_random(self) -> str:
        """What the cut costs, beside as many random links."""
        return _COMPARISONS[self.rank.side]

    def __str__(self) -> str:
        if self.verdict == "one module":
            return "It is not divided into modules, so there is nothing to isolate."
        if self.verdict == "separate":
            return f"Its {self.modules} modules work without each other: no link joins them."
        links = "the link" if len(self.links) == 1 else f"the {len(self.links):,} links"
        sentence = (
            f"{_CLAIMS[self.verdict].format(self.modules)}: cutting {links} between them changes its score by "
            f"{self.cuts[-1]}. Averaged over partial cuts too, the loss is {self.against_random} than for random links "
            f"(p {self.rank.p:.2f})."
        )
        costliest = self.single_links[0]
        if costliest.loss == "clear":
            sentence += f" The link {costliest.name} alone changes it by {costliest}."
        return sentence

    def data(self) -> dict[str, Any]:
        return {
            "change": score_data(self.change),
            "verdict": self.verdict,
            "against_random": self.against_random,
            "p": self.rank.p,
            "modules": self.modules,
            "links": self.links,
            "degrees": [cut.data() for cut in self.cuts],
            "single_links": [cut.data() for cut in self.single_links],
            "summary": str(self),
        }


def isolate_modules(network: Subject, task: object = None, **options: Unpack[ProbeOptions]) -> Isolation:
    """What the reward loses when the modules of the live links hear only each other's mean signals."""
    with Probe(network, task, **options) as probe:
        return probe_isolation(probe)


def probe_isolation(probe: Probe) -> Isolation:
    live, modules = probe.network.wiring.live_edges, live_partition(probe.network)
    module_of = modules.module_of()
    between = tuple(link for link in live if module_of[link[0]] != module_of[link[1]])
    if not between:
        return Isolation(probe.intact, probe.no_change, len(modules.modules), (), (), (), Rank("within", 1.0))

    rng = random.Random(0)
    link_sets = [between, *counterparts(frozenset(between), lambda: frozenset(rng.sample(live, len(between))))]
    altered = [
        hold_links(probe.network, links, probe.signals.means, degree) for links in link_sets for degree in DEGREES
    ]
    changes = probe.rough_changes(altered).reshape(len(link_sets), len(DEGREES))
    # A whole cut often ends in a fall whichever links it takes, so the milder ones count too.
    own, *controls = changes.mean(axis=1).tolist()
    effects = probe.effects(altered[: len(DEGREES)])
    cuts = tuple(
        Cut(effect.change, effect.loss, degree, random_change)
        for effect, degree, random_change in zip(effects, DEGREES, np.mean(changes[1:], axis=0).tolist(), strict=True)
    )
    singles = _cut_singly(probe, set(between))
    rank = Rank.among(own, controls)
    return Isolation(probe.intact, cuts[-1].change, len(modules.modules), between, cuts, singles, rank)


def _cut_singly(probe: Probe, between: set[Link]) -> tuple[LinkCut, ...]:
    strongest = [link for link in probe.signals.effective_weights(probe.network) if link in between][:SINGLE_LINKS]
    effects = probe.effects([hold_links(probe.network, [link], probe.signals.means) for link in strongest])
    cuts = [
        LinkCut(effect.change, effect.loss, link, " → ".join(probe.names[node] for node in link))
        for link, effect in zip(strongest, effects, strict=True)
    ]
    return tuple(sorted(cuts, key=lambda cut: cut.change.reward))
