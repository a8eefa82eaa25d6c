from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from neatscope.analysis.controller import Controller
from neatscope.exports.onnx_policy import onnx_policy
from neatscope.genomes.neat_adapter import reference_network
from neatscope.importers.files import import_networks
from neatscope.tasks.actions import POSITIVE, BoxActions, ChoiceActions, PlainActions
from neatscope.tasks.task import unknown_task
from support import random_network

ROWS = np.random.default_rng(0).normal(0, 1, (20, 6)).astype(np.float32)


def exported(network, actions):
    task = replace(unknown_task(6, len(network.wiring.outputs)), actions=actions)
    Path("policy.onnx").write_bytes(onnx_policy(Controller("net", network, task)))
    onnx.checker.check_model("policy.onnx", full_check=True)
    return onnxruntime.InferenceSession("policy.onnx")


def test_every_kind_of_neuron_computes_as_in_neat_python():
    for seed in range(60):
        network = random_network(seed)
        (outputs,) = exported(network, PlainActions()).run(["outputs"], {"observation": ROWS})
        net = reference_network(network)
        np.testing.assert_allclose(outputs, [net.activate(row) for row in ROWS.tolist()], rtol=1e-6, atol=1e-7)


def test_a_recurrent_network_hands_its_state_on():
    for seed in range(15):
        network = random_network(seed, recurrent=True, activations=("tanh", "clamped", "sigmoid"))
        session, net = exported(network, PlainActions()), reference_network(network)
        state = np.zeros((1, len(network.wiring.neurons)))
        for row in ROWS[:5]:
            action, _, state = session.run(None, {"observation": row[None], "state": state})
            np.testing.assert_allclose(action[0], net.activate(row.tolist()), atol=1e-6)


@pytest.mark.parametrize(
    "actions",
    [
        PlainActions(POSITIVE),
        BoxActions(((-2.0, 2.0), (0.0, None), (None, 3.0), (None, None)), (2, 2), "float32"),
        BoxActions(((0.0, 9.0),) * 4, (4,), "int32", rounded=True, output_range=POSITIVE),
        BoxActions(((-2.0, 0.5), (0.0, None), (None, 0.1), (None, None)), (4,), "float64", scaled=False),
        ChoiceActions(((1, 2, 3, 4),)),
        ChoiceActions(((0, 1), (5, 6)), shape=(2,)),
        ChoiceActions(((0, 1),) * 4, threshold=True, shape=(4,), dtype="int8", output_range=POSITIVE),
    ],
    ids=["plain", "box", "whole numbers", "clipped", "discrete", "multi-discrete", "multi-binary"],
)
def test_the_action_is_the_one_that_the_task_would_send(actions):
    for seed in range(5):
        network = random_network(seed, outputs=4, activations=("clamped", "identity"))
        theirs = exported(network, actions).run(None, {"observation": ROWS})[0]
        ours = np.array([actions(reference_network(network).activate(row)) for row in ROWS.tolist()])
        assert (theirs.shape, theirs.dtype) == (ours.shape, ours.dtype)
        np.testing.assert_allclose(theirs, ours, atol=1e-6)


def test_an_export_can_be_imported_again():
    network = random_network(3, activations=("tanh", "sigmoid", "relu", "clamped"), hidden=6)
    network = replace(network, wiring=replace(network.wiring, aggregations=("sum",) * 9))
    exported(network, ChoiceActions(((0, 1, 2),)))
    (found,) = import_networks("policy.onnx").networks
    again = found.network
    assert found.task_metadata["actions"]["groups"] == [[0, 1, 2]]
    assert len(again.wiring.live_edges) == len(network.wiring.live_edges) > 5
    for row in ROWS.tolist():
        assert reference_network(again).activate(row) == pytest.approx(reference_network(network).activate(row))
