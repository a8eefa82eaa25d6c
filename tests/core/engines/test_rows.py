"""Networks on rows of inputs, against neat-python."""

from dataclasses import replace

import numpy as np
import pytest

from neatscope.engines.compiled.rows import RowEvaluator
from neatscope.errors import NeatscopeError
from neatscope.genomes.neat_adapter import reference_network
from neatscope.genomes.network import ACTIVATIONS
from support import build, random_network


@pytest.mark.parametrize(("recurrent", "only_sums"), [(False, False), (False, True), (True, False)])
def test_every_node_has_neat_python_s_value(recurrent, only_sums):
    used = set()
    for seed in range(150):
        network = random_network(seed, recurrent=recurrent)
        if only_sums:
            network = replace(network, wiring=replace(network.wiring, aggregations=("sum",) * len(network.biases)))
        wiring, theirs, own = network.wiring, reference_network(network), RowEvaluator(network)
        rows = np.random.default_rng(seed).uniform(-1, 1, (3, 6))
        for row, outputs, values in zip(rows, own(rows), own.all_values(rows), strict=True):
            assert outputs == pytest.approx(theirs.activate(row.tolist()), rel=1e-11, abs=1e-12), seed
            expected = theirs.values[theirs.active] if recurrent else theirs.values
            found = dict(zip(wiring.inputs + wiring.neurons, values, strict=True))
            for node in (*wiring.inputs, *wiring.schedule):
                assert found[node] == pytest.approx(expected[node], rel=1e-11, abs=1e-12), seed
        used |= {wiring.activations[wiring.neurons.index(node)] for node in wiring.schedule}
    assert used == set(ACTIVATIONS)


@pytest.mark.parametrize(("recurrent", "lost"), [(False, [False, True, False]), (True, [False, True, True])])
def test_an_overflow_spoils_its_row_and_a_recurrent_network_s_later_ones(recurrent, lost):
    network = build(1, 1, {(-1, 0): 1.0}, recurrent=recurrent, activation="square")
    assert np.isnan(RowEvaluator(network)([[2.0], [1e200], [3.0]])[:, 0]).tolist() == lost


def test_rows_of_the_wrong_width_are_refused():
    with pytest.raises(NeatscopeError, match="rows of 2 inputs"):
        RowEvaluator(build(2, 1, {}))(np.zeros((4, 3)))
