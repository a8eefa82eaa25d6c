"""Effective weights: a large weight on a source that never varies is only a bias."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from neatscope.analysis.controller import Controller, as_controller
from neatscope.engines.signals import record_signals
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Link, Network
from neatscope.runs.records import Elite
from neatscope.search.seeds import choosing_seeds
from neatscope.tasks.task import Task

SIGNAL_EPISODES = 4  # over which each node's mean and spread are taken

Subject: TypeAlias = Controller | Network | Elite | str | Path  # what `as_controller` takes for a network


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
    signals = record_signals(network, task, choosing_seeds(SIGNAL_EPISODES))
    nodes, values = signals.nodes, signals.values
    if not len(values):
        raise NeatscopeError(f"{task.name} never ran the network, so it has no signals")
    if not np.isfinite(values).all():
        raise NeatscopeError("this network's values overflow, so its signals have no mean")
    means, deviations = values.mean(axis=0).tolist(), values.std(axis=0).tolist()
    return NodeSignals(dict(zip(nodes, means, strict=True)), dict(zip(nodes, deviations, strict=True)))


def effective_weights(network: Subject, task: object = None) -> dict[Link, float]:
    """As `NodeSignals.effective_weights`. An elite or a controller file brings its own task."""
    controller = as_controller(network, task)
    return measure_signals(controller.network, controller.require_task()).effective_weights(controller.network)
