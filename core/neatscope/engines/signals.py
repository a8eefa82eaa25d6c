"""What each node of a network does while it plays a task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neatscope.engines.interpreted import play_episode
from neatscope.engines.net import Net
from neatscope.genomes.network import Floats, Network
from neatscope.genomes.randomness import seeded_episode
from neatscope.tasks.task import Task


@dataclass(frozen=True)
class Signals:
    nodes: tuple[int, ...]  # the inputs, then the neurons
    values: Floats  # a row for each step of an episode, or for each row that a fitness function gave the network


class _RecordingNet(Net):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.nodes = network.wiring.inputs + network.wiring.neurons
        self.blocks: list[Floats] = []

    def activate(self, inputs: Sequence[float]) -> list[float]:
        outputs = super().activate(inputs)
        values = self.activations()
        self.blocks.append(np.array([[values.get(node, 0.0) for node in self.nodes]]))
        return outputs

    def __call__(self, rows: ArrayLike) -> Floats:
        self.blocks.append(self._row_evaluator.all_values(np.atleast_2d(rows)))
        return super().__call__(rows)


def record_signals(network: Network, task: Task, seeds: Iterable[int]) -> Signals:
    """In this process, on the task's reference engine. A task that is not noisy is played once."""
    task.check_fit(len(network.wiring.inputs), len(network.wiring.outputs))
    net, chosen = _RecordingNet(network), list(seeds)
    with seeded_episode(0):
        for seed in chosen if task.noisy else chosen[:1]:
            play_episode(task, net, seed)
    return Signals(net.nodes, np.concatenate([np.zeros((0, len(net.nodes))), *net.blocks]))
