"""Networks that are evaluated in groups, against neat-python."""

import pickle
import zlib
from dataclasses import replace

import numpy as np
import pytest

import agreement
import neatscope
from large_networks import with_dense_layers, with_sparse_neurons
from neatscope.engines.batch import Batch
from neatscope.engines.compiled.groups import plan_groups
from neatscope.engines.compiled.player import EpisodeQueue, Rollout
from neatscope.engines.engine import Engine, Trial
from neatscope.genomes.neat_adapter import reference_network
from neatscope.genomes.network import ACTIVATIONS
from neatscope.genomes.packing import pack, unpack
from neatscope.tasks.acrobot import ACROBOT
from neatscope.tasks.walker import WALKER
from support import build, controllers, random_network

TAME = [name for name in ACTIVATIONS if name not in ("inv", "log", "exp", "square", "cube")]  # they amplify no error


def compiled_outputs(network, rows):
    """What a rollout's network makes of these observations, one after the other."""
    rollout = Rollout(EpisodeQueue(ACROBOT, Batch([network], np.array([0]), np.array([0]))))
    rollout.advance(1)
    port, outputs = rollout.pool.ports[0], []
    for row in rows:
        port["observation"][:6] = row
        rollout.advance(1)
        outputs.append(port["action"][:3].tolist())
    return np.array(outputs)


def their_outputs(network, rows):
    activate = reference_network(network).activate
    return np.array([activate(row) for row in rows.tolist()])


def in_groups(network):
    return len(plan_groups(network.wiring).groups) > 0


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_activation_is_as_accurate_as_float32(activation):
    small = build(6, 3, {(-1, 0): 1.0, (-2, 1): 1.0, (-3, 2): 1.0}, activation=activation)
    network = with_dense_layers(small, width=16, influence=0.0)
    sizes = np.geomspace(1e-9, 80, 44)
    rows = np.zeros((30, 6), np.float32)
    rows[:, :3] = np.concatenate([sizes, -sizes, [0, 1]]).reshape(30, 3)
    assert in_groups(network)
    expected = their_outputs(network, rows)
    # Scaling the argument rounds it, which an exponential or a sine then magnifies.
    magnified = np.maximum(np.abs(5 * rows[:, :3]), 1) if activation in ("sigmoid", "sin", "gauss") else 1
    subtracts = activation in ("elu", "selu", "softplus", "hat", "sin", "log")
    allowed = 5e-7 * magnified * np.maximum(np.abs(expected), subtracts) * (4 if activation == "gauss" else 1)
    assert (np.abs(compiled_outputs(network, rows) - expected) <= allowed).all()


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("enlarge", [with_dense_layers, with_sparse_neurons])
def test_dense_and_sparse_networks_of_mixed_neurons_compute_what_neat_python_does(enlarge, recurrent):
    for seed in range(12):
        small = random_network(seed, recurrent=recurrent, activations=TAME)
        sums = tuple(np.random.default_rng(seed).choice(["sum", "mean"], len(small.biases)).tolist())
        small = replace(small, wiring=replace(small.wiring, aggregations=sums))
        network = enlarge(small, TAME, 33 + seed, influence=0.5, seed=seed)
        rows = np.random.default_rng(seed).uniform(-1, 1, (5, 6)).astype(np.float32)
        assert in_groups(network)
        assert compiled_outputs(network, rows) == pytest.approx(their_outputs(network, rows), abs=3e-5), seed


def test_other_aggregations_and_numbers_beyond_float32_are_left_to_float64():
    rows = np.random.default_rng(0).uniform(-1, 1, (8, 6)).astype(np.float32)
    odd = with_dense_layers(random_network(3, activations=TAME, hidden=8), influence=0.5)
    assert compiled_outputs(odd, rows) == pytest.approx(their_outputs(odd, rows), abs=1e-12)
    growing = build(6, 3, {(-1, 0): 1.0, (0, 0): 1e12, (-2, 1): 1.0}, recurrent=True, activation="identity")
    growing = with_dense_layers(growing, influence=0.0)
    assert in_groups(growing)
    assert compiled_outputs(growing, rows) == pytest.approx(their_outputs(growing, rows), rel=1e-6)


def test_a_large_walker_scores_as_the_small_one_inside_it_whatever_else_is_in_its_batch():
    small = neatscope.load_controller(controllers("evolved")[0])
    dense, sparse = with_dense_layers(small), with_sparse_neurons(small, ACTIVATIONS[:8])
    with Engine(WALKER, workers=2) as engine:
        expected, *played = engine.evaluate([Trial(network, range(60)) for network in (small, dense, sparse)])
        alone = [engine.evaluate([Trial(network, [7])])[0] for network in (dense, sparse)]
    for episodes, single in zip(played, alone, strict=True):
        assert not agreement.judge(episodes.returns, expected.returns).differs
        assert single.returns[0] == episodes.returns[7]


def test_a_large_network_is_packed_and_sent_for_little_more_than_its_numbers():
    network = with_dense_layers(build(24, 4, {}))
    numbers = 8 * (len(network.weights) + 2 * len(network.biases))
    assert len(pack(network)) < 1.03 * numbers
    children = [replace(network, weights=network.weights + k) for k in range(50)]
    assert len(pickle.dumps(children)) < 1.03 * numbers * len(children)
    first, second = (unpack(pack(child)) for child in children[:2])
    assert first.wiring is second.wiring == network.wiring
    assert second.weights.tolist() == children[1].weights.tolist()


def test_a_network_packed_in_one_stream_unpacks_and_a_cut_one_is_refused():
    head = b'["<f4",false,[-1],[0],[],["tanh"],["sum"],[-1],[0],"1"]\n'
    network = unpack(zlib.compress(head + np.array([0.5, 2.0, 1.0], "<f4").tobytes()))
    assert (network.weighted_edges(), network.biases.tolist()) == ({(-1, 0): 0.5}, [2.0])
    for length in (20, -4):
        with pytest.raises(ValueError, match="packed network"):
            unpack(pack(network)[:length])
