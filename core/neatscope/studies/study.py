"""A study's folder: `study.json`, and one run file for each condition and seed."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.runs.control import crash_reason, is_owned
from neatscope.runs.folder import STUDY_FILE, SUFFIX
from neatscope.runs.reader import Run
from neatscope.runs.records import Status, share_done

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Member:
    condition: str
    seed: int
    path: Path
    plan: dict[str, Any]  # as a run file holds it, but for the seed

    def is_done(self, status: Status, run: Run) -> bool:
        """Finished at the study's present limits, and scored on unseen episodes since."""
        same_limits = all(run.settings[key] == value for key, value in self.limits.items())
        verified = (run.verification() or {}).get("generation") == status.generation
        return status.state == "finished" and same_limits and verified

    @property
    def limits(self) -> dict[str, Any]:
        return {key: self.plan["settings"][key] for key in ("generations", "steps", "minutes")}


@dataclass(frozen=True)
class StudyStatus:
    state: str
    error: str
    runs: int
    finished: int
    progress: float
    steps: int


class Study:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self.file = path / STUDY_FILE  # what a lease and requests refer to
        try:
            self._text = self.file.read_text(encoding="utf-8")
            self.data: dict[str, Any] = json.loads(self._text)
            if self.data["format"] != FORMAT_VERSION:
                raise NeatscopeError(f"{self.file} has study format {self.data['format']}; upgrade neatscope")
            self.members = [
                Member(name, seed, path / f"{slug(name)}-seed{int(seed)}{SUFFIX}", plan)
                for seed in self.data["seeds"]
                for name, plan in self.data["conditions"].items()
            ]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise NeatscopeError(f"{self.file} is damaged; run the study's command again to rewrite it") from error
        self._done: dict[Path, Status] = {}

    def is_current(self) -> bool:
        """False once the study has been extended."""
        return self.file.read_text(encoding="utf-8") == self._text

    @property
    def user_code(self) -> list[str]:
        plans = self.data["conditions"].values()
        return [name for plan in plans for name in (plan["task"]["env_id"], *plan["settings"]["axes"]) if ":" in name]

    def groups(self) -> dict[str, list[Run]]:
        """The runs that have begun, by condition."""
        groups: dict[str, list[Run]] = {name: [] for name in self.data["conditions"]}
        for member in self.members:
            if member.path.exists():
                groups[member.condition].append(Run(member.path))
        return groups

    def unfinished(self) -> dict[Path, Status | None]:
        """The status of each run with work left; None if it has not begun."""
        left: dict[Path, Status | None] = {}
        for member in self.members:
            if member.path not in self._done:
                status = (run := Run(member.path)).status() if member.path.exists() else None
                if status and member.is_done(status, run):
                    self._done[member.path] = status
                else:
                    left[member.path] = status
        return left

    def status(self) -> StudyStatus:
        owned, left = is_owned(self.file), self.unfinished()
        begun = [status for status in left.values() if status]
        error = crash_reason(self.file) or next((status.error for status in begun if status.error), "")
        state = "running" if owned else "finished" if not left else "crashed" if error else "stopped"
        # Toward the study's present limits, which a run may not have been given yet.
        partial = sum(share_done(status, one.limits) for one in self.members if (status := left.get(one.path)))
        progress = (len(self._done) + partial) / len(self.members)
        steps = sum(status.steps for status in (*begun, *self._done.values()))
        return StudyStatus(state, error * (state == "crashed"), len(self.members), len(self._done), progress, steps)


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-.")[:50] or "condition"
