"""A controller as an ONNX model, for runtimes without Python. docs/importing.md describes its inputs and outputs.

It computes in float64, as neat-python does, since a small difference in an action soon changes an episode.
"""

import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from neatscope.analysis.controller import Controller
from neatscope.genomes.controller_file import check_runnable
from neatscope.genomes.network import Network
from neatscope.tasks.actions import Actions, BoxActions, ChoiceActions
from neatscope.tasks.fitting import task_metadata

OPSET = 17
IR_VERSION = 8  # the one that goes with this opset; runtimes refuse versions newer than themselves
SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772
DOUBLE = TensorProto.DOUBLE


class _Graph:
    """Calling it adds an operator, and gives the name of the result. A tensor has a row for each observation."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """An operand is the name of a tensor, or numbers for a new constant."""
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        result = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], name=result, **attributes))
        return result

    def _constant(self, numbers: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.array(numbers), name))
        return name

    def columns(self, tensor: str, positions: list[int]) -> str:
        return self("Gather", tensor, positions, axis=1)

    def join(self, tensors: list[str]) -> str:
        return self("Concat", *tensors, axis=1)

    def output(self, name: str, tensor: str, kind: int, shape: tuple[int, ...]) -> onnx.ValueInfoProto:
        self.nodes.append(helper.make_node("Identity", [tensor], [name]))
        return helper.make_tensor_value_info(name, kind, ["batch", *shape])


def _elu(g: _Graph, z: str, alpha: float) -> str:
    """onnxruntime has Elu only for float32."""
    return g("Add", g("Relu", z), g("Mul", g("Sub", g("Exp", g("Min", z, 0.0)), 1.0), alpha))


def _limited(g: _Graph, z: str, gain: float) -> str:
    return g("Clip", g("Mul", z, gain), -60.0, 60.0)


_ACTIVATIONS: dict[str, Callable[[_Graph, str], str]] = {
    "clamped": lambda g, z: g("Clip", z, -1.0, 1.0),
    "identity": lambda g, z: z,
    "relu": lambda g, z: g("Relu", z),
    "sigmoid": lambda g, z: g("Sigmoid", g("Mul", z, 5.0)),
    "tanh": lambda g, z: g("Tanh", g("Mul", z, 2.5)),
    "sin": lambda g, z: g("Sin", _limited(g, z, 5.0)),
    "gauss": lambda g, z: g("Exp", g("Mul", g("Pow", g("Clip", z, -3.4, 3.4), 2.0), -5.0)),
    "elu": lambda g, z: _elu(g, z, 1.0),
    "lelu": lambda g, z: g("Max", z, g("Mul", z, 0.005)),
    "selu": lambda g, z: g("Mul", _elu(g, z, SELU_ALPHA), SELU_SCALE),
    "softplus": lambda g, z: g("Mul", g("Log", g("Add", g("Exp", _limited(g, z, 5.0)), 1.0)), 0.2),
    "inv": lambda g, z: g("Where", g("Equal", z, 0.0), 0.0, g("Div", 1.0, z)),
    "log": lambda g, z: g("Log", g("Max", z, 1e-7)),
    "exp": lambda g, z: g("Exp", _limited(g, z, 1.0)),
    "abs": lambda g, z: g("Abs", z),
    "hat": lambda g, z: g("Relu", g("Sub", 1.0, g("Abs", z))),
    "square": lambda g, z: g("Pow", z, 2.0),
    "cube": lambda g, z: g("Pow", z, 3.0),
}
_REDUCTIONS = {"mean": "ReduceMean", "product": "ReduceProd", "max": "ReduceMax", "min": "ReduceMin"}


def _aggregate(g: _Graph, aggregation: str, sources: str, weights: list[float]) -> str:
    if aggregation == "sum":
        return g("MatMul", sources, [[weight] for weight in weights])
    terms = g("Mul", sources, weights)
    if aggregation == "maxabs":
        return g("GatherElements", terms, g("ArgMax", g("Abs", terms), axis=1), axis=1)
    if aggregation == "median":
        ordered, count = g("TopK", terms, [len(weights)]), len(weights)
        g.nodes[-1].output.append(f"{ordered}_positions")  # TopK must have this second result
        return g("ReduceMean", g.columns(ordered, [(count - 1) // 2, count // 2]), axes=[1])
    return g(_REDUCTIONS[aggregation], terms, axes=[1])


def _neurons(g: _Graph, network: Network) -> dict[int, str]:
    """The tensor of each node. A recurrent network reads its neurons' last values from `state`."""
    wiring, inputs = network.wiring, g("Cast", "observation", to=DOUBLE)
    values = {node: g.columns(inputs, [position]) for position, node in enumerate(wiring.inputs)}
    zero = g("MatMul", values[wiring.inputs[0]], [[0.0]])
    known = values
    if wiring.recurrent:
        known = values | {node: g.columns("state", [position]) for position, node in enumerate(wiring.neurons)}
    positions = {node: position for position, node in enumerate(wiring.neurons)}
    for node, links in wiring.schedule.items():
        position = positions[node]
        aggregation = wiring.aggregations[position]
        if links:
            sources = g.join([known[wiring.links[link][0]] for link in links])
            total = _aggregate(g, aggregation, sources, network.weights[links].tolist())
        else:
            total = g("Add", zero, 1.0 if aggregation == "product" else 0.0)
        z = g("Add", g("Mul", total, network.responses[position]), network.biases[position])
        values[node] = _ACTIVATIONS[wiring.activations[position]](g, z)
    return dict.fromkeys(wiring.neurons, zero) | values


