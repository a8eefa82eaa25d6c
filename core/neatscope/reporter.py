"""A neat-python reporter, which lets the explorer follow someone's own script. docs/scripts.md shows its use."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from neat.reporting import BaseReporter

from neatscope.errors import NeatscopeError, one_line
from neatscope.reading import printable
from neatscope.runs.control import Lease
from neatscope.runs.reader import Run
from neatscope.runs.recording import Recording, begin_recording, plan_recording
from neatscope.runs.writer import FileGoneError

FREE_SAVING_SECONDS = 1.0  # Each generation is saved at once, until saving has taken this long in all
SAVING_SHARE = 0.02  # and this share of the script's time. Then saves are skipped to keep to that.
WATCH_SECONDS = 1.0  # between looks at the script, each of which also saves what was skipped
IDLE_SECONDS = 2.0  # without a new generation, after which a script is taken to have finished


class _Place(NamedTuple):
    path: Path
    run_id: str


_lock = threading.RLock()  # between the script's thread, each recording's watcher, and `fork`
_recording_now: set["Reporter"] = set()
_restored: dict[str, _Place] = {}  # by name, the run of the reporter that was last read from a checkpoint


class Reporter(BaseReporter):  # type: ignore[misc]
    """Records a population as the run `name`: `population.add_reporter(neatscope.Reporter("mine"))`.

    `inputs` and `outputs` name the network's nodes. Each of `axes` is a descriptor of structure, or an attribute that
    the script sets on each genome, from 0 to 1 unless `x_range` or `y_range` says otherwise.

    It changes nothing of the script's, and never raises: a fault is one line on standard error.
    """

    def __init__(
        self,
        name: str | Path,
        *,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
        axes: Sequence[str] = ("neurons", "connections"),
        x_range: tuple[float, float] | None = None,
        y_range: tuple[float, float] | None = None,
        grid: tuple[int, int] = (20, 20),
    ) -> None:
        self._name = str(name)
        self._given = {
            "inputs": inputs,
            "outputs": outputs,
            "axes": axes,
            "x_range": x_range,
            "y_range": y_range,
            "grid": grid,
        }
        self._place: _Place | None = None
        self._recording: Recording | None = None
        self._given_up = False
        self._said: set[str] = set()
        self._generation = 0
        self._idle_since: float | None = None  # None during a generation
        self._unsaved = False
        self._made = time.monotonic()
        self._seconds_saving = 0.0

    @property
    def path(self) -> Path | None:
        """Of the run, once the first generation has been evaluated."""
        return self._place.path if self._place else None

    def close(self) -> None:
        """Saves the run and marks it finished, now. That happens by itself when the script has no more to run."""
        with self._never_raising():
            self._close("finished")

    def start_generation(self, generation: int) -> None:
        with self._never_raising():
            self._generation, self._idle_since = generation, None
            if generation == 0:  # a new population
                self._close("finished")
                self._place = None
            elif not self._recording:
                self._go_on(self._place or _restored.pop(self._name, None))

    def post_evaluate(self, config: Any, population: Any, species: Any, best_genome: Any) -> None:
        with self._never_raising():
            if recording := self._recording or self._go_on(self._place) or self._begin(config):
                recording.add(self._generation, population, len(species.species), config.genome_config)
                self._unsaved = True
                if self._seconds_saving < FREE_SAVING_SECONDS + SAVING_SHARE * (time.monotonic() - self._made):
                    self._save(recording)

    def end_generation(self, config: Any, population: Any, species_set: Any) -> None:
        with self._never_raising():
            self._idle_since = time.monotonic()
            if _generations_ran_out():
                self._close("finished")

    def found_solution(self, config: Any, generation: int, best: Any) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A checkpoint holds its population's reporters."""
        place = self._place and (str(self._place.path), self._place.run_id)
        return {"name": self._name, "given": self._given, "place": place}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """neat-python drops the reporters that it restores, so the script's new one is left word of the run."""
        Reporter.__init__(self, state["name"], **state["given"])
        if state["place"]:
            path, run_id = state["place"]
            self._place = _restored[self._name] = _Place(Path(path), run_id)

    def _begin(self, config: Any) -> Recording | None:
        if self._given_up:
            return None
        plan = plan_recording(Path(self._name).stem, self._given, config)
        recording = self._record(begin_recording(plan, self._name))
        for words in (f"recording; follow it with: neatscope watch {recording.run.path}", *plan.notices):
            self._say(words)
        return recording

    def _go_on(self, place: _Place | None) -> Recording | None:
        """None if that run is gone, or another process has it."""
        if place is None or self._given_up:
            return None
        for other in [one for one in _recording_now if one._place == place]:
            other.close()
        try:
            if Run(place.path).id != place.run_id:
                return None
            lease = Lease.acquire(place.path)
        except NeatscopeError:
            return None
        recording = self._record(lease)
        self._save(recording)
        return recording

    def _record(self, lease: Lease) -> Recording:
        self._recording = recording = Recording(lease, self._say)
        self._place = _Place(recording.run.path, recording.run.id)
        _recording_now.add(self)
        # Python waits for the watcher if it waits for the script's thread, so the watcher can say how that ended.
        script = threading.current_thread()
        threading.Thread(target=self._watch, args=(recording, script), daemon=script.daemon).start()
        return recording

    def _watch(self, recording: Recording, script: threading.Thread) -> None:
        """neat-python does not tell a reporter when the script fails, or has no more generations to run."""
        earlier_error = getattr(sys, "last_value", None)  # the last that Python, or a notebook, printed
        while self._recording is recording:
            script.join(WATCH_SECONDS)
            with self._never_raising():
                if self._recording is not recording:
                    return
                error = getattr(sys, "last_value", None)
                failed, idle_since = error is not earlier_error, self._idle_since
                if idle_since is not None:
                    if not script.is_alive() or time.monotonic() > idle_since + IDLE_SECONDS:
                        self._close("finished")
                elif failed and isinstance(error, Exception):
                    self._close("crashed", f"its script raised {one_line(error)}")
                elif failed or not script.is_alive():
                    self._close("stopped")
                if self._recording and self._unsaved:
                    self._save(recording)

    def _save(self, recording: Recording) -> None:
        started = time.monotonic()
        try:
            recording.save()
            self._unsaved = False
        except FileGoneError:
            raise
        except NeatscopeError as error:  # A full disk, or a reader in the way: the generations wait in memory.
            self._say(f"saving will be tried again: {error}")
        self._seconds_saving += time.monotonic() - started

    def _close(self, state: str, error: str = "") -> None:
        recording, self._recording = self._recording, None
        _recording_now.discard(self)
        if recording:
            recording.close(state, error)

    @contextmanager
    def _never_raising(self) -> Iterator[None]:
        with _lock:
            try:
                yield
            except Exception as error:
                self._given_up = True
                self._say(f"{self._name} is not being recorded, and the script goes on: {one_line(error)}")
                with suppress(Exception):
                    self._close("crashed", f"recording failed: {one_line(error)}")

    def _say(self, words: str) -> None:
        if words not in self._said:
            self._said.add(words)
            with suppress(OSError, ValueError):  # Standard error may be closed, or on the same full disk.
                print(f"neatscope: {printable(words)}", file=sys.stderr)


def _generations_ran_out() -> bool:
    """neat-python tells reporters nothing of this, so it is read from the variables of `Population.run`.

    A script that runs one generation at a time is likely to go on, and is left to the watcher.
    """
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_qualname == "Population.run":
            done, wanted = frame.f_locals.get("k", 0), frame.f_locals.get("n")
            return bool(done == wanted != 1)
    return False


def _leave_runs_to_parent() -> None:
    """A forked worker that kept the lease would keep a killed script's run looking alive."""
    while _recording_now:
        reporter = _recording_now.pop()
        if reporter._recording:
            os.close(reporter._recording.lease.descriptor)
        reporter._recording = None
    _lock.release()


os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_leave_runs_to_parent)
