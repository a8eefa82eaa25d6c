"""Commands for many runs at once."""

import os
import time
from pathlib import Path
from typing import Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.runs import launch
from neatscope.runs.control import Lease
from neatscope.runs.folder import find_session, is_study, sessions_folder
from neatscope.runs.reader import Run
from neatscope.studies.study import Study
from neatscope_tui import sessions, wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.options import given, option
from neatscope_tui.cli.results import print_study
from neatscope_tui.cli.terminal import exit_after, progress_display

commands = typer.Typer()
OVERRIDES = (
    "seeds", "generations", "steps", "population", "episodes", "grid", "test_episodes", "engine", "workers",
    "scheduler",
)  # fmt: skip


@commands.command()
def study(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE|NAME", help="A TOML file, or the paper's experiment-1, experiment-2 or experiment-3."
        ),
    ],
    seeds: Annotated[int | None, option("N", "Runs for each condition.")] = None,
    only: Annotated[list[str] | None, option("CONDITION", "Just this condition. May be repeated.")] = None,
    generations: o.Generations = None,
    steps: o.Steps = None,
    population: o.Population = None,
    episodes: o.EpisodesEach = None,
    grid: o.Grid = None,
    test_episodes: Annotated[int | None, option("N", "Unseen episodes with which each run is verified.")] = None,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    out: Annotated[str | None, option("PATH", "The study's folder, or a name in the sessions folder.")] = None,
    detach: o.Detach = False,
    headless: Annotated[bool, typer.Option("--headless", hidden=True)] = False,
) -> None:
    """Run conditions × seeds on all cores. Run it again to resume or extend it."""
    from neatscope.studies.definition import define_study, open_study
    from neatscope.studies.study import slug

    name, data = define_study(source, given({key: context.params[key] for key in OVERRIDES}), only or ())
    path = Path(out).expanduser() if out and os.sep in out else sessions_folder() / (out or slug(name))
    lease = open_study(path, data)
    if detach:
        launch.detach(lease, sessions.STUDY_RUNNER)
        print(path)
    else:
        conduct_here(lease)


def conduct_here(lease: Lease) -> None:
    from neatscope.studies.conductor import conduct

    watched, due = Study(lease.path.parent), 0.0
    with progress_display() as show:

        def report() -> None:
            nonlocal due
            if time.monotonic() > due:
                due, found = time.monotonic() + 1.0, watched.status()
                show(f"runs {found.finished}/{found.runs}  {wording.count(found.steps)} steps", found.progress)

        signals = conduct(lease, report)
    print_study(watched)
    exit_after(signals)


@commands.command()
def report(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[STUDY | RUN...]", help="The newest study or run if left out.")
    ] = None,
    out: Annotated[Path | None, option("FOLDER", "Where to write (`report` in the study's folder).")] = None,
    force: o.Force = False,
) -> None:
    """Write a Markdown page, CSV tables and figures. Runs that differ only in seed are replicates."""
    paths = [find_session(name, studies=None) for name in names or ()] or [find_session(None, studies=None)]

    from neatscope.exports.formats import ExistsError
    from neatscope.exports.report.page import write_report
    from neatscope.studies.summary import group_runs

    studies = [Study(path) for path in paths if is_study(path)]
    runs = [Run(path) for path in paths if not is_study(path)]
    groups = group_runs(runs)
    for one in studies:
        groups |= {f"{one.name}: {name}" if len(paths) > 1 else name: group for name, group in one.groups().items()}
    title = ", ".join([one.name for one in studies] or list(groups))
    folder = out or (studies[0].path / "report" if studies and len(paths) == 1 else Path(f"{paths[0].stem}-report"))
    try:
        print(write_report(title, groups, folder, overwrite=force))
    except ExistsError as error:
        raise NeatscopeError(f"{error}; choose another --out, or add --force") from error
