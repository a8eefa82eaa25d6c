"""The files in which people keep networks, told apart by their first bytes."""

from enum import Enum
from pathlib import Path

from neatscope.errors import NeatscopeError
from neatscope.reading import MAX_FILE_BYTES


class Kind(Enum):
    """The value names the kind in a message."""

    PICKLE = "a pickle"
    CHECKPOINT = "a neat-python checkpoint"
    ONNX = "an ONNX network"
    ZIP = "a zip archive"


_FIRST_BYTES = {
    b"\x80": Kind.PICKLE,  # protocol 2 or later
    b"ccopy_reg": Kind.PICKLE,  # an object in protocol 0 or 1
    b"\x1f\x8b": Kind.CHECKPOINT,  # gzip
    b"\x08": Kind.ONNX,  # the field ir_version
    b"PK": Kind.ZIP,  # what torch.save and Stable-Baselines3's save write
}


def kind_of(content: bytes) -> Kind | None:
    """None for anything else, such as text."""
    return next((kind for start, kind in _FIRST_BYTES.items() if content.startswith(start)), None)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise NeatscopeError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > limit:
        raise NeatscopeError(f"{path} is larger than the limit of {limit // 10**6} MB")
    return content
