"""What a walker's step costs with a large network, against small ones.

`python benchmarks/large.py [FILE...]` also times these controllers. The built-in cases add neurons that hardly matter
to the evolved walkers, so that the gaits, and with them the physics, stay the same.
"""

import pickle
import sys
import time
from dataclasses import replace

import numpy as np

from common import networks_of
from large_networks import with_dense_layers, with_sparse_neurons
from neatscope import find_task, load_controller, partition
from neatscope.engines.batch import Batch
from neatscope.engines.compiled.player import play
from neatscope.genomes.network import ACTIVATIONS
from neatscope.genomes.packing import pack, unpack

EPISODES = 1100
WALKER = find_task("walker")


def microseconds(action, items):
    started = time.process_time()
    for item in items:
        action(item)
    return 1e6 * (time.process_time() - started) / len(items)


def step_cost(networks):
    """With the set-up, in microseconds; and the mean return."""
    started = time.process_time()
    episodes = play(WALKER, Batch(networks, np.arange(EPISODES) % len(networks), np.arange(EPISODES)))
    return 1e6 * (time.process_time() - started) / episodes.steps.sum(), episodes.returns.mean()


def children(networks):
    """Weights of its own for each episode."""
    rng, parents = np.random.default_rng(0), (networks[k % len(networks)] for k in range(EPISODES))
    return [replace(one, weights=one.weights * rng.normal(1, 1e-4, len(one.weights))) for one in parents]


small = networks_of(WALKER)
cases = {
    "small": small,
    "dense, tanh": [with_dense_layers(network) for network in small],
    "dense, 11 activations": [with_dense_layers(network, ACTIVATIONS[:11]) for network in small],
    "sparse, tanh": [with_sparse_neurons(network) for network in small],
    **{file: [load_controller(file)] for file in sys.argv[1:]},
}
play(WALKER, Batch(small, np.array([0]), np.array([0])))
baseline, _ = step_cost(small)
print(f"{'links':>7}{'return':>8}{'µs a step':>11}{'× small':>9}{'own weights':>13}")
for name, networks in cases.items():
    (shared, reward), (own, _) = step_cost(networks), step_cost(children(networks))
    links = np.mean([len(network.weights) for network in networks])
    print(f"{links:7.0f}{reward:8.1f}{shared:11.2f}{shared / baseline:9.2f}{own / baseline:13.2f}  {name}", flush=True)

family = children(cases["dense, tanh"][:1])
packed = [pack(network) for network in family]
sending = microseconds(lambda batch: pickle.loads(pickle.dumps(batch)), [family]) / len(family)
print(f"\nFor each child of a dense network, whose episode takes about {1000 * baseline:.0f} µs:")
print(
    f"pack {microseconds(pack, family):.0f} µs, to {len(packed[0])} bytes; unpack {microseconds(unpack, packed):.0f} µs"
)
print(f"send {sending:.0f} µs; Q {microseconds(partition, family):.0f} µs")
print(f"Q of a new wiring: {microseconds(partition, cases['dense, 11 activations']):.0f} µs")
