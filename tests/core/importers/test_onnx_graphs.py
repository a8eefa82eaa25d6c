from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from gymnasium.spaces import Discrete, MultiBinary, MultiDiscrete
from onnx import helper, numpy_helper

from neatscope import NeatscopeError
from neatscope.analysis.controller import Controller
from neatscope.genomes.neat_adapter import reference_network
from neatscope.importers.files import import_networks
from neatscope.tasks.actions import describe_actions
from neatscope.tasks.fitting import fit_task
from neatscope.tasks.task import unknown_task
from support import DATA, cli

IMPORTS = DATA / "imports"


def compared(path):
    """Our outputs and onnxruntime's first, for the same random rows."""
    (found,) = import_networks(path).networks
    net, session = reference_network(found.network), onnxruntime.InferenceSession(path)
    rows = np.random.default_rng(0).normal(0, 3, (50, len(found.network.wiring.inputs))).astype(np.float32)
    theirs = [session.run(None, {session.get_inputs()[0].name: row[None]})[0][0] for row in rows]
    return np.array([net.activate(row.tolist()) for row in rows]), np.array(theirs)


@pytest.mark.parametrize("exporter", ["script", "dynamo"])
def test_pytorch_s_and_stable_baselines_files_compute_the_same(exporter):
    for name in ("layers", "branches", "ppo-box"):
        ours, theirs = compared(IMPORTS / f"{name}-{exporter}.onnx")
        assert abs(ours - theirs).max() < 1e-6 < theirs.std(axis=0).min() / 100


@pytest.mark.parametrize("exporter", ["script", "dynamo"])
@pytest.mark.parametrize(
    ("name", "space"),
    [("discrete", Discrete(3)), ("multi-discrete", MultiDiscrete([3, 2])), ("multi-binary", MultiBinary(3))],
)
def test_an_imported_policy_makes_the_same_choices(name, space, exporter):
    path = IMPORTS / f"ppo-{name}-{exporter}.onnx"
    (found,), (ours, theirs) = import_networks(path).networks, compared(path)
    task = replace(unknown_task(6, ours.shape[1]), actions=describe_actions(space)[0])
    actions = fit_task(task, found.network, found.task_metadata).actions
    assert np.array_equal([actions(row) for row in ours.tolist()], theirs) and theirs.std(axis=0).all()


def test_a_policy_keeps_its_units_and_leaves_its_critic():
    wiring = import_networks(IMPORTS / "ppo-box-script.onnx").networks[0].network.wiring
    assert (len(wiring.hidden), len(wiring.links)) == (6 + 5, 3 * 6 + 6 * 5 + 5)


def test_a_linear_output_is_the_action_itself():
    cli("import", IMPORTS / "ppo-box-script.onnx", "--out", "policy.json")
    actions = Controller.of_file(Path("policy.json"), "Pendulum-v1").task.actions
    assert [actions([output]).item() for output in (0.5, 1.5, 3.0)] == [0.5, 1.5, 2.0]


def model(*steps, width=3, **constants):
    """Each step is an operator and its operands. Step k makes the tensor "k", and the input is "x"."""
    nodes = [helper.make_node(kind, operands, [str(k)]) for k, (kind, *operands) in enumerate(steps)]
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", width])],
        [helper.make_tensor_value_info(str(len(steps) - 1), onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(value, np.float32), name) for name, value in constants.items()],
    )
    made = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(made, "net.onnx", save_as_external_data=True, location="net.onnx.data", size_threshold=0)
    return "net.onnx"


def test_normalised_inputs_a_skip_connection_and_scaled_outputs():
    steps = [("Sub", "x", "m"), ("Div", "0", "s"), ("MatMul", "1", "w"), ("Tanh", "2"), ("Add", "3", "x")]
    path = model(*steps, ("Mul", "s", "4"), ("Sub", "m", "5"), m=[1, 2, 3], s=[2, 0.5, 4], w=np.tri(3) / 4)
    assert np.allclose(*compared(path), atol=1e-5)
    Path("net.onnx.data").unlink()
    with pytest.raises(NeatscopeError, match="keep the two together"):
        import_networks(path)


@pytest.mark.parametrize(
    ("steps", "constants", "words"),
    [
        ([("Conv", "x", "w"), ("Erf", "0")], {"w": [1]}, "uses Conv, Erf"),
        ([("Softmax", "x"), ("MatMul", "0", "w")], {"w": np.eye(3)}, "uses Softmax"),
        ([("Mul", "x", "x")], {}, "Mul .*both operands depend on the input"),
        ([("MatMul", "x", "w")], {"w": np.eye(4)}, "does not fit"),
        ([("MatMul", "x", "w")], {"w": np.full((3, 1), np.nan)}, "NaN"),
        ([("MatMul", "x", "w")], {"w": np.ones((3, 40_000))}, "limit"),
    ],
)
def test_other_graphs_are_refused(steps, constants, words):
    with pytest.raises(NeatscopeError, match=rf"net\.onnx: .*{words}"):
        import_networks(model(*steps, **constants))
