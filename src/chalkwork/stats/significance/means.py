"""z and t tests of one mean, or of the difference between two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_number, as_numbers
from chalkwork.io.exact import typed_array
from chalkwork.language import _
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance.assumptions import equally_spread, normal_enough
from chalkwork.stats.significance.base import INDEPENDENCE, Assumption, Significance
from chalkwork.stats.significance.intervals import normal_reach, t_noncentralities
from chalkwork.stats.significance.samples import (
    Sample,
    Summary,
    from_figures,
    length,
    need_groups,
    need_size,
    no_variation,
    read_differences,
    read_groups,
    summarised,
)
from chalkwork.stats.tails import ALTERNATIVES, Null


@dataclass(frozen=True, eq=False)
class Means(Significance):
    """``sds`` are those that the test used. A paired test has one group: the differences."""

    groups: list[str]
    sizes: list[int]
    means: list[float]
    sds: list[float]
    null_value: float
    standard_error: float
    _samples: Sequence[Sample] = field(repr=False)
    _known: bool = field(repr=False)  # whether the sds were given as the populations'
    _steps, _drawn = "mean_steps.working", "means"

    @property
    def _scale(self) -> float:
        """The unit of Cohen's d."""
        if self.method == "pooled_t":
            return _pooled_sd(self.sizes, self.sds)
        return math.hypot(*self.sds) / math.sqrt(len(self.sds))

    @cached_property
    def estimate(self) -> Effect:
        value = _difference(self._samples)
        reach = float(self._null.critical(self.confidence)) * self.standard_error
        name = "mean" if len(self.groups) == 1 and not self.method.startswith("paired") else "mean_difference"
        return Effect(name, value, value - reach, value + reach, self.confidence)

    @cached_property
    def effect(self) -> Effect:
        if self._known:
            ends = [self.statistic + side * normal_reach(self.confidence) for side in (-1, 1)]
        else:
            ends = t_noncentralities(
                self.statistic, self.df or _welch_df(self.sizes, self.sds), self.confidence
            )
        value, low, high = (end * (self.standard_error / self._scale) for end in (self.statistic, *ends))
        return Effect("cohen_d", value, low, high, self.confidence)

    @cached_property
    def assumptions(self) -> list[Assumption]:
        instead = "wilcoxon" if len(self.groups) == 1 else "mann_whitney"
        found = [INDEPENDENCE, *normal_enough(self._samples, instead)]
        if self.method == "pooled_t":
            found.append(equally_spread(self._samples, "t_test"))
        if self._known:
            note = _("The sd given must be the population's. If it came from the sample, use the t test.")
            found.append(Assumption("known_sd", None, note, "t_test"))
        elif self.df is None:
            note = _("The sample's sd stands in for the population's, which needs 30 values in each group.")
            found.append(Assumption("known_sd", min(self.sizes) >= 30, note, "t_test"))
        return found


def t_test(
    x: Any,
    y: Any = None,
    paired: bool = False,
    *,
    by: Any = None,
    mean: Any = 0,
    pooled: bool = False,
    alternative: str = "two-sided",
    confidence: float = 0.95,
) -> Means:
    """Whether the mean of ``x``, less that of ``y``, is ``mean``. Welch's test is the default.

    A sample is a column of values or a `Summary`. ``by`` splits ``x`` into groups, in sorted order.
    """
    samples, dropped = _samples(x, y, paired, by)
    if pooled and len(samples) < 2:
        raise InputError(_("Only the variances of two separate groups can be pooled."))
    sizes, sds = [sample.n for sample in samples], [sample.sd for sample in samples]
    for sample in [max(samples, key=lambda sample: sample.n)] if pooled else samples:
        need_size(sample, 2)
    if not any(sds):
        raise no_variation(samples)
    df: float = sum(sizes) - len(sizes)
    if pooled:
        method, error = "pooled_t", _pooled_sd(sizes, sds) * math.sqrt(1 / sizes[0] + 1 / sizes[1])
    elif len(samples) == 2:
        method, error, df = "welch_t", _error(sizes, sds), _welch_df(sizes, sds)
    else:
        method, error = "paired_t" if paired else "one_sample_t", _error(sizes, sds)
    return _result(samples, dropped, sds, error, df, method, mean, alternative, confidence)


