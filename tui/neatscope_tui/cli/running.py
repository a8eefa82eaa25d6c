"""Commands that start and control runs."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.runs import database, launch
from neatscope.runs.control import Lease
from neatscope.runs.folder import find_session, is_study, new_run_path, session_name
from neatscope.runs.reader import Run
from neatscope_tui import sessions, wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.options import given, option
from neatscope_tui.cli.results import print_status
from neatscope_tui.cli.studies import conduct_here
from neatscope_tui.cli.terminal import exit_after, explore, has_terminal, progress_display

commands = typer.Typer()


@commands.command()
def run(
    context: typer.Context,
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="walker, lander, acrobot or a Gymnasium id.")
    ] = None,
    method: Annotated[str | None, option("NAME", "map-elites (the default) or neat.")] = None,
    search: Annotated[str | None, option("NAME", "For MAP-Elites: tuned (the default) or paper.")] = None,
    axes: Annotated[str | None, option("X,Y", "Two descriptors, such as torque,modularity.")] = None,
    grid: o.Grid = None,
    q_importance: Annotated[str | None, option("I", "The weight of the modularity reward (0).")] = None,
    drift: Annotated[bool, typer.Option("--drift", help="A control: draw each fitness at random.")] = False,
    population: o.Population = None,
    episodes: o.EpisodesEach = None,
    generations: o.Generations = None,
    steps: o.Steps = None,
    minutes: o.Minutes = None,
    stop_at: Annotated[str | None, option("FITNESS", "Stop when the best genome reaches this.")] = None,
    reward_bounds: Annotated[str | None, option("A,B", "For the modularity reward and the QD-score.")] = None,
    env_args: o.EnvArgs = None,
    seed: Annotated[str | None, option("N", "Decides the run (drawn at random, and recorded).")] = None,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    neat_config: Annotated[Path | None, option("FILE", "A neat-python configuration file.")] = None,
    config: Annotated[Path | None, option("FILE", "Settings in TOML. Flags override it.")] = None,
    out: Annotated[str | None, option("PATH", "The run file, or a name in the sessions folder.")] = None,
    headless: o.Headless = False,
    detach: o.Detach = False,
    ascii_only: o.Ascii = False,
) -> None:
    """Start a run, and open it. It goes on when you close the explorer."""
    from neatscope.settings import Settings, parse_env_args, plan_run, read_settings, validate_settings

    flags = given({key: value for key, value in context.params.items() if key in Settings.model_fields})
    flags.pop("env_args", None)
    flags |= {"env_args": parse_env_args(env_args)} if env_args else {}
    if not task and not config:
        raise NeatscopeError("say which task to run, as in `neatscope run walker`")
    foreground = _in_foreground(headless, detach)
    lease = launch.begin(plan_run(read_settings(config, flags) if config else validate_settings(flags)), out)
    if foreground:
        _advance_here(lease)
    else:
        launch.detach(lease)
        _follow(context, lease.path, detach, ascii_only)


def _in_foreground(headless: bool, detach: bool) -> bool:
    if headless and detach:
        raise NeatscopeError("--headless stays in the foreground and --detach does not; choose one")
    return headless or not (detach or has_terminal())


def _advance_here(lease: Lease) -> None:
    from neatscope.runs.runner import advance

    watched = Run(lease.path)
    with progress_display() as show:

        def report() -> None:
            status = watched.status()
            show(wording.progress_line(watched, status), status.progress)

        signals = advance(lease, report)
    print_status(watched)
    exit_after(signals)


def _follow(context: typer.Context, path: Path, detach: bool, ascii_only: bool) -> None:
    if detach or not has_terminal():
        print(path)
        typer.echo(f"running; follow it with: neatscope watch {shlex.quote(str(path))}", err=True)
    else:
        explore(context, path, ascii_only=ascii_only)


@commands.command()
def watch(context: typer.Context, name: o.RunName = None, ascii_only: o.Ascii = False) -> None:
    """Open a run or a study, live or finished."""
    path = find_session(name, studies=None)
    sessions.open_session(path)
    explore(context, path, ascii_only=ascii_only)


@commands.command()
def pause(name: o.RunName = None) -> None:
    """Save a run and hold it, until it is resumed."""
    path = find_session(name, studies=None)
    print(f"{session_name(path)}: {sessions.halt(path, 'pause')}")


@commands.command()
def stop(name: o.RunName = None) -> None:
    """Save a run or a study, and end its process. It can be resumed."""
    path = find_session(name, studies=None)
    print(f"{session_name(path)}: {sessions.halt(path, 'stop')}")


@commands.command()
def resume(
    context: typer.Context,
    name: o.RunName = None,
    generations: o.Generations = None,
    steps: o.Steps = None,
    minutes: o.Minutes = None,
    workers: o.Workers = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Another Dask scheduler, or `none` for this machine.")] = None,
    headless: o.Headless = False,
    detach: o.Detach = False,
    ascii_only: o.Ascii = False,
) -> None:
    """Go on with a run or a study, or extend a finished run. Limits are totals."""
    path = find_session(name, studies=None)
    changes = given({key: context.params[key] for key in ("generations", "steps", "minutes", "workers", "scheduler")})
    if scheduler and scheduler.lower() == "none":
        changes["scheduler"] = None
    _in_foreground(headless, detach)
    if not headless:
        sessions.resume_detached(path, changes)
        _follow(context, path, detach, ascii_only)
    elif is_study(path):
        conduct_here(sessions.reopen_study(path, changes))
    else:
        _advance_here(launch.reopen(path, changes))


@commands.command()
def snapshot(
    name: o.RunName = None,
    target: Annotated[str | None, typer.Argument(metavar="[COPY]", help="The same as --out.")] = None,
    out: Annotated[str | None, option("PATH", "The copy: a path, or a name in the sessions folder.")] = None,
) -> None:
    """Copy a run safely, even a live or crashed one."""
    source = find_session(name)
    copy = new_run_path(out or target, f"{session_name(source)}-snapshot")
    database.snapshot(source, copy)
    print(copy)
