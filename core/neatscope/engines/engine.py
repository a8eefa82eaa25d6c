"""Spreads episodes over workers. An episode's result depends only on its network and its seed."""

import math
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from neatscope.engines import executors
from neatscope.engines.batch import Batch
from neatscope.errors import NeatscopeError, unknown
from neatscope.genomes.network import Integers, Network
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Task

EngineName: TypeAlias = Literal["compiled", "gymnasium"]

POLL_SECONDS = 0.1
WORKER_RESTARTS = 2
COMPILED_SHARE, GYMNASIUM_SHARE = 4096, 100  # the most episodes sent away at once, so that progress can be shown

Progress = Callable[[int, int], None]  # the episodes that are done, and all of them


@dataclass(frozen=True)
class Trial:
    network: Network
    seeds: Sequence[int]


def choose_engine(task: Task, name: str | None) -> EngineName:
    name = name and name.strip().lower()
    if name and name not in get_args(EngineName):
        raise unknown("engine", name, get_args(EngineName))
    if name == "compiled" and not task.compiled:
        raise NeatscopeError(f"the compiled engine has only the three standard tasks; run {task.name} on gymnasium")
    return "compiled" if task.compiled and name != "gymnasium" else "gymnasium"


def _carry_on() -> None:
    """A check that never interrupts."""


def _play_compiled(task: Task, batch: Batch) -> Episodes:
    from neatscope.engines.compiled.player import play

    return play(task, batch)


class Engine:
    """Use it in a `with` block. `check` is called while it waits, and may raise to abandon the work."""

    def __init__(
        self,
        task: Task,
        name: str | None = None,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        check: Callable[[], None] = _carry_on,
    ) -> None:
        self.task, self.name, self._check = task, choose_engine(task, name), check
        count = workers or executors.available_cores()
        self._play: Callable[..., Episodes] = _play_compiled
        self._hire = partial(executors.threads, count)
        if self.name == "gymnasium":
            from neatscope.engines import reference
            from neatscope.tasks.environments import find_spec

            self._play = partial(reference.play, find_spec(task.env_id))
            self._hire = partial(executors.processes, count)
        if scheduler:
            self._hire = partial(executors.cluster, scheduler)
        self._workers, self._closed = self._hire(), threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._workers.close()

    @property
    def workers(self) -> int:
        return max(self._workers.count(), 1)

    def must_compile(self) -> bool:
        """Whether the first episodes will wait for the compiler."""
        if not self._workers.shares_memory:
            return False
        from neatscope.engines.compiled.cache import is_cached

        return not is_cached(self.task.name)

    def evaluate(
        self, trials: Sequence[Trial], *, meanwhile: Callable[[], None] = _carry_on, progress: Progress | None = None
    ) -> list[Episodes]:
        """The episodes of each trial. `meanwhile` runs while the workers do."""
        if not trials:
            return []
        for trial in trials:
            self.task.check_fit(len(trial.network.wiring.inputs), len(trial.network.wiring.outputs))
        counts = [len(trial.seeds) for trial in trials]
        owners = np.repeat(np.arange(len(trials)), counts)
        seeds = np.array([seed for trial in trials for seed in trial.seeds], np.int64)
        play = self._play_on_threads if self._workers.shares_memory else self._play_with_restarts
        played = play(Batch([trial.network for trial in trials], owners, seeds), meanwhile, progress)
        ends = np.cumsum(counts).tolist()
        return [played[end - count : end] for end, count in zip(ends, counts, strict=True)]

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
            except BrokenExecutor as error:
                if not restarts_left:
                    raise NeatscopeError(
                        f"workers keep dying in {self.task.name}; the environment may crash, or run out of memory"
                    ) from error
                restarts_left -= 1
                self._workers.close()
                self._workers = self._hire()

    def _play_in_shares(self, batch: Batch, meanwhile: Callable[[], None], progress: Progress | None) -> Episodes:
        self._workers.check()
        sizes = {
            self._workers.executor.submit(partial(self._play, self.task, batch.select(rows))): len(rows)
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
        if self.name == "compiled":  # Few large shares fill the lanes.
            return np.array_split(rows, min(workers * math.ceil(episodes / workers / COMPILED_SHARE), episodes))
        shares = []
        while len(rows):  # Ever smaller shares, so that the workers finish together.
            size = min(math.ceil(len(rows) / (2 * workers)), GYMNASIUM_SHARE)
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
