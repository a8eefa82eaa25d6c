"""Picks a cell that could be much better than it is, and a starting point from which to reach it."""

import random
from collections import Counter
from collections.abc import Callable

from neatscope.genomes.network import Network
from neatscope.search.archive import Archive, Candidate
from neatscope.search.grid import Cell
from neatscope.search.tuned.variation import edit

GOALS_CONSIDERED = 12
EXPECTED_LOSS = 0.5  # in ranges of reward, for crossing the whole map
EDIT_TRIES, EDIT_SIZE = 24, 6

Position = tuple[float, float]


def distance(position: Position, goal: Cell | None, grid: tuple[int, int]) -> float:
    """To the middle half of the goal's cell."""
    if goal is None:
        return 0.0
    across = abs(position[0] - (goal[0] + 0.5) / grid[0]) - 0.25 / grid[0]
    up = abs(position[1] - (goal[1] + 0.5) / grid[1]) - 0.25 / grid[1]
    return max(across, 0.0) + max(up, 0.0)


def choose_goal(archive: Archive, span: float, attempts: Counter[Cell], rng: random.Random) -> tuple[Cell, Candidate]:
    """A cell that has been tried before counts for less, since some cannot be reached at all."""
    elites = archive.elites()
    floor = min(elite.fitness for elite in elites)

    def option(goal: Cell) -> tuple[float, Cell, Candidate]:
        promises = [one.fitness - EXPECTED_LOSS * span * distance(one.position, goal, archive.grid) for one in elites]
        holder, promise = archive.elite(goal), max(promises)
        gain = promise - (holder.fitness if holder else floor)
        return gain / (1 + attempts[goal]) ** 2, goal, elites[promises.index(promise)]

    goals = [(rng.randrange(archive.grid[0]), rng.randrange(archive.grid[1])) for _ in range(GOALS_CONSIDERED)]
    return max(map(option, goals), key=lambda found: found[0])[1:]


def rewire_toward(parent: Candidate, gap: Callable[[Network], float], first_node: int, rng: random.Random) -> Network:
    """Weights cannot change Q or size, so keep the random edits that narrow the gap to the goal."""
    network = parent.individual.network
    narrowest = gap(network)
    for _ in range(EDIT_TRIES):
        edited, _ = edit(network, parent.tally.observations, EDIT_SIZE, first_node, rng)
        if (left := gap(edited)) < narrowest:
            network, narrowest = edited, left
    return network
