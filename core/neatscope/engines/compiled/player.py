"""Plays episodes on a compiled simulator."""

import math
from collections.abc import Callable

import numpy as np

from neatscope.engines.batch import Batch
from neatscope.engines.compiled.groups import assemble_groups, work_array
from neatscope.engines.compiled.jit import allocate
from neatscope.engines.compiled.networks import assemble
from neatscope.engines.compiled.rollout import TOTALS, Jobs, Pool, play_ticks
from neatscope.engines.compiled.simulator import PORT, find_simulator
from neatscope.tasks.environment import EnvironmentTask
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

TICKS_BETWEEN_CHECKS = 1000  # under half a second of a full pool of walkers


class EpisodeQueue:
    """A batch, ready for `players` threads. Each takes the next episode whenever it has room for one."""

    def __init__(self, task: Task, batch: Batch, players: int = 1) -> None:
        settings, count = task.simulator, len(batch.seeds)
        assert settings is not None and isinstance(task, EnvironmentTask), "the task must have a simulator"
        self.simulator, self.parameters = find_simulator(settings.name), settings.parameters
        self.worlds = min(self.simulator.worlds, math.ceil(count / players))
        self.slots = len(task.inputs) + max(len(network.wiring.neurons) for network in batch.networks)
        self.programs, self.groups = assemble(batch.networks), assemble_groups(batch.networks)
        low, high = (-1.0, 1.0) if self.simulator.discrete(**self.parameters) else settings.output_range
        self.jobs = Jobs(
            taken=np.zeros(1, np.int64),
            networks=batch.owners.astype(np.uint32),
            seeds=batch.seeds.astype(np.uint64),
            returns=np.zeros(count),
            steps=np.zeros(count, np.int64),
            observations=np.zeros((count, len(task.inputs))),
            efforts=np.zeros((count, len(task.outputs))),
            step_limit=task.max_steps,
            output_low=float(low),
            output_high=float(high),
        )

    def play(self, check: Callable[[], None]) -> None:
        """Plays until no episode is left. `check` is called now and then, and may raise to give up."""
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
        self._step = queue.simulator.step.load().address
        self.state = queue.simulator.new_state(**queue.parameters)
        self.pool = Pool(
            active=np.zeros(1, np.intp),
            order=np.arange(worlds, dtype=np.uint32),
            totals=allocate(TOTALS, worlds),
            ports=allocate(PORT, worlds),
            values=np.zeros((worlds, queue.slots)),
            pending=np.zeros(queue.slots),
            work=work_array(queue.groups),
        )

    def advance(self, ticks: int) -> bool:
        """Returns whether it has run out of episodes. An episode's first tick is its reset."""
        queue = self._queue
        return play_ticks(
            self._step, self.state.ctypes.data, queue.programs, queue.groups, queue.jobs, self.pool, ticks
        )


def play(task: Task, batch: Batch) -> Episodes:
    """All of it, in this thread."""
    queue = EpisodeQueue(task, batch)
    queue.play(lambda: None)
    return queue.episodes()
