"""Networks as arrays, evaluated a link at a time. It follows neat-python's arithmetic, in float64.

A network's values sit in slots: the inputs, the outputs, and then the hidden neurons.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from neatscope.engines.compiled.activations import CLAMPED, CUBE, SQUARE, activation
from neatscope.engines.compiled.jit import Array, Record, inlined, kernel, struct
from neatscope.genomes.network import ACTIVATIONS, AGGREGATIONS, Floats, Network, Wiring

SUM, MEAN, PRODUCT, MAX, MIN, MAXABS, MEDIAN = range(len(AGGREGATIONS))
REMEMBERED_WIRINGS = 1024  # a search plays the same ones again and again

NEURON = struct(slot=np.uint32, link_count=np.uint32, activation=np.uint8, aggregation=np.uint8)
SPAN = struct(
    first_neuron=np.uint64, neuron_count=np.uint64, first_source=np.uint64, first_number=np.uint64, recurrent=np.bool_
)


class Programs(NamedTuple):
    """Many networks, end to end. Those with the same wiring share their neurons and sources."""

    spans: Array  # where each network's part of the others begins
    neurons: Array  # in the order of evaluation
    sources: Array  # the slot that each link reads
    numbers: Array  # for each neuron: its bias, its response, and the weights of its links


class Plan(NamedTuple):
    """A wiring's part of the programs."""

    spans: Array  # for programs that hold nothing else
    neurons: Array
    sources: Array
    positions: Array  # where its numbers are in `all_numbers`


def all_numbers(network: Network) -> Floats:
    return np.concatenate([network.weights, network.biases, network.responses])


@lru_cache(maxsize=REMEMBERED_WIRINGS)
def plan_links(wiring: Wiring) -> Plan:
    slots = {node: slot for slot, node in enumerate(wiring.inputs + wiring.neurons)}
    links, first_bias, first_response = wiring.links, len(wiring.links), len(wiring.links) + len(wiring.neurons)
    neurons, sources, positions = [], [], []
    for node, incoming in wiring.schedule.items():
        index = slots[node] - len(wiring.inputs)
        kinds = ACTIVATIONS.index(wiring.activations[index]), AGGREGATIONS.index(wiring.aggregations[index])
        neurons.append((slots[node], len(incoming), *kinds))
        sources += [slots[links[position][0]] for position in incoming]
        positions += [first_bias + index, first_response + index, *incoming]
    spans = np.array([(0, len(neurons), 0, 0, wiring.recurrent)], SPAN)
    return Plan(spans, np.array(neurons, NEURON), np.array(sources, np.uint32), np.array(positions, np.intp))


def join(parts: Sequence[Array], dtype: np.dtype[np.generic]) -> tuple[Array, list[int]]:
    """The arrays end to end, and where each starts. `np.concatenate` is ten times as slow on records."""
    return np.frombuffer(b"".join(parts), dtype), [0, *accumulate(map(len, parts))]


def distinct_wirings(networks: Sequence[Network]) -> tuple[list[Wiring], list[int]]:
    """The wirings without repeats, and each network's place among them."""
    places: dict[Wiring, int] = {}
    owners = [places.setdefault(network.wiring, len(places)) for network in networks]
    return list(places), owners


def assemble(networks: Sequence[Network]) -> Programs:
    wirings, owners = distinct_wirings(networks)
    plans = [plan_links(wiring) for wiring in wirings]
    neurons, first_neurons = join([plan.neurons for plan in plans], NEURON)
    sources, first_sources = join([plan.sources for plan in plans], np.dtype(np.uint32))
    ordered = [all_numbers(network)[plans[owner].positions] for network, owner in zip(networks, owners, strict=True)]
    numbers, first_numbers = join(ordered, np.dtype(np.float64))
    spans = [
        (first_neurons[owner], len(plans[owner].neurons), first_sources[owner], first, wirings[owner].recurrent)
        for owner, first in zip(owners, first_numbers, strict=False)
    ]
    return Programs(np.array(spans, SPAN), neurons, sources, numbers)


@inlined
def activate(programs: Programs, span: Record, values: Array, pending: Array) -> bool:
    """One step of a network whose inputs are already in `values`. False where neat-python raises OverflowError."""
    neurons, sources, numbers = programs.neurons, programs.sources, programs.numbers
    # All places are unsigned, which spares each look-up a test for a negative index.
    source, number = span.first_source, span.first_number
    for index in range(span.neuron_count):
        neuron = neurons[span.first_neuron + index]
        bias, response, weight = numbers[number], numbers[number + np.uint64(1)], number + np.uint64(2)
        count = np.uint64(neuron.link_count)
        if neuron.aggregation == SUM:
            total = 0.0
            for link in range(count):
                total += values[sources[source + link]] * numbers[weight + link]
        else:
            total = _aggregate(neuron.aggregation, values, sources[source : source + count], numbers[weight:])
        source, number = source + count, weight + count

        z = bias + response * total
        if neuron.activation == CLAMPED:  # the usual one, without a call
            value = activation(CLAMPED, z)
        else:
            value = _any_activation(neuron.activation, z)
            if neuron.activation in (SQUARE, CUBE) and math.isinf(value) and math.isfinite(z):
                return False
        if span.recurrent:
            pending[index] = value
        else:
            values[neuron.slot] = value
    if span.recurrent:
        for index in range(span.neuron_count):
            values[neurons[span.first_neuron + index].slot] = pending[index]
    return True


@kernel
def _any_activation(kind: int, z: float) -> float:
    value: float = activation(kind, z)
    return value


@kernel
def _aggregate(kind: int, values: Array, sources: Array, weights: Array) -> float:
    count = len(sources)
    if count == 0:
        return 1.0 if kind == PRODUCT else 0.0
    if kind == MEDIAN:
        upper = _ranked(values, sources, weights, count // 2)
        return upper if count % 2 else (_ranked(values, sources, weights, count // 2 - 1) + upper) / 2
    result: float = values[sources[0]] * weights[0]
    for link in range(1, count):
        term = values[sources[link]] * weights[link]
        if kind == MEAN:
            result += term
        elif kind == PRODUCT:
            result *= term
        elif kind == MAX:
            result = term if term > result else result
        elif kind == MIN:
            result = term if term < result else result
        else:
            result = term if abs(term) > abs(result) else result
    return result / count if kind == MEAN else result


@kernel
def _ranked(values: Array, sources: Array, weights: Array, rank: int) -> float:
    """The term that would stand at `rank` if they were sorted: the largest with no more than `rank` below it."""
    found = -math.inf
    for candidate in range(len(sources)):
        term: float = values[sources[candidate]] * weights[candidate]
        if math.isnan(term):  # It has no rank.
            return term
        below = 0
        for other in range(len(sources)):
            below += values[sources[other]] * weights[other] < term
        if below <= rank and term > found:
            found = term
    return found
