"""Picks a cell that could be much better than it is, and a starting point from which to reach it."""

import random
from collections import Counter
from collections.abc import Callable

from neatscope.genomes.network import Network
from neatscope.search.archive import Archive, Candidate
from neatscope.search.grid import Cell
from neatscope.search.tuned.options import TunedOptions
from neatscope.search.tuned.variation import edit

Position = tuple[float, float]


def distance(position: Position, goal: Cell | None, grid: tuple[int, int]) -> float:
    """To the middle half of the goal's cell."""
    if goal is None:
        return 0.0
    across = abs(position[0] - (goal[0] + 0.5) / grid[0]) - 0.25 / grid[0]
    up = abs(position[1] - (goal[1] + 0.5) / grid[1]) - 0.25 / grid[1]
    return max(across, 0.0) + max(up, 0.0)


def choose_goal(
    archive: Archive, reward_range: float, attempts: Counter[Cell], options: TunedOptions, rng: random.Random
) -> tuple[Cell, Candidate]:
    """The goal, and the elite to start from. A cell counts for less once tried, since some are out of reach."""
    elites = archive.elites()
    floor = min(elite.fitness for elite in elites)
    loss = options.expected_loss * reward_range

    def expected_fitness(elite: Candidate, goal: Cell) -> float:
        return elite.fitness - loss * distance(elite.position, goal, archive.grid)

    def best_start(goal: Cell) -> Candidate:
        return max(elites, key=lambda elite: expected_fitness(elite, goal))

    def promise(goal: Cell) -> float:
        holder = archive.elite(goal)
        gain = expected_fitness(best_start(goal), goal) - (holder.fitness if holder else floor)
        return gain / (1 + attempts[goal]) ** 2

    columns, rows = archive.grid
    goal = max([(rng.randrange(columns), rng.randrange(rows)) for _ in range(options.goals_considered)], key=promise)
    return goal, best_start(goal)


def rewire_toward(
    parent: Candidate, gap: Callable[[Network], float], first_node: int, options: TunedOptions, rng: random.Random
) -> Network:
    """Weights cannot change Q or size, so keep the random edits that narrow the gap to the goal."""
    network = parent.individual.network
    narrowest = gap(network)
    for _ in range(options.rewiring_tries):
        edited, _ = edit(network, parent.tally.observations, options.rewiring_size, first_node, rng)
        if (left := gap(edited)) < narrowest:
            network, narrowest = edited, left
    return network
