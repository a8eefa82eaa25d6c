"""Works through a study's runs, one in each process."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any

from neatscope.analysis.verify import verify
from neatscope.engines import executors
from neatscope.errors import NeatscopeError, one_line
from neatscope.runs import launch
from neatscope.runs.control import Lease, catching_signals, is_owned, leave_request, pending_request
from neatscope.runs.reader import Run
from neatscope.runs.runner import advance
from neatscope.runs.writer import plan_from_data
from neatscope.studies.study import Member, Study

POLL_SECONDS = 0.2
GRACE_SECONDS = 1.5  # for runs to save when the study is stopped


def conduct(lease: Lease, on_progress: Callable[[], None] = lambda: None) -> list[int]:
    """Returns the signals that stopped it, if any. A failed run does not hold up the others."""
    with lease, catching_signals() as signals:
        study = Study(lease.path.parent)
        left = study.unfinished()
        waiting = [member for member in study.members if member.path in left]
        cores, scheduler = study.data["workers"] or executors.available_cores(), study.data["scheduler"]
        # While one run breeds, another's episodes keep a cluster busy.
        slots = min(len(waiting), cores + 1 if scheduler else cores) or 1
        placement = {"workers": max(cores // slots, 1), "scheduler": scheduler}
        workers = executors.processes(slots)
        active: dict[Future[None], Member] = {}
        failures = []
        try:
            while (waiting or active) and not signals and not pending_request(lease.path):
                while waiting and len(active) < slots:
                    member = waiting.pop(0)
                    active[workers.executor.submit(_complete, member, placement, study.data["test_episodes"])] = member
                for future in wait(active, POLL_SECONDS, FIRST_COMPLETED).done:
                    member = active.pop(future)
                    if error := future.exception():
                        failures.append(f"{member.path.name}: {one_line(error)}")
                on_progress()
        except Exception as error:
            failures.append(one_line(error))
        finally:
            for member in active.values():
                if is_owned(member.path):
                    with suppress(OSError):
                        leave_request(member.path, "stop")
            wait(active, GRACE_SECONDS)
            workers.close()
        if failures:
            lease.leave_crash_reason(failures[0])
            raise NeatscopeError(f"{failures[0]} ({len(failures)} failed; resume the study to try them again)")
    return signals


def _complete(member: Member, placement: dict[str, Any], test_episodes: int | None) -> None:
    if not member.path.exists():
        plan = plan_from_data(member.plan)
        settings = plan.settings.model_copy(update={"seed": member.seed, **placement})
        signals = advance(launch.begin(replace(plan, settings=settings), member.path.absolute()))
    else:
        run = Run(member.path)
        raised = {key: value for key, value in member.limits.items() if value and value != run.settings[key]}
        limits = {key: value for key, value in member.limits.items() if value} if raised else {}
        over = run.status().state == "finished" and not raised
        signals = [] if over else advance(launch.reopen(member.path, limits | placement))
    if not signals and (run := Run(member.path)).status().state == "finished":
        verify(run, episodes=test_episodes, champion_episodes=test_episodes, **placement)
