"""Reads a run, live or finished. This never runs code that the file names, and needs no heavy library."""

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neatscope.errors import NeatscopeError
from neatscope.runs import control, database
from neatscope.runs.folder import session_name
from neatscope.runs.records import Ancestor, Axis, Elite, Row, Status, share_done, work_done
from neatscope.search.grid import cell_at
from neatscope.tasks.score import Score
from neatscope.tasks.task import Task

if TYPE_CHECKING:
    from neatscope.genomes.network import Floats, Network

RATE_GENERATIONS = 50
PAGE = 5_000  # rows in one read, so that a runner is never kept waiting
LATEST = 2**62

_ROWS = "SELECT g.*, q, live_q, hidden, connections FROM generations g JOIN genomes ON id = genome"
_FACTS = "s.reward, s.deviation, s.episodes, s.engine, born, origin, q, live_q, hidden, connections"
# A champion's own held-out score goes before the one from `verify`, which had a part in choosing it.
_UNSEEN = "LEFT JOIN scores s ON s.genome = id AND purpose = (SELECT min(purpose) FROM scores WHERE genome = id)"
_ELITES = f"""
SELECT id, c.reward, c.deviation, c.episodes, c.x_value, c.y_value, {_FACTS} FROM cells
CROSS JOIN changes c ON c.x = cells.x AND c.y = cells.y AND c.generation =
    (SELECT max(generation) FROM changes WHERE x = cells.x AND y = cells.y AND generation <= ?)
CROSS JOIN genomes ON id = c.genome {_UNSEEN}
"""


