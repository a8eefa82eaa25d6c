"""MAP-Elites as in the paper: score each genome once, and keep the best of each cell."""

import math
import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import Field

from neatscope.engines.engine import Trial
from neatscope.genomes.neat_adapter import Genome, to_genome, to_network
from neatscope.genomes.network import Network
from neatscope.genomes.randomness import seeded
from neatscope.plan import Plan
from neatscope.search.archive import Candidate, Individual
from neatscope.search.method import Generation, Method, MethodOptions
from neatscope.settings import Settings
from neatscope.tasks.episodes import Episodes, Tally
from neatscope.tasks.task import COMPILED, Task

# How far to breed ahead. Neither changes a result.
EPISODES_PER_WORKER = 600  # enough to keep the vector lanes full
STALENESS = 0.25  # the chance that is accepted of breeding a generation in vain
TURNOVER_SMOOTHING = 0.05
REMEMBERED_PARENTS = 500


class PaperOptions(MethodOptions):
    children: int = Field(12, ge=1, le=20_000, description="made in each generation")
    crossover_rate: float = Field(0.3, ge=0, le=1, description="the chance that a child has two parents")
    mutation_rate: float = Field(0.75, ge=0, le=1, description="the chance that it is then mutated")


class Recipe(NamedTuple):
    """All that decides a child."""

    key: int
    parents: tuple[Candidate, ...]
    mutated: bool


def _as_genome(parent: Candidate) -> Genome:
    return to_genome(parent.individual.network, 0, parent.fitness)


class PaperSearch(Method):
    """Twelve children cannot fill the lanes, so `ask` also breeds later generations from today's archive.

    Such a child is used only if the same parents are drawn when its generation really comes, which is
    nearly always. So the result is exactly that of working one generation at a time.
    """

    label = "MAP-Elites (paper)"
    Options = PaperOptions
    options: PaperOptions

    @classmethod
    def defaults(cls, task: Task, given: Settings) -> dict[str, Any]:
        paper_s = {"axes": (task.default_axis, "modularity"), "episodes": 6, "generations": 30_000}
        return super().defaults(task, given) | paper_s

    def __init__(self, plan: Plan, starts: Sequence[Network] = ()) -> None:
        super().__init__(plan, starts)
        self._as_parent = lru_cache(maxsize=REMEMBERED_PARENTS)(_as_genome)
        self._bred: dict[Recipe, Individual] = {}  # for the next `ask`
        self._asked: dict[Recipe, Individual] = {}
        self._played: dict[Recipe, tuple[Individual, Tally]] = {}
        self._turnover = 1.0  # the recent share of cells that change in a generation
        self._told = 0  # generations since this process began; after a resume, the turnover is learnt anew

    def ask(self, workers: int) -> list[Trial]:
        self._asked = {}
        if any(recipe not in self._played for recipe in self._recipes(self.generation)):
            for generation in range(self.generation, self.generation + self._reach(workers)):
                for recipe in self._recipes(generation):
                    if recipe not in self._played:
                        self._asked[recipe] = self._bred.get(recipe) or self._breed(recipe, generation)
        return [
            Trial(child.network, self.seeds.take(child.id * self.episodes, self.episodes))
            for child in self._asked.values()
        ]

    def prepare(self, trials: Sequence[Trial], workers: int) -> Iterator[None]:
        """Also breeds the children that are likely to be asked for next, while there is a core to do it on."""
        yield from super().prepare(trials, workers)
        self._bred, reach = {}, self._reach(workers)
        if workers > 1 and self.generation > 0:
            for generation in range(self.generation + reach, self.generation + 2 * reach):
                for recipe in self._recipes(generation):
                    self._bred[recipe] = child = self._breed(recipe, generation)
                    child.network.wiring.schedule  # noqa: B018 - it is cached, and the engine will want it
                yield

    def _reach(self, workers: int) -> int:
        """How many generations to breed: enough to fill the lanes, but only until one is likely to be stale.

        The chance that some child's parent has changed grows with the turnover and the square of that number.
        """
        if self.generation == 0 or self.settings.engine != COMPILED:
            return 1
        useful = workers * EPISODES_PER_WORKER / (self.options.children * self.episodes)
        return 1 + int(min(useful, math.sqrt(STALENESS / (self._turnover + 1e-9))))

    def tell(self, results: Sequence[Episodes]) -> Generation:
        for (recipe, child), episodes in zip(self._asked.items(), results, strict=True):
            self._played[recipe] = child, episodes.tally()
        recipes = self._recipes(self.generation)
        children = [self._played[recipe] for recipe in recipes]
        self._played = {recipe: done for recipe, done in self._played.items() if recipe.key > recipes[-1].key}
        rewards = self.count_work([tally for _, tally in children])
        for child, tally in children:
            if candidate := self.judge(child, tally):
                self.archive.add(candidate)
        leader = max(self.archive.elites(), key=lambda elite: elite.tally.reward)
        generation = self.close_generation(leader, rewards)
        self._told += 1
        changed_share = len(generation.changes) / len(self.archive.cells)
        self._turnover += max(TURNOVER_SMOOTHING, 1 / self._told) * (changed_share - self._turnover)
        return generation

    def _recipes(self, generation: int) -> list[Recipe]:
        if generation == 0:
            return [Recipe(key, (), False) for key in range(self.population_size)]
        elites, recipes = self.archive.elites(), []
        first = self.population_size + (generation - 1) * self.options.children
        for key in range(first, first + self.options.children):
            # `choice` draws again only if it is past the end, so a new cell disturbs few draws.
            rng = random.Random(self.seed << 64 | key)
            parent_count = 2 if rng.random() < self.options.crossover_rate else 1
            mutated = rng.random() < self.options.mutation_rate
            recipes.append(Recipe(key, tuple(rng.choice(elites) for _ in range(parent_count)), mutated))
        return recipes

    def _breed(self, recipe: Recipe, generation: int) -> Individual:
        key, parents, mutated = recipe
        if not parents:
            return self.first_individual(key)
        fitter = max(reversed(parents), key=lambda parent: parent.fitness).individual
        steps = {"crossover": len(parents) > 1, "mutation": mutated}
        origin = " + ".join(step for step, taken in steps.items() if taken)
        if not origin:
            return Individual(key, fitter.network, generation, "clone", fitter.id)
        genes = self.config.genome_config
        with seeded(self.seed, "child", key):
            if len(parents) > 1:
                child = Genome(key)
                first, second = map(self._as_parent, parents)
                child.configure_crossover(first, second, genes)
            else:
                child = to_genome(fitter.network, key)
            if mutated:
                child.mutate(genes)
        return Individual(key, to_network(child, genes), generation, origin, fitter.id)
