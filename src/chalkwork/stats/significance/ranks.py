"""Tests on ranks, which assume no shape of distribution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_number
from chalkwork.io.columns import Column
from chalkwork.language import _
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance.assumptions import equally_spread, symmetric
from chalkwork.stats.significance.base import INDEPENDENCE, Assumption, Significance
from chalkwork.stats.significance.exact import (
    Exact,
    Margins,
    chosen_sums,
    p_method,
    scores,
    signed_sums,
    wants_exact,
)
from chalkwork.stats.significance.intervals import chi2_noncentralities, wilson
from chalkwork.stats.significance.ranking import midranks, ranks_of, tally, tie_sum
from chalkwork.stats.significance.samples import (
    EPSILON,
    need_groups,
    no_variation,
    read_differences,
    read_ranked,
    summarised,
)
from chalkwork.stats.tails import ALTERNATIVES, Null

_FEW_CELLS = 200  # groups times distinct values, for which counting is quick


@dataclass(frozen=True, eq=False)
class Ranked(Significance):
    """``p_method`` is "exact", "simulated" or "approximate". ``z`` is the normal approximation's, if used."""

    p_method: str
    z: float | None
    groups: list[str]
    sizes: list[int]
    rank_sums: list[float]
    _samples: Sequence[Column] = field(repr=False)
    _ties: np.ndarray = field(repr=False)
    _variance: float = field(repr=False)  # of the statistic; for Kruskal–Wallis, the share that ties leave
    _order: Sequence[str] = field(default=(), repr=False, kw_only=True)  # of labels, if those were ranked
    _steps, _drawn = "rank_steps.independent", "groups"

    @cached_property
    def effect(self) -> Effect:
        if self.df is None:
            (m, n), (x, y) = self.sizes, (sample.values for sample in self._samples)
            share = self.statistic / (m * n)
            # DeLong's variance, from each value's share of wins; but at least that of untied, like groups.
            variance = sum(
                (other.searchsorted(one) + other.searchsorted(one, "right")).var()
                / (2 * len(other)) ** 2
                / max(len(one) - 1, 1)
                for one, other in ((x, y), (y, x))
            )
            trials = min(3 * m * n / (m + n + 1), share * (1 - share) / variance if variance else math.inf)
            return wilson("superiority", share, float(trials), self.confidence)
        ends = chi2_noncentralities(self.statistic, self.df, self.confidence)
        value, low, high = (min(end / (self.n_used - 1), 1.0) for end in (self.statistic, *ends))
        low *= self.p_value < (1 - self.confidence) / 2  # An exact p may leave room that the curve does not.
        return Effect("epsilon_squared", value, low, high, self.confidence)

    @cached_property
    def assumptions(self) -> list[Assumption]:
        if _is_lopsided(self.sizes, self._ties):  # Then too few values differ for spreads to be compared.
            return [INDEPENDENCE, *self._large_enough(0, 5)]
        samples = [summarised(sample.name, sample.values) for sample in self._samples]
        spread = equally_spread(samples, "t_test" if self.df is None else "anova")
        return [INDEPENDENCE, spread, *self._large_enough(min(self.sizes), 5)]

    def _large_enough(self, size: int, least: int) -> list[Assumption]:
        note = _(
            "The approximate p-value needs {least} or more values in each group, apart from any that most "
            "rows share.",
            least=least,
        )
        instead = "exact" if len(self._ties) * len(self.sizes) <= _FEW_CELLS else None
        return [Assumption("size", size >= least, note, instead)] * (self.p_method == "approximate")


@dataclass(frozen=True, eq=False)
class SignedRanks(Ranked):
    """The groups are the positive and the negative differences. ``n_zero`` more were 0, and have no rank."""

    null_value: float
    n_zero: int
    _ranked: tuple[np.ndarray, np.ndarray] = field(repr=False)  # the differences by size, and their ranks
    _steps = "rank_steps.signed"

    @cached_property
    def effect(self) -> Effect:
        most = sum(self.rank_sums)  # As many tosses of a coin as vary as much as W's share of this.
        share = wilson("", self.statistic / most, most**2 / (4 * self._variance), self.confidence)
        value, low, high = (2 * end - 1 for end in (share.value, share.low, share.high))
        return Effect("rank_biserial", value, low, high, self.confidence)

    @cached_property
    def assumptions(self) -> list[Assumption]:
        sample = summarised(self._samples[0].name, self._samples[0].values)
        return [INDEPENDENCE, symmetric(sample, "proportion_test"), *self._large_enough(sum(self.sizes), 10)]


