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
from neatscope.tasks.episodes import Tally

ENTRANTS, RECHECKS = 10, 6  # in each generation
LEADERS, LEADER_URGENCY = 3, 4

# In units of the episodes that screen a child.
FIRST_HEAT, LONGEST_HEAT, PROVEN, LONGEST_RACE, RECHECK = 4, 32, 16, 256, 8

# A few episodes without a fall say little, so a spread is assumed until more have been seen.
PRIOR_DEVIATION, PRIOR_EPISODES = 0.2, 2  # the deviation is a share of the range of rewards
CAUTION = 1.5  # standard errors

Judge = Callable[[Individual, Tally], Candidate | None]


class Race:
    def __init__(self, archive: Archive, judge: Judge, unit: int) -> None:
        self._archive, self._judge, self._unit = archive, judge, unit
        self.span = 1.0  # the range of rewards
        self.entrants: list[Candidate] = []  # only screened so far
        self.contenders: list[Candidate] = []

    def margin(self, tally: Tally) -> float:
        """What is taken off a fitness for caution."""
        prior = PRIOR_EPISODES * (PRIOR_DEVIATION * self.span) ** 2
        return CAUTION * math.sqrt((tally.scatter + prior) / (tally.episodes - 1 + PRIOR_EPISODES) / tally.episodes)

    def judge(self, individual: Individual, tally: Tally) -> Candidate | None:
        found = self._judge(individual, tally)
        return found and replace(found, fitness=found.fitness - self.margin(tally))

    def hope(self, candidate: Candidate) -> float:
        """The fitness without caution."""
        return candidate.fitness + self.margin(candidate.tally)

    def _rival(self, candidate: Candidate) -> Candidate | None:
        return self._archive.elite(cell_at(candidate.position, self._archive.grid))

    def _lead(self, candidate: Candidate) -> float:
        rival = self._rival(candidate)
        return self.hope(candidate) - self.hope(rival) if rival else self.span

    def schedule(self) -> list[tuple[Candidate, int]]:
        """Who plays next, and how many episodes."""
        elites = self._archive.elites()
        leaders = heapq.nlargest(LEADERS, elites, key=lambda elite: elite.fitness)
        doubtful = heapq.nlargest(
            RECHECKS, elites, key=lambda elite: self.margin(elite.tally) * (LEADER_URGENCY if elite in leaders else 1)
        )
        return [
            *((elite, RECHECK * self._unit) for elite in doubtful),
            *((contender, min(contender.tally.episodes, LONGEST_HEAT * self._unit)) for contender in self.contenders),
            *((entrant, FIRST_HEAT * self._unit) for entrant in self.entrants),
        ]

    def settle(self, players: Sequence[Candidate], tallies: Sequence[Tally]) -> None:
        """Elites go back where their new means put them. Contenders win their cell, race on, or drop out."""
        racing = len(self.contenders) + len(self.entrants)
        rechecked = players[: len(players) - racing]
        for elite in rechecked:
            self._archive.remove(elite)
        self.contenders = []
        for player, tally in zip(players, tallies, strict=True):
            updated = self.judge(player.individual, tally if player in self.entrants else player.tally + tally)
            if updated is None:
                continue
            if not self._wins(updated) and self._races_on(updated):
                self.contenders.append(updated)  # also an elite that one fall has put in doubt
            elif player in rechecked or self._wins(updated):
                self._archive.add(updated)

    def _wins(self, contender: Candidate) -> bool:
        rival = self._rival(contender)
        if rival is None:
            return True
        proven = contender.tally.episodes >= min(PROVEN * self._unit, rival.tally.episodes)
        return proven and contender.fitness > rival.fitness and self._lead(contender) > 0

    def _races_on(self, contender: Candidate) -> bool:
        young = contender.tally.episodes < LONGEST_RACE * self._unit
        return young and self._lead(contender) > self.margin(contender.tally) / 3

    def enter(self, favoured: Iterable[Candidate], others: Iterable[Candidate]) -> None:
        """Takes the children with the largest leads, one for each cell."""
        taken = {cell_at(contender.position, self._archive.grid) for contender in self.contenders}
        self.entrants = []
        for child in (*favoured, *sorted(others, key=self._lead, reverse=True)):
            cell = cell_at(child.position, self._archive.grid)
            if len(self.entrants) < ENTRANTS and cell not in taken and self._lead(child) > 0:
                taken.add(cell)
                self.entrants.append(child)
