"""Reads a study's TOML, and plans each of its conditions."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from neatscope.errors import NeatscopeError, unknown
from neatscope.plan import PLACEMENT
from neatscope.reading import blaming, explain, read_toml
from neatscope.runs.planning import plan_run
from neatscope.settings import MAX_EPISODES, Settings, normalise_keys, override, validate_settings
from neatscope.studies.measures import MEASURES
from neatscope.studies.study import FORMAT_VERSION, condition_data, slug

NAMED = Path(__file__).parent / "named"
MAX_RUNS = 10_000


class _Comparison(BaseModel):
    model_config = ConfigDict(extra="forbid")

    first: str
    second: str
    measure: str | None = None


class _Definition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    seeds: Any = 5
    test_episodes: Annotated[int, Field(ge=1, le=MAX_EPISODES)] | None = None
    settings: dict[str, Any] = {}
    conditions: list[dict[str, Any]] = Field([{}], min_length=1, max_length=200)
    comparisons: list[_Comparison] = Field([], max_length=1000)


def named_studies() -> list[str]:
    return sorted(path.stem for path in NAMED.glob("*.toml"))


def define_study(
    source: str, overrides: Mapping[str, Any], only: Sequence[str] = (), command: str = ""
) -> tuple[str, dict[str, Any]]:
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
            raise explain(
                error, [*_Definition.model_fields, *_Comparison.model_fields, *Settings.model_fields]
            ) from error
        shared = loose | normalise_keys(definition.settings, path.parent)
        placement = {key: changes.pop(key, shared.pop(key, None)) for key in PLACEMENT}
        validate_settings({"task": "any", **placement})
        plans = _plan_conditions(definition.conditions, shared, changes, path.parent)
        for name in (*only, *(name for one in definition.comparisons for name in (one.first, one.second))):
            if name not in plans:
                raise unknown("condition", name, plans)
        for comparison in definition.comparisons:
            if comparison.measure and comparison.measure not in MEASURES:
                raise unknown("measure", comparison.measure, MEASURES)
        plans = {name: plan for name, plan in plans.items() if not only or name in only}
        seeds = _seeds(definition.seeds, len(plans))
    data = {
        "format": FORMAT_VERSION,
        "command": command,
        "seeds": seeds,
        "test_episodes": definition.test_episodes,
        "conditions": plans,
        "comparisons": [one.model_dump(exclude_none=True) for one in definition.comparisons],
    }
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
            if misplaced := [key for key in ("seed", *PLACEMENT) if key in values]:
                raise NeatscopeError(
                    f"{misplaced[0]} belongs to the study: set seeds, workers and scheduler at its top"
                )
            settings = validate_settings(values | {"seed": 0})
            # Stopping early would bias the mean curves, so it takes the study's own word.
            plans[name] = condition_data(plan_run(settings).with_settings(stop_at=settings.stop_at))
    return plans
