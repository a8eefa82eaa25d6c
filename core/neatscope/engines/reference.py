"""Plays episodes in Gymnasium with neat-python's networks."""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from neatscope.engines.batch import Batch
from neatscope.engines.policy import Policy
from neatscope.errors import NeatscopeError, one_line
from neatscope.genomes.network import Floats
from neatscope.tasks import efforts
from neatscope.tasks.environments import make_environment
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

_kept = threading.local()


def play(spec: Any, task: Task, batch: Batch) -> Episodes:
    policies = [Policy(network, task) for network in batch.networks]
    episodes = zip(batch.owners.tolist(), batch.seeds.tolist(), strict=True)
    return Episodes.join([play_episode(_environment(spec, task), policies[owner], seed) for owner, seed in episodes])


def _environment(spec: Any, task: Task) -> Any:
    # Gymnasium's walker reuses its Box2D world, so that the same seed can give another episode.
    if task.family == "walker" or getattr(_kept, "task", None) != task:
        _kept.env, _kept.task = make_environment(spec, task.env_args), task
    return _kept.env


def play_episode(env: Any, policy: Policy, seed: int, after_step: Callable[[float], None] | None = None) -> Episodes:
    """One episode. `after_step` is told each reward."""
    task, activate = policy.task, policy.net.activate
    dtype = env.action_space.dtype if task.action_ranges else None
    observations: list[float] = []
    outputs: list[float] = []
    total, steps = 0.0, 0
    policy.reset()
    try:
        seen = np.asarray(env.reset(seed=seed)[0]).tolist()
        for steps in range(1, task.max_steps + 1):  # noqa: B007 - the count is read after the loop
            try:
                output = activate(seen)
            except OverflowError:
                output = [math.nan]
            if not math.isfinite(sum(output)):
                total = math.nan
                break
            action = task.action(output)
            observation, reward, terminated, truncated, _ = env.step(
                action if dtype is None else np.array(action, dtype)
            )
            seen = np.asarray(observation).tolist()
            observations += seen
            outputs += output
            total += float(reward)
            if after_step:
                after_step(float(reward))
            if terminated or truncated:
                break
    except Exception as error:
        raise NeatscopeError(f"{task.name} failed in the episode with seed {seed}: {one_line(error)}") from error
    means = np.reshape(observations, (-1, len(task.inputs))).sum(axis=0) / steps
    sound = math.isfinite(total + means.sum())
    worked = _efforts(task, np.reshape(outputs, (-1, len(task.outputs)))).sum(axis=0)
    return Episodes(np.array([total if sound else math.nan]), np.array([steps]), means[None], worked[None])


def _efforts(task: Task, outputs: Floats) -> Any:
    if task.family == "walker":
        return efforts.joint_torque(outputs)
    if task.family == "lander":
        return np.column_stack([efforts.main_throttle(outputs[:, 0]), efforts.side_throttle(outputs[:, 1])])
    return np.abs(outputs)
