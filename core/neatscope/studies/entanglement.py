"""Are a map's two axes entangled? They are if both together predict reward better than their sum does."""

import math
from collections.abc import Sequence

import numpy as np

from neatscope.genomes.network import Floats
from neatscope.studies.inference import Estimate, interval

MIN_REPLICATES = 3
MIN_CELLS = 8  # that a left-out map shares with the others
SMOOTHING = 1.0  # in cells


def entanglement(maps: Sequence[Floats]) -> Estimate | None:
    """The share of the additive model's squared error, on a left-out replicate, that the joint model removes.

    It is about 0, or a little below, when the axes act separately. The interval is a jackknife over
    replicates. `maps` hold NaN in empty cells. None if there are too few maps or shared cells.
    """
    if len(maps) < MIN_REPLICATES:
        return None
    stack, count = np.array(maps), len(maps)
    whole = _gain(stack)
    parts = [_gain(np.delete(stack, left_out, axis=0)) for left_out in range(count)]
    if not np.isfinite([whole, *parts]).all():
        return None
    return interval(whole, float(np.std(parts)) * math.sqrt(count - 1), count - 1, count)


def _gain(stack: Floats) -> float:
    errors = np.zeros(2)
    for left_out, target in enumerate(stack):
        others = np.delete(stack, left_out, axis=0)
        shared = np.isfinite(target) & np.isfinite(others).any(axis=0)
        if shared.sum() >= MIN_CELLS:
            # Variances, since a run that is better everywhere says nothing about the axes.
            errors += [np.var((target - model)[shared]) * shared.sum() for model in _models(others)]
    return float(1 - errors[1] / errors[0]) if errors[0] > 1e-12 else math.nan


def _models(stack: Floats) -> tuple[Floats, Floats]:
    """Column plus row effects; and the same plus what they leave, smoothed over neighbouring cells."""
    replicates, columns, rows = stack.shape
    known = np.isfinite(stack)
    filled = np.where(known, stack, 0.0)
    effects = [np.zeros((replicates, 1, 1)), np.zeros((1, columns, 1)), np.zeros((1, 1, rows))]
    for _ in range(50):  # Least squares, by backfitting.
        for axis, effect in enumerate(effects):
            over = tuple(other for other in range(3) if other != axis)
            left = (filled - sum(effects)) * known
            effect += left.sum(axis=over, keepdims=True) / np.maximum(known.sum(axis=over, keepdims=True), 1)
    additive, left = (effects[1] + effects[2])[0], ((filled - sum(effects)) * known).sum(axis=0)
    across, up = (np.exp(-0.5 * (np.subtract.outer(*[np.arange(n)] * 2) / SMOOTHING) ** 2) for n in (columns, rows))
    return additive, additive + (across @ left @ up) / np.maximum(across @ known.sum(axis=0) @ up, 1e-9)
