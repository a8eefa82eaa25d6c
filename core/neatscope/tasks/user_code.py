"""Code that a user names: an environment, a fitness function, a descriptor, a task or a method."""

import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from neatscope import trust
from neatscope.errors import NeatscopeError, one_line

SCRIPT = "__main__"  # where an object counts as living if no other process can import it

_given: dict[str, Any] = {}  # objects of the script, by the names that `name_object` made up for them
_added_folders: set[str] = set()


@dataclass(frozen=True)
class Origin:
    """Where the names of some code came from."""

    folder: str | None = None  # searched for the code, before the working folder
    file_id: str | None = None  # of the run or study that holds the names; None if this user typed them


def names_code(name: str) -> bool:
    return ":" in name


@dataclass(frozen=True)
class Code:
    """`module:NAME` or `file.py:NAME`. Making one imports nothing."""

    name: str
    origin: Origin = Origin()
    arguments: str = ""  # what it will be called with, which is part of what a user agrees to
    script_object: Any = field(default=None, compare=False)  # set for a worker, which cannot import the script

    @property
    def place(self) -> str:
        return self.name.rpartition(":")[0]

    @property
    def attribute(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def in_script(self) -> bool:
        return self.place == SCRIPT

    @property
    def permission(self) -> trust.Permission:
        folder = f" from {self.origin.folder}" if self.origin.folder else ""
        arguments = f" with {self.arguments}" if self.arguments else ""
        return trust.Permission(f"import {self.name}{folder}{arguments}", self.origin.file_id)

    def module(self) -> ModuleType:
        """Imports, and so runs, the code. Nothing else in neatscope imports what a user names."""
        trust.require(self.permission)
        if self.in_script:
            return sys.modules[SCRIPT]
        with calling(f"cannot import {self.place!r}"):
            return _import(self.place, self._folder())

    def find(self) -> Any | None:
        """The object, or None if its module has none of that name."""
        module = self.module()
        if self.script_object is not None:
            return self.script_object
        return _given.get(self.name, vars(module).get(self.attribute))

    def load(self) -> Any:
        if (found := self.find()) is not None:
            return found
        if self.in_script:
            raise NeatscopeError(
                f"{self.attribute} lives in the script that began this run; call neatscope from that script. "
                "A function in a module of its own can be used from anywhere"
            )
        raise NeatscopeError(f"{self.place} has nothing named {self.attribute!r}")

    def for_workers(self) -> "Code":
        """Past the gate, since a worker on another machine does not have this user's record."""
        trust.require(self.permission)
        return replace(self, origin=Origin(str(self._folder())), script_object=self.load() if self.in_script else None)

    def _folder(self) -> Path:
        """A run that came from another machine finds its code in the working folder."""
        first_part = self.place.partition(".")[0]
        entries = [self.place] if self.place.endswith(".py") else [first_part, f"{first_part}.py"]
        if self.origin.folder and any(Path(self.origin.folder, entry).exists() for entry in entries):
            return Path(self.origin.folder)
        return Path.cwd()


def _import(place: str, folder: Path) -> ModuleType:
    if place.endswith(".py"):
        file = folder / Path(place).expanduser()
    elif (folder / f"{place}.py").is_file() and not _library_file(place):
        file = folder / f"{place}.py"  # By its path, since two runs may each have their own `envs`.
    else:
        _search_last(folder)
        return importlib.import_module(place)
    return _run_file(file.resolve(), file.stat().st_mtime_ns)


def _library_file(name: str) -> str | None:
    """What `import name` would find if neatscope had added no folders."""
    if name in sys.stdlib_module_names:
        return "the standard library's"
    spec = importlib.machinery.PathFinder.find_spec(name, [entry for entry in sys.path if entry not in _added_folders])
    return spec.origin if spec else None


def _search_last(folder: Path) -> None:
    """Last, so that a user's `neat.py` cannot hide a library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _added_folders.add(str(folder))


@cache
def _run_file(file: Path, modified: int) -> ModuleType:
    """Once for each version of the file. It takes its own name if it can, as Gymnasium's entry points expect."""
    taken_by = _library_file(file.stem)
    if taken_by and Path(taken_by).resolve() == file:
        return importlib.import_module(file.stem)
    _search_last(file.parent)
    name = f"_user_{file.stem}" if taken_by else file.stem
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def name_object(given: Callable[..., Any] | object) -> str:
    """The name under which `Code` finds a function, class or task that was passed in Python."""
    own_name = getattr(given, "__name__", "")
    module = sys.modules.get(getattr(given, "__module__", ""))
    if module and getattr(module, own_name, None) is given:
        return f"{module.__name__}:{own_name}"
    for name, known in _given.items():
        if known is given:
            return name
    name = f"{SCRIPT}:{own_name.strip('<>') or type(given).__name__}{len(_given)}"
    _given[name] = given
    return name


class calling:  # noqa: N801 - It is used like contextlib's, and is a class only because that is quicker.
    """Around a user's code: whatever it raises, `sys.exit()` included, becomes one line that starts with `failure`."""

    def __init__(self, failure: str) -> None:
        self._failure = failure

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, SystemExit):
            raise NeatscopeError(f"{self._failure}: it called sys.exit({error.code!r})") from error
        if isinstance(error, Exception) and not isinstance(error, trust.NotTrustedError):
            raise NeatscopeError(f"{self._failure}: {one_line(error)}") from error
