"""Spreads episodes over workers. An episode's result depends only on its network and its seed."""

import math
import pickle
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from neatscope.engines import executors
from neatscope.engines.batch import Batch
from neatscope.errors import NeatscopeError, unknown
from neatscope.genomes.controller_file import check_runnable
from neatscope.genomes.network import Integers, Network
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import COMPILED, ENGINES, PYTHON, Task
from neatscope.trust import Scheduler

POLL_SECONDS = 0.1
WORKER_RESTARTS = 2
# The most episodes that are sent away at once, so that progress can be shown.
COMPILED_SHARE = 4096
PYTHON_SHARE = 100
WORTH_SENDING_SECONDS = 0.0005  # for an episode
SLOW_SHARES = 3  # in a row, since the first may compile, and any may be unlucky
SURELY_SLOW_SECONDS = 3.0

Progress = Callable[[int, int], None]  # the episodes that are done, and all of them


@dataclass(frozen=True)
class Trial:
    """A network, and the seed of each episode that it is to play."""

    network: Network
    seeds: Sequence[int]


def choose_engine(task: Task, name: str | None) -> str:
    """The named one, or else the fastest that can play the task."""
    if not task.can_play:
        raise NeatscopeError(f"{task.name} cannot be played here, since neatscope knows only its names")
    if not name:
        return task.engines[0]
    name = name.strip().lower()
    if name not in ENGINES:
        raise unknown("engine", name, ENGINES)
    if name not in task.engines:
        raise NeatscopeError(f"the {name} engine cannot play {task.name}; use {' or '.join(task.engines)}")
    return name


def _do_nothing() -> None:
    pass


def _play_compiled(task: Task, batch: Batch) -> Episodes:
    from neatscope.engines.compiled.player import play

    return play(task, batch)


def _play_interpreted(task: Task, batch: Batch) -> Episodes:
    from neatscope.engines.interpreted import play

    return play(task, batch)


