"""neat-python 2.0.0's genomes, made to vary as they did in 0.92, which the paper used."""

import random
from itertools import count
from types import SimpleNamespace
from typing import Any

import neat
import numpy as np
from neat.activations import ActivationFunctionSet
from neat.aggregations import AggregationFunctionSet
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from neatscope.genomes.network import Link, Network, Wiring, reachable


def first_node_id(key: int, config: Any) -> int:
    """The ids of a genome's new nodes follow from its key, so that there is no counter to save."""
    return int(config.num_outputs + key * max(config.num_hidden, 1))


class Connection(DefaultConnectionGene):  # type: ignore[misc]
    """neat-python's gene, without the look-ups by name that took most of the time of breeding."""

    def __init__(self, link: Link, weight: float, enabled: bool) -> None:
        self.key, self.innovation, self.weight, self.enabled = link, hash(link), weight, enabled

    def mutate(self, config: Any) -> None:
        draw = random.random()
        if draw < config.weight_mutate_rate:
            moved = self.weight + random.gauss(0.0, config.weight_mutate_power)
            self.weight = max(min(moved, config.weight_max_value), config.weight_min_value)
        elif draw < config.weight_replace_rate + config.weight_mutate_rate:
            self.weight = self._gene_attributes[0].init_value(config)
        extra = config.enabled_rate_to_false_add if self.enabled else config.enabled_rate_to_true_add
        if (rate := config.enabled_mutate_rate + extra) > 0 and random.random() < rate:
            self.enabled = random.random() < 0.5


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
            self.nodes[key] = node.crossover(other.nodes.get(key, node))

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


class InnovationsByEnds:
    """An innovation tracker without history: the same two ends are the same gene."""

    def get_innovation_number(self, source: int, target: int, mutation: str = "") -> int:
        return hash((source, target))

    def reset_generation(self) -> None:
        """There is nothing to forget."""


def to_network(genome: Any, config: Any) -> Network:
    outputs = tuple(config.output_keys)
    hidden = tuple([key for key in genome.nodes if key not in outputs])
    nodes, genes = [genome.nodes[key] for key in outputs + hidden], genome.connections.values()
    wiring = Wiring(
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
    numbers = zip(network.biases.tolist(), network.responses.tolist(), strict=True)
    for position, (node_id, (bias, response)) in enumerate(zip(wiring.neurons, numbers, strict=True)):
        node = genome.nodes[node_id] = DefaultNodeGene(node_id)
        node.bias, node.response, node.time_constant = bias, response, 1.0
        node.activation, node.aggregation = wiring.activations[position], wiring.aggregations[position]
    for link, weight, enabled in zip(wiring.links, network.weights.tolist(), wiring.enabled, strict=True):
        genome.connections[link] = Connection(link, weight, enabled)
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
