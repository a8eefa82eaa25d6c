"""Pruning, growing and blending that disturb a network's behaviour as little as they can."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from neatscope.genomes.network import Floats, Link, Network, Wiring, reachable
from neatscope.modularity.measures import live_partition
from neatscope.tasks.descriptors import MAX_HIDDEN

NEW_WEIGHT = 0.05  # the deviation of a new link's weight
MOST_SPLITS = 2  # A split raises Q almost for free, and would crowd pruning out.
ISO_SIGMA = 0.02  # of a blend's noise in each weight
LINE_SIGMA = 0.2  # of its step along the line between the two parents


class Draft:
    """A network's enabled links, open to edits. `input_means` are those of its episodes."""

    def __init__(self, network: Network, input_means: Floats, rng: random.Random, first_node: int) -> None:
        self._wiring = wiring = network.wiring
        self._rng, self._next_node = rng, first_node
        self._means = dict(zip(wiring.inputs, input_means.tolist(), strict=True))
        self._source = network
        self._weights = network.weighted_edges()
        self._biases = dict(zip(wiring.neurons, network.biases.tolist(), strict=True))
        kinds = zip(network.responses.tolist(), wiring.activations, wiring.aggregations, strict=True)
        self._kinds = dict(zip(wiring.neurons, kinds, strict=True))

    def _cut(self, link: Link) -> None:
        """The target's bias takes over what the link gave on average."""
        self._biases[link[1]] += self._kinds[link[1]][0] * self._weights.pop(link) * self._means.get(link[0], 0.0)

    def _cut_weak(self, links: list[Link]) -> None:
        if links:
            self._cut(min(self._rng.choices(links, k=4), key=lambda link: abs(self._weights[link])))

    def prune(self) -> None:
        self._cut_weak(list(self._weights))

    def prune_between_modules(self) -> None:
        module_of = live_partition(self._source).module_of()
        crossing = [(a, b) for a, b in self._weights if module_of.get(a) != module_of.get(b)]
        self._cut_weak(crossing or list(self._weights))

    def connect(self) -> None:
        target = self._rng.choice(list(self._biases))
        source = self._rng.choice([*self._wiring.inputs, *self._biases])
        closes_cycle = not self._wiring.recurrent and source in reachable([target], self._weights)
        joins_outputs = source in self._wiring.outputs and target in self._wiring.outputs and source != target
        if (source, target) not in self._weights and not closes_cycle and not joins_outputs:
            self._weights[source, target] = self._rng.gauss(0.0, NEW_WEIGHT)

    def split(self) -> None:
        """NEAT's new neuron in the middle of a link."""
        if self._weights and len(self._biases) < len(self._wiring.outputs) + MAX_HIDDEN:
            source, target = self._rng.choice(list(self._weights))
            node, self._next_node = self._next_node, self._next_node + 1
            while node in self._biases:
                node += 1
            self._biases[node], self._kinds[node] = 0.0, (1.0, *self._kinds[target][1:])
            self._weights[source, node] = 1.0
            self._weights[node, target] = self._weights.pop((source, target))

    def bypass(self) -> None:
        """Removes a hidden neuron, joining its sources to its targets as if it were linear."""
        if hidden := [node for node in self._biases if node not in self._wiring.outputs]:
            node = self._rng.choice(hidden)
            own = {link: self._weights.pop(link) for link in list(self._weights) if node in link}
            bias, (response, *_) = self._biases.pop(node), self._kinds.pop(node)
            for (start, target), outgoing in own.items():
                if start == node != target:
                    self._biases[target] += outgoing * bias
                    for (source, end), incoming in own.items():
                        if end == node != source:
                            through = incoming * response * outgoing
                            self._weights[source, target] = self._weights.get((source, target), 0.0) + through

    def network(self) -> Network:
        """Without whatever can no longer reach an output."""
        wiring = self._wiring
        needed = reachable(wiring.outputs, [(target, source) for source, target in self._weights])
        links = {link: weight for link, weight in self._weights.items() if link[1] in needed}
        neurons = [node for node in self._biases if node in needed]
        responses, activations, aggregations = zip(*(self._kinds[node] for node in neurons), strict=True)
        hidden, enabled = tuple(neurons[len(wiring.outputs) :]), (True,) * len(links)
        return Network(
            Wiring(
                wiring.inputs,
                wiring.outputs,
                hidden,
                activations,
                aggregations,
                tuple(links),
                enabled,
                wiring.recurrent,
            ),
            single_precision(np.array(list(links.values()))),
            single_precision(np.array([self._biases[node] for node in neurons])),
            np.array(responses),
        )


def single_precision(numbers: Floats) -> Floats:
    """Such numbers take half the room in a run file."""
    return numbers.astype(np.float32).astype(float)


def within_bounds(network: Network, genes: Any) -> Network:
    """With its weights and biases clipped to the limits of a neat-python genome configuration."""
    weights = np.minimum(np.maximum(network.weights, genes.weight_min_value), genes.weight_max_value)
    biases = np.minimum(np.maximum(network.biases, genes.bias_min_value), genes.bias_max_value)
    return Network(network.wiring, weights, biases, network.responses)


EDITS: dict[str, Callable[[Draft], None]] = {
    "prune": Draft.prune,
    "prune between modules": Draft.prune_between_modules,
    "connect": Draft.connect,
    "split": Draft.split,
    "bypass": Draft.bypass,
}


def edit(network: Network, input_means: Floats, most: int, first_node: int, rng: random.Random) -> tuple[Network, str]:
    """One kind of edit, made up to `most` times, though usually few. New neurons count up from `first_node`."""
    name, draft = rng.choice(list(EDITS)), Draft(network, input_means, rng, first_node)
    repeats = int((most + 1) ** (rng.random() ** 2))
    for _ in range(min(repeats, MOST_SPLITS) if name == "split" else repeats):
        EDITS[name](draft)
    return draft.network(), name


def blend(network: Network, mate: Network, rng: random.Random) -> Network:
    """Iso+LineDD (Vassiliades and Mouret, 2018), along the weights of the links that both have."""
    theirs = mate.weighted_edges()
    own = zip(network.wiring.links, network.weights.tolist(), strict=True)
    along = rng.gauss(0.0, LINE_SIGMA)
    weights = [w + along * (theirs.get(link, w) - w) + rng.gauss(0.0, ISO_SIGMA) for link, w in own]
    return replace(network, weights=single_precision(np.array(weights)))
