"""Tells apart the functions, closures, partials and callable objects of a script, also between two processes."""

import dis
import hashlib
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

MAX_DEPTH = 6
_PLAIN = (type(None), bool, int, float, complex, str, bytes)


def object_digest(given: object) -> str:
    """Of its code, and of the values that are bound into it."""
    return hashlib.sha256(repr(_describe(given, MAX_DEPTH)).encode()).hexdigest()[:16]


def _describe(value: Any, depth: int) -> Any:
    if isinstance(value, _PLAIN):
        return value
    if hasattr(value, "tobytes") and not isinstance(value, type):  # an array
        return hashlib.sha256(value.tobytes()).hexdigest()
    return [_describe(part, depth - 1) for part in _parts(value)] if depth else None


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return [part for item in value.items() for part in item]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, CodeType):
        return [value.co_code, *value.co_names, *value.co_consts]
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *_values_read_by(value)]
    if isinstance(value, type):
        return [
            value.__qualname__,
            *(part for part in vars(value).values() if isinstance(part, (*_PLAIN, FunctionType))),
        ]
    is_the_user_s = callable(value) or hasattr(value, "play") or type(value).__module__ == "__main__"
    return [type(value), getattr(value, "__dict__", None)] if is_the_user_s else [type(value).__qualname__]


def _values_read_by(function: FunctionType) -> list[Any]:
    """Its closure, and its module's constants, functions and classes. Anything else there may be mere state."""
    code = function.__code__
    assigned = {one.argval for one in dis.get_instructions(code) if one.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    values = []
    for name in _names_in(code):
        value = function.__globals__.get(name)
        is_own_code = isinstance(value, FunctionType | type) and value.__module__ == function.__module__
        if name not in assigned and (is_own_code or isinstance(value, (*_PLAIN, tuple))):
            values.append(value)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            values += [] if name in assigned else [cell.cell_contents]
    return values


def _names_in(code: CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names_in(part)]
    return [*code.co_names, *inner]
