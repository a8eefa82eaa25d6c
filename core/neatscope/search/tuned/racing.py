"""Spends episodes where the map is in doubt: on children that may beat an elite, and on uncertain elites.

After Extract-ME (Flageat et al., arXiv 2502.06585). A candidate competes with a cautious estimate of its
fitness, and the episodes that made a child stand out are not counted, since they were picked for being high.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from neatscope.search.archive import Archive, Candidate, Individual
from neatscope.search.grid import cell_at
from neatscope.search.tuned.options import TunedOptions
from neatscope.tasks.episodes import Tally

LEAST_LEAD = 1 / 3  # of its own margin: a contender with less drops out

Judge = Callable[[Individual, Tally], Candidate | None]


class Race:
    """In each generation: `schedule`, play those episodes, `settle`, and then `enter` the new children."""

    def __init__(self, archive: Archive, judge: Judge, options: TunedOptions, episodes: int, *, noisy: bool) -> None:
        """`episodes` are those that screen a child. Without noise they are the whole truth, and nobody races."""
        self._archive = archive
        self._judge = judge
        self._options = options
        self._episodes = episodes
        self._noisy = noisy
        self.reward_range = 1.0
        self.entrants: list[Candidate] = []  # only screened so far
        self.contenders: list[Candidate] = []  # ahead of their cell's elite, but not yet surely

    def margin(self, tally: Tally) -> float:
        """What is taken off a fitness for caution. A few episodes without a fall say little, so a spread is assumed."""
        if not self._noisy:
            return 0.0
        options = self._options
        assumed_scatter = options.prior_episodes * (options.prior_deviation * self.reward_range) ** 2
        variance = (tally.scatter + assumed_scatter) / (tally.episodes - 1 + options.prior_episodes)
        return options.caution * math.sqrt(variance / tally.episodes)

    def judge(self, individual: Individual, tally: Tally) -> Candidate | None:
        found = self._judge(individual, tally)
        return found and replace(found, fitness=found.fitness - self.margin(tally))

    def mean_fitness(self, candidate: Candidate) -> float:
        """Without the caution."""
        return candidate.fitness + self.margin(candidate.tally)

    def _rival(self, candidate: Candidate) -> Candidate | None:
        return self._archive.elite(cell_at(candidate.position, self._archive.grid))

    def _lead(self, candidate: Candidate) -> float:
        rival = self._rival(candidate)
        return self.mean_fitness(candidate) - self.mean_fitness(rival) if rival else self.reward_range

    def schedule(self) -> list[tuple[Candidate, int]]:
        """Who plays next, and how many episodes: the doubtful elites, then the contenders, then the entrants."""
        if not self._noisy:
            return []
        options, elites = self._options, self._archive.elites()
        leaders = heapq.nlargest(options.leaders, elites, key=lambda elite: elite.fitness)

        def doubt(elite: Candidate) -> float:
            return self.margin(elite.tally) * (options.leader_urgency if elite in leaders else 1)

        doubtful = heapq.nlargest(options.reevaluations, elites, key=doubt)
        longest_round = options.longest_round * self._episodes
        return [
            *((elite, options.reevaluation_round * self._episodes) for elite in doubtful),
            *((contender, min(contender.tally.episodes, longest_round)) for contender in self.contenders),
            *((entrant, options.first_round * self._episodes) for entrant in self.entrants),
        ]

    def settle(self, players: Sequence[Candidate], tallies: Sequence[Tally]) -> None:
        """Elites go back where their new means put them. Contenders win their cell, race on, or drop out."""
        elites = players[: len(players) - len(self.contenders) - len(self.entrants)]
        for elite in elites:
            self._archive.remove(elite)
        self.contenders = []
        for player, tally in zip(players, tallies, strict=True):
            updated = self.judge(player.individual, tally if player in self.entrants else player.tally + tally)
            if updated is None:
                continue
            if not self._wins(updated) and self._races_on(updated):
                self.contenders.append(updated)  # also an elite that one fall has put in doubt
            elif player in elites or self._wins(updated):
                self._archive.add(updated)

    def _wins(self, contender: Candidate) -> bool:
        rival = self._rival(contender)
        if rival is None:
            return True
        proven = contender.tally.episodes >= min(self._options.proven * self._episodes, rival.tally.episodes)
        return proven and contender.fitness > rival.fitness and self._lead(contender) > 0

    def _races_on(self, contender: Candidate) -> bool:
        young = contender.tally.episodes < self._options.longest_race * self._episodes
        return young and self._lead(contender) > self.margin(contender.tally) * LEAST_LEAD

    def enter(self, favoured: Iterable[Candidate], children: Sequence[Candidate]) -> None:
        """Takes the favoured children, and then those with the largest leads, one for each cell."""
        if not self._noisy or not self._archive.cells:
            for child in children:
                self._archive.add(child)
            return
        taken = {cell_at(contender.position, self._archive.grid) for contender in self.contenders}
        self.entrants = []
        for child in (*favoured, *sorted(children, key=self._lead, reverse=True)):
            cell = cell_at(child.position, self._archive.grid)
            if len(self.entrants) < self._options.entrants and cell not in taken and self._lead(child) > 0:
                taken.add(cell)
                self.entrants.append(child)
