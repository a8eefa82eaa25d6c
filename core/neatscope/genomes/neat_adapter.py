"""neat-python 2.0.0's genomes, made to vary as they did in 0.92, which the paper used."""

import random
from functools import lru_cache
from itertools import count
from types import SimpleNamespace
from typing import Any

import neat
import numpy as np
from neat.activations import ActivationFunctionSet
from neat.aggregations import AggregationFunctionSet
from neat.attributes import FloatAttribute
from neat.genes import DefaultNodeGene

from neatscope.genomes.network import Link, Network, Wiring, reachable

SHARED_WIRINGS = 1024
_WEIGHT = FloatAttribute("weight")


def first_node_id(key: int, config: Any) -> int:
    """The ids of a genome's new nodes follow from its key, so that there is no counter to save."""
    return int(config.num_outputs + key * max(config.num_hidden, 1))


class Connection:
    """neat-python's gene, without the look-ups by name that took most of the time of breeding."""

    __slots__ = ("enabled", "key", "weight")

    def __init__(self, link: Link, weight: float, enabled: bool) -> None:
        self.key = link
        self.weight = weight
        self.enabled = enabled

    def mutate(self, config: Any) -> None:
        draw = random.random()
        if draw < config.weight_mutate_rate:
            moved = self.weight + random.gauss(0.0, config.weight_mutate_power)
            low, high = config.weight_min_value, config.weight_max_value
            self.weight = low if moved < low else high if moved > high else moved
        elif draw < config.weight_replace_rate + config.weight_mutate_rate:
            self.weight = _WEIGHT.init_value(config)
        extra = config.enabled_rate_to_false_add if self.enabled else config.enabled_rate_to_true_add
        if (rate := config.enabled_mutate_rate + extra) > 0 and random.random() < rate:
            self.enabled = random.random() < 0.5


class Node(DefaultNodeGene):  # type: ignore[misc]
    """The same for a neuron. It draws the random numbers that neat-python's would, so that a seed gives one run."""

    time_constant = 1.0  # only continuous-time networks have another

    def __init__(self, key: int, bias: float, response: float, activation: str, aggregation: str) -> None:
        self.key, self.bias, self.response = key, bias, response
        self.activation, self.aggregation = activation, aggregation

    def mutate(self, config: Any) -> None:
        bias, response, activation, aggregation, _ = self._gene_attributes
        self.bias = bias.mutate_value(self.bias, config)
        self.response = response.mutate_value(self.response, config)
        if config.activation_mutate_rate or config.aggregation_mutate_rate:
            self.activation = activation.mutate_value(self.activation, config)
            self.aggregation = aggregation.mutate_value(self.aggregation, config)
        random.random()  # for the time constant


class Genome(neat.DefaultGenome):  # type: ignore[misc]
    def configure_new(self, config: Any) -> None:
        config.node_indexer = count(first_node_id(self.key, config))
        super().configure_new(config)

    def mutate(self, config: Any) -> None:
        config.node_indexer = count(first_node_id(self.key, config))
        super().mutate(config)

    def compute_full_connections(self, config: Any, direct: bool) -> list[Link]:
        """Without the self-loops that a recurrent network would start with, so that Q starts at 0."""
        return [link for link in super().compute_full_connections(config, direct) if link[0] != link[1]]

    def configure_crossover(self, genome1: Any, genome2: Any, config: Any) -> None:
        """Genes align by their two ends, and `enabled` comes from either parent like any other attribute.

        2.0.0 disables 87.5% of the genes that are off in one parent, which strips networks bare and inflates
        Q. The child has the fitter parent's links, so 2.0.0's search for cycles is not needed either.
        """
        fitter, other = (genome1, genome2) if genome1.fitness > genome2.fitness else (genome2, genome1)
        flip = random.random
        for key, gene in fitter.connections.items():
            mate = other.connections.get(key, gene)
            weight = (gene if flip() > 0.5 else mate).weight
            enabled = (gene if flip() > 0.5 else mate).enabled
            self.connections[key] = Connection(key, weight, enabled)
        for key, node in fitter.nodes.items():
            mate = other.nodes.get(key, node)
            self.nodes[key] = Node(
                key,
                (node if flip() > 0.5 else mate).bias,
                (node if flip() > 0.5 else mate).response,
                (node if flip() > 0.5 else mate).activation,
                (node if flip() > 0.5 else mate).aggregation,
            )
            flip()  # for the time constant

    def distance(self, other: Any, config: Any) -> float:
        """neat-python's, in one pass over the genes of each kind and without a call for each."""
        scale, shared, total = config.compatibility_weight_coefficient, 0, 0.0
        for key, node in self.nodes.items():
            if mate := other.nodes.get(key):
                gap = abs(node.bias - mate.bias) + abs(node.response - mate.response)
                total += (gap + (node.activation != mate.activation) + (node.aggregation != mate.aggregation)) * scale
                shared += 1
        of_nodes = _mean_distance(total, shared, len(self.nodes), len(other.nodes), config)
        shared, total = 0, 0.0
        for key, gene in self.connections.items():
            if mate := other.connections.get(key):
                total += (abs(gene.weight - mate.weight) + (gene.enabled != mate.enabled)) * scale
                shared += 1
        return of_nodes + _mean_distance(total, shared, len(self.connections), len(other.connections), config)

    def mutate_add_node(self, config: Any) -> None:
        """The new node's bias is drawn; 2.0.0 sets it to 0."""
        known = len(self.nodes)
        super().mutate_add_node(config)
        if len(self.nodes) > known:
            next(reversed(self.nodes.values())).init_attributes(config)

    def mutate_add_connection(self, config: Any) -> None:
        """An output may feed a hidden node; 2.0.0 never uses one as a source."""
        nodes = list(self.nodes)
        target = random.choice(nodes)
        link = (random.choice(nodes + config.input_keys), target)
        if link in self.connections:
            if config.check_structural_mutation_surer():
                self.connections[link].enabled = True
            return
        joins_outputs = link[0] in config.output_keys and target in config.output_keys
        if not joins_outputs and not (config.feed_forward and link[0] in reachable([target], self.connections)):
            self.connections[link] = self.create_connection(config, *link, hash(link))


