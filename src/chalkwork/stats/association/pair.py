"""The correlation of two columns."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice
from chalkwork.io.columns import Column
from chalkwork.language import _
from chalkwork.stats.association.exact import counted_p_value
from chalkwork.stats.association.inference import Correlation, Inference, infer, tidied
from chalkwork.stats.association.kinds import as_scale, kind_of, suited, usable
from chalkwork.stats.association.pairwise import pearson, rank_scores, sorted_columns, tie_sums
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance.ranking import rank
from chalkwork.stats.significance.samples import read_column
from chalkwork.stats.tails import ALTERNATIVES
from chalkwork.working.later import later

METHODS = ("auto", "pearson", "spearman", "kendall", "point_biserial", "biserial", "phi", "cramers_v")


class Pair(NamedTuple):
    """What was computed, for the working and the picture."""

    columns: list[Column]
    scores: np.ndarray  # what was correlated: values, ranks or residuals
    r: float
    inference: Inference
    extras: Any = None  # Kendall's C − D and ties; a partial correlation's columns and the span held fixed


def correlation(
    x: Any, y: Any, method: str = "auto", *, alternative: str = "two-sided", confidence: float = 0.95
) -> Correlation:
    """How closely two columns go together, on the rows that have both.

    ``method`` is pearson, spearman, kendall (tau-b), point_biserial, biserial, phi or cramers_v; auto
    chooses by the columns' kinds.
    """
    columns = read_column(x, "x", "auto"), read_column(y, "y", "auto")
    return correlate(*columns, as_method(method, METHODS), as_confidence(confidence), alternative)


def as_method(method: Any, choices: tuple[str, ...]) -> str:
    return as_choice(str(method).lower().replace("-", "_"), "method", choices)


def correlate(
    x: Column, y: Column, method: str, confidence: float, alternative: str = "two-sided"
) -> Correlation:
    columns, dropped = usable([x, y])
    if method != "auto":
        return _by_method(columns, method, confidence, dropped, alternative)
    kinds = [kind_of(column) for column in columns]
    result = _by_method(columns, suited(*kinds), confidence, dropped, alternative)
    steps = later("stats.association.words.with_choice", result._working, columns, kinds, result.method)
    return replace(result, _working=steps)


def _by_method(
    columns: list[Column], method: str, confidence: float, dropped: int, alternative: str
) -> Correlation:
    if as_choice(alternative, "alternative", ALTERNATIVES) != "two-sided" and method in (
        "cramers_v",
        "multiple",
    ):
        raise InputError(_("Labels in no order give a coefficient with no sign, so its test has no sides."))
    if method in ("phi", "cramers_v"):
        from chalkwork.stats.association.tables import table_correlation

        return table_correlation(columns, method, confidence, dropped, alternative)
    if method == "multiple":
        from chalkwork.stats.association.sets import multiple

        return multiple(sorted(columns, key=lambda column: column.levels is not None), confidence, dropped)
    if "biserial" in method:
        columns = _groups_first(columns)
    scores, ties, extras = np.array([as_scale(column, method) for column in columns]), None, None
    # The working must not see later changes to the caller's arrays.
    columns = [c if c.levels else Column(c.name, own) for c, own in zip(columns, scores, strict=True)]
    if method == "kendall":
        (r,), (score,), (ties,) = rank_scores(sorted_columns(scores), np.array([[0, 1]]), method)
        extras = score, ties
    else:
        if method == "spearman":
            ranks, repeats = zip(*map(rank, scores), strict=True)
            scores, ties = np.array(ranks), np.array([tie_sums(one) for one in repeats])
        r = pearson(scores)
    test = infer(method, r := tidied(r), len(scores[0]), confidence, ties, alternative)
    exact = counted_p_value(method, r, scores[0], scores[1], alternative)
    return pair_result(Pair(columns, scores, float(r), test, extras), method, confidence, dropped, exact)


def pair_result(
    pair: Pair, method: str, confidence: float, dropped: int, exact: float | None = None
) -> Correlation:
    test, x = pair.inference, pair.scores[0]
    factor = biserial_factor(float(np.mean(x == x.max()))) if method == "biserial" else 1.0
    value = pair.r * factor
    bound = max(1.0, abs(value))
    low, high = (min(max(float(end) * factor, -bound), bound) for end in (test.low, test.high))
    df = int(test.null.df[0]) if test.null.df and exact is None else None
    p_value = float(test.p_value) if exact is None else exact
    return Correlation(
        *(value, len(x), dropped, float(test.statistic), df, p_value, method),
        *(Effect(method, value, low, high, confidence), exact is not None),
        alternative=test.alternative,
        _picture=later("stats.association.pictures.pair_picture", pair, method),
    )._shown("pair_steps.working", pair)


def biserial_factor(share: float) -> float:
    """By how much a correlation shrinks when a normal column is cut in two, with ``share`` above the cut."""
    return math.sqrt(2 * math.pi * share * (1 - share)) * math.exp(special.ndtri(share) ** 2 / 2)


def _groups_first(columns: list[Column]) -> list[Column]:
    for first, second in columns, columns[::-1]:
        if kind_of(first) == "binary":
            return [first, second]
    raise InputError(
        _(
            "A biserial correlation needs a column with just two values, and neither “{x}” nor “{y}” is one: "
            "choose the method auto.",
            x=columns[0].name,
            y=columns[1].name,
        )
    )