def _doubled(ties: np.ndarray) -> tuple[int, ...]:
    return tuple((2 * midranks(ties)).astype(int).repeat(ties).tolist())


def _is_lopsided(sizes: Any, ties: np.ndarray) -> bool:
    """Most values are one tie, and a group expects under 5 of the others, so no curve fits the rank sums."""
    n, most = int(sum(sizes)), int(ties.max())
    return 2 * most > n and min(sizes) * (n - most) < 5 * n


def _counted_sums(sizes: Any, ties: np.ndarray, rng: Any) -> Exact:
    """The groups' rank sums, over the tables of groups by distinct values."""
    order = ties.argsort(kind="stable")  # The last column, here the largest, is whatever is left.
    doubled = (2 * midranks(ties)).astype(np.int64)[order]
    null = scores(
        Margins(np.array(sizes), ties[order].tolist()), lambda step, cells: cells * doubled[step], rng
    )
    return null._replace(values=null.values / 2)


def _judged(
    statistic: float, mean: float, variance: float, exact: Exact | None, alternative: str
) -> tuple[Any, Any, float]:
    """The null, any z, and the p-value. The statistic moves in steps, so z gives up half of one."""
    as_choice(alternative, "alternative", ALTERNATIVES)
    if exact:
        return exact, None, exact.p_value(statistic, alternative)
    gap = statistic - mean
    half = {"greater": 0.5, "less": -0.5}.get(alternative, math.copysign(min(abs(gap), 0.5), gap))
    z = (gap - half) / math.sqrt(variance)
    return Null("Z"), z, float(Null("Z").p_value(z, alternative))


def _rank_sums(groups: Sequence[Column]) -> tuple[list[Column], list[float], np.ndarray]:
    """The groups sorted, their rank sums, and the ties. Sorting and searching beats finding every rank."""
    groups = [Column(group.name, np.sort(group.values)) for group in groups]
    distinct, ties = tally(np.sort(np.concatenate([group.values for group in groups])))
    if len(ties) == 1:
        raise no_variation(groups)
    ranks, n = midranks(ties), sum(len(group.values) for group in groups)
    sums = [float(ranks[distinct.searchsorted(group.values)].sum()) for group in groups[:-1]]
    return groups, [*sums, n * (n + 1) / 2 - sum(sums)], ties


def mann_whitney(
    x: Any,
    y: Any = None,
    *,
    by: Any = None,
    exact: bool | None = None,
    alternative: str = "two-sided",
    confidence: float = 0.95,
    rng: Any = 0,
) -> Ranked:
    """Whether values of ``x`` tend to be above or below those of ``y``. U counts the pairs that x wins."""
    groups, dropped, order = read_ranked([x, y], by)
    need_groups(groups, 2, 2, "kruskal_wallis")
    (groups, sums, ties), (m, n) = _rank_sums(groups), (len(group.values) for group in groups)
    u, counted, work = sums[0] - m * (m + 1) / 2, None, min(m, n) * (m + n)
    variance = m * n / 12 * (m + n + 1 - tie_sum(ties) / (m + n) / (m + n - 1))
    is_small = work <= 1250 or min(m, n) <= 8 or _is_lopsided((m, n), ties)
    if wants_exact(exact, is_small, work <= 10_000 or 2 * len(ties) <= _FEW_CELLS):
        if work <= 10_000:
            counted = chosen_sums(_doubled(ties), min(m, n))
        else:
            counted = _counted_sums(sorted((m, n)), ties, rng)
            counted = counted._replace(values=counted.values[:, 0] - math.comb(min(m, n) + 1, 2))
        counted = counted if m <= n else counted._replace(values=m * n - counted.values)
    null, z, p_value = _judged(u, m * n / 2, variance, counted, alternative)
    test = m + n, dropped, u, None, p_value, "mann_whitney", alternative, as_confidence(confidence), null
    names = [group.name for group in groups]
    return Ranked(*test, p_method(null), z, names, [m, n], sums, groups, ties, variance, _order=order)


