"""A reward is never shown without its episode count and error."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

MOST_DECIMALS = 6


@dataclass(frozen=True)
class Score:
    """A mean return, with what it takes to judge it."""

    reward: float
    deviation: float | None  # between episodes; unknown after only one
    episodes: int
    exact: bool = False  # from a task that is scored once, so that there is no error to show

    @staticmethod
    def of(returns: Sequence[float]) -> "Score":
        count, mean = len(returns), math.fsum(returns) / len(returns)
        scatter = math.fsum((value - mean) ** 2 for value in returns)
        return Score(mean, math.sqrt(scatter / (count - 1)) if count > 1 else None, count)

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> "Score":
        return Score(data["reward"], data["deviation"], data["episodes"], data.get("exact", False))

    @property
    def error(self) -> float | None:
        """The standard error of the mean."""
        return None if self.deviation is None else self.deviation / math.sqrt(self.episodes)

    @property
    def brief(self) -> str:
        """Without the episode count, for a table that gives it elsewhere."""
        if self.exact:
            return f"{self.reward:.6g}"
        finest = max(abs(self.reward) / 100, (self.error or 0) / 3) or 1.0  # the smallest difference worth showing
        decimals = max(math.ceil(-math.log10(finest)), 1) if math.isfinite(finest) else 1
        style = f".{decimals}f" if decimals <= MOST_DECIMALS else ".2e"
        return f"{self.reward:{style}}" + ("" if self.error is None else f" ± {self.error:{style}}")

    def __str__(self) -> str:
        if self.exact:
            return self.brief
        return f"{self.brief} ({self.episodes:,} episode{'' if self.episodes == 1 else 's'})"
