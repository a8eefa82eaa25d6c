"""Makes a task of any Gymnasium environment. This imports, and so runs, whatever a `module:Env` id names."""

import importlib
import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from neatscope.errors import NeatscopeError, one_line, unknown
from neatscope.tasks.task import TASKS, Task, built_in
from neatscope.tasks.user_code import allow_local_imports

MAX_STEPS = 10_000  # for an environment with no time limit of its own
MAX_SIZE = 1_000  # of an observation or an action


def find_task(name: str, env_args: Mapping[str, Any] | None = None) -> Task:
    known = built_in(name)
    if known and not env_args:
        return known
    env_id = known.env_id if known else name.strip()
    spec = find_spec(env_id)
    env = make_environment(spec, env_args or {})
    try:
        task = _describe(env, env_id if ":" in env_id else spec.id, dict(env_args or {}))
    finally:
        env.close()
    for model in TASKS.values():
        same_body = find_spec(model.env_id).entry_point == spec.entry_point
        if same_body and (len(model.inputs), len(model.outputs)) == (len(task.inputs), len(task.outputs)):
            own = ("name", "env_id", "env_args", "max_steps", "solved", "step_budget")
            return replace(model, compiled=False, **{key: getattr(task, key) for key in own})
    return task


def find_spec(env_id: str) -> Any:
    import gymnasium

    module, _, name = env_id.rpartition(":")
    if module:
        allow_local_imports()
        try:
            importlib.import_module(module)
        except Exception as error:
            raise NeatscopeError(f"cannot import {module!r} for {env_id}: {one_line(error)}") from error
    matches = [key for key in gymnasium.registry if key.lower() == name.lower()]
    if not matches:
        found = unknown("task", name, [*TASKS, *gymnasium.registry])
        if "choose from" in str(found):
            raise NeatscopeError(f"unknown task {name!r}; use {', '.join(TASKS)} or a Gymnasium id")
        raise found
    return gymnasium.registry[name if name in matches else matches[0]]


def make_environment(spec: Any, env_args: Mapping[str, Any], **options: Any) -> Any:
    import gymnasium

    try:
        with warnings.catch_warnings():
            # Box2D's SWIG types warn as they load, and crash the process if warnings are errors.
            warnings.filterwarnings("ignore", "builtin type .* has no __module__", DeprecationWarning)
            return gymnasium.make(spec, disable_env_checker=True, **{**env_args, **options})
    except Exception as error:
        cause = one_line(error).partition(" was raised from")[0]
        raise NeatscopeError(f"cannot make {spec.id}: {cause}") from error


def _describe(env: Any, env_id: str, env_args: dict[str, Any]) -> Task:
    from gymnasium.spaces import Box, Discrete

    seen, acts = env.observation_space, env.action_space
    if not (isinstance(seen, Box) and len(seen.shape) == 1):
        raise NeatscopeError(f"{env_id} observes {_name(seen)}; only a flat Box is supported, so wrap it in one")
    if not (isinstance(acts, Discrete) or (isinstance(acts, Box) and len(acts.shape) == 1)):
        raise NeatscopeError(f"{env_id} acts in {_name(acts)}; only a flat Box or Discrete is supported")
    outputs = int(acts.n) if isinstance(acts, Discrete) else acts.shape[0]
    if max(seen.shape[0], outputs) > MAX_SIZE:
        raise NeatscopeError(f"{env_id} has {seen.shape[0]} inputs and {outputs} outputs; the limit is {MAX_SIZE}")
    task = Task(
        env_id.rpartition(":")[2],
        env_id,
        inputs=tuple(f"input {i}" for i in range(seen.shape[0])),
        outputs=tuple(f"action {i}" for i in range(outputs)),
        max_steps=env.spec.max_episode_steps or MAX_STEPS,
        solved=env.spec.reward_threshold,
        neat_target=env.spec.reward_threshold,
        env_args=env_args,
    )
    if isinstance(acts, Discrete):
        return replace(task, choices=tuple(range(int(acts.start), int(acts.start) + outputs)))
    bounds = zip(acts.low.tolist(), acts.high.tolist(), strict=True)
    return replace(task, action_ranges=tuple(span if math.isfinite(span[1] - span[0]) else None for span in bounds))


def _name(space: Any) -> str:
    return f"a {type(space).__name__} space" + (f" of shape {space.shape}" if space.shape else "")
