"""Tells whether a user's code has changed. Comments and layout do not count."""

import ast
import hashlib
from pathlib import Path

from neatscope.errors import NeatscopeError
from neatscope.tasks.object_digest import object_digest
from neatscope.tasks.user_code import Code


class ChangedCodeError(NeatscopeError):
    """New scores might not compare with those that a run holds."""


def digest(code: Code) -> str:
    """Of the code's file, and of the user's other files that it imports. Empty if there is no source to read."""
    if code.in_script:  # Only the object itself: a script must change if it is to resume its run.
        given = code.load()
        # A made-up name holds the digest that the object had before it ran, and perhaps changed its own state.
        return object_digest(given) if getattr(given, "__name__", None) == code.attribute else code.attribute
    sources = _module_sources(code)
    return hashlib.sha256("\n".join(sources).encode()).hexdigest()[:16] if sources else ""


def _module_sources(code: Code) -> list[str]:
    first = getattr(code.module(), "__file__", None)
    if not (first and first.endswith(".py")):
        return []
    files, sources = [Path(first)], []
    home = home_folder(code) or files[0].parent
    for file in files:  # The list grows as imports are found.
        tree = ast.parse(file.read_bytes())
        sources.append(ast.unparse(tree))
        for module in _imported_modules(tree, file, home):
            found = [path for path in (Path(f"{module}.py"), module / "__init__.py") if path.is_file()]
            files += [path for path in found if path not in files]
    return sources


def _imported_modules(tree: ast.AST, file: Path, home: Path) -> list[Path]:
    """Where each would be, without its suffix, if it were the user's own."""
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [home.joinpath(*alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
            start = file.parents[node.level - 1] if node.level else home
            package = start.joinpath(*(node.module or "").split("."))
            modules += [package, *(package / alias.name for alias in node.names)]
    return modules


def home_folder(code: Code) -> Path | None:
    """The folder from which its module can be imported. None for a script, or for a file that is named by its path."""
    file = None if code.in_script or code.place.endswith(".py") else getattr(code.module(), "__file__", None)
    if file is None or "site-packages" in Path(file).parts:
        return None
    depth = code.place.count(".") + (Path(file).name == "__init__.py")
    return Path(file).resolve().parents[depth]
