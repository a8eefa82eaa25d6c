"""Reading users' files, and putting what is wrong with them into one line."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neatscope.errors import NeatscopeError, unknown

if TYPE_CHECKING:
    from pydantic import ValidationError

MAX_FILE_BYTES = 20_000_000
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


@contextmanager
def blaming(subject: object) -> Iterator[None]:
    """Puts `subject`, a file or a part of one, in front of any message raised inside."""
    try:
        yield
    except NeatscopeError as error:
        raise NeatscopeError(f"{subject}: {error}") from error


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise NeatscopeError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise NeatscopeError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if len(text) > MAX_FILE_BYTES:
        raise NeatscopeError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise NeatscopeError(f"{path} is not valid TOML: {error}") from error


def explain(error: "ValidationError", known_keys: Iterable[str] = ()) -> NeatscopeError:
    """The first thing that pydantic found. A misspelt key goes first, since it causes the others."""
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        return unknown("key", str(problem["loc"][-1]), known_keys)
    if problem["type"] == "missing":
        return NeatscopeError(f"{place} is missing")
    if not place:
        return NeatscopeError(message)
    return NeatscopeError(f"{place}: {message[0].lower()}{message[1:]} (got {problem['input']!r:.40})")


def printable(text: str) -> str:
    """Without control characters, which would command a terminal or break an XML file."""
    return _UNSAFE.sub("?", text)
