"""Random wirings in which every node keeps its numbers of incoming and outgoing links."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from neatscope.genomes.network import Link, Wiring

SWAPS_PER_LINK = 1  # tried between two samples; a swap moves two links
WARM_UP = 5  # samples that are thrown away, since they still resemble the network itself


def strict_layers(wiring: Wiring, edges: Sequence[Link]) -> dict[int, int] | None:
    """Each node's layer, if the inputs are one layer, the outputs another, and every link goes one layer on."""
    steps: dict[int, list[tuple[int, int]]] = defaultdict(list)  # node: (another node, how many layers on it is)
    for source, target in edges:
        steps[source].append((target, 1))
        steps[target].append((source, -1))
    for output in wiring.outputs:
        steps[output].append((wiring.outputs[0], 0))
        steps[wiring.outputs[0]].append((output, 0))

    layers = dict.fromkeys(wiring.inputs, 0)
    frontier = list(layers)
    while frontier:
        node = frontier.pop()
        for other, step in steps[node]:
            if other not in layers:
                layers[other] = layers[node] + step
                frontier.append(other)
            elif layers[other] != layers[node] + step:
                return None
    return layers if all(source in layers for source, _ in edges) else None


def rewirings(wiring: Wiring, edges: Sequence[Link], rng: random.Random) -> Iterator[list[Link]]:
    """An endless walk over other wirings of `edges`. Strict layers stay so, and a feed-forward network acyclic."""
    layers = strict_layers(wiring, edges)
    sources: dict[int, set[int]] = {node: set() for link in sorted(edges) for node in link}
    pools: dict[int, list[int]] = defaultdict(list)  # the targets that may trade sources, once for each link
    for source, target in sorted(edges):
        sources[target].add(source)
        pools[layers[target] if layers else 0].append(target)
    may_close_cycles = not (layers or wiring.recurrent)

    def shuffle() -> None:
        for targets in pools.values():
            swaps = SWAPS_PER_LINK * len(targets)
            for first, second in zip(rng.choices(targets, k=swaps), rng.choices(targets, k=swaps), strict=True):
                _swap(sources, first, second, rng, check_cycles=may_close_cycles)

    for _ in range(WARM_UP):
        shuffle()
    while True:
        shuffle()
        yield [(source, target) for target, feeding in sources.items() for source in feeding]


def _swap(sources: dict[int, set[int]], first: int, second: int, rng: random.Random, *, check_cycles: bool) -> None:
    """Two nodes trade one source each.

    Only sources that the other lacks are drawn, so a dense network mixes as fast as a sparse one. A swap is as
    likely as its reverse, so in the long run all wirings are equally likely.
    """
    only_first = sources[first] - sources[second]
    only_second = sources[second] - sources[first]
    if not only_first or not only_second:
        return
    to_second, to_first = rng.choice(sorted(only_first)), rng.choice(sorted(only_second))
    traded = {to_first, to_second}
    sources[first] ^= traded
    sources[second] ^= traded
    if check_cycles and (_feeds(sources, first, to_first) or _feeds(sources, second, to_second)):
        sources[first] ^= traded
        sources[second] ^= traded


def _feeds(sources: dict[int, set[int]], start: int, end: int) -> bool:
    """Whether a path leads from `start` to `end`."""
    seen, frontier = {end}, [end]
    while frontier and start not in seen:
        found = sources[frontier.pop()] - seen
        seen |= found
        frontier += found
    return start in seen
