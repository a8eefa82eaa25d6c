"""What neat-python's users pickle: genomes, networks, populations and checkpoints, from 0.92 onward."""

import math
import struct
from dataclasses import replace
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.genomes.controller_file import network_from_data
from neatscope.genomes.neat_config import Shape
from neatscope.genomes.network import ACTIVATIONS, AGGREGATIONS, Network, reachable
from neatscope.importers.found import Found, Imported
from neatscope.importers.inert_pickle import attributes, entries, plain, unpickle

_BUILT_IN = {"activation": ACTIVATIONS, "aggregation": AGGREGATIONS}
_NO_CTRNN = "this is a continuous-time network (CTRNN), which cannot be imported"
_FUNCTION_SETS = {"activation": "activation_defs", "aggregation": "aggregation_function_defs"}


def read_pickle(content: bytes, shape: Shape | None) -> Imported:
    """`shape` is from the user's configuration. It is needed only if the pickle holds no configuration itself."""
    parts = _parts(unpickle(content))
    genomes = [attributes(part) for part in parts if {"nodes", "connections"} <= attributes(part).keys()]
    nets = [attributes(part) for part in parts if "node_evals" in attributes(part)]
    configs = [attributes(attributes(part).get("genome_config")) for part in parts]
    config = next(filter(None, configs), {})
    try:
        if genomes:
            return _import_genomes(genomes, config, shape)
        if nets:
            found = [Found(f"network-{place}", _from_net(net)) for place, net in enumerate(nets)]
            return Imported(found, ["a pickled network lacks its genome's dead connections, so its Q may differ"])
    except (AttributeError, LookupError, TypeError, ValueError, struct.error) as error:
        raise NeatscopeError(
            f"its genes are not those of neat-python's default genome ({error!r:.60}), so it cannot be imported"
        ) from error
    raise NeatscopeError("this pickle holds no neat-python genome, network or checkpoint; pickle the genome itself")


def _parts(saved: Any) -> list[Any]:
    """The objects that were saved side by side, and the members of any population among them, each once."""
    parts = [saved]
    for _ in range(2):  # deep enough for a checkpoint, and for a list of (key, genome) pairs
        parts += [inner for part in parts for inner in _inside(part)]
        parts = list({id(part): part for part in parts}.values())
    return parts


def _inside(part: Any) -> list[Any]:
    if isinstance(part, list | tuple):
        return list(part)
    if "population" in (held := attributes(part)):  # a whole neat.Population
        return [held.get("config"), held["population"], held.get("best_genome")]
    return list(entries(part).values())


def _import_genomes(genomes: list[dict[str, Any]], config: dict[str, Any], shape: Shape | None) -> Imported:
    if config:
        shape = Shape(len(config["input_keys"]), len(config["output_keys"]), not config["feed_forward"])
    if shape is None:
        raise NeatscopeError(
            "a genome does not say which nodes are its inputs and outputs; give its configuration with --neat-config"
        )
    found, silenced = [], 0
    for place, genome in enumerate(genomes):
        network = _from_genome(genome, shape, config)
        if _is_from_0_92(genome) and (outputs := _never_evaluated_by_0_92(network)):
            network, silenced = _silence(network, outputs), silenced + 1
        key, fitness = plain(genome.get("key")), plain(genome.get("fitness"))
        origin: dict[str, Any] = {"genome": key if isinstance(key, int) else place}
        if isinstance(fitness, int | float) and math.isfinite(fitness):
            origin["fitness"] = fitness
        found.append(Found(f"genome-{origin['genome']}", network, origin))
    if len({one.name for one in found}) < len(found):  # such as the winners of several runs
        found = [replace(one, name=f"{one.name}-{place}") for place, one in enumerate(found)]
    found.sort(key=lambda one: -one.origin.get("fitness", -math.inf))
    notice = f"in {silenced} of {len(found)} genomes, outputs that neat-python 0.92 never evaluated are held at 0"
    return Imported(found, [notice] if silenced else [])


