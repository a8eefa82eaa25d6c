"""A network applied to many rows of inputs in one call."""

import math

import numpy as np

from neatscope.engines.compiled.jit import Array, entry_point
from neatscope.engines.compiled.networks import Programs, activate, assemble
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Floats, Network


class RowEvaluator:
    """Computes in float64, as neat-python does. A recurrent network takes the rows as time steps, from a reset.

    Where neat-python would raise OverflowError, all neurons are NaN: in that row, and in a recurrent network from
    that row on. A neuron that cannot affect an output is not evaluated, and reads 0.
    """

    def __init__(self, network: Network) -> None:
        wiring = network.wiring
        self._inputs, self._outputs = len(wiring.inputs), len(wiring.outputs)
        self._nodes = self._inputs + len(wiring.neurons)
        self._programs = assemble([network])

    def __call__(self, rows: Floats) -> Floats:
        """The outputs, as [rows, outputs]."""
        return self._evaluate(rows, self._inputs, self._outputs)

    def all_values(self, rows: Floats) -> Floats:
        """The value of every node, as [rows, nodes], in the order `wiring.inputs + wiring.neurons`."""
        return self._evaluate(rows, 0, self._nodes)

    def _evaluate(self, rows: Floats, first_node: int, node_count: int) -> Floats:
        rows = np.array(rows, np.float64, order="C")  # one kind of array, so that it compiles once
        if rows.ndim != 2 or rows.shape[1] != self._inputs:
            raise NeatscopeError(f"the network takes rows of {self._inputs} inputs, not an array of shape {rows.shape}")
        results = np.empty((len(rows), node_count))
        _evaluate_rows(self._programs, rows, np.zeros(self._nodes), np.empty(self._nodes), first_node, results)
        return results


@entry_point
def _evaluate_rows(
    programs: Programs, rows: Array, values: Array, pending: Array, first_node: int, results: Array
) -> None:
    span, inputs = programs.spans[0], rows.shape[1]
    overflowed = False
    for row in range(len(rows)):
        for i in range(inputs):
            values[i] = rows[row, i]
        overflowed = (overflowed and span.recurrent) or not activate(programs, span, values, pending)
        for column in range(results.shape[1]):
            node = first_node + column
            results[row, column] = math.nan if overflowed and node >= inputs else values[node]
