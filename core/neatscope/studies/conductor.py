"""Works through a study's runs, one in each process."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from neatscope import trust
from neatscope.analysis.verify import verify
from neatscope.engines import executors
from neatscope.errors import NeatscopeError, one_line
from neatscope.runs import database, launch
from neatscope.runs.control import Lease, catching_signals, is_owned, leave_request, pending_request
from neatscope.runs.reader import Run
from neatscope.runs.readiness import check_ready
from neatscope.runs.records import share_done
from neatscope.runs.reviews import forget_verification
from neatscope.runs.runner import advance
from neatscope.studies.study import Member, Study

POLL_SECONDS = 0.2
GRACE_SECONDS = 6.0  # for runs to save when the study is stopped


@dataclass(frozen=True)
class _Job:
    member: Member
    placement: dict[str, Any]  # workers and scheduler


def conduct(lease: Lease, on_progress: Callable[[], None] = lambda: None) -> list[int]:
    """Returns the signals that stopped it, if any. A failed run does not hold up the others."""
    with lease, catching_signals() as signals:
        study = Study(lease.path.parent)
        trust.require(*study.permissions())
        left = study.unfinished()
        waiting = [member for member in study.members if member.path in left]
        cores = study.data["workers"] or executors.available_cores()
        # While one run breeds, another's episodes keep a cluster busy.
        slots = min(len(waiting), cores + 1 if study.scheduler else cores) or 1
        placement = {"workers": max(cores // slots, 1), "scheduler": study.scheduler and study.scheduler.address}
        workers = executors.processes(slots)
        active: dict[Future[None], Member] = {}
        failures = []
        try:
            while (waiting or active) and not signals and not pending_request(lease.path) and lease.is_held():
                while waiting and len(active) < slots:
                    member = waiting.pop(0)
                    if not is_owned(member.path):  # Otherwise its user is extending it just now.
                        active[workers.executor.submit(_complete, _Job(member, placement))] = member
                for future in wait(active, POLL_SECONDS, FIRST_COMPLETED).done:
                    if error := future.exception():
                        failures.append(f"{active[future].path.name}: {one_line(error)}")
                    if not signals:
                        del active[future]
                on_progress()
        except Exception as error:
            failures.append(one_line(error))
        finally:
            _stop_members(active.values(), workers)
        if failures and not signals:  # A signal to all processes may have ended a worker that had only just begun.
            lease.leave_crash_reason(failures[0])
            raise NeatscopeError(f"{failures[0]} ({len(failures)} failed; resume the study to try them again)")
    return signals


def _stop_members(members: Collection[Member], workers: executors.Workers) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    while (running := [member for member in members if is_owned(member.path)]) and time.monotonic() < deadline:
        for member in running:
            with suppress(OSError):
                leave_request(member.path, "stop")
        time.sleep(launch.POLL_SECONDS)
    workers.close()
    for member in members:  # One that had no time to answer was ended by us, which is no crash.
        with suppress(NeatscopeError, OSError), Lease.acquire(member.path):
            _mark_stopped(member)


def _mark_stopped(member: Member) -> None:
    with database.transaction(member.path, write=True, leased=True) as connection:
        if (progress := database.read_meta(connection, "progress"))["state"] == "running":
            database.write_meta(connection, {"progress": progress | {"state": "stopped"}})


def _complete(job: _Job) -> None:
    member = job.member
    check_ready(member.plan)  # Its runs' own versions of the code need no check after this one.
    signals = _go_on(job) if member.path.exists() else _begin(job)
    run = Run(member.path)
    if not signals and run.status().state == "finished":
        _forget_verification(run)
        episodes = member.test_episodes
        verify(run, episodes=episodes, champion_episodes=episodes, accept_changes=True, **job.placement)


def _begin(job: _Job) -> list[int]:
    plan = job.member.plan.with_settings(seed=job.member.seed, **job.placement)
    return advance(launch.begin(replace(plan, file_id=None), job.member.path.absolute()))


def _go_on(job: _Job) -> list[int]:
    member, run = job.member, Run(job.member.path)
    status = run.status()
    if not member.has_work_left(status, run):
        return []
    keeps_limits = run.plan.limits == member.limits or share_done(status, member.limits) == 1
    limits = {} if keeps_limits else {**member.limits, "stop_at": member.plan.settings["stop_at"]}
    lease = launch.reopen(member.path, limits | job.placement, accept_changes=True)
    with launch.released_on_error(lease):
        _forget_verification(run)
    return advance(lease)


def _forget_verification(run: Run) -> None:
    if run.verification():
        with database.transaction(run.path, write=True) as connection:
            forget_verification(connection)
