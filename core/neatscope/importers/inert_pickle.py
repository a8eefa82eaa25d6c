"""Reads a pickle without importing or calling anything that it names."""

import io
import pickle
import struct
from typing import Any, ClassVar

from neatscope.errors import NeatscopeError, one_line

_NUMPY_TYPES = {"f8": "d", "f4": "f", "i8": "q", "i4": "i", "b1": "?"}  # as `struct` spells them


class Record:
    """Stands for any object in a pickle. It only remembers what it was to be made from.

    Each class or function that the pickle names becomes a subclass, so "calling" one just makes another record.
    """

    module: ClassVar[str] = ""
    name: ClassVar[str] = ""
    arguments: tuple[Any, ...]
    state: Any
    items: dict[Any, Any]  # if it was a kind of dict

    def __new__(cls, *arguments: Any, **keywords: Any) -> "Record":
        record = super().__new__(cls)
        record.arguments, record.state, record.items = arguments, None, {}
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = value

    def append(self, value: Any) -> None:
        """Nothing that is read later is a kind of list."""

    def __call__(self, *arguments: Any) -> "Record":
        return Record(*arguments)


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Record]:
        return type("Record", (Record,), {"module": module, "name": name})


def unpickle(content: bytes) -> Any:
    """Python's plain data as it is, and a `Record` for everything else."""
    try:
        return _InertUnpickler(io.BytesIO(content), encoding="latin1").load()
    except Exception as error:  # a damaged pickle can raise almost anything
        raise NeatscopeError(f"the pickle is damaged or cut short ({one_line(error):.80}); save it again") from error


def attributes(value: Any) -> dict[str, Any]:
    """Those of a pickled object; none for anything else."""
    return value.state if isinstance(value, Record) and isinstance(value.state, dict) else {}


def entries(value: Any) -> dict[Any, Any]:
    """Those of a dict, or of a subclass such as OrderedDict; none for anything else."""
    return value.items if isinstance(value, Record) else value if isinstance(value, dict) else {}


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own number, and anything else as it is."""
    match value:
        case Record(name="scalar", arguments=(Record(arguments=(str(kind), *_)), data)) if kind in _NUMPY_TYPES:
            if isinstance(data, Record):  # protocol 2 spells bytes as a call that encodes text
                data = data.arguments[0]
            return struct.unpack("<" + _NUMPY_TYPES[kind], data.encode("latin1") if isinstance(data, str) else data)[0]
    return value
