"""Slow work in a process of its own, so that the explorer stays quick and small.

`multiprocessing` cannot start inside a Textual app, so this is a plain subprocess that takes calls on a pipe.
"""

import asyncio
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, Any, TypeVar

from neatscope.errors import NeatscopeError, one_line
from neatscope.runs.launch import spawn

Result = TypeVar("Result")
_answers: IO[bytes] | None = None


class Assistant:
    """Runs one call at a time. Cancelling a call ends the process, and the next call starts another."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = asyncio.Lock()

    async def call(self, work: Callable[[], Result], on_progress: Callable[[str], None] | None = None) -> Result:
        async with self._turn:
            if self._process is None:
                self._process = spawn(__name__, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
            assert self._process.stdin and self._process.stdout
            try:
                pickle.dump(work, self._process.stdin)
                self._process.stdin.flush()
                while (answer := await asyncio.to_thread(pickle.load, self._process.stdout))[0] == "progress":
                    if on_progress:
                        on_progress(answer[1])
            except (EOFError, OSError, pickle.UnpicklingError) as error:
                self.close()
                raise NeatscopeError("the background process died; try again") from error
            except asyncio.CancelledError:
                self.close()
                raise
        if answer[0] == "error":
            raise answer[1]
        result: Result = answer[1]
        return result

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()


def _answer(kind: str, value: Any) -> None:
    if _answers:
        _answers.write(pickle.dumps((kind, value)))
        _answers.flush()


def report_progress(words: str) -> None:
    """For the work that is being called."""
    _answer("progress", words)


def _serve() -> None:
    global _answers
    _answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a user's environment prints must not land among the answers.
    calls: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:  # The explorer has gone.
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            _answer("result", calls.get()())
        except Exception as error:
            _answer("error", error if isinstance(error, NeatscopeError) else NeatscopeError(one_line(error)))


if __name__ == "__main__":
    from neatscope_tui import assistant  # The work reports through this module's real name.

    assistant._serve()
