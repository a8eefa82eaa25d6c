"""How compiled code is declared, and where it is cached."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.extending import register_jitable

# Numba infers these types itself, and mypy cannot follow it.
Record: TypeAlias = Any  # one element of a structured array, passed by reference
Array: TypeAlias = Any
Real: TypeAlias = Any  # a float, or one float for each lane

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A function that only other compiled code calls."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A kernel that is small or hot enough to be copied into its callers."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))


def entry_point(function: Function) -> Function:
    """A function that Python calls: it releases the GIL, and is cached on disk."""
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        return cast(Function, numba.njit(**_OPTIONS, nogil=True, cache=True)(function))
    finally:
        numba.config.CACHE_DIR = previous


@cache
def cache_folder() -> Path:
    """Named after all the compiled sources, since Numba only watches the entry point's own file."""
    package = Path(__file__).parents[2]
    shared = [package / "genomes" / "network.py", package / "tasks" / "efforts.py"]
    digest = hashlib.sha256()
    for source in [*sorted(Path(__file__).parent.rglob("*.py")), *shared]:
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("neatscope")
    return Path(root) / digest.hexdigest()[:16]


def struct(*floats: str, **others: Any) -> np.dtype[np.void]:
    """A record type: the named float32 fields, then the others as `name=dtype` or `name=(dtype, shape)`."""
    fields: list[Any] = [(name, np.float32) for name in floats]
    fields += [(name, *kind) if isinstance(kind, tuple) else (name, kind) for name, kind in others.items()]
    return np.dtype(fields, align=True)


def allocate(dtype: np.dtype[np.void], count: int = 1) -> Array:
    """Zeroed records that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(dtype.itemsize * count + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + dtype.itemsize * count].view(dtype)