def _box_value(g: _Graph, actions: BoxActions, output: str, low: float | None, high: float | None) -> str:
    if not actions.scaled:
        return g("Clip", output, -math.inf if low is None else low, math.inf if high is None else high)
    least, most = actions.output_range
    if low is not None and high is not None:
        share = g("Div", g("Sub", g("Clip", output, least, most), least), most - least)
        return g("Add", g("Mul", share, high - low), low)
    if low is not None:
        return g("Add", g("Relu", g("Sub", output, least)), low)
    if high is not None:
        return g("Sub", high, g("Relu", g("Sub", most, output)))
    return output


def _choices(g: _Graph, actions: ChoiceActions, outputs: list[str]) -> list[str]:
    chosen, start = [], 0
    for group in actions.groups:
        if actions.threshold:
            chosen.append(g("Where", g("Greater", outputs[start], sum(actions.output_range) / 2), group[1], group[0]))
            start += 1
        else:
            chosen.append(g("Gather", group, g("ArgMax", g.join(outputs[start : start + len(group)]), axis=1)))
            start += len(group)
    return chosen


def _action(g: _Graph, actions: Actions, outputs: list[str]) -> onnx.ValueInfoProto:
    """What `actions(outputs)` gives, for each row."""
    if isinstance(actions, ChoiceActions):
        flat, shape, dtype = g.join(_choices(g, actions, outputs)), actions.shape or (), actions.dtype
    elif isinstance(actions, BoxActions):
        pairs = zip(outputs, actions.bounds, strict=True)
        flat = g.join([_box_value(g, actions, output, *bounds) for output, bounds in pairs])
        flat, shape, dtype = g("Round", flat) if actions.rounded else flat, actions.shape, actions.dtype or "float32"
    else:
        flat, shape, dtype = g.join(outputs), (len(outputs),), "float64"
        if actions.output_range[0] >= 0:
            flat = g("Sub", g("Mul", g("Clip", flat, 0.0, 1.0), 2.0), 1.0)
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return g.output("action", g("Reshape", g("Cast", flat, to=kind), [-1, *shape]), kind, shape)


def onnx_policy(controller: Controller) -> bytes:
    network, wiring, g = controller.network, controller.network.wiring, _Graph()
    check_runnable(network)
    values = _neurons(g, network)
    last = [values[node] for node in wiring.outputs]
    inputs = [helper.make_tensor_value_info("observation", TensorProto.FLOAT, ["batch", len(wiring.inputs)])]
    outputs = [_action(g, controller.task.actions, last), g.output("outputs", g.join(last), DOUBLE, (len(last),))]
    if wiring.recurrent:
        size = len(wiring.neurons)
        inputs.append(helper.make_tensor_value_info("state", DOUBLE, ["batch", size]))
        outputs.append(g.output("next_state", g.join([values[node] for node in wiring.neurons]), DOUBLE, (size,)))
    graph = helper.make_graph(g.nodes, "policy", inputs, outputs, g.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets, producer_name="neatscope")
    helper.set_model_props(model, {"neatscope": json.dumps(task_metadata(controller.task))})
    return bytes(model.SerializeToString())
