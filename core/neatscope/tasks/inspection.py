"""Makes a task of a Gymnasium environment, by making one and looking at it."""

import inspect
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.genomes.randomness import seeded_episode
from neatscope.reading import blaming
from neatscope.tasks.acrobot import Acrobot
from neatscope.tasks.actions import describe_actions
from neatscope.tasks.environment import EnvironmentTask, find_spec, make_environment
from neatscope.tasks.lander import Lander
from neatscope.tasks.observations import describe_observations
from neatscope.tasks.simulated import SimulatedTask
from neatscope.tasks.user_code import Code, Origin, calling
from neatscope.tasks.walker import Walker

MAX_STEPS = 10_000  # for an environment with no time limit of its own
MAX_OUTPUTS = 1_000
BODIES: tuple[type[SimulatedTask], ...] = (Walker, Lander, Acrobot)

_OLD_INTERFACE = (
    "it follows the old Gym interface; make reset(self, *, seed=None, options=None) return (observation, info), "
    "and step return (observation, reward, terminated, truncated, info)"
)


def inspect_environment(source: Code | str, env_args: Mapping[str, Any]) -> EnvironmentTask:
    spec = find_spec(source)
    name = source.attribute if isinstance(source, Code) else spec.id
    with seeded_episode(0), closing(make_environment(spec, env_args)) as env, blaming(name):
        observations, inputs = describe_observations(env.observation_space)
        actions, outputs = describe_actions(env.action_space)
        if len(outputs) > MAX_OUTPUTS:
            raise NeatscopeError(f"it needs {len(outputs):,} outputs, and the limit is {MAX_OUTPUTS:,}")
        task = EnvironmentTask(
            name=name,
            env_id=source.name if isinstance(source, Code) else spec.id,
            env_args=dict(env_args),
            origin=source.origin if isinstance(source, Code) else Origin(),
            inputs=inputs,
            outputs=outputs,
            observations=observations,
            actions=actions,
            max_steps=env.spec.max_episode_steps or MAX_STEPS,
            solved=spec.reward_threshold,
        )
        _try_one_step(env, task)
    return _with_known_body(task, spec)


def _try_one_step(env: Any, task: EnvironmentTask) -> None:
    """So that an environment that cannot work is refused before any run is made."""
    reset = inspect.signature(env.unwrapped.reset).parameters
    if not {"seed", "options"} <= reset.keys() and not any(one.kind is one.VAR_KEYWORD for one in reset.values()):
        raise NeatscopeError(_OLD_INTERFACE)
    with calling("its first step failed"):
        started = env.reset(seed=0)
        if not (isinstance(started, tuple | list) and len(started) == 2):
            raise NeatscopeError(_OLD_INTERFACE)
        if (count := len(task.observations(started[0]))) != len(task.inputs):
            raise NeatscopeError(f"it gave {count} numbers, where its observation_space has {len(task.inputs)}")
        try:
            _, _, _, _, _ = env.step(task.actions([0.0] * len(task.outputs)))
        except ValueError as error:  # Gymnasium's wrappers unpack the result too.
            if "expected 5, got 4" in str(error):
                raise NeatscopeError(_OLD_INTERFACE) from error
            raise


def _with_known_body(task: EnvironmentTask, spec: Any) -> EnvironmentTask:
    """A variant of a built-in task has its names, descriptors and replay, and if it can, its simulator."""
    body = next((body for body in BODIES if body.entry_point == spec.entry_point), None)
    if body is None:
        return task
    arguments = spec.kwargs | dict(task.env_args)
    standard = body.standard(arguments)
    if (len(standard.inputs), len(standard.outputs)) != (len(task.inputs), len(task.outputs)):
        return task
    if spec.additional_wrappers:
        wrapped = standard.variant(task, parameters=None)
        return replace(wrapped, name=task.name, observations=task.observations, actions=task.actions)
    variant = standard.variant(task, body.parameters_for(arguments))
    is_gymnasium_s = spec.id == body.standard(spec.kwargs).env_id
    return variant if is_gymnasium_s else replace(variant, name=task.name)
