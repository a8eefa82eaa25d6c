"""The command line. Commands import what they need as they run, so that the quick ones stay quick."""

import io
import os
import sys
from typing import Annotated

import typer

from neatscope.errors import NeatscopeError, one_line
from neatscope.reading import printable
from neatscope_tui.cli import (
    analysis,
    controllers,
    exporting,
    housekeeping,
    importing,
    reports,
    results,
    running,
    studies,
)
from neatscope_tui.cli.options import Ascii
from neatscope_tui.cli.terminal import explore

app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for group in (running, results, exporting, controllers, analysis, importing, studies, reports, housekeeping):
    app.add_typer(group.commands)


@app.callback(invoke_without_command=True)
def explorer(
    context: typer.Context,
    ascii_only: Ascii = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Evolve controllers with NEAT and MAP-Elites, and explore how modular they are.

    With no command, opens the explorer on your runs. Start with: neatscope run walker
    """
    context.obj = ascii_only
    if version:
        from importlib.metadata import version as installed

        print(f"neatscope {installed('neatscope')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        explore(context)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Matrices here are small, and its idle threads spin.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name in another script must not fail in an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = app(standalone_mode=False, prog_name="neatscope")
    except typer.TyperException as error:
        status = _complain(f"{error.format_message()} (see --help)", 2)
    except (typer.Abort, KeyboardInterrupt):
        status = 130
    except OSError as error:
        status = _complain(f"{error.filename}: {error.strerror}" if error.filename else one_line(error), 1)
    except Exception as error:
        if os.environ.get("NEATSCOPE_TRACEBACK"):
            raise
        hint = "" if isinstance(error, NeatscopeError) else " (set NEATSCOPE_TRACEBACK=1 to see where)"
        status = _complain(one_line(error) + hint, 1)
    if status and status >= 128:  # After a signal, do not wait for a thread that is still compiling.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status or 0)


def _complain(message: str, status: int) -> int:
    print(f"neatscope: {printable(' '.join(message.split()))}", file=sys.stderr)
    return status
