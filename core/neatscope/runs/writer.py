"""Writes a run. Generations are held in memory, and saved together with the state that follows them."""

import sqlite3
import time
from collections.abc import Iterable
from dataclasses import asdict, astuple
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from neatscope.genomes.packing import pack, unpack
from neatscope.modularity.measures import live_partition, partition
from neatscope.runs import database, state_codec
from neatscope.search.archive import Candidate, Individual
from neatscope.search.base import Generation
from neatscope.settings import Plan, validate_settings
from neatscope.tasks.descriptors import find_descriptor
from neatscope.tasks.score import Score
from neatscope.tasks.task import Task

LIBRARIES = ("neatscope", "neat-python", "gymnasium", "numpy", "numba", "cmaes", "networkx")
STARTING = {"state": "running", "phase": "starting", "error": ""}


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def plan_data(plan: Plan) -> dict[str, Any]:
    return {"settings": plan.settings.model_dump(mode="json"), "task": asdict(plan.task), "neat": plan.neat}


def plan_from_data(data: dict[str, Any]) -> Plan:
    return Plan(validate_settings(data["settings"]), Task.from_data(data["task"]), data["neat"])


def create_run(path: Path, plan: Plan) -> None:
    axes = [find_descriptor(name, plan.task) for name in plan.settings.axes or ()]
    meta = {
        "axes": [{"name": axis.name, "label": axis.label, "top": axis.top} for axis in axes],
        "versions": library_versions(),
        "created": time.time(),
        "progress": STARTING,
    }
    database.create(path, plan_data(plan) | meta)


def store_score(
    connection: sqlite3.Connection,
    genome: int,
    purpose: str,
    engine: str,
    first_seed: int,
    score: Score,
    position: tuple[float | None, float | None] = (None, None),
) -> None:
    """Keeps one score for each genome and purpose. Gymnasium's is never replaced by the compiled engine's."""
    connection.execute(
        "REPLACE INTO scores SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9 WHERE ?2 = 'verify' OR ?3 = 'gymnasium' "
        "OR NOT EXISTS (SELECT 1 FROM scores WHERE genome = ?1 AND purpose = ?2 AND engine = 'gymnasium')",
        (genome, purpose, engine, first_seed, *astuple(score), *position),
    )


def store_champion(connection: sqlite3.Connection, genome: int, score: Score, position: tuple[float, float]) -> None:
    database.write_meta(connection, {"champion": [genome, *astuple(score), *position]})


def _score_columns(candidate: Candidate) -> tuple[Any, ...]:
    score = candidate.tally.score
    return candidate.individual.id, score.reward, score.deviation, score.episodes


class Writer:
    """Genomes that ever led or held a cell stay for good. Those that only the state needs have no Q, and pass."""

    seconds: float
    fitness: float | None  # of the latest generation's leader

    def __init__(self, path: Path) -> None:
        self.path = path
        with database.transaction(path) as connection:
            self.plan = plan_from_data(
                {key: database.read_meta(connection, key) for key in ("settings", "task", "neat")}
            )
            latest = connection.execute("SELECT seconds, fitness FROM generations ORDER BY generation DESC LIMIT 1")
            self.seconds, self.fitness = latest.fetchone() or (0.0, None)
            self._lasting = {key for (key,) in connection.execute("SELECT id FROM genomes WHERE q IS NOT NULL")}
            self._passing = {key for (key,) in connection.execute("SELECT id FROM genomes WHERE q IS NULL")}
        self.discard()

    def discard(self) -> None:
        """Forgets what has not been saved."""
        self._generations: list[tuple[Any, ...]] = []
        self._changes: list[tuple[Any, ...]] = []
        self._newcomers: dict[int, tuple[Any, ...]] = {}
        self._held_out: list[tuple[Any, ...]] = []

    def load_state(self) -> dict[str, Any] | None:
        with database.transaction(self.path) as connection:

            @cache
            def find(key: int) -> Individual:
                query = "SELECT network, born, origin, parent FROM genomes WHERE id = ?"
                packed, *lineage = connection.execute(query, (key,)).fetchone()
                return Individual(key, unpack(packed), *lineage)

            row = connection.execute("SELECT tree, arrays FROM state").fetchone()
            return state_codec.decode(row[0], row[1], find) if row else None

    def record(self, generation: Generation, seconds: float) -> None:
        self.seconds, self.fitness = seconds, generation.leader.fitness
        self._generations.append(
            (
                *(generation.number, seconds, generation.evaluations, generation.steps),
                *(*_score_columns(generation.leader), generation.leader.fitness),
                *(generation.mean_reward, generation.reward_deviation, generation.species),
                *(generation.coverage, generation.qd_score),
            )
        )
        for cell, elite in generation.changes.items():
            columns = (*_score_columns(elite), *elite.position) if elite else (None,) * 6
            self._changes.append((*cell, generation.number, *columns))
        self._keep(elite.individual for elite in (generation.leader, *generation.changes.values()) if elite)

    def record_held_out(self, genome: int, engine: str, score: Score) -> None:
        self._held_out.append((genome, "held-out", engine, 0, score))

    def _keep(self, individuals: Iterable[Individual]) -> None:
        for individual in individuals:
            if individual.id not in self._lasting and individual.id not in self._newcomers:
                network = individual.network
                self._newcomers[individual.id] = _genome_row(
                    individual, partition(network).q, live_partition(network).q
                )

    def save(
        self, progress: dict[str, str], state: dict[str, Any] | None, champion: Candidate | None, patience: float
    ) -> None:
        """All or nothing. If the file is busy, what was recorded waits for the next try."""
        if champion:
            self._keep([champion.individual])
        passing, rows = self._passing - set(self._newcomers), list(self._newcomers.values())
        encoded = state_codec.encode(state) if state and self._generations else None
        gone: set[int] = set()
        if encoded:
            needed = {
                one.id: one for one in encoded[2] if one.id not in self._lasting and one.id not in self._newcomers
            }
            rows += [_genome_row(one, None, None) for key, one in needed.items() if key not in passing]
            passing, gone = set(needed), passing - set(needed)
        with database.transaction(self.path, write=True, patience=patience) as connection:
            database.write_meta(connection, {"progress": progress})
            if champion:
                store_champion(connection, champion.individual.id, champion.tally.score, champion.position)
            connection.executemany("DELETE FROM genomes WHERE id = ?", [(key,) for key in gone])
            connection.executemany(f"REPLACE INTO genomes VALUES ({_marks(9)})", rows)
            connection.executemany(f"INSERT INTO generations VALUES ({_marks(14)})", self._generations)
            connection.executemany(f"INSERT INTO changes VALUES ({_marks(9)})", self._changes)
            connection.executemany("INSERT OR IGNORE INTO cells VALUES (?, ?)", {row[:2] for row in self._changes})
            for score in self._held_out:
                store_score(connection, *score)
            if encoded:
                connection.execute("DELETE FROM state")
                connection.execute("INSERT INTO state VALUES (?, ?)", encoded[:2])
        self._lasting.update(self._newcomers)
        self._passing = passing
        self.discard()


def _genome_row(individual: Individual, q: float | None, live_q: float | None) -> tuple[Any, ...]:
    wiring = individual.network.wiring
    lineage = individual.id, individual.parent, individual.born, individual.origin
    return (*lineage, q, live_q, len(wiring.hidden), len(wiring.edges), pack(individual.network))


def _marks(count: int) -> str:
    return ", ".join("?" * count)
