"""Reads a study's TOML, and makes or extends its folder."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from neatscope.errors import NeatscopeError, unknown
from neatscope.reading import blaming, explain, read_toml
from neatscope.runs.control import Lease
from neatscope.runs.folder import STUDY_FILE, is_study
from neatscope.runs.launch import reach_scheduler, released_on_error
from neatscope.runs.writer import plan_data
from neatscope.settings import LIMITS, MAX_EPISODES, Settings, normalise_keys, override, plan_run, validate_settings
from neatscope.studies.study import FORMAT_VERSION, Study, slug

NAMED = Path(__file__).parent / "named"
MAX_RUNS = 10_000
_PLACEMENT = ("workers", "scheduler")


class _Definition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    seeds: Any = 5
    test_episodes: Annotated[int, Field(ge=1, le=MAX_EPISODES)] | None = None
    settings: dict[str, Any] = {}
    conditions: list[dict[str, Any]] = Field([{}], min_length=1, max_length=200)


def named_studies() -> list[str]:
    return sorted(path.stem for path in NAMED.glob("*.toml"))


def define_study(source: str, overrides: Mapping[str, Any], only: Sequence[str] = ()) -> tuple[str, dict[str, Any]]:
    """The name and the content of `study.json`. `overrides` holds settings, `seeds` or `test_episodes`."""
    path = NAMED / f"{source.lower()}.toml" if source.lower() in named_studies() else Path(source).expanduser()
    if not path.suffix and not path.exists():
        raise unknown("study", source, named_studies())
    written = read_toml(path)
    with blaming(source):
        table = normalise_keys(written, path.parent)
        loose = {key: table.pop(key) for key in list(table) if key in Settings.model_fields}
        changes = dict(overrides)
        table |= {key: changes.pop(key) for key in ("seeds", "test_episodes") if key in changes}
        if isinstance(conditions := table.get("conditions"), dict):  # [conditions.NAME] in place of [[conditions]]
            table["conditions"] = [{"name": k, **v} if isinstance(v, dict) else v for k, v in conditions.items()]
        try:
            definition = _Definition.model_validate(table)
        except ValidationError as error:
            raise explain(error, [*_Definition.model_fields, *Settings.model_fields]) from error
        shared = loose | normalise_keys(definition.settings, path.parent)
        placement = {key: changes.pop(key, shared.pop(key, None)) for key in _PLACEMENT}
        validate_settings({"task": "any", **placement})
        plans = _plan_conditions(definition.conditions, shared, changes, path.parent)
        for name in only:
            if name not in plans:
                raise unknown("condition", name, plans)
        plans = {name: plan for name, plan in plans.items() if not only or name in only}
        seeds = _seeds(definition.seeds, len(plans))
    data = {"format": FORMAT_VERSION, "seeds": seeds, "test_episodes": definition.test_episodes, "conditions": plans}
    return definition.name or path.stem, json.loads(json.dumps(data | placement))


def _seeds(given: Any, conditions: int) -> list[int]:
    seeds = range(1, given + 1) if type(given) is int else given
    if not isinstance(seeds, range | list) or not seeds:
        raise NeatscopeError(f"seeds must be a count, such as 20, or a list, such as [1, 2, 3] (got {given!r:.40})")
    if len(seeds) * conditions > MAX_RUNS:
        raise NeatscopeError(f"that is {len(seeds) * conditions:,} runs; the limit is {MAX_RUNS:,}")
    if not all(type(seed) is int and seed >= 0 for seed in seeds) or len(set(seeds)) < len(seeds):
        raise NeatscopeError("seeds must be different whole numbers, from 0 up")
    return list(seeds)


def _plan_conditions(
    conditions: list[dict[str, Any]], shared: dict[str, Any], changes: dict[str, Any], folder: Path
) -> dict[str, Any]:
    plans: dict[str, Any] = {}
    for written in conditions:
        own = normalise_keys(written, folder)
        name = str(own.pop("name", "") or ", ".join(f"{key} {value}" for key, value in own.items()) or "all")
        with blaming(f"condition {name!r}"):
            if slug(name) in map(slug, plans):
                raise NeatscopeError("another condition has this name, or one too like it; rename one")
            values = override(override(shared, own), changes)
            if misplaced := [key for key in ("seed", *_PLACEMENT) if key in values]:
                raise NeatscopeError(
                    f"{misplaced[0]} belongs to the study: set seeds, workers and scheduler at its top"
                )
            data = plan_data(plan_run(validate_settings(values | {"seed": 0})))
        # Stopping early would bias the mean curves.
        plans[name] = data | {"settings": data["settings"] | {"stop_at": values.get("stop_at")}}
    return plans


def open_study(path: Path, data: dict[str, Any]) -> Lease:
    """Makes the folder, or takes up the same study again, perhaps with more seeds, conditions or work."""
    if not is_study(path) and path.exists() and (path.is_file() or any(path.iterdir())):
        raise NeatscopeError(f"{path} exists and is not a study; choose another place with --out")
    reach_scheduler(data["scheduler"])
    with released_on_error(Lease.acquire(path / STUDY_FILE)) as lease:
        if is_study(path):
            earlier = Study(path).data
            for name, plan in earlier["conditions"].items():
                _check_continues(path, name, plan, data["conditions"].get(name, plan))
            seeds = list(dict.fromkeys(earlier["seeds"] + data["seeds"]))
            # A study that grew from `--only` to all its conditions lists them as one that began whole does.
            whole = data["conditions"].keys() >= earlier["conditions"].keys()
            conditions = data["conditions"] if whole else earlier["conditions"] | data["conditions"]
            data = data | {"seeds": seeds, "conditions": conditions}
        draft = path / f"{STUDY_FILE}.part"
        draft.write_text(json.dumps(data, indent=1), encoding="utf-8")
        draft.replace(path / STUDY_FILE)
    return lease


def reopen_study(path: Path, changes: Mapping[str, Any]) -> Lease:
    """`changes` may give larger limits, workers or a scheduler."""
    data = Study(path).data
    limits = {key: value for key, value in changes.items() if key in LIMITS}
    for plan in data["conditions"].values():
        plan["settings"] = validate_settings(override(plan["settings"], limits)).model_dump(mode="json")
    return open_study(path, data | {key: changes[key] for key in _PLACEMENT if key in changes})


def _check_continues(path: Path, name: str, earlier: dict[str, Any], now: dict[str, Any]) -> None:
    before, after = (plan["settings"] | {"neat_config": plan["neat"]} for plan in (earlier, now))
    for key, value in before.items():
        extended = key in LIMITS and value and after[key] and after[key] > value
        if after.get(key) != value and not extended:
            difference = "differs" if key == "neat_config" else f"was {value}, and is now {after.get(key)}"
            raise NeatscopeError(f"{path} holds another study: {key} of {name!r} {difference}; choose a new --out")
