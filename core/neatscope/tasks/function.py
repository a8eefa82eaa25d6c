"""A fitness function as a task."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from neatscope.errors import NeatscopeError
from neatscope.tasks.task import Episode, Runnable, Task


@dataclass(frozen=True, kw_only=True)
class FunctionTask(Task, ABC):
    """`function(net)` gives a number, and higher is better. If the task is noisy, it also takes `seed`."""

    kind: ClassVar[str] = "function"

    reward_name: str = "fitness"

    @abstractmethod
    def function(self) -> Callable[..., Any]: ...

    def play(self, net: Runnable, seed: int) -> Episode:
        try:
            fitness = self.function()(net, seed=seed) if self.noisy else self.function()(net)
        except OverflowError:
            return Episode(math.nan)
        try:
            number = float(fitness.item() if hasattr(fitness, "item") else fitness)
        except (TypeError, ValueError):
            raise NeatscopeError(f"it must return one number, and gave {fitness!r:.60}") from None
        return Episode(number if math.isfinite(number) else math.nan)


def takes_seed(function: Callable[..., Any], name: str) -> bool:
    """Refuses a function that can be called neither as `function(net)` nor as `function(net, seed=...)`."""
    signature = inspect.signature(function)
    seeded = "seed" in signature.parameters
    try:
        signature.bind("net", **({"seed": 0} if seeded else {}))
    except TypeError:
        raise NeatscopeError(
            f"{name}{signature} must take (net) or (net, seed); "
            "for an eval_genomes(genomes, config), add neatscope.Reporter to its script"
        ) from None
    return seeded
