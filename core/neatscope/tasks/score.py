"""A reward is never shown without its episode count and error."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """A mean return, with what it takes to judge it."""

    reward: float
    deviation: float | None  # between episodes; unknown after only one
    episodes: int

    @staticmethod
    def of(returns: Sequence[float]) -> "Score":
        return Score(statistics.fmean(returns), statistics.stdev(returns) if len(returns) > 1 else None, len(returns))

    @property
    def error(self) -> float | None:
        """The standard error of the mean."""
        return None if self.deviation is None else self.deviation / math.sqrt(self.episodes)

    def __str__(self) -> str:
        if self.error is None:
            return f"{self.reward:.1f} (1 episode)"
        return f"{self.reward:.1f} ± {self.error:.1f} ({self.episodes:,} episodes)"
