import json
import random

import networkx as nx
import pytest

import neatscope
from neatscope.modularity.measures import optimise, summarise_modules
from neatscope.modularity.partition import bisect_graph
from support import CONTROLLERS, build, random_network

KARATE = tuple(nx.karate_club_graph().edges)


def test_q_is_what_the_paper_s_code_gives():
    for name, q in json.loads((CONTROLLERS / "graphs-q.json").read_text()).items():
        assert neatscope.partition(neatscope.load_controller(CONTROLLERS / "graphs" / name)).q == pytest.approx(
            q, abs=1e-6
        )


def test_the_karate_club():
    assert bisect_graph(KARATE).q == pytest.approx(0.3934, abs=5e-5)
    assert optimise(KARATE).q == pytest.approx(0.4198, abs=5e-5)


def test_dead_structure_counts_in_q_but_not_in_live_q():
    network = neatscope.load_controller(CONTROLLERS / "walker" / "walker-09.json")
    assert neatscope.partition(network).q == pytest.approx(0.47, abs=0.005)
    assert neatscope.live_partition(network).q == 0


def test_networkx_gives_our_modules_the_same_q_with_loops_pairs_and_weights():
    for seed in range(100):
        network = random_network(seed, recurrent=True)
        if not (edges := network.wiring.edges):
            continue
        graph = nx.MultiGraph([(*link, {"size": abs(weight)}) for link, weight in network.weighted_edges().items()])
        plain, weighted, best = (
            f(network) for f in (neatscope.partition, neatscope.weighted_partition, neatscope.optimised_partition)
        )
        assert plain.q == pytest.approx(nx.community.modularity(graph, plain.modules))
        assert plain.q == pytest.approx(sum(module.q_share for module in summarise_modules(edges, plain)))
        assert weighted.q == pytest.approx(nx.community.modularity(graph, weighted.modules, weight="size"))
        assert plain.q <= best.q == pytest.approx(nx.community.modularity(graph, best.modules))


def test_q_depends_on_neither_the_order_nor_the_numbers_of_nodes():
    symmetric = [
        nx.cycle_graph(12),
        nx.path_graph(9),
        nx.balanced_tree(3, 2),
        nx.grid_2d_graph(4, 4),
        nx.ring_of_cliques(5, 3),
    ]
    sparse = [nx.gnm_random_graph(30, 18 + seed % 20, seed=seed) for seed in range(150)]
    for graph in symmetric + sparse:
        rng, scores = random.Random(0), set()
        for _ in range(5):
            names = dict(zip(graph, rng.sample(range(-50, 50), len(graph)), strict=True))
            scores.add(
                round(bisect_graph(rng.sample([(names[a], names[b]) for a, b in graph.edges], graph.size())).q, 9)
            )
        assert len(scores) == 1, list(graph.edges)


def test_no_edges_give_no_modules():
    network = build(3, 2, {})
    assert {
        (f(network).q, f(network).modules)
        for f in (neatscope.partition, neatscope.weighted_partition, neatscope.optimised_partition)
    } == {(0, ())}
    assert neatscope.against_chance(network).z is None
