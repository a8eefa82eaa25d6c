"""A network's parts by name, module and depth, for drawings and tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from graphlib import TopologicalSorter

from neatscope.genomes.network import Link, Network, reachable
from neatscope.modularity.measures import live_partition, partition, summarise_modules
from neatscope.tasks.task import Task


def module_label(index: int) -> str:
    """A to Z, then AA."""
    return (module_label(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


class Anatomy:
    """The modules are the paper's, or with `live` those of the live connections alone."""

    def __init__(self, network: Network, task: Task, *, live: bool = False) -> None:
        wiring = network.wiring
        task.check_fit(len(wiring.inputs), len(wiring.outputs))
        self.network, self.wiring, self.task, self.live = network, wiring, task, live
        self.names = task.node_names(wiring)
        self.weights = network.weighted_edges()
        self.live_edges = set(wiring.live_edges)
        self.live_nodes = {node for link in self.live_edges for node in link}
        self.partition = live_partition(network) if live else partition(network)
        self.module_of = self.partition.module_of()
        self.links = wiring.live_edges if live else wiring.edges  # those that the modules are made of
        self.modules = summarise_modules(self.links, self.partition)

    def members(self, module: int, kind: tuple[int, ...]) -> list[int]:
        """The module's nodes among `kind`, such as `wiring.outputs`."""
        return [node for node in kind if self.module_of.get(node) == module]

    def member_names(self, module: int, kind: tuple[int, ...]) -> list[str]:
        return [self.names[node] for node in self.members(module, kind)]

    def by_module(self, nodes: Iterable[int]) -> list[int]:
        return sorted(nodes, key=lambda node: self.module_of.get(node, len(self.modules)))

    @cached_property
    def crossings(self) -> dict[tuple[int, int], list[Link]]:
        """The links from one module to another, by those two modules."""
        crossings: dict[tuple[int, int], list[Link]] = {}
        for source, target in self.links:
            if self.module_of[source] != self.module_of[target]:
                crossings.setdefault((self.module_of[source], self.module_of[target]), []).append((source, target))
        return crossings

    @cached_property
    def upstream(self) -> dict[int, set[int]]:
        """For each output, the nodes that can affect it."""
        backward = [(target, source) for source, target in self.wiring.live_edges]
        return {output: reachable([output], backward) for output in self.wiring.outputs}

    @cached_property
    def columns(self) -> list[list[int]]:
        """Inputs, then hidden neurons by their longest path, then outputs. Links in cycles point back."""
        sources: dict[int, list[int]] = {node: [] for node in self.wiring.hidden}
        forward: list[Link] = []
        for source, target in self.wiring.edges:
            among_hidden = source in sources and target in sources
            if among_hidden and not (self.wiring.recurrent and source in reachable([target], forward)):
                forward.append((source, target))
                sources[target].append(source)
        depths: dict[int, int] = {}
        for node in TopologicalSorter(sources).static_order():
            depths[node] = max((depths[source] + 1 for source in sources[node]), default=0)
        layers = [[node for node in sources if depths[node] == depth] for depth in sorted(set(depths.values()))]
        return [self.by_module(nodes) for nodes in (self.wiring.inputs, *layers, self.wiring.outputs)]

    @cached_property
    def is_layered(self) -> bool:
        """Whether every link goes from one of the columns to the next."""
        column_of = {node: index for index, column in enumerate(self.columns) for node in column}
        return all(column_of[target] == column_of[source] + 1 for source, target in self.wiring.edges)

    def input_shares(self, node: int, weights: Mapping[Link, float]) -> dict[int, float]:
        """How much of what reaches a neuron comes from each input, the largest share first.

        Each neuron passes its share on to its sources, by the sizes of `weights`, which should be effective ones.
        """
        sources: dict[int, dict[int, float]] = defaultdict(dict)
        for (source, target), weight in weights.items():
            if weight:
                sources[target][source] = abs(weight)
        reached: dict[int, float] = defaultdict(float)
        front = {node: 1.0}
        for _ in range(len(self.wiring.neurons)):  # A cycle would never end, but its share dwindles.
            behind: dict[int, float] = defaultdict(float)
            for neuron, share in front.items():
                total = sum(sources[neuron].values())
                for source, size in sources[neuron].items():
                    (reached if source in self.wiring.inputs else behind)[source] += share * size / total
            front = behind
        whole = sum(reached.values())
        return {source: share / whole for source, share in sorted(reached.items(), key=lambda item: -item[1])}

    def positions(self) -> dict[int, tuple[float, float]]:
        """Each node's place in a unit square, with y going down."""
        return {
            node: (across / (len(self.columns) - 1), (down + 0.5) / len(column))
            for across, column in enumerate(self.columns)
            for down, node in enumerate(column)
        }
