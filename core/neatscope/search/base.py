"""What every search method shares."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neatscope.engines.engine import Trial
from neatscope.errors import NeatscopeError
from neatscope.genomes.neat_adapter import Genome, seeded, to_network
from neatscope.genomes.neat_config import build_config
from neatscope.modularity.measures import REMEMBERED, partition
from neatscope.search.archive import Archive, Candidate, Individual
from neatscope.search.grid import Cell, qd_score
from neatscope.search.seeds import EvolvingSeeds
from neatscope.settings import Plan
from neatscope.tasks.descriptors import find_descriptor
from neatscope.tasks.episodes import Episodes, Tally


@dataclass(frozen=True)
class Generation:
    number: int
    evaluations: int  # since the start, as are the steps
    steps: int
    leader: Candidate  # NEAT: the generation's fittest. MAP-Elites: the champion so far.
    mean_reward: float  # of the genomes tried in this generation
    reward_deviation: float
    species: int | None
    coverage: float
    qd_score: float | None
    changes: dict[Cell, Candidate | None]


def modularity_fitness(reward: float, q: float, importance: float, bounds: tuple[float, float]) -> float:
    """`F = R + Q * I * (clip(R, a, b) - a)`: the paper's Eq. 2, whose `+ a` is a misprint."""
    return reward + q * importance * (min(max(reward, bounds[0]), bounds[1]) - bounds[0])


class Search(ABC):
    """Each `ask` and `tell` is one generation.

    `ask` changes nothing that `state` holds, and all randomness is derived from the run's seed and a count, so
    a run can be abandoned in mid-generation and go on later to the same result.
    """

    depth = 1

    def __init__(self, plan: Plan) -> None:
        settings = plan.settings
        assert settings.axes and settings.seed is not None and settings.population and settings.episodes
        self.task, self.settings = plan.task, settings
        self.seed, self.population_size, self.episodes = settings.seed, settings.population, settings.episodes
        self.config = build_config(plan.neat)
        self.axes = [find_descriptor(name, plan.task) for name in settings.axes]
        self.seeds = EvolvingSeeds(self.seed)
        self.archive = Archive(settings.grid, self.depth)
        self.generation = self.evaluations = self.steps = 0  # `generation` is the next one's number

    @abstractmethod
    def ask(self, workers: int) -> list[Trial]:
        """What to evaluate. `workers` may change how work is batched, but never the result."""

    @abstractmethod
    def tell(self, results: Sequence[Episodes]) -> Generation: ...

    def prepare(self, trials: Sequence[Trial], workers: int) -> Iterator[None]:
        """Work that need not wait for the episodes, in short pieces. It changes no result, and may be cut off."""
        steps = [axis.prepare for axis in self.axes if axis.prepare] + [partition] * bool(self.settings.q_importance)
        for trial in trials[: REMEMBERED // 2]:
            for step in steps:
                step(trial.network)
            yield

    def champion(self) -> Candidate:
        return max(self.archive.elites(), key=lambda elite: elite.tally.reward)

    def finalists(self) -> list[Candidate]:
        """Those among which the run's champion is to be chosen, on new episodes if there are several."""
        return [self.champion()]

    def state(self) -> dict[str, Any]:
        """Plain data, individuals, candidates and arrays."""
        return {"counts": [self.generation, self.evaluations, self.steps], "archive": self.archive.candidates()}

    def restore(self, state: dict[str, Any]) -> None:
        self.generation, self.evaluations, self.steps = state["counts"]
        for candidate in state["archive"]:
            self.archive.add(candidate)
        self.archive.changes()

    def _random_individual(self, key: int) -> Individual:
        genome = Genome(key)
        with seeded(self.seed, "new", key):
            genome.configure_new(self.config.genome_config)
        return Individual(key, to_network(genome, self.config.genome_config), self.generation, "random")

    def _fitness(self, individual: Individual, reward: float) -> float:
        if self.settings.drift:
            return random.Random(repr((self.seed, "drift", self.generation, individual.id))).random()
        if self.settings.q_importance and self.task.reward_bounds:
            q = partition(individual.network).q
            return modularity_fitness(reward, q, self.settings.q_importance, self.task.reward_bounds)
        return reward

    def _judge(self, individual: Individual, tally: Tally) -> Candidate | None:
        """None if an episode gave no number: such a genome has no place on the map."""
        if not tally.finite:
            return None
        x, y = (axis(individual.network, tally) for axis in self.axes)
        return Candidate(individual, tally, (x, y), self._fitness(individual, tally.reward))

    def _count(self, results: Sequence[Tally]) -> list[float]:
        """Adds a generation's work to the totals, and returns its finite rewards."""
        rewards = [tally.reward for tally in results if tally.finite]
        if not rewards:
            raise NeatscopeError(f"every genome of generation {self.generation} scored NaN; check {self.task.name}")
        self.evaluations += len(results)
        self.steps += sum(tally.step_sum for tally in results)
        return rewards

    def _close_generation(self, leader: Candidate, rewards: Sequence[float], species: int | None = None) -> Generation:
        columns, rows = self.archive.grid
        self.generation += 1
        return Generation(
            self.generation - 1,
            self.evaluations,
            self.steps,
            leader,
            float(np.mean(rewards)),
            float(np.std(rewards)),
            species,
            len(self.archive.cells) / (columns * rows),
            qd_score((elite.tally.reward for elite in self.archive.elites()), self.task.reward_bounds),
            self.archive.changes(),
        )
