"""CPU time for a step with evolved controllers: Gymnasium + neat-python, EnvPool, and neatscope.

`python benchmarks/simulators.py [TASK...]`
"""

import sys
import time

import envpool
import numpy as np

from common import bare_compiled_rate, bare_gymnasium_rate, networks_of
from neatscope import Policy, find_task

EPISODES = {"walker": (2, 100), "hardcore": (4, 200), "lander": (30, 1500), "acrobot": (100, 30_000)}  # theirs, ours
POOL_STEPS = 60_000


def envpool_rate(task, networks):
    """Only `step` is timed: EnvPool gets its networks for free."""
    policies = [Policy(network, task) for network in networks * (64 // len(networks))]
    pool = envpool.make_gymnasium(task.env_id, num_envs=len(policies), num_threads=1, seed=0)
    observations, spent, ticks = pool.reset()[0], 0.0, POOL_STEPS // len(policies)
    for _ in range(ticks):
        actions = np.array([policy(seen) for policy, seen in zip(policies, observations, strict=True)])
        started = time.process_time()
        observations = pool.step(actions)[0]
        spent += time.process_time() - started
    return ticks * len(policies) / spent


print(f"{'µs per step':12}{'Gymnasium':>10}{'EnvPool':>10}{'neatscope':>10}{'× Gymnasium':>13}{'× EnvPool':>11}")
for name in sys.argv[1:] or EPISODES:
    task, (few, many) = find_task(name), EPISODES[name]
    networks = networks_of(task)
    slow = bare_gymnasium_rate(task, networks, few)
    peer = envpool_rate(task, networks)
    ours = bare_compiled_rate(task, networks, many)
    print(
        f"{name:12}{1e6 / slow:10.1f}{1e6 / peer:10.2f}{1e6 / ours:10.3f}{ours / slow:13.1f}{ours / peer:11.1f}",
        flush=True,
    )
