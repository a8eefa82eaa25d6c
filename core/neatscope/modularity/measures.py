"""The ways to measure a network's modularity."""

from array import array
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol, TypeAlias

from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Link, Network
from neatscope.modularity.partition import Partition, bisect_graph

LOUVAIN_RESTARTS = 8
REMEMBERED = 4096  # graphs


class HasNetwork(Protocol):
    """An elite, for one."""

    @property
    def network(self) -> Network: ...


NetworkLike: TypeAlias = Network | HasNetwork | str | Path  # The last two name a controller file.


def as_network(subject: NetworkLike) -> Network:
    if isinstance(subject, str | Path):
        from neatscope.genomes.controller_file import load_controller

        return load_controller(subject)
    network = getattr(subject, "network", subject)
    if not isinstance(network, Network):
        raise NeatscopeError(f"give a network, an elite or a controller file, and not a {type(subject).__name__}")
    return network


@lru_cache(maxsize=REMEMBERED)
def _cached(edges: tuple[Link, ...]) -> Partition:
    """Relatives often differ only in the ids of their neurons, or the order of their links, and share this work."""
    nodes = sorted({node for link in edges for node in link})
    places = {node: place for place, node in enumerate(nodes)}
    cells = sorted([places[source] * len(nodes) + places[target] for source, target in edges])
    found = _of_shape(len(nodes), array("I", cells).tobytes())
    return Partition(found.q, tuple([tuple([nodes[place] for place in module]) for module in found.modules]))


@lru_cache(maxsize=REMEMBERED)
def _of_shape(size: int, cells: bytes) -> Partition:
    """`cells` are the places of the edges in the adjacency matrix, packed so that many can be remembered."""
    return bisect_graph([divmod(cell, size) for cell in array("I", cells)])


def partition(network: NetworkLike) -> Partition:
    """The paper's measure: all enabled connections, dead ends included."""
    return _cached(as_network(network).wiring.edges)


def live_partition(network: NetworkLike) -> Partition:
    """Only the connections on a path from an input to an output."""
    return _cached(as_network(network).wiring.live_edges)


def weighted_partition(network: NetworkLike) -> Partition:
    """Each enabled connection counts by its absolute weight."""
    strengths = {link: abs(weight) for link, weight in as_network(network).weighted_edges().items() if weight}
    return bisect_graph(list(strengths), list(strengths.values()))


def optimised_partition(network: NetworkLike) -> Partition:
    """The best of the paper's partition and several of Louvain's."""
    return optimise(as_network(network).wiring.edges)


@lru_cache(maxsize=REMEMBERED)
def optimise(edges: tuple[Link, ...]) -> Partition:
    import networkx

    best = _cached(edges)
    graph = networkx.Graph()
    counts = Counter((min(link), max(link)) for link in edges)
    graph.add_weighted_edges_from((*link, count) for link, count in sorted(counts.items()))
    for seed in range(LOUVAIN_RESTARTS if edges else 0):
        modules = networkx.community.louvain_communities(graph, seed=seed)
        found = Partition.of(networkx.community.modularity(graph, modules), modules)
        best = found if found.q > best.q else best
    return best


@dataclass(frozen=True)
class ModuleSummary:
    nodes: tuple[int, ...]
    inner: int  # edges within the module
    outer: int  # edges that leave or enter it
    q_share: float  # its term of the sum that is Q


def summarise_modules(edges: tuple[Link, ...], modules: Partition) -> list[ModuleSummary]:
    module_of = modules.module_of()
    pairs = [(module_of[source], module_of[target]) for source, target in edges]
    inner = Counter(a for a, b in pairs if a == b)
    outer = Counter(end for a, b in pairs if a != b for end in (a, b))
    return [
        ModuleSummary(nodes, inner[i], outer[i], inner[i] / len(edges) - ((inner[i] + outer[i] / 2) / len(edges)) ** 2)
        for i, nodes in enumerate(modules.modules)
    ]
