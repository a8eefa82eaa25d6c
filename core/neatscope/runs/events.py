"""What has happened in a run, and whether it is still improving. Only the standard library is needed."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from neatscope.runs import database
from neatscope.runs.reader import PAGE, Run
from neatscope.runs.records import Elite, Row
from neatscope.tasks.score import Score

RECENT = 0.25  # the last share of a run's steps, over which its gains are measured
WINDOW = 0.1  # the share of the steps over which a measure is averaged, at each end of that
BRISK = 0.01  # a recent gain, as a share of the whole run's, from which a measure is improving
SLOW = 0.001  # and from which it is creeping up
LEAST_ROWS = 8  # to judge from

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
    generation: int
    steps: int
    seconds: float
    genome: int
    origin: str  # what made that genome
    reward: float
    cells: tuple[tuple[int, int], ...] = ()  # filled for the first time, the genome's first; none for a new leader


class EventLog:
    """New leaders and newly filled cells, the oldest first. `update` reads only what has been added."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._events: list[Event] = []
        self._read_up_to = -1
        self._leaders: set[int] = set()
        self._record = -math.inf

    def update(self, last_generation: int) -> list[Event]:
        while self._read_up_to < last_generation:
            span = self._read_up_to + 1, min(self._read_up_to + PAGE, last_generation)
            with database.history(self._run.path) as connection:
                leaders = [Event(*row) for row in connection.execute(_LEADERS, span)]
                first_in_cells = connection.execute(_FIRST_IN_CELLS, span).fetchall()
            filled: dict[int, Event] = {}
            for *facts, x, y in first_in_cells:
                event = filled.get(facts[0]) or Event(*facts)
                filled[event.generation] = event._replace(cells=(*event.cells, (x, y)))
            self._events += sorted([*filled.values(), *self._news(leaders)], key=lambda event: event.generation)
            self._read_up_to = span[1]
        return list(self._events)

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
    """The elite and then its ancestors, each with its last stored score.

    One that never held a cell or led a generation has none: its score is NaN, of no episodes.
    """
    ancestors = run.ancestry(elite.id)[1:]
    genomes, scores = json.dumps([ancestor.id for ancestor in ancestors]), {}
    for table in ("generations", "changes"):
        with database.history(run.path) as connection:
            for genome, *score in connection.execute(_LAST_SCORES.format(table=table), (genomes,)):
                scores[genome] = run.task.stated(Score(*score))
    off_the_map = replace(
        elite, cell=None, holds_cell=False, shares=None, held_out=None, held_out_engine=None, live_chance=None
    )
    unscored = Score(math.nan, None, 0)
    return [elite, *(replace(off_the_map, **one._asdict(), score=scores.get(one.id, unscored)) for one in ancestors)]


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
    error = math.sqrt(sum(statistics.variance(values) / len(values) for values in windows if len(values) > 1))
    share = (now - before) / max(now - known[0][1], now - before) if now - before > 2 * error else 0.0
    return Gain(before, now, "improving" if share >= BRISK else "creeping" if share >= SLOW else "level")
