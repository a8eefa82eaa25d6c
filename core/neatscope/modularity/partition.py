"""Newman's recursive leading-eigenvector bisection (PNAS 103, 2006), without his refinement pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from neatscope.genomes.network import Floats, Integers, Link

TOLERANCE = 1e-8


@dataclass(frozen=True)
class Partition:
    q: float
    modules: tuple[tuple[int, ...], ...]  # the largest first; a node without edges is in none

    @staticmethod
    def of(q: float, modules: Sequence[Sequence[int]]) -> "Partition":
        ordered = sorted((tuple(sorted(module)) for module in modules), key=lambda nodes: (-len(nodes), nodes))
        return Partition(round(q, 12), tuple(ordered))  # Rounded, so that a Q on a bin's edge has one bin.

    def module_of(self) -> dict[int, int]:
        return {node: index for index, module in enumerate(self.modules) for node in module}


def bisect_graph(edges: Sequence[Link], weights: Sequence[float] | None = None) -> Partition:
    """Q = sum over modules of `l/L - (d/2L)^2`, on the undirected graph with one edge for each of `edges`."""
    if not edges:
        return Partition(0.0, ())
    nodes, ends = np.unique(np.fromiter(chain.from_iterable(edges), np.int64), return_inverse=True)
    ends, size = ends.reshape(-1, 2), len(nodes)
    directed = np.bincount(ends[:, 0] * size + ends[:, 1], weights, size * size).reshape(size, size)
    adjacency = (directed + directed.T).astype(float)
    if weights is not None:
        adjacency /= np.mean(weights)  # The tolerances assume edges of about 1.
    degrees = adjacency.sum(axis=1)
    surplus = adjacency - degrees[:, None] * degrees / degrees.sum()

    gain, modules, pending = 0.0, [], [np.arange(size)]
    while pending:
        group = pending.pop()
        block = surplus[group][:, group]
        if len(group) > 1 and (side := _leading_side(block, degrees[group])) is not None:
            split_gain = -2 * float(side @ block @ ~side)
            if split_gain > TOLERANCE:
                gain += split_gain
                pending += [group[side], group[~side]]
                continue
        modules.append(nodes[group].tolist())
    return Partition.of(gain / float(degrees.sum()), modules)


def _leading_side(block: Floats, degrees: Floats) -> Integers | None:
    """Which nodes are on the positive side of the leading eigenvector, or None if no split can gain."""
    matrix = block - np.diag(block.sum(axis=1))
    values, vectors = np.linalg.eigh(matrix)
    if values[-1] < TOLERANCE:
        return None
    leading = vectors[:, -1]
    if values[-2] > values[-1] - TOLERANCE or np.abs(leading).min() < TOLERANCE:
        # With a tied eigenvalue or a zero entry, LAPACK's choice would decide. Instead, take the vector that
        # leans most toward one node, picked by its place in the graph rather than by its number.
        space = vectors[:, values > values[-1] - TOLERANCE]
        pivot = np.lexsort((_signatures(block, degrees), (space**2).sum(axis=1).round(7)))[-1]
        leading = space @ space[pivot]
    return leading > TOLERANCE  # type: ignore[return-value]


def _signatures(block: Floats, degrees: Floats) -> Floats:
    """A number for each node that depends only on its surroundings, as in colour refinement."""
    signatures = np.sin(degrees + block.diagonal())
    for _ in range(5):
        signatures = np.sin(1.0 + signatures + block @ signatures)
    return signatures.round(7)
