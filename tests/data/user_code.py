"""A user's environments and descriptors. Files in the working folder make them misbehave."""

import math
import os
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

Path("imported").touch()


class Reach(gymnasium.Env):
    """Rewards an action near `goal`, and checks that it lies in its space."""

    observation_space = Box(-1, 1, (2,))

    def __init__(self, goal=7.0, discrete=False):
        self.goal = goal
        self.action_space = Discrete(3, start=6) if discrete else Box(5.0, 10.0, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.fate = seed % 7
        if Path("raise").exists():
            raise ValueError("the arm fell off")
        if Path("die").exists():
            Path("die").unlink(missing_ok=True)
            os._exit(1)
        return self.np_random.uniform(-1, 1, 2).astype(np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = math.nan if self.fate == 1 and Path("nan").exists() else -abs(float(np.sum(action)) - self.goal)
        return self.np_random.uniform(-1, 1, 2).astype(np.float32), reward, False, False, {}


gymnasium.register("Reach-v0", Reach, max_episode_steps=5)


def density(network, tally):
    if Path("bad-descriptor").exists():
        return math.nan
    return len(network.wiring.edges) / 20
