"""Intervals and tests, on plain samples. scipy.stats takes a second to import, so only rank tests use it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

CONFIDENCE = 0.95  # of every interval
POWER = 0.8  # the share of studies that would find a "detectable" effect
ROUNDING = 1e-9  # a number this small is 0


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float | None  # the confidence interval needs two runs
    high: float | None
    runs: int
    error: float | None  # the standard error of the mean

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return number(self.mean)
        places = _places(self.high - self.mean if self.high - self.mean > ROUNDING else self.mean, figures=2)
        mean, low, high = (f"{value:z,.{places}f}" for value in (self.mean, self.low, self.high))
        return f"{mean} [{low}, {high}]"

    def columns(self) -> tuple[float, float | None, float | None, int]:
        """As the CSV tables hold it."""
        return self.mean, self.low, self.high, self.runs


@dataclass(frozen=True)
class Effect:
    size: Estimate
    p: float  # against no effect, on both sides
    detectable: float  # the least true size that this test would find in four studies of five


@dataclass(frozen=True)
class RankTest:
    superiority: float  # the share of pairs of runs in which the second is higher; a tie counts half
    p: float


def _quantile(freedom: float, share: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, share))


def number(value: float) -> str:
    """To three figures or more, whether it is a reward, a Q or a small fitness."""
    return f"{value:z,.{_places(value, figures=3)}f}"


def _places(value: float, figures: int) -> int:
    """The decimals that show so many figures of it, and at least one below 1,000."""
    if abs(value) < ROUNDING:
        return 0
    return max(figures - 1 - math.floor(math.log10(abs(value))), 1 if abs(value) < 1000 else 0)


def interval(mean: float, error: float, freedom: float, runs: int) -> Estimate:
    reach = _quantile(freedom, (1 + CONFIDENCE) / 2) * error
    return Estimate(mean, mean - reach, mean + reach, runs, error)


def _standard_error(values: Sequence[float]) -> float:
    return float(np.std(values, ddof=1)) / math.sqrt(len(values))


def estimate(values: Sequence[float]) -> Estimate:
    """The mean, with Student's interval."""
    count, mean = len(values), float(np.mean(values))
    if count < 2:
        return Estimate(mean, None, None, count, None)
    return interval(mean, _standard_error(values), count - 1, count)


def _effect(size: float, error: float, freedom: float, runs: int) -> Effect:
    from scipy.special import stdtr

    p = 2 * float(stdtr(freedom, -abs(size) / error))
    detectable = (_quantile(freedom, (1 + CONFIDENCE) / 2) + _quantile(freedom, POWER)) * error
    return Effect(interval(size, error, freedom, runs), p, detectable)


def _varies(values: Sequence[float]) -> bool:
    return len(values) > 1 and max(values) - min(values) > ROUNDING


def against_zero(values: Sequence[float]) -> Effect | None:
    """Student's test of one value from each run. None without two values, or any spread."""
    if not _varies(values):
        return None
    return _effect(float(np.mean(values)), _standard_error(values), len(values) - 1, len(values))


def difference(first: Sequence[float], second: Sequence[float]) -> Effect | None:
    """Second minus first, by Welch's test. None without two values in each, or any spread."""
    if min(len(first), len(second)) < 2:
        return None
    samples = first, second
    variances = [float(np.var(sample, ddof=1)) / len(sample) for sample in samples]
    if not any(map(_varies, samples)):
        return None
    freedom = sum(variances) ** 2 / sum(v**2 / (len(sample) - 1) for v, sample in zip(variances, samples, strict=True))
    size = float(np.mean(second) - np.mean(first))
    return _effect(size, math.sqrt(sum(variances)), freedom, len(first) + len(second))


def hedges_g(first: Sequence[float], second: Sequence[float]) -> float:
    """Second minus first, in pooled standard deviations, corrected for the bias of small samples."""
    freedom = len(first) + len(second) - 2
    pooled = math.sqrt(sum(float(np.var(sample)) * len(sample) for sample in (first, second)) / freedom)
    return float(np.mean(second) - np.mean(first)) / pooled * (1 - 3 / (4 * freedom - 1))


def rank_test(first: Sequence[float], second: Sequence[float]) -> RankTest:
    """Mann and Whitney's, which one wild run cannot sway."""
    from scipy.stats import mannwhitneyu

    found = mannwhitneyu(second, first)
    return RankTest(float(found.statistic) / (len(first) * len(second)), float(found.pvalue))


def signed_rank_p(values: Sequence[float]) -> float:
    """Wilcoxon's test against zero."""
    from scipy.stats import wilcoxon

    return float(wilcoxon(values).pvalue)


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
