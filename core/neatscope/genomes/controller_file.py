"""Controller files: neat-python's network JSON (format 1.0), holding the whole genome."""

import json
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from neatscope.errors import NeatscopeError, unknown
from neatscope.genomes.network import ACTIVATIONS, AGGREGATIONS, Network, Wiring
from neatscope.genomes.saved_files import refuse_unimported
from neatscope.reading import blaming, explain, printable, read_text

MAX_NODES = 2_000
MAX_CONNECTIONS = 100_000
LACKS_DEAD_LINKS = (
    "neat.export leaves out connections that reach no output, so Q may differ from the genome's; "
    "`neatscope import` reads the whole of a pickled genome"
)


class _Function(BaseModel):
    name: str
    custom: bool = False


class _Node(BaseModel):
    id: int
    activation: _Function
    aggregation: _Function
    bias: FiniteFloat
    response: FiniteFloat


class _Connection(BaseModel):
    source: int = Field(alias="from")
    target: int = Field(alias="to")
    weight: FiniteFloat
    enabled: bool


class _Topology(BaseModel):
    input_keys: list[int] = Field(min_length=1, max_length=MAX_NODES)
    output_keys: list[int] = Field(min_length=1, max_length=MAX_NODES)


class _Document(BaseModel):
    format_version: Literal["1.0"]
    network_type: Literal["feedforward", "recurrent"]
    metadata: dict[str, Any] = {}
    topology: _Topology
    nodes: list[_Node] = Field(max_length=MAX_NODES)
    connections: list[_Connection] = Field(max_length=MAX_CONNECTIONS)


def load_controller(path: Path | str) -> Network:
    """Reads a controller file. Nothing that the file names is imported or run."""
    return load_with_metadata(Path(path))[0]


def load_with_metadata(path: Path) -> tuple[Network, dict[str, Any]]:
    refuse_unimported(path)
    text = read_text(path)
    with blaming(path):
        try:
            document = _Document.model_validate_json(text)
        except ValidationError as error:
            raise explain(error) from error
        return _network(document, whole_genome=not lacks_dead_links(document.metadata)), document.metadata


def network_from_data(data: Mapping[str, Any], *, whole_genome: bool) -> Network:
    """The network of what would be a controller file's JSON, after the same checks."""
    try:
        return _network(_Document.model_validate(data), whole_genome=whole_genome)
    except ValidationError as error:
        raise explain(error) from error


def lacks_dead_links(metadata: Mapping[str, Any]) -> bool:
    """Whether `neat.export` wrote the file. It saves what a network computes with, and not the whole genome."""
    return "created_timestamp" in metadata


def check_runnable(network: Network) -> None:
    """A network with custom functions can be drawn and measured, but only its own script can evaluate it."""
    _check_functions(network.wiring.activations, network.wiring.aggregations)


@lru_cache(maxsize=64)  # It is asked for each genome that is played.
def _check_functions(activations: tuple[str, ...], aggregations: tuple[str, ...]) -> None:
    for kind, used, built_in in (("activation", activations, ACTIVATIONS), ("aggregation", aggregations, AGGREGATIONS)):
        if custom := set(used).difference(built_in):
            raise NeatscopeError(
                f"the {kind} {min(custom)!r} is custom, so the network can be drawn and measured but not evaluated; "
                "evaluate it in the script that defines that function"
            )


def custom_name(name: str) -> str:
    """What a wiring calls a user's function. It is never the name of one of neat-python's own."""
    return f"custom_{name}" if name in ACTIVATIONS + AGGREGATIONS else printable(name)


