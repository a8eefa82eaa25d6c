"""A reward is never shown without its episode count and error."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Score:
    """A mean return, with what it takes to judge it."""

    reward: float
    deviation: float | None  # between episodes; unknown after only one
    episodes: int

    @staticmethod
    def of(returns: Sequence[float]) -> "Score":
        count, mean = len(returns), math.fsum(returns) / len(returns)
        scatter = math.fsum((value - mean) ** 2 for value in returns)
        return Score(mean, math.sqrt(scatter / (count - 1)) if count > 1 else None, count)

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> "Score":
        return Score(data["reward"], data["deviation"], data["episodes"])

    @property
    def error(self) -> float | None:
        """The standard error of the mean."""
        return None if self.deviation is None else self.deviation / math.sqrt(self.episodes)

    def __str__(self) -> str:
        if self.error is None:
            return f"{self.reward:.1f} (1 episode)"
        return f"{self.reward:.1f} ± {self.error:.1f} ({self.episodes:,} episodes)"
