"""What each of ONNX's operators does to the layers of a perceptron."""

import math
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import onnx

from neatscope.errors import NeatscopeError
from neatscope.importers.perceptron import Perceptron, Sum, constant

Layer = list[Sum]
# A tensor is a layer if it depends on the input, and otherwise a NumPy array.
Operation = Callable[[Perceptron, list[Any], dict[str, Any]], Any]

# ONNX's activations as neat-python's. The response undoes neat-python's gain: its tanh is tanh(2.5 z).
ACTIVATIONS = {
    "Relu": ("relu", 1.0),
    "Tanh": ("tanh", 1 / 2.5),
    "Sigmoid": ("sigmoid", 1 / 5.0),
    "Elu": ("elu", 1.0),
    "Selu": ("selu", 1.0),
}
_FIXED_ATTRIBUTES = {"Elu": {"alpha": 1.0}, "Selu": {"alpha": 1.6732632, "gamma": 1.0507010}}
RESHAPING = ("Identity", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Expand", "Dropout", "Cast")
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16)


def operand_names(node: onnx.NodeProto) -> list[str]:
    """A layer is always one row, so the shape that it is given does not matter."""
    return list(node.input[:1] if node.op_type in RESHAPING else node.input)


def apply(node: onnx.NodeProto, perceptron: Perceptron, tensors: dict[str, Any]) -> Any:
    """The node's result, or for Split a list of them. `tensors` holds its operands."""
    attributes = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
    attributes["output_count"] = len(node.output)
    try:
        for key, fixed in _FIXED_ATTRIBUTES.get(node.op_type, {}).items():
            _require(math.isclose(attributes.get(key, fixed), fixed, rel_tol=1e-6), f"{key} is not {fixed}")
        operands: list[Any] = [tensors[name] if name else None for name in operand_names(node)]
        if node.op_type in _ARITHMETIC and not any(isinstance(operand, list) for operand in operands):
            return np.asarray(_ARITHMETIC[node.op_type](*operands))  # such as weights times a mask
        return OPERATIONS[node.op_type](perceptron, operands, attributes)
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


def _slice(_: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> Layer:
    layer, starts, ends, axes, *steps = operands
    _require(isinstance(layer, list) and axes.item() in (1, -1), "it does not pick elements of a layer")
    return list(layer[starts.item() : ends.item() : steps[0].item() if steps else 1])


def _split(_: Perceptron, operands: list[Any], attributes: dict[str, Any]) -> list[Layer]:
    layer, count = operands[0], attributes["output_count"]
    _require(isinstance(layer, list) and attributes.get("axis") in (1, -1), "it does not divide a layer")
    sizes = operands[1] if len(operands) > 1 else attributes.get("split", [math.ceil(len(layer) / count)] * count)
    return [layer[start:end] for start, end in pairwise([0, *accumulate(sizes)])]


OPERATIONS: dict[str, Operation] = {
    **{kind: _activation(*ours) for kind, ours in ACTIVATIONS.items()},
    **dict.fromkeys(RESHAPING, _reshape),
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
    "Slice": _slice,
    "Split": _split,
}
