"""What the list of runs knows of the sessions folder. It reads only what has changed, and a little at a time."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from neatscope import sessions
from neatscope.errors import NeatscopeError
from neatscope.runs.folder import list_sessions, session_name
from neatscope.runs.reader import Run
from neatscope.runs.records import Row
from neatscope.studies.study import Study

READING_SECONDS = 0.15  # in one go, after which the list is shown as far as it has got
LISTING_SHARE = 0.01  # of the time, that may go to looking through the whole folder
LIVE = ("running", "paused")


@dataclass(frozen=True)
class Entry:
    path: Path
    modified: float
    overview: sessions.Overview | None = None  # None until it has been read
    session: Run | Study | None = field(default=None, compare=False)  # None if it is damaged
    _rows: list[Row] = field(default_factory=list, compare=False)

    @staticmethod
    def read(path: Path, modified: float) -> "Entry":
        overview = sessions.overview(path)
        if overview.state != sessions.DAMAGED:
            with suppress(NeatscopeError, OSError):  # It has just been deleted.
                return Entry(path, modified, overview, sessions.open_session(path))
        return Entry(path, modified, overview)

    @property
    def note(self) -> str:
        return self.overview.note if self.overview else ""

    @property
    def text(self) -> str:
        """What the filter looks in."""
        about = f"{self.overview.state} {self.overview.task} {self.overview.method}" if self.overview else ""
        return f"{session_name(self.path)} {about} {self.note}".lower()

    @property
    def is_stale(self) -> bool:
        return self.overview is None or self.overview.state in LIVE

    def history(self, points: int) -> list[Row]:
        """Empty for a study, and for a run that cannot be read."""
        if not self._rows and isinstance(self.session, Run) and self.overview and self.overview.status:
            with suppress(NeatscopeError, OSError):
                self._rows[:] = self.session.spaced_rows(points, self.overview.status.generation)
        return self._rows


class Listing:
    def __init__(self) -> None:
        self._entries: dict[Path, Entry] = {}
        self._modified: dict[Path, float] = {}
        self._next_look = 0.0

    def read(self, first: Path | None) -> tuple[dict[Path, Entry], bool]:
        """The entries, and whether all have been read. Newcomers go on top, and the rest keep their places."""
        self._look()
        entries = {
            path: Entry(path, modified) for path, modified in self._modified.items() if path not in self._entries
        }
        entries |= {path: entry for path, entry in self._entries.items() if path in self._modified}
        due = [path for path, entry in entries.items() if entry.is_stale or entry.modified != self._modified[path]]
        deadline = time.monotonic() + READING_SECONDS
        for path in sorted(due, key=lambda path: (path != first, entries[path].overview is not None)):
            entries[path] = Entry.read(path, self._modified[path])
            if time.monotonic() > deadline:
                break
        self._entries = entries
        return entries, all(entry.overview for entry in entries.values())

    def hurry(self) -> None:
        """The user has changed something, so the next read looks through the folder however large it is."""
        self._next_look = 0.0

    def _look(self) -> None:
        if (started := time.monotonic()) < self._next_look:
            return
        used, self._modified = time.thread_time(), {}
        for path in list_sessions():
            with suppress(OSError):  # It has just been deleted.
                self._modified[path] = path.stat().st_mtime
        self._next_look = started + (time.thread_time() - used) / LISTING_SHARE
