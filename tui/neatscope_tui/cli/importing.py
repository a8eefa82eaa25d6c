"""The command that brings in networks from other programs."""

from pathlib import Path
from typing import Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope_tui.cli import options as o
from neatscope_tui.cli.output import print_notices, print_text

commands = typer.Typer()


@commands.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A neat-python pickle or checkpoint, or ONNX.")],
    out: Annotated[Path, o.option("PATH", "A .json file for the fittest network, or a folder for all.")],
    neat_config: Annotated[Path | None, o.option("FILE", "The configuration of a genome pickled alone.")] = None,
    force: o.Force = False,
) -> None:
    """Turn a pickled genome, a checkpoint or an ONNX network into controller files."""
    from neatscope.exports.formats import ExistsError, write_files
    from neatscope.importers.files import import_networks, imported_files

    imported = import_networks(file, neat_config)
    try:
        written = write_files(imported_files(imported, file, out.expanduser()), overwrite=force)
    except ExistsError as error:
        raise NeatscopeError(f"{error}; choose another --out, or give --force") from error
    notices = list(imported.notices)
    if len(written) < len(imported.networks):
        notices.append(f"this is the fittest of {len(imported.networks)} networks; a folder as --out takes all")
    print_notices(notices)
    for path in written:
        print_text(path)