def _network(document: _Document, *, whole_genome: bool) -> Network:
    inputs, outputs = tuple(document.topology.input_keys), tuple(document.topology.output_keys)
    links = tuple((connection.source, connection.target) for connection in document.connections)
    _refuse_repeats("input or output", inputs + outputs)
    _refuse_repeats("node", tuple(node.id for node in document.nodes))
    _refuse_repeats("connection", links)
    input_set = set(inputs)
    nodes = {node.id: node for node in document.nodes if node.id not in input_set}
    # neat-python's recurrent networks leave out their genome's nodes that have no input, but not those nodes' links.
    lacks_sources = document.network_type == "recurrent" and not whole_genome
    for key in (*outputs, *(source for source, _ in links if lacks_sources and source not in input_set)):
        if key not in nodes:
            nodes[key] = _silent(key)
    for source, target in links:
        if target in input_set:
            raise NeatscopeError(f"connection {source} -> {target} leads into an input; remove it")
        for end in (source, target):
            if end not in nodes and end not in input_set:
                raise NeatscopeError(f'connection {source} -> {target} uses node {end}, not in "nodes"')
    hidden = tuple(key for key in nodes if key not in outputs)
    neurons = [nodes[key] for key in outputs + hidden]
    wiring = Wiring(
        inputs,
        outputs,
        hidden,
        tuple(_function_name("activation", node.activation, ACTIVATIONS) for node in neurons),
        tuple(_function_name("aggregation", node.aggregation, AGGREGATIONS) for node in neurons),
        links,
        tuple(connection.enabled for connection in document.connections),
        recurrent=document.network_type == "recurrent",
    )
    wiring.schedule  # noqa: B018 - refuses a cycle now, while the message can name the file
    return Network(
        wiring,
        np.array([connection.weight for connection in document.connections]),
        np.array([node.bias for node in neurons]),
        np.array([node.response for node in neurons]),
    )


def _silent(key: int) -> _Node:
    """A node that is never evaluated, and so reads 0."""
    identity, total = _Function(name="identity"), _Function(name="sum")
    return _Node(id=key, activation=identity, aggregation=total, bias=0.0, response=1.0)


def _refuse_repeats(kind: str, items: tuple[object, ...]) -> None:
    for item, count in Counter(items).most_common(1):
        if count > 1:
            raise NeatscopeError(f"{kind} {item} is listed {count} times; keep one")


def _function_name(kind: str, function: _Function, names: tuple[str, ...]) -> str:
    if function.custom:
        return custom_name(function.name)
    if function.name not in names:
        raise unknown(kind, function.name, names)
    return function.name


def controller_json(network: Network, metadata: Mapping[str, Any] | None = None) -> str:
    """The text of a controller file."""
    wiring = network.wiring

    def node(key: int, activation: str, aggregation: str, bias: float, response: float) -> dict[str, Any]:
        return {
            "id": key,
            "type": "input" if key in wiring.inputs else "output" if key in wiring.outputs else "hidden",
            "activation": {"name": activation, "custom": activation not in ACTIVATIONS},
            "aggregation": {"name": aggregation, "custom": aggregation not in (*AGGREGATIONS, "none")},
            "bias": bias,
            "response": response,
        }

    neurons = zip(
        wiring.neurons,
        wiring.activations,
        wiring.aggregations,
        network.biases.tolist(),
        network.responses.tolist(),
        strict=True,
    )
    links = zip(wiring.links, network.weights.tolist(), wiring.enabled, strict=True)
    document = {
        "format_version": "1.0",
        "network_type": "recurrent" if wiring.recurrent else "feedforward",
        "metadata": dict(metadata or {}),
        "topology": {
            "num_inputs": len(wiring.inputs),
            "num_outputs": len(wiring.outputs),
            "input_keys": wiring.inputs,
            "output_keys": wiring.outputs,
        },
        "nodes": [node(key, "identity", "none", 0.0, 1.0) for key in wiring.inputs]
        + [node(*neuron) for neuron in neurons],
        "connections": [
            {"from": source, "to": target, "weight": weight, "enabled": enabled}
            for (source, target), weight, enabled in links
        ],
    }
    return json.dumps(document, indent=1) + "\n"
