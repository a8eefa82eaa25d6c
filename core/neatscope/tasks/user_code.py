"""Code that a user names: an environment, a fitness function, a descriptor, a task or a method."""

import secrets
import sys
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from neatscope import trust
from neatscope.errors import NeatscopeError, one_line
from neatscope.tasks.object_digest import object_digest
from neatscope.tasks.user_modules import import_user_module

SCRIPT = "__main__"  # where an object counts as living if no other process can import it

_given: dict[str, Any] = {}  # objects of the script, by the names that `name_object` made up for them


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
    token: str = field(default="", compare=False)  # set for a worker, which must not take up an edit in mid-run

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
        try:
            with calling(f"cannot import {self.place!r}"):
                return import_user_module(self.place, self._folder(), self.token)
        except NeatscopeError as error:
            raise NeatscopeError(f"{error}{self._cure(error)}") from error

    def _cure(self, error: NeatscopeError) -> str:
        if "relative import" in str(error):
            return f"; name it as part of its package, as in package.module:{self.attribute}"
        if self.origin.folder and self._folder() != Path(self.origin.folder):
            return f"; it is no longer in {self.origin.folder}, so give this command in the folder that now holds it"
        return ""

    def find(self) -> Any | None:
        """The object, or None if its module has none of that name."""
        module = self.module()
        if self.script_object is not None:
            return self.script_object
        found = _given.get(self.name, vars(module).get(self.attribute))
        if found is None and self.in_script:  # A later process of the script may have made the same closure again.
            alike = [value for value in list(vars(module).values()) if self.attribute.startswith(f"{_label(value)}-")]
            found = _given[self.name] = next((value for value in alike if _made_up_name(value) == self.name), None)
        return found

    def load(self) -> Any:
        if (found := self.find()) is not None:
            return found
        if self.in_script:
            raise NeatscopeError(
                f"{self.attribute} lives in the script that began this run; call neatscope from there, and if the "
                "script makes it anew, give it again unchanged, as in resume(run, task=function)"
            )
        raise NeatscopeError(f"{self.place} has nothing named {self.attribute!r}")

    def for_workers(self) -> "Code":
        """Past the gate, since a worker on another machine does not have this user's record."""
        trust.require(self.permission)
        script_object = self.load() if self.in_script else None
        return replace(
            self, origin=Origin(str(self._folder())), script_object=script_object, token=secrets.token_hex(8)
        )

    def _folder(self) -> Path:
        """A run that came from another machine finds its code in the working folder."""
        first_part = self.place.partition(".")[0]
        entries = [self.place] if self.place.endswith(".py") else [first_part, f"{first_part}.py"]
        if self.origin.folder and any(Path(self.origin.folder, entry).exists() for entry in entries):
            return Path(self.origin.folder)
        return Path.cwd()


def name_object(given: object) -> str:
    """The name under which `Code` finds a function, class or task that was passed in Python."""
    own_name = getattr(given, "__name__", "")
    module = sys.modules.get(getattr(given, "__module__", ""))
    if module and getattr(module, own_name, None) is given:
        return f"{module.__name__}:{own_name}"
    name = next((name for name, known in _given.items() if known is given), None) or _made_up_name(given)
    _given[name] = given
    return name


def _made_up_name(given: object) -> str:
    """The same in every process for the same closure or partial, and different if other values are bound into it."""
    return f"{SCRIPT}:{_label(given)}-{object_digest(given)[:8]}"


def _label(given: object) -> str:
    inner = given.func if isinstance(given, partial) else given
    return str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")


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
