"""What a run is: one validated model behind the flags, TOML files, the new-run form and the Python API."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError, model_validator

from neatscope.errors import NeatscopeError, unknown
from neatscope.plan import LIMITS
from neatscope.reading import blaming, explain, read_toml
from neatscope.tasks.task import ENGINES
from neatscope.tasks.user_code import name_object

MAX_GRID = 500  # cells on a side
MAX_POPULATION = 20_000
MAX_EPISODES = 10_000  # for one genome
MAX_BATCH = 5_000_000  # episodes in one generation
MAX_WORKERS = 1024
MAX_NAMES = 1_000  # of inputs, or of outputs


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
        return [name_object(part) if callable(part) else part for part in parts]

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


def _named(value: Any) -> Any:
    """A function, class or task that is passed in Python goes by its name."""
    is_code = callable(value) or hasattr(value, "play")
    return name_object(value) if is_code else value


def _names(value: Any) -> Any:
    """A count, or names as a list or with commas between them."""
    if isinstance(value, str):
        value = int(value) if value.strip().lstrip("-").isdigit() else [name.strip() for name in value.split(",")]
    if type(value) is int:
        count = value
    elif isinstance(value, list | tuple) and all(isinstance(name, str) and name for name in value):
        count = len(value)
        if len(set(value)) < count:
            raise ValueError("each name must be different")
    else:
        raise ValueError("give a count, or a list of names")
    if not 1 <= count <= MAX_NAMES:
        raise ValueError(f"there must be from 1 to {MAX_NAMES:,}")
    return value


def _sources(value: Any) -> Any:
    """One or several paths, or in Python also runs and elites."""
    sources = value if isinstance(value, list | tuple) else [value]
    return [str(getattr(source, "address", source)) for source in sources]


Count = Annotated[int, BeforeValidator(_count), Field(ge=1, le=10**15)]
Side = Annotated[int, Field(ge=1, le=MAX_GRID)]
Names = Annotated[int | tuple[str, ...], BeforeValidator(_names)]
Range = Annotated[tuple[float, float], _pair(",", "-100,300")]


class Settings(BaseModel):
    """None means the default for the task and method; `plan_run` fills it in. docs/commands.md explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    task: Annotated[str, BeforeValidator(_named), Field(min_length=1)]
    inputs: Names | None = None
    outputs: Names | None = None
    env_args: dict[str, JsonValue] = {}
    reuse_env: bool = False
    reward_bounds: Range | None = None

    method: Annotated[str | None, BeforeValidator(_named)] = None
    search: str | None = None
    options: dict[str, JsonValue] = {}  # the method's own settings
    neat_config: Path | dict[str, dict[str, str]] | None = None  # a file, or its sections
    start_from: Annotated[tuple[str, ...], BeforeValidator(_sources)] = ()
    q_importance: float = Field(0.0, ge=0, le=100)
    drift: bool = False
    population: Annotated[Count, Field(ge=2, le=MAX_POPULATION)] | None = None
    episodes: Annotated[Count, Field(le=MAX_EPISODES)] | None = None

    axes: Annotated[tuple[str, str], _pair(",", "torque,modularity")] | None = None
    grid: Annotated[tuple[Side, Side], _pair("[xX×,]", "20x20")] = (20, 20)
    x_range: Range | None = None
    y_range: Range | None = None

    generations: Count | None = None
    steps: Count | None = None
    minutes: float | None = Field(None, gt=0)
    stop_at: float | None = None

    seed: int | None = Field(None, ge=0, lt=2**63)
    engine: Annotated[str | None, _one_of("engine", *ENGINES)] = None
    workers: int | None = Field(None, ge=1, le=MAX_WORKERS)
    scheduler: str | None = None
    code_folder: Path | None = None  # where `module:` and `file.py:` are looked for, before the working folder

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        for name in ("reward_bounds", "x_range", "y_range"):
            if (ends := getattr(self, name)) and ends[0] >= ends[1]:
                raise ValueError(f"{name} goes from low to high, such as -100,300")
        if self.axes and self.axes[0] == self.axes[1]:
            raise ValueError(f"both axes are {self.axes[0]}; choose two different descriptors")
        return self


def validate_settings(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise explain(error, Settings.model_fields) from error


def parse_pairs(pairs: list[str] | None) -> dict[str, Any]:
    """KEY=VALUE, as in --env-arg and --option. A value is a number, true, false, none or JSON, or else text."""
    arguments = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise NeatscopeError(f"an argument is KEY=VALUE, such as hardcore=true (got {pair!r})")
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
        key = "start_from" if key == "from" else key
        if key in values:
            raise NeatscopeError(f"{written} is given twice, in two spellings; keep one")
        values[key] = value
    for key in ("neat_config", "code_folder"):
        if isinstance(values.get(key), str):
            values[key] = folder / Path(values[key]).expanduser()
    if "start_from" in values:  # A source may also be the name of a run, and may end in @X,Y.
        beside = [(source, folder / source.partition("@")[0]) for source in _sources(values["start_from"])]
        values["start_from"] = [str(folder / source) if path.exists() else source for source, path in beside]
    return values


def read_settings(path: Path, overrides: Mapping[str, Any]) -> Settings:
    """A TOML file's settings, except where `overrides` gives others. Any limit there replaces all of the file's."""
    table = read_toml(path)
    with blaming(path):
        return validate_settings(override(normalise_keys(table, path.parent), overrides))


def override(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A limit replaces all limits. Options and an environment's arguments are replaced one by one."""
    replaced = LIMITS if any(key in overrides for key in LIMITS) else ()
    merged = {key: value for key, value in values.items() if key not in replaced} | dict(overrides)
    same_task = merged.get("task") == values.get("task", merged.get("task"))
    for key in ("options", "env_args") if same_task else ("options",):
        if isinstance(values.get(key), dict) and isinstance(overrides.get(key), dict) and overrides[key]:
            merged[key] = values[key] | overrides[key]
    return merged
