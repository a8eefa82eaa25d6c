"""An emitter: CMA-ES on the weights of one frozen wiring."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neatscope.genomes.network import Floats, Integers, Network
from neatscope.search.archive import Individual
from neatscope.search.grid import Cell
from neatscope.search.tuned.cma_adapter import Cma
from neatscope.search.tuned.options import TunedOptions
from neatscope.search.tuned.variation import single_precision

# Outside these, CMA-ES has converged or run away.
LEAST_SIGMA = 1e-4
MOST_SIGMA = 1e3


class EmitterSettings(NamedTuple):
    sigma: float  # relative to the size of the weights, where that is over `least_scale`
    samples: int
    patience: int  # the generations that it may go without progress
    least_scale: float = 1.0


@dataclass
class Emitter:
    options: TunedOptions
    base: Individual  # its `parent` is the parent of all the samples
    tuned: Integers  # positions in the weights followed by the biases
    source_means: Floats  # for each link, the mean of its source if that is an input
    cma: Cma
    goal: Cell | None  # the cell that it steers toward; without one it only climbs
    patience: int
    level: float | None = None  # the smoothed score of its better samples
    record: float | None = None  # the level at its last progress
    idle: int = 0  # generations since then

    @staticmethod
    def start(
        options: TunedOptions,
        base: Individual,
        input_means: Floats,
        settings: EmitterSettings,
        goal: Cell | None,
        rng: random.Random,
    ) -> "Emitter":
        """A network with more numbers than `options.most_tuned` has a random part of them tuned."""
        wiring = base.network.wiring
        means = dict(zip(wiring.inputs, input_means.tolist(), strict=True))
        source_means = np.array([means.get(source, 0.0) for source, _ in wiring.links])
        numbers = np.concatenate([base.network.weights, base.network.biases])
        tuned = np.array(sorted(rng.sample(range(len(numbers)), min(len(numbers), options.most_tuned))))
        scale = max(float(np.sqrt(np.mean(numbers**2))), settings.least_scale)
        cma = Cma(numbers[tuned], settings.sigma * scale, settings.samples)
        return Emitter(options, base, tuned, source_means, cma, goal, settings.patience)

    def ask(self, seed: int) -> Floats:
        """The samples, and last their centre, which is usually better than any of them."""
        return np.vstack([self.cma.ask(seed), self.cma.mean])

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

    def tell(self, samples: Floats, scores: Sequence[float], least_progress: float) -> None:
        """Takes a score for each row that `ask` gave. `least_progress` is the least rise that counts as one."""
        repeats_before = self.repeats
        self.cma.tell(samples[:-1], scores[:-1])
        better_half = float(np.mean(sorted(scores)[len(scores) // 2 :]))  # A bold gait falls often, but goes further.
        self.idle += 1
        if self.level is None or self.record is None:
            self.level = better_half
        else:
            self.level += self.options.progress_smoothing * (better_half - self.level)
        if self.record is None or self.level > self.record + least_progress:
            self.record, self.idle = self.level, 0
        if self.repeats != repeats_before:  # Scores will no longer compare with the earlier ones.
            self.record = None

    @property
    def repeats(self) -> int:
        """A climber's samples get more episodes as the run ages. Ranks from one barely notice a gait that falls."""
        if self.goal:
            return 1
        run_age = self.base.born + self.cma.generation
        return min(1 + run_age // self.options.repeat_every, self.options.most_repeats)

    @property
    def exhausted(self) -> bool:
        return self.idle >= self.patience or not LEAST_SIGMA < self.cma.sigma < MOST_SIGMA

    def state(self) -> dict[str, Any]:
        return {
            "base": self.base,
            "tuned": self.tuned,
            "source_means": self.source_means,
            "cma": self.cma.state(),
            "goal": self.goal,
            "patience": self.patience,
            "level": self.level,
            "record": self.record,
            "idle": self.idle,
        }

    @staticmethod
    def restore(options: TunedOptions, state: Mapping[str, Any]) -> "Emitter":
        return Emitter(
            options,
            base=state["base"],
            tuned=state["tuned"],
            source_means=state["source_means"],
            cma=Cma.restore(state["cma"]),
            goal=(state["goal"][0], state["goal"][1]) if state["goal"] else None,
            patience=state["patience"],
            level=state["level"],
            record=state["record"],
            idle=state["idle"],
        )
