"""A network that can be run: what a fitness function is given."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neatscope.genomes.controller_file import check_runnable
from neatscope.genomes.neat_adapter import reference_network
from neatscope.genomes.network import Floats, Network


@cache
def _rows_module() -> Any:
    """Numba is slow to import, and a function that only calls `activate` never needs it."""
    from neatscope.engines.compiled import rows

    return rows


class Net:
    def __init__(self, network: Network) -> None:
        check_runnable(network)
        self.network = network

    @cached_property
    def _neat_network(self) -> Any:
        return reference_network(self.network)

    @cached_property
    def _row_evaluator(self) -> Any:
        return _rows_module().RowEvaluator(self.network)

    def activate(self, inputs: Sequence[float]) -> list[float]:
        """One step of neat-python's own network. A recurrent one remembers it, until `reset`."""
        outputs: list[float] = self._neat_network.activate(inputs)
        return outputs

    def __call__(self, rows: ArrayLike) -> Floats:
        """The outputs for each row of inputs, in compiled code. A single row gives a single row.

        A recurrent network takes the rows as time steps, from a reset state of their own.
        """
        array = np.asarray(rows, float)
        outputs: Floats = self._row_evaluator(np.atleast_2d(array))
        return outputs[0] if array.ndim == 1 else outputs

    def reset(self) -> None:
        if self.network.wiring.recurrent:
            self._neat_network.reset()

    def activations(self) -> dict[int, float]:
        """The value of each node after the last `activate`."""
        net = self._neat_network
        return dict(net.values[net.active] if self.network.wiring.recurrent else net.values)
