"""The paper's neat-python 0.92, restored on 2.0.0."""

import itertools
import random
import statistics

import neat
import pytest

from neatscope.genomes.neat_adapter import Connection, Genome, Node, to_genome, to_network
from neatscope.genomes.neat_config import build_config
from neatscope.genomes.randomness import seeded
from neatscope.modularity.measures import partition
from neatscope.runs.planning import plan_run
from neatscope.search.neat import Reproduction
from neatscope.settings import Settings
from support import build, random_network


def config_for(task):
    return build_config(plan_run(Settings(task=task, method="neat")).neat)


def test_a_gene_that_is_off_in_one_parent_is_off_in_half_the_children():
    links = {(-i, 0): 1.0 for i in range(1, 25)}
    on, off = (to_genome(build(24, 4, links), fitness=1.0) for _ in range(2))
    for gene in off.connections.values():
        gene.enabled = False
    flags = []
    with seeded(0):
        for key in range(200):
            (child := Genome(key)).configure_crossover(on, off, None)
            flags += [gene.enabled for gene in child.connections.values()]
    assert statistics.fmean(flags) == pytest.approx(0.5, abs=0.03)


def test_genes_align_by_their_ends_and_the_rest_come_from_the_fitter_parent():
    fitter = to_genome(build(2, 1, {(-1, 0): 1.0, (-2, 0): 1.0}), fitness=2.0)
    other = to_genome(build(2, 1, {(-1, 5): 2.0, (-1, 0): 2.0}), fitness=1.0)
    seen = set()
    with seeded(0):
        for key in range(30):
            (child := Genome(key)).configure_crossover(other, fitter, None)
            seen.add(tuple((link, gene.weight) for link, gene in child.connections.items()))
    assert seen == {(((-1, 0), weight), ((-2, 0), 1.0)) for weight in (1.0, 2.0)}


def test_new_nodes_have_drawn_biases_and_outputs_feed_them_without_cycles():
    genes, genome = config_for("lander").genome_config, Genome(0)
    with seeded(1):
        genome.configure_new(genes)
        for _ in range(12):
            genome.mutate_add_node(genes)
        for _ in range(400):
            genome.mutate_add_connection(genes)
    network = to_network(genome, genes)
    assert network.biases.all()
    assert any(source in (0, 1) for source, _ in network.wiring.links)
    assert not any(neat.graphs.creates_cycle(list(genome.connections), link) for link in genome.connections)


def test_acrobot_starts_without_self_loops_and_can_grow_them():
    genes, genome = config_for("acrobot").genome_config, Genome(0)
    with seeded(1):
        genome.configure_new(genes)
        assert (len(genome.connections), partition(to_network(genome, genes)).q) == (18, 0)
        genome.mutate_add_node(genes)
        for _ in range(300):
            genome.mutate_add_connection(genes)
    assert any(source == target for source, target in genome.connections)


def test_our_connection_mutates_exactly_as_neat_python_s():
    genes, histories = config_for("walker").genome_config, []
    genes.weight_max_value, genes.enabled_rate_to_true_add = 1.0, 0.2
    for gene in (Connection((-1, 0), 0.5, True), neat.genes.DefaultConnectionGene((-1, 0), 1)):
        gene.weight, gene.enabled = 0.5, True
        with seeded(0):
            histories.append([(gene.mutate(genes), gene.weight, gene.enabled) for _ in range(2000)])
    assert histories[0] == histories[1]


def test_seeding_leaves_the_caller_s_random_numbers_alone():
    before = random.getstate()
    with seeded(3):
        random.random()
    assert random.getstate() == before


def test_spawn_counts_always_add_up():
    rng = random.Random(0)
    for _ in range(300):
        amounts = [rng.choice([10, 10, 10, 12, 150]) for _ in range(rng.randint(1, 39))]
        adjusted = Reproduction(None, None, None)._adjust_spawn_exact(amounts, 400, 10)
        assert sum(adjusted) == 400
        assert min(adjusted) >= 10


def as_neat_python_s(genome):
    own = neat.DefaultGenome(genome.key)
    own.nodes = genome.nodes
    for link, gene in genome.connections.items():
        own.connections[link] = neat.genes.DefaultConnectionGene(link, hash(link))
        vars(own.connections[link]).update(weight=gene.weight, enabled=gene.enabled)
    return own


def test_our_neurons_and_distances_are_exactly_neat_python_s():
    genes, histories = config_for("lander").genome_config, []
    genes.activation_options, genes.activation_mutate_rate = ["tanh", "relu"], 0.3
    for node in (Node(0, 0.5, 1.0, "tanh", "sum"), neat.genes.DefaultNodeGene(0)):
        vars(node).update(bias=0.5, response=1.0, activation="tanh", aggregation="sum", time_constant=1.0)
        with seeded(0):
            histories.append([(node.mutate(genes), node.bias, node.activation) for _ in range(500)])
    assert histories[0] == histories[1]

    genomes = [to_genome(random_network(seed, activations=("tanh", "relu")), seed) for seed in range(30)]
    for first, second in itertools.pairwise(genomes):
        assert first.distance(second, genes) == as_neat_python_s(first).distance(as_neat_python_s(second), genes)
