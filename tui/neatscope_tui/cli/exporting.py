"""The command that writes what a run has found to files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.runs.database import is_run_file
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope_tui.cli import options as o
from neatscope_tui.cli.controllers import load_controllers
from neatscope_tui.cli.options import option
from neatscope_tui.cli.output import print_text
from neatscope_tui.cli.terminal import ask_for_trust, progress_display

if TYPE_CHECKING:
    from neatscope.exports.formats import Files

commands = typer.Typer()


def pick_elite(run: Run, cell: str | None, generation: int | None) -> Elite:
    if cell is not None and generation is not None:
        raise NeatscopeError("--cell and --generation each pick an elite; choose one")
    if cell is not None:
        return run.elite(*o.parse_cell(cell))
    return run.best() if generation is None else run.leader(generation)


@commands.command()
def export(
    name: Annotated[
        str | None, typer.Argument(metavar="[RUN|FILE]", help="A run, or a controller's .json file.")
    ] = None,
    best: Annotated[bool, typer.Option("--best", help="The champion (the default).")] = False,
    cell: o.Cell = None,
    generation: o.Leader = None,
    every: Annotated[bool, typer.Option("--all", help="Every elite: a folder of files, or one CSV table.")] = False,
    history: Annotated[bool, typer.Option("--history", help="A CSV table of the generations.")] = False,
    whole_map: Annotated[bool, typer.Option("--map", help="A figure of the map, as png or svg.")] = False,
    marks: Annotated[list[str] | None, option("X,Y", "Mark this cell of the map. May be repeated.", "--mark")] = None,
    colour: Annotated[str | None, option("NAME", "What the map shows: reward, z, q, live-q or connections.")] = None,
    colour_range: Annotated[str | None, option("LOW,HIGH", "The ends of the map's colours.", "--range")] = None,
    kind: Annotated[str | None, option("NAME", "json, python, onnx, graphml, svg, png, gif, csv.", "--format")] = None,
    out: Annotated[str | None, option("PATH", "A file, or a folder if it ends in a slash.")] = None,
    task: Annotated[str | None, option("TASK", "For a controller file that does not name its task.")] = None,
    force: o.Force = False,
    trust: o.Trust = False,
) -> None:
    """Write elites, the map or the history to files."""
    from neatscope.exports import formats

    whole_map = whole_map or bool(marks or colour or colour_range)
    picks = sum((best, cell is not None, generation is not None, every, history, whole_map))
    if picks > 1:
        raise NeatscopeError("choose one of --best, --cell, --generation, --all, --history and --map")
    place = formats.parse_out(out)
    default = "png" if whole_map else "csv" if history else "json"
    chosen = formats.choose_format(kind, place, default=default, folder=every)
    if name and name.lower().endswith(".json") and not is_run_file(Path(name).expanduser()):
        (controller,) = load_controllers([name], task, None)
        _write(formats.controller_files(controller, chosen, place), force)
        return
    run = Run(find_session(name))
    if formats.FORMATS[chosen].evaluates:
        ask_for_trust(run, trust, connecting=False)
    if whole_map:
        cells = [o.parse_cell(mark) for mark in marks or ()]
        files = formats.map_files(run, chosen, place, marks=cells, colour=colour or "reward", colour_range=colour_range)
    elif history:
        if chosen != "csv":
            raise NeatscopeError("the history is a table; use --format csv")
        files = formats.history_files(run, place)
    else:
        every = every or (chosen == "csv" and not picks)
        elites = list(run.elites().values()) if every else []
        files = formats.elite_files(elites or [pick_elite(run, cell, generation)], chosen, place, folder=every)
    _write(files, force)


def _write(files: "Files", force: bool) -> None:
    from neatscope.exports.formats import ExistsError, write_files

    try:
        with progress_display(quiet=True) as show:
            paths = write_files(files, overwrite=force, progress=lambda done, total: show("exporting", done / total))
    except ExistsError as error:
        raise NeatscopeError(f"{error}; choose another --out, or add --force") from error
    print_text(paths[0] if len(paths) == 1 else f"{len(paths)} files in {paths[0].parent}")