def z_test(
    x: Any,
    y: Any = None,
    paired: bool = False,
    *,
    by: Any = None,
    mean: Any = 0,
    sd: Any = None,
    alternative: str = "two-sided",
    confidence: float = 0.95,
) -> Means:
    """As `t_test`, where the population's ``sd`` is known: one for all, or one for each group.

    Without it, a `Summary`'s sd is taken as known, and large samples' own sds stand in.
    """
    samples, dropped = _samples(x, y, paired, by)
    sds = [sample.sd for sample in samples]
    known = sd is not None or all(sample.centred is None for sample in samples)
    for sample in [] if known else samples:
        need_size(sample, 2)
    if sd is not None:
        given = as_numbers(typed_array(sd, "sd", 1), "sd", 1)
        if len(given) not in (1, len(samples)) or given.min() <= 0:
            raise InputError(_("sd must be above 0: one number, or one for each group."))
        sds = np.broadcast_to(given, len(samples)).tolist()
    elif not any(sds):
        raise no_variation(samples)
    method = "paired_z" if paired else "one_sample_z" if len(samples) == 1 else "two_sample_z"
    error = _error([sample.n for sample in samples], sds)
    return _result(samples, dropped, sds, error, None, method, mean, alternative, confidence, known)


def _samples(x: Any, y: Any, paired: bool, by: Any) -> tuple[list[Sample], int]:
    if isinstance(x, Summary) or isinstance(y, Summary):
        if by is not None or (paired and y is not None):
            raise InputError(
                _("Figures cannot be paired or split: give a Summary of the differences, or of each group.")
            )
        samples, dropped = [], 0
        for name, given in ("x", x), ("y", y):
            if isinstance(given, Summary):
                samples.append(from_figures(name, given))
            elif given is not None:
                (column,), dropped = read_groups([{name: given}], None)
                samples.append(summarised(name, column.values))
        return samples, dropped
    if paired:
        column, blur, dropped = read_differences(x, y, by, lambda v: length(v) / math.sqrt(len(v)))
        return [summarised(column.name, column.values, 1.5 * blur, reuse=y is not None)], dropped
    groups, dropped = read_groups([x, y], by)
    need_groups(groups, 1 if by is None else 2, 2, "anova")
    return [summarised(group.name, group.values) for group in groups], dropped


def _error(sizes: Sequence[int], sds: Sequence[float]) -> float:
    return math.hypot(*(sd / math.sqrt(n) for n, sd in zip(sizes, sds, strict=True)))


def _welch_df(sizes: Sequence[int], sds: Sequence[float]) -> float:
    error = _error(sizes, sds)
    return 1 / sum(((sd / error) ** 2 / n) ** 2 / (n - 1) for n, sd in zip(sizes, sds, strict=True))


def _pooled_sd(sizes: Sequence[int], sds: Sequence[float]) -> float:
    return math.hypot(*(sd * math.sqrt((n - 1) / (sum(sizes) - 2)) for n, sd in zip(sizes, sds, strict=True)))


def _difference(samples: Sequence[Sample], less: float = 0.0) -> float:
    first, second = (*samples, Sample("", 0, 0.0, 0.0, 0.0))[:2]
    return first.origin - second.origin - less + (first.offset - second.offset)


def _result(
    samples: Sequence[Sample],
    dropped: int,
    sds: list[float],
    error: float,
    df: float | None,
    method: str,
    mean: Any,
    alternative: str,
    confidence: float,
    known: bool = False,
) -> Means:
    null, mean = Null("Z") if df is None else Null("T", (df,)), as_number(mean, "mean")
    statistic = _difference(samples, mean) / error
    p_value = float(null.p_value(statistic, as_choice(alternative, "alternative", ALTERNATIVES)))
    names, sizes, means = ([getattr(sample, name) for sample in samples] for name in ("name", "n", "mean"))
    test = sum(sizes), dropped, statistic, df, p_value, method, alternative, as_confidence(confidence), null
    return Means(*test, names, sizes, means, sds, mean, error, samples, known)
