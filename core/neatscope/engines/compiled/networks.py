"""Networks as arrays, and their compiled evaluation. It follows neat-python's arithmetic, in float64."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import clamp
from neatscope.genomes.network import ACTIVATIONS, AGGREGATIONS, Network, Wiring

NEURON = struct(slot=np.uint32, links=np.uint32, activation=np.uint8, aggregation=np.uint8, bias=float, response=float)
SPAN = struct(first_neuron=np.uint32, neurons=np.uint32, first_link=np.uint32, recurrent=np.bool_)

(CLAMPED, IDENTITY, RELU, SIGMOID, TANH, SIN, GAUSS, ELU, LELU, SELU, SOFTPLUS, INV, LOG, EXP, ABS, HAT, SQUARE,
 CUBE) = range(len(ACTIVATIONS))  # fmt: skip
SUM, MEAN, PRODUCT, MAX, MIN, MAXABS, MEDIAN = range(len(AGGREGATIONS))


class Programs(NamedTuple):
    """Many networks, end to end. A network's values sit in slots: inputs, outputs, then hidden neurons."""

    spans: Array
    neurons: Array
    sources: Array
    weights: Array


class _Plan(NamedTuple):
    neurons: list[tuple[int, int, int, int]]
    neuron_positions: Array
    link_positions: Array
    sources: Array


@lru_cache(maxsize=1024)  # Every worker needs each wiring, and CMA's children share one.
def _plan(wiring: Wiring) -> _Plan:
    slots = {node: slot for slot, node in enumerate(wiring.inputs + wiring.neurons)}
    neurons, neuron_positions, link_positions = [], [], []
    for node, links in wiring.schedule.items():
        position = slots[node] - len(wiring.inputs)
        activation = ACTIVATIONS.index(wiring.activations[position])
        neurons.append((slots[node], len(links), activation, AGGREGATIONS.index(wiring.aggregations[position])))
        neuron_positions.append(position)
        link_positions += links
    sources = np.array([slots[wiring.links[position][0]] for position in link_positions], np.uint32)
    return _Plan(neurons, np.array(neuron_positions, np.intp), np.array(link_positions, np.intp), sources)


def assemble(networks: Sequence[Network]) -> Programs:
    spans, sources, weights = [], [], []
    neurons: list[tuple[float, ...]] = []
    link_count = 0
    for network in networks:
        wiring = network.wiring
        plan = _plan(wiring)
        spans.append((len(neurons), len(plan.neurons), link_count, wiring.recurrent))
        biases = network.biases[plan.neuron_positions].tolist()
        responses = network.responses[plan.neuron_positions].tolist()
        neurons += [(*neuron, *numbers) for neuron, *numbers in zip(plan.neurons, biases, responses, strict=True)]
        sources.append(plan.sources)
        weights.append(network.weights[plan.link_positions])
        link_count += len(plan.sources)
    return Programs(np.array(spans, SPAN), np.array(neurons, NEURON), np.concatenate(sources), np.concatenate(weights))


@inlined
def activate(programs: Programs, span: Record, values: Array, pending: Array) -> bool:
    """One step of a network whose inputs are already in `values`. False where neat-python raises OverflowError."""
    neurons, sources, weights = programs.neurons, programs.sources, programs.weights
    link = np.uint64(span.first_link)
    for index in range(span.neurons):
        neuron = neurons[span.first_neuron + index]
        end = link + neuron.links
        if neuron.aggregation == SUM:
            total = 0.0
            for position in range(link, end):
                total += values[sources[position]] * weights[position]
        else:
            total = _aggregate(neuron.aggregation, values, sources[link:end], weights[link:end])
        link = end
        z = neuron.bias + neuron.response * total
        if neuron.activation == CLAMPED:
            value = clamp(z, -1.0, 1.0)
        else:
            value = _activation(neuron.activation, z)
            if neuron.activation in (SQUARE, CUBE) and math.isinf(value) and math.isfinite(z):
                return False
        if span.recurrent:
            pending[index] = value
        else:
            values[neuron.slot] = value
    if span.recurrent:
        for index in range(span.neurons):
            values[neurons[span.first_neuron + index].slot] = pending[index]
    return True


@kernel
def _aggregate(kind: int, values: Array, sources: Array, weights: Array) -> float:
    count = len(sources)
    if count == 0:
        return 1.0 if kind == PRODUCT else 0.0
    if kind == MEDIAN:
        return (_ranked(values, sources, weights, (count - 1) // 2) + _ranked(values, sources, weights, count // 2)) / 2
    result: float = values[sources[0]] * weights[0]
    for position in range(1, count):
        term = values[sources[position]] * weights[position]
        if kind == MEAN:
            result += term
        elif kind == PRODUCT:
            result *= term
        elif term > result if kind == MAX else term < result if kind == MIN else abs(term) > abs(result):
            result = term
    return result / count if kind == MEAN else result


@kernel
def _ranked(values: Array, sources: Array, weights: Array, rank: int) -> float:
    """The term that would stand at `rank` if they were sorted: the largest with no more than `rank` below it."""
    found = -math.inf
    for candidate in range(len(sources)):
        term = values[sources[candidate]] * weights[candidate]
        below = 0
        for other in range(len(sources)):
            below += values[sources[other]] * weights[other] < term
        if below <= rank and term > found:
            found = term
    return found


@kernel
def _activation(kind: int, z: float) -> float:
    steep: float = clamp(5.0 * z, -60.0, 60.0)
    if kind == SIGMOID:
        return 1.0 / (1.0 + math.exp(-steep))
    if kind == TANH:
        return math.tanh(clamp(2.5 * z, -60.0, 60.0))
    if kind == RELU:
        return z if z > 0.0 else 0.0
    if kind == SIN:
        return math.sin(steep)
    if kind == GAUSS:
        return math.exp(-5.0 * clamp(z, -3.4, 3.4) ** 2)
    if kind == ELU:
        return z if z > 0.0 else math.exp(z) - 1.0
    if kind == LELU:
        return z if z > 0.0 else 0.005 * z
    if kind == SELU:
        return 1.0507009873554805 * (z if z > 0.0 else 1.6732632423543772 * (math.exp(z) - 1.0))
    if kind == SOFTPLUS:
        return 0.2 * math.log(1.0 + math.exp(steep))
    if kind == INV:
        return 1.0 / z if z != 0.0 else 0.0
    if kind == LOG:
        return math.log(max(1e-7, z))
    if kind == EXP:
        return math.exp(clamp(z, -60.0, 60.0))
    if kind == ABS:
        return abs(z)
    if kind == HAT:
        return max(0.0, 1.0 - abs(z))
    if kind == SQUARE:
        return z * z
    if kind == CUBE:
        return z * z * z
    return z
