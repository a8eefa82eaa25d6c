"""The retina of Kashtan and Alon (2005), the field's standard test of modularity: is there an object in both halves?

The objects are those of Clune, Mouret and Lipson (2013), as listed in github.com/JoostHuizinga/cmoea_experiments.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from neatscope.tasks.function import FunctionTask
from neatscope.tasks.task import Runnable

if TYPE_CHECKING:
    from neatscope.genomes.network import Floats

PIXELS = ("top-left", "top-right", "bottom-left", "bottom-right")  # of each half; 1 is +1, and 0 is -1
LEFT_OBJECTS = ("1111", "1110", "1101", "1011", "0111", "1010", "1000", "0010")
RIGHT_OBJECTS = ("1111", "1110", "1101", "1011", "0111", "0101", "0100", "0001")
PATTERNS = tuple(f"{number:08b}" for number in range(256))


def has_both_objects(pattern: str) -> bool:
    return pattern[:4] in LEFT_OBJECTS and pattern[4:] in RIGHT_OBJECTS


@cache
def inputs_and_targets() -> tuple["Floats", "Floats"]:
    """A row of inputs for each of `PATTERNS`, and +1 or -1 for its right answer."""
    import numpy as np

    inputs = np.array([[1.0 if pixel == "1" else -1.0 for pixel in pattern] for pattern in PATTERNS])
    return inputs, np.array([1.0 if has_both_objects(pattern) else -1.0 for pattern in PATTERNS])


@dataclass(frozen=True, kw_only=True)
class Retina(FunctionTask):
    kind: ClassVar[str] = "retina"

    def function(self) -> Callable[..., Any]:
        return self.fitness

    def margins(self, net: Runnable) -> "Floats":
        """For each pattern, the output on the side of the right answer: above 0 is right, and 1 is fully so."""
        inputs, targets = inputs_and_targets()
        middle = sum(self.actions.output_range) / 2
        margins: Floats = (net(inputs)[:, 0] - middle) / (1 - middle) * targets
        return margins

    def fitness(self, net: Runnable) -> float:
        """1 minus a quarter of the mean squared error, which is smooth where the share that is right is not."""
        errors = 1 - self.margins(net).clip(-1, 1)
        return 1 - float(errors @ errors) / (4 * len(PATTERNS))

    def summary(self, net: Runnable) -> str:
        return f"{int((self.margins(net) > 0).sum())} of {len(PATTERNS)} patterns right"


RETINA = Retina(
    name="retina",
    inputs=tuple(f"{half} {pixel}" for half in ("left", "right") for pixel in PIXELS),
    outputs=("both found",),
    noisy=False,
    reward_bounds=(0.75, 1.0),
    default_axis="connections",
)
