"""The functions of `import neatscope` that tie the layers together."""

import signal
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from neatscope import sessions
from neatscope.errors import NeatscopeError
from neatscope.runs import launch
from neatscope.runs.control import Lease
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite

if TYPE_CHECKING:
    from neatscope.genomes.network import Network
    from neatscope.plan import Plan
    from neatscope.tasks.episodes import Episodes

RunOrName: TypeAlias = Run | str | Path  # a name is a path, or is looked for in the sessions folder


def _path(session: RunOrName, *, studies: bool | None = None) -> Path:
    if not isinstance(session, Run | str | Path):
        raise NeatscopeError(f"give a run, or its name or path, and not a {type(session).__name__}")
    return session.path if isinstance(session, Run) else find_session(session, studies=studies)


def _plan(task: object, like: RunOrName | None, given: dict[str, Any]) -> "Plan":
    from neatscope.runs.planning import plan_run
    from neatscope.runs.repeat import settings_like
    from neatscope.settings import validate_settings

    values = given if task is None else {"task": task, **given}
    return plan_run(validate_settings(values if like is None else settings_like(open_run(like), values)))


def _advance(lease: Lease) -> Run:
    from neatscope.runs.runner import advance

    if signals := advance(lease):  # The run is saved; now Ctrl-C may stop the caller too.
        signal.raise_signal(signals[0])
    return Run(lease.path)


def run(task: object = None, *, out: str | Path | None = None, like: RunOrName | None = None, **settings: Any) -> Run:
    """Evolves in this process until the run ends. `settings` are the fields of `Settings`.

    `task` is a name, a fitness function, an environment's class or a `Task`. `like` gives another run's settings.
    """
    return _advance(launch.begin(_plan(task, like, settings), out))


def start(task: object = None, *, out: str | Path | None = None, like: RunOrName | None = None, **settings: Any) -> Run:
    """Like `run`, but in a process of its own, which outlives this one. Returns at once."""
    from neatscope.runs.readiness import check_detachable

    plan = _plan(task, like, settings)
    check_detachable(plan)
    lease = launch.begin(plan, out)
    launch.detach(lease)
    return Run(lease.path)


def resume(run: RunOrName, *, trust: bool = False, accept_changes: bool = False, **changes: Any) -> Run:
    """Goes on in this process. `generations`, `steps` and `minutes` are new totals."""
    opened = open_run(run)
    if trust:
        opened.trust(connecting="scheduler" not in changes)
    return _advance(launch.reopen(opened.path, changes, accept_changes=accept_changes))


def open_run(name: RunOrName | None = None) -> Run:
    """Without a name, the newest run."""
    return Run(find_session(None) if name is None else _path(name, studies=False))


def pause(session: RunOrName) -> str:
    """Returns its new state."""
    return sessions.pause(_path(session))


def stop(session: RunOrName) -> str:
    """Returns its new state."""
    return sessions.stop(_path(session))


def rename(session: RunOrName, name: str) -> Path:
    return sessions.rename(_path(session), name)


def note(session: RunOrName, text: str | None = None) -> str:
    """Returns its note, after replacing it with `text` if that is given."""
    if text is not None:
        sessions.set_note(_path(session), text)
    return sessions.open_session(_path(session)).note


def delete(session: RunOrName) -> None:
    sessions.delete(_path(session))


def settings_of(run: RunOrName) -> dict[str, Any]:
    """The keywords with which `run` gives the same run again."""
    from neatscope.runs.repeat import settings_like

    return settings_like(open_run(run))


def score(
    network: "Network | Elite | str | Path",
    task: object = None,
    seeds: Iterable[int] | int = range(100),
    *,
    engine: str | None = None,
    workers: int | None = None,
) -> "Episodes":
    """Plays an episode from each seed. An elite or a controller file brings its own task."""
    from neatscope.analysis.controller import as_controller
    from neatscope.engines.engine import Engine, Trial

    controller, chosen = as_controller(network, task), _seeds(seeds)
    with Engine(controller.task, engine, workers=workers) as player:
        return player.evaluate([Trial(controller.network, chosen if controller.task.noisy else chosen[:1])])[0]


def _seeds(given: Iterable[int] | int) -> list[int]:
    """A count stands for the seeds from 0."""
    import operator

    try:
        seeds = [operator.index(seed) for seed in (range(given) if isinstance(given, int) else given)]
    except TypeError:
        seeds = []
    if not seeds or not all(0 <= seed < 2**63 for seed in seeds):
        raise NeatscopeError("seeds must be one or more whole numbers from 0 up, such as range(100)")
    return seeds
