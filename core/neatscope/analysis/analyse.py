"""Everything that can be said of one network's modularity."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Unpack

from neatscope.analysis.controller import Controller
from neatscope.analysis.inputs import InputEffect, probe_inputs
from neatscope.analysis.isolation import Isolation, probe_isolation
from neatscope.analysis.lesions import Lesion, probe_modules
from neatscope.analysis.probe import Probe, ProbeOptions
from neatscope.genomes.network import Link, Network
from neatscope.modularity.chance import Chance, against_chance
from neatscope.modularity.measures import optimised_partition, weighted_partition
from neatscope.runs.records import score_data
from neatscope.tasks.score import Score


@dataclass(frozen=True)
class Structure:
    """What needs no episodes."""

    chance: Chance
    live_chance: Chance
    optimised_q: float
    weighted_q: float

    @staticmethod
    def of(network: Network) -> "Structure":
        whole = against_chance(network)
        all_live = network.wiring.live_edges == network.wiring.edges
        live = whole if all_live else against_chance(network, live=True)
        return Structure(whole, live, optimised_partition(network).q, weighted_partition(network).q)

    def data(self) -> dict[str, Any]:
        return {"q": self.chance.q, "live_q": self.live_chance.q, **asdict(self)}


@dataclass(frozen=True)
class Behaviour:
    """What the task shows."""

    # What stands for `data` where there is no task.
    UNKNOWN: ClassVar[dict[str, Any]] = {"intact": None, "isolation": None, "inputs": [], "lesions": [], "links": []}

    intact: Score
    isolation: Isolation
    inputs: list[InputEffect]
    lesions: list[Lesion]
    effective_weights: dict[Link, float]

    @staticmethod
    def of(
        controller: Controller,
        *,
        live: bool = False,
        progress: Callable[[str, float], None] = lambda stage, share: None,
        **options: Unpack[ProbeOptions],
    ) -> "Behaviour":
        """`live` picks the modules that are silenced. Those that are isolated are always the live ones."""
        with Probe(controller, **options) as probe:
            progress("recording signals", 0.1)
            weights = probe.signals.effective_weights(probe.network)
            progress("isolating modules", 0.25)
            isolation = probe_isolation(probe)
            progress("holding inputs", 0.5)
            inputs = probe_inputs(probe)
            progress("silencing modules", 0.75)
            return Behaviour(probe.intact, isolation, inputs, probe_modules(probe, live=live), weights)

    def data(self) -> dict[str, Any]:
        return {
            "intact": score_data(self.intact),
            "isolation": self.isolation.data(),
            "inputs": [one.data() for one in self.inputs],
            "lesions": [one.data() for one in self.lesions],
            "links": [
                {"source": source, "target": target, "effective_weight": weight}
                for (source, target), weight in self.effective_weights.items()
            ],
        }
