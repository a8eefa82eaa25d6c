"""Builds a network from the layers of a multilayer perceptron."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from neatscope.errors import NeatscopeError
from neatscope.genomes.controller_file import MAX_CONNECTIONS, MAX_NODES
from neatscope.genomes.network import Floats, Network, Wiring


@dataclass(frozen=True)
class Sum:
    """One element of a layer: a weighted sum of nodes and a bias, which is not yet a neuron."""

    weights: dict[int, float]
    bias: float = 0.0
    is_linear_unit: bool = False  # whether a layer's matrix made it, and not just a scaling or an activation

    def __mul__(self, factor: float) -> "Sum":
        weights = {node: weight * factor for node, weight in self.weights.items()}
        return replace(self, weights=weights, bias=self.bias * factor)

    def __add__(self, other: "Sum") -> "Sum":
        return replace(total([self, other]), is_linear_unit=self.is_linear_unit or other.is_linear_unit)


def constant(value: float) -> Sum:
    return Sum({}, value)


def total(parts: Iterable[Sum]) -> Sum:
    weights: dict[int, float] = {}
    bias = 0.0
    for part in parts:
        bias += part.bias
        for node, weight in part.weights.items():
            weights[node] = weights.get(node, 0.0) + weight
    return Sum(weights, bias)


@dataclass(frozen=True)
class _Neuron:
    activation: str
    response: float
    incoming: Sum


class Perceptron:
    """Inputs are numbered from -1 downward, and neurons from 0 in the order in which they are made."""

    def __init__(self, inputs: int) -> None:
        self._neurons: list[_Neuron] = []
        self._input_count, self._weight_count = inputs, 0
        self._check_size()
        self.inputs = [Sum({-1 - position: 1.0}) for position in range(inputs)]

    def neuron(self, activation: str, incoming: Sum, response: float = 1.0) -> Sum:
        """Adds a neuron that computes neat-python's `activation(response * incoming)`, and gives its value."""
        self._neurons.append(_Neuron(activation, response, incoming))
        self._check_size()
        return Sum({len(self._neurons) - 1: 1.0})

    def linear(self, layer: list[Sum], matrix: Floats) -> list[Sum]:
        """`layer @ matrix`. Two matrices in a row stay two layers, since their product has another structure."""
        self._weight_count += int(np.count_nonzero(matrix))
        self._check_size()
        sources = [self.neuron("identity", one) if one.is_linear_unit else one for one in layer]
        columns = [zip(sources, column, strict=True) for column in matrix.T.tolist()]
        sums = [total(source * weight for source, weight in column if weight) for column in columns]
        return [replace(one, is_linear_unit=True) for one in sums]

    def network(self, last_layer: list[Sum]) -> Network:
        outputs: list[int] = []
        for one in last_layer:
            node = next(iter(one.weights), -1)
            if node < 0 or node in outputs or (one.weights, one.bias) != ({node: 1.0}, 0.0):
                (node,) = self.neuron("identity", one).weights
            outputs.append(node)
        order = outputs + [node for node in range(len(self._neurons)) if node not in outputs]
        keys = {node: key for key, node in enumerate(order)}  # in neat-python, the outputs come first
        neurons = [self._neurons[node] for node in order]
        weights = {
            (keys.get(source, source), key): weight
            for key, neuron in enumerate(neurons)
            for source, weight in neuron.incoming.weights.items()
        }
        self._weight_count = len(weights)
        self._check_size()
        wiring = Wiring(
            inputs=tuple(range(-1, -self._input_count - 1, -1)),
            outputs=tuple(range(len(outputs))),
            hidden=tuple(range(len(outputs), len(order))),
            activations=tuple(neuron.activation for neuron in neurons),
            aggregations=("sum",) * len(neurons),
            links=tuple(weights),
            enabled=(True,) * len(weights),
            recurrent=False,
        )
        responses = np.array([neuron.response for neuron in neurons])
        biases = responses * [neuron.incoming.bias for neuron in neurons]
        if not np.isfinite([*weights.values(), *biases]).all():
            raise NeatscopeError("some weights are NaN or infinite, as after training that diverged")
        return Network(wiring, np.array(list(weights.values()), float), biases, responses)

    def _check_size(self) -> None:
        if self._input_count + len(self._neurons) > MAX_NODES or self._weight_count > MAX_CONNECTIONS:
            raise NeatscopeError(
                f"the network is over the limit of {MAX_NODES:,} nodes and {MAX_CONNECTIONS:,} connections; "
                "train a smaller one"
            )
