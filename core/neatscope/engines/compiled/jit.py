"""How compiled code is declared."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

from neatscope.engines.compiled.cache import cache_folder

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


def _count_off(typing: Any, counter: Any) -> Any:
    """Adds one to `counter[0]` and returns what it was. No two threads get the same number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(counter.dtype, 1), "monotonic")

    return counter.dtype(counter), emit


count_off: Callable[[Array], int] = intrinsic(_count_off)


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
