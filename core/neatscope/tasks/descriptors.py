"""The descriptors of a network's structure, which suit every task, and how any descriptor is found by name."""

from collections.abc import Callable

from neatscope.errors import NeatscopeError, unknown
from neatscope.genomes.network import Network
from neatscope.modularity import measures
from neatscope.modularity.partition import Partition
from neatscope.tasks.axis import Axis, Descriptor
from neatscope.tasks.registry import TASKS
from neatscope.tasks.task import Task
from neatscope.tasks.user_code import Code, Origin, names_code

MAX_HIDDEN = 30  # the top of the paper's axis of size


def _of_modules(name: str, label: str, split: Callable[[Network], Partition], *, cached: bool = True) -> Descriptor:
    return Descriptor(Axis(name, label), lambda network, _: split(network).q, prepare=split if cached else None)


STRUCTURAL = (
    _of_modules("modularity", "Q", measures.partition),
    _of_modules("live-modularity", "live Q", measures.live_partition),
    _of_modules("optimised-modularity", "optimised Q", measures.optimised_partition),
    _of_modules("weighted-modularity", "weighted Q", measures.weighted_partition, cached=False),
    Descriptor(
        Axis("neurons", "hidden neurons", high=MAX_HIDDEN, unit=MAX_HIDDEN),
        lambda network, _: len(network.wiring.hidden),
    ),
    # On a grid of 20, the count doubles with every two bins.
    Descriptor(
        Axis("connections", "connections", low=4, high=4096, log=True), lambda network, _: len(network.wiring.edges)
    ),
)


def descriptors_for(task: Task) -> list[Descriptor]:
    return [*STRUCTURAL, *task.descriptors]


def find_descriptor(name: str, task: Task, origin: Origin | None = None) -> Descriptor:
    """A built-in descriptor, or the user's function that `module:function` names, which is then imported."""
    if names_code(name):
        code = Code(name, origin or Origin())
        if not callable(function := code.load()):
            raise NeatscopeError(f"{name} is not a function, so it cannot be a descriptor")
        return Descriptor(Axis(name, code.attribute), function)
    usable = {descriptor.name: descriptor for descriptor in descriptors_for(task)}
    for key in (name, name.strip().lower().replace("_", "-").replace("optimized", "optimised")):
        if key in usable:
            return usable[key]
    for other in TASKS.values():
        if any(descriptor.name == key for descriptor in other.descriptors):
            raise NeatscopeError(f"{key} describes the {other.name}; for {task.name} use {', '.join(usable)}")
    raise unknown("descriptor", name, usable)
