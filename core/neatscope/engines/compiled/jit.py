"""How compiled code is declared. Numba's private names for caching are used only here and in `cache`."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache, NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import overload, register_jitable

from neatscope.engines.compiled.cache import cache_folder

# Numba infers these types itself, and mypy cannot follow it.
Record: TypeAlias = Any  # one element of a structured array, passed by reference
Array: TypeAlias = Any
Real: TypeAlias = Any  # a float, or one float for each lane

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64  # bytes

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba_intrinsic


def kernel(function: Function) -> Function:
    """A function that only other compiled code calls."""
    # Unless it is told otherwise, Numba inlines whatever an inlined function calls.
    return cast(Function, register_jitable(**_OPTIONS, forceinline=False)(function))


def inlined(function: Function) -> Function:
    """A kernel that is small or hot enough to be copied into its callers."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))


def extend(function: Callable[..., Any], kind: type, implementation: Callable[[Any], Any]) -> None:
    """Makes compiled calls of a one-argument `function` use `implementation` for arguments of this Numba type."""
    choose = lambda x: implementation if isinstance(x, kind) else None  # noqa: E731
    overload(function, jit_options={**_OPTIONS, "forceinline": True}, strict=False)(choose)


def entry_point(function: Function) -> Function:
    """A function that Python calls: it releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(**_OPTIONS, nogil=True)(function)
    dispatcher._cache = _disk_cache(function)
    return cast(Function, dispatcher)


class Callback:
    """An entry point that takes integers and returns nothing. Compiled code can call it too, by `call_address`.

    So its callers need not be compiled again for each function that they may be given.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        signature = (numba.intp,) * function.__code__.co_argcount, numba.void
        self._compiled = cast(Any, CFunc(function, signature, locals={}, options=_OPTIONS))
        self._compiled._cache = _disk_cache(function)

    def load(self) -> Any:
        """Compiles it, the first time. Python calls the result's `ctypes`, and compiled code its `address`."""
        with global_compiler_lock:
            if self._compiled.address is None:
                self._compiled.compile()
        return self._compiled


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A damaged file, or a full disk, only costs the time to compile again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # It reads the index too, which stays damaged if the disk is full.
            super().save_overload(signature, compiled)


def _disk_cache(function: Callable[..., Any]) -> Any:
    folder = cache_folder()
    if folder is None:
        return NullCache()
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return _ForgivingCache(function)
    finally:
        numba.config.CACHE_DIR = previous


@intrinsic
def call_address(typing: Any, address: Any, arguments: Any) -> Any:
    """Calls a `Callback` with a tuple of integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = [builder.extract_value(args[1], i) for i in range(len(arguments))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), values)

    return numba.void(address, numba.types.UniTuple(numba.intp, len(arguments))), generate


@intrinsic
def array_at(typing: Any, address: Any, length: Any, dtype: Any) -> Any:
    """The array at an address. `numba.carray` cannot be used without reference counts."""
    kind = numba.types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        size = context.get_constant(numba.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        data = builder.inttoptr(args[0], array.data.type)
        context.populate_array(array, data=data, shape=[args[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(address, numba.intp, dtype), generate


@intrinsic
def fetch_and_increment(typing: Any, counter: Any) -> Any:
    """Adds one to `counter[0]` and returns what it was. No two threads get the same number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(counter.dtype, 1), "monotonic")

    return counter.dtype(counter), generate


@intrinsic
def prefetch(typing: Any, record: Any, lines: Any) -> Any:
    """Asks the CPU to bring this many cache lines, from the start of a record on, near for later use."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start, word = builder.bitcast(args[0], cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_nearest_cache, as_data = word(0), word(3), word(1)
        with cgutils.for_range(builder, args[1]) as loop:
            line = builder.gep(start, [builder.mul(loop.index, loop.index.type(CACHE_LINE))])
            builder.call(function, [line, for_reading, into_nearest_cache, as_data])

    return numba.void(record, numba.intp), generate


def struct(*floats: str, **others: Any) -> np.dtype[np.void]:
    """A record type: the named float32 fields, then the others as `name=dtype` or `name=(dtype, shape)`.

    A field whose elements fill whole cache lines starts on one.
    """
    kinds = [np.dtype(np.float32)] * len(floats) + [np.dtype(kind) for kind in others.values()]
    alignments = [kind.alignment if kind.base.itemsize % CACHE_LINE else CACHE_LINE for kind in kinds]
    offsets, size = [], 0
    for kind, alignment in zip(kinds, alignments, strict=True):
        offsets.append(round_up(size, alignment))
        size = offsets[-1] + kind.itemsize
    size = round_up(size, max(alignments))
    return np.dtype({"names": [*floats, *others], "formats": kinds, "offsets": offsets, "itemsize": size}, align=True)


def round_up(count: Any, multiple: int) -> Any:
    return -(-count // multiple) * multiple


def allocate(dtype: np.dtype[Any], count: int = 1) -> Array:
    """Zeroed records that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(dtype.itemsize * count + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + dtype.itemsize * count].view(dtype)
