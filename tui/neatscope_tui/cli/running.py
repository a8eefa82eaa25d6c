"""Commands that start and control runs."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from neatscope import sessions
from neatscope.errors import NeatscopeError
from neatscope.plan import LIMITS, PLACEMENT
from neatscope.reading import printable
from neatscope.runs import launch
from neatscope.runs.control import Lease
from neatscope.runs.folder import find_session, is_study, session_name
from neatscope.runs.reader import Run
from neatscope_tui import wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.options import given, option, path_option
from neatscope_tui.cli.output import print_notices, print_text
from neatscope_tui.cli.results import print_status
from neatscope_tui.cli.studies import conduct_here
from neatscope_tui.cli.terminal import ask_for_trust, exit_after, explore, has_terminal, progress_display

commands = typer.Typer()


@commands.command()
def run(
    context: typer.Context,
    task: Annotated[str | None, typer.Argument(metavar="TASK", help=o.TASK_HELP)] = None,
    inputs: Annotated[str | None, option("N|NAMES", "A count, or names between commas; a function needs it.")] = None,
    outputs: Annotated[str | None, option("N|NAMES", "The same, for the outputs.")] = None,
    env_args: o.EnvArgs = None,
    reuse_env: Annotated[
        bool, typer.Option("--reuse-env", help="Do not make an environment for each episode.")
    ] = False,
    reward_bounds: Annotated[str | None, option("A,B", "For the modularity reward and the QD-score.")] = None,
    method: Annotated[str | None, option("NAME", "map-elites (the default), neat, or FILE.py:CLASS.")] = None,
    search: Annotated[str | None, option("NAME", "For MAP-Elites: tuned (the default) or paper.")] = None,
    options: Annotated[
        list[str] | None, option("KEY=VALUE", "A setting of the method. May be repeated.", "--option")
    ] = None,
    neat_config: Annotated[Path | None, path_option("FILE", "A neat-python configuration file.")] = None,
    start_from: Annotated[
        list[str] | None, option("SOURCE", "Start from a controller file, a RUN or RUN@X,Y. May be repeated.", "--from")
    ] = None,
    q_importance: Annotated[str | None, option("I", "The weight of the modularity reward (0).")] = None,
    drift: Annotated[bool, typer.Option("--drift", help="A control: draw each fitness at random.")] = False,
    population: o.Population = None,
    episodes: o.EpisodesEach = None,
    axes: Annotated[str | None, option("X,Y", "Two descriptors, such as torque,modularity.")] = None,
    grid: o.Grid = None,
    x_range: Annotated[str | None, option("LOW,HIGH", "The values that the map covers across.")] = None,
    y_range: Annotated[str | None, option("LOW,HIGH", "The values that it covers upward.")] = None,
    generations: o.Generations = None,
    steps: o.Steps = None,
    minutes: o.Minutes = None,
    stop_at: Annotated[str | None, option("FITNESS", "Stop when the best genome reaches this.")] = None,
    seed: Annotated[str | None, option("N", "Decides the run (drawn at random, and recorded).")] = None,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    config: Annotated[Path | None, path_option("FILE", "Settings in TOML. Flags override it.")] = None,
    like: Annotated[str | None, option("RUN", "Take this run's settings. Flags override them.")] = None,
    trust: o.Trust = False,
    out: Annotated[str | None, option("PATH", "The run file, or a name in the sessions folder.")] = None,
    headless: o.Headless = False,
    detach: o.Detach = False,
    ascii_only: o.Ascii = False,
) -> None:
    """Start a run, and open it. It goes on when you close the explorer."""
    from neatscope.runs.planning import plan_run
    from neatscope.runs.repeat import settings_like
    from neatscope.settings import Settings, parse_pairs, read_settings, validate_settings

    if not (task or config or like):
        raise NeatscopeError("say which task to run, as in `neatscope run walker`")
    if config and like:
        raise NeatscopeError("--config and --like each give settings; choose one")
    foreground = _in_foreground(headless, detach)
    typed = {key: value for key, value in context.params.items() if key in Settings.model_fields}
    lists = {"env_args": parse_pairs(env_args), "options": parse_pairs(options), "start_from": start_from}
    flags = given(typed | {key: value or None for key, value in lists.items()})
    if like:
        ask_for_trust(model := Run(find_session(like)), trust, connecting=False)
        flags = settings_like(model, flags)
    plan = plan_run(read_settings(config, flags) if config else validate_settings(flags))
    lease = launch.begin(plan, out)
    print_notices(plan.notices)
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
    print_status(watched, shown=watched.plan.notices)
    exit_after(signals)


def _follow(context: typer.Context, path: Path, detach: bool, ascii_only: bool) -> None:
    if detach or not has_terminal():
        print_text(path)
        typer.echo(printable(f"running; follow it with: neatscope watch {shlex.quote(str(path))}"), err=True)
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
    print_text(f"{session_name(path)}: {sessions.pause(path)}")


@commands.command()
def stop(name: o.RunName = None) -> None:
    """Save a run or a study, and end its process. It can be resumed."""
    path = find_session(name, studies=None)
    print_text(f"{session_name(path)}: {sessions.stop(path)}")


@commands.command()
def resume(
    context: typer.Context,
    name: o.RunName = None,
    generations: o.Generations = None,
    steps: o.Steps = None,
    minutes: o.Minutes = None,
    workers: o.Workers = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Another Dask scheduler, or `none` for this machine.")] = None,
    trust: o.Trust = False,
    accept_changes: o.AcceptChanges = False,
    headless: o.Headless = False,
    detach: o.Detach = False,
    ascii_only: o.Ascii = False,
) -> None:
    """Go on with a run or a study, or extend a finished run. Limits are totals."""
    path = find_session(name, studies=None)
    changes = given({key: context.params[key] for key in (*LIMITS, *PLACEMENT)})
    if scheduler and scheduler.lower() == "none":
        changes["scheduler"] = None
    _in_foreground(headless, detach)
    ask_for_trust(sessions.open_session(path), trust, connecting=scheduler is None)
    if not headless:
        sessions.resume_detached(path, changes, accept_changes=accept_changes)
        _follow(context, path, detach, ascii_only)
    elif is_study(path):
        from neatscope.studies.opening import reopen_study

        conduct_here(reopen_study(path, changes, accept_changes=accept_changes))
    else:
        _advance_here(launch.reopen(path, changes, accept_changes=accept_changes))
