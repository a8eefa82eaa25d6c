"""`neatscope import`: from someone else's file to controller files."""

import gzip
import io
import zlib
from functools import partial
from pathlib import Path

from neatscope.errors import NeatscopeError
from neatscope.exports.formats import Files
from neatscope.genomes.controller_file import controller_json
from neatscope.genomes.neat_config import read_shape
from neatscope.genomes.saved_files import Kind, kind_of, read_bytes
from neatscope.importers.found import Found, Imported
from neatscope.importers.neat_pickles import read_pickle
from neatscope.reading import blaming

MAX_BYTES = 200_000_000  # of a file, and of a checkpoint once it is unpacked


def import_networks(path: Path | str, neat_config: Path | str | None = None) -> Imported:
    """Reads a pickled neat-python genome, network or checkpoint, or a multilayer perceptron in ONNX.

    Nothing that a pickle names is imported or run. A genome that was pickled alone needs `neat_config`.
    """
    path = Path(path).expanduser()
    content = read_bytes(path, MAX_BYTES)
    shape = read_shape(Path(neat_config).expanduser()) if neat_config else None
    with blaming(path):
        kind = kind_of(content)
        if kind is Kind.ONNX:
            return _read_onnx(path)
        if kind is Kind.CHECKPOINT:
            return read_pickle(_unzip(content), shape)
        if kind is Kind.PICKLE or path.suffix.lower() in (".pkl", ".pickle"):  # old protocols begin in many ways
            return read_pickle(content, shape)
        if content.startswith(b"PK"):
            raise NeatscopeError(
                "a model saved by PyTorch or Stable-Baselines3 must go through torch.onnx.export first"
            )
        raise NeatscopeError("it is not a pickle, a checkpoint or ONNX; a JSON controller needs no import")


def _read_onnx(path: Path) -> Imported:
    try:
        from neatscope.importers.onnx_graphs import read_onnx
    except ModuleNotFoundError as error:
        raise NeatscopeError("reading ONNX needs the onnx library; install it with: pip install onnx") from error
    return read_onnx(path)


def _unzip(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            unpacked = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise NeatscopeError(f"the checkpoint is damaged or cut short ({error}); use an earlier one") from error
    if len(unpacked) > MAX_BYTES:
        raise NeatscopeError(f"unpacked, it is over the limit of {MAX_BYTES // 10**6} MB; pickle the genome alone")
    return unpacked


def imported_files(imported: Imported, source: Path, out: Path) -> Files:
    """If `out` ends in .json, the fittest network goes there. Otherwise `out` is a folder for all of them."""

    def text(found: Found) -> str:
        origin = {"imported_from": source.name, **found.origin}
        return controller_json(found.network, found.task_metadata | {"origin": origin})

    if out.suffix.lower() == ".json":
        return {out: partial(text, imported.networks[0])}
    if len(imported.networks) == 1:
        return {out / f"{source.stem}.json": partial(text, imported.networks[0])}
    return {out / f"{found.name}.json": partial(text, found) for found in imported.networks}
