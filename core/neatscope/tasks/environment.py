"""A Gymnasium environment as a task."""

import json
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from neatscope.errors import NeatscopeError, one_line
from neatscope.tasks.actions import BoxActions
from neatscope.tasks.task import GYMNASIUM, Episode, Runnable, Task
from neatscope.tasks.user_code import Code, Origin, calling, names_code

if TYPE_CHECKING:
    from neatscope.genomes.network import Floats

_reused: list[tuple["EnvironmentTask", Any]] = []  # this worker's last environment, for `reuse_env`


@dataclass(frozen=True, kw_only=True)
class EnvironmentTask(Task):
    kind: ClassVar[str] = "environment"

    env_id: str  # Gymnasium's, or `module:NAME` for an id that the module registers or a class that it holds
    max_steps: int
    env_args: Mapping[str, Any] = field(default_factory=dict)
    reuse_env: bool = False  # Some environments, Gymnasium's walker among them, carry state past `reset`.
    origin: Origin = field(default=Origin(), compare=False)
    worker_recipe: Any = field(default=None, compare=False, repr=False)  # a `Code`, or Gymnasium's `EnvSpec`

    @property
    def engines(self) -> tuple[str, ...]:
        return (GYMNASIUM,)

    @property
    def code(self) -> Code | None:
        if not names_code(self.env_id):
            return None
        return Code(self.env_id, self.origin, json.dumps(self.env_args, sort_keys=True) if self.env_args else "")

    @property
    def source(self) -> tuple[str, Mapping[str, Any]]:
        return self.env_id, self.env_args

    def for_workers(self) -> Self:
        spec = find_spec(self.code or self.env_id)
        return replace(self, worker_recipe=self.code.for_workers() if self.code else _with_class_loaded(spec))

    def make_environment(self, **options: Any) -> Any:
        recipe = self.worker_recipe or self.code or self.env_id
        spec = find_spec(recipe) if isinstance(recipe, Code | str) else recipe
        return make_environment(spec, {**self.env_args, **options})

    def play(self, net: Runnable, seed: int) -> Episode:
        if self.reuse_env:
            if not _reused or _reused[0][0] != self:
                _reused[:] = [(self, self.make_environment())]
            return self.play_in(_reused[0][1], net, seed)
        env = self.make_environment()
        try:
            return self.play_in(env, net, seed)
        finally:
            env.close()

    def play_in(self, env: Any, net: Runnable, seed: int, after_step: Callable[[float], None] | None = None) -> Episode:
        """One episode in an environment that the caller made. `after_step` is told each reward."""
        import numpy as np

        actions = self.actions
        if isinstance(actions, BoxActions) and not actions.dtype:
            actions = replace(actions, dtype=str(env.action_space.dtype))
        all_inputs: list[float] = []
        all_outputs: list[float] = []
        total, steps, over = 0.0, 0, False
        inputs = self.observations(env.reset(seed=seed)[0])
        while not over and steps < self.max_steps:
            steps += 1
            try:
                outputs = net.activate(inputs)
            except OverflowError:
                outputs = [math.nan]
            if not math.isfinite(sum(outputs)):
                total = math.nan
                break
            observation, reward, terminated, truncated, _ = env.step(actions(outputs))
            reward = float(reward.item() if isinstance(reward, np.ndarray) else reward)
            inputs, over = self.observations(observation), terminated or truncated
            all_inputs += inputs
            all_outputs += outputs
            total += reward
            if after_step:
                after_step(reward)
        mean_inputs = np.reshape(all_inputs, (-1, len(self.inputs))).sum(axis=0) / steps
        efforts = self.efforts(np.reshape(all_outputs, (-1, len(self.outputs)))).sum(axis=0)
        return Episode(total if math.isfinite(total + mean_inputs.sum()) else math.nan, steps, mean_inputs, efforts)

    def efforts(self, outputs: "Floats") -> "Floats":
        """How hard each output works in each step. Both arrays are steps × outputs."""
        return abs(outputs)

    def data(self) -> dict[str, Any]:
        own = {"env_id": self.env_id, "env_args": dict(self.env_args), "max_steps": self.max_steps}
        return super().data() | own | {"reuse_env": self.reuse_env}

    @classmethod
    def fields_from_data(cls, data: Mapping[str, Any], origin: Origin) -> dict[str, Any]:
        own = {"env_id": str(data["env_id"]), "env_args": dict(data["env_args"]), "max_steps": int(data["max_steps"])}
        return super().fields_from_data(data, origin) | own | {"reuse_env": data["reuse_env"], "origin": origin}


def registered_spec(env_id: str) -> Any | None:
    """Gymnasium's record of an id, in any letter case. An id is only looked up: Gymnasium would import `module:`."""
    import gymnasium

    if env_id in gymnasium.registry:
        return gymnasium.registry[env_id]
    return next((spec for key, spec in gymnasium.registry.items() if key.lower() == env_id.lower()), None)


def find_spec(source: Code | str) -> Any:
    from gymnasium.envs.registration import EnvSpec

    if isinstance(source, str):
        if spec := registered_spec(source):
            return spec
        raise NeatscopeError(f"Gymnasium does not know {source}; register it first, or name it as module:{source}")
    if (maker := source.find()) is not None:
        return EnvSpec(source.attribute, entry_point=maker)
    return registered_spec(source.attribute) or source.load()  # which says that there is no such thing


def _with_class_loaded(spec: Any) -> Any:
    """A class is sent to a worker whole if it must be. A name such as `__main__:Maze` would mean nothing there."""
    from gymnasium.envs.registration import load_env_creator

    if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
        return replace(spec, entry_point=load_env_creator(spec.entry_point))
    return spec


def make_environment(spec: Any, arguments: Mapping[str, Any]) -> Any:
    import gymnasium

    with calling(f"cannot make {spec.id}"), warnings.catch_warnings():
        # Box2D's SWIG types warn as they load, and crash the process if warnings are errors.
        warnings.filterwarnings("ignore", "builtin type .* has no __module__", DeprecationWarning)
        try:
            return gymnasium.make(spec, disable_env_checker=True, **arguments)
        except TypeError as error:  # Gymnasium adds all the arguments to the message.
            raise NeatscopeError(one_line(error).partition(" was raised from")[0]) from error
