"""Commands that look after runs and studies."""

from typing import Annotated

import typer

from neatscope import sessions
from neatscope.errors import NeatscopeError
from neatscope.reading import printable
from neatscope.runs import database
from neatscope.runs.folder import find_session, new_run_path, session_name
from neatscope.runs.reader import Run
from neatscope_tui.cli import options as o
from neatscope_tui.cli.output import print_text
from neatscope_tui.cli.terminal import confirm

commands = typer.Typer()
Session = Annotated[str, typer.Argument(metavar="RUN|STUDY", help="A path or a name.")]


@commands.command()
def settings(name: o.RunName = None) -> None:
    """Print a run's settings as TOML, which `run --config` reads back to the same run."""
    from neatscope.runs.repeat import settings_toml

    _print_lines(settings_toml(Run(find_session(name))))


@commands.command()
def snapshot(
    name: o.RunName = None,
    target: Annotated[str | None, typer.Argument(metavar="[COPY]", help="The same as --out.")] = None,
    out: Annotated[str | None, o.option("PATH", "The copy: a path, or a name in the sessions folder.")] = None,
) -> None:
    """Copy a run safely, even a live or crashed one."""
    source = find_session(name)
    copy = new_run_path(out or target, f"{session_name(source)}-snapshot")
    database.snapshot(source, copy)
    print_text(copy)


@commands.command()
def rename(name: Session, new_name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Give a run or a study another name."""
    print_text(sessions.rename(find_session(name, studies=None), new_name))


@commands.command()
def note(
    name: Session,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help='Replaces the note; "" removes it.')] = None,
) -> None:
    """Keep a note with a run or a study, or print it."""
    path = find_session(name, studies=None)
    if text is not None:
        sessions.set_note(path, text)
    _print_lines(sessions.open_session(path).note)


@commands.command()
def delete(
    names: Annotated[list[str], typer.Argument(metavar="RUN|STUDY...", help="Paths or names.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete runs or studies for good."""
    paths = list(dict.fromkeys(find_session(name, studies=None) for name in names))
    if not (yes or confirm(f"Delete {', '.join(map(str, paths))} for good?")):
        raise NeatscopeError("nothing was deleted; to delete without being asked, add --yes")
    for path in paths:
        sessions.delete(path)
        print_text(f"deleted {path}")


def _print_lines(text: str) -> None:
    for line in text.split("\n") if text else ():
        print(printable(line))
