"""NEAT, on neat-python's speciation and reproduction."""

import heapq
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import count, cycle
from typing import Any

import neat

from neatscope.engines.engine import Trial
from neatscope.genomes.neat_adapter import InnovationsByEnds, seeded, to_genome, to_network
from neatscope.search.archive import Candidate, Individual
from neatscope.search.base import Generation, Search
from neatscope.settings import Plan
from neatscope.tasks.episodes import Episodes

FINALISTS = 8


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


class NeatSearch(Search):
    """The archive only records what was tried, by reward: it has no part in selection."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        reporters = neat.reporting.ReporterSet()
        stagnation = neat.DefaultStagnation(self.config.stagnation_config, reporters)
        self._reproduction = Reproduction(self.config.reproduction_config, reporters, stagnation)
        self._reproduction.innovation_tracker = InnovationsByEnds()
        self._species = neat.DefaultSpeciesSet(self.config.species_set_config, reporters)
        self.generation = 1
        self._next_key, self._next_species, self._seeds_used = 0, 1, 0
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
            self._set_population([self._random_individual(key) for key in keys])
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
        rewards = self._count(tallies)
        judged = [found for pair in zip(self._members(), tallies, strict=True) if (found := self._judge(*pair))]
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
        return self._close_generation(self._leader, rewards, species)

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
        """The best of many noisy means is lucky, so several go on to new episodes."""
        best = heapq.nlargest(FINALISTS, self.archive.elites(), key=lambda elite: elite.tally.reward)
        assert self._leader
        return best if self._leader.individual.id in {elite.individual.id for elite in best} else [*best, self._leader]

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "counters": [self._next_key, self._next_species, self._seeds_used],
            "population": list(self._population.values()),
            "kept": sorted(self._kept),
            "leader": self._leader,
            "species": [
                [key, self._representatives[key], species.created, species.last_improved, species.fitness_history]
                for key, species in self._species.species.items()
            ],
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._next_key, self._next_species, self._seeds_used = state["counters"]
        self._set_population(state["population"])
        self._kept, self._leader = set(state["kept"]), state["leader"]
        for key, representative, created, last_improved, history in state["species"]:
            species = self._species.species[key] = neat.species.Species(key, created)
            species.last_improved, species.fitness_history = last_improved, history
            species.representative = to_genome(representative.network, representative.id)
            self._representatives[key] = representative
