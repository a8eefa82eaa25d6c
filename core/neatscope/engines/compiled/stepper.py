"""Drives a compiled simulator from Python, one step at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neatscope.engines.compiled.jit import Array
from neatscope.engines.compiled.simulator import Simulator


class Stepper:
    """A world for each of `ports`, of which there may be up to `simulator.worlds`."""

    def __init__(self, simulator: Simulator, parameters: Mapping[str, Any], ports: Array) -> None:
        self.ports, self.state = ports, simulator.new_state(**parameters)
        self._step = simulator.step.load().ctypes
        self._active = np.zeros(len(ports), np.uint32)
        self._addresses = self.state.ctypes.data, ports.ctypes.data, self._active.ctypes.data

    def step(self, chosen: Array) -> None:
        """Steps the worlds where `chosen` is true, or restarts them if their ports say so. It releases the GIL."""
        (worlds,) = chosen.nonzero()
        self._active[: len(worlds)] = worlds
        self._step(*self._addresses, len(worlds))
