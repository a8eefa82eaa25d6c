"""What every search method is, and the work that they all share."""

import heapq
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from neatscope.engines.engine import Trial
from neatscope.errors import NeatscopeError
from neatscope.genomes.neat_adapter import Genome, to_genome, to_network
from neatscope.genomes.neat_config import build_config
from neatscope.genomes.network import Network
from neatscope.genomes.randomness import seeded
from neatscope.modularity.measures import REMEMBERED, partition
from neatscope.plan import Plan
from neatscope.search.archive import Archive, Candidate, Individual
from neatscope.search.grid import Cell, qd_score
from neatscope.search.paper_settings import GENOME_OPTIONS
from neatscope.search.placing import Placer
from neatscope.search.seeds import EvolvingSeeds
from neatscope.settings import Settings, validate_settings
from neatscope.tasks.episodes import Episodes, Tally
from neatscope.tasks.task import Task

FINALISTS = 8  # The best of many noisy means is lucky, so this many go on to unseen episodes.


@dataclass(frozen=True)
class Generation:
    number: int
    evaluations: int  # since the start, as are the steps
    steps: int
    leader: Candidate  # NEAT: the generation's fittest. MAP-Elites: the top of the map so far.
    mean_reward: float  # of the genomes tried in this generation
    reward_deviation: float
    species: int | None
    coverage: float
    qd_score: float | None
    changes: dict[Cell, Candidate | None]


class MethodOptions(BaseModel):
    """A method's own settings. Users give them as `--option KEY=VALUE` or in `[options]`, and a run records them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def modularity_fitness(reward: float, q: float, importance: float, bounds: tuple[float, float]) -> float:
    """`F = R + Q * I * (clip(R, a, b) - a)`: the paper's Eq. 2, whose `+ a` is a misprint."""
    return reward + q * importance * (min(max(reward, bounds[0]), bounds[1]) - bounds[0])


