"""A method's state as JSON and one block of numbers. Nothing in it can name code."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from neatscope.search.archive import Candidate, Individual
from neatscope.tasks.episodes import Tally


class EncodedState(NamedTuple):
    tree: str
    arrays: bytes  # what the tree's `$array` entries point into
    individuals: list[Individual]  # those that it refers to by id, which must be stored too


def encode(state: Mapping[str, Any]) -> EncodedState:
    arrays, individuals = bytearray(), []

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            kind, start = "<f8" if value.dtype.kind == "f" else "<i8", len(arrays)
            arrays.extend(value.astype(kind, copy=False).tobytes())
            return {"$array": {"type": kind, "start": start, "shape": value.shape}}
        if isinstance(value, Individual):
            individuals.append(value)
            return {"$individual": value.id}
        if isinstance(value, Candidate):
            return {"$candidate": _candidate_data(value)}
        if isinstance(value, np.generic):
            return value.item()
        raise TypeError(f"a method's state cannot hold a {type(value).__name__}")

    tree = json.dumps(state, default=plain, separators=(",", ":"))
    return EncodedState(tree, bytes(arrays), individuals)


def decode(tree: str, arrays: bytes, find_individual: Callable[[int], Individual]) -> dict[str, Any]:
    def rich(value: dict[str, Any]) -> Any:
        if array := value.get("$array"):
            numbers = np.frombuffer(arrays, array["type"], math.prod(array["shape"]), array["start"])
            return numbers.reshape(array["shape"]).copy()
        if "$individual" in value:
            return find_individual(value["$individual"])
        if "$candidate" in value:
            return _candidate(value["$candidate"])
        return value

    state: dict[str, Any] = json.loads(tree, object_hook=rich)
    return state


def _candidate_data(candidate: Candidate) -> dict[str, Any]:
    tally = candidate.tally
    return {
        "individual": candidate.individual,
        "position": candidate.position,
        "fitness": candidate.fitness,
        "episodes": tally.episodes,
        "return_sum": tally.return_sum,
        "square_sum": tally.square_sum,
        "step_sum": tally.step_sum,
        "observation_sum": tally.observation_sum,
        "effort_sum": tally.effort_sum,
    }


def _candidate(data: Mapping[str, Any]) -> Candidate:
    tally = Tally(
        episodes=data["episodes"],
        return_sum=data["return_sum"],
        square_sum=data["square_sum"],
        step_sum=data["step_sum"],
        observation_sum=data["observation_sum"],
        effort_sum=data["effort_sum"],
    )
    x, y = data["position"]
    return Candidate(data["individual"], tally, (x, y), data["fitness"])
