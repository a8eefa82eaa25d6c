"""Imports a user's modules, as they are on disk now and from the right folder.

Python keeps one module for each name, but one process may meet two projects that both have an `envs.py`, or one that
has been edited since it was imported. Only `Code.module` may call this, since it has the gate.
"""

import importlib
import importlib.machinery
import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class _Known:
    folder: Path  # the one that it is imported from
    file: Path
    modified: int | None


_known: dict[str, _Known] = {}  # by module name
_added_folders: list[str] = []  # to `sys.path`
_last_tokens: dict[Path, str] = {}  # by folder


def import_user_module(place: str, folder: Path, token: str = "") -> ModuleType:
    """`place` is a module's name, or the path of a file. Calls with the same `token` all get the same code."""
    file = (folder / Path(place).expanduser()).resolve(strict=True) if place.endswith(".py") else None
    folder = file.parent if file else folder.resolve()
    if not token or _last_tokens.get(folder) != token:
        _forget_if_edited(folder)
    _last_tokens[folder] = token
    _forget_namesakes(folder)
    _search_last(folder)

    count = len(sys.modules)
    module = _import_file(file) if file else importlib.import_module(place)
    if len(sys.modules) != count or not token:
        _remember_modules_of(folder)
    return module


def _import_file(file: Path) -> ModuleType:
    """Under its own name if it can, as Gymnasium's entry points expect."""
    for name in (file.stem, f"_user_{file.stem}"):
        if getattr(sys.modules.get(name), "__file__", None) == str(file):
            return sys.modules[name]
    found = None if file.stem in sys.stdlib_module_names else importlib.machinery.PathFinder.find_spec(file.stem)
    if found and found.origin and Path(found.origin).resolve() == file and file.stem not in sys.modules:
        return importlib.import_module(file.stem)
    spec = importlib.util.spec_from_file_location(f"_user_{file.stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[spec.name]
        raise
    return module


def _search_last(folder: Path) -> None:
    """After the libraries, so that a user's `neat.py` cannot hide one, but before the folders of other projects."""
    name = str(folder)
    if _added_folders[:1] == [name] or (name in sys.path and name not in _added_folders):
        return
    _added_folders[:] = [name, *(other for other in _added_folders if other != name)]
    sys.path[:] = [*(entry for entry in sys.path if entry not in _added_folders), *_added_folders]


def _top_entries(folder: Path, module_name: str) -> tuple[Path, Path]:
    top = module_name.partition(".")[0].removeprefix("_user_")
    return folder / f"{top}.py", folder / top


def _modified(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.exists() else None


def _remember_modules_of(folder: Path) -> None:
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if name in _known or not isinstance(file, str) or not file.startswith(str(folder)):
            continue
        if name.partition(".")[0] != "neatscope" and any(map(Path(file).is_relative_to, _top_entries(folder, name))):
            _known[name] = _Known(folder, Path(file), _modified(Path(file)))


def _forget_if_edited(folder: Path) -> None:
    edited = [one.file for one in _known.values() if one.folder == folder and _modified(one.file) != one.modified]
    for file in edited:  # Python's own cache misses an edit that is made within a second.
        Path(importlib.util.cache_from_source(str(file))).unlink(missing_ok=True)
    if edited:
        _forget(folder)


def _forget_namesakes(folder: Path) -> None:
    for name, known in list(_known.items()):
        if known.folder != folder and any(entry.exists() for entry in _top_entries(folder, name)):
            _forget(known.folder)


def _forget(folder: Path) -> None:
    """All of a project's modules, since they hold on to each other."""
    for name in [name for name, known in _known.items() if known.folder == folder]:
        del _known[name]
        sys.modules.pop(name, None)
    importlib.invalidate_caches()
