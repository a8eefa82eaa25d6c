"""A network as compact bytes, for run files. docs/formats.md describes the layout."""

import json
import zlib

import numpy as np

from neatscope.genomes.network import Network, Wiring


def pack(network: Network) -> bytes:
    wiring = network.wiring
    numbers = np.concatenate([network.weights, network.biases, network.responses])
    kind = "<f4" if (numbers.astype(np.float32) == numbers).all() else "<f8"
    head = [
        kind,
        wiring.recurrent,
        wiring.inputs,
        wiring.outputs,
        wiring.hidden,
        wiring.activations,
        wiring.aggregations,
        [source for source, _ in wiring.links],
        [target for _, target in wiring.links],
        "".join(["01"[enabled] for enabled in wiring.enabled]),
    ]
    return zlib.compress(json.dumps(head, separators=(",", ":")).encode() + b"\n" + numbers.astype(kind).tobytes())


def unpack(data: bytes) -> Network:
    head, _, body = zlib.decompress(data).partition(b"\n")
    kind, recurrent, inputs, outputs, hidden, activations, aggregations, sources, targets, flags = json.loads(head)
    wiring = Wiring(
        tuple(inputs),
        tuple(outputs),
        tuple(hidden),
        tuple(activations),
        tuple(aggregations),
        tuple(zip(sources, targets, strict=True)),
        tuple([flag == "1" for flag in flags]),
        recurrent,
    )
    numbers, links, neurons = np.frombuffer(body, kind).astype(float), len(sources), len(activations)
    return Network(wiring, numbers[:links], numbers[links : links + neurons], numbers[links + neurons :])
