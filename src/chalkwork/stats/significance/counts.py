"""Tests of counts: chi-squared for fit and for independence, exact where the counts are small."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_numbers, as_probabilities
from chalkwork.io.exact import typed_array
from chalkwork.io.labels import by_label
from chalkwork.language import _
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance import fisher
from chalkwork.stats.significance.base import INDEPENDENCE, Assumption, Significance
from chalkwork.stats.significance.exact import MOST_CELLS, Shares, p_method, scores, wants_exact
from chalkwork.stats.significance.intervals import chi2_noncentralities
from chalkwork.stats.significance.tables import Counts, read_counts, read_tally
from chalkwork.stats.tails import ALTERNATIVES, Null
from chalkwork.working.expressions import Number


@dataclass(frozen=True, eq=False)
class Frequencies(Significance):
    """``statistic`` is always Pearson's, without Yates's correction. ``labels`` has a list for each axis."""

    p_method: str
    labels: list[list[Any]]
    observed: np.ndarray
    expected: np.ndarray
    _names: list[str] | None = field(repr=False)
    _steps, _drawn = "count_steps.working", "counts"

    @cached_property
    def effect(self) -> Effect:
        table = self.observed.ndim == 2
        scale = self.n_used * (min(self.observed.shape) - 1 if table else 1)
        # Far from the null hypothesis, the statistic may vary more than the curve's 4λ: the delta method.
        observed, ratios = self.observed, self.observed / self.expected
        slopes = 2 * ratios
        for axis in (0, 1) if table else ():
            slopes -= (observed * ratios).sum(axis, keepdims=True) / observed.sum(axis, keepdims=True)
        variance = (observed * (slopes - np.average(slopes, weights=observed)) ** 2).sum()
        wider = max(float(variance) / (4 * max(self.statistic, self.df)), 1)
        ends = [wider * end for end in chi2_noncentralities(self.statistic / wider, self.df, self.confidence)]
        value, low, high = (
            min(math.sqrt(end / scale), 1 if table else math.inf) for end in (self.statistic, *ends)
        )
        return Effect("cramers_v" if table else "cohen_w", value, low, high, self.confidence)

    @cached_property
    def estimate(self) -> Effect | None:
        if self.observed.shape != (2, 2):
            return None
        return fisher.odds_ratio(self.observed, self.p_method == "exact", self.confidence)

    @cached_property
    def assumptions(self) -> list[Assumption]:
        note = _(
            "The curve needs every expected count to be 1 or more, and four in five to be 5 or more. The "
            "least is {least}.",
            least=Number(self.expected.min()),
        )
        instead = "exact" if self.observed.size <= MOST_CELLS else None
        large = Assumption("expected_counts", not are_small(self.expected), note, instead)
        return [INDEPENDENCE, large] if self.p_method == "approximate" else [INDEPENDENCE]


def are_small(expected: np.ndarray) -> bool:
    """Cochran's rule."""
    return bool(expected.min() < 1 - 1e-9 or 5 * np.count_nonzero(expected < 5 - 1e-9) > expected.size)


def _pearson(observed: np.ndarray, expected: np.ndarray) -> float:
    return float(((observed - expected) ** 2 / expected).sum())


def chi2_test(
    table: Any, y: Any = None, *, exact: bool | None = None, confidence: float = 0.95, rng: Any = 0
) -> Frequencies:
    """Whether the rows and columns of a table of counts are independent; or two columns of labels are.

    Where the expected counts are small, the p-value is that of `fisher_test`.
    """
    return _independence(read_counts(table, y), exact, "two-sided", confidence, rng)


def fisher_test(
    table: Any, y: Any = None, *, alternative: str = "two-sided", confidence: float = 0.95, rng: Any = 0
) -> Frequencies:
    """Fisher's exact test, of any shape of table. A one-sided test is of a 2 × 2 table's odds ratio."""
    counts = read_counts(table, y)
    if as_choice(alternative, "alternative", ALTERNATIVES) != "two-sided" and counts.cells.shape != (2, 2):
        raise InputError(_("Only a 2 × 2 table has a one-sided test."))
    return _independence(counts, True, alternative, confidence, rng)


