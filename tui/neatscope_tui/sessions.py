"""What the command line and the explorer both do with a session, which is a run or a study."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError, one_line
from neatscope.runs import launch
from neatscope.runs.control import Lease, Request
from neatscope.runs.folder import is_study, session_name
from neatscope.runs.reader import Run
from neatscope.runs.records import Status
from neatscope.studies.study import Study
from neatscope_tui import wording

STUDY_RUNNER = "neatscope.studies"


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

    @property
    def name(self) -> str:
        return session_name(self.path)


def open_session(path: Path) -> Run | Study:
    return Study(path) if is_study(path) else Run(path)


def overview(path: Path) -> Overview:
    """A file that cannot be read is listed as such; it hides no others."""
    try:
        session = open_session(path)
        if isinstance(session, Study):
            whole = session.status()
            tasks = ", ".join(dict.fromkeys(member.plan["task"]["name"] for member in session.members))
            work = f"{whole.finished}/{whole.runs} runs"
            return Overview(path, whole.state, tasks, "study", whole.progress, work, whole.error)
        status = session.status()
    except (NeatscopeError, OSError) as error:
        return Overview(path, "invalid", error=one_line(error).replace(str(path), path.name))
    method, work = wording.METHODS[session.algorithm], wording.generation(session, status)
    return Overview(path, status.state, session.task.name, method, status.progress, work, status.error, status)


def halt(path: Path, request: Request) -> str:
    """Returns the new state. A study has no pause of its own: it stops, and resumes from there."""
    if not is_study(path):
        return launch.ask(path, request)
    study = Study(path)
    return launch.request(study.file, "stop", name=study.name, state=lambda: study.status().state)


def reopen_study(path: Path, changes: Mapping[str, Any]) -> Lease:
    from neatscope.studies.definition import reopen_study as reopen

    return reopen(path, changes)


def resume_detached(path: Path, changes: Mapping[str, Any]) -> None:
    if is_study(path):
        launch.detach(reopen_study(path, changes), STUDY_RUNNER)
    else:
        launch.resume_detached(path, changes)


def extend(path: Path, limits: Mapping[str, Any]) -> None:
    """A session that is running is stopped first, and goes straight on with its new limits."""
    if open_session(path).status().state != "running":
        resume_detached(path, limits)
        return
    halt(path, "stop")
    try:
        resume_detached(path, limits)
    except NeatscopeError:
        resume_detached(path, {})
        raise
