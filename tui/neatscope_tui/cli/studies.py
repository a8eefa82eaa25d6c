"""The command that runs a study."""

import os
import shlex
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from neatscope.runs import launch
from neatscope.runs.control import Lease
from neatscope.runs.folder import is_study, sessions_folder
from neatscope.studies.study import Study, slug
from neatscope_tui import wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.options import given, option
from neatscope_tui.cli.output import print_notices, print_text
from neatscope_tui.cli.results import print_study
from neatscope_tui.cli.terminal import ask_for_trust, exit_after, progress_display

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
    trust: o.Trust = False,
    accept_changes: o.AcceptChanges = False,
    headless: Annotated[bool, typer.Option("--headless", hidden=True)] = False,
) -> None:
    """Run conditions × seeds on all cores. Run it again to resume or extend it."""
    from neatscope.studies.definition import define_study
    from neatscope.studies.opening import CONDUCTOR, open_study

    command = shlex.join(["neatscope", *sys.argv[1:]])
    name, data = define_study(source, given({key: context.params[key] for key in OVERRIDES}), only or (), command)
    path = Path(out).expanduser() if out and os.sep in out else sessions_folder() / (out or slug(name))
    if is_study(path):
        ask_for_trust(Study(path), trust, connecting=False)
    lease = open_study(path, data, accept_changes=accept_changes)
    print_notices(dict.fromkeys(notice for plan in data["conditions"].values() for notice in plan["notices"]))
    if detach:
        launch.detach(lease, CONDUCTOR)
        print_text(path)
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
