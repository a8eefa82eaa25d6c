"""Where runs live, and how they are found by name."""

import os
import re
import time
from itertools import count
from pathlib import Path

from neatscope.errors import NeatscopeError, unknown
from neatscope.runs.database import is_run_file

SUFFIX = ".db"
STUDY_FILE = "study.json"
EXAMPLES = "examples"


def sessions_folder() -> Path:
    if chosen := os.environ.get("NEATSCOPE_SESSIONS"):
        return Path(chosen).expanduser()
    if Path("sessions").is_dir():
        return Path("sessions")
    import platformdirs

    return platformdirs.user_data_path("neatscope") / "sessions"


def is_study(path: Path) -> bool:
    return (path / STUDY_FILE).is_file()


def _sessions_in(folder: Path) -> list[Path]:
    """A `.db` file is listed even if it is damaged. Under any other name, a run is known by its content."""

    def is_run(path: Path) -> bool:
        return path.is_file() if path.suffix == SUFFIX else not path.name.startswith(".") and is_run_file(path)

    return [path for path in folder.glob("*") if is_run(path) or is_study(path)]


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:  # It was deleted a moment ago.
        return 0.0


def own_sessions() -> list[Path]:
    """Run files and study folders, the most recently changed first."""
    return sorted(_sessions_in(sessions_folder()), key=_modified, reverse=True)


def example_sessions() -> list[Path]:
    """Those that a checkout ships, by name."""
    return sorted(_sessions_in(sessions_folder() / EXAMPLES))


def is_example(path: Path) -> bool:
    return path.parent == sessions_folder() / EXAMPLES


def list_sessions() -> list[Path]:
    return own_sessions() + example_sessions()


def find_session(name: str | Path | None, *, studies: bool | None = False) -> Path:
    """A path, or a name in the sessions folder; without either, the newest. `studies=None` takes both kinds."""
    kind = {False: "run", True: "study", None: "run or study"}[studies]
    folder = sessions_folder()

    def fits(path: Path) -> bool:
        return (studies is not True and path.is_file()) or (studies is not False and is_study(path))

    if name is not None:
        places = (Path(name).expanduser(), folder / name, folder / EXAMPLES / name)
        found = [path for place in places for path in (place, Path(f"{place}{SUFFIX}")) if fits(path)]
        if found:  # An export that happens to have a run's name does not hide the run.
            return next(
                (path for path in found if path.suffix == SUFFIX or is_study(path) or is_run_file(path)), found[0]
            )
    known = [path for path in list_sessions() if fits(path)]
    if name is None and known:
        return known[0]
    if not known:
        starter = "neatscope study" if studies else "neatscope run walker"
        raise NeatscopeError(
            f"there is no {kind}{f' {str(name)!r}' if name else ''} in {folder}; start one with `{starter}`"
        )
    raise unknown(kind, str(name), [session_name(path) for path in known[:20]])


def session_name(path: Path) -> str:
    return path.name.removesuffix(SUFFIX)


def new_run_path(out: str | Path | None, label: str) -> Path:
    """`out` is a path, or a bare name for the sessions folder. Without it the name is `label` and the time."""
    if out is None:
        stem = re.sub(r"[^\w.-]+", "-", label) + time.strftime("-%m%d-%H%M%S")
        names = (stem if attempt == 1 else f"{stem}-{attempt}" for attempt in count(1))
        return next(path for name in names if not (path := sessions_folder() / f"{name}{SUFFIX}").exists())
    path = Path(out).expanduser()
    if os.sep not in str(out) and path.suffix != SUFFIX:
        return sessions_folder() / f"{out}{SUFFIX}"
    if path.is_dir() or str(out).endswith(os.sep):
        raise NeatscopeError(f"{out} is a folder; give the run's own name too, as in {path / 'mine.db'}")
    return path