def _from_genome(genome: dict[str, Any], shape: Shape, config: dict[str, Any]) -> Network:
    genes = {plain(key): attributes(gene) for key, gene in entries(genome["nodes"]).items()}
    links = {key: attributes(gene) for key, gene in entries(genome["connections"]).items()}
    if any(gene.get("time_constant", 1.0) != 1.0 for gene in genes.values()):
        raise NeatscopeError(_NO_CTRNN)
    inputs, outputs = range(-1, -shape.inputs - 1, -1), range(shape.outputs)
    if any(key not in genes for key in outputs) or any(source < -shape.inputs for source, _ in links):
        raise NeatscopeError(
            f"the genome does not have {shape.inputs} inputs and {shape.outputs} outputs; "
            "give the configuration that it was evolved with"
        )
    nodes = [
        {"id": key, "bias": plain(gene["bias"]), "response": plain(gene["response"])}
        | {kind: _named_function(kind, gene[kind], config) for kind in _BUILT_IN}
        for key, gene in genes.items()
    ]
    connections = [_connection(link, gene["weight"], gene["enabled"]) for link, gene in links.items()]
    document = _document(list(inputs), list(outputs), nodes, connections, shape.recurrent)
    return network_from_data(document, whole_genome=True)


def _from_net(net: dict[str, Any]) -> Network:
    """A FeedForwardNetwork or a RecurrentNetwork."""
    if "time_seconds" in net:
        raise NeatscopeError(_NO_CTRNN)
    nodes, connections = [], []
    for key, activation, aggregation, bias, response, links in net["node_evals"]:
        functions = {"activation": _function(activation), "aggregation": _function(aggregation)}
        nodes.append({"id": key, "bias": plain(bias), "response": plain(response), **functions})
        connections += [_connection((source, key), weight, True) for source, weight in links]
    document = _document(net["input_nodes"], net["output_nodes"], nodes, connections, recurrent="active" in net)
    return network_from_data(document, whole_genome=False)


def _named_function(kind: str, name: str, config: dict[str, Any]) -> dict[str, Any]:
    """A configuration shows if the script put a function of its own under one of neat-python's names."""
    function = entries(attributes(config.get(_FUNCTION_SETS[kind])).get("functions")).get(name)
    replaced = function is not None and _function(function)["custom"]
    return {"name": name, "custom": replaced or name not in _BUILT_IN[kind]}


def _function(function: Any) -> dict[str, Any]:
    if function.module in ("neat.activations", "neat.aggregations"):
        return {"name": function.name.rpartition("_")[0], "custom": False}
    return {"name": function.name, "custom": True}


def _connection(link: Any, weight: Any, enabled: Any) -> dict[str, Any]:
    source, target = link
    return {"from": plain(source), "to": plain(target), "weight": plain(weight), "enabled": plain(enabled)}


def _document(inputs: Any, outputs: Any, nodes: list[Any], connections: list[Any], recurrent: bool) -> dict[str, Any]:
    return {
        "format_version": "1.0",
        "network_type": "recurrent" if recurrent else "feedforward",
        "topology": {"input_keys": inputs, "output_keys": outputs},
        "nodes": nodes,
        "connections": connections,
    }


def _is_from_0_92(genome: dict[str, Any]) -> bool:
    """Later versions give each connection an innovation number, and each node a time constant."""
    genes = [*entries(genome["connections"]).values(), *entries(genome["nodes"]).values()]
    return not any({"innovation", "time_constant"} & attributes(gene).keys() for gene in genes)


def _never_evaluated_by_0_92(network: Network) -> set[int]:
    """In a feed-forward network it skipped each neuron without inputs, and all that it feeds. Such outputs read 0."""
    wiring = network.wiring
    if wiring.recurrent:
        return set()
    unfed = set(wiring.neurons) - {target for _, target in wiring.edges}
    return reachable(unfed, wiring.edges) & set(wiring.outputs)


def _silence(network: Network, outputs: set[int]) -> Network:
    """The same connections, and so the same modules, but these outputs are always 0."""
    activations, biases, responses = list(network.wiring.activations), network.biases.copy(), network.responses.copy()
    for position in map(network.wiring.neurons.index, outputs):
        activations[position] = "relu"
        biases[position] = responses[position] = 0.0
    return Network(replace(network.wiring, activations=tuple(activations)), network.weights, biases, responses)
