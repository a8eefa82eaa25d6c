"""The stored side of the champion's rule: the log of reviews, whose last entry is the champion, and unseen scores.

champion.py has the rule itself. Thin evidence never replaces better evidence, and that is decided here.
"""

import math
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass

from neatscope.runs.schema import marks
from neatscope.tasks.score import Score
from neatscope.tasks.task import COMPILED

# The kinds of review.
PROVISIONAL = "provisional"  # none yet: the method's likeliest finalist stands in
SCHEDULED = "scheduled"  # while the run goes on, at points that its seed decides
CLOSING = "closing"  # at a limit
VERIFY = "verify"

# The purposes of a score.
CHAMPION_SCORE = "held-out"
CELL_SCORE = "verify"

ENOUGH_REFERENCE_EPISODES = 20  # from this many, a score in Gymnasium counts for more than any compiled one


@dataclass(frozen=True)
class Review:
    """Who was chosen, and on what evidence."""

    kind: str
    generation: int  # the last that had been played
    steps: int
    genome: int
    score: Score  # from the episodes that evolved it
    position: tuple[float, float]  # its share of each axis
    choice_reward: float | None  # its mean over the choosing episodes
    choice_episodes: int

    @property
    def evidence(self) -> tuple[int, float]:
        return self.choice_episodes, -math.inf if self.choice_reward is None else self.choice_reward


@dataclass(frozen=True)
class UnseenScore:
    score: Score
    engine: str
    first_seed: int

    @property
    def strength(self) -> tuple[bool, int]:
        episodes = self.score.episodes
        return self.engine != COMPILED and episodes >= ENOUGH_REFERENCE_EPISODES, episodes


_COLUMNS = (
    "kind, generation, steps, genome, reward, deviation, episodes, x_value, y_value, choice_reward, choice_episodes"
)


def read_reviews(connection: sqlite3.Connection) -> list[Review]:
    return [_review(*row) for row in connection.execute(f"SELECT {_COLUMNS} FROM reviews ORDER BY number")]


def last_review(connection: sqlite3.Connection, kind: str | None = None) -> Review | None:
    query = f"SELECT {_COLUMNS} FROM reviews WHERE ?1 IS NULL OR kind = ?1 ORDER BY number DESC LIMIT 1"
    row = connection.execute(query, (kind,)).fetchone()
    return _review(*row) if row else None


def _review(
    kind: str,
    generation: int,
    steps: int,
    genome: int,
    reward: float,
    deviation: float | None,
    episodes: int,
    x: float,
    y: float,
    choice_reward: float | None,
    choice_episodes: int,
) -> Review:
    score = Score(reward, deviation, episodes)
    return Review(kind, generation, steps, genome, score, (x, y), choice_reward, choice_episodes)


def store_review(connection: sqlite3.Connection, review: Review, finalists: Collection[int] = ()) -> None:
    """Makes its genome the champion, unless one that was not among `finalists` has just won on better evidence.

    That can happen when a live run is verified, since the runner and `verify` then hold reviews side by side.
    """
    present = last_review(connection)
    if present and present.kind != PROVISIONAL:
        overtaken = VERIFY in (present.kind, review.kind) and present.genome not in finalists
        if review.kind == PROVISIONAL or (overtaken and present.evidence > review.evidence):
            return
    connection.execute("DELETE FROM reviews WHERE kind = ?", (PROVISIONAL,))
    score = review.score
    connection.execute(
        f"INSERT INTO reviews ({_COLUMNS}) VALUES ({marks(11)})",
        (
            *(review.kind, review.generation, review.steps, review.genome),
            *(score.reward, score.deviation, score.episodes, *review.position),
            *(review.choice_reward, review.choice_episodes),
        ),
    )


def read_score(connection: sqlite3.Connection, genome: int, purpose: str) -> UnseenScore | None:
    query = "SELECT reward, deviation, episodes, engine, first_seed FROM scores WHERE genome = ? AND purpose = ?"
    row = connection.execute(query, (genome, purpose)).fetchone()
    return UnseenScore(Score(*row[:3]), *row[3:]) if row else None


def store_score(
    connection: sqlite3.Connection,
    genome: int,
    purpose: str,
    unseen: UnseenScore,
    position: tuple[float | None, float | None] = (None, None),
) -> None:
    """Keeps one score for each genome and purpose: the strongest, and of equals the latest."""
    stored, score = read_score(connection, genome, purpose), unseen.score
    if stored is None or unseen.strength >= stored.strength:
        connection.execute(
            f"REPLACE INTO scores VALUES ({marks(9)})",
            (
                genome,
                purpose,
                unseen.engine,
                unseen.first_seed,
                score.reward,
                score.deviation,
                score.episodes,
                *position,
            ),
        )


def forget_verification(connection: sqlite3.Connection) -> None:
    """For a study, whose runs must all be judged alike, however often each has been verified on the way."""
    connection.execute("DELETE FROM reviews WHERE kind = ?", (VERIFY,))
    connection.execute("DELETE FROM scores WHERE purpose = ? OR first_seed > 0", (CELL_SCORE,))
    connection.execute("DELETE FROM meta WHERE key = 'verification'")