def _near_ties(sizes: np.ndarray, blur: np.ndarray) -> np.ndarray:
    """The lengths of the runs that only rounding parts. A run that reaches further than that is no tie."""
    steps = np.diff(sizes)
    rises = steps > np.maximum(blur[1:], blur[:-1])
    if (near := ~rises & (steps > 0)).any():
        ends = np.append(np.flatnonzero(rises), len(steps))
        starts = np.append(0, ends[:-1] + 1)
        wide = sizes[ends] - sizes[starts] > 2 * np.maximum.reduceat(blur, starts)
        rises |= near & wide.repeat(ends - starts + 1)[1:]
    return np.diff(np.flatnonzero(np.concatenate([[True], rises, [True]])))


def wilcoxon(
    x: Any,
    y: Any = None,
    *,
    median: Any = 0,
    exact: bool | None = None,
    alternative: str = "two-sided",
    confidence: float = 0.95,
) -> SignedRanks:
    """Whether ``x``, or each pair's x − y, is centred on ``median``. W is the sum of the positive ranks.

    Differences that only rounding tells apart are tied, so the answer does not depend on the units.
    """
    (column, blur, dropped), median = read_differences(x, y, None, np.abs), as_number(median, "median")
    differences, blur = column.values - median, blur + EPSILON * abs(median)
    order = np.abs(differences).argsort()
    differences, blur = differences[order], blur[order]
    if not (kept := np.abs(differences) > blur).any():
        raise InputError(_("Every difference is 0, so there is nothing to rank."))
    if not kept.all():
        differences, blur = differences[kept], blur[kept]
    n, ties = len(differences), _near_ties(np.abs(differences), blur)
    ranks, positive = ranks_of(ties, n), differences > 0
    w, most, count = float(ranks @ positive), n * (n + 1) / 2, int(np.count_nonzero(positive))
    variance = most * (2 * n + 1) / 12 - tie_sum(ties) / 48
    counted = signed_sums(_doubled(ties)) if wants_exact(exact, n <= 50, n <= 500) else None
    null, z, p_value = _judged(w, most / 2, variance, counted, alternative)
    test = len(kept), dropped, w, None, p_value, "wilcoxon", alternative, as_confidence(confidence), null
    signs = ["+", "−"], [count, n - count], [w, most - w], [column.copied()]
    return SignedRanks(
        *test, p_method(null), z, *signs, ties, variance, median, len(kept) - n, (differences, ranks)
    )


def kruskal_wallis(
    *samples: Any, by: Any = None, exact: bool | None = None, confidence: float = 0.95, rng: Any = 0
) -> Ranked:
    """Whether values tend to be higher in some groups than in others."""
    groups, dropped, order = read_ranked(samples, by)
    need_groups(groups, 2, math.inf)
    groups, sums, ties = _rank_sums(groups)
    sizes = np.array([len(group.values) for group in groups])
    n, df = int(sizes.sum()), len(groups) - 1
    left = 1 - tie_sum(ties) / (n**3 - n)

    def h(sums: Any) -> Any:
        return ((sums - sizes * (n + 1) / 2) ** 2 / sizes).sum(axis=-1) * 12 / (n * (n + 1)) / left

    null: Any = Null("χ^{2}", (df,))
    cells = len(ties) * len(sizes)
    if wants_exact(exact, n <= 24 or _is_lopsided(sizes, ties), n <= 24 or cells <= _FEW_CELLS):
        null = _counted_sums(sizes, ties, rng)
        null = null._replace(values=h(null.values))
    statistic, names = float(h(np.array(sums))), [group.name for group in groups]
    test = n, dropped, statistic, df, float(null.p_value(statistic)), "kruskal_wallis", "greater"
    own: Any = names, sizes.tolist(), sums, groups, ties, left
    return Ranked(*test, as_confidence(confidence), null, p_method(null), None, *own, _order=order)
