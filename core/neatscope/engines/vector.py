"""The compiled simulators as Gymnasium vector environments."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from neatscope.engines.compiled.jit import Array, allocate
from neatscope.engines.compiled.seeding import copy_generator
from neatscope.engines.compiled.simulator import PORT, find_simulator
from neatscope.engines.compiled.stepper import Stepper
from neatscope.errors import NeatscopeError
from neatscope.tasks.environment import EnvironmentTask
from neatscope.tasks.registry import find_task
from neatscope.tasks.task import SimulatorSettings, Task

Seeds = int | Sequence[int | None] | None


def make_vec(
    task: str | Task,
    num_envs: int = 1,
    *,
    threads: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    **env_args: Any,
) -> "CompiledVectorEnv":
    """`num_envs` copies of a task that has a compiled simulator, as `gymnasium.make_vec` would give them.

    `env_args` are those of Gymnasium's environment. The results do not depend on the number of `threads`.
    """
    if isinstance(task, Task) and env_args:
        raise NeatscopeError("give the task by its name, or give these arguments to find_task")
    found = task if isinstance(task, Task) else find_task(task, env_args)
    if found.simulator is None or not isinstance(found, EnvironmentTask):
        variant = f" with {', '.join(env_args)}" if env_args else ""
        raise NeatscopeError(
            f"{found.name}{variant} has no compiled simulator; use walker, hardcore, lander, LunarLander-v3 or "
            "acrobot, or else gymnasium.make_vec"
        )
    step_limit = found.max_steps if max_episode_steps is None else max_episode_steps
    for name, count in (("num_envs", num_envs), ("threads", threads), ("max_episode_steps", step_limit)):
        if not isinstance(count, Integral) or count < 1:
            raise NeatscopeError(f"{name} must be a whole number of at least 1, not {count!r}")
    if autoreset_mode not in [*AutoresetMode, *(mode.value for mode in AutoresetMode)]:
        raise NeatscopeError(f"autoreset_mode must be NextStep, SameStep or Disabled, not {autoreset_mode!r}")
    with closing(found.make_environment()) as model:
        return CompiledVectorEnv(model, found.simulator, num_envs, threads, AutoresetMode(autoreset_mode), step_limit)


class CompiledVectorEnv(VectorEnv[Any, Any, Any]):
    """Behaves as Gymnasium's `SyncVectorEnv` of `model` environments does, but cannot render. Use `make_vec`."""

    def __init__(
        self,
        model: Any,
        settings: SimulatorSettings,
        num_envs: int,
        threads: int,
        autoreset_mode: AutoresetMode,
        max_episode_steps: int,
    ) -> None:
        self.num_envs, self.autoreset_mode, self.max_episode_steps = int(num_envs), autoreset_mode, max_episode_steps
        self.metadata = {**model.metadata, "render_modes": [], "autoreset_mode": autoreset_mode}
        self.single_observation_space, self.single_action_space = model.observation_space, model.action_space
        self.observation_space = batch_space(model.observation_space, self.num_envs)
        self.action_space = batch_space(model.action_space, self.num_envs)

        self._ports = allocate(PORT, num_envs)
        self._observations = self._ports["observation"][:, : model.observation_space.shape[0]]
        self._steps = np.zeros(num_envs, np.int64)  # in each episode so far
        self._started = np.zeros(num_envs, bool)  # whether each has ever been reset
        self._ended = np.zeros(num_envs, bool)  # whether each waits for a reset
        self._everyone = np.ones(num_envs, bool)
        for generator in self._ports["generator"]:
            copy_generator(generator, np.random.default_rng())

        # Each thread has an equal share of the steppers, and each stepper an equal share of the environments.
        simulator, threads = find_simulator(settings.name), min(threads, num_envs)
        count = threads * math.ceil(num_envs / threads / simulator.worlds)
        parts = [slice(*ends) for ends in pairwise(num_envs * k // count for k in range(count + 1))]
        steppers = [(part, Stepper(simulator, settings.parameters, self._ports[part])) for part in parts]
        self._shares = [steppers[thread::threads] for thread in range(threads)]
        self._executor = ThreadPoolExecutor(threads)

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Environment k gets `seed + k`, or `seed[k]`. The option `reset_mask` chooses which are reset."""
        others = dict(options or {})
        chosen = np.asarray(others.pop("reset_mask", self._everyone))
        if others:
            raise NeatscopeError(f"the only option of reset is reset_mask, not {', '.join(map(str, others))}")
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise NeatscopeError(f"reset_mask must be an array of {self.num_envs} booleans")
        for index, own_seed in enumerate(self._each_seed(seed)):
            if own_seed is not None and chosen[index]:
                copy_generator(self._ports["generator"][index], seeding.np_random(own_seed)[0])
        if isinstance(seed, Integral):
            super().reset(seed=int(seed))
        self._restart(chosen)
        self._started |= chosen
        return self._observations.copy(), {}

    def _each_seed(self, seed: Any) -> list[int | None]:
        if seed is None:
            return []
        seeds = [int(seed) + k for k in range(self.num_envs)] if isinstance(seed, Integral) else seed
        valid = np.shape(seeds) == (self.num_envs,)
        if not (valid and all(one is None or (isinstance(one, Integral) and int(one) >= 0) for one in seeds)):
            raise NeatscopeError(f"seed must be a whole number of at least 0, or a list of {self.num_envs} of them")
        return [None if one is None else int(one) for one in seeds]

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        waiting = self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any()
        if waiting or not self._started.all():
            raise ResetNeeded("some environments have no episode under way; call reset, with a reset_mask if you like")
        self._set_actions(np.asarray(actions))
        restarted = self._ended
        self._ports["restart"] = restarted
        self._simulate(self._everyone)
        self._steps = np.where(restarted, 0, self._steps + 1)
        rewards = np.where(restarted, 0.0, self._ports["reward"])
        terminated, truncated = self._ports["terminated"] & ~restarted, self._steps >= self.max_episode_steps
        self._ended = terminated | truncated

        infos: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            for index in np.flatnonzero(self._ended).tolist():
                infos = self._add_info(infos, {"final_obs": self._observations[index].copy(), "final_info": {}}, index)
            self._restart(self._ended)
        return self._observations.copy(), rewards, terminated, truncated, infos

    def _set_actions(self, actions: Array) -> None:
        if actions.shape != self.action_space.shape:
            raise NeatscopeError(f"the actions must have the shape {self.action_space.shape}, not {actions.shape}")
        if isinstance(self.single_action_space, Discrete):
            choices = self.single_action_space.n
            actions = actions[:, None] == np.arange(choices)
            if np.count_nonzero(actions) != self.num_envs:
                raise NeatscopeError(f"each action must be a whole number from 0 to {choices - 1}")
        elif not np.isfinite(actions).all():
            raise NeatscopeError("an action is NaN or infinite; the policy may have diverged")
        self._ports["action"][:, : actions.shape[1]] = actions

    def _restart(self, chosen: Array) -> None:
        self._ports["restart"] = chosen
        self._simulate(chosen)
        self._steps[chosen] = 0
        self._ended = self._ended & ~chosen

    def _simulate(self, chosen: Array) -> None:
        """The calling thread takes the first share."""
        others = [self._executor.submit(_step_share, share, chosen) for share in self._shares[1:]]
        try:
            _step_share(self._shares[0], chosen)
        finally:  # Even after Ctrl-C, no thread may still be stepping when the next call begins.
            for future in others:
                future.result()

    def close_extras(self, **kwargs: Any) -> None:
        self._executor.shutdown()


def _step_share(share: list[tuple[slice, Stepper]], chosen: Array) -> None:
    for part, stepper in share:
        stepper.step(chosen[part])
