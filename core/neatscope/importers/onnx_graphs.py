"""Multilayer perceptrons in ONNX, as PyTorch and Stable-Baselines3 write them."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from neatscope.errors import NeatscopeError, one_line
from neatscope.importers.found import Found, Imported
from neatscope.importers.perceptron import Perceptron, Sum, constant

Layer = list[Sum]
# A tensor is a layer if it depends on the input, and otherwise a NumPy array.
Operation = Callable[[Perceptron, list[Any], dict[str, Any]], Any]

# ONNX's activations as neat-python's. The response undoes neat-python's gain: its tanh is tanh(2.5 z).
_ACTIVATIONS = {
    "Relu": ("relu", 1.0),
    "Tanh": ("tanh", 1 / 2.5),
    "Sigmoid": ("sigmoid", 1 / 5.0),
    "Elu": ("elu", 1.0),
    "Selu": ("selu", 1.0),
}
_FIXED_ATTRIBUTES = {"Elu": {"alpha": 1.0}, "Selu": {"alpha": 1.6732632, "gamma": 1.0507010}}
_RESHAPING = ("Identity", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Expand", "Dropout", "Cast")
_CHOOSING = ("ArgMax", "Softmax", "LogSoftmax")  # the largest output is the same without them
_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16)


def read_onnx(path: Path) -> Imported:
    """The network that computes the graph's first output."""
    try:
        model = onnx.load(path, format="protobuf")
        graph = model.graph
        tensors: dict[str, Any] = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        own = next((dict(json.loads(entry.value)) for entry in model.metadata_props if entry.key == "neatscope"), {})
        # In neatscope's own exports, the second output is the network's, before it is turned into an action.
        result = graph.output[1 if own else 0].name
    except Exception as error:  # protobuf's, onnx's and the system's
        raise NeatscopeError(
            f"it cannot be read as ONNX ({one_line(error):.120}); if a .data file was exported with it, keep the two "
            "together"
        ) from error
    makers = {name: node for node in graph.node for name in node.output}
    scores = _before_the_choice(result, makers)
    nodes = _nodes_behind(scores, graph)
    if others := sorted({node.op_type for node in nodes} - _OPERATIONS.keys()):
        raise NeatscopeError(
            f"only multilayer perceptrons can be imported, and this uses {', '.join(others)}; "
            f"linear layers with {', '.join(_ACTIVATIONS)}, LeakyRelu or Clip can be"
        )
    source = _only_input(graph, nodes, scores)
    perceptron = Perceptron(_width(source))
    tensors[source.name] = perceptron.inputs
    for node in nodes:
        tensors[node.output[0]] = _apply(node, perceptron, tensors)

    notices = []
    if len(graph.output) > 1 and not own:
        notices.append(f"only the first of the graph's {len(graph.output)} outputs is imported")
    if scores != result:
        notices.append("the last Softmax or ArgMax is left out; the largest output is the choice")
    if any(node.op_type == "LeakyRelu" for node in nodes):
        notices.append("each LeakyRelu unit became two relu neurons, which changes Q")
    network = perceptron.network(tensors[scores])
    is_squashed = {"tanh", "sigmoid"}.issuperset(network.wiring.activations[: len(network.wiring.outputs)])
    outputs_as_actions = {} if is_squashed else {"actions": {"output_range": None}}
    return Imported([Found("network", network, task_metadata=own or outputs_as_actions)], notices)


def _before_the_choice(result: str, makers: dict[str, onnx.NodeProto]) -> str:
    """The tensor of scores, if the graph ends by choosing the largest; otherwise `result`."""
    scores = name = result
    for _ in makers:  # no chain is longer than the graph
        node = makers.get(name)
        if node is None or not node.input:
            break
        subtracted = makers.get(node.input[-1]) if node.op_type == "Sub" else None
        if node.op_type in _CHOOSING or (subtracted and subtracted.op_type == "ReduceLogSumExp"):
            scores = node.input[0]
        elif node.op_type not in _RESHAPING:
            break
        name = node.input[0]
    return scores


def _operands(node: onnx.NodeProto) -> list[str]:
    """A layer is always one row, so the shape that it is given does not matter."""
    return list(node.input[:1] if node.op_type in _RESHAPING else node.input)