def _mean_distance(total: float, shared: int, count: int, other_count: int, config: Any) -> float:
    disjoint = count + other_count - 2 * shared
    mean: float = (total + config.compatibility_disjoint_coefficient * disjoint) / max(count, other_count, 1)
    return mean


class InnovationsByEnds:
    """An innovation tracker without history: the same two ends are the same gene."""

    def get_innovation_number(self, source: int, target: int, mutation: str = "") -> int:
        return hash((source, target))

    def reset_generation(self) -> None:
        """There is nothing to forget."""


# Many genomes of a generation differ only in their numbers. They share one wiring, and so all that it caches.
_shared_wiring = lru_cache(maxsize=SHARED_WIRINGS)(Wiring)


def to_network(genome: Any, config: Any) -> Network:
    outputs = tuple(config.output_keys)
    hidden = tuple([key for key in genome.nodes if key not in outputs])
    nodes, genes = [genome.nodes[key] for key in outputs + hidden], genome.connections.values()
    wiring = _shared_wiring(
        tuple(config.input_keys),
        outputs,
        hidden,
        tuple([node.activation for node in nodes]),
        tuple([node.aggregation for node in nodes]),
        tuple(genome.connections),
        tuple([gene.enabled for gene in genes]),
        recurrent=not config.feed_forward,
    )
    return Network(
        wiring,
        np.array([gene.weight for gene in genes], float),
        np.array([node.bias for node in nodes], float),
        np.array([node.response for node in nodes], float),
    )


def to_genome(network: Network, key: int = 0, fitness: float | None = None) -> Genome:
    wiring, genome = network.wiring, Genome(key)
    genome.fitness = fitness
    numbers = network.biases.tolist(), network.responses.tolist()
    for fields in zip(wiring.neurons, *numbers, wiring.activations, wiring.aggregations, strict=True):
        genome.nodes[fields[0]] = Node(*fields)
    genes = map(Connection, wiring.links, network.weights.tolist(), wiring.enabled)
    genome.connections = dict(zip(wiring.links, genes, strict=True))
    return genome


_FUNCTIONS = {"activation_defs": ActivationFunctionSet(), "aggregation_function_defs": AggregationFunctionSet()}


def reference_network(network: Network) -> Any:
    """neat-python's own network for this genome."""
    wiring = network.wiring
    keys = SimpleNamespace(input_keys=list(wiring.inputs), output_keys=list(wiring.outputs), **_FUNCTIONS)
    kind = neat.nn.RecurrentNetwork if wiring.recurrent else neat.nn.FeedForwardNetwork
    net = kind.create(to_genome(network), SimpleNamespace(genome_config=keys))
    if wiring.recurrent:  # It would also evaluate dead ends, whose overflow must not end an episode.
        net.node_evals = [entry for entry in net.node_evals if entry[0] in wiring.schedule]
    return net
