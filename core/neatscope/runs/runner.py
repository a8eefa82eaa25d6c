"""Advances a run until it finishes, is stopped, or fails."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from threadpoolctl import threadpool_limits

from neatscope.engines.engine import Engine, Trial
from neatscope.errors import NeatscopeError, one_line
from neatscope.runs.control import Lease, catching_signals, pending_request
from neatscope.runs.database import BusyError
from neatscope.runs.referee import Referee
from neatscope.runs.writer import Writer
from neatscope.search.base import Search
from neatscope.search.methods import make_search

SAVE_SECONDS = (1.0, 3.0)  # the least and most time between saves
SAVE_SHARE = 0.02  # of the run's time, within those limits
REQUEST_SECONDS = 0.1
PATIENCE_SECONDS = 0.25  # for a reader, at each try


class _StopError(Exception):
    """Unwinds a generation that is under way."""


def advance(lease: Lease, on_save: Callable[[], None] = lambda: None) -> list[int]:
    """Runs in this process, and gives the lease up. Returns the signals that stopped it, if any."""
    with lease, catching_signals() as signals, threadpool_limits(1, "blas"):
        _Runner(lease, signals, on_save).run()
    return signals


class _Runner:
    def __init__(self, lease: Lease, signals: list[int], on_save: Callable[[], None]) -> None:
        self._lease, self._signals, self._on_save = lease, signals, on_save
        self._writer = Writer(lease.path)
        self._settings = self._writer.plan.settings
        self._search: Search | None = None  # None while its state is not whole
        self._referee: Referee | None = None
        self._phase = ""
        self._save_due = self._requests_due = self._clock_start = 0.0

    def run(self) -> None:
        try:
            self._evolve()
            state = "finished"
        except _StopError:
            state = "stopped"
        except Exception as error:
            self._fail(one_line(error))
            raise
        try:
            self._save_at_last(state)
        except NeatscopeError as error:
            self._fail(one_line(error))
            raise

    def _evolve(self) -> None:
        settings, search = self._settings, make_search(self._writer.plan)
        if state := self._writer.load_state():
            search.restore(state)
        with Engine(
            search.task, settings.engine, workers=settings.workers, scheduler=settings.scheduler, check=self._check
        ) as engine:
            self._search, self._referee = search, Referee(search, engine, self._writer)
            if engine.must_compile():
                self._phase = "compiling"
                engine.evaluate([Trial(search.ask(1)[0].network, [0])] if not self._at_limit(search) else [])
                self._phase, self._save_due = "", 0.0
            self._clock_start = time.monotonic() - self._writer.seconds
            first = True
            while not (self._at_limit(search) or self._reached_target(search, self._referee)):
                workers = engine.workers
                trials = search.ask(workers)
                results = engine.evaluate(trials, meanwhile=partial(self._meanwhile, search, trials, workers))
                self._search = None
                self._writer.record(search.tell(results), time.monotonic() - self._clock_start)
                self._search = search
                if first or self._signals:
                    self._save_due, first = 0.0, False
                    self._check()
                self._referee.review_if_due()
            self._referee.review()

    def _meanwhile(self, search: Search, trials: list[Trial], workers: int) -> None:
        self._check()
        for _ in search.prepare(trials, workers):
            self._check()

    def _at_limit(self, search: Search) -> bool:
        settings = self._settings
        return self._writer.fitness is not None and (
            (settings.generations is not None and search.generation > settings.generations)
            or (settings.steps is not None and search.steps >= settings.steps)
            or (settings.minutes is not None and self._writer.seconds >= 60 * settings.minutes)
        )

    def _reached_target(self, search: Search, referee: Referee) -> bool:
        """A lucky score does not end a run: the champion must also solve the task on new episodes."""
        target, fitness, solved = self._settings.stop_at, self._writer.fitness, search.task.solved
        if target is None or fitness is None or fitness < target:
            return False
        return solved is None or target < solved or referee.choose() >= solved

    def _check(self) -> None:
        """Called between generations and while episodes are played, when the search's state is whole."""
        if self._signals:
            raise _StopError
        if time.monotonic() >= self._requests_due:
            self._obey_requests()
            self._requests_due = time.monotonic() + REQUEST_SECONDS
        if (started := time.monotonic()) >= self._save_due:
            saved = self._try_to_save("running")
            spent = time.monotonic() - started if saved else 0.0
            self._save_due = started + min(max(spent / SAVE_SHARE, SAVE_SECONDS[0]), SAVE_SECONDS[1])

    def _obey_requests(self) -> None:
        started, saved = time.monotonic(), False
        while (request := pending_request(self._lease.path)) == "pause" and not self._signals:
            saved = saved or self._try_to_save("paused")
            self._save_due = 0.0
            time.sleep(REQUEST_SECONDS)
        self._clock_start += time.monotonic() - started
        if request:
            raise _StopError

    def _try_to_save(self, state: str, error: str = "") -> bool:
        """False if a reader is in the way. That never ends a run: the work waits in memory."""
        progress = {"state": state, "phase": self._phase if state == "running" else "", "error": error}
        search = self._search
        champion = self._referee.champion() if self._referee and self._search else None
        try:
            self._writer.save(progress, search.state() if search else None, champion, PATIENCE_SECONDS)
        except BusyError:
            return False
        self._on_save()
        return True

    def _save_at_last(self, state: str, error: str = "") -> None:
        """Outwaits any reader, unless it is signalled again."""
        signalled = len(self._signals)
        while not self._try_to_save(state, error):
            if len(self._signals) > signalled:
                raise BusyError(f"another program is holding {self._lease.path}, so the last work was not saved")
            time.sleep(REQUEST_SECONDS)

    def _fail(self, cause: str) -> None:
        if self._search is None:
            self._writer.discard()
        try:
            self._save_at_last("crashed", cause)
        except NeatscopeError:
            with suppress(OSError):
                self._lease.leave_crash_reason(cause)
