"""The SQLite file behind a run. docs/formats.md describes it."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError

APPLICATION_ID = int.from_bytes(b"neat")
FORMAT_VERSION = 1
PATIENCE_SECONDS = 10.0
READ_ONLY_MARK = ".read-only"  # a file that guards the runs of its folder, since git keeps no such permission

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE genomes (
    id INTEGER PRIMARY KEY, parent INTEGER, born INTEGER NOT NULL, origin TEXT NOT NULL,
    q REAL, live_q REAL, hidden INTEGER NOT NULL, connections INTEGER NOT NULL, network BLOB NOT NULL
);
CREATE INDEX passing_genomes ON genomes (id) WHERE q IS NULL;
CREATE TABLE generations (
    generation INTEGER PRIMARY KEY, seconds REAL NOT NULL, evaluations INTEGER NOT NULL, steps INTEGER NOT NULL,
    genome INTEGER NOT NULL, reward REAL NOT NULL, deviation REAL, episodes INTEGER NOT NULL, fitness REAL NOT NULL,
    mean_reward REAL NOT NULL, reward_deviation REAL NOT NULL, species INTEGER, coverage REAL NOT NULL, qd_score REAL
);
CREATE TABLE cells (x INTEGER, y INTEGER, PRIMARY KEY (x, y)) WITHOUT ROWID;
CREATE TABLE changes (
    x INTEGER, y INTEGER, generation INTEGER,
    genome INTEGER, reward REAL, deviation REAL, episodes INTEGER, x_value REAL, y_value REAL,
    PRIMARY KEY (x, y, generation)
) WITHOUT ROWID;
CREATE TABLE scores (
    genome INTEGER, purpose TEXT, engine TEXT NOT NULL, first_seed INTEGER NOT NULL,
    reward REAL NOT NULL, deviation REAL, episodes INTEGER NOT NULL, x_value REAL, y_value REAL,
    PRIMARY KEY (genome, purpose)
) WITHOUT ROWID;
CREATE TABLE state (tree TEXT NOT NULL, arrays BLOB NOT NULL);
"""


class BusyError(NeatscopeError):
    """Another process has held the file for too long."""


class ReadOnlyError(NeatscopeError):
    """The file, or its folder, cannot be written."""


def is_guarded(path: Path) -> bool:
    return path.resolve().with_name(READ_ONLY_MARK).exists()


def _read_only(path: Path) -> ReadOnlyError:
    return ReadOnlyError(f"{path} is read-only; `neatscope snapshot` makes a copy of your own")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise BusyError(f"another program is holding {path}; close it, and try again") from error
        if name == "SQLITE_READONLY_ROLLBACK":
            raise ReadOnlyError(
                f"{path} was cut off while saving, and cannot be repaired here; "
                "copy it and its -journal file to a folder that you can write to"
            ) from error
        if name.startswith("SQLITE_READONLY"):
            raise _read_only(path) from error
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise NeatscopeError(f"cannot write {path}: {error}; free some disk space, then resume") from error
        if name.startswith("SQLITE_CANTOPEN"):
            raise ReadOnlyError(f"cannot open {path}; check that it exists, and its permissions") from error
        if name == "SQLITE_NOTADB":
            raise NeatscopeError(f"{path} is not a neatscope run") from error
        raise NeatscopeError(f"{path} is damaged or cut short ({error}); copy it again from its source") from error


def _open(path: Path, mode: str, patience: float = PATIENCE_SECONDS) -> closing[sqlite3.Connection]:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return closing(sqlite3.connect(uri, uri=True, timeout=patience, isolation_level=None))


def check_format(path: Path) -> None:
    """Looks without write access first, so that someone else's file is never touched."""

    def identify(mode: str) -> list[int]:
        with _explained(path), _open(path, mode) as database:
            database.execute("SELECT count(*) FROM sqlite_schema")  # notices a file that is cut short
            return [database.execute(f"PRAGMA {key}").fetchone()[0] for key in ("application_id", "user_version")]

    try:
        application, version = identify("ro")
    except ReadOnlyError:  # After a kill, the journal must be rolled back.
        application, version = identify("rw")
    if application != APPLICATION_ID:
        raise NeatscopeError(f"{path} is not a neatscope run")
    if version != FORMAT_VERSION:
        raise NeatscopeError(f"{path} has run format {version}, and this neatscope reads {FORMAT_VERSION}; upgrade it")
    if path.stat().st_size % 512:
        raise NeatscopeError(f"{path} is cut short; copy it again from its source")


@contextmanager
def transaction(path: Path, *, write: bool = False, patience: float = PATIENCE_SECONDS) -> Iterator[sqlite3.Connection]:
    """A connection for one short piece of work, so that no lock is held between them."""
    if write and is_guarded(path):
        raise _read_only(path)
    with _explained(path), _open(path, "rw", patience) as database:
        database.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
        yield database
        database.execute("COMMIT")


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise NeatscopeError(f"{path} already exists, and a run is never overwritten; choose another name")


@contextmanager
def _appearing_whole(path: Path) -> Iterator[sqlite3.Connection]:
    """A new database that takes its name only when it is complete."""
    refuse_existing(path)
    if is_guarded(path):
        raise NeatscopeError(f"{path.parent} is marked read-only; choose another folder")
    draft = path.with_name(f".{os.getpid()}-{id(path)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _explained(path), _open(draft, "rwc") as database:
            yield database
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def create(path: Path, meta: Mapping[str, Any]) -> None:
    with _appearing_whole(path) as database:
        database.executescript(_SCHEMA)
        write_meta(database, meta)
        database.execute("COMMIT")


def snapshot(source: Path, target: Path) -> None:
    """A whole copy, at any time. The copy of a live run is a stopped run."""
    check_format(source)
    with _appearing_whole(target) as copy:
        with transaction(source) as database:
            progress = read_meta(database, "progress")
            database.backup(copy)
        if progress["state"] in ("running", "paused"):
            write_meta(copy, {"progress": progress | {"state": "stopped", "phase": ""}})


def read_meta(database: sqlite3.Connection, key: str) -> Any:
    row = database.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row and json.loads(row[0])


def write_meta(database: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    database.executemany("REPLACE INTO meta VALUES (?, ?)", [(key, json.dumps(value)) for key, value in values.items()])
