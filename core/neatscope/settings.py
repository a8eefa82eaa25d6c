"""What a run is: one validated model behind the flags, TOML files, the new-run form and the Python API."""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError, model_validator

from neatscope.engines.engine import EngineName, choose_engine
from neatscope.errors import NeatscopeError, unknown
from neatscope.reading import blaming, explain, read_text, read_toml
from neatscope.tasks.descriptors import find_descriptor
from neatscope.tasks.environments import find_task
from neatscope.tasks.task import Task
from neatscope.tasks.user_code import name_function

MAX_GRID, MAX_POPULATION, MAX_EPISODES, MAX_WORKERS = 500, 20_000, 10_000, 1024
MAX_BATCH = 5_000_000  # episodes in one generation
LIMITS = ("generations", "steps", "minutes")


def _one_of(kind: str, *names: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        name = value.strip().lower().replace("_", "-")
        if name not in names:
            raise unknown(kind, value, names)
        return name

    return BeforeValidator(check)


def _pair(separator: str, example: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        parts = [part.strip() for part in re.split(separator, value)] if isinstance(value, str) else value
        if not isinstance(parts, list | tuple) or len(parts) != 2:
            raise ValueError(f"give two values, such as {example}")
        return [name_function(part) if callable(part) else part for part in parts]

    return BeforeValidator(split)


def _count(value: Any) -> Any:
    """Counts as people write them: 30,000, 5e8 or 500M."""
    if isinstance(value, bool):
        raise ValueError("give a number")
    if not isinstance(value, str):
        return value
    text = value.strip()
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        return text.replace(",", "")
    if re.fullmatch(r"\d{1,3}\.\d{3}", text):
        raise ValueError("write thousands without a point")
    if found := re.fullmatch(r"(\d+(?:\.\d+)?(?:[eE]\d\d?)?) ?([kKMGB]?)", text):
        return round(float(found[1]) * {"": 1, "K": 1e3, "M": 1e6, "G": 1e9, "B": 1e9}[found[2].upper()], 3)
    return text


Count = Annotated[int, BeforeValidator(_count), Field(ge=1, le=10**15)]
Side = Annotated[int, Field(ge=1, le=MAX_GRID)]


class Settings(BaseModel):
    """None means the default for the task and method; `plan_run` fills it in. docs/commands.md explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    task: str = Field(min_length=1)
    method: Annotated[Literal["map-elites", "neat"], _one_of("method", "map-elites", "neat")] = "map-elites"
    search: Annotated[Literal["tuned", "paper"] | None, _one_of("search", "tuned", "paper")] = None
    axes: Annotated[tuple[str, str], _pair(",", "torque,modularity")] | None = None
    grid: Annotated[tuple[Side, Side], _pair("[xX×,]", "20x20")] = (20, 20)
    q_importance: float = Field(0.0, ge=0, le=100)
    drift: bool = False
    population: Annotated[Count, Field(ge=2, le=MAX_POPULATION)] | None = None
    episodes: Annotated[Count, Field(le=MAX_EPISODES)] | None = None
    generations: Count | None = None
    steps: Count | None = None
    minutes: float | None = Field(None, gt=0)
    stop_at: float | None = None
    reward_bounds: Annotated[tuple[float, float], _pair(",", "-100,300")] | None = None
    env_args: dict[str, JsonValue] = {}
    seed: int | None = Field(None, ge=0, lt=2**63)
    engine: Annotated[EngineName | None, _one_of("engine", "compiled", "gymnasium")] = None
    workers: int | None = Field(None, ge=1, le=MAX_WORKERS)
    scheduler: str | None = None
    neat_config: Path | None = None

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        if self.reward_bounds and self.reward_bounds[0] >= self.reward_bounds[1]:
            raise ValueError("reward bounds go from low to high, such as -100,300")
        if self.method == "neat" and self.search == "tuned":
            raise ValueError("the tuned search is a kind of MAP-Elites; leave it out for NEAT")
        if self.axes and self.axes[0] == self.axes[1]:
            raise ValueError(f"both axes are {self.axes[0]}; choose two different descriptors")
        if self.drift and self.algorithm == "tuned":
            raise ValueError("a drift control needs --method neat or --search paper")
        return self

    @property
    def algorithm(self) -> str:
        return "neat" if self.method == "neat" else self.search or "tuned"


def validate_settings(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise explain(error, Settings.model_fields) from error


def parse_env_args(pairs: list[str] | None) -> dict[str, Any]:
    """A value is a number, true, false, none or other JSON where it reads as one, and text otherwise."""
    arguments = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise NeatscopeError(f"an environment argument is KEY=VALUE, such as hardcore=true (got {pair!r})")
        try:
            arguments[key] = json.loads({"true": "true", "false": "false", "none": "null"}.get(text.lower(), text))
        except ValueError:
            arguments[key] = text
    return arguments


def normalise_keys(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Settings from a TOML table in `folder`: keys may be spelt like flags, and paths are relative to the file."""
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key in values:
            raise NeatscopeError(f"{written} is given twice, in two spellings; keep one")
        values[key] = value
    if isinstance(values.get("neat_config"), str):
        values["neat_config"] = folder / Path(values["neat_config"]).expanduser()
    return values


def read_settings(path: Path, overrides: Mapping[str, Any]) -> Settings:
    """A TOML file's settings, except where `overrides` gives others. Any limit there replaces all of the file's."""
    table = read_toml(path)
    with blaming(path):
        return validate_settings(override(normalise_keys(table, path.parent), overrides))


def override(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    replaced = LIMITS if any(key in overrides for key in LIMITS) else ()
    return {key: value for key, value in values.items() if key not in replaced} | dict(overrides)


@dataclass(frozen=True)
class Plan:
    """Everything that decides a run, with no default left open. The run file holds it."""

    settings: Settings
    task: Task
    neat: dict[str, dict[str, str]]  # the sections of a neat-python configuration


def plan_run(settings: Settings) -> Plan:
    """Checks the settings against the task, which imports any code that they name."""
    from neatscope.genomes.neat_config import build_config, paper_sections, parse_sections

    task = find_task(settings.task, settings.env_args)
    task = replace(task, reward_bounds=settings.reward_bounds or task.reward_bounds)
    if settings.q_importance and not task.reward_bounds:
        raise NeatscopeError(
            f"the modularity reward needs the range of {task.name}'s rewards; give --reward-bounds A,B"
        )
    shape = {"num_inputs": len(task.inputs), "num_outputs": len(task.outputs), "feed_forward": not task.recurrent}
    sections = paper_sections({**task.neat_options, **shape})
    text = read_text(settings.neat_config) if settings.neat_config else None
    with blaming(settings.neat_config or task.name):
        sections = sections if text is None else parse_sections(text)
        genes = build_config(sections).genome_config
        task.check_fit(genes.num_inputs, genes.num_outputs, "the configuration")
        defaults = _defaults(settings, task, sections["NEAT"] if text else {})
        filled = validate_settings(defaults | settings.model_dump(exclude_none=True))
    axes = tuple(find_descriptor(name, task).name for name in filled.axes or ())
    if (filled.population or 0) * (filled.episodes or 0) > MAX_BATCH:
        raise NeatscopeError(f"population × episodes is over the limit of {MAX_BATCH:,}; lower one of them")
    resolved = {"axes": axes, "engine": choose_engine(task, settings.engine), "neat_config": None}
    return Plan(validate_settings(filled.model_dump() | resolved), task, sections)


def _defaults(settings: Settings, task: Task, from_file: Mapping[str, str]) -> dict[str, Any]:
    """`from_file` is the [NEAT] section of the user's neat-python configuration."""
    algorithm = settings.algorithm
    defaults: dict[str, Any] = {
        "axes": (task.behaviour, "modularity" if algorithm == "paper" else "live-modularity"),
        "population": from_file.get("pop_size", 400),
        "episodes": {"neat": task.neat_episodes, "paper": 6, "tuned": task.screening_episodes}[algorithm],
        "seed": from_file.get("seed", secrets.randbelow(10**6)),
    }
    if algorithm != "neat":
        defaults["search"] = algorithm
    if any(getattr(settings, limit) for limit in LIMITS):
        return defaults
    if algorithm == "tuned":
        return defaults | {"steps": task.step_budget}
    if algorithm == "paper":
        return defaults | {"generations": 30_000}
    endless = settings.drift or from_file.get("no_fitness_termination", "").lower() in ("true", "yes", "on", "1")
    target = from_file.get("fitness_threshold", task.neat_target)
    return defaults | {"generations": 400, "stop_at": None if endless or target == "inf" else target}
