"""NEAT, on neat-python's speciation and reproduction."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import count, cycle
from typing import Any

import neat

from neatscope.engines.engine import Trial
from neatscope.genomes.neat_adapter import InnovationsByEnds, to_genome, to_network
from neatscope.genomes.network import Network
from neatscope.genomes.randomness import seeded
from neatscope.plan import LIMITS, Plan
from neatscope.search.archive import Candidate, Individual
from neatscope.search.method import Generation, Method
from neatscope.settings import Settings
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

# The paper's, by the kind of task: the episodes for each genome, and the fitness at which its authors stop.
EPISODES = {"walker": 5, "lander": 10, "acrobot": 20}
TARGETS = {"walker": 350, "lander": 280, "acrobot": -60}


class Reproduction(neat.DefaultReproduction):  # type: ignore[misc]
    def reproduce(self, config: Any, species: Any, pop_size: int, generation: int) -> Any:
        """2.0.0 raises once the species' elites exceed the population. Keep fewer, with room for children."""
        rules, kinds = copy(config.reproduction_config), len(species.species)
        if kinds * rules.elitism >= pop_size:
            rules.elitism = pop_size // (2 * kinds)
        rules.min_species_size = min(max(rules.min_species_size, 1), pop_size // kinds)
        self.reproduction_config = rules
        return super().reproduce(config, species, pop_size, generation)

    def _adjust_spawn_exact(self, spawn_amounts: list[int], pop_size: int, min_species_size: int) -> list[int]:
        """2.0.0 gives up after one pass over the species."""
        amounts = list(spawn_amounts)
        missing = pop_size - sum(amounts)
        step = 1 if missing > 0 else -1
        for species in cycle(sorted(range(len(amounts)), key=lambda i: step * amounts[i])):
            if not missing:
                break
            if amounts[species] + step >= min_species_size:
                amounts[species] += step
                missing -= step
        return amounts


class NeatSearch(Method):
    """Its settings are those of a neat-python configuration. The archive only records what was tried, by reward."""

    label = "NEAT"
    first_generation = 1
    measures = ("reward", "q", "live_q", "species")
    keeps_map = False

    @classmethod
    def defaults(cls, task: Task, given: Settings) -> dict[str, Any]:
        defaults = super().defaults(task, given)
        defaults["episodes"] = EPISODES.get(task.kind, defaults["episodes"])
        if not any(getattr(given, limit) for limit in LIMITS):
            defaults["stop_at"] = TARGETS.get(task.kind, task.solved)
        return defaults

    def __init__(self, plan: Plan, starts: Sequence[Network] = ()) -> None:
        super().__init__(plan, starts)
        reporters = neat.reporting.ReporterSet()
        stagnation = neat.DefaultStagnation(self.config.stagnation_config, reporters)
        self._reproduction = Reproduction(self.config.reproduction_config, reporters, stagnation)
        self._reproduction.innovation_tracker = InnovationsByEnds()
        self._species = neat.DefaultSpeciesSet(self.config.species_set_config, reporters)
        self._next_key = 0
        self._next_species = 1
        self._seeds_used = 0
        self._population: dict[int, Individual] = {}
        self._genomes: dict[int, Any] = {}  # the same population, as neat-python's genomes
        self._kept: set[int] = set()  # the members that the run file holds
        self._leader: Candidate | None = None
        self._representatives: dict[int, Individual] = {}
        self._speciated: Any = None  # this generation's species, once they are known

    def ask(self, workers: int) -> list[Trial]:
        return [
            Trial(member.network, self.seeds.take(self._seeds_used + place * self.episodes, self.episodes))
            for place, member in enumerate(self._members())
        ]

    def _members(self) -> list[Individual]:
        """At the start, and after an extinction, the population is random."""
        if not self._population:
            keys = range(self._next_key, self._next_key + self.population_size)
            self._set_population([self.first_individual(key) for key in keys])
        return list(self._population.values())

    def _set_population(self, members: list[Individual]) -> None:
        self._population = {member.id: member for member in members}
        self._genomes = {member.id: to_genome(member.network, member.id) for member in members}

    def prepare(self, trials: Sequence[Trial], workers: int) -> Iterator[None]:
        yield from super().prepare(trials, workers)
        self._speciated = self._speciate()

    def _speciate(self) -> Any:
        """Species do not depend on fitness. This works on a copy, since the state may yet be saved."""
        sorted_out = copy(self._species)
        sorted_out.species = {key: copy(species) for key, species in self._species.species.items()}
        sorted_out.indexer = count(self._next_species)
        sorted_out.speciate(self.config, self._genomes, self.generation)
        return sorted_out

    def tell(self, results: Sequence[Episodes]) -> Generation:
        tallies = [episodes.tally() for episodes in results]
        rewards = self.count_work(tallies)
        candidates = [self.judge(member, tally) for member, tally in zip(self._members(), tallies, strict=True)]
        judged = [candidate for candidate in candidates if candidate]
        self._seeds_used += len(results) * self.episodes
        self._next_key = max(self._next_key, max(self._population) + 1)
        for candidate in judged:
            self.archive.add(
                Candidate(candidate.individual, candidate.tally, candidate.position, candidate.tally.reward)
            )
        self._leader = max(judged, key=lambda candidate: candidate.fitness)
        self._kept |= {self._leader.individual.id, *(elite.individual.id for elite in self.archive.elites())}

        fitnesses = {candidate.individual.id: candidate.fitness for candidate in judged}
        worst = min(fitnesses.values())
        for key, genome in self._genomes.items():
            genome.fitness = fitnesses.get(key, worst)
        self._species, self._speciated = self._speciated or self._speciate(), None
        self._next_species = next(self._species.indexer)
        species = len(self._species.species)
        self._reproduce()
        return self.close_generation(self._leader, rewards, species)

    def _reproduce(self) -> None:
        parents, old = self._genomes, self._population
        self._reproduction.genome_indexer = count(self._next_key)
        with seeded(self.seed, "reproduce", self.generation):
            self._genomes = self._reproduction.reproduce(
                self.config, self._species, self.population_size, self.generation
            )
        self._population = {}
        for key, genome in self._genomes.items():
            if key in old:
                self._population[key] = old[key]
                continue
            parent = old[max(reversed(self._reproduction.ancestors.pop(key)), key=lambda k: parents[k].fitness)]
            network = to_network(genome, self.config.genome_config)
            ancestor = parent.id if parent.id in self._kept else parent.parent
            self._population[key] = Individual(key, network, self.generation + 1, "crossover + mutation", ancestor)
        self._kept &= set(self._population)
        self._representatives = {key: old[species.representative.key] for key, species in self._species.species.items()}
        for species in self._species.species.values():
            species.fitness_history = [max(species.fitness_history)]  # Stagnation only asks for the best.

    def finalists(self) -> list[Candidate]:
        """The leader too, which may have lost its cell to an earlier genome's luck."""
        assert self._leader
        best = [] if self.settings.drift else super().finalists()
        return best if self._leader.individual.id in {elite.individual.id for elite in best} else [*best, self._leader]

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "next_key": self._next_key,
            "next_species": self._next_species,
            "seeds_used": self._seeds_used,
            "population": list(self._population.values()),
            "kept": sorted(self._kept),
            "leader": self._leader,
            "species": [
                {
                    "key": key,
                    "representative": self._representatives[key],
                    "created": species.created,
                    "last_improved": species.last_improved,
                    "best_fitness": max(species.fitness_history),
                }
                for key, species in self._species.species.items()
            ],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._next_key = state["next_key"]
        self._next_species = state["next_species"]
        self._seeds_used = state["seeds_used"]
        self._set_population(state["population"])
        self._kept = set(state["kept"])
        self._leader = state["leader"]
        for saved in state["species"]:
            key, representative = saved["key"], saved["representative"]
            species = self._species.species[key] = neat.species.Species(key, saved["created"])
            species.last_improved = saved["last_improved"]
            species.fitness_history = [saved["best_fitness"]]
            species.representative = to_genome(representative.network, representative.id)
            self._representatives[key] = representative
