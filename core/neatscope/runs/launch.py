"""Starts, resumes, pauses and stops runs."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neatscope.errors import NeatscopeError
from neatscope.runs import database
from neatscope.runs.control import Lease, Request, is_owned, leave_request, pending_request
from neatscope.runs.folder import new_run_path
from neatscope.runs.reader import Run
from neatscope.runs.records import work_done

if TYPE_CHECKING:
    from neatscope.settings import Plan

ANSWER_SECONDS = 15.0


@contextmanager
def released_on_error(lease: Lease) -> Iterator[Lease]:
    try:
        yield lease
    except BaseException:
        lease.__exit__()
        raise


def begin(plan: "Plan", out: str | Path | None = None) -> Lease:
    """Creates the run file. Hand the lease to `runner.advance` or to `detach`."""
    from neatscope.runs.writer import create_run

    path = new_run_path(out, f"{plan.task.name}-{plan.settings.algorithm}")
    database.refuse_existing(path)
    reach_scheduler(plan.settings.scheduler)
    with released_on_error(Lease.acquire(path)) as lease:
        create_run(path, plan)
    return lease


def reach_scheduler(address: str | None) -> None:
    """A wrong address is reported to whoever typed it, before anything is changed."""
    if address:
        from neatscope.engines.executors import cluster

        cluster(address).close()


def reopen(path: Path, changes: Mapping[str, Any]) -> Lease:
    """Readies a run to go on. `changes` may give limits, which are totals and replace the old ones, or workers."""
    from neatscope.runs.writer import STARTING
    from neatscope.settings import LIMITS, override, validate_settings

    run = Run(path)
    extended = any(key in changes for key in LIMITS)
    settings = validate_settings(override(run.settings, changes) | ({"stop_at": None} if extended else {}))
    status = run.status()
    done = work_done(status)
    for key in LIMITS:
        if key in changes and getattr(settings, key) < done[key]:
            raise NeatscopeError(f"{run.name} has already done {round(done[key], 1):,} {key}; give a larger total")
    if status.state == "finished" and not extended:
        raise NeatscopeError(f"{run.name} has finished; extend it with a larger --generations, --steps or --minutes")
    reach_scheduler(settings.scheduler)
    if status.state == "paused" and is_owned(path):
        ask(path, "stop")
    with released_on_error(Lease.acquire(path)) as lease, database.transaction(path, write=True) as connection:
        database.write_meta(connection, {"settings": settings.model_dump(mode="json"), "progress": STARTING})
    return lease


def resume_detached(path: Path, changes: Mapping[str, Any]) -> None:
    if not changes and is_owned(path) and pending_request(path) == "pause":
        ask(path, None)
    else:
        detach(reopen(path, changes))


def ask(path: Path, wish: Request | None) -> str:
    """Pauses or stops a run, or with None takes a pause back. Returns its new state."""
    run = Run(path)
    return request(path, wish, name=run.name, state=lambda: run.status().state)


def request(path: Path, wish: Request | None, *, name: str, state: Callable[[], str]) -> str:
    """Leaves a request for whoever holds the lease on `path`, and waits a while for the answer."""
    if not is_owned(path):
        raise NeatscopeError(f"{name} is not running; it is {state()}")
    leave_request(path, wish)
    deadline = time.monotonic() + ANSWER_SECONDS
    wanted = {"pause": "paused", None: "running", "stop": None}[wish]
    while is_owned(path) and (wanted is None or state() != wanted) and time.monotonic() < deadline:
        time.sleep(0.05)
    return state()


def detach(lease: Lease, module: str = "neatscope.runs") -> None:
    """Hands the lease to a process of its own, which outlives this one and its terminal."""
    with released_on_error(lease):
        process = spawn(
            module,
            str(lease.path.absolute()),
            str(lease.descriptor),
            pass_fds=[lease.descriptor],
            start_new_session=True,
        )
    os.close(lease.descriptor)
    threading.Thread(target=process.wait, daemon=True).start()


def spawn(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    """`-P` keeps files in the working folder, such as a `neat.py`, from hiding libraries."""
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], **(streams | options))
