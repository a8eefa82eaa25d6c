"""What has happened in a run, and whether it is still improving. Only the standard library is needed."""

import itertools
import json
import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from neatscope.runs import database
from neatscope.runs.reader import PAGE, Run
from neatscope.runs.records import Ancestor, Elite, Row
from neatscope.runs.reviews import PROVISIONAL
from neatscope.tasks.score import Score

RECENT = 0.25  # the last share of a run's steps, over which its gains are measured
WINDOW = 0.1  # the share of the steps over which a measure is averaged, at each end of that
BRISK = 0.01  # a recent gain, as a share of the whole run's, from which a measure is improving
SLOW = 0.001  # and from which it is creeping up
LEAST_ROWS = 8  # to judge from

Kind = Literal["leader", "champion", "cells"]
Pace = Literal["improving", "creeping", "level"]

_LEADERS = """
SELECT generation, steps, seconds, genome, origin, reward FROM generations JOIN genomes ON id = genome
WHERE generation IN (SELECT min(generation) FROM generations WHERE generation BETWEEN ? AND ? GROUP BY genome)
ORDER BY generation
"""
_FIRST_IN_CELLS = """
SELECT c.generation, steps, seconds, c.genome, origin, c.reward, c.x, c.y FROM cells
CROSS JOIN changes c ON c.x = cells.x AND c.y = cells.y
    AND c.generation = (SELECT min(generation) FROM changes WHERE x = cells.x AND y = cells.y)
CROSS JOIN genomes ON id = c.genome
CROSS JOIN generations g ON g.generation = c.generation
WHERE c.generation BETWEEN ? AND ? ORDER BY c.reward DESC
"""
_LAST_SCORES = """
SELECT genome, reward, deviation, episodes FROM {table} WHERE genome IN (SELECT value FROM json_each(?))
ORDER BY generation
"""


class Event(NamedTuple):
    kind: Kind  # what is new
    generation: int
    steps: int
    seconds: float
    genome: int
    origin: str  # what made that genome
    reward: float
    cells: tuple[tuple[int, int], ...] = ()  # filled for the first time, the genome's first


class EventLog:
    """New leaders, champions and cells, the oldest first. `update` reads only what has been added."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._events: list[Event] = []
        self._champions: dict[tuple[int, int], Event] = {}  # by generation and genome
        self._read_up_to = -1
        self._leaders: set[int] = set()
        self._record = -math.inf

    def update(self, last_generation: int) -> list[Event]:
        while self._read_up_to < last_generation:
            span = self._read_up_to + 1, min(self._read_up_to + PAGE, last_generation)
            with database.history(self._run.path) as connection:
                leaders = [Event("leader", *row) for row in connection.execute(_LEADERS, span)]
                first_in_cells = connection.execute(_FIRST_IN_CELLS, span).fetchall()
            filled: dict[int, Event] = {}
            for *facts, x, y in first_in_cells:
                event = filled.get(facts[0]) or Event("cells", *facts)
                filled[event.generation] = event._replace(cells=(*event.cells, (x, y)))
            self._events += [*filled.values(), *self._news(leaders)]
            self._read_up_to = span[1]
        return sorted([*self._events, *self._new_champions()], key=lambda event: event.generation)

    def _new_champions(self) -> list[Event]:
        reviews = (review for review in self._run.reviews() if review.kind != PROVISIONAL)
        for _, (review, *_) in itertools.groupby(reviews, lambda review: review.genome):
            if (key := (review.generation, review.genome)) not in self._champions:
                for row in self._run.rows([review.generation]):
                    origin = self._run.ancestry(review.genome, 1)[0].origin
                    when = row.generation, row.steps, row.seconds
                    self._champions[key] = Event("champion", *when, review.genome, origin, review.score.reward)
        return list(self._champions.values())

    def _news(self, leaders: Sequence[Event]) -> list[Event]:
        """A method that keeps no map has another leader in each generation, so there only a record is news."""
        news = []
        for leader in leaders:
            if leader.genome not in self._leaders and (self._run.method.keeps_map or leader.reward > self._record):
                news.append(leader)
                self._leaders.add(leader.genome)
                self._record = max(self._record, leader.reward)
        return news


def lineage(run: Run, elite: Elite) -> list[Elite]:
    """The elite and then its ancestors."""
    return [elite, *_as_elites(run, run.ancestry(elite.id)[1:])]


def elite_of(run: Run, event: Event) -> Elite:
    """As it stands now if it is still the champion or on the map."""
    standing = (elite for elite in (run.best(), *run.elites().values()) if elite.id == event.genome)
    return next(standing, None) or _as_elites(run, run.ancestry(event.genome, 1))[0]


def _as_elites(run: Run, genomes: Sequence[Ancestor]) -> list[Elite]:
    """Each with its last stored score. One that never held a cell or led has none: NaN, of no episodes."""
    ids, scores = json.dumps([genome.id for genome in genomes]), {}
    for table in ("generations", "changes"):
        with database.history(run.path) as connection:
            for genome, *score in connection.execute(_LAST_SCORES.format(table=table), (ids,)):
                scores[genome] = run.task.stated(Score(*score))
    return [
        Elite(
            run=run,
            cell=None,
            holds_cell=False,
            shares=None,
            score=scores.get(genome.id, Score(math.nan, None, 0)),
            held_out=None,
            held_out_engine=None,
            live_chance=None,
            **genome._asdict(),
        )
        for genome in genomes
    ]


class Gain(NamedTuple):
    """What a measure gained over the last quarter of a run's steps."""

    before: float
    now: float
    pace: Pace


def recent_gain(rows: Sequence[Row], field: str) -> Gain | None:
    """`rows` are spread over the whole run. None if they are too few, or the run has no such measure.

    A gain counts only beyond twice its standard error, so that a noisy measure does not pass for a rising one.
    """
    known = [(row.steps, value) for row in rows if (value := getattr(row, field)) is not None]
    if len(known) < LEAST_ROWS:
        return None

    def window(end: float) -> list[float]:
        """At least the last two values up to `end`, unless there is only one."""
        earlier = [(steps, value) for steps, value in known if steps <= end] or known[:1]
        inside = sum(steps >= end - WINDOW * total for steps, _ in earlier)
        return [value for _, value in earlier[-max(inside, 2) :]]

    total = known[-1][0]
    windows = window((1 - RECENT) * total), window(total)
    before, now = map(statistics.fmean, windows)
    # Noise shows in the falls from one value to the next, whose mean square is its variance. A leap up is no noise.
    recent = [value for _, value in known[-max(round((RECENT + WINDOW) * len(known)), LEAST_ROWS) :]]
    variance = statistics.fmean(min(later - earlier, 0.0) ** 2 for earlier, later in itertools.pairwise(recent))
    error = math.sqrt(sum(variance / len(values) for values in windows))
    share = (now - before) / max(now - known[0][1], now - before) if now - before > 2 * error else 0.0
    return Gain(before, now, "improving" if share >= BRISK else "creeping" if share >= SLOW else "level")
