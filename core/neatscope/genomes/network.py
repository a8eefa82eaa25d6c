"""A genome as immutable data: what engines run, archives keep and screens draw."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from neatscope.errors import NeatscopeError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Link: TypeAlias = tuple[int, int]

# neat-python's built-in functions. Compiled networks refer to them by position.
ACTIVATIONS = (
    "clamped", "identity", "relu", "sigmoid", "tanh", "sin", "gauss", "elu", "lelu", "selu", "softplus",
    "inv", "log", "exp", "abs", "hat", "square", "cube",
)  # fmt: skip
AGGREGATIONS = ("sum", "mean", "product", "max", "min", "maxabs", "median")


def reachable(starts: Iterable[int], links: Iterable[Link]) -> set[int]:
    """The starts, and every node that the links lead to from them."""
    targets: dict[int, list[int]] = {}
    for source, target in links:
        targets.setdefault(source, []).append(target)
    frontier = list(starts)
    seen = set(frontier)
    while frontier:
        for node in targets.get(frontier.pop(), ()):
            if node not in seen:
                seen.add(node)
                frontier.append(node)
    return seen


@dataclass(frozen=True)
class Wiring:
    """A network without its numbers. Networks that differ only in weights share one, and what it caches."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    hidden: tuple[int, ...]
    activations: tuple[str, ...]  # one for each of `neurons`
    aggregations: tuple[str, ...]
    links: tuple[Link, ...]  # in the order in which a neuron sums them
    enabled: tuple[bool, ...]
    recurrent: bool

    def __reduce__(self) -> tuple[type["Wiring"], tuple[object, ...]]:
        """A worker is sent the wiring without what it has cached."""
        return Wiring, tuple(getattr(self, field.name) for field in fields(self))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Engines look each network's wiring up, and hashing thousands of links takes as long as a short episode."""
        return hash(self.__reduce__()[1])

    @property
    def neurons(self) -> tuple[int, ...]:
        """The nodes that compute: outputs, then hidden ones."""
        return self.outputs + self.hidden

    @cached_property
    def edges(self) -> tuple[Link, ...]:
        """The enabled links."""
        return tuple([link for link, enabled in zip(self.links, self.enabled, strict=True) if enabled])

    @cached_property
    def needed(self) -> set[int]:
        """The nodes that can affect an output."""
        return reachable(self.outputs, [(target, source) for source, target in self.edges])

    @cached_property
    def live_edges(self) -> tuple[Link, ...]:
        """The enabled links on a path from an input to an output."""
        fed, needed = reachable(self.inputs, self.edges), self.needed
        return tuple([link for link in self.edges if link[0] in fed and link[1] in needed])

    @cached_property
    def schedule(self) -> dict[int, list[int]]:
        """The neurons to evaluate, in order, each with the positions of its incoming links.

        As in neat-python 2.0, a neuron without inputs emits `act(bias)` in a feed-forward network,
        and stays at 0 in a recurrent one.
        """
        needed = self.needed
        incoming: dict[int, list[int]] = {node: [] for node in self.neurons if node in needed}
        for position, (link, enabled) in enumerate(zip(self.links, self.enabled, strict=True)):
            if enabled and link[1] in incoming:
                incoming[link[1]].append(position)
        if self.recurrent:
            return {node: positions for node, positions in incoming.items() if positions}
        return {node: incoming[node] for node in self._sources_first(list(incoming))}

    def _sources_first(self, neurons: list[int]) -> list[int]:
        waiting = dict.fromkeys(neurons, 0)
        targets: dict[int, list[int]] = {}
        for source, target in self.edges:
            if source in waiting and target in waiting:
                waiting[target] += 1
                targets.setdefault(source, []).append(target)
        order = [node for node in neurons if not waiting[node]]
        for node in order:
            for target in targets.get(node, ()):
                waiting[target] -= 1
                if not waiting[target]:
                    order.append(target)
        if len(order) < len(neurons):
            stuck = ", ".join([str(node) for node in neurons if waiting[node]][:8])
            raise NeatscopeError(
                f"the network is marked feed-forward but has a cycle among nodes {stuck}; "
                'remove a connection, or set "network_type" to "recurrent"'
            )
        return order


@dataclass(frozen=True, eq=False)
class Network:
    """A whole genome: a wiring, a weight for each link, and a bias and response for each neuron."""

    wiring: Wiring
    weights: Floats
    biases: Floats
    responses: Floats

    def weighted_edges(self) -> dict[Link, float]:
        """The enabled links with their weights."""
        links = zip(self.wiring.links, self.weights.tolist(), self.wiring.enabled, strict=True)
        return {link: weight for link, weight, enabled in links if enabled}
