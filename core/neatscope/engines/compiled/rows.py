"""A network applied to many rows of inputs in one call."""

import math

import numpy as np

from neatscope.engines.compiled.activations import CUBE, SQUARE, activation
from neatscope.engines.compiled.jit import Array, entry_point, kernel
from neatscope.engines.compiled.networks import SUM, Programs, activate, all_numbers, plan_links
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
        plan = plan_links(wiring)
        self._programs = Programs(plan.spans, plan.neurons, plan.sources, all_numbers(network)[plan.positions])

    def __call__(self, rows: Floats) -> Floats:
        """The outputs, as [rows, outputs]."""
        return self._table(rows)[self._inputs : self._inputs + self._outputs].T.copy()

    def all_values(self, rows: Floats) -> Floats:
        """The value of every node, as [rows, nodes], in the order `wiring.inputs + wiring.neurons`."""
        return self._table(rows).T.copy()

    def _table(self, rows: Floats) -> Floats:
        """The values as [nodes, rows]."""
        rows = np.asarray(rows, np.float64)
        if rows.ndim != 2 or rows.shape[1] != self._inputs:
            raise NeatscopeError(f"the network takes rows of {self._inputs} inputs, not an array of shape {rows.shape}")
        table = np.zeros((self._nodes, len(rows)))
        table[: self._inputs] = rows.T
        _fill_table(self._programs, table, self._inputs, np.zeros((2, self._nodes)))
        return table


@entry_point
def _fill_table(programs: Programs, table: Array, inputs: int, room: Array) -> None:
    plain = not programs.spans[0].recurrent
    for neuron in programs.neurons:
        plain &= neuron.aggregation == SUM and neuron.activation not in (SQUARE, CUBE)
    if plain:
        _neuron_by_neuron(programs, table)
    else:
        _row_by_row(programs, table, inputs, room[0], room[1])


@kernel
def _neuron_by_neuron(programs: Programs, table: Array) -> None:
    """The same arithmetic as `activate`, in loops that the compiler turns into vector instructions."""
    sources, numbers = programs.sources, programs.numbers
    for neuron in programs.neurons:
        totals, bias, response, kind = table[neuron.slot], numbers[0], numbers[1], neuron.activation
        for link in range(neuron.link_count):
            values, weight = table[sources[link]], numbers[2 + link]
            for row in range(len(totals)):
                totals[row] += values[row] * weight
        for row in range(len(totals)):
            totals[row] = activation(kind, bias + response * totals[row])
        sources, numbers = sources[neuron.link_count :], numbers[2 + neuron.link_count :]


@kernel
def _row_by_row(programs: Programs, table: Array, inputs: int, values: Array, pending: Array) -> None:
    span, overflowed = programs.spans[0], False
    for row in range(table.shape[1]):
        for node in range(inputs):
            values[node] = table[node, row]
        overflowed = (overflowed and span.recurrent) or not activate(programs, span, values, pending)
        for node in range(inputs, len(table)):
            table[node, row] = math.nan if overflowed else values[node]
