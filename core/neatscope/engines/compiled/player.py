"""Plays episodes on a compiled simulator."""

import math
from collections.abc import Callable
from importlib import import_module

import numpy as np

from neatscope.engines.compiled.jit import allocate
from neatscope.engines.compiled.networks import assemble
from neatscope.engines.compiled.rollout import COUNTS, PORT, TOTALS, Jobs, Pool, Simulator
from neatscope.engines.playlist import Playlist
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

TICKS_BETWEEN_CHECKS = 2000  # under half a second of a full pool of walkers


class Batch:
    """A playlist, ready for `players` threads. Each takes the next episode whenever it has room for one."""

    def __init__(self, task: Task, playlist: Playlist, players: int = 1) -> None:
        self.task, count = task, len(playlist.seeds)
        self.simulator: Simulator = import_module(f"{__package__}.{task.name}").SIMULATOR
        self.worlds = min(self.simulator.worlds, math.ceil(count / players))
        self.slots = len(task.inputs) + max(len(network.wiring.neurons) for network in playlist.networks)
        self.programs = assemble(playlist.networks)
        self.jobs = Jobs(
            np.zeros(1, np.int64),
            playlist.owners.astype(np.uint32),
            playlist.seeds.astype(np.uint64),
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

    def __init__(self, batch: Batch) -> None:
        self._batch, worlds = batch, batch.worlds
        self.state = batch.simulator.new_state(worlds)
        self.pool = Pool(
            np.array([(0, batch.task.max_steps)], COUNTS),
            order=np.arange(worlds, dtype=np.uint32),
            totals=allocate(TOTALS, worlds),
            ports=allocate(PORT, worlds),
            values=np.zeros((worlds, batch.slots)),
            pending=np.zeros(batch.slots),
        )

    def advance(self, ticks: int) -> bool:
        """Returns whether it has run out of episodes."""
        batch = self._batch
        return batch.simulator.play(self.state, batch.programs, batch.jobs, self.pool, ticks)


def play(task: Task, playlist: Playlist) -> Episodes:
    """All of it, in this thread."""
    batch = Batch(task, playlist)
    batch.play(lambda: None)
    return batch.episodes()
