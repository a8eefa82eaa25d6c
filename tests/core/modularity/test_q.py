import json
import random
from itertools import islice

import networkx as nx
import pytest

import neatscope
from neatscope.modularity.chance import rewirings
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


def test_rewirings_keep_degrees_and_stay_acyclic():
    for seed in range(15):
        graph = nx.DiGraph(edges := random_network(seed, hidden=8).wiring.edges)
        samples = list(islice(rewirings(edges, acyclic=True, rng=random.Random(seed)), 4))
        for rewired in map(nx.DiGraph, samples):
            assert nx.is_directed_acyclic_graph(rewired)
            assert (dict(rewired.in_degree), dict(rewired.out_degree)) == (
                dict(graph.in_degree),
                dict(graph.out_degree),
            )
        assert len(edges) < 10 or set(samples[-1]) != set(edges)


def test_chance_tells_built_modules_from_random_and_full_wiring():
    blocks = build(12, 6, {(-1 - i, 2 * (i // 4) + j): 1.0 for i in range(12) for j in range(2)})
    found = neatscope.against_chance(blocks)
    assert found.q == pytest.approx(2 / 3)
    assert found.z > 4
    rng = random.Random(0)
    scattered = [
        build(12, 6, {(-1 - i, j): 1.0 for i in range(12) for j in rng.sample(range(6), 2)}) for _ in range(12)
    ]
    assert abs(sum(neatscope.against_chance(one, samples=40).z for one in scattered) / 12) < 0.9
    assert neatscope.against_chance(build(6, 3, {(-1 - i, j): 1.0 for i in range(6) for j in range(3)})).z is None
