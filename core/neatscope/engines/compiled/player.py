"""Plays episodes on a compiled simulator."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

from neatscope.engines.compiled.jit import allocate
from neatscope.engines.compiled.networks import assemble
from neatscope.engines.compiled.rollout import COUNTS, PORT, Jobs, Pool, Simulator
from neatscope.engines.playlist import Playlist
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

TICKS_BETWEEN_CHECKS = 2000  # under half a second of a full pool of walkers


class Rollout:
    """A playlist under way."""

    def __init__(self, task: Task, playlist: Playlist) -> None:
        self._simulator: Simulator = import_module(f"{__package__}.{task.name}").SIMULATOR
        count, inputs = len(playlist.seeds), len(task.inputs)
        worlds = min(self._simulator.worlds, count)
        slots = inputs + max(len(network.wiring.neurons) for network in playlist.networks)
        self.state = self._simulator.new_state(worlds)
        self.programs = assemble(playlist.networks)
        self.jobs = Jobs(
            playlist.owners.astype(np.uint32),
            playlist.seeds.astype(np.uint64),
            returns=np.zeros(count),
            steps=np.zeros(count, np.int64),
            observations=np.zeros((count, inputs)),
            efforts=np.zeros((count, len(task.outputs))),
        )
        self.pool = Pool(
            np.array([(0, 0, task.max_steps)], COUNTS),
            order=np.arange(worlds, dtype=np.uint32),
            jobs=np.zeros(worlds, np.uint32),
            ports=allocate(PORT, worlds),
            values=np.zeros((worlds, slots)),
            pending=np.zeros(slots),
        )

    def advance(self, ticks: int) -> bool:
        """Returns whether every episode is over."""
        return self._simulator.play(self.state, self.programs, self.jobs, self.pool, ticks)


def play(task: Task, playlist: Playlist, check: Callable[[], None]) -> Episodes:
    rollout = Rollout(task, playlist)
    while not rollout.advance(TICKS_BETWEEN_CHECKS):
        check()
    jobs = rollout.jobs
    return Episodes(jobs.returns, jobs.steps, jobs.observations / jobs.steps[:, None], jobs.efforts)
