"""`make_vec` against Gymnasium's own vector environment and EnvPool, stepped from Python.

`python benchmarks/vector.py [TASK...]`. All get the same evolved controllers, whose time is not counted.
"""

import sys
import time

import envpool
import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from common import networks_of
from neatscope import Net, find_task, make_vec

ENVIRONMENTS = 256
STEPS = 300  # of each


def step_times(envs, nets, discrete):
    """CPU and wall-clock microseconds for one environment's step. The controllers take turns along the row."""
    observations, spent = envs.reset()[0], np.zeros(2)
    outputs = np.zeros((ENVIRONMENTS, len(nets[0].network.wiring.outputs)), np.float32)
    for _ in range(STEPS):
        for first, net in enumerate(nets):
            outputs[first :: len(nets)] = net(observations[first :: len(nets)])
        actions = outputs.argmax(axis=1) if discrete else outputs
        started = np.array([time.process_time(), time.perf_counter()])
        observations = envs.step(actions)[0]
        spent += (time.process_time(), time.perf_counter()) - started
    envs.close()
    return 1e6 * spent / (STEPS * ENVIRONMENTS)


COLUMNS = ("Gymnasium", "EnvPool", "make_vec", "× Gymnasium", "× EnvPool", "two threads")
print(f"{'µs per step':12}" + "".join(f"{column:>13}" for column in COLUMNS))
for name in sys.argv[1:] or ("walker", "hardcore", "lander", "acrobot"):
    task = find_task(name)
    one_thread = make_vec(name, ENVIRONMENTS)
    players = [Net(network) for network in networks_of(task)], isinstance(one_thread.single_action_space, Discrete)
    slow, _ = step_times(gymnasium.make_vec(task.env_id, ENVIRONMENTS, "sync"), *players)
    peer, _ = step_times(envpool.make_gymnasium(task.env_id, num_envs=ENVIRONMENTS, num_threads=1), *players)
    ours, elapsed = step_times(one_thread, *players)
    _, shared = step_times(make_vec(name, ENVIRONMENTS, threads=2), *players)
    figures = f"{slow:13.1f}{peer:13.2f}{ours:13.3f}{slow / ours:13.1f}{peer / ours:13.1f}{elapsed / shared:12.2f}×"
    print(f"{name:12}{figures}", flush=True)
