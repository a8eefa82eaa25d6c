"""Multilayer perceptrons in ONNX, as PyTorch and Stable-Baselines3 write them."""

import json
import math
from pathlib import Path
from typing import Any

import onnx

from neatscope.errors import NeatscopeError, one_line
from neatscope.importers.found import Found, Imported
from neatscope.importers.onnx_operators import ACTIVATIONS, OPERATIONS, RESHAPING, apply, operand_names
from neatscope.importers.perceptron import Perceptron

_CHOOSING = ("ArgMax", "Softmax", "LogSoftmax")  # the largest output is the same without them
# The same for an operator after another: shifting scores to be log-probabilities, and a MultiBinary space's threshold.
_CHOOSING_AFTER = (("Sub", "ReduceLogSumExp"), ("Round", "Sigmoid"))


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
    if others := sorted({node.op_type for node in nodes} - OPERATIONS.keys()):
        raise NeatscopeError(
            f"only multilayer perceptrons can be imported, and this uses {', '.join(others)}; "
            f"linear layers with {', '.join(ACTIVATIONS)}, LeakyRelu or Clip can be"
        )
    source = _only_input(graph, nodes, scores)
    perceptron = Perceptron(_width(source))
    tensors[source.name] = perceptron.inputs
    for node in nodes:
        made = apply(node, perceptron, tensors)
        tensors.update(zip(node.output, made if node.op_type == "Split" else [made], strict=False))

    notices = []
    if len(graph.output) > 1 and not own:
        notices.append(f"only the first of the graph's {len(graph.output)} outputs is imported")
    if scores != result:
        notices.append("the last step, such as Softmax or ArgMax, is left out; the outputs are the scores before it")
    if any(node.op_type == "LeakyRelu" for node in nodes):
        notices.append("each LeakyRelu unit became two relu neurons, which changes Q")
    network = perceptron.network(tensors[scores])
    is_squashed = {"tanh", "sigmoid"}.issuperset(network.wiring.activations[: len(network.wiring.outputs)])
    outputs_as_actions = {} if is_squashed else {"actions": {"output_range": None}}
    return Imported([Found("network", network, task_metadata=own or outputs_as_actions)], notices)


def _before_the_choice(result: str, makers: dict[str, onnx.NodeProto]) -> str:
    """The tensor of scores, if the graph ends by choosing from them; otherwise `result`."""
    scores = name = result
    for _ in makers:  # no chain is longer than the graph
        node = makers.get(name)
        if node is None or not node.input:
            break
        last = makers.get(node.input[-1])
        if node.op_type in _CHOOSING or (node.op_type, last and last.op_type) in _CHOOSING_AFTER:
            scores = node.input[0]
        elif node.op_type == "Concat":
            return _split_for_choices(node, makers) or scores
        elif node.op_type not in RESHAPING:
            break
        name = node.input[0]
    return scores


def _split_for_choices(concat: onnx.NodeProto, makers: dict[str, onnx.NodeProto]) -> str | None:
    """For a MultiDiscrete space, the scores are split into groups, and the choices from each are joined."""
    earlier = {name: node for name, node in makers.items() if node.op_type != "Concat"}
    groups = [_before_the_choice(name, earlier) for name in concat.input]
    split = makers.get(groups[0])
    return split.input[0] if split and split.op_type == "Split" and list(split.output) == groups else None


def _nodes_behind(result: str, graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """In the graph's order, which has each node after its operands."""
    needed, nodes = {result}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(filter(None, operand_names(node)))
            nodes.append(node)
    return nodes[::-1]


def _only_input(graph: onnx.GraphProto, nodes: list[onnx.NodeProto], result: str) -> onnx.ValueInfoProto:
    used = {result, *(name for node in nodes for name in operand_names(node))}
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
