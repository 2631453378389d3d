"""Whether a sample could be normal, and whether groups are equally spread."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import special

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance.base import Significance
from chalkwork.stats.significance.samples import (
    EPSILON,
    Sample,
    length,
    need_groups,
    need_size,
    no_variation,
    read_groups,
    summarised,
)
from chalkwork.stats.tails import Null

MOST_SHAPIRO = 5000  # Royston fitted his p-value up to here.


@dataclass(frozen=True, eq=False)
class Normality(Significance):
    """``skewness`` and ``kurtosis`` (the excess) have n as their divisor."""

    skewness: float
    kurtosis: float
    _sample: Sample = field(repr=False)
    _score: tuple[float, ...] = field(repr=False)  # Shapiro–Wilk: ∑ax; W transformed; its mean and sd
    _steps, _drawn = "check_steps.normality", "normality"

    @cached_property
    def effect(self) -> Effect:
        """It has no interval: a long tail that the sample missed could make it anything."""
        return Effect("skewness", self.skewness, math.nan, math.nan, self.confidence)


def normality(x: Any, *, confidence: float = 0.95) -> Normality:
    """Shapiro and Wilk's test, or past 5,000 values Jarque and Bera's. It needs 3 values that vary."""
    (column, *others), dropped = read_groups([x], None)
    if others:
        raise InputError(_("{name} must be one column of values.", name="x"))
    return normality_of(summarised(column.name, column.values), dropped, as_confidence(confidence))


def normality_of(sample: Sample, dropped: int = 0, confidence: float = 0.95) -> Normality:
    need_size(sample, 3)
    if not sample.sd:
        raise no_variation([sample])
    n = sample.n
    z = sample.centred / (unit := sample.sd * math.sqrt(1 - 1 / n))
    squares = z * z
    # BLAS's threads stall on so short a job when a core is busy.
    skew, kurtosis = (
        float(np.einsum("i,i", squares, z)) / n,
        float(np.einsum("i,i", squares, squares)) / n - 3,
    )
    score: tuple[float, ...] = ()
    if n > MOST_SHAPIRO:
        statistic, null = n / 6 * (skew**2 + kurtosis**2 / 4), Null("χ^{2}", (2,))
        method, df, p_value = "jarque_bera", 2, null.p_value(statistic)
    else:
        z.sort()
        weighted = float(_weights(n) @ z)
        method, df, null, statistic = "shapiro_wilk", None, Null("Z"), min(weighted**2 / n, 1.0)
        score = (weighted * unit, *_royston(statistic, n))
        if n == 3:
            p_value = max(6 / math.pi * math.asin(math.sqrt(statistic)) - 2, 0.0)
        else:
            p_value = null.p_value((score[1] - score[2]) / score[3])
    test = n, dropped, statistic, df, float(p_value), method, "greater", confidence, null
    return Normality(*test, skew, kurtosis, sample, score)


def _polynomial(x: float, *coefficients: float) -> float:
    return sum(coefficient * x**power for power, coefficient in enumerate(coefficients))


def normal_scores(places: np.ndarray, n: int) -> np.ndarray:
    """Blom's estimate of where the values at these places, from 1, fall among n standard normal ones."""
    return special.ndtri((places - 0.375) / (n + 0.25))


@lru_cache(16)
def _weights(n: int) -> np.ndarray:
    """Royston (1992): the normal scores at unit length, with the outer one or two corrected."""
    scores = normal_scores(np.arange(1, n + 1), n)
    scores /= length(scores)
    if n == 3:
        return scores
    ends = [
        _polynomial(n**-0.5, scores[-2], 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
        _polynomial(n**-0.5, scores[-1], 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    ][n < 6 :]
    inner = scores[len(ends) : -len(ends)]
    inner *= math.sqrt(1 - 2 * sum(end**2 for end in ends)) / length(inner)
    return np.concatenate([np.negative(ends[::-1]), inner, ends])


def _royston(w: float, n: int) -> tuple[float, ...]:
    """A function of W that is nearly normal, with its mean and sd."""
    log = math.log(max(1 - w, EPSILON))
    if n > 11:
        mean = _polynomial(math.log(n), -1.5861, -0.31082, -0.083751, 0.0038915)
        return log, mean, math.exp(_polynomial(math.log(n), -0.4803, -0.082676, 0.0030302))
    mean = _polynomial(n, 0.544, -0.39978, 0.025054, -0.0006714)
    sd = math.exp(_polynomial(n, 1.3822, -0.77857, 0.062767, -0.0020322))
    return (-math.log(0.459 * n - 2.273 - log), mean, sd) if n > 3 else ()


@dataclass(frozen=True, eq=False)
class Spreads(Significance):
    """``spreads`` are the groups' mean distances from their medians."""

    groups: list[str]
    spreads: list[float]
    _samples: Sequence[Sample] = field(repr=False)
    _distances: Sequence[Sample] = field(repr=False)
    _roots: tuple[float, float] = field(repr=False)  # of the sums of squares between and within groups
    _steps, _drawn = "check_steps.equal_variances", "groups"

    @cached_property
    def effect(self) -> Effect:
        """The widest spread over the narrowest. The interval allows for picking them from every pair."""
        narrow, *_others, wide = sorted(self._distances, key=lambda d: d.mean)
        if not narrow.mean:
            return Effect("spread_ratio", math.inf, 0.0, math.inf, self.confidence)
        level = 1 - (1 - self.confidence) / math.comb(len(self.groups), 2)
        error = math.hypot(*(d.sd / d.mean / math.sqrt(d.n - 1) for d in (narrow, wide)))
        reach = math.exp(Null("T", (self.df[1],)).critical(level) * error)
        ratio = wide.mean / narrow.mean
        return Effect("spread_ratio", ratio, ratio / reach, ratio * reach, self.confidence)


def equal_variances(*samples: Any, by: Any = None, confidence: float = 0.95) -> Spreads:
    """Brown and Forsythe's form of Levene's test, which needs no normality. Each group needs 2 values."""
    groups, dropped = read_groups(samples, by)
    return spreads_of(
        [summarised(group.name, group.values) for group in groups], dropped, as_confidence(confidence)
    )


def spreads_of(samples: Sequence[Sample], dropped: int = 0, confidence: float = 0.95) -> Spreads:
    need_groups(samples, 2, math.inf)
    distances = []
    for sample in samples:
        need_size(sample, 2)
        half = np.partition(sample.centred, middle := sample.n // 2)
        median = half[middle] if sample.n % 2 else (half[:middle].max() + half[middle]) / 2
        distances.append(summarised(sample.name, np.abs(half - median, out=half), reuse=True))
    sizes, means, sds = np.array([(d.n, d.mean, d.sd) for d in distances]).T
    n, k = int(sizes.sum()), len(samples)
    between, within = length(np.sqrt(sizes) * (means - sizes @ means / n)), length(np.sqrt(sizes - 1) * sds)
    if within <= 2 * EPSILON * math.sqrt(n) * max(abs(sample.mean) + sample.sd for sample in samples):
        raise InputError(
            _("In each group every value is equally far from the median, so spreads cannot be compared.")
        )
    null = Null("F", (k - 1, n - k))
    statistic = (between / within) ** 2 * (n - k) / (k - 1)
    test = n, dropped, statistic, null.df, float(null.p_value(statistic)), "brown_forsythe", "greater"
    names = [sample.name for sample in samples]
    return Spreads(*test, confidence, null, names, means.tolist(), samples, distances, (between, within))
