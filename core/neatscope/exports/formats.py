"""The export formats, and the one way in which exports reach the disk."""

import io
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from neatscope.analysis.controller import Controller
from neatscope.analysis.replay import record
from neatscope.errors import NeatscopeError, unknown
from neatscope.exports.graphs import graphml, png, svg
from neatscope.exports.python_policy import python_policy
from neatscope.exports.tables import archive_csv, history_csv
from neatscope.modularity.measures import partition
from neatscope.runs.database import SQLITE_MAGIC
from neatscope.runs.folder import STUDY_FILE, SUFFIX
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope.tasks.fitting import task_metadata
from neatscope.writing import write_whole

GIF_WIDTH = 400
Files = Mapping[Path, Callable[[], str | bytes]]  # what to write where, not yet made


class ExistsError(NeatscopeError):
    """An export would replace files."""


def controller_file(controller: Controller) -> str:
    from neatscope.genomes.controller_file import controller_json

    origin = controller.origin | {"modules": partition(controller.network).modules}
    return controller_json(controller.network, task_metadata(controller.task) | {"origin": origin})


def gif(controller: Controller) -> bytes:
    """The episode with seed 0, as Gymnasium draws it."""
    from PIL import Image

    replay = record(controller.network, controller.task, 0, picture_width=GIF_WIDTH)
    if not replay.pictures:
        raise NeatscopeError(f"{controller.task.name} cannot draw itself (no rgb_array mode); choose another format")
    palette, data = replay.pictures[len(replay.pictures) // 2].quantize(64), io.BytesIO()
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in replay.pictures)
    milliseconds = max(1000 * replay.picture_stride / replay.steps_per_second, 20)
    first.save(data, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=False)
    return data.getvalue()


def onnx(controller: Controller) -> bytes:
    try:
        from neatscope.exports.onnx_policy import onnx_policy
    except ModuleNotFoundError as error:
        raise NeatscopeError("writing ONNX needs the onnx library; install it with: pip install onnx") from error
    return onnx_policy(controller)


@dataclass(frozen=True)
class Format:
    suffix: str
    summary: str
    render: Callable[[Controller], str | bytes] | None = None  # None for a table
    evaluates: bool = False


FORMATS = {
    "json": Format(".json", "neat-python controller, with its origin", controller_file),
    "python": Format(".py", "policy that needs only the standard library", python_policy),
    "onnx": Format(".onnx", "policy for other runtimes", onnx),
    "graphml": Format(".graphml", "graph with modules, for networkx or Gephi", graphml),
    "svg": Format(".svg", "drawing of the network", svg),
    "png": Format(".png", "picture of the network", png),
    "gif": Format(".gif", "animation of an episode", gif, evaluates=True),
    "csv": Format(".csv", "table of the elites"),
}


def parse_out(text: str | None) -> Path | None:
    """A path that ends in a slash is a folder, and is made."""
    if not text:
        return None
    path = Path(text).expanduser()
    if path.is_file():  # so that this is said before any complaint about its name
        check_room({path: bytes}, overwrite=True)
    if text.endswith(os.sep):
        path.mkdir(parents=True, exist_ok=True)
    return path


def choose_format(name: str | None, out: Path | None, *, default: str = "json", folder: bool = False) -> str:
    """The named format, or else the one that `out` ends in, or else the default. With `folder`, `out` may be one."""
    if name and name.lower() not in FORMATS:
        raise unknown("format", name, FORMATS)
    suffix = out.suffix.lower() if out and not out.is_dir() else ""
    by_suffix = next((key for key, found in FORMATS.items() if found.suffix == suffix), None)
    if name and by_suffix and by_suffix != name.lower():
        raise NeatscopeError(f"{out} would hold {name.lower()}; end its name in {FORMATS[name.lower()].suffix}")
    if suffix and not (name or by_suffix or folder):
        suffixes = ", ".join(found.suffix for found in FORMATS.values())
        raise NeatscopeError(f"no format ends in {suffix}; use {suffixes}, or give --format")
    return name.lower() if name else by_suffix or default


def _file(out: Path | None, name: str) -> Path:
    return Path(name) if out is None else out / name if out.is_dir() else out


def controller_files(controller: Controller, name: str, out: Path | None) -> Files:
    found = FORMATS[name]
    if found.render is None:
        raise NeatscopeError(f"{name} is a table of a run's elites; choose another format for a controller file")
    return {_file(out, controller.name + found.suffix): partial(found.render, controller)}


def elite_files(elites: Sequence[Elite], name: str, out: Path | None, *, folder: bool) -> Files:
    """One table; or one file; or with `folder`, a file for each elite in the folder `out`."""
    found, run = FORMATS[name], elites[0].run
    if found.render is None:
        return {_file(out, f"{run.name}-archive.csv"): partial(archive_csv, elites)}
    if not folder:
        return controller_files(Controller.of_elite(elites[0]), name, out)
    render, place = found.render, out or Path(f"{run.name}-elites")

    def make(elite: Elite) -> str | bytes:
        return render(Controller.of_elite(elite))

    return {place / "cell-{}-{}{}".format(*elite.cell or (), found.suffix): partial(make, elite) for elite in elites}


def history_files(run: Run, out: Path | None) -> Files:
    return {_file(out, f"{run.name}-history.csv"): partial(history_csv, run)}


def map_files(run: Run, name: str, out: Path | None, **look: Any) -> Files:
    """`look` is as for `map_picture`."""
    from neatscope.exports.map_figure import map_picture  # Matplotlib is slow to import.

    if name not in ("png", "svg"):
        raise NeatscopeError("a map is a figure; use --format png or svg")
    return {_file(out, f"{run.name}-map.{name}"): partial(map_picture, run, name, **look)}


def _belongs_to_a_session(path: Path) -> bool:
    """A run is known by its content, whatever it is called."""
    if path.name == STUDY_FILE or path.suffix == SUFFIX or path.name.endswith((".lock", "-journal")):
        return True
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC


def check_room(files: Files, *, overwrite: bool) -> None:
    taken = [path for path in files if os.path.lexists(path)]
    for path in taken:
        if not path.is_file() or _belongs_to_a_session(path):
            raise NeatscopeError(f"{path} is not an export, and is never overwritten; choose another name")
    if taken and not overwrite:
        more = f" and {len(taken) - 1} more exist" if len(taken) > 1 else " exists"
        raise ExistsError(f"{taken[0]}{more}")


def write_files(
    files: Files, *, overwrite: bool = False, progress: Callable[[int, int], None] | None = None
) -> list[Path]:
    """Refuses before writing anything if a file exists. Each file appears whole or not at all."""
    check_room(files, overwrite=overwrite)
    for done, (path, make) in enumerate(files.items(), 1):
        write_whole(path, make())
        if progress:
            progress(done, len(files))
    return list(files)
