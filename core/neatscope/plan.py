"""Everything that decides a run, with no default left open. A run file holds it, and reading it imports nothing."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from neatscope.tasks.axis import Axis
from neatscope.tasks.registry import task_from_data
from neatscope.tasks.task import Task
from neatscope.tasks.user_code import Code, Origin, names_code
from neatscope.trust import Permission, Scheduler

LIMITS = ("generations", "steps", "minutes")
PLACEMENT = ("workers", "scheduler")  # where the work is done, which never changes its result
# The settings that decide a run as they stand. The others decide it through the task, the axes or the genomes.
_DECISIVE = ("q_importance", "drift", "population", "episodes", "grid", "engine")
_DECISIVE_IN_TASK = ("env_id", "code", "max_steps", "reuse_env", "reward_bounds", "observations", "actions")


@dataclass(frozen=True)
class MethodInfo:
    """What a reader knows of a run's method, without importing it."""

    name: str  # `neat`, `paper`, `tuned`, or `module:Class`
    label: str
    first_generation: int
    measures: tuple[str, ...]  # the fields of a generation's `Row` that show how it is getting on
    keeps_map: bool  # Otherwise the map only records what was tried.


@dataclass(frozen=True)
class Plan:
    settings: Mapping[str, Any]  # the fields of `Settings`, as JSON has them
    task: Task
    method: MethodInfo
    axes: tuple[Axis, Axis]
    neat: dict[str, dict[str, str]]  # the sections of a neat-python configuration
    code_digests: Mapping[str, str] = field(default_factory=dict)  # of the code that it names, when it began
    starts_digest: str = ""  # of the networks that it starts from
    notices: tuple[str, ...] = ()
    file_id: str | None = None  # of the run or study that it was read from; None if this user has just given it
    starts: tuple[bytes, ...] = ()  # those networks, packed, until the run is made; `RunFile.starts` reads them back

    def data(self) -> dict[str, Any]:
        return {
            "settings": dict(self.settings),
            "task": self.task.data(),
            "method": asdict(self.method),
            "axes": [asdict(axis) for axis in self.axes],
            "neat": self.neat,
            "code_digests": dict(self.code_digests),
            "starts_digest": self.starts_digest,
            "notices": self.notices,
        }

    @staticmethod
    def from_data(data: Mapping[str, Any], file_id: str | None) -> "Plan":
        """Raises KeyError, TypeError or ValueError if the data are damaged."""
        settings, method = data["settings"], data["method"]
        if missing := {"seed", "stop_at", *_DECISIVE, *LIMITS, *PLACEMENT} - settings.keys():
            raise KeyError(min(missing))
        across, up = (Axis(**axis) for axis in data["axes"])
        return Plan(
            settings,
            task_from_data(data["task"], Origin(settings["code_folder"], file_id)),
            MethodInfo(**method | {"measures": tuple(method["measures"])}),
            (across, up),
            data["neat"],
            data["code_digests"],
            data["starts_digest"],
            tuple(data["notices"]),
            file_id,
        )

    def with_settings(self, **changes: Any) -> "Plan":
        return replace(self, settings={**self.settings, **changes})

    @property
    def limits(self) -> dict[str, Any]:
        return {key: self.settings[key] for key in LIMITS}

    @property
    def origin(self) -> Origin:
        return Origin(self.settings["code_folder"], self.file_id)

    @property
    def scheduler(self) -> Scheduler | None:
        return Scheduler(str(address), self.file_id) if (address := self.settings["scheduler"]) else None

    @property
    def code(self) -> list[Code]:
        """What evaluating would import, beyond neatscope and Gymnasium."""
        names = [self.method.name, *(axis.name for axis in self.axes)]
        named = [Code(name, self.origin) for name in names if names_code(name)]
        return [self.task.code, *named] if self.task.code else named

    def permissions(self, *, connecting: bool = True) -> list[Permission]:
        connections = [self.scheduler.permission] if self.scheduler and connecting else []
        return [*(code.permission for code in self.code), *connections]

    @cached_property
    def decisive_settings(self) -> dict[str, Any]:
        """All that decides the run but its seed and limits, in one spelling."""
        from neatscope.genomes.neat_config import canonical

        task, (_, env_args) = self.task.data(), self.task.source
        arguments = self.task.simulator.parameters if self.task.simulator else env_args
        values = {
            "task": self.task.name,
            **{key: task[key] for key in _DECISIVE_IN_TASK if key in task},
            **{f"env_args.{key}": value for key, value in arguments.items()},
            "method": self.method.name,
            **{f"options.{key}": value for key, value in self.settings["options"].items()},
            **{key: self.settings[key] for key in _DECISIVE},
            "axes": [axis.name for axis in self.axes],
            "axis_ranges": [[axis.low, axis.high] for axis in self.axes],
            **{f"neat_config.{key}": value for key, value in (canonical(self.neat) if self.neat else {}).items()},
            "starting_networks": self.starts_digest,
            "code_version": sorted(self.code_digests.values()),
        }
        if self.task.code:  # Code is known by its name and digest, however its place was spelt.
            values.pop("env_id", None)
            values.pop("code", None)
        plain: dict[str, Any] = json.loads(json.dumps(values))
        return plain

    @cached_property
    def fingerprint(self) -> str:
        """Runs that share it, and differ in seed, are replicates."""
        as_floats = json.loads(json.dumps(self.decisive_settings), parse_int=float)  # since 300 is 300.0
        return hashlib.sha256(json.dumps(as_floats, sort_keys=True).encode()).hexdigest()[:16]
