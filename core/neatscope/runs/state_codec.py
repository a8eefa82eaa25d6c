"""A search's state as JSON and one block of numbers. Nothing in it can name code."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from neatscope.search.archive import Candidate, Individual
from neatscope.tasks.episodes import Tally


def encode(state: dict[str, Any]) -> tuple[str, bytes, list[Individual]]:
    """The tree, the arrays that it points into, and the individuals that it refers to by id."""
    arrays, individuals = bytearray(), []

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            kind = "<f8" if value.dtype.kind == "f" else "<i8"
            start = len(arrays)
            arrays.extend(value.astype(kind, copy=False).tobytes())
            return {"$array": [kind, start, value.shape]}
        if isinstance(value, Individual):
            individuals.append(value)
            return {"$individual": value.id}
        if isinstance(value, Candidate):
            return {"$candidate": [value.individual, list(vars(value.tally).values()), value.position, value.fitness]}
        return value.item()

    return json.dumps(state, default=plain, separators=(",", ":")), bytes(arrays), individuals


def decode(tree: str, arrays: bytes, find_individual: Callable[[int], Individual]) -> dict[str, Any]:
    def rich(value: dict[str, Any]) -> Any:
        if "$array" in value:
            kind, start, shape = value["$array"]
            return np.frombuffer(arrays, kind, int(np.prod(shape)), start).reshape(shape).copy()
        if "$individual" in value:
            return find_individual(value["$individual"])
        if "$candidate" in value:
            individual, tally, (x, y), fitness = value["$candidate"]
            return Candidate(individual, Tally(*tally), (x, y), fitness)
        return value

    state: dict[str, Any] = json.loads(tree, object_hook=rich)
    return state
