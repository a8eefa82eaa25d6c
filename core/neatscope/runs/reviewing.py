"""When a run holds its reviews, and who takes part.

A review's winner defends its title in later ones, as does the winner of `verify`. The winner of a closing review
does not: where a run happened to end must not change the champion of its extension.
"""

from contextlib import suppress

from neatscope.engines.engine import Engine
from neatscope.runs import database
from neatscope.runs.champion import Finalist, Referee
from neatscope.runs.reviews import CHAMPION_SCORE, CLOSING, PROVISIONAL, SCHEDULED, VERIFY, Review, last_review
from neatscope.runs.writer import PATIENCE_SECONDS, Writer
from neatscope.search.method import Method

SHARE_OF_STEPS = 0.02  # that scheduled reviews may take


class Reviewer:
    def __init__(self, method: Method, engine: Engine, writer: Writer) -> None:
        self._method, self._writer, self._referee = method, writer, Referee(engine)
        with database.transaction(writer.path) as connection:
            self._latest = last_review(connection)
            self._title_holders = {kind: last_review(connection, kind) for kind in (SCHEDULED, VERIFY)}
            query = "SELECT genome FROM scores WHERE purpose = ?"
            self._scored = {genome for (genome,) in connection.execute(query, (CHAMPION_SCORE,))}
        self._winners: dict[int, Finalist] = {}

    def stand_in(self) -> None:
        """Until the first review, the method's likeliest finalist is the champion."""
        if self._method.archive.cells and (self._latest is None or self._latest.kind == PROVISIONAL):
            likeliest = self._method.finalists()[0]
            self._writer.keep([likeliest.individual])
            self._writer.record_review(Finalist.of(likeliest).review(PROVISIONAL, *self._point()))

    def review_if_due(self) -> None:
        method, previous = self._method, self._title_holders[SCHEDULED]
        if not method.archive.cells:
            return
        cost = self._referee.episodes * sum(one.tally.steps for one in method.finalists()) if method.task.noisy else 0
        if (method.steps - (previous.steps if previous else 0)) * SHARE_OF_STEPS > cost:
            self._title_holders[SCHEDULED] = self._hold(SCHEDULED)

    def close(self) -> None:
        """A run that has done nothing since its last review keeps its champion."""
        latest = self._latest
        if latest is None or latest.kind == PROVISIONAL or latest.generation != self._point()[0]:
            self._hold(CLOSING)

    def champion_reaches(self, reward: float) -> bool:
        return self._hold(CLOSING).evidence[1] >= reward

    def _point(self) -> tuple[int, int]:
        return self._method.generation - 1, self._method.steps

    def _hold(self, kind: str) -> Review:
        holders = [] if self._method.settings.drift else self._read_title_holders()
        candidates = self._method.finalists()
        finalists = [*(self._finalist(holder) for holder in holders), *map(Finalist.of, candidates)]
        least_episodes = max((holder.choice_episodes for holder in holders), default=0)
        review = self._referee.choose(finalists, kind, *self._point(), least_episodes)
        winner = self._winners[review.genome] = next(one for one in finalists if one.genome == review.genome)
        unseen = None if review.genome in self._scored else self._referee.score(winner.network)

        # Nothing is recorded until all its episodes are played, since the run may be stopped among them.
        self._writer.keep(one.individual for one in candidates if one.individual.id == review.genome)
        if unseen:
            self._writer.record_score(review.genome, unseen)
        self._scored.add(review.genome)
        if self._method.task.noisy or self._latest is None or self._latest.genome != review.genome:
            self._writer.record_review(review, [one.genome for one in finalists])
        self._latest = review
        return review

    def _read_title_holders(self) -> list[Review]:
        if self._method.task.noisy:
            busy = suppress(database.BusyError)  # It can wait for the next review.
            with busy, database.transaction(self._writer.path, patience=PATIENCE_SECONDS) as connection:
                self._title_holders[VERIFY] = last_review(connection, VERIFY)
        return [holder for holder in self._title_holders.values() if holder]

    def _finalist(self, review: Review) -> Finalist:
        known = self._winners.get(review.genome)
        network = known.network if known else self._writer.run.network(review.genome)
        return Finalist(review.genome, network, review.score, review.position)
