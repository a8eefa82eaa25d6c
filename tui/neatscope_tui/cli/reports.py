"""The command that reports on many runs."""

from pathlib import Path
from typing import Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.runs.folder import find_session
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
    """Write a page in Markdown and HTML, CSV tables and figures. Runs that differ only in seed are replicates."""
    paths = [find_session(name, studies=None) for name in names or ()] or [find_session(None, studies=None)]

    from neatscope.exports.formats import ExistsError
    from neatscope.exports.report.page import write_report

    try:
        print_text(write_report(paths, out, overwrite=force))
    except ExistsError as error:
        raise NeatscopeError(f"{error}; choose another --out, or add --force") from error
