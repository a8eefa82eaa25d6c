"""What Q would be by chance, for a network with the same degrees."""

import random
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from neatscope.genomes.network import Link, Network
from neatscope.modularity.partition import bisect_graph

SWAPS_PER_EDGE = 4  # attempted between two samples; the first sample waits five times as long


@dataclass(frozen=True)
class Chance:
    q: float
    mean: float
    deviation: float
    z: float | None  # None if every rewiring has the same Q, as when a network is fully connected
    samples: int


def against_chance(network: Network, *, live: bool = False, samples: int = 100, seed: int = 0) -> Chance:
    """Q, or live Q, against its spread over rewirings that keep every node's in- and out-degree."""
    edges = network.wiring.live_edges if live else network.wiring.edges
    shuffled = rewirings(edges, acyclic=not network.wiring.recurrent, rng=random.Random(seed))
    scores = [bisect_graph(rewired).q for rewired in islice(shuffled, 4, 4 + samples)]
    q, mean, deviation = bisect_graph(edges).q, statistics.fmean(scores), statistics.stdev(scores)
    return Chance(q, mean, deviation, (q - mean) / deviation if deviation > 1e-9 else None, samples)


def rewirings(edges: Sequence[Link], *, acyclic: bool, rng: random.Random) -> Iterator[list[Link]]:
    """An endless walk by swaps: a→b and c→d become a→d and c→b, unless that repeats an edge or closes a cycle."""
    links = sorted(edges)
    targets: dict[int, set[int]] = {node: set() for link in links for node in link}
    for source, target in links:
        targets[source].add(target)

    def exchange(a: int, b: int, c: int, d: int) -> None:
        targets[a] ^= {b, d}
        targets[c] ^= {b, d}

    while True:
        for _ in range(SWAPS_PER_EDGE * len(links)):
            i, j = rng.randrange(len(links)), rng.randrange(len(links))
            (a, b), (c, d) = links[i], links[j]
            if d in targets[a] or b in targets[c]:
                continue
            exchange(a, b, c, d)
            if acyclic and (_leads(targets, d, a) or _leads(targets, b, c)):
                exchange(a, b, c, d)
            else:
                links[i], links[j] = (a, d), (c, b)
        yield list(links)


def _leads(targets: dict[int, set[int]], start: int, goal: int) -> bool:
    seen, frontier = {start}, [start]
    while frontier and goal not in seen:
        found = targets[frontier.pop()] - seen
        seen |= found
        frontier += found
    return goal in seen
