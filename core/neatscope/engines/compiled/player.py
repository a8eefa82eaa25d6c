"""Plays episodes on a compiled simulator."""

import math
from collections.abc import Callable
from importlib import import_module

import numpy as np

from neatscope.engines.batch import Batch
from neatscope.engines.compiled.jit import allocate
from neatscope.engines.compiled.networks import assemble
from neatscope.engines.compiled.rollout import COUNTS, PORT, TOTALS, Jobs, Pool, Simulator
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

TICKS_BETWEEN_CHECKS = 2000  # under half a second of a full pool of walkers


class EpisodeQueue:
    """A batch, ready for `players` threads. Each takes the next episode whenever it has room for one."""

    def __init__(self, task: Task, batch: Batch, players: int = 1) -> None:
        self.task, count = task, len(batch.seeds)
        self.simulator: Simulator = import_module(f"{__package__}.{task.name}").SIMULATOR
        self.worlds = min(self.simulator.worlds, math.ceil(count / players))
        self.slots = len(task.inputs) + max(len(network.wiring.neurons) for network in batch.networks)
        self.programs = assemble(batch.networks)
        self.jobs = Jobs(
            np.zeros(1, np.int64),
            batch.owners.astype(np.uint32),
            batch.seeds.astype(np.uint64),
            returns=np.zeros(count),
            steps=np.zeros(count, np.int64),
            observations=np.zeros((count, len(task.inputs))),
            efforts=np.zeros((count, len(task.outputs))),
        )

    def play(self, check: Callable[[], None]) -> None:
        rollout = Rollout(self)
        while not rollout.advance(TICKS_BETWEEN_CHECKS):
            check()

    @property
    def played(self) -> int:
        return int(np.count_nonzero(self.jobs.steps))

    def episodes(self) -> Episodes:
        return Episodes(self.jobs.returns, self.jobs.steps, self.jobs.observations, self.jobs.efforts)


class Rollout:
    """One thread's worlds."""

    def __init__(self, queue: EpisodeQueue) -> None:
        self._queue, worlds = queue, queue.worlds
        self.state = queue.simulator.new_state(worlds)
        self.pool = Pool(
            np.array([(0, queue.task.max_steps)], COUNTS),
            order=np.arange(worlds, dtype=np.uint32),
            totals=allocate(TOTALS, worlds),
            ports=allocate(PORT, worlds),
            values=np.zeros((worlds, queue.slots)),
            pending=np.zeros(queue.slots),
        )

    def advance(self, ticks: int) -> bool:
        """Returns whether it has run out of episodes."""
        queue = self._queue
        return queue.simulator.play(self.state, queue.programs, queue.jobs, self.pool, ticks)


def play(task: Task, batch: Batch) -> Episodes:
    """All of it, in this thread."""
    queue = EpisodeQueue(task, batch)
    queue.play(lambda: None)
    return queue.episodes()
