"""Starts, resumes, pauses and stops runs."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from neatscope import trust
from neatscope.errors import NeatscopeError
from neatscope.plan import LIMITS, PLACEMENT, Plan
from neatscope.runs import database
from neatscope.runs.control import Lease, Request, is_owned, leave_request, pending_request
from neatscope.runs.folder import new_run_path
from neatscope.runs.reader import Run
from neatscope.runs.records import work_done
from neatscope.writing import refuse_existing

ANSWER_SECONDS = 15.0
POLL_SECONDS = 0.05
CHANGEABLE = (*LIMITS, "stop_at", *PLACEMENT)  # Any other setting decides the run.
RUNNER = "neatscope.runs"


@contextmanager
def released_on_error(lease: Lease) -> Iterator[Lease]:
    try:
        yield lease
    except BaseException:
        lease.__exit__()
        raise


def begin(plan: Plan, out: str | Path | None = None) -> Lease:
    """Creates the run file. Hand the lease to `runner.advance` or to `detach`."""
    from neatscope.runs.writer import create_run

    trust.require(*plan.permissions())
    path = new_run_path(out, f"{plan.task.name}-{plan.method.name.rpartition(':')[2]}")
    refuse_existing(path)
    reach_scheduler(plan.scheduler)
    with released_on_error(Lease.acquire(path)) as lease:
        create_run(path, plan)
    return lease


def reach_scheduler(scheduler: trust.Scheduler | None) -> None:
    """A wrong address is reported to whoever typed it, before anything is changed."""
    if scheduler:
        from neatscope.engines.executors import cluster

        cluster(scheduler).close()


def changed_settings(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Limits are totals. Any that is given replaces all the old ones, and the fitness at which the run was to stop."""
    from neatscope.settings import override, validate_settings

    extended = any(key in changes for key in LIMITS)
    stored = validate_settings(settings).model_dump(mode="json")
    changed = validate_settings(override(stored | ({"stop_at": None} if extended else {}), changes)).model_dump(
        mode="json"
    )
    for key, value in changed.items():
        if key not in CHANGEABLE and value != stored[key]:
            raise NeatscopeError(f"{key} decides a run, so it cannot be changed; `run --like` starts another with it")
    if not any(changed[key] for key in LIMITS):
        raise NeatscopeError("a run needs a limit: generations, steps or minutes")
    return changed


def reopen(path: Path, changes: Mapping[str, Any], *, accept_changes: bool = False) -> Lease:
    """Readies a run to go on. If it cannot, the file is left as it was."""
    from neatscope.runs.readiness import changed_code, check_ready
    from neatscope.runs.writer import STARTING

    run = Run(path)
    if not run.task.can_play:
        raise NeatscopeError(f"{run.name} was recorded from a script, and only that script can go on with it")
    status = run.status()
    plan = run.plan.with_settings(**changed_settings(run.settings, changes))
    done = work_done(status)
    for key in LIMITS:
        if changes.get(key) is not None and plan.settings[key] < done[key]:
            raise NeatscopeError(f"{run.name} has already done {round(done[key], 1):,} {key}; give a larger total")
    if status.state == "finished" and not any(key in changes for key in LIMITS):
        raise NeatscopeError(f"{run.name} has finished; extend it with a larger --generations, --steps or --minutes")
    given_scheduler = replace(plan, file_id=None).scheduler if "scheduler" in changes else None
    trust.require(*plan.permissions(connecting=given_scheduler is None))
    digests = check_ready(plan, accept_changes=accept_changes)
    reach_scheduler(given_scheduler or plan.scheduler)

    meta: dict[str, Any] = {"settings": dict(plan.settings), "progress": STARTING}
    if changed_code(plan, digests):
        notice = f"its code was changed after generation {status.generation:,}"
        meta |= {"code_digests": digests, "notices": [*plan.notices, notice]}
    if status.state == "paused" and is_owned(path):
        ask(path, "stop")
    with (
        released_on_error(Lease.acquire(path)) as lease,
        database.transaction(path, write=True, leased=True) as connection,
    ):
        database.write_meta(connection, meta)
    if given_scheduler and plan.scheduler:
        plan.scheduler.permission.grant()
    return lease


def resume_detached(path: Path, changes: Mapping[str, Any], *, accept_changes: bool = False) -> None:
    if not changes and is_owned(path) and pending_request(path) == "pause":
        ask(path, None)
    else:
        detach(reopen(path, changes, accept_changes=accept_changes))


def ask(path: Path, wish: Request | None) -> str:
    """Pauses or stops a run, or with None takes a pause back. Returns its new state."""
    run = Run(path)
    if not run.task.can_play and is_owned(path):
        raise NeatscopeError(f"{run.name} is being recorded from a script, which neatscope cannot pause or stop")
    return request(path, wish, name=run.name, state=lambda: run.status().state)


def request(path: Path, wish: Request | None, *, name: str, state: Callable[[], str]) -> str:
    """Leaves a request for whoever holds the lease on `path`, and waits for the answer."""
    if not is_owned(path):
        raise NeatscopeError(f"{name} is not running; it is {state()}")
    leave_request(path, wish)
    deadline = time.monotonic() + ANSWER_SECONDS
    wanted = {"pause": "paused", None: "running", "stop": None}[wish]  # A stop is done when the lease is given up.
    while is_owned(path) and (wanted is None or state() != wanted):
        if time.monotonic() > deadline:
            raise NeatscopeError(f"{name} has not answered in {ANSWER_SECONDS:.0f} seconds; the request still stands")
        time.sleep(POLL_SECONDS)
    return state()


def detach(lease: Lease, module: str = RUNNER) -> None:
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
