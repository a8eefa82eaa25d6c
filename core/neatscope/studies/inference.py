"""Intervals and tests, on plain samples. scipy.stats has them too, but takes a second to import."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

CONFIDENCE = 0.95
POWER = 0.8


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float | None  # the confidence interval needs two runs
    high: float | None
    runs: int


@dataclass(frozen=True)
class Effect:
    size: Estimate
    p: float  # against no effect, on both sides
    detectable: float  # the least true size that this test would find in four studies of five


def _quantile(freedom: float, share: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, share))


def interval(mean: float, error: float, freedom: float, runs: int) -> Estimate:
    reach = _quantile(freedom, (1 + CONFIDENCE) / 2) * error
    return Estimate(mean, mean - reach, mean + reach, runs)


def estimate(values: Sequence[float]) -> Estimate:
    """The mean, with Student's interval."""
    count, mean = len(values), float(np.mean(values))
    if count < 2:
        return Estimate(mean, None, None, count)
    return interval(mean, float(np.std(values, ddof=1)) / math.sqrt(count), count - 1, count)


def _effect(size: float, error: float, freedom: float, runs: int) -> Effect:
    from scipy.special import stdtr

    p = 2 * float(stdtr(freedom, -abs(size) / error))
    detectable = (_quantile(freedom, (1 + CONFIDENCE) / 2) + _quantile(freedom, POWER)) * error
    return Effect(interval(size, error, freedom, runs), p, detectable)


def difference(first: Sequence[float], second: Sequence[float]) -> Effect | None:
    """Second minus first, by Welch's test. None without two values in each, or any spread."""
    if min(len(first), len(second)) < 2:
        return None
    samples = first, second
    variances = [float(np.var(sample, ddof=1)) / len(sample) for sample in samples]
    if sum(variances) == 0:
        return None
    freedom = sum(variances) ** 2 / sum(v**2 / (len(sample) - 1) for v, sample in zip(variances, samples, strict=True))
    size = float(np.mean(second) - np.mean(first))
    return _effect(size, math.sqrt(sum(variances)), freedom, len(first) + len(second))


def trend(x: Sequence[float], y: Sequence[float]) -> Effect | None:
    """How far the least-squares line rises from the lowest x to the highest. None without spread around it."""
    if len(x) < 3 or min(x) == max(x):
        return None
    scaled = (np.array(x) - np.mean(x)) / (max(x) - min(x))
    rise = float(scaled @ y / (scaled @ scaled))
    residuals = np.array(y) - np.mean(y) - rise * scaled
    error = math.sqrt(residuals @ residuals / (len(x) - 2) / (scaled @ scaled))
    return _effect(rise, error, len(x) - 2, len(x)) if error > 1e-12 else None


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, corrected for their number."""
    corrected, running = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[index] = running = max(running, min((len(p_values) - rank) * p_values[index], 1.0))
    return corrected
