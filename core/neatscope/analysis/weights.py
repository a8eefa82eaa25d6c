"""Effective weights: a large weight on a source that never varies is only a bias."""

from dataclasses import dataclass

import numpy as np

from neatscope.analysis.replay import record
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Link, Network
from neatscope.search.seeds import choosing_seeds
from neatscope.tasks.environments import find_task
from neatscope.tasks.task import Task

SIGNAL_EPISODES = 4  # over which each node's mean and spread are taken


@dataclass(frozen=True)
class NodeSignals:
    """By node, over every step of a few episodes, or every row that a fitness function gives the network."""

    means: dict[int, float]
    deviations: dict[int, float]

    def effective_weights(self, network: Network) -> dict[Link, float]:
        """Each live link's weight times the standard deviation of its source, the largest in size first."""
        weights = network.weighted_edges()
        effective = {link: weights[link] * self.deviations[link[0]] for link in network.wiring.live_edges}
        return dict(sorted(effective.items(), key=lambda item: -abs(item[1])))


def measure_signals(network: Network, task: Task) -> NodeSignals:
    replays = [record(network, task, seed) for seed in choosing_seeds(SIGNAL_EPISODES)]
    nodes, values = replays[0].nodes, np.concatenate([replay.activations for replay in replays])
    if not len(values) or not np.isfinite(values).all():
        raise NeatscopeError("this network's values overflow, so its signals have no mean")
    means, deviations = values.mean(axis=0).tolist(), values.std(axis=0).tolist()
    return NodeSignals(dict(zip(nodes, means, strict=True)), dict(zip(nodes, deviations, strict=True)))


def effective_weights(network: Network, task: Task | str) -> dict[Link, float]:
    """Each live link's weight times the standard deviation of its source, the largest in size first."""
    return measure_signals(network, find_task(task) if isinstance(task, str) else task).effective_weights(network)
