"""What an engine reports about episodes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neatscope.genomes.network import Floats, Integers
from neatscope.tasks.score import Score


@dataclass(frozen=True)
class Episodes:
    """One row for each episode. A return is NaN if the network or the environment gave a non-finite number."""

    returns: Floats
    steps: Integers
    observations: Floats  # the mean of each observation over the episode
    efforts: Floats  # each output's total: torque (walker), throttle (lander), or else its absolute value

    def __len__(self) -> int:
        return len(self.returns)

    def __getitem__(self, rows: Any) -> "Episodes":
        return Episodes(self.returns[rows], self.steps[rows], self.observations[rows], self.efforts[rows])

    @staticmethod
    def join(parts: Sequence["Episodes"]) -> "Episodes":
        return Episodes(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def tally(self) -> "Tally":
        returns = self.returns.tolist()
        if len(returns) == 1:  # NumPy's sum would take longer than all the rest.
            observations, efforts = self.observations[0].copy(), self.efforts[0].copy()
        else:
            observations, efforts = self.observations.sum(axis=0), self.efforts.sum(axis=0)
        squares = sum([value * value for value in returns])
        return Tally(len(returns), sum(returns), squares, sum(self.steps.tolist()), observations, efforts)


@dataclass(frozen=True)
class Tally:
    """Sums over a network's episodes, which later episodes can be added to. Descriptors read its means."""

    episodes: int
    return_sum: float
    square_sum: float
    step_sum: int
    observation_sum: Floats
    effort_sum: Floats

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def reward(self) -> float:
        return self.return_sum / self.episodes

    @property
    def steps(self) -> float:
        return self.step_sum / self.episodes

    @property
    def observations(self) -> Floats:
        return self.observation_sum / self.episodes

    @property
    def efforts(self) -> Floats:
        return self.effort_sum / self.episodes

    @property
    def scatter(self) -> float:
        """The sum of the returns' squared distances from their mean."""
        return max(self.square_sum - self.return_sum * self.reward, 0.0)

    @property
    def finite(self) -> bool:
        """Whether every episode gave a number."""
        return math.isfinite(self.square_sum)

    @property
    def score(self) -> Score:
        return Score(
            self.reward, math.sqrt(self.scatter / (self.episodes - 1)) if self.episodes > 1 else None, self.episodes
        )
