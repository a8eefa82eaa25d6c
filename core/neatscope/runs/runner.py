"""Advances a run until it finishes, is stopped, or fails."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from threadpoolctl import threadpool_limits

from neatscope.engines.engine import Engine, Trial
from neatscope.errors import one_line
from neatscope.runs.control import Lease, catching_signals, pending_request
from neatscope.runs.database import BusyError
from neatscope.runs.reviewing import Reviewer
from neatscope.runs.watchdog import breaking_in
from neatscope.runs.writer import FileGoneError, Writer
from neatscope.search.method import Method
from neatscope.search.registry import find_method

LEAST_SECONDS_BETWEEN_SAVES = 1.0
MOST_SECONDS_BETWEEN_SAVES = 3.0
SAVE_SHARE = 0.02  # of the run's time, within those limits
REQUEST_SECONDS = 0.1  # between two looks for a request
STUCK_SECONDS = 3.0  # without such a look, after which a stop no longer waits
OBJECTS_BETWEEN_COLLECTIONS = 20_000


class _Stop(BaseException):
    """Unwinds a generation that is under way. Like Ctrl-C, it passes through a user's `except Exception`."""


def advance(lease: Lease, on_save: Callable[[], None] = lambda: None) -> list[int]:
    """Runs in this process, and gives the lease up. Returns the signals that stopped it, if any."""
    with lease, catching_signals() as signals, threadpool_limits(1, "blas"), _collecting_seldom():
        _Runner(lease, signals, on_save).run()
    return signals


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Breeding makes millions of genes and no cycles. At Python's usual pace, looking for cycles would cost more."""
    before = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


class _Runner:
    def __init__(self, lease: Lease, signals: list[int], on_save: Callable[[], None]) -> None:
        self._lease, self._signals, self._on_save = lease, signals, on_save
        self._writer = Writer(lease.path)
        self._plan = self._writer.run.plan
        self._method: Method | None = None
        self._reviewer: Reviewer | None = None
        self._state_is_whole = False  # It is not until it has been restored, nor during a `tell`.
        self._saving = False
        self._phase = ""
        self._notices: list[str] = []
        self._save_due = 0.0
        self._looked_for_requests = time.monotonic()
        self._clock_start = 0.0

    def run(self) -> None:
        try:
            self._save_at_last(self._evolve_or_stop())
        except FileGoneError:
            raise
        except Exception as error:
            self._fail(one_line(error))
            raise

    def _evolve_or_stop(self) -> str:
        """Returns the state that the run is then in."""
        try:
            with breaking_in(self._is_stuck, _Stop):
                self._evolve()
        except _Stop:
            return "stopped"
        except Exception:
            if not self._signals:  # A signal to all processes may also have ended a worker that had only just begun.
                raise
            return "stopped"
        return "finished"

    def _evolve(self) -> None:
        plan, writer = self._plan, self._writer
        method = self._method = find_method(plan.method.name, plan.origin)(plan, writer.run.starts())
        if state := writer.load_state():
            method.restore(state)
        workers, scheduler = plan.settings["workers"], plan.scheduler
        with Engine(
            plan.task, plan.settings["engine"], workers=workers, scheduler=scheduler, check=self._check
        ) as engine:
            reviewer = self._reviewer = Reviewer(method, engine, writer)
            self._state_is_whole = True
            if engine.must_compile() and not self._at_limit(method):
                self._phase = "compiling"
                engine.evaluate([Trial(method.ask(1)[0].network, [0])])
                self._phase, self._save_due = "", 0.0
            self._clock_start = time.monotonic() - writer.seconds
            reviewer.review_if_due()  # in case the run was stopped during one
            first = True
            while not (self._at_limit(method) or self._reached_target(reviewer)):
                self._play_generation(method, engine)
                if first:
                    self._save_due, first = 0.0, False
                self._check()
                reviewer.review_if_due()
            reviewer.close()

    def _play_generation(self, method: Method, engine: Engine) -> None:
        workers = engine.workers
        trials = method.ask(workers)
        results = engine.evaluate(trials, meanwhile=partial(self._meanwhile, method, trials, workers))
        self._state_is_whole = False
        self._writer.record(method.tell(results), time.monotonic() - self._clock_start)
        self._state_is_whole = True

    def _meanwhile(self, method: Method, trials: list[Trial], workers: int) -> None:
        for _ in method.prepare(trials, workers):
            self._check()

    def _at_limit(self, method: Method) -> bool:
        done = {"generations": method.generation - 1, "steps": method.steps, "minutes": self._writer.seconds / 60}
        has_begun = self._writer.fitness is not None
        return has_begun and any(limit is not None and done[key] >= limit for key, limit in self._plan.limits.items())

    def _reached_target(self, reviewer: Reviewer) -> bool:
        """A lucky score does not end a run: the champion must also solve the task on new episodes."""
        target, fitness, solved = self._plan.settings["stop_at"], self._writer.fitness, self._plan.task.solved
        if target is None or fitness is None or fitness < target:
            return False
        return solved is None or target < solved or reviewer.champion_reaches(solved)

    def _check(self) -> None:
        """Called between generations and while episodes are played, when the method's state is whole."""
        if self._signals:
            raise _Stop
        if time.monotonic() >= self._looked_for_requests + REQUEST_SECONDS:
            self._obey_requests()
        if (started := time.monotonic()) >= self._save_due:
            saved = self._try_to_save("running")
            wait = (time.monotonic() - started) / SAVE_SHARE if saved else 0.0
            self._save_due = started + min(max(wait, LEAST_SECONDS_BETWEEN_SAVES), MOST_SECONDS_BETWEEN_SAVES)

    def _obey_requests(self) -> None:
        started, saved = time.monotonic(), False
        while True:
            self._looked_for_requests = time.monotonic()
            self._writer.check_file()
            if self._must_stop():
                raise _Stop
            if pending_request(self._lease.path) != "pause":
                break
            saved = saved or self._try_to_save("paused")
            self._save_due = 0.0
            time.sleep(REQUEST_SECONDS)
        self._clock_start += time.monotonic() - started

    def _must_stop(self) -> bool:
        return bool(self._signals) or pending_request(self._lease.path) == "stop" or not self._lease.is_held()

    def _is_stuck(self) -> bool:
        return not self._saving and time.monotonic() > self._looked_for_requests + STUCK_SECONDS and self._must_stop()

    def _try_to_save(self, state: str, error: str = "") -> bool:
        """False if a reader is in the way. That never ends a run: the work waits in memory."""
        self._saving = True
        try:
            method_state = None
            if self._method and self._reviewer and self._state_is_whole:
                self._reviewer.stand_in()
                method_state, self._notices = self._method.state(), self._method.placer.notices()
            else:
                self._writer.discard()
            phase = self._phase if state == "running" else ""
            self._writer.save({"state": state, "phase": phase, "error": error, "notices": self._notices}, method_state)
            self._on_save()
        except BusyError:
            return False
        finally:
            self._saving = False
        return True

    def _save_at_last(self, state: str, error: str = "") -> None:
        """Outwaits any reader, unless it is signalled again."""
        signalled = len(self._signals)
        while not self._try_to_save(state, error):
            if len(self._signals) > signalled:
                raise BusyError(f"another program is holding {self._lease.path}, so the last work was not saved")
            time.sleep(REQUEST_SECONDS)

    def _fail(self, cause: str) -> None:
        try:
            self._save_at_last("crashed", cause)
        except FileGoneError:
            pass
        except Exception:  # The disk may be full, or the fault may be in what is to be saved.
            with suppress(OSError):
                self._lease.leave_crash_reason(cause)
