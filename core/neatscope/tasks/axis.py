"""Descriptors, which measure a network, and the axes on which they place it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from neatscope.errors import NeatscopeError
from neatscope.tasks.user_code import calling

if TYPE_CHECKING:
    from neatscope.genomes.network import Network
    from neatscope.tasks.episodes import Tally


@dataclass(frozen=True)
class Axis:
    """One side of a map. A *share* is a place along it, from 0 at `low` to 1 at `high`; its bins are equal shares."""

    name: str  # of its descriptor
    label: str
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    unit: float = 1.0  # what `Elite.position` counts in

    def share_of(self, value: float) -> float:
        """A value outside the range gives the nearest end."""
        value = min(max(value, self.low), self.high)
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def value_at(self, share: float) -> float:
        if self.log:
            return self.low * math.exp(share * math.log(self.high / self.low))
        return self.low + share * (self.high - self.low)

    def position_at(self, share: float) -> float:
        """As `value_at`, in units, and without the rounding error of the way there and back."""
        if (self.low, self.high, self.log) == (0, self.unit, False):
            return share
        return float(f"{self.value_at(share) / self.unit:.12g}")


@dataclass(frozen=True)
class Descriptor:
    """`measure` gives a value on `axis`, from a network and the sums over its episodes."""

    axis: Axis
    measure: Callable[["Network", "Tally"], float]
    prepare: Callable[["Network"], object] | None = None  # cached work that need not wait for the episodes

    @property
    def name(self) -> str:
        return self.axis.name

    @property
    def label(self) -> str:
        return self.axis.label

    def value(self, network: "Network", tally: "Tally") -> float:
        with calling(f"the descriptor {self.axis.name} failed"):
            value = float(self.measure(network, tally))
        if not math.isfinite(value):
            raise NeatscopeError(f"the descriptor {self.name} gave {value}; it must give a finite number")
        return value

    def share(self, network: "Network", tally: "Tally") -> float:
        return self.axis.share_of(self.value(network, tally))


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
