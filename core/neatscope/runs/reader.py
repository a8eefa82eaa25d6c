"""Reads what a run has found, live or finished. This runs no code that the file names, and needs no heavy library."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from neatscope.errors import NeatscopeError
from neatscope.runs import control, database
from neatscope.runs.records import Ancestor, ChanceLevel, Elite, Row, Status, share_done, work_done
from neatscope.runs.reviews import CELL_SCORE, CHAMPION_SCORE, Review, last_review, read_reviews
from neatscope.runs.run_file import RunFile
from neatscope.search.grid import Cell, cell_at
from neatscope.tasks.score import Score

if TYPE_CHECKING:
    from neatscope.genomes.network import Floats

RATE_GENERATIONS = 50  # the recent ones, which give the pace
PAGE = 5_000  # rows in one read, so that a runner is never kept waiting
LATEST = 2**62  # a generation after all others

_ROWS = "SELECT g.*, q, live_q, hidden, connections FROM generations g JOIN genomes ON id = genome"
# What `Run._elite` takes after a genome's score and place.
_FACTS = (
    "id, born, origin, q, live_q, hidden, connections, "
    "unseen.reward, unseen.deviation, unseen.episodes, unseen.engine, chance.mean, chance.deviation, chance.z"
)
# A champion's own score goes before its score as a cell, which had a part in choosing it.
_JOIN_FACTS = f"""
LEFT JOIN scores unseen ON unseen.genome = id AND unseen.purpose = coalesce(
    (SELECT purpose FROM scores WHERE genome = id AND purpose = '{CHAMPION_SCORE}'), '{CELL_SCORE}')
LEFT JOIN chance ON chance.genome = id
"""
_ELITES = f"""
SELECT c.reward, c.deviation, c.episodes, c.x_value, c.y_value, {_FACTS} FROM cells
CROSS JOIN changes c ON c.x = cells.x AND c.y = cells.y AND c.generation =
    (SELECT max(generation) FROM changes WHERE x = cells.x AND y = cells.y AND generation <= ?)
