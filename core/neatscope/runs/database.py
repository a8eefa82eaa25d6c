"""The SQLite file behind a run. docs/formats.md describes it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError, one_line
from neatscope.genomes.saved_files import refuse_unimported
from neatscope.runs import format_1
from neatscope.runs.control import is_owned
from neatscope.runs.schema import APPLICATION_ID, FORMAT_VERSION, INDEXES, TABLES
from neatscope.writing import draft_path, refuse_existing

PATIENCE_SECONDS = 10.0
READ_ONLY_MARK = ".read-only"  # a file that guards the runs of its folder, since git keeps no such permission
SQLITE_MAGIC = b"SQLite format 3\0"
APPLICATION_ID_BYTES = slice(68, 72)  # in SQLite's header
SMALLEST_PAGE = 512  # bytes


class BusyError(NeatscopeError):
    """Another process has held the file for too long."""


class ReadOnlyError(NeatscopeError):
    """The file, or its folder, cannot be written."""


def is_guarded(path: Path) -> bool:
    return path.resolve().with_name(READ_ONLY_MARK).exists()


def is_run_file(path: Path) -> bool:
    """By its content, whatever its name. It may still be damaged.

    Closing a file drops this process's SQLite locks on it, so do not call this while a transaction is open.
    """
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            header = file.read(APPLICATION_ID_BYTES.stop)
    except OSError:
        return False
    return header.startswith(SQLITE_MAGIC) and int.from_bytes(header[APPLICATION_ID_BYTES]) == APPLICATION_ID


@contextmanager
def expecting_whole(path: Path) -> Iterator[None]:
    """Around code that takes a file's JSON apart."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise NeatscopeError(f"{path} is damaged ({one_line(error)}); copy it again from its source") from error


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
            refuse_unimported(path)
            raise NeatscopeError(f"{path} is not a neatscope run") from error
        raise NeatscopeError(f"{path} is damaged or cut short ({error}); copy it again from its source") from error


def _open(path: Path, mode: str, patience: float = PATIENCE_SECONDS) -> closing[sqlite3.Connection]:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return closing(sqlite3.connect(uri, uri=True, timeout=patience, isolation_level=None))


def check_format(path: Path) -> None:
    """Looks without write access first, so that someone else's file is never touched."""

    def identify(mode: str) -> list[int]:
        with _explained(path), _open(path, mode) as database:
            database.execute("SELECT count(*) FROM sqlite_master")  # notices a file that is cut short
            return [database.execute(f"PRAGMA {key}").fetchone()[0] for key in ("application_id", "user_version")]

    try:
        application, version = identify("ro")
    except ReadOnlyError:  # After a kill, the journal must be rolled back.
        application, version = identify("rw")
    if application != APPLICATION_ID:
        raise NeatscopeError(f"{path} is not a neatscope run")
    if version not in (1, FORMAT_VERSION):
        raise NeatscopeError(f"{path} has run format {version}, and this neatscope reads {FORMAT_VERSION}; upgrade it")
    if path.stat().st_size % SMALLEST_PAGE:
        raise NeatscopeError(f"{path} is cut short; copy it again from its source")


@contextmanager
def history(path: Path) -> Iterator[sqlite3.Connection]:
    """A quicker way to read `genomes`, `generations` and `changes`, which are the same in every format."""
    with _explained(path), _open(path, "rw") as database:
        yield database


@contextmanager
def transaction(
    path: Path, *, write: bool = False, leased: bool = False, patience: float = PATIENCE_SECONDS
) -> Iterator[sqlite3.Connection]:
    """A connection for one short piece of work, so that no lock is held between them. It sees today's format.

    A write migrates an older file, which must not happen under an older runner. `leased` says that there is none,
    because the caller holds the run's lease.
    """
    if write and is_guarded(path):
        raise _read_only(path)
    with _explained(path), _open(path, "rw", patience) as database:
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
        if _format(database) == 1:
            if write and not leased and is_owned(path):
                raise ReadOnlyError(f"an older neatscope is running {path}; stop and resume it first")
            with expecting_whole(path):
                (format_1.migrate if write else format_1.overlay)(database)
        yield database
        database.execute("COMMIT")


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def refuse_to_migrate(path: Path) -> None:
    """Before a write that the user did not ask for, since the neatscope that made the file could then not open it."""
    with history(path) as database:
        if _format(database) != FORMAT_VERSION:
            raise ReadOnlyError(f"{path} has an older format, and is left as it is")


@contextmanager
def _appearing_whole(path: Path) -> Iterator[sqlite3.Connection]:
    """A new database that takes its name only when it is complete."""
    refuse_existing(path)
    if is_guarded(path):
        raise NeatscopeError(f"{path.parent} is marked read-only; choose another folder")
    draft = draft_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _explained(path), _open(draft, "rwc") as database:
            yield database
        refuse_existing(path)
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def create(path: Path, meta: Mapping[str, Any], starts: Sequence[bytes] = ()) -> None:
    with _appearing_whole(path) as database:
        database.execute("BEGIN")
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for statement in (*(f"CREATE TABLE {name} {columns}" for name, columns in TABLES.items()), *INDEXES):
            database.execute(statement)
        write_meta(database, meta)
        database.executemany("INSERT INTO starts VALUES (?, ?)", enumerate(starts))
        database.execute("COMMIT")


def snapshot(source: Path, target: Path) -> None:
    """A whole copy, at any time. The copy of a live run is a stopped run."""
    check_format(source)
    with _appearing_whole(target) as copy:
        with history(source) as database:
            database.execute("BEGIN")
            progress = read_meta(database, "progress")
            database.backup(copy)
        if progress["state"] in ("running", "paused"):
            write_meta(copy, {"progress": progress | {"state": "stopped", "phase": ""}})


def read_meta(database: sqlite3.Connection, key: str) -> Any:
    row = database.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row and json.loads(row[0])


def write_meta(database: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    database.executemany("REPLACE INTO meta VALUES (?, ?)", [(key, json.dumps(value)) for key, value in values.items()])