def _nodes_behind(result: str, graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """In the graph's order, which has each node after its operands."""
    needed, nodes = {result}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(filter(None, _operands(node)))
            nodes.append(node)
    return nodes[::-1]


def _only_input(graph: onnx.GraphProto, nodes: list[onnx.NodeProto], result: str) -> onnx.ValueInfoProto:
    used = {result, *(name for node in nodes for name in _operands(node))}
    used -= {tensor.name for tensor in graph.initializer}
    inputs: list[onnx.ValueInfoProto] = [value for value in graph.input if value.name in used]
    if len(inputs) != 1:
        raise NeatscopeError(f"the network has {len(inputs)} input tensors; export it with one flat input")
    return inputs[0]


def _width(source: onnx.ValueInfoProto) -> int:
    """The first of several dimensions is the batch."""
    sizes = [dimension.dim_value for dimension in source.type.tensor_type.shape.dim]
    if not sizes or (width := math.prod(sizes[1:] or sizes)) < 1:
        raise NeatscopeError("the input has no fixed size; export it with only the batch as a dynamic axis")
    return int(width)


def _apply(node: onnx.NodeProto, perceptron: Perceptron, tensors: dict[str, Any]) -> Any:
    attributes = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
    try:
        for key, fixed in _FIXED_ATTRIBUTES.get(node.op_type, {}).items():
            _require(math.isclose(attributes.get(key, fixed), fixed, rel_tol=1e-6), f"{key} is not {fixed}")
        operands = [tensors[name] if name else None for name in _operands(node)]
        return _OPERATIONS[node.op_type](perceptron, operands, attributes)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise NeatscopeError(
            f"{node.op_type} is not used here as in a multilayer perceptron ({error!s:.100}), so it cannot be imported"
        ) from error


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _row(array: Any, width: int) -> list[float]:
    """A constant, with a value for each element of a layer."""
    _require(isinstance(array, np.ndarray), "both operands depend on the input")
    _require(array.size == 1 or array.size == array.shape[-1] == width, "a constant does not fit its layer")
    return [float(value) for value in np.broadcast_to(array.reshape(-1), width)]


def _layer_first(operands: list[Any]) -> tuple[Layer, Any]:
    first, second = operands if isinstance(operands[0], list) else operands[::-1]
    _require(isinstance(first, list), "both operands are constants")
    return first, second


def _add(_: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    layer, other = _layer_first(operands)
    terms = other if isinstance(other, list) else map(constant, _row(other, len(layer)))
    return [one + term for one, term in zip(layer, terms, strict=True)]


def _multiply(_: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    layer, factors = _layer_first(operands)
    return [one * factor for one, factor in zip(layer, _row(factors, len(layer)), strict=True)]


def _subtract(perceptron: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    first, second = operands
    return _add(perceptron, [first, [one * -1.0 for one in second] if isinstance(second, list) else -second], {})


def _divide(perceptron: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    layer, divisors = operands
    return [one * (1 / divisor) for one, divisor in zip(layer, _row(divisors, len(layer)), strict=True)]


def _linear(perceptron: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    """Gemm, and MatMul, which is Gemm without a bias or attributes."""
    layer, matrix = operands[:2]
    bias = operands[2] if len(operands) > 2 else None
    _require(isinstance(layer, list) and isinstance(matrix, np.ndarray), "it is not a layer times a fixed matrix")
    matrix = matrix.T if attributes.get("transB") else matrix
    _require(not attributes.get("transA") and matrix.shape[:-1] == (len(layer),), "the matrix does not fit its layer")
    result = perceptron.linear(layer, attributes.get("alpha", 1.0) * matrix.astype(float))
    return result if bias is None else _add(perceptron, [result, np.asarray(attributes.get("beta", 1.0) * bias)], {})


def _normalise(perceptron: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    _require(not attributes.get("training_mode"), "it was exported without model.eval()")
    scale, shift, mean, variance = (array.astype(float) for array in operands[1:])
    factors = scale / np.sqrt(variance + attributes.get("epsilon", 1e-5))
    return _add(perceptron, [_multiply(perceptron, [operands[0], factors], {}), shift - mean * factors], {})


def _activation(name: str, response: float) -> Operation:
    return lambda perceptron, operands, _: [perceptron.neuron(name, one, response) for one in operands[0]]


def _leaky_relu(perceptron: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    slope = attributes.get("alpha", 0.01)
    return [perceptron.neuron("relu", one) + perceptron.neuron("relu", one, -1.0) * -slope for one in operands[0]]


def _clip(perceptron: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    """`clamped` clips to ±1, so a value is scaled into that range and back."""
    layer, bounds = operands[0], [bound.item() for bound in operands[1:] if bound is not None]
    _require(len(bounds) == 2 and bounds[0] < bounds[1], "it lacks a lower or an upper bound")
    low, high = bounds
    middle, half = (low + high) / 2, (high - low) / 2
    return [perceptron.neuron("clamped", one + constant(-middle), 1 / half) * half + constant(middle) for one in layer]


def _reshape(_: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Any:
    _require(attributes.get("to", _FLOATS[0]) in _FLOATS, "it rounds to whole numbers")
    return operands[0]


def _concatenate(_: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    _require(all(isinstance(layer, list) for layer in operands), "it joins constants")
    return [one for layer in operands for one in layer]


def _gather(_: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    layer, positions = operands
    _require(isinstance(layer, list) and attributes.get("axis") in (1, -1), "it does not pick elements of a layer")
    return [layer[position] for position in positions.reshape(-1)]


_OPERATIONS: dict[str, Operation] = {
    **{kind: _activation(*ours) for kind, ours in _ACTIVATIONS.items()},
    **dict.fromkeys(_RESHAPING, _reshape),
    "Constant": lambda _, operands, attributes: onnx.numpy_helper.to_array(attributes["value"]),
    "Transpose": lambda _, operands, attributes: operands[0].transpose(attributes.get("perm")),
    "Gemm": _linear,
    "MatMul": _linear,
    "Add": _add,
    "Sub": _subtract,
    "Mul": _multiply,
    "Div": _divide,
    "BatchNormalization": _normalise,
    "LeakyRelu": _leaky_relu,
    "Clip": _clip,
    "Concat": _concatenate,
    "Gather": _gather,
}
