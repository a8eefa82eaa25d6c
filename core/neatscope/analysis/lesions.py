"""Does a module matter? Silence it, and compare with silencing random neurons of the same number and kinds."""

import math
import random
import statistics
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.analysis.replay import record
from neatscope.engines.engine import Engine, Trial
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Network
from neatscope.search.seeds import choosing_seeds, held_out_seeds
from neatscope.tasks.score import Score
from neatscope.tasks.task import Task

EPISODES = {"compiled": 24, "gymnasium": 6}
CONTROLS = 8
MEAN_EPISODES = 2


@dataclass(frozen=True)
class Lesion:
    module: str
    inputs: list[str]
    hidden: int
    outputs: list[str]
    change: Score  # in reward, episode by episode against the intact network
    random_change: float  # the mean over random sets
    excess: float  # change - random_change: below 0, the module matters more than its size explains
    excess_error: float

    @property
    def verdict(self) -> str:
        """A difference counts from two standard errors."""
        if self.change.reward >= -2 * (self.change.error or 0.0):
            return "no loss without it"
        if abs(self.excess) <= 2 * self.excess_error:
            return "needed, as much as random neurons"
        return f"needed, {'more' if self.excess < 0 else 'less'} than random neurons"


def mean_activations(network: Network, task: Task) -> dict[int, float]:
    replays = [record(network, task, seed) for seed in choosing_seeds(MEAN_EPISODES)]
    steps = np.concatenate([replay.activations for replay in replays])
    if not len(steps) or not np.isfinite(steps).all():
        raise NeatscopeError("this network's values overflow, so it has no mean to be held at")
    return dict(zip(replays[0].nodes, steps.mean(axis=0).tolist(), strict=True))


def silence(network: Network, nodes: Collection[int], means: Mapping[int, float]) -> Network:
    """The network with `nodes` held at their means. It is an ordinary network, which any engine can run."""
    wiring = network.wiring
    neurons = {
        node: (activation, aggregation, bias, response)
        for node, activation, aggregation, bias, response in zip(
            wiring.neurons, wiring.activations, wiring.aggregations, network.biases, network.responses, strict=True
        )
    }
    # An input cannot be overwritten, so a new neuron stands in for it.
    free = max(wiring.inputs + wiring.neurons) + 1
    held = {node: free + i if node in wiring.inputs else node for i, node in enumerate(nodes)}
    links = {
        (held.get(source, source), target): weight
        for (source, target), weight in network.weighted_edges().items()
        if target not in held
    }
    for node, holder in held.items():
        neurons[holder] = ("identity", "sum", np.float64(means[node]), np.float64(0))
        links[wiring.inputs[0], holder] = 0.0  # A recurrent network skips a neuron that has no link.
    activations, aggregations, biases, responses = zip(*neurons.values(), strict=True)
    cut = replace(
        wiring,
        hidden=tuple(neurons)[len(wiring.outputs) :],
        activations=activations,
        aggregations=aggregations,
        links=tuple(links),
        enabled=(True,) * len(links),
    )
    return Network(cut, np.array(list(links.values())), np.array(biases), np.array(responses))


def lesion_modules(
    network: Network,
    task: Task,
    *,
    live: bool = False,
    episodes: int | None = None,
    engine: str | None = None,
    workers: int | None = None,
) -> tuple[Score, list[Lesion]]:
    """The intact network's score, and the effect of silencing each module, all on the same unseen episodes."""
    anatomy, wiring, rng = Anatomy(network, task, live=live), network.wiring, random.Random(0)
    kinds = [
        [node for node in kind if node in anatomy.module_of] for kind in (wiring.inputs, wiring.hidden, wiring.outputs)
    ]
    members = [[anatomy.members(module, tuple(kind)) for kind in kinds] for module in range(len(anatomy.modules))]

    def lookalike(own: list[list[int]]) -> frozenset[int]:
        return frozenset(node for part, kind in zip(own, kinds, strict=True) for node in rng.sample(kind, len(part)))

    groups = [
        [frozenset(module.nodes), *(lookalike(own) for _ in range(CONTROLS))]
        for module, own in zip(anatomy.modules, members, strict=True)
    ]
    sets = list(dict.fromkeys([frozenset(), *(nodes for group in groups for nodes in group)]))
    means = mean_activations(network, task)
    with Engine(task, engine, workers=workers) as player:
        seeds = held_out_seeds(episodes or EPISODES[player.name])
        played = player.evaluate([Trial(silence(network, sorted(nodes), means), seeds) for nodes in sets])
    changes = {nodes: result.returns - played[0].returns for nodes, result in zip(sets, played, strict=True)}
    if not all(np.isfinite(change).all() for change in changes.values()):
        raise NeatscopeError("this network's values overflow when parts of it are silenced")

    lesions = []
    for index, ((own, *controls), (inputs, hidden, outputs)) in enumerate(zip(groups, members, strict=True)):
        others = np.array([changes[nodes] for nodes in controls])
        excess = Score.of((changes[own] - others.mean(axis=0)).tolist())
        between_sets = statistics.stdev(others.mean(axis=1).tolist()) / math.sqrt(CONTROLS)
        lesions.append(
            Lesion(
                module_label(index),
                [anatomy.names[node] for node in inputs],
                len(hidden),
                [anatomy.names[node] for node in outputs],
                Score.of(changes[own].tolist()),
                float(others.mean()),
                excess.reward,
                math.hypot(excess.error or 0.0, between_sets),
            )
        )
    return played[0].tally().score, lesions
