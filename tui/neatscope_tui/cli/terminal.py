"""Progress, questions, and how commands open the explorer."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from neatscope.errors import NeatscopeError
from neatscope.reading import printable
from neatscope.runs.reader import Run
from neatscope.studies.study import Study

if TYPE_CHECKING:
    from neatscope.analysis.controller import Controller

PLAIN_SECONDS = 5.0  # between progress lines when there is no terminal


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def explore(context: typer.Context, subject: "Path | Controller | None" = None, *, ascii_only: bool = False) -> None:
    if not has_terminal():
        raise NeatscopeError("the explorer needs a terminal (ssh -t gives one); `list` and `status` work without")
    from neatscope_tui.app import run_explorer

    raise typer.Exit(run_explorer(subject, ascii_only=ascii_only or bool(context.obj)))


def confirm(question: str) -> bool:
    """No, unless someone at a terminal says yes."""
    return sys.stdin.isatty() and sys.stderr.isatty() and typer.confirm(printable(question), err=True)


def ask_for_trust(session: Run | Study, given: bool, *, connecting: bool = True) -> None:
    """If the answer is no, the gate refuses when the command gets to it."""
    if wanted := session.untrusted(connecting=connecting):
        actions = "; ".join(map(str, wanted))
        if given or confirm(f"{session.name} wants to {actions}. That can do anything you can. Do you trust it?"):
            session.trust(connecting=connecting)


@contextmanager
def progress_display(*, quiet: bool = False) -> Iterator[Callable[[str, float], None]]:
    """Gives `show(words, share done)`: a bar on a terminal, and otherwise a plain line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        columns = BarColumn(16), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
        bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True)
        row = bar.add_task("starting", total=1.0)

        def draw(words: str, share: float) -> None:
            with suppress(OSError):  # The terminal may be gone; that must not fail the work.
                bar.update(row, description=printable(words), completed=share, refresh=True)

        bar.start()
        try:
            yield draw
        finally:
            with suppress(OSError):
                bar.stop()
        return
    shown, due = "", 0.0

    def line(words: str, share: float) -> None:
        nonlocal shown, due
        if not quiet and (time.monotonic() > due or words.split()[:1] != shown.split()[:1]):
            shown, due = words, time.monotonic() + PLAIN_SECONDS
            with suppress(OSError):
                print(f"{share:4.0%}  {printable(words)}", file=sys.stderr, flush=True)

    yield line


def exit_after(signals: Sequence[int]) -> None:
    """The shell's convention for work that a signal cut short."""
    if signals:
        raise typer.Exit(128 + signals[0])
