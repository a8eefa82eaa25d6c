"""Plays episodes on a compiled simulator."""

from collections.abc import Callable, Sequence
from importlib import import_module

import numpy as np

from neatscope.engines.compiled.jit import allocate
from neatscope.engines.compiled.networks import assemble
from neatscope.engines.compiled.rollout import COUNTS, PORT, Jobs, Pool, Simulator
from neatscope.genomes.network import Integers, Network
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

TICKS_BETWEEN_CHECKS = 1000  # about a quarter of a second of a full pool of walkers


class Rollout:
    """A list of episodes under way: episode k plays `networks[owners[k]]` from `seeds[k]`."""

    def __init__(self, task: Task, networks: Sequence[Network], owners: Integers, seeds: Integers) -> None:
        self._simulator: Simulator = import_module(f"{__package__}.{task.name}").SIMULATOR
        count, worlds = len(seeds), min(self._simulator.worlds, len(seeds))
        slots = len(task.inputs) + max(len(network.wiring.neurons) for network in networks)
        self.state = self._simulator.new_state(worlds)
        self.programs = assemble(networks)
        self.jobs = Jobs(
            owners.astype(np.uint32),
            seeds.astype(np.uint64),
            np.zeros(count),
            np.zeros(count, np.int64),
            np.zeros((count, len(task.inputs))),
            np.zeros((count, len(task.outputs))),
        )
        self.pool = Pool(
            np.array([(0, 0, task.max_steps)], COUNTS),
            np.arange(worlds, dtype=np.uint32),
            np.zeros(worlds, np.uint32),
            allocate(PORT, worlds),
            np.zeros((worlds, slots)),
            np.zeros(slots),
        )

    def advance(self, ticks: int) -> bool:
        """Returns whether every episode is over."""
        return self._simulator.play(self.state, self.programs, self.jobs, self.pool, ticks)


def play(
    task: Task, networks: Sequence[Network], owners: Integers, seeds: Integers, check: Callable[[], None]
) -> Episodes:
    rollout = Rollout(task, networks, owners, seeds)
    while not rollout.advance(TICKS_BETWEEN_CHECKS):
        check()
    jobs = rollout.jobs
    return Episodes(jobs.returns, jobs.steps, jobs.observations / jobs.steps[:, None], jobs.efforts)
