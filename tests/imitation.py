"""A task on which any network is the best there is, so that what each of its parts does is known."""

import random
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from neatscope.engines.net import Net
from neatscope.tasks.function import FunctionTask
from neatscope.tasks.task import numbered
from support import build


@dataclass(frozen=True, kw_only=True)
class Imitation(FunctionTask):
    """Minus the mean squared distance from the teacher's outputs. With noise, the seed draws the rows."""

    teacher: Net

    def function(self):
        def fitness(net, seed=0):
            rows = np.random.default_rng(seed).uniform(0, 1, (64, len(self.inputs)))
            return -np.mean((net(rows) - self.teacher(rows)) ** 2)

        return fitness


def imitating(network, noisy=False):
    wiring = network.wiring
    inputs, outputs = numbered("in", len(wiring.inputs)), numbered("out", len(wiring.outputs))
    return Imitation(name="imitation", inputs=inputs, outputs=outputs, noisy=noisy, teacher=Net(network))


def random_layers(seed, sizes=(10, 8, 4), density=0.45):
    """Random wiring and weights, so that its modules mean nothing."""
    rng = random.Random(seed)
    layers = [range(-1, -sizes[0] - 1, -1)]
    layers += [range(100 * depth, 100 * depth + size) for depth, size in enumerate(sizes[1:-1], 1)]
    possible = [link for pair in pairwise([*layers, range(sizes[-1])]) for link in product(*pair)]
    weights = {link: rng.gauss(0, 0.7) for link in possible if rng.random() < density}
    return build(sizes[0], sizes[-1], weights, activation="tanh")
