"""Descriptors: numbers in [0, 1] that place a network on a map."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from neatscope.errors import NeatscopeError, one_line, unknown
from neatscope.genomes.network import Network
from neatscope.modularity import measures
from neatscope.modularity.partition import Partition
from neatscope.tasks.episodes import Tally
from neatscope.tasks.task import Task
from neatscope.tasks.user_code import find_function

MAX_HIDDEN = 30


@dataclass(frozen=True)
class Descriptor:
    name: str
    label: str
    measure: Callable[[Network, Tally], float]
    family: str = ""  # the only tasks that it applies to, if any
    top: float = 1.0  # what 1 stands for on an axis
    prepare: Callable[[Network], object] | None = None  # cached work that need not wait for the episodes

    def __call__(self, network: Network, tally: Tally) -> float:
        try:
            value = float(self.measure(network, tally))
        except Exception as error:
            raise NeatscopeError(f"the descriptor {self.name} failed: {one_line(error)}") from error
        if not math.isfinite(value):
            raise NeatscopeError(f"the descriptor {self.name} gave {value}; it must give a number from 0 to 1")
        return min(max(value, 0.0), 1.0)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _torque(network: Network, tally: Tally) -> float:
    totals = tally.efforts.tolist()
    return _ratio(max(totals) - min(totals), max(totals))


def _torque_share(network: Network, tally: Tally) -> float:
    totals = tally.efforts.tolist()
    return _ratio(max(totals) - min(totals), sum(totals))


def _of_modules(name: str, label: str, split: Callable[[Network], Partition], *, cached: bool = True) -> Descriptor:
    return Descriptor(name, label, lambda network, _: split(network).q, prepare=split if cached else None)


DESCRIPTORS = {
    descriptor.name: descriptor
    for descriptor in (
        _of_modules("modularity", "Q", measures.partition),
        _of_modules("live-modularity", "live Q", measures.live_partition),
        _of_modules("optimised-modularity", "optimised Q", measures.optimised_partition),
        _of_modules("weighted-modularity", "weighted Q", measures.weighted_partition, cached=False),
        Descriptor("neurons", "hidden neurons", lambda net, _: len(net.wiring.hidden) / MAX_HIDDEN, top=MAX_HIDDEN),
        Descriptor("torque", "torque deviation", _torque, "walker"),
        Descriptor("torque-share", "torque share deviation", _torque_share, "walker"),
        Descriptor("contact", "foot contact", lambda _, tally: tally.observations[[8, 13]].mean(), "walker"),
        # The observation is 0.12 of the speed in m/s. A walker that scores 329 averages 0.43.
        Descriptor("velocity", "x velocity", lambda _, tally: tally.observations[2], "walker"),
        Descriptor("throttle", "main throttle share", lambda _, t: _ratio(t.efforts[0], t.efforts.sum()), "lander"),
    )
}


def descriptors_for(task: Task) -> list[Descriptor]:
    return [descriptor for descriptor in DESCRIPTORS.values() if descriptor.family in ("", task.family)]


def find_descriptor(name: str, task: Task) -> Descriptor:
    """A built-in descriptor, or the user's function that `module:function` names, which is then imported."""
    if ":" in name:
        return Descriptor(name, name.rpartition(":")[2], find_function(name))
    usable = {descriptor.name: descriptor for descriptor in descriptors_for(task)}
    key = name.strip().lower().replace("_", "-").replace("optimized", "optimised")
    if key in usable:
        return usable[key]
    if key in DESCRIPTORS:
        raise NeatscopeError(f"{key} describes the {DESCRIPTORS[key].family}; for {task.name} use {', '.join(usable)}")
    raise unknown("descriptor", name, usable)
