"""A network as compact bytes, for run files. docs/formats.md describes the layout."""

import json
import zlib
from functools import lru_cache

import numpy as np

from neatscope.genomes.network import Network, Wiring

REMEMBERED_HEADS = 256  # Children often have their parent's wiring, and a large one takes a millisecond to convert.


def pack(network: Network) -> bytes:
    """The compressed wiring, and then the numbers, which would hardly shrink."""
    numbers = np.concatenate([network.weights, network.biases, network.responses])
    with np.errstate(over="ignore"):
        kind = "<f4" if (numbers.astype(np.float32) == numbers).all() else "<f8"
    return _pack_head(network.wiring, kind) + numbers.astype(kind).tobytes()


def unpack(data: bytes) -> Network:
    """The numbers may also be inside the compressed part, as in format 1."""
    stream = zlib.decompressobj()
    head, _, inside = stream.decompress(data).partition(b"\n")
    if not stream.eof:
        raise ValueError("a packed network is cut short")
    wiring, kind = _unpack_head(head)
    numbers = np.frombuffer(inside + stream.unused_data, kind).astype(float)
    links, neurons = len(wiring.links), len(wiring.neurons)
    if len(numbers) != links + 2 * neurons:
        raise ValueError("a packed network has the wrong count of numbers")
    return Network(wiring, numbers[:links], numbers[links : links + neurons], numbers[links + neurons :])


@lru_cache(maxsize=REMEMBERED_HEADS)
def _pack_head(wiring: Wiring, kind: str) -> bytes:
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
    return zlib.compress(json.dumps(head, separators=(",", ":")).encode() + b"\n")


@lru_cache(maxsize=REMEMBERED_HEADS)
def _unpack_head(head: bytes) -> tuple[Wiring, str]:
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
    return wiring, kind
