"""A network as a function from observations to actions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neatscope.genomes.neat_adapter import reference_network
from neatscope.genomes.network import Network
from neatscope.tasks.task import Task


class Policy:
    """Runs neat-python's own network. Call `reset` between episodes: a recurrent network has a memory."""

    def __init__(self, network: Network, task: Task) -> None:
        task.check_fit(len(network.wiring.inputs), len(network.wiring.outputs))
        self.task = task
        self.net = reference_network(network)
        self._recurrent = network.wiring.recurrent

    def __call__(self, observation: ArrayLike) -> Any:
        # Python floats: given float32, neat-python would compute in float32, and episodes are chaotic.
        return self.task.action(self.net.activate(np.asarray(observation).tolist()))

    def reset(self) -> None:
        if self._recurrent:
            self.net.reset()

    def activations(self) -> dict[int, float]:
        """The value of each node after the last step."""
        return dict(self.net.values[self.net.active] if self._recurrent else self.net.values)
