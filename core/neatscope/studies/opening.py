"""Makes a study's folder, or takes the study up again. Nothing is changed until every check has passed."""

import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neatscope import trust
from neatscope.errors import NeatscopeError
from neatscope.plan import LIMITS, PLACEMENT, Plan
from neatscope.runs.control import Lease
from neatscope.runs.folder import STUDY_FILE, is_study
from neatscope.runs.launch import changed_settings, reach_scheduler, released_on_error
from neatscope.runs.readiness import check_ready
from neatscope.studies.study import Study, condition_plan
from neatscope.writing import refuse_link, write_whole

CONDUCTOR = "neatscope.studies"


def open_study(path: Path, data: dict[str, Any], *, accept_changes: bool = False) -> Lease:
    """`data` is what `define_study` gave. An existing study may gain seeds, conditions or work."""
    if not is_study(path) and path.exists() and not _holds_only_runs(path):
        raise NeatscopeError(f"{path} exists and is not a study; choose another place with --out")
    earlier = Study(path) if is_study(path) else None
    study_id = earlier.id if earlier else uuid.uuid4().hex
    typed = [condition_plan(condition, study_id) for condition in data["conditions"].values()]
    given = [permission for plan in typed for permission in plan.permissions(connecting=False)]
    if data["scheduler"]:
        reach_scheduler(trust.Scheduler(data["scheduler"]))
        given.append(trust.Scheduler(data["scheduler"], study_id).permission)
    for permission in given:
        permission.grant()
    if earlier:
        data = _extended(earlier, data)
        trust.require(*earlier.permissions(connecting=False))
    return _store(path, data | {"id": study_id}, earlier, accept_changes)


def reopen_study(path: Path, changes: Mapping[str, Any], *, accept_changes: bool = False) -> Lease:
    """`changes` may give larger limits, workers or a scheduler."""
    study = Study(path)
    trust.require(*study.permissions(connecting="scheduler" not in changes))
    placement: dict[str, Any] = {key: changes[key] for key in PLACEMENT if key in changes}
    conditions = {}
    for name, condition in study.data["conditions"].items():
        changed = changed_settings(condition["settings"], changes)
        limits = {key: changed[key] for key in LIMITS}
        _check_limits(path, name, study.plans[name], limits)
        conditions[name] = condition | {"settings": condition["settings"] | limits}
        placement = {key: changed[key] for key in placement}
    if placement.get("scheduler"):
        trust.Scheduler(placement["scheduler"], study.id).permission.grant()
    data: dict[str, Any] = study.data | placement | {"conditions": conditions}
    reach_scheduler(trust.Scheduler(data["scheduler"], study.id) if data["scheduler"] else None)
    return _store(path, data, study, accept_changes)


def _holds_only_runs(path: Path) -> bool:
    """Or nothing. That is what is left of a study whose damaged `study.json` has been removed."""
    return path.is_dir() and all("-seed" in entry.name or entry.name == "report" for entry in path.iterdir())


def _store(path: Path, data: dict[str, Any], earlier: Study | None, accept_changes: bool) -> Lease:
    if earlier:
        for place in (earlier.file, *(member.path for member in earlier.members)):
            refuse_link(place)
    for condition in data["conditions"].values():
        plan = condition_plan(condition, data["id"])
        condition["code_digests"] = check_ready(plan, accept_changes=accept_changes)
    with released_on_error(Lease.acquire(path / STUDY_FILE)) as lease:
        write_whole(path / STUDY_FILE, json.dumps(data, indent=1))
    return lease


def _extended(earlier: Study, data: dict[str, Any]) -> dict[str, Any]:
    """A condition that has begun keeps its plan, but for its limits."""
    conditions = dict(earlier.data["conditions"])
    for name, condition in data["conditions"].items():
        if name in conditions:
            plan = condition_plan(condition, None)
            _check_same(earlier.path, name, earlier.plans[name], plan)
            _check_limits(earlier.path, name, earlier.plans[name], plan.limits)
            condition = conditions[name] | {"settings": conditions[name]["settings"] | plan.limits}
        conditions[name] = condition
    # A study that grew from `--only` to all its conditions lists them as one that began whole does.
    if data["conditions"].keys() == conditions.keys():
        conditions = {name: conditions[name] for name in data["conditions"]}
    return data | {"seeds": list(dict.fromkeys(earlier.data["seeds"] + data["seeds"])), "conditions": conditions}


def _check_same(path: Path, name: str, earlier: Plan, now: Plan) -> None:
    before, after = (plan.decisive_settings | {"stop_at": plan.settings["stop_at"]} for plan in (earlier, now))
    for key, value in before.items():
        if key not in ("code_version", "actions") and after.get(key) != value:  # `check_ready` looks at the code.
            raise _another_study(path, name, key, value, after.get(key))


def _check_limits(path: Path, name: str, earlier: Plan, limits: Mapping[str, Any]) -> None:
    for key, before in earlier.limits.items():
        if limits[key] != before and not (before and limits[key] and limits[key] > before):
            raise _another_study(path, name, key, before, limits[key])


def _another_study(path: Path, name: str, key: str, before: object, after: object) -> NeatscopeError:
    return NeatscopeError(
        f"{path} holds another study: {key} of {name!r} was {before}, and is now {after}; choose a new --out"
    )
