"""CMA-ES on the weights of one frozen wiring."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from cmaes import CMA

from neatscope.genomes.network import Floats, Integers, Network
from neatscope.search.archive import Individual
from neatscope.search.grid import Cell
from neatscope.search.tuned.variation import single_precision

MAX_PARAMETERS = 200  # CMA's cost grows with the cube; a larger network has a random part of it tuned
LEAST_SCALE, SMOOTHING = 1.0, 0.15
REPEAT_EVERY, MOST_REPEATS = 120, 4


class Manner(NamedTuple):
    sigma: float  # relative to the size of the weights, where that is over LEAST_SCALE
    samples: int
    patience: int  # the generations that it may go without progress


@dataclass
class Emitter:
    base: Individual  # its `parent` is the parent of all the samples
    tuned: Integers  # positions in the weights followed by the biases
    source_means: Floats  # for each link, the mean of its source if that is an input
    cma: Any
    goal: Cell | None  # the cell that it steers toward; without one it only climbs
    patience: int
    level: float | None = None  # the smoothed score of its better samples
    record: float | None = None
    idle: int = 0

    @staticmethod
    def start(
        base: Individual, input_means: Floats, manner: Manner, goal: Cell | None, rng: random.Random
    ) -> "Emitter":
        wiring = base.network.wiring
        means = dict(zip(wiring.inputs, input_means.tolist(), strict=True))
        source_means = np.array([means.get(source, 0.0) for source, _ in wiring.links])
        numbers = np.concatenate([base.network.weights, base.network.biases])
        tuned = np.array(sorted(rng.sample(range(len(numbers)), min(len(numbers), MAX_PARAMETERS))))
        scale = max(float(np.sqrt(np.mean(numbers**2))), LEAST_SCALE)
        cma = CMA(numbers[tuned], manner.sigma * scale, population_size=manner.samples)
        return Emitter(base, tuned, source_means, cma, goal, manner.patience)

    def ask(self, seed: int) -> Floats:
        """The samples, and last their centre, which is usually better than any of them."""
        self.cma.reseed_rng(seed)
        return np.array([*(self.cma.ask() for _ in range(self.cma.population_size)), self.cma.mean])

    def networks(self, samples: Floats) -> list[Network]:
        """Biases make up for each weight's change at the mean input.

        Otherwise the noise on nearly constant inputs, such as the ten lidar rays, swamps all else.
        """
        base, wiring = self.base.network, self.base.network.wiring
        numbers = np.tile(np.concatenate([base.weights, base.biases]), (len(samples), 1))
        numbers[:, self.tuned] = samples
        weights, biases = np.split(numbers, [len(base.weights)], axis=1)
        feeds = np.equal.outer([target for _, target in wiring.links], wiring.neurons)
        biases = biases - base.responses * (((weights - base.weights) * self.source_means) @ feeds)
        rows = zip(single_precision(weights), single_precision(biases), strict=True)
        return [Network(wiring, own.copy(), bias.copy(), base.responses) for own, bias in rows]

    def tell(self, samples: Floats, scores: Sequence[float], progress: float) -> None:
        """`progress` is the least rise in score that counts as one."""
        repeats = self.repeats
        self.cma.tell([(sample, -score) for sample, score in zip(samples[:-1], scores, strict=False)])
        mean = float(np.mean(sorted(scores)[len(scores) // 2 :]))  # A bold gait falls often, but goes further.
        self.level = mean if self.level is None else self.level + SMOOTHING * (mean - self.level)
        self.idle += 1
        if self.record is None:  # After a change of episodes, the old level would be too high.
            self.level = mean
        if self.record is None or self.level > self.record + progress:
            self.record, self.idle = self.level, 0
        if self.repeats != repeats:  # Scores will no longer compare with the earlier ones.
            self.record = None

    @property
    def repeats(self) -> int:
        """A climber's samples get more episodes as the run ages. Ranks from one barely notice a gait that falls."""
        age: int = self.base.born + self.cma.generation
        return 1 if self.goal else min(1 + age // REPEAT_EVERY, MOST_REPEATS)

    @property
    def spent(self) -> bool:
        return self.idle >= self.patience or not 1e-4 < self.cma._sigma < 1e3

    def state(self) -> dict[str, Any]:
        return vars(self) | {"cma": {key: value for key, value in vars(self.cma).items() if key != "_rng"}}

    @staticmethod
    def restore(state: dict[str, Any]) -> "Emitter":
        cma = CMA(state["cma"]["_mean"], 1.0)
        vars(cma).update(state["cma"])
        emitter = Emitter(**state)
        return replace(emitter, cma=cma, goal=emitter.goal and (emitter.goal[0], emitter.goal[1]))
