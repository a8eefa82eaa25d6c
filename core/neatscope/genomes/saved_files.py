"""The files in which people keep networks, told apart by their first bytes."""

from contextlib import suppress
from enum import Enum
from pathlib import Path

from neatscope.errors import NeatscopeError
from neatscope.reading import MAX_FILE_BYTES


class Kind(Enum):
    """The value names the kind in a message."""

    PICKLE = "a pickle"
    CHECKPOINT = "a neat-python checkpoint"
    ONNX = "an ONNX network"


_FIRST_BYTES = {
    b"\x80": Kind.PICKLE,  # protocol 2 or later
    b"ccopy_reg": Kind.PICKLE,  # an object in protocol 0 or 1
    b"\x1f\x8b": Kind.CHECKPOINT,  # gzip
    b"\x08": Kind.ONNX,  # the field ir_version
}
_ENOUGH_TO_TELL = 16  # bytes


def kind_of(content: bytes) -> Kind | None:
    """None for anything else, such as text."""
    return next((kind for start, kind in _FIRST_BYTES.items() if content.startswith(start)), None)


def refuse_unimported(path: Path) -> None:
    """For commands that read controller files or runs: points to `import` if that is what the file needs."""
    if not path.is_file():  # what is read from a pipe is gone
        return
    with suppress(OSError), path.open("rb") as file:  # whoever reads the file next says why it cannot be read
        if kind := kind_of(file.read(_ENOUGH_TO_TELL)):
            raise NeatscopeError(f"{path} is {kind.value}; convert it first with: neatscope import {path} --out PATH")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise NeatscopeError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > limit:
        raise NeatscopeError(f"{path} is larger than the limit of {limit // 10**6} MB")
    return content
