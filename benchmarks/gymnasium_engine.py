"""The Gymnasium engine on all cores, against a bare loop on one."""

import time

from common import bare_gymnasium_rate, networks_of
from neatscope.engines.engine import Engine, Trial
from neatscope.tasks.registry import TASKS

EPISODES = {"walker": 2, "lander": 50, "acrobot": 150}


def share_of_bare(task, episodes):
    networks = networks_of(task)[:8]
    with Engine(task, "gymnasium") as engine:
        engine.evaluate([Trial(network, [0]) for network in networks * 2])
        started = time.monotonic()
        played = [engine.evaluate([Trial(network, range(episodes)) for network in networks]) for _ in range(2)]
        rate = sum(one.steps.sum() for batch in played for one in batch) / (time.monotonic() - started)
        return rate / engine.workers / bare_gymnasium_rate(task, networks, episodes)


for name, episodes in EPISODES.items():
    print(f"{name}: {share_of_bare(TASKS[name], episodes):.0%} of a bare loop on each core")
