"""The command that reports on many runs."""

from pathlib import Path
from typing import Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.runs.folder import find_session, is_study
from neatscope.runs.reader import Run
from neatscope.studies.study import Study
from neatscope_tui.cli import options as o
from neatscope_tui.cli.output import print_text

commands = typer.Typer()


@commands.command()
def report(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[STUDY | RUN...]", help="The newest study or run if left out.")
    ] = None,
    out: Annotated[Path | None, o.path_option("FOLDER", "Where to write (`report` in the study's folder).")] = None,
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
        print_text(write_report(title, groups, folder, overwrite=force))
    except ExistsError as error:
        raise NeatscopeError(f"{error}; choose another --out, or add --force") from error
