"""Places genomes on a map's two axes, and notices when an axis does not fit their values."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from neatscope.genomes.network import Network
from neatscope.plan import Plan
from neatscope.tasks.descriptors import find_descriptor
from neatscope.tasks.episodes import Tally

WORTH_A_NOTICE = 0.1  # the share of genomes that lie off an axis
RANGE_FLAGS = ("--x-range", "--y-range")


@dataclass
class _Misses:
    count: int = 0
    lowest: float | None = None
    highest: float | None = None

    def add(self, value: float) -> None:
        self.count += 1
        self.lowest = value if self.lowest is None else min(self.lowest, value)
        self.highest = value if self.highest is None else max(self.highest, value)


class Placer:
    """Making one imports any descriptor of the user's."""

    def __init__(self, plan: Plan) -> None:
        self.descriptors = [
            replace(find_descriptor(axis.name, plan.task, plan.origin), axis=axis) for axis in plan.axes
        ]
        self._placed = 0
        self._misses = [_Misses(), _Misses()]

    def place(self, network: Network, tally: Tally) -> tuple[float, float]:
        """Its share of each axis."""
        shares = []
        for descriptor, misses in zip(self.descriptors, self._misses, strict=True):
            value = descriptor.value(network, tally)
            if not descriptor.axis.low <= value <= descriptor.axis.high:
                misses.add(value)
            shares.append(descriptor.axis.share_of(value))
        self._placed += 1
        return shares[0], shares[1]

    def notices(self) -> list[str]:
        notices = []
        for descriptor, misses, flag in zip(self.descriptors, self._misses, RANGE_FLAGS, strict=True):
            if misses.count > WORTH_A_NOTICE * self._placed:
                axis, share = descriptor.axis, misses.count / self._placed
                notices.append(
                    f"{axis.label} is outside its axis, {axis.low:g} to {axis.high:g}, for {share:.0%} of genomes "
                    f"(from {misses.lowest:.4g} to {misses.highest:.4g}), which go in the end bins; use {flag} LOW,HIGH"
                )
        return notices

    def state(self) -> dict[str, Any]:
        return {"placed": self._placed, "axes": [asdict(misses) for misses in self._misses]}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._placed = state["placed"]
        self._misses = [_Misses(**misses) for misses in state["axes"]]
