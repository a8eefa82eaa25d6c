"""Finds functions and modules that a user names. Only commands that evaluate may call this."""

import importlib
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError, one_line

LOCAL = "__main__"  # where a function counts as living if no other process can import it
_given: dict[str, Callable[..., Any]] = {}


def allow_local_imports() -> None:
    """Lets `module:` find a file in the working folder. It comes last, so that it can hide no library."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def name_function(function: Callable[..., Any]) -> str:
    """The name under which this process finds `function` again, even if it could not be imported."""
    own = getattr(function, "__name__", "")
    importable = getattr(sys.modules.get(function.__module__), own, None) is function
    name = f"{function.__module__}:{own}" if importable else f"{LOCAL}:{own.strip('<>') or 'function'}{len(_given)}"
    _given[name] = function
    return name


def find_function(name: str) -> Callable[..., Any]:
    """`name` is `module:function` or `file.py:function`."""
    if name in _given:
        return _given[name]
    place, _, attribute = name.rpartition(":")
    allow_local_imports()
    try:
        found = runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
    except Exception as error:
        raise NeatscopeError(f"cannot load {name}: {one_line(error)}") from error
    if not callable(function := found.get(attribute)):
        raise NeatscopeError(f"{place} has no function {attribute!r}; put it in a module that can be imported")
    return function  # type: ignore[no-any-return]
