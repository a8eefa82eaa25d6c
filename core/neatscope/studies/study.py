"""A study's folder: `study.json`, and one run file for each condition and seed."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neatscope import trust
from neatscope.errors import NeatscopeError, one_line
from neatscope.plan import Plan
from neatscope.runs import format_1
from neatscope.runs.control import crash_reason, is_owned
from neatscope.runs.folder import STUDY_FILE, SUFFIX
from neatscope.runs.reader import Run
from neatscope.runs.records import Status, share_done

FORMAT_VERSION = 2
NOTE_FILE = "note.txt"
MAX_NOTE_BYTES = 100_000


@dataclass(frozen=True)
class Member:
    condition: str
    seed: int
    path: Path
    plan: Plan  # its condition's, without the seed
    test_episodes: int | None

    @property
    def limits(self) -> dict[str, Any]:
        return self.plan.limits

    def has_work_left(self, status: Status, run: Run) -> bool:
        """A run that was extended by itself has gone past the study's limits, and is left where it is."""
        stopped_early = run.plan.limits == self.limits  # by `stop_at`
        return not (status.state == "finished" and (stopped_early or share_done(status, self.limits) == 1))

    def is_verified(self, status: Status, run: Run) -> bool:
        """Since its last generation, and on as many episodes as the study asks for."""
        verified = run.verification() or {}
        asked = verified.get("asked_episodes", verified.get("episodes") if self.test_episodes else None)
        return verified.get("generation") == status.generation and asked == self.test_episodes


@dataclass(frozen=True)
class StudyStatus:
    state: str
    error: str
    runs: int
    finished: int
    progress: float
    steps: int


def condition_data(plan: Plan) -> dict[str, Any]:
    return plan.data() | {"starts": [base64.b64encode(packed).decode() for packed in plan.starts]}


def condition_plan(data: dict[str, Any], study_id: str | None) -> Plan:
    return replace(Plan.from_data(data, study_id), starts=tuple(map(base64.b64decode, data["starts"])))


class Study:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self.file = path / STUDY_FILE  # what a lease and requests refer to
        try:
            self._text = self.file.read_text(encoding="utf-8")
            self.data = self._in_today_s_format(json.loads(self._text))
            self.id = str(self.data["id"])
            self.command = str(self.data["command"])  # that last defined it; empty if it is not known
            self.comparisons: list[dict[str, str]] = list(self.data["comparisons"])  # those that were planned
            self.plans = {name: condition_plan(data, self.id) for name, data in self.data["conditions"].items()}
            self.members = [
                Member(name, seed, path / f"{slug(name)}-seed{int(seed)}{SUFFIX}", plan, self.data["test_episodes"])
                for seed in self.data["seeds"]
                for name, plan in self.plans.items()
            ]
            address = self.data["scheduler"]
            self.scheduler = trust.Scheduler(str(address), self.id) if address else None
            if not self.members:
                raise ValueError("it has no seeds or no conditions")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise NeatscopeError(
                f"{self.file} is damaged ({one_line(error)}); remove it, and run the study's command again"
            ) from error
        self._done: dict[Path, Status] = {}

    def _in_today_s_format(self, data: dict[str, Any]) -> dict[str, Any]:
        if data["format"] == 1:
            conditions: dict[str, Any] = {
                name: format_1.convert_plan(old) | {"starts": []} for name, old in data["conditions"].items()
            }
            added = {"id": format_1.derived_id(data), "command": "", "comparisons": []}
            return data | added | {"format": FORMAT_VERSION, "conditions": conditions}
        if data["format"] != FORMAT_VERSION:
            raise NeatscopeError(f"{self.file} has study format {data['format']}; upgrade neatscope")
        return data

    @property
    def note(self) -> str:
        file = self.path / NOTE_FILE
        if file.is_symlink() or not file.is_file():
            return ""
        with file.open(encoding="utf-8", errors="replace") as text:
            return text.read(MAX_NOTE_BYTES)

    def is_current(self) -> bool:
        """False once the study has been extended."""
        return self.file.read_text(encoding="utf-8") == self._text

    def permissions(self, *, connecting: bool = True) -> list[trust.Permission]:
        """Its own, and those of its runs, whose files may name something else. They all use the study's scheduler."""
        plans = list(self.plans.values())
        for member in self.members:
            with suppress(NeatscopeError):  # A damaged run can import nothing.
                plans += [Run(member.path).plan] if member.path.exists() else []
        connections = [self.scheduler.permission] if self.scheduler and connecting else []
        return [*(permission for plan in plans for permission in plan.permissions(connecting=False)), *connections]

    def untrusted(self, *, connecting: bool = True) -> list[trust.Permission]:
        """As for a run. What several of its runs ask for is listed once."""
        return list({str(one): one for one in trust.missing(self.permissions(connecting=connecting))}.values())

    def trust(self, *, connecting: bool = True) -> None:
        for permission in trust.missing(self.permissions(connecting=connecting)):
            permission.grant()

    def groups(self) -> dict[str, list[Run]]:
        """The runs that have begun, by condition."""
        groups: dict[str, list[Run]] = {name: [] for name in self.plans}
        for member in self.members:
            if member.path.exists():
                groups[member.condition].append(Run(member.path))
        return groups

    def unfinished(self) -> dict[Path, Status | None]:
        """The status of each run with work left; None if it has not begun."""
        left: dict[Path, Status | None] = {}
        for member in self.members:
            if member.path in self._done:
                continue
            if not member.path.exists():
                left[member.path] = None
                continue
            run = Run(member.path)
            status = run.status()
            if member.has_work_left(status, run) or not member.is_verified(status, run):
                left[member.path] = status
            else:
                self._done[member.path] = status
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
        return StudyStatus(
            state, error if state == "crashed" else "", len(self.members), len(self._done), progress, steps
        )


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-.")[:50] or "condition"
