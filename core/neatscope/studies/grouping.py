"""Which runs are replicates of each other, and how conditions differ."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from neatscope.plan import LIMITS
from neatscope.runs.reader import Run
from neatscope.studies.measures import current_verification, is_drift

Groups: TypeAlias = Mapping[str, Sequence[Run]]  # the replicates of each condition, by its name

ENDINGS = (*LIMITS, "stop_at")  # the settings that say when a run is over


def distinct_runs(runs: Sequence[Run]) -> list[Run]:
    """A seed decides a run, so copies, and runs of one fingerprint and seed, are one. The furthest stands for them."""
    copies: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        seed = run.settings["seed"]
        copies[run.id if seed is None else (run.fingerprint, seed)].append(run)

    def progress(run: Run) -> tuple[int, bool, int]:
        status = run.status()
        return status.generation, status.state == "finished", map_episodes(run) or 0

    return [max(same, key=progress) for same in copies.values()]


def group_runs(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Replicates differ only in their seed. A group takes the name of its first run."""
    alike: dict[str, list[Run]] = defaultdict(list)
    for run in distinct_runs(runs):
        alike[run.fingerprint].append(run)
    named: dict[str, list[Run]] = {}
    for family in alike.values():
        for group in poolable(family):
            first = group[0]
            named[str(first.path) if first.name in named else first.name] = group
    return named


def poolable(runs: Sequence[Run]) -> list[list[Run]]:
    """Parts runs that had different limits, or were verified on different numbers of episodes. The largest is first."""
    parts: list[list[Run]] = []
    finished = {run: run.status().state == "finished" for run in runs}
    terms = {run: (ending(run), map_episodes(run)) for run in runs}
    for run in sorted(runs, key=lambda run: not finished[run]):
        # An unfinished run is in no mean yet, so only its limits count.
        compared = slice(None if finished[run] else 1)
        part = next((part for part in parts if terms[part[0]][compared] == terms[run][compared]), None)
        if part is None:
            parts.append([run])
        else:
            part.append(run)
    return sorted((sorted(part, key=runs.index) for part in parts), key=len, reverse=True)


def ending(run: Run) -> dict[str, Any]:
    return {key: run.settings[key] for key in ENDINGS}


def map_episodes(run: Run) -> int | None:
    """On how many unseen episodes each of its elites was verified. None if that was not done, or is not needed."""
    verified = current_verification(run)
    return verified["episodes"] if verified and run.task.noisy else None


def settings_of(run: Run) -> dict[str, Any]:
    """All that decides a run, but for its seed."""
    return {**run.decisive_settings, **ending(run)}


def differences(groups: Groups) -> dict[str, dict[str, Any]]:
    """For each setting that is not the same in all conditions, its value in each: None where it does not apply."""
    settings = {name: settings_of(runs[0]) for name, runs in groups.items() if runs}
    keys = dict.fromkeys(key for own in settings.values() for key in own)
    table = {key: {name: own.get(key) for name, own in settings.items()} for key in keys}
    return {key: row for key, row in table.items() if any(value != next(iter(row.values())) for value in row.values())}


def tasks_of(groups: Groups) -> dict[str, str]:
    return {name: runs[0].task.name for name, runs in groups.items() if runs}


def importances_of(groups: Groups) -> dict[str, float]:
    """The largest family of conditions that differ only in the importance of Q; empty if there is none."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for name, runs in groups.items():
        if runs and not is_drift(runs[0]):
            others = settings_of(runs[0])
            importance = others.pop("q_importance")
            families[repr(sorted(others.items()))][name] = importance
    return max((family for family in families.values() if len(set(family.values())) > 1), key=len, default={})
