"""Writing a file so that it appears whole or not at all."""

import os
import secrets
from pathlib import Path

from neatscope.errors import NeatscopeError


def draft_path(path: Path) -> Path:
    """A hidden name beside `path` that nobody can have planted a link at."""
    return path.with_name(f".{secrets.token_hex(8)}.part")


def write_whole(path: Path, content: str | bytes) -> None:
    draft = draft_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise NeatscopeError(f"cannot write {path}: {error.strerror}") from error


def refuse_link(path: Path) -> None:
    """For a name that neatscope chooses inside a folder, which may have come from someone else."""
    if path.is_symlink():
        raise NeatscopeError(f"{path} is a symbolic link, so writing to it could harm another file; remove it")


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise NeatscopeError(f"{path} already exists, and is never overwritten; choose another name")
