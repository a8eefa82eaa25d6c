"""Holds parts of a network at their mean signals. The result is an ordinary network, which any engine can run."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from neatscope.genomes.network import Link, Network


def hold_links(network: Network, links: Collection[Link], means: Mapping[int, float], degree: float = 1.0) -> Network:
    """Each of `links` carries `degree` of its source's mean, and `1 - degree` of its signal."""
    wiring, held = network.wiring, set(links)
    index_of = {node: index for index, node in enumerate(wiring.neurons)}
    weights, biases = network.weights.copy(), network.biases.copy()
    needing_relays = []
    for position, (source, target) in enumerate(wiring.links):
        if (source, target) not in held or not wiring.enabled[position]:
            continue
        neuron = index_of[target]
        if wiring.aggregations[neuron] == "sum":  # A constant term of a sum is a bias.
            biases[neuron] += network.responses[neuron] * weights[position] * degree * means[source]
            weights[position] *= 1 - degree
        else:
            needing_relays.append(position)
    altered = Network(wiring, weights, biases, network.responses)
    return _through_relays(altered, needing_relays, means, degree) if needing_relays else altered


def _through_relays(network: Network, positions: list[int], means: Mapping[int, float], degree: float) -> Network:
    """New neurons blend each source with its mean. In a recurrent network, they pass it on one step late."""
    wiring = network.wiring
    sources = sorted({wiring.links[position][0] for position in positions})
    first_free = max(wiring.inputs + wiring.neurons) + 1
    relays = {source: first_free + number for number, source in enumerate(sources)}
    links = list(wiring.links)
    for position in positions:
        source, target = links[position]
        links[position] = (relays[source], target)
    count = len(relays)
    relayed = replace(
        wiring,
        hidden=(*wiring.hidden, *relays.values()),
        activations=wiring.activations + ("identity",) * count,
        aggregations=wiring.aggregations + ("sum",) * count,
        links=(*links, *relays.items()),
        enabled=wiring.enabled + (True,) * count,
    )
    return Network(
        relayed,
        np.append(network.weights, [1 - degree] * count),
        np.append(network.biases, [degree * means[source] for source in sources]),
        np.append(network.responses, [1.0] * count),
    )


def silence(network: Network, nodes: Collection[int], means: Mapping[int, float]) -> Network:
    """Each of `nodes` stays at its mean."""
    inputs = set(nodes) & set(network.wiring.inputs)
    network = hold_links(network, [link for link in network.wiring.edges if link[0] in inputs], means)
    wiring = network.wiring
    activations, biases, responses = list(wiring.activations), network.biases.copy(), network.responses.copy()
    for index, node in enumerate(wiring.neurons):
        if node in nodes:
            activations[index], biases[index], responses[index] = "identity", means[node], 0.0
    return Network(replace(wiring, activations=tuple(activations)), network.weights, biases, responses)
