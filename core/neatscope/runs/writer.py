"""Writes a run. Generations are held in memory, and saved together with the state that follows them."""

import platform
import sqlite3
import time
import uuid
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.genomes.packing import pack, unpack
from neatscope.modularity.measures import live_partition, partition
from neatscope.plan import Plan
from neatscope.runs import database, state_codec
from neatscope.runs.reviews import CHAMPION_SCORE, Review, UnseenScore, store_review, store_score
from neatscope.runs.run_file import RunFile
from neatscope.runs.schema import marks
from neatscope.search.archive import Candidate, Individual
from neatscope.search.method import Generation

LIBRARIES = ("neatscope", "neat-python", "gymnasium", "numpy", "numba", "cmaes", "networkx")
STARTING = {"state": "running", "phase": "starting", "error": ""}
PATIENCE_SECONDS = 0.25  # for a reader, at each try


class FileGoneError(NeatscopeError):
    """The run's path no longer leads to the file that its runner was writing."""


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def create_run(path: Path, plan: Plan) -> None:
    """The caller has let the plan past the gate, so this user trusts the new run."""
    identity = {"id": uuid.uuid4().hex, "versions": library_versions(), "created": time.time()}
    database.create(path, plan.data() | identity | {"progress": STARTING}, plan.starts)
    RunFile(path).trust()


class Writer:
    """Genomes that ever led or held a cell stay for good. Those that only the state needs have no Q, and pass."""

    seconds: float
    fitness: float | None  # of the latest generation's leader

    def __init__(self, path: Path) -> None:
        self.path = path
        self.run = RunFile(path)
        self._inode = path.stat().st_ino
        with database.transaction(path) as connection:
            latest = connection.execute("SELECT seconds, fitness FROM generations ORDER BY generation DESC LIMIT 1")
            self.seconds, self.fitness = latest.fetchone() or (0.0, None)
            self._saved_generation = _last_generation(connection)
            self._lasting = {key for (key,) in connection.execute("SELECT id FROM genomes WHERE q IS NOT NULL")}
            self._passing = {key for (key,) in connection.execute("SELECT id FROM genomes WHERE q IS NULL")}
        self.discard()

    def discard(self) -> None:
        """Forgets what has not been saved."""
        self._generations: list[tuple[Any, ...]] = []
        self._changes: list[tuple[Any, ...]] = []
        self._newcomers: dict[int, tuple[Any, ...]] = {}
        self._reviews: list[tuple[Review, Collection[int]]] = []
        self._scores: dict[int, UnseenScore] = {}

    def load_state(self) -> dict[str, Any] | None:
        with database.transaction(self.path) as connection, database.expecting_whole(self.path):

            @cache
            def find(key: int) -> Individual:
                query = "SELECT network, born, origin, parent FROM genomes WHERE id = ?"
                packed, *lineage = connection.execute(query, (key,)).fetchone()
                return Individual(key, unpack(packed), *lineage)

            row = connection.execute("SELECT tree, arrays FROM state").fetchone()
            return state_codec.decode(row[0], row[1], find) if row else None

    def record(self, generation: Generation, seconds: float) -> None:
        leader = generation.leader
        self.seconds, self.fitness = seconds, leader.fitness
        totals = generation.number, seconds, generation.evaluations, generation.steps
        spread = generation.mean_reward, generation.reward_deviation, generation.species
        of_map = generation.coverage, generation.qd_score
        self._generations.append((*totals, *_score_columns(leader), leader.fitness, *spread, *of_map))
        for cell, elite in generation.changes.items():
            columns = (*_score_columns(elite), *elite.position) if elite else (None,) * 6
            self._changes.append((*cell, generation.number, *columns))
        self.keep(elite.individual for elite in (leader, *generation.changes.values()) if elite)

    def record_review(self, review: Review, finalists: Collection[int] = ()) -> None:
        """Its genome must have been kept."""
        self._reviews.append((review, finalists))

    def record_score(self, genome: int, unseen: UnseenScore) -> None:
        self._scores[genome] = unseen

    def keep(self, individuals: Iterable[Individual]) -> None:
        for individual in individuals:
            if not self._is_kept(individual):
                q, live_q = partition(individual.network).q, live_partition(individual.network).q
                self._newcomers[individual.id] = _genome_row(individual, q, live_q)

    def _is_kept(self, individual: Individual) -> bool:
        return individual.id in self._lasting or individual.id in self._newcomers

    def check_file(self) -> None:
        try:
            same = self.path.stat().st_ino == self._inode
        except FileNotFoundError:
            same = False
        if not same:
            raise self._gone()

    def _gone(self) -> FileGoneError:
        return FileGoneError(f"{self.path} was moved, deleted or replaced while it ran, so the run has ended")

    def save(self, progress: Mapping[str, Any], state: Mapping[str, Any] | None) -> None:
        """All or nothing. If this raises `BusyError`, what was recorded waits for the next try."""
        passing = self._passing - set(self._newcomers)
        genomes = list(self._newcomers.values())
        encoded = state_codec.encode(state) if state and self._generations else None
        no_longer_needed: set[int] = set()
        if encoded:
            needed = {one.id: one for one in encoded.individuals if not self._is_kept(one)}
            genomes += [_genome_row(one, None, None) for key, one in needed.items() if key not in passing]
            passing, no_longer_needed = set(needed), passing - set(needed)

        self.check_file()
        with database.transaction(self.path, write=True, leased=True, patience=PATIENCE_SECONDS) as connection:
            # `cp` keeps the inode, so the content is checked too.
            if (database.read_meta(connection, "id"), _last_generation(connection)) != (
                self.run.id,
                self._saved_generation,
            ):
                raise self._gone()
            database.write_meta(connection, {"progress": progress})
            connection.executemany("DELETE FROM genomes WHERE id = ?", [(key,) for key in no_longer_needed])
            connection.executemany(f"REPLACE INTO genomes VALUES ({marks(9)})", genomes)
            connection.executemany(f"INSERT INTO generations VALUES ({marks(14)})", self._generations)
            connection.executemany(f"INSERT INTO changes VALUES ({marks(9)})", self._changes)
            connection.executemany("INSERT OR IGNORE INTO cells VALUES (?, ?)", {row[:2] for row in self._changes})
            for review, finalists in self._reviews:
                store_review(connection, review, finalists)
            for genome, unseen in self._scores.items():
                store_score(connection, genome, CHAMPION_SCORE, unseen)
            if encoded:
                connection.execute("DELETE FROM state")
                connection.execute("INSERT INTO state VALUES (?, ?)", (encoded.tree, encoded.arrays))
            saved_generation = _last_generation(connection)
        self._saved_generation = saved_generation
        self._lasting.update(self._newcomers)
        self._passing = passing
        self.discard()


def _last_generation(connection: sqlite3.Connection) -> int | None:
    generation: int | None = connection.execute("SELECT max(generation) FROM generations").fetchone()[0]
    return generation


def _score_columns(candidate: Candidate) -> tuple[Any, ...]:
    score = candidate.tally.score
    return candidate.individual.id, score.reward, score.deviation, score.episodes


def _genome_row(individual: Individual, q: float | None, live_q: float | None) -> tuple[Any, ...]:
    wiring = individual.network.wiring
    lineage = individual.id, individual.parent, individual.born, individual.origin
    return (*lineage, q, live_q, len(wiring.hidden), len(wiring.edges), pack(individual.network))
