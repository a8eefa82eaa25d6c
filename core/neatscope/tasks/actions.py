"""How a network's outputs become an environment's action.

The Python export copies the source of these classes, so they use only the standard library, and `as_array`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

from neatscope.errors import NeatscopeError

OutputRange: TypeAlias = tuple[float, float]  # the outputs that stand for the two ends of an action's range

SIGNED: OutputRange = (-1.0, 1.0)
POSITIVE: OutputRange = (0.0, 1.0)
NEVER_NEGATIVE = {"sigmoid", "gauss", "hat", "relu", "softplus", "abs", "square", "exp"}  # activations
UNBOUNDED = 1e9  # People write a bound this large, or the largest float32, to mean that there is none.


def as_array(values: list[Any], shape: tuple[int, ...], dtype: str) -> Any:
    try:
        import numpy
    except ImportError:  # An exported policy may run without NumPy, though no Gymnasium environment does.
        return values
    return numpy.array(values, dtype or "float32").reshape(shape)


@dataclass(frozen=True)
class PlainActions:
    """The outputs, as a list. Outputs from 0 to 1 are first stretched to reach from -1 to 1."""

    output_range: tuple[float, float] = (-1.0, 1.0)

    def __call__(self, outputs: list[float]) -> Any:
        if self.output_range[0] < 0:
            return outputs
        return [-1 + max(0.0, min(1.0, output)) * 2 for output in outputs]


@dataclass(frozen=True)
class BoxActions:
    """An array, in which the range of each output covers that of its action."""

    bounds: tuple[tuple[float | None, float | None], ...]  # for each output; None where there is no bound
    shape: tuple[int, ...]
    dtype: str  # empty in a run of format 1, which did not record it
    rounded: bool = False
    output_range: tuple[float, float] = (-1.0, 1.0)
    scaled: bool = True  # Otherwise the outputs are the actions already, as in PPO, and are only clipped.

    def __call__(self, outputs: list[float]) -> Any:
        values = [self._scale(output, *bounds) for output, bounds in zip(outputs, self.bounds, strict=True)]
        return as_array([round(value) for value in values] if self.rounded else values, self.shape, self.dtype)

    def _scale(self, output: float, low: float | None, high: float | None) -> float:
        least, most = self.output_range
        if not self.scaled:
            return min(max(output, output if low is None else low), float("inf") if high is None else high)
        if low is not None and high is not None:
            return min(low + (max(least, min(most, output)) - least) / (most - least) * (high - low), high)
        if low is not None:
            return low + max(output - least, 0.0)
        if high is not None:
            return high - max(most - output, 0.0)
        return output


@dataclass(frozen=True)
class ChoiceActions:
    """One choice from each group: that of the largest output, and on a tie the first.

    With `threshold`, each group has two choices and one output, which picks the second above the middle of its range.
    """

    groups: tuple[tuple[int, ...], ...]
    threshold: bool = False
    shape: tuple[int, ...] | None = None  # None for a single number
    dtype: str = "int64"
    output_range: tuple[float, float] = (-1.0, 1.0)

    def __call__(self, outputs: list[float]) -> Any:
        chosen, start = [], 0
        for group in self.groups:
            if self.threshold:
                chosen.append(group[1] if outputs[start] > sum(self.output_range) / 2 else group[0])
                start += 1
            else:
                own = outputs[start : start + len(group)]
                chosen.append(group[own.index(max(own))])
                start += len(group)
        return chosen[0] if self.shape is None else as_array(chosen, self.shape, self.dtype)


Actions: TypeAlias = PlainActions | BoxActions | ChoiceActions
_KINDS: dict[str, type[Actions]] = {"plain": PlainActions, "box": BoxActions, "choice": ChoiceActions}


def output_range_of(activations: Iterable[str]) -> OutputRange:
    return POSITIVE if NEVER_NEGATIVE.issuperset(activations) else SIGNED


def actions_data(actions: Actions) -> dict[str, Any]:
    kind = next(name for name, known in _KINDS.items() if isinstance(actions, known))
    return {"kind": kind, **asdict(actions)}


def actions_from_data(data: Mapping[str, Any]) -> Actions:
    return _KINDS[data["kind"]](**{key: frozen(value) for key, value in data.items() if key != "kind"})


def frozen(value: Any) -> Any:
    """With JSON's lists turned back into tuples."""
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def describe_actions(space: Any) -> tuple[Actions, tuple[str, ...]]:
    """The actions of a Gymnasium space, and a name for each output."""
    from gymnasium import spaces

    if isinstance(space, spaces.Box):
        lows, highs = ([_bound(value) for value in ends.ravel().tolist()] for ends in (space.low, space.high))
        box = BoxActions(tuple(zip(lows, highs, strict=True)), space.shape, str(space.dtype), space.dtype.kind != "f")
        return box, _numbered(len(lows))
    if isinstance(space, spaces.Discrete):
        choices = tuple(range(int(space.start), int(space.start + space.n)))
        return ChoiceActions((choices,)), _numbered(len(choices))
    if isinstance(space, spaces.MultiDiscrete):
        ranges = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
        groups = tuple(tuple(range(start, start + count)) for start, count in ranges)
        names = tuple(f"action {index} = {choice}" for index, group in enumerate(groups) for choice in group)
        return ChoiceActions(groups, shape=space.shape, dtype=str(space.dtype)), names
    if isinstance(space, spaces.MultiBinary):
        count = spaces.flatdim(space)
        return ChoiceActions(((0, 1),) * count, True, space.shape, str(space.dtype)), _numbered(count)
    raise NeatscopeError(
        f"its actions are a {type(space).__name__} space; wrap it in a Box, Discrete, MultiDiscrete or MultiBinary one"
    )


def _bound(value: float) -> float | None:
    return float(value) if abs(value) < UNBOUNDED else None


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"action {index}" for index in range(count))
