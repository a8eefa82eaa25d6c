"""Whether a run may import the code, or contact the scheduler, that its file names.

Nothing in a file can vouch for that file, so what this user agreed to is recorded in the user's own folder.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from neatscope.errors import NeatscopeError

# Where the home folder cannot be written, this variable holds the records, for this process and those that it starts.
UNSAVED_RECORDS = "NEATSCOPE_AGREED"


class NotTrustedError(NeatscopeError):
    """A file names code or a scheduler that this user has not agreed to."""


@dataclass(frozen=True)
class Permission:
    """One thing that a run would do with this user's rights. It is agreed to exactly as it is written here."""

    action: str  # such as "import envs:Maze-v0, from /home/ada/mazes"
    asked_by: str | None  # the id of the run or study whose file asks for it; None if this user typed it

    def __str__(self) -> str:
        return self.action

    @property
    def _key(self) -> str:
        return hashlib.sha256(json.dumps([self.asked_by, self.action]).encode()).hexdigest()

    @property
    def is_granted(self) -> bool:
        if self.asked_by is None or self._key in os.environ.get(UNSAVED_RECORDS, ""):
            return True
        return (_records_folder() / self._key).exists()

    def grant(self) -> None:
        try:
            _records_folder().mkdir(parents=True, exist_ok=True)
            (_records_folder() / self._key).write_text(json.dumps([self.asked_by, self.action]), encoding="utf-8")
        except OSError:
            os.environ[UNSAVED_RECORDS] = f"{os.environ.get(UNSAVED_RECORDS, '')} {self._key}"


def _records_folder() -> Path:
    import platformdirs

    return platformdirs.user_state_path("neatscope") / "trusted"


def missing(permissions: Iterable[Permission]) -> list[Permission]:
    return [permission for permission in dict.fromkeys(permissions) if not permission.is_granted]


def require(*permissions: Permission) -> None:
    """The gate. `Code.load` and `executors.cluster`, which alone import and connect, both pass through it."""
    if refused := missing(permissions):
        actions = "; ".join(dict.fromkeys(map(str, refused)))
        raise NotTrustedError(
            f"you have not agreed to let this file {actions}. "
            "If you trust it, add --trust, or in Python call its trust() first"
        )


@dataclass(frozen=True)
class Scheduler:
    """The address of a Dask scheduler, which can make its clients run anything."""

    address: str
    named_by: str | None = None  # as `Permission.asked_by`

    @property
    def permission(self) -> Permission:
        return Permission(f"connect to the scheduler at {self.address}", self.named_by)
