"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class NeatscopeError(Exception):
    """A mistake or fault whose message is one line that names the cause and the cure."""


def unknown(kind: str, name: str, known: Iterable[str]) -> NeatscopeError:
    """The error for a misspelt name: it offers the nearest match, or else all the choices."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(name.lower(), by_lower_case, n=1):
        return NeatscopeError(f"unknown {kind} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?")
    return NeatscopeError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")


def one_line(error: BaseException) -> str:
    """What went wrong, fit for a status line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, NeatscopeError) else f"{type(error).__name__}: {text}".rstrip(": ")
