import random
from collections import Counter
from itertools import combinations, islice, pairwise, product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare
from threadpoolctl import threadpool_info, threadpool_limits

import neatscope
from neatscope.modularity.ranks import CONTROLS, Rank
from neatscope.modularity.rewiring import rewirings
from support import CONTROLLERS, build, random_network

LAYERS = (range(-1, -9, -1), range(10, 16), range(20, 25), range(3))


def layered(density, seed=0):
    rng = random.Random(seed)
    possible = [link for pair in pairwise(LAYERS) for link in product(*pair)]
    return build(8, 3, {link: 1.0 for link in possible if rng.random() < density})


def test_rewirings_keep_degrees_and_stay_acyclic():
    for seed in range(15):
        wiring = random_network(seed, hidden=8).wiring
        graph = nx.DiGraph(edges := wiring.edges)
        samples = list(islice(rewirings(wiring, edges, random.Random(seed)), 4))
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


def test_a_network_in_strict_layers_is_rewired_within_them():
    assert neatscope.against_chance(layered(1.0)).z is None
    wiring = layered(0.6).wiring
    allowed, seen = set(layered(1.0).wiring.edges), set()
    for rewired in islice(rewirings(wiring, wiring.edges, random.Random(0)), 50):
        seen |= set(rewired)
    assert set(wiring.edges) < seen <= allowed


@pytest.mark.parametrize("recurrent", [False, True])
def test_every_wiring_with_the_same_degrees_is_equally_likely(recurrent):
    links = [(-1, 2), (-1, 3), (-2, 4), (2, 3), (3, 0), (4, 1), (2, 0)]
    wiring = build(2, 2, dict.fromkeys(links, 1.0), recurrent=recurrent).wiring

    def degrees(edges):
        return [sorted(ends) for ends in zip(*edges, strict=True)]

    possible = {
        frozenset(edges)
        for edges in combinations(product((-1, -2, 2, 3, 4), range(5)), len(links))
        if [source for source, _ in edges] == [-1, -1, -2, 2, 2, 3, 4]
        and degrees(edges) == degrees(links)
        and (recurrent or nx.is_directed_acyclic_graph(nx.DiGraph(edges)))
    }
    counts = Counter(map(frozenset, islice(rewirings(wiring, links, random.Random(0)), 0, 16_000, 8)))
    assert set(counts) <= possible
    assert chisquare([counts[edges] for edges in possible]).pvalue > 0.001


def test_random_networks_are_seldom_called_unlike_chance():
    verdicts = Counter(neatscope.against_chance(layered(0.5, seed), samples=39).verdict for seed in range(120))
    assert 1 <= 120 - verdicts["as modular as chance"] <= 13


def test_an_elite_or_a_file_stands_for_its_network(stored):
    elite, file = neatscope.open_run("tuned").best(), CONTROLLERS / "graphs" / "graph-03.json"
    assert neatscope.against_chance(elite) == neatscope.against_chance(elite.network)
    assert neatscope.live_partition(str(file)) == neatscope.live_partition(neatscope.load_controller(file))
    with pytest.raises(neatscope.NeatscopeError, match="not a Run"):
        neatscope.partition(neatscope.open_run("tuned"))


def test_a_rank_fires_at_its_stated_rate_and_never_on_ties():
    draws = np.random.default_rng(0).exponential(size=(4000, CONTROLS + 1)).tolist()
    sides = Counter(Rank.among(value, controls).side for value, *controls in draws)
    assert (sides["above"] / 4000, sides["below"] / 4000) == pytest.approx((0.025, 0.025), abs=0.008)
    assert Rank.among(1.0, [1.0 + 1e-12] * CONTROLS) == Rank("within", 1.0)


def test_chance_keeps_blas_to_one_thread(monkeypatch):
    threads, eigh = set(), np.linalg.eigh

    def watched(matrix):
        threads.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return eigh(matrix)

    monkeypatch.setattr(np.linalg, "eigh", watched)
    with threadpool_limits(2, "blas"):
        neatscope.against_chance(layered(0.5), samples=2)
    assert threads == {1}
