"""Large networks for tests and benchmarks, made by adding neurons to small ones."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from neatscope.genomes.network import Network


def grow(network, nodes, links, activations, influence, rng):
    """The new neurons reach the outputs through weights of about `influence`, so a small one keeps the behaviour."""
    wiring = network.wiring
    targets = np.array([target for _, target in links])
    fan_in = np.unique(targets, return_inverse=True, return_counts=True)
    scales = np.where(np.isin(targets, wiring.outputs), influence, 0.4) / np.sqrt(fan_in[2][fan_in[1]])
    larger = replace(
        wiring,
        hidden=wiring.hidden + tuple(nodes),
        activations=wiring.activations + tuple(rng.choice(activations, len(nodes)).tolist()),
        aggregations=wiring.aggregations + ("sum",) * len(nodes),
        links=wiring.links + tuple(links),
        enabled=wiring.enabled + (True,) * len(links),
    )
    return Network(
        larger,
        np.append(network.weights, rng.normal(0, scales)),
        np.append(network.biases, rng.normal(0, 0.2, len(nodes))),
        np.append(network.responses, np.ones(len(nodes))),
    )


def new_nodes(network, count):
    first = max(network.wiring.neurons) + 1
    return list(range(first, first + count))


def with_dense_layers(network, activations=("tanh",), width=40, influence=1e-6, seed=0):
    """Two more layers. A walker gains 2,720 links."""
    nodes = new_nodes(network, 2 * width)
    layers = [network.wiring.inputs, nodes[:width], nodes[width:], network.wiring.outputs]
    links = [link for sources, targets in pairwise(layers) for link in product(sources, targets)]
    return grow(network, nodes, links, activations, influence, np.random.default_rng(seed))


def with_sparse_neurons(network, activations=("tanh",), count=200, influence=1e-6, seed=0):
    """Each new neuron has four links from anywhere before it, or in a recurrent network from anywhere at all."""
    wiring, nodes, rng = network.wiring, new_nodes(network, count), np.random.default_rng(seed)
    links = []
    for place, node in enumerate(nodes):
        sources = [*wiring.inputs, *(nodes if wiring.recurrent else nodes[:place])]
        links += [(source, node) for source in rng.choice(sources, 4, replace=False).tolist()]
    feeding = {source for source, target in links if source < target}
    links += [(node, int(rng.choice(wiring.outputs))) for node in nodes if node not in feeding]
    return grow(network, nodes, links, activations, influence, rng)
