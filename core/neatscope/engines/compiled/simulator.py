"""What a compiled simulator is. Searches drive it from `rollout`, and vector environments from Python."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from neatscope.engines.compiled.jit import Array, Callback, Record, inlined, struct
from neatscope.engines.compiled.seeding import GENERATOR

MAX_INPUTS = 24  # the walker's
MAX_OUTPUTS = 4

# Where a world meets whatever drives it.
PORT = struct(
    # The simulator sets these.
    observation=(np.float32, MAX_INPUTS),
    effort=(float, MAX_OUTPUTS),  # how hard each output worked; see `tasks.episodes.Episodes`
    reward=float,
    terminated=np.bool_,
    # The driver sets these.
    restart=np.bool_,  # in place of a step, begin an episode and give its first observation
    action=(float, MAX_OUTPUTS),  # for discrete actions, the one with the highest number is taken
    # The driver seeds it, and the simulator draws the numbers that Gymnasium would.
    generator=GENERATOR,
)


@dataclass(frozen=True)
class Simulator:
    """`step(state, ports, active, count)` takes the addresses of a state, of its ports, and of `count` uint32.

    Those name the worlds to step or restart; others are left alone. A world's results depend on its own port alone.
    """

    step: Callback
    new_state: Callable[..., Array]  # from Gymnasium's keyword arguments, room for `worlds` worlds
    worlds: int
    discrete: Callable[..., bool]  # from the same arguments, whether its actions are


def find_simulator(name: str) -> Simulator:
    simulator: Simulator = import_module(f"{__package__}.{name}").SIMULATOR
    return simulator


@inlined
def chosen_action(port: Record, choices: int) -> int:
    """Ties go to the lowest index."""
    choice = 0
    for i in range(1, choices):
        choice = i if port.action[i] > port.action[choice] else choice
    return choice