class Run:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.name = session_name(self.path)
        database.check_format(self.path)
        with database.transaction(self.path) as connection:
            meta = {key: json.loads(value) for key, value in connection.execute("SELECT key, value FROM meta")}
        self.settings: dict[str, Any] = meta["settings"]
        self.task = Task.from_data(meta["task"])
        self.axes = tuple(Axis(**axis) for axis in meta["axes"])
        self.grid: tuple[int, int] = tuple(self.settings["grid"])
        self.versions: dict[str, str] = meta["versions"]

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def algorithm(self) -> str:
        """`neat`, `paper` or `tuned`."""
        return "neat" if self.settings["method"] == "neat" else str(self.settings["search"])

    @property
    def user_code(self) -> list[str]:
        """What evaluating this run would import, beyond neatscope and Gymnasium."""
        return [name for name in (self.task.env_id, *self.settings["axes"]) if ":" in name]

    def status(self) -> Status:
        owned = control.is_owned(self.path)
        with database.transaction(self.path) as connection:
            progress, champion = (database.read_meta(connection, key) for key in ("progress", "champion"))
            self.settings = database.read_meta(connection, "settings")
            query = f"{_ROWS} ORDER BY generation DESC LIMIT {RATE_GENERATIONS}"
            recent = [Row(*row) for row in connection.execute(query)]
            best = champion and self._describe(connection, *champion)
        state, error = progress["state"], progress["error"]
        if state in ("running", "paused") and not owned and not control.is_owned(self.path):
            state = "crashed"
            error = control.crash_reason(self.path) or "its process was killed, or its machine went down"
        phase = progress["phase"] if state == "running" else ""
        if not recent:
            return Status(state, phase, error, 0, 0, 0, 0.0, 0.0, None, None, 0.0, 0.0, None)
        last = recent[0]
        first = recent[-1] if len(recent) > 1 else last._replace(generation=last.generation - 1, steps=0, seconds=0.0)
        window = max(last.seconds - first.seconds, 1e-9)
        return Status(
            *(state, phase, error, last.generation, last.evaluations, last.steps, last.seconds),
            *(last.coverage, last.qd_score, best, (last.steps - first.steps) / window),
            progress=1.0 if state == "finished" else share_done(last, self.settings),
            seconds_left=self._seconds_left(last, first, window) if state == "running" else None,
        )

    def _seconds_left(self, last: Row, first: Row, window: float) -> float:
        """At the recent pace."""
        recent = {
            "generations": last.generation - first.generation,
            "steps": last.steps - first.steps,
            "minutes": window / 60,
        }
        done = work_done(last)
        return min(max(limit - done[key], 0) / recent[key] * window for key in done if (limit := self.settings[key]))

    def best(self) -> Elite:
        """The champion."""
        if best := self.status().best:
            return best
        raise NeatscopeError(f"{self.name} has no elite yet; wait for its first generation")

    def elites(self, generation: int | None = None) -> dict[tuple[int, int], Elite]:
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
            row = connection.execute(f"{_ELITES} WHERE cells.x = ? AND cells.y = ?", (LATEST, x, y)).fetchone()
        if row is None:
            raise NeatscopeError(f"cell {x},{y} of {self.name} is empty; `neatscope watch` shows the filled ones")
        return self._elite(row)

    def leader(self, generation: int) -> Elite:
        """The best genome of a generation."""
        if not (rows := self.rows([generation])):
            raise NeatscopeError(f"{self.name} has no generation {generation}; it is at {self.status().generation}")
        with database.transaction(self.path) as connection:
            return self._describe(
                connection, rows[0].genome, rows[0].reward, rows[0].deviation, rows[0].episodes, None, None
            )

    def _describe(self, connection: sqlite3.Connection, genome: int, *standing: Any) -> Elite:
        facts = connection.execute(f"SELECT {_FACTS} FROM genomes {_UNSEEN} WHERE id = ?", (genome,)).fetchone()
        return self._elite((genome, *standing, *facts))

    def _elite(self, row: tuple[Any, ...]) -> Elite:
        position = None if row[4] is None else row[4:6]
        held_out = None if row[6] is None else Score(*row[6:9])
        return Elite(
            self, row[0], position and cell_at(position, self.grid), position, Score(*row[1:4]), held_out, *row[9:]
        )

    def network(self, genome: int) -> "Network":
        from neatscope.genomes.packing import unpack

        with database.transaction(self.path) as connection:
            return unpack(connection.execute("SELECT network FROM genomes WHERE id = ?", (genome,)).fetchone()[0])

    def ancestry(self, genome: int, limit: int = 200) -> list[Ancestor]:
        """The genome, and then its stored ancestors, the latest first."""
        query = f"""
            WITH RECURSIVE line(key, depth) AS (
                SELECT ?, 0 UNION ALL SELECT parent, depth + 1 FROM genomes JOIN line ON id = key LIMIT ?
            ) SELECT {", ".join(Ancestor._fields)} FROM line JOIN genomes ON id = key ORDER BY depth"""
        with database.transaction(self.path) as connection:
            return [Ancestor(*row) for row in connection.execute(query, (genome, limit))]

    @property
    def first_generation(self) -> int:
        """MAP-Elites' random start is its generation 0."""
        return 1 if self.algorithm == "neat" else 0

    def rows(self, generations: Iterable[int]) -> list[Row]:
        wanted = list(generations)
        rows: list[Row] = []
        query = f"{_ROWS} WHERE generation IN (SELECT value FROM json_each(?)) ORDER BY generation"
        for start in range(0, len(wanted), PAGE):
            with database.transaction(self.path) as connection:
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
        """From `verify` alone, by genome, so all are on the same episodes. `Elite.held_out` may be a champion's own."""
        with database.transaction(self.path) as connection:
            return dict(connection.execute("SELECT genome, reward FROM scores WHERE purpose = 'verify'"))

    def history(self) -> dict[str, "Floats"]:
        """An array for each field of `Row`, with NaN where a field does not apply."""
        import numpy as np

        table = np.array(self.all_rows(), float).reshape(-1, len(Row._fields))
        return dict(zip(Row._fields, table.T, strict=True))

    def archive(self, generation: int | None = None) -> dict[str, "Floats"]:
        """Arrays indexed `[x, y]`, with NaN in empty cells."""
        import numpy as np

        facts = ("q", "live_q", "hidden", "connections", "born")
        names = ("reward", "error", "episodes", "held_out", "verified", *facts)
        table, verified = np.full((*self.grid, len(names)), np.nan), self.verified_rewards()
        for cell, elite in self.elites(generation).items():
            stored = elite.reward, elite.score.error, elite.score.episodes
            unseen = elite.held_out and elite.held_out.reward, verified.get(elite.id)
            table[cell] = np.array([*stored, *unseen, *(getattr(elite, name) for name in facts)], float)
        return {name: table[..., layer] for layer, name in enumerate(names)}