class Engine:
    """Use it in a `with` block. `check` is called while it waits, and may raise to abandon the work.

    A fitness function runs in this very thread until it proves slow enough to be worth sending to workers. With one
    worker it always does, so it can be debugged and need not be pickled.
    """

    def __init__(
        self,
        task: Task,
        name: str | None = None,
        *,
        workers: int | None = None,
        scheduler: Scheduler | str | None = None,
        check: Callable[[], None] = _do_nothing,
    ) -> None:
        self.task, self.name, self._check = task, choose_engine(task, name), check
        self._count = workers or executors.available_cores()
        self._scheduler = Scheduler(scheduler) if isinstance(scheduler, str) else scheduler
        self._in_this_thread = self.name == PYTHON and not scheduler
        self._local_share = 1  # grows while episodes are quick
        self._slow_shares = 0  # in a row
        self._closed = threading.Event()
        self._play = partial(_play_compiled, task)
        if self.name != COMPILED:
            self._play = partial(_play_interpreted, task.for_workers())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._dismiss_workers()

    @cached_property
    def _workers(self) -> executors.Workers:
        if self._scheduler:
            return executors.cluster(self._scheduler)
        return executors.threads(self._count) if self.name == COMPILED else executors.processes(self._count)

    def _dismiss_workers(self) -> None:
        """The next use of `_workers` starts new ones."""
        if workers := vars(self).pop("_workers", None):
            workers.close()

    @property
    def workers(self) -> int:
        return max(self._workers.count(), 1) if self._scheduler else self._count

    def must_compile(self) -> bool:
        """Whether the first episodes will wait for the compiler."""
        if self.name != COMPILED or self._scheduler or self.task.simulator is None:
            return False
        from neatscope.engines.compiled.cache import is_cached

        return not is_cached(self.task.simulator.name)

    def evaluate(
        self, trials: Sequence[Trial], *, meanwhile: Callable[[], None] = _do_nothing, progress: Progress | None = None
    ) -> list[Episodes]:
        """The episodes of each trial, in order. `meanwhile` runs while the workers do, if there are any."""
        if not trials:
            return []
        for trial in trials:
            self.task.check_fit(len(trial.network.wiring.inputs), len(trial.network.wiring.outputs))
            check_runnable(trial.network)
        counts = [len(trial.seeds) for trial in trials]
        owners = np.repeat(np.arange(len(trials)), counts)
        seeds = np.array([seed for trial in trials for seed in trial.seeds], np.int64)
        if self._in_this_thread:
            play = self._play_here
        else:
            play = self._play_on_threads if self._workers.shares_memory else self._play_with_restarts
        played = play(Batch([trial.network for trial in trials], owners, seeds), meanwhile, progress)
        ends = np.cumsum(counts).tolist()
        return [played[end - count : end] for end, count in zip(ends, counts, strict=True)]

    def _play_here(self, batch: Batch, meanwhile: Callable[[], None], progress: Progress | None) -> Episodes:
        parts, left = [], np.arange(len(batch.seeds))
        while len(left) and self._in_this_thread:
            rows, left = left[: self._local_share], left[self._local_share :]
            started = time.monotonic()
            parts.append(self._play(batch.select(rows)))
            self._note_pace((time.monotonic() - started) / len(rows))
            self._check()
            if progress:
                progress(len(batch.seeds) - len(left), len(batch.seeds))
        if len(left):
            parts.append(self._play_with_restarts(batch.select(left), meanwhile, progress))
        return Episodes.join(parts)

    def _note_pace(self, seconds: float) -> None:
        slow = seconds > WORTH_SENDING_SECONDS
        self._slow_shares = self._slow_shares + 1 if slow else 0
        self._local_share = max(self._local_share // 2, 1) if slow else min(self._local_share * 2, PYTHON_SHARE)
        if self._count > 1 and (self._slow_shares >= SLOW_SHARES or seconds > SURELY_SLOW_SECONDS):
            self._in_this_thread = False

    def _play_on_threads(self, batch: Batch, meanwhile: Callable[[], None], progress: Progress | None) -> Episodes:
        from neatscope.engines.compiled.player import EpisodeQueue

        players = min(self.workers, len(batch.seeds))
        queue = EpisodeQueue(self.task, batch, players)
        futures = [self._workers.executor.submit(queue.play, self._unless_closed) for _ in range(players)]
        meanwhile()
        for _ in self._await(futures):
            if progress:
                progress(queue.played, len(batch.seeds))
        return queue.episodes()

    def _unless_closed(self) -> None:
        if self._closed.is_set():
            raise CancelledError

    def _play_with_restarts(self, batch: Batch, meanwhile: Callable[[], None], progress: Progress | None) -> Episodes:
        restarts_left = WORKER_RESTARTS
        while True:
            try:
                return self._play_in_shares(batch, meanwhile, progress)
            except pickle.PicklingError as error:
                raise NeatscopeError(
                    f"{self.task.name} uses something that cannot be sent to a worker process, such as a lock or an "
                    "open file; move it to a module of its own, or give a fitness function workers=1"
                ) from error
            except BrokenExecutor as error:
                if not restarts_left:
                    raise NeatscopeError(
                        f"workers keep dying in {self.task.name}; its code may crash, or run out of memory"
                    ) from error
                restarts_left -= 1
                self._dismiss_workers()

    def _play_in_shares(self, batch: Batch, meanwhile: Callable[[], None], progress: Progress | None) -> Episodes:
        self._workers.check()
        sizes = {
            self._workers.executor.submit(partial(self._play, batch.select(rows))): len(rows)
            for rows in self._share_out(len(batch.seeds))
        }
        meanwhile()
        for done in self._await(sizes):
            if progress:
                progress(sum(sizes[future] for future in done), len(batch.seeds))
        return Episodes.join([future.result() for future in sizes])

    def _share_out(self, episodes: int) -> list[Integers]:
        """Neighbouring episodes stay together, so that a network is sent to few workers."""
        rows, workers = np.arange(episodes), self.workers
        if self.name == COMPILED:  # Few large shares fill the lanes.
            return np.array_split(rows, min(workers * math.ceil(episodes / workers / COMPILED_SHARE), episodes))
        shares = []
        while len(rows):  # Ever smaller shares, so that the workers finish together.
            size = min(math.ceil(len(rows) / (2 * workers)), PYTHON_SHARE)
            shares.append(rows[:size])
            rows = rows[size:]
        return shares

    def _await(self, futures: Collection[Future[Any]]) -> Iterator[set[Future[Any]]]:
        """Yields the finished ones now and then, until all are. The first failure is raised."""
        while True:
            done, waiting = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
            self._check()
            self._workers.check()
            for future in done:
                future.result()
            yield done
            if not waiting:
                return
