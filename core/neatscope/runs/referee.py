"""Chooses a run's champion on one set of unseen episodes, and scores it on another. Selection sees neither."""

import math
from collections.abc import Sequence

from neatscope.engines.engine import Engine, Trial
from neatscope.genomes.network import Network
from neatscope.runs.writer import Writer
from neatscope.search.archive import Candidate
from neatscope.search.base import Search
from neatscope.search.seeds import choosing_seeds, held_out_seeds

EPISODES = {"compiled": 100, "gymnasium": 20}
SHARE_OF_STEPS = 0.02  # for reviews while the run goes on


def choose_best(engine: Engine, networks: Sequence[Network], seeds: Sequence[int]) -> tuple[int, float]:
    """The position and mean reward of the network that does best on `seeds`."""
    rewards = [played.tally().reward for played in engine.evaluate([Trial(network, seeds) for network in networks])]
    best = max(range(len(rewards)), key=lambda i: -math.inf if math.isnan(rewards[i]) else rewards[i])
    return best, rewards[best]


class Referee:
    def __init__(self, search: Search, engine: Engine, writer: Writer) -> None:
        self._search, self._engine, self._writer = search, engine, writer
        self._chosen: Candidate | None = None
        self._scored: int | None = None
        self._reviewed_at = search.steps

    def champion(self) -> Candidate | None:
        """Where there is a choice to make, it is that of the last review."""
        if not self._search.archive.cells:
            return None
        finalists = self._search.finalists()
        return self._chosen if self._chosen and len(finalists) > 1 else finalists[0]

    def choose(self) -> float:
        """Returns the chosen one's reward."""
        finalists, seeds = self._search.finalists(), choosing_seeds(EPISODES[self._engine.name])
        best, reward = choose_best(self._engine, [finalist.individual.network for finalist in finalists], seeds)
        self._chosen = finalists[best]
        return reward

    def review_if_due(self) -> None:
        finalists = self._search.finalists()
        steps = EPISODES[self._engine.name] * sum(finalist.tally.steps for finalist in finalists)
        if (self._search.steps - self._reviewed_at) * SHARE_OF_STEPS > steps:
            self.review()

    def review(self) -> None:
        if len(self._search.finalists()) > 1:
            self.choose()
        if (champion := self.champion()) and champion.individual.id != self._scored:
            trial = Trial(champion.individual.network, held_out_seeds(EPISODES[self._engine.name]))
            score = self._engine.evaluate([trial])[0].tally().score
            if math.isfinite(score.reward):
                self._writer.record_held_out(champion.individual.id, self._engine.name, score)
            self._scored = champion.individual.id
        self._reviewed_at = self._search.steps
