"""The champion's rule, for every method and for `verify`.

A review takes some finalists, and the winners of earlier reviews. It chooses one on unseen episodes, and scores that
one on others. Evolution sees neither set. A task without noise needs no episodes: its best fitness is the champion.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from neatscope.engines.engine import Engine, Trial
from neatscope.genomes.network import Network
from neatscope.runs.reviews import ENOUGH_REFERENCE_EPISODES, Review, UnseenScore
from neatscope.search.archive import Candidate
from neatscope.search.seeds import choosing_seeds
from neatscope.tasks.score import Score
from neatscope.tasks.task import COMPILED

COMPILED_EPISODES = 100


@dataclass(frozen=True)
class Finalist:
    genome: int
    network: Network
    score: Score  # from the episodes that evolved it
    position: tuple[float, float]

    @staticmethod
    def of(candidate: Candidate) -> "Finalist":
        individual = candidate.individual
        return Finalist(individual.id, individual.network, candidate.tally.score, candidate.position)

    def review(self, kind: str, generation: int, steps: int, reward: float | None = None, episodes: int = 0) -> Review:
        return Review(kind, generation, steps, self.genome, self.score, self.position, reward, episodes)


class Referee:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._choice_rewards: dict[tuple[int, int], float] = {}  # by genome and episodes; the seeds never change
        self.episodes = COMPILED_EPISODES if engine.name == COMPILED else ENOUGH_REFERENCE_EPISODES

    def choose(
        self, finalists: Sequence[Finalist], kind: str, generation: int, steps: int, least_episodes: int = 0
    ) -> Review:
        """A tie goes to the first. Of two entries for one genome, the later has the fresher score.

        `least_episodes` must cover those on which any of them was chosen before, so that evidence never thins.
        """
        entrants = list({finalist.genome: finalist for finalist in finalists}.values())
        if not self._engine.task.noisy:
            best = max(entrants, key=lambda entrant: entrant.score.reward)
            return best.review(kind, generation, steps, best.score.reward)
        episodes = max(self.episodes, least_episodes)
        unplayed = [entrant for entrant in entrants if (entrant.genome, episodes) not in self._choice_rewards]
        results = self._engine.evaluate([Trial(entrant.network, choosing_seeds(episodes)) for entrant in unplayed])
        for entrant, played in zip(unplayed, results, strict=True):
            tally = played.tally()
            self._choice_rewards[entrant.genome, episodes] = tally.reward if tally.finite else -math.inf
        best = max(entrants, key=lambda entrant: self._choice_rewards[entrant.genome, episodes])
        reward = self._choice_rewards[best.genome, episodes]
        return best.review(kind, generation, steps, reward if math.isfinite(reward) else None, episodes)

    def score(self, network: Network, first_seed: int = 0) -> UnseenScore | None:
        """None for a task without noise, or if an episode gave no number."""
        if not self._engine.task.noisy:
            return None
        (played,) = self._engine.evaluate([Trial(network, range(first_seed, first_seed + self.episodes))])
        tally = played.tally()
        return UnseenScore(tally.score, self._engine.name, first_seed) if tally.finite else None
