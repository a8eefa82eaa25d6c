"""The one test behind every "more than chance": where a value ranks among random counterparts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

SIGNIFICANCE = 0.05  # how often a test may fire on nothing, in both directions together
CONTROLS = 39  # the fewest random counterparts with which a rank can reach that level
DRAWS = 2000  # after so many, a small network has no more counterparts to give
TIE = 1e-9  # values closer than this differ only by rounding

Side: TypeAlias = Literal["above", "below", "within"]
Part = TypeVar("Part")


def counterparts(own: frozenset[Part], draw: Callable[[], frozenset[Part]]) -> list[frozenset[Part]]:
    """`CONTROLS` random sets, or all that there are. They differ from each other and from `own`, since ties hide."""
    found = {own: None}  # in the order drawn
    for _ in range(DRAWS):
        if len(found) > CONTROLS:
            break
        found[draw()] = None
    return list(found)[1:]


@dataclass(frozen=True)
class Rank:
    """Ranks assume no bell curve, which neither a small graph's Q nor a falling walker's reward follows."""

    side: Side  # "within" unless `p` is at most `SIGNIFICANCE`
    p: float  # two-sided: how often a random counterpart would lie this far out

    @staticmethod
    def among(value: float, controls: Sequence[float]) -> "Rank":
        as_high = sum(control >= value - TIE for control in controls)
        as_low = sum(control <= value + TIE for control in controls)
        p = min(2 * (min(as_high, as_low) + 1) / (len(controls) + 1), 1.0)
        if p > SIGNIFICANCE:
            return Rank("within", p)
        return Rank("above" if as_high < as_low else "below", p)