def _independence(
    counts: Counts, exact: bool | None, alternative: str, confidence: float, rng: Any
) -> Frequencies:
    cells, n = counts.cells, int(counts.cells.sum())
    expected = np.outer(cells.sum(axis=1) / n, cells.sum(axis=0))
    statistic, df = _pearson(cells, expected), (len(cells) - 1) * (cells.shape[1] - 1)
    null: Any = Null("χ^{2}", (df,))
    if wants_exact(exact, are_small(expected), fisher.is_possible(cells)):
        method, (null, p_value) = "fisher", fisher.p_value(cells, alternative, rng)
    else:
        method, p_value = "chi2_independence", float(null.p_value(statistic))
    test = n, counts.dropped, statistic, df, p_value, method, alternative, as_confidence(confidence), null
    return Frequencies(*test, p_method(null), counts.labels, cells, expected, counts.names)


def chi2_fit(
    observed: Any,
    expected: Any = None,
    *,
    estimated: int = 0,
    exact: bool | None = None,
    confidence: float = 0.95,
    rng: Any = 0,
) -> Frequencies:
    """Whether counts, or a column of labels, fit the ``expected`` shares or ratios (by default equal).

    ``estimated`` is the number of parameters that were fitted to these counts to get the shares.
    """
    counts, shares = _with_shares(read_tally(observed), expected)
    cells, n = counts.cells, int(counts.cells.sum())
    if (df := len(cells) - 1 - as_count(estimated, "estimated", 0)) < 1:
        raise InputError(_("A test of fit needs two categories, and one more for each estimated parameter."))
    if exact and estimated:
        raise InputError(_("An exact test needs shares that were fixed beforehand, not estimated."))
    statistic, null = _pearson(cells, n * shares), Null("χ^{2}", (df,))
    p_value, how = float(null.p_value(statistic)), "approximate"
    if counted := wants_exact(exact, are_small(n * shares), len(cells) <= MOST_CELLS and not estimated):
        rising, unit = np.sort(shares), max(statistic, 1e-6) / 2**40

        def score(step: int, counts: np.ndarray) -> np.ndarray:
            """Past the statistic seen, the size no longer matters."""
            due = n * rising[step]
            return np.minimum((counts - due) ** 2 / due / unit, 2**41).astype(np.int64)

        found = scores(Shares(np.array([n]), rising), score, rng)
        found = found._replace(values=found.values[:, 0])
        p_value, how = found.tail(statistic / unit, blur=2**14), p_method(found)
    test = n, counts.dropped, statistic, df, p_value, "chi2_fit", "two-sided", as_confidence(confidence)
    return Frequencies(*test, None if counted else null, how, counts.labels, cells, n * shares, counts.names)


def _with_shares(counts: Counts, expected: Any) -> tuple[Counts, np.ndarray]:
    """Shares by label may name categories that were never seen."""
    if isinstance(expected := by_label(expected), Mapping):
        seen = dict(zip(map(str, counts.labels[0]), counts.cells.tolist(), strict=True))
        if strangers := sorted({name for name, count in seen.items() if count} - set(map(str, expected))):
            raise InputError(_("No share is expected for “{name}”: give it one.", name=strangers[0]))
        cells = np.array([seen.get(str(label), 0) for label in expected])
        counts, expected = counts._replace(cells=cells, labels=[list(expected)]), list(expected.values())
    given = [1] * len(counts.cells) if expected is None else typed_array(expected, "expected", 1)
    shares = as_numbers(given, "expected", 1)
    if len(shares) != len(counts.cells) or not 1e-50 < shares.min() <= shares.max() < 1e50:
        raise InputError(
            _(
                "{name} needs a share above 0 for each of the {count} categories.",
                name="expected",
                count=len(counts.cells),
            )
        )
    if shares.max() < 1 and abs(shares.sum() - 1) > 0.005 * len(shares):  # More than rounding would explain.
        as_probabilities(shares, "expected")  # Says what they add up to.
    return counts, shares / shares.sum()
