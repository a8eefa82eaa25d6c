"""How an environment's observation becomes a network's inputs: as `gymnasium.spaces.flatten` does it.

It is done here from plain data, so that a policy needs no environment. The Python export copies the class's source.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from neatscope.errors import NeatscopeError

MAX_INPUTS = 1_000


@dataclass(frozen=True)
class Observations:
    """A list of Python floats. Given float32, neat-python would compute in float32, and episodes are chaotic."""

    # For each part: the keys that lead to it, and for a discrete part each number's first value and count of values.
    parts: tuple[tuple[tuple[str | int, ...], tuple[tuple[int, int], ...]], ...] = (((), ()),)

    def __call__(self, observation: Any) -> list[float]:
        inputs: list[float] = []
        for keys, categories in self.parts:
            part = observation
            for key in keys:
                part = part[key]
            if not categories:
                inputs += self._numbers(part)
                continue
            for number, (first, count) in zip(self._numbers(part), categories, strict=True):
                inputs += [float(number == first + index) for index in range(count)]
        return inputs

    def _numbers(self, part: Any) -> list[float]:
        if hasattr(part, "ravel"):
            numbers: list[float] = part.ravel().tolist()
            return numbers
        if isinstance(part, list | tuple):
            return [number for item in part for number in self._numbers(item)]
        return [float(part)]


def describe_observations(space: Any) -> tuple[Observations, tuple[str, ...]]:
    """The observations of a Gymnasium space, and a name for each input, from the keys of any Dict."""
    from gymnasium import spaces

    if not space.is_np_flattenable:
        raise NeatscopeError(f"it observes {space}, which has no fixed size; wrap it in a Box")
    if (size := spaces.flatdim(space)) > MAX_INPUTS:
        shape = f" of shape {space.shape}" if space.shape else ""
        raise NeatscopeError(f"its observation{shape} has {size:,} numbers, and the limit is {MAX_INPUTS:,}")
    parts, names = [], []
    for keys, part in _leaves(space, ()):
        categories = _categories(part)
        parts.append((keys, categories))
        stem = " ".join(map(str, keys if keys and isinstance(keys[0], str) else ("input", *keys)))
        count = math.prod(part.shape)
        stems = [stem] if count == 1 and (keys or categories) else [f"{stem} {index}" for index in range(count)]
        if categories:
            pairs = zip(stems, categories, strict=True)
            stems = [f"{own} = {value}" for own, (first, values) in pairs for value in range(first, first + values)]
        names += stems
    return Observations(tuple(parts)), tuple(names)


def _leaves(space: Any, keys: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    from gymnasium import spaces

    if not isinstance(space, spaces.Dict | spaces.Tuple):
        yield keys, space
        return
    for key, part in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
        yield from _leaves(part, (*keys, key))


def _categories(space: Any) -> tuple[tuple[int, int], ...]:
    from gymnasium import spaces

    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return ()
    if isinstance(space, spaces.Discrete):
        return ((int(space.start), int(space.n)),)
    if isinstance(space, spaces.MultiDiscrete):
        return tuple(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    raise NeatscopeError(f"it observes a {type(space).__name__} space; wrap it in a Box")
