"""What the benchmarks share. Run them on an idle machine; each prints ratios from one run."""

import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import gymnasium
import numpy as np

import support
from neatscope import Policy, load_controller
from neatscope.engines.batch import Batch
from neatscope.engines.compiled.player import play


def networks_of(task):
    body = task.simulator.name
    files = support.controllers(body) + (support.controllers("evolved") if body == "walker" else [])
    return [load_controller(file) for file in files]


def bare_gymnasium_rate(task, networks, episodes):
    """Steps per CPU second of `env.step` and neat-python's `activate`, with nothing around them."""
    env, steps, started = gymnasium.make(task.env_id, disable_env_checker=True), 0, time.process_time()
    for network in networks:
        policy = Policy(network, task)
        activate, to_action = policy.net.activate, task.actions
        for seed in range(episodes):
            policy.reset()
            observation, over = env.reset(seed=seed)[0], False
            while not over:
                action = to_action(activate(observation.tolist()))
                observation, _, terminated, truncated, _ = env.step(action)
                over, steps = terminated or truncated, steps + 1
    return steps / (time.process_time() - started)


def played_steps(task, networks, episodes):
    owners, seeds = np.tile(np.arange(len(networks)), episodes), np.arange(episodes * len(networks))
    return play(task, Batch(networks, owners, seeds)).steps.sum()


def bare_compiled_rate(task, networks, episodes):
    """Steps per CPU second of the compiled simulator on one core, with its set-up."""
    played_steps(task, networks[:1], 1)
    started = time.process_time()
    return played_steps(task, networks, episodes) / (time.process_time() - started)
