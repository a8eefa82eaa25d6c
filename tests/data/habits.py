"""Small environments and functions, each with one habit that people's own code has."""

import random
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.box2d.bipedal_walker import BipedalWalker

THREE_STEPS = 3


class Plain(gymnasium.Env):
    """Checks each action against its space, and pays what it adds up to."""

    observation_space = spaces.Box(-5, 5, (2,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        self.clock = 0
        return self.observe(), {}

    def step(self, action):
        assert self.action_space.contains(action), f"{action!r} is outside {self.action_space}"
        self.clock += 1
        return self.observe(), self.reward(action), self.clock == THREE_STEPS, False, {}

    def observe(self):
        return self.observation_space.sample()

    def reward(self, action):
        return float(np.sum(action))


def variant(name, **members):
    kind = globals()[name] = type(name, (Plain,), {"__module__": __name__, **members})
    gymnasium.register(f"{name}-v0", f"{__name__}:{name}")
    return kind


POSE = spaces.Dict({"angle": spaces.Box(-1, 1, (1,)), "place": spaces.Box(-1, 1, (2,))})
variant("Nested", observation_space=spaces.Dict({"pose": POSE, "mode": spaces.Discrete(2, start=1)}))
variant("Grid", observation_space=spaces.Box(0, 255, (2, 3), np.uint8))
variant("Rooms", observation_space=spaces.Discrete(4))
variant("Mixed", observation_space=spaces.Tuple([spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2)]))
variant("Scalar", observation_space=spaces.Box(-5, 5, (1,)), observe=lambda self: 0.25)
variant("Column", observe=lambda self: np.ones((2, 1)))
variant("Dials", action_space=spaces.MultiDiscrete([3, 2], start=[1, 0]))
variant("Switches", action_space=spaces.MultiBinary(3))
variant("Levels", action_space=spaces.Box(-1, 1, (1,), np.int64))
variant("AtLeast", action_space=spaces.Box(2, np.inf, (1,)))
variant("AtMost", action_space=spaces.Box(-np.inf, -2, (1,)))
variant("Vast", action_space=spaces.Box(-3e38, 3e38, (1,)))
variant("Panel", action_space=spaces.Box(-2, 2, (2, 2), np.float64))
variant("ArrayReward", action_space=spaces.Box(-1, 1, (1,)), reward=lambda self, action: action**2)
variant("Dice", reward=lambda self, action: action * (random.random() + np.random.uniform()))
variant("Talker", reward=lambda self, action: print("what a step") or 0.0)
variant("Quitter", reward=lambda self, action: sys.exit(0) if Path("quit").exists() and self.clock > 1 else 0.0)
variant("OldReset", reset=lambda self: np.zeros(2))
variant("OldStep", step=lambda self, action: (np.zeros(2), 0.0, True, {}))
variant("WrongSize", observe=lambda self: np.zeros(3))
variant("Buttons", action_space=spaces.Dict({"jump": spaces.Discrete(2)}))


class Tiring(Plain):
    """It is not registered, and `reset` forgets to start its count again."""

    steps_ever = 0

    def reward(self, action):
        self.steps_ever += 1
        return -self.steps_ever


class MyWalker(BipedalWalker):
    pass


gymnasium.register("MyWalker-v0", MyWalker, max_episode_steps=400)
gymnasium.register(
    "GentleLander-v0",
    "gymnasium.envs.box2d.lunar_lander:LunarLander",
    kwargs={"continuous": True},
    max_episode_steps=1000,
    additional_wrappers=(
        gymnasium.wrappers.RescaleAction.wrapper_spec(min_action=np.float32(0), max_action=np.float32(1)),
    ),
)


def xor(net):
    cases = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
    return 4 - sum((net.activate(inputs)[0] - target) ** 2 for inputs, target in cases)


def slow_mean(net, seed):
    """Slow enough to be sent to workers."""
    time.sleep(0.001)
    rows = np.random.default_rng(seed).normal(size=(8, 2))
    return -np.mean((net(rows)[:, 0] - rows.mean(axis=1)) ** 2)


def sixteen(network, tally):
    return 16


def fragile(network, tally):
    if Path("quit").exists():
        sys.exit()
    if Path("hang").exists():
        Path("hanging").touch()
        time.sleep(3600)
    return 0.5
