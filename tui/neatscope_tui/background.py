"""Slow work in other processes, so that the explorer stays quick and small."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar

from neatscope.engines.executors import Workers, processes
from neatscope.errors import NeatscopeError, one_line

Result = TypeVar("Result")
Progress = Callable[[str], None]

PROGRESS_SECONDS = 0.25  # between two looks at a job's progress


class WorkerProcess:
    """Runs one job at a time. It starts with the first job; cancelling a job ends it, and the next starts another."""

    def __init__(self) -> None:
        self._pool: Workers | None = None
        self._turn = asyncio.Lock()

    async def run(self, job: Callable[[], Result]) -> Result:
        """Whatever goes wrong in the job is raised here as a `NeatscopeError`."""
        async with self._turn:
            await asyncio.to_thread(import_module, "loky")
            # A new process is handed the descriptor of `sys.stderr`, and Textual's stand-in for that has none.
            with redirect_stderr(sys.__stderr__):
                self._pool = self._pool or processes(1)
                future = self._pool.executor.submit(_off_the_terminal, job)
            answer = asyncio.wrap_future(future)
            answer.add_done_callback(asyncio.Future.exception)  # An abandoned job's failure is no news.
            try:
                return await asyncio.shield(answer)
            except BrokenExecutor as error:
                self.close()
                raise NeatscopeError("the background process died; try again") from error
            except asyncio.CancelledError:
                self.close()
                raise

    async def run_with_progress(self, job: Callable[[Progress], Result], show: Progress) -> Result:
        """The job is given a function to call with a few words now and then, which reach `show`."""

        async def follow(path: Path) -> None:
            while True:
                await asyncio.sleep(PROGRESS_SECONDS)
                if words := path.read_text():
                    show(words)

        with NamedTemporaryFile(prefix="neatscope-progress-") as file:
            following = asyncio.create_task(follow(Path(file.name)))
            try:
                return await self.run(partial(job, partial(_report, Path(file.name))))
            finally:
                following.cancel()

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()


@dataclass(frozen=True)
class Background:
    """A process for each kind of work, so that none waits for another."""

    chances: WorkerProcess = field(default_factory=WorkerProcess)  # the z of elites
    analyses: WorkerProcess = field(default_factory=WorkerProcess)  # the inspector's experiments
    replays: WorkerProcess = field(default_factory=WorkerProcess)
    commands: WorkerProcess = field(default_factory=WorkerProcess)  # starting, verifying, exporting and reporting

    def close(self) -> None:
        for process in (self.chances, self.analyses, self.replays, self.commands):
            process.close()


def _report(path: Path, words: str) -> None:
    path.write_text(words)


def _off_the_terminal(job: Callable[[], Result]) -> Result:
    """A user's environment must not print over the explorer, take its keys, or end it."""
    with Path(os.devnull).open("r+b") as nowhere:
        for descriptor in (0, 1, 2):
            os.dup2(nowhere.fileno(), descriptor)
    try:
        return job()
    except (Exception, SystemExit) as error:
        raise NeatscopeError(one_line(error)) from None