CROSS JOIN genomes ON id = c.genome {_JOIN_FACTS}
"""
_IN_CELL = f"{_ELITES} WHERE cells.x = ? AND cells.y = ?"


class Run(RunFile):
    def status(self) -> Status:
        owned = control.is_owned(self.path)
        with database.transaction(self.path) as connection, database.expecting_whole(self.path):
            progress = database.read_meta(connection, "progress")
            state, phase, error = str(progress["state"]), progress["phase"], progress["error"]
            if (settings := database.read_meta(connection, "settings")) != self.settings:  # It has been extended.
                self.plan = self.plan.with_settings(**settings)
            notices = (*self.plan.notices, *progress.get("notices", ()))
            query = f"{_ROWS} ORDER BY generation DESC LIMIT {RATE_GENERATIONS}"
            recent = [Row(*row) for row in connection.execute(query)]
            best = self._champion(connection)
        if state in ("running", "paused") and not owned and not control.is_owned(self.path):
            state = "crashed"
            error = control.crash_reason(self.path) or "its process was killed, or its machine went down"
        if state != "running":
            phase = ""
        if not recent:
            return Status(state, phase, error, 0, 0, 0, 0.0, 0.0, None, None, 0.0, 0.0, None, notices)
        last = recent[0]
        first = recent[-1] if len(recent) > 1 else last._replace(generation=last.generation - 1, steps=0, seconds=0.0)
        window = max(last.seconds - first.seconds, 1e-9)
        return Status(
            state=state,
            phase=phase,
            error=error,
            generation=last.generation,
            evaluations=last.evaluations,
            steps=last.steps,
            seconds=last.seconds,
            coverage=last.coverage,
            qd_score=last.qd_score,
            best=best,
            steps_per_second=(last.steps - first.steps) / window,
            progress=1.0 if state == "finished" else share_done(last, self.settings),
            seconds_left=self._seconds_left(last, first, window) if state == "running" else None,
            notices=notices,
        )

    def _seconds_left(self, last: Row, first: Row, window: float) -> float | None:
        """At the recent pace."""
        recent = {
            "generations": last.generation - first.generation,
            "steps": last.steps - first.steps,
            "minutes": window / 60,
        }
        done = work_done(last)
        limits = {key: limit for key, limit in self.plan.limits.items() if limit and recent[key]}
        return min((max(limit - done[key], 0) / recent[key] * window for key, limit in limits.items()), default=None)

    def best(self) -> Elite:
        """The champion: the winner of the last review."""
        with database.transaction(self.path) as connection:
            if best := self._champion(connection):
                return best
        raise NeatscopeError(f"{self.name} has no elite yet; wait for its first generation")

    def _champion(self, connection: sqlite3.Connection) -> Elite | None:
        """If it is still on the map, its score and cell are those that it has there now."""
        if (review := last_review(connection)) is None:
            return None
        row = connection.execute(_IN_CELL, (LATEST, *cell_at(review.position, self.grid))).fetchone()
        if row is None or self._elite(row).id != review.genome:
            row = connection.execute(f"{_ELITES} WHERE id = ?", (LATEST, review.genome)).fetchone()
        return self._elite(row) if row else self._off_the_map(connection, review.genome, review.score, review.position)

    def reviews(self) -> list[Review]:
        """Each time that the champion was chosen, the earliest first."""
        with database.transaction(self.path) as connection:
            return read_reviews(connection)

    def elites(self, generation: int | None = None) -> dict[Cell, Elite]:
        """The map, now or as it was after a generation."""
        with database.transaction(self.path) as connection:
            rows = connection.execute(_ELITES, (LATEST if generation is None else generation,)).fetchall()
        return {elite.cell: elite for elite in map(self._elite, rows) if elite.cell}

    def elite(self, x: int, y: int) -> Elite:
        """Cells count from 0,0 at the bottom left."""
        if not (0 <= x < self.grid[0] and 0 <= y < self.grid[1]):
            raise NeatscopeError(
                f"cell {x},{y} is off the grid, which goes from 0,0 to {self.grid[0] - 1},{self.grid[1] - 1}"
            )
        with database.transaction(self.path) as connection:
            row = connection.execute(_IN_CELL, (LATEST, x, y)).fetchone()
        if row is None:
            raise NeatscopeError(f"cell {x},{y} of {self.name} is empty; `neatscope watch` shows the filled ones")
        return self._elite(row)

    def leader(self, generation: int) -> Elite:
        """The best genome of a generation."""
        if not (rows := self.rows([generation])):
            raise NeatscopeError(f"{self.name} has no generation {generation}; it is at {self.status().generation}")
        (row,) = rows
        with database.transaction(self.path) as connection:
            return self._off_the_map(connection, row.genome, Score(row.reward, row.deviation, row.episodes), None)

    def _off_the_map(
        self, connection: sqlite3.Connection, genome: int, score: Score, shares: tuple[float, float] | None
    ) -> Elite:
        facts = connection.execute(f"SELECT {_FACTS} FROM genomes {_JOIN_FACTS} WHERE id = ?", (genome,)).fetchone()
        standing = score.reward, score.deviation, score.episodes, *(shares or (None, None))
        return self._elite((*standing, *facts), holds_cell=False)

    def _elite(self, row: tuple[Any, ...], *, holds_cell: bool = True) -> Elite:
        score, (x, y), facts, unseen, engine, chance = row[:3], row[3:5], row[5:12], row[12:15], row[15], row[16:]
        genome, born, origin, q, live_q, hidden, connections = facts
        has_unseen = engine is not None and self.task.noisy
        return Elite(
            run=self,
            id=genome,
            cell=None if x is None else cell_at((x, y), self.grid),
            holds_cell=holds_cell,
            shares=None if x is None else (x, y),
            score=self.task.stated(Score(*score)),
            held_out=Score(*unseen) if has_unseen else None,
            held_out_engine=engine if has_unseen else None,
            born=born,
            origin=origin,
            q=q,
            live_q=live_q,
            hidden=hidden,
            connections=connections,
            live_chance=None if chance[0] is None else ChanceLevel(*chance),
        )

    def ancestry(self, genome: int, limit: int = 200) -> list[Ancestor]:
        """The genome, and then its stored ancestors, the latest first."""
        query = f"""
            WITH RECURSIVE line(key, depth) AS (
                SELECT ?, 0 UNION ALL SELECT parent, depth + 1 FROM genomes JOIN line ON id = key LIMIT ?
            ) SELECT {", ".join(Ancestor._fields)} FROM line JOIN genomes ON id = key ORDER BY depth"""
        with database.history(self.path) as connection:
            return [Ancestor(*row) for row in connection.execute(query, (genome, limit))]

    def rows(self, generations: Iterable[int]) -> list[Row]:
        wanted = list(generations)
        rows: list[Row] = []
        query = f"{_ROWS} WHERE generation IN (SELECT value FROM json_each(?)) ORDER BY generation"
        for start in range(0, len(wanted), PAGE):
            with database.history(self.path) as connection:
                found = connection.execute(query, (json.dumps(wanted[start : start + PAGE]),)).fetchall()
            rows += map(Row._make, found)
        return rows

    def all_rows(self) -> list[Row]:
        return self.rows(range(self.status().generation + 1))

    def spaced_rows(self, count: int, last: int) -> list[Row]:
        """At most `count` generations, evenly spaced up to `last`."""
        first = self.first_generation
        return self.rows({first + round(i * (last - first) / max(count - 1, 1)) for i in range(count)})

    def verification(self) -> dict[str, Any] | None:
        """What `verify` last found."""
        with database.transaction(self.path) as connection:
            found: dict[str, Any] | None = database.read_meta(connection, "verification")
        return found

    def verified_rewards(self) -> dict[int, float]:
        """The cells' scores from `verify`, by genome. `Elite.held_out` may instead be a champion's own."""
        with database.transaction(self.path) as connection:
            return dict(connection.execute("SELECT genome, reward FROM scores WHERE purpose = ?", (CELL_SCORE,)))

    def store_chances(self, levels: Mapping[int, ChanceLevel]) -> None:
        """By genome. Raises `ReadOnlyError` where the run cannot be written, or has an older format."""
        database.refuse_to_migrate(self.path)
        with database.transaction(self.path, write=True) as connection:
            connection.executemany(
                "REPLACE INTO chance VALUES (?, ?, ?, ?)", [(key, *one) for key, one in levels.items()]
            )

    def history(self) -> dict[str, "Floats"]:
        """An array for each field of `Row`, with NaN where a field does not apply."""
        import numpy as np

        table = np.array(self.all_rows(), float).reshape(-1, len(Row._fields))
        return dict(zip(Row._fields, table.T, strict=True))

    def archive(self, generation: int | None = None) -> dict[str, "Floats"]:
        """Arrays indexed `[x, y]`, with NaN in empty cells."""
        import numpy as np

        facts = ("q", "live_q", "live_z", "hidden", "connections", "born")
        names = ("reward", "error", "episodes", "held_out", "verified", *facts)
        table, verified = np.full((*self.grid, len(names)), np.nan), self.verified_rewards()
        for cell, elite in self.elites(generation).items():
            stored = elite.reward, elite.score.error, elite.score.episodes
            unseen = elite.held_out and elite.held_out.reward, verified.get(elite.id)
            table[cell] = np.array([*stored, *unseen, *(getattr(elite, name) for name in facts)], float)
        return {name: table[..., layer] for layer, name in enumerate(names)}
