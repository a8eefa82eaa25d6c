"""The functions of `import neatscope` that tie the layers together."""

import signal
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neatscope.errors import NeatscopeError
from neatscope.runs import launch
from neatscope.runs.control import Lease
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope.tasks.user_code import LOCAL

if TYPE_CHECKING:
    from neatscope.genomes.network import Network
    from neatscope.settings import Plan
    from neatscope.tasks.episodes import Episodes
    from neatscope.tasks.task import Task


def _plan(task: str, settings: dict[str, Any]) -> "Plan":
    from neatscope.settings import plan_run, validate_settings

    return plan_run(validate_settings({"task": task, **settings}))


def _advance(lease: Lease) -> Run:
    from neatscope.runs.runner import advance

    for caught in advance(lease)[:1]:  # The run is saved; now Ctrl-C may stop the caller too.
        signal.raise_signal(caught)
    return Run(lease.path)


def run(task: str, *, out: str | Path | None = None, **settings: Any) -> Run:
    """Evolves in this process until the run ends. `settings` are the fields of `Settings`."""
    return _advance(launch.begin(_plan(task, settings), out))


def start(task: str, *, out: str | Path | None = None, **settings: Any) -> Run:
    """Like `run`, but in a process of its own, which outlives this one. Returns at once."""
    plan = _plan(task, settings)
    for axis in plan.settings.axes or ():
        if axis.startswith(f"{LOCAL}:"):
            raise NeatscopeError(f"another process cannot find {axis}; move it to a module, or use `neatscope.run`")
    lease = launch.begin(plan, out)
    launch.detach(lease)
    return Run(lease.path)


def resume(run: Run | str | Path, **changes: Any) -> Run:
    """Goes on in this process. `generations`, `steps` and `minutes` are new totals."""
    return _advance(launch.reopen(run.path if isinstance(run, Run) else find_session(run), changes))


def open_run(name: str | Path | None = None) -> Run:
    """A path, or a name in the sessions folder; without either, the newest run."""
    return Run(find_session(name))


def score(
    network: "Network",
    task: "Task | str",
    seeds: Iterable[int] = range(100),
    *,
    engine: str | None = None,
    workers: int | None = None,
) -> "Episodes":
    """Plays an episode from each seed."""
    from neatscope.engines.engine import Engine, Trial
    from neatscope.tasks.environments import find_task

    with Engine(find_task(task) if isinstance(task, str) else task, engine, workers=workers) as player:
        return player.evaluate([Trial(network, list(seeds))])[0]
