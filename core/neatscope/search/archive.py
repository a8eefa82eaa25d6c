"""The grid of elites."""

from dataclasses import dataclass

from neatscope.genomes.network import Network
from neatscope.search.grid import Cell, cell_at
from neatscope.tasks.episodes import Tally


@dataclass(frozen=True, eq=False)
class Individual:
    id: int
    network: Network
    born: int  # its generation
    origin: str  # how it was made
    parent: int | None = None  # its nearest ancestor that the run keeps


@dataclass(frozen=True, eq=False)
class Candidate:
    """An individual, as its episodes so far have shown it."""

    individual: Individual
    tally: Tally
    position: tuple[float, float]  # its share of each axis
    fitness: float  # what it competes with; the reward is in the tally


class Archive:
    """Each cell keeps its `depth` fittest candidates; the first is its elite. A tie goes to the older one."""

    def __init__(self, grid: tuple[int, int], depth: int = 1) -> None:
        self.grid, self._depth = grid, depth
        self.cells: dict[Cell, list[Candidate]] = {}  # in the order in which they were first filled
        self._shown: dict[Cell, Candidate | None] = {}  # the earlier elite of each cell touched since `changes`

    def elite(self, cell: Cell) -> Candidate | None:
        return self.cells[cell][0] if cell in self.cells else None

    def elites(self) -> list[Candidate]:
        return [candidates[0] for candidates in self.cells.values()]

    def candidates(self) -> list[Candidate]:
        return [candidate for candidates in self.cells.values() for candidate in candidates]

    def add(self, candidate: Candidate) -> None:
        cell = cell_at(candidate.position, self.grid)
        rivals = self.cells.get(cell, [])
        if len(rivals) == self._depth and candidate.fitness <= rivals[-1].fitness:
            return
        self._shown.setdefault(cell, self.elite(cell))
        ranked = sorted([*rivals, candidate], key=lambda rival: -rival.fitness)
        self.cells[cell] = ranked[: self._depth]

    def remove(self, candidate: Candidate) -> None:
        cell = cell_at(candidate.position, self.grid)
        self._shown.setdefault(cell, self.elite(cell))
        self.cells[cell].remove(candidate)
        if not self.cells[cell]:
            del self.cells[cell]

    def changes(self) -> dict[Cell, Candidate | None]:
        """The cells whose elite has changed since the last call; None for one that was emptied."""
        shown, self._shown = self._shown, {}
        return {cell: self.elite(cell) for cell, before in shown.items() if self.elite(cell) is not before}
