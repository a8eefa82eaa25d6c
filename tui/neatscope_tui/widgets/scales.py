"""Round numbers for axes, and the scale that turns values into colours."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from neatscope_tui import wording

STOPS = 17  # on a colour scale: evenly spaced quantiles, from the lowest value to the highest
ALLOWED_DRIFT = 0.1  # the share of the colours by which a scale may be off before it is made again


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """At most about `most` round numbers from `low` to `high`."""
    least_step = (high - low) / max(most - 1, 1)
    power = 10 ** math.floor(math.log10(least_step))
    step = next(power * size for size in (1, 2, 5, 10, 20) if power * size >= 0.8 * least_step)
    return [step * count for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def tick_label(value: float) -> str:
    if 10_000 <= abs(value) < 1e12:
        return wording.count(value)
    return f"{value:.4g}" if abs(value) >= 100 else f"{round(value, 9):.3g}"


def tick_labels(ticks: Sequence[float]) -> list[str]:
    """With more digits where the short labels would repeat."""
    labels = [tick_label(tick) for tick in ticks]
    return labels if len(set(labels)) == len(labels) else [f"{tick:,.6g}" for tick in ticks]


@dataclass(frozen=True)
class ColourScale:
    """Its stops are evenly spaced in colour, and values between two stops are spread evenly between them."""

    stops: tuple[float, ...] = (0.0, 1.0)

    @staticmethod
    def of(values: Sequence[float]) -> "ColourScale":
        """Each colour gets as many of the values as any other, so that outliers cannot flatten the rest."""
        ordered = sorted(values) or [0.0]
        stops = sorted({ordered[round(stop * (len(ordered) - 1) / (STOPS - 1))] for stop in range(STOPS)})
        return ColourScale(tuple(stops) if len(stops) > 1 else (stops[0] - 1, stops[0]))

    def share(self, value: float) -> float:
        """From 0 to 1."""
        upper = min(max(bisect_right(self.stops, value), 1), len(self.stops) - 1)
        low, high = self.stops[upper - 1 : upper + 1]
        return min(max((upper - 1 + (value - low) / (high - low)) / (len(self.stops) - 1), 0.0), 1.0)

    def value_at(self, share: float) -> float:
        place = share * (len(self.stops) - 1)
        lower = min(int(place), len(self.stops) - 2)
        return self.stops[lower] + (place - lower) * (self.stops[lower + 1] - self.stops[lower])

    def suits(self, values: Sequence[float]) -> bool:
        """A live map keeps its scale while it can, since a new one repaints every cell."""
        ordered = sorted(values)
        ranks = [bisect_left(ordered, stop) / max(len(ordered), 1) for stop in self.stops]
        return all(abs(rank - stop / (len(ranks) - 1)) <= ALLOWED_DRIFT for stop, rank in enumerate(ranks))
