"""A network as a function from observations to actions."""

from typing import Any

from neatscope.engines.net import Net
from neatscope.genomes.network import Network
from neatscope.tasks.task import Task


class Policy:
    """Gives exactly the actions that were scored. Call `reset` between episodes: a recurrent network has a memory."""

    def __init__(self, network: Network, task: Task) -> None:
        task.check_fit(len(network.wiring.inputs), len(network.wiring.outputs))
        self.task = task
        self.net = Net(network)

    def __call__(self, observation: Any) -> Any:
        return self.task.actions(self.net.activate(self.task.observations(observation)))

    def reset(self) -> None:
        self.net.reset()

    def summary(self) -> str:
        return self.task.summary(self.net)

    def activations(self) -> dict[int, float]:
        """The value of each node after the last step."""
        return self.net.activations()
