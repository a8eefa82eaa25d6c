"""What can be done with a session, which is a run or a study. Each function takes its path."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError, one_line
from neatscope.runs import database, launch
from neatscope.runs.control import CONTROL_ENDINGS, Lease, Request, is_owned
from neatscope.runs.folder import STUDY_FILE, SUFFIX, is_study, session_name
from neatscope.runs.reader import Run
from neatscope.runs.records import Status
from neatscope.studies.study import NOTE_FILE, Study
from neatscope.writing import refuse_existing, write_whole

MAX_NOTE = 10_000  # characters
DAMAGED = "damaged"  # the state of a session that cannot be read


@dataclass(frozen=True)
class Overview:
    """One line of a list of sessions."""

    path: Path
    state: str
    task: str = ""
    method: str = ""
    progress: float = 0.0
    work: str = ""
    error: str = ""
    status: Status | None = None  # of a run
    note: str = ""
    created: float | None = None  # of a run

    @property
    def name(self) -> str:
        return session_name(self.path)


def open_session(path: Path) -> Run | Study:
    return Study(path) if is_study(path) else Run(path)


def overview(path: Path) -> Overview:
    """A session that cannot be read is listed as such; it hides no others."""
    try:
        session = open_session(path)
        return _of_study(session) if isinstance(session, Study) else _of_run(session)
    except Exception as error:  # Its file may hold anything.
        return Overview(path, DAMAGED, error=one_line(error).replace(str(path), path.name))


def _of_study(study: Study) -> Overview:
    status = study.status()
    tasks = ", ".join(dict.fromkeys(plan.task.name for plan in study.plans.values()))
    work = f"{status.finished}/{status.runs} runs"
    return Overview(study.path, status.state, tasks, "study", status.progress, work, status.error, note=study.note)


def _of_run(run: Run) -> Overview:
    status, limit = run.status(), run.settings["generations"]
    work = f"gen {status.generation:,}" + (f"/{limit:,}" if limit else "")
    facts = run.task.name, run.method.label, status.progress, work, status.error
    return Overview(run.path, status.state, *facts, status, run.note, run.created)


def pause(path: Path) -> str:
    """Returns the new state. A study has no pause of its own: it stops, and resumes from there."""
    return _halt(path, "pause")


def stop(path: Path) -> str:
    return _halt(path, "stop")


def _halt(path: Path, request: Request) -> str:
    if not is_study(path):
        return launch.ask(path, request)
    study = Study(path)
    return launch.request(study.file, "stop", name=study.name, state=lambda: study.status().state)


def resume_detached(path: Path, changes: Mapping[str, Any], *, accept_changes: bool = False) -> None:
    if is_study(path):
        from neatscope.studies.opening import CONDUCTOR, reopen_study

        launch.detach(reopen_study(path, changes, accept_changes=accept_changes), CONDUCTOR)
    else:
        launch.resume_detached(path, changes, accept_changes=accept_changes)


def extend(path: Path, limits: Mapping[str, Any], *, accept_changes: bool = False) -> None:
    """A session that is running is stopped first, and goes straight on with its new limits."""
    session = open_session(path)
    if session.status().state != "running" or session.untrusted():  # The gate then refuses, and it is left running.
        resume_detached(path, limits, accept_changes=accept_changes)
        return
    stop(path)
    try:
        resume_detached(path, limits, accept_changes=accept_changes)
    except NeatscopeError:
        resume_detached(path, {}, accept_changes=accept_changes)
        raise


def set_note(path: Path, note: str) -> None:
    """An empty one removes it."""
    if len(note) > MAX_NOTE:
        raise NeatscopeError(f"a note has at most {MAX_NOTE:,} characters")
    open_session(path)
    if is_study(path):
        _refuse_guarded(path)
        write_whole(path / NOTE_FILE, note.encode(errors="replace"))
        return
    with database.transaction(path, write=True) as connection:
        database.write_meta(connection, {"note": note})


def rename(path: Path, name: str) -> Path:
    """Within its folder. Returns the new path."""
    if not name.strip() or os.sep in name or "\0" in name or name.startswith("."):
        raise NeatscopeError(f"{name!r} cannot be a name; give one without {os.sep} that does not start with a dot")
    open_session(path)  # After a kill, this also finishes with the journal, which goes by the old name.
    if not is_study(path) and is_study(path.parent):
        raise NeatscopeError(f"{session_name(path)} belongs to a study, which finds it by its name")
    target = path.with_name(name if is_study(path) else name.removesuffix(SUFFIX) + SUFFIX)
    for taken in (target, path.with_name(session_name(target)), path.with_name(session_name(target) + SUFFIX)):
        if taken != path:
            refuse_existing(taken)
    with _held(path):
        path.rename(target)
    if target.is_dir():
        _remove_control_files(target)
    return target


def delete(path: Path) -> None:
    """For good. In a study's folder, files that neatscope did not write are left, and the folder with them."""
    if path.is_symlink():
        path.unlink()
    elif is_study(path):
        with _held(path):
            _delete_study_files(path)
        with suppress(OSError):
            path.rmdir()
    elif database.is_run_file(path) or (path.suffix == SUFFIX and path.stat().st_size == 0):
        with _held(path):
            _delete_run_files(path)
    else:
        raise NeatscopeError(f"{path} is not a neatscope run, so neatscope does not delete it")


def _delete_run_files(path: Path) -> None:
    path.unlink()
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)


def _delete_study_files(folder: Path) -> None:
    for run in _runs_in(folder):
        _delete_run_files(run)
    if (report := folder / "report").is_dir() and not report.is_symlink():
        shutil.rmtree(report)
    for name in (NOTE_FILE, STUDY_FILE):
        (folder / name).unlink(missing_ok=True)


def _runs_in(study: Path) -> list[Path]:
    return [path for path in study.glob(f"*-seed*{SUFFIX}") if not path.is_symlink() and database.is_run_file(path)]


def _remove_control_files(study: Path) -> None:
    for ending in CONTROL_ENDINGS:
        for name in (STUDY_FILE, f"*-seed*{SUFFIX}"):
            for file in study.glob(f"{name}.{ending}"):
                file.unlink()


def _held(path: Path) -> ExitStack:
    """The leases of a session and all its runs, so that none of them can start meanwhile."""
    _refuse_guarded(path)
    with ExitStack() as leases:
        for owned in (path / STUDY_FILE, *_runs_in(path)) if is_study(path) else (path,):
            if is_owned(owned):
                raise NeatscopeError(f"{session_name(path)} is running; stop it first")
            leases.push(Lease.acquire(owned))
        return leases.pop_all()


def _refuse_guarded(path: Path) -> None:
    if database.is_guarded(path) or (is_study(path) and database.is_guarded(path / STUDY_FILE)):
        raise database.ReadOnlyError(f"{path} is read-only")
