"""Tells whether a user's code has changed. Comments and layout do not count."""

import ast
import hashlib
import inspect
from contextlib import suppress
from pathlib import Path

from neatscope.errors import NeatscopeError
from neatscope.tasks.user_code import Code


class ChangedCodeError(NeatscopeError):
    """New scores might not compare with those that a run holds."""


def digest(code: Code) -> str:
    """Of the code's file, and of the files beside it that it imports. Empty if there is no source to read."""
    sources = _script_source(code) if code.in_script else _module_sources(code)
    return hashlib.sha256("\n".join(sources).encode()).hexdigest()[:16] if sources else ""


def _script_source(code: Code) -> list[str]:
    """Only the object itself: a script must change if it is to resume its run."""
    with suppress(OSError, TypeError):
        return [inspect.getsource(code.load())]
    return []


def _module_sources(code: Code) -> list[str]:
    first = getattr(code.module(), "__file__", None)
    files = [Path(first)] if first and first.endswith(".py") else []
    sources = []
    for file in files:  # The list grows as imports are found.
        tree = ast.parse(file.read_bytes())
        sources.append(ast.unparse(tree))
        for name in _imported_names(tree):
            neighbour = file.with_name(f"{name.rpartition('.')[2]}.py")
            if neighbour.is_file() and neighbour not in files:
                files.append(neighbour)
    return sources


def _imported_names(tree: ast.AST) -> list[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [node.module] if node.module else [alias.name for alias in node.names]
    return names


def home_folder(code: Code) -> Path | None:
    """The folder from which its module can be imported. None for a script, or for a file that is named by its path."""
    file = None if code.in_script or code.place.endswith(".py") else getattr(code.module(), "__file__", None)
    if file is None or "site-packages" in Path(file).parts:
        return None
    depth = code.place.count(".") + (Path(file).name == "__init__.py")
    return Path(file).resolve().parents[depth]