class Method(ABC):
    """Each `ask` and `tell` is one generation.

    `ask` changes nothing that `state` holds, and all randomness is derived from the run's seed and a count, so
    a run can be abandoned in mid-generation and go on later to the same result.
    """

    label: ClassVar[str] = "custom method"
    Options: ClassVar[type[MethodOptions]] = MethodOptions
    first_generation: ClassVar[int] = 0
    measures: ClassVar[tuple[str, ...]] = ("reward", "coverage", "qd_score")  # the fields of `Row` to monitor
    keeps_map: ClassVar[bool] = True  # Otherwise the map only records what was tried.
    cell_depth: ClassVar[int] = 1  # the candidates that each cell keeps

    @classmethod
    def defaults(cls, task: Task, given: Settings) -> dict[str, Any]:
        """Settings for those that the user left out. Its limits count only if the user gave none.

        This is also the place to refuse a setting that the method cannot follow.
        """
        return {"axes": (task.default_axis, "live-modularity"), "population": 400, "episodes": 5, "generations": 400}

    @classmethod
    def genome_defaults(cls, task: Task) -> Mapping[str, Any]:
        """Keys of a neat-python configuration, in place of the paper's, for a user who gives no such file."""
        return GENOME_OPTIONS.get(task.kind, {})

    def __init__(self, plan: Plan, starts: Sequence[Network] = ()) -> None:
        """`starts` are the networks that the user gave to start from, the best first."""
        settings = validate_settings(plan.settings)
        assert settings.seed is not None and settings.population and settings.episodes
        self.task = plan.task
        self.settings = settings
        self.seed = settings.seed
        self.population_size = settings.population
        self.episodes = settings.episodes  # for each new genome
        self.options: Any = self.Options.model_validate(settings.options)
        self.config = build_config(plan.neat)
        self.starts = starts
        self.placer = Placer(plan)
        self.seeds = EvolvingSeeds(self.seed)
        self.archive = Archive(settings.grid, self.cell_depth)
        self.generation = self.first_generation  # the number of the next one
        self.evaluations = 0
        self.steps = 0

    @abstractmethod
    def ask(self, workers: int) -> list[Trial]:
        """What to evaluate, with seeds from `self.seeds`. `workers` may change the batching, but never the result.

        It may be called again without a `tell`, and must then give the same trials.
        """

    @abstractmethod
    def tell(self, results: Sequence[Episodes]) -> Generation:
        """Takes the episodes of each trial of the last `ask`, in the same order.

        It passes their tallies to `count_work`, adds what `judge` gives to the archive, and ends in `close_generation`.
        """

    def prepare(self, trials: Sequence[Trial], workers: int) -> Iterator[None]:
        """Work that need not wait for the episodes, in short pieces. It changes no result, and may be cut off."""
        measures = [descriptor.prepare for descriptor in self.placer.descriptors if descriptor.prepare]
        if self.settings.q_importance:
            measures.append(partition)
        for trial in trials[: REMEMBERED // 2]:
            for measure in measures:
                measure(trial.network)
            yield

    def finalists(self) -> list[Candidate]:
        """Those among which the champion is to be chosen, the likeliest first."""
        count = 1 if self.settings.drift else FINALISTS  # A control must not select.
        return heapq.nlargest(count, self.archive.elites(), key=lambda elite: elite.tally.reward)

    def state(self) -> dict[str, Any]:
        """All that `restore` needs, by name: JSON's own types, arrays, individuals and candidates."""
        return {
            "generation": self.generation,
            "evaluations": self.evaluations,
            "steps": self.steps,
            "archive": self.archive.candidates(),
            "axis_misses": self.placer.state(),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.generation = state["generation"]
        self.evaluations = state["evaluations"]
        self.steps = state["steps"]
        self.placer.restore(state["axis_misses"])
        for candidate in state["archive"]:
            self.archive.add(candidate)
        self.archive.changes()

    def first_individual(self, key: int) -> Individual:
        """A random genome. With networks to start from, the first keys are those, and the rest their mutants."""
        genes = self.config.genome_config
        if key < len(self.starts):
            return Individual(key, self.starts[key], self.generation, "given")
        with seeded(self.seed, "new", key):
            if self.starts:
                genome = to_genome(self.starts[key % len(self.starts)], key)
                genome.mutate(genes)
            else:
                genome = Genome(key)
                genome.configure_new(genes)
        return Individual(
            key, to_network(genome, genes), self.generation, "given + mutation" if self.starts else "random"
        )

    def judge(self, individual: Individual, tally: Tally) -> Candidate | None:
        """Its place and fitness. None if an episode gave no number: such a genome has no place on the map."""
        if not tally.finite:
            return None
        position = self.placer.place(individual.network, tally)
        return Candidate(individual, tally, position, self._fitness(individual, tally.reward))

    def _fitness(self, individual: Individual, reward: float) -> float:
        if self.settings.drift:
            return random.Random(repr((self.seed, "drift", self.generation, individual.id))).random()
        if self.settings.q_importance and self.task.reward_bounds:
            q = partition(individual.network).q
            return modularity_fitness(reward, q, self.settings.q_importance, self.task.reward_bounds)
        return reward

    def count_work(self, tallies: Sequence[Tally]) -> list[float]:
        """Adds a generation's new genomes to the totals, and returns their finite rewards."""
        rewards = [tally.reward for tally in tallies if tally.finite]
        if not rewards:
            raise NeatscopeError(f"every genome of generation {self.generation} scored NaN; check {self.task.name}")
        self.evaluations += len(tallies)
        self.steps += sum(tally.step_sum for tally in tallies)
        return rewards

    def close_generation(self, leader: Candidate, rewards: Sequence[float], species: int | None = None) -> Generation:
        columns, rows = self.archive.grid
        closed = Generation(
            number=self.generation,
            evaluations=self.evaluations,
            steps=self.steps,
            leader=leader,
            mean_reward=float(np.mean(rewards)),
            reward_deviation=float(np.std(rewards)),
            species=species,
            coverage=len(self.archive.cells) / (columns * rows),
            qd_score=qd_score((elite.tally.reward for elite in self.archive.elites()), self.task.reward_bounds),
            changes=self.archive.changes(),
        )
        self.generation += 1
        return closed
