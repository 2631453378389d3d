"""Correlation with sets of columns: partial, multiple and canonical. Each is an angle between their spans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import svd

from chalkwork.engine.blas import serial_blas
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.io.columns import Column, as_columns, names_of
from chalkwork.language import _
from chalkwork.stats.association.inference import Correlation, infer, multiple_interval, tidied
from chalkwork.stats.association.kinds import as_scale, need_rows, usable
from chalkwork.stats.association.pair import Pair, as_method, pair_result
from chalkwork.stats.association.pairwise import unit
from chalkwork.stats.linear.design import Survey
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance.ranking import rank
from chalkwork.stats.tails import Null
from chalkwork.working.later import later

Names = str | Sequence[Any]
_MOST_LEVELS = 300
_NOTHING_LEFT = 1e-10  # of a column of length 1


class Span(NamedTuple):
    names: list[str]
    units: np.ndarray  # (columns, rows), each centred and of length 1; labels are indicators
    basis: np.ndarray  # (rank, rows), orthonormal
    weights: np.ndarray  # (rank, columns): basis = weights @ units


def _span(columns: Sequence[Column]) -> Span:
    for column in columns:
        what = _("The number of labels in “{name}”", name=column.name)
        as_count(len(column.levels or ()), what, 0, _MOST_LEVELS)
    design = Survey.of(columns).design()
    units = design.matrix(columns).T[1:]
    units -= units.mean(axis=1, keepdims=True)
    units /= np.sqrt(np.vecdot(units, units))[:, None]
    if units.shape[1] > 1000:  # A tall SVD is slow, and columns that are far from collinear need none.
        squares, turn = np.linalg.eigh(units @ units.T)
        if squares[0] > 1e-3:
            weights = (turn / np.sqrt(squares)).T
            return Span(design.names[1:], units, weights @ units, weights)
    basis, sizes, turn = svd(units.T, full_matrices=False, check_finite=False)
    # A column is only as exact as a double of its size, which may be far more than its spread.
    blur = 2 + float((abs(design.frame[0]) / design.frame[1]).max())
    kept = int((sizes > min(max(_NOTHING_LEFT, 1e-14 * blur), 1e-3)).sum())
    return Span(design.names[1:], units, basis.T[:kept], turn[:kept] / sizes[:kept, None])


def _read(frame: Any, *sets: Names) -> tuple[list[list[Column]], int]:
    named = list(map(names_of, sets))
    every = [name for names in named for name in names]
    if not all(named):
        raise InputError(_("Each set of columns needs at least one name."))
    if len(set(every)) < len(every):
        twice = max(every, key=every.count)
        raise InputError(_("Column “{name}” is named twice: give it one part.", name=twice))
    columns, dropped = usable(as_columns(frame, every))
    return [[columns[every.index(name)] for name in names] for names in named], dropped


@serial_blas()  # Its threads stall on these thin products when a core is busy.
def partial_correlation(
    frame: Any,
    x: str,
    y: str,
    given: Names,
    method: str = "pearson",
    *,
    alternative: str = "two-sided",
    confidence: float = 0.95,
) -> Correlation:
    """Of what is left of ``x`` and ``y`` after a linear fit on ``given``. With spearman, on their ranks."""
    method, confidence = as_method(method, ("pearson", "spearman")), as_confidence(confidence)
    ((first,), (second,), fixed), dropped = _read(frame, [x], [y], given)
    scores = [as_scale(column, method) for column in (first, second)]
    if method == "spearman":
        scores = [rank(values).ranks for values in scores]
        fixed = [Column(c.name, rank(c.values).ranks) if c.levels is None or c.ordered else c for c in fixed]
    span, n = _span(fixed), len(first.values)
    need_rows(n, len(span.basis) + 3)
    units = np.array([unit(values) for values in scores])
    left = units - units @ span.basis.T @ span.basis
    lengths = np.sqrt(np.vecdot(left, left))
    if lengths.min() < _NOTHING_LEFT:
        raise InputError(
            _(
                "The columns held fixed give “{name}” exactly, so nothing of it is left to correlate: hold "
                "fewer fixed.",
                name=(first, second)[lengths.argmin()].name,
            )
        )
    r = tidied(left[0] @ left[1] / lengths.prod())
    test = infer(method, r, n - len(span.basis), confidence, None, alternative)
    pair = Pair(
        [first.copied(), second.copied(), *fixed], left * math.sqrt(n - 1), float(r), test, (units, span)
    )
    return pair_result(pair, f"partial_{method}", confidence, dropped)


@dataclass(frozen=True, eq=False)
class MultipleCorrelation(Correlation):
    r_squared: float
    adjusted_r_squared: float


def multiple_correlation(
    frame: Any, response: str, predictors: Names, *, confidence: float = 0.95
) -> MultipleCorrelation:
    """R: the correlation of ``response`` with its best linear prediction from ``predictors``."""
    (first, rest), dropped = _read(frame, [response], predictors)
    return multiple([*first, *rest], as_confidence(confidence), dropped)


@serial_blas()
def multiple(columns: Sequence[Column], confidence: float, dropped: int) -> MultipleCorrelation:
    y, span = unit(as_scale(columns[0], "pearson")), _span(columns[1:])
    k, n = span.basis.shape
    need_rows(n, k + 2)
    parts = span.basis @ y
    fitted = parts @ span.basis
    R = float(tidied(math.sqrt(parts @ parts)))
    left = float(np.square(y - fitted).sum()) if R < 1 else 0.0
    F = R * R / k / (left / (n - k - 1)) if left else math.inf
    df, effect = (k, n - k - 1), Effect("multiple", R, *multiple_interval(R, k, n, confidence), confidence)
    return MultipleCorrelation(
        *(R, n, dropped, F, df, float(Null("F", df).p_value(F)), "multiple", effect, False),
        r_squared=R * R,
        adjusted_r_squared=1 - left * (n - 1) / df[1],
        _picture=later(
            "stats.association.pictures.multiple_picture", [c.copied() for c in columns[:3]], fitted
        ),
    )._shown("set_steps.multiple", columns, span, y, left)


class Root(NamedTuple):
    """A canonical correlation, with the test that it and all after it are 0."""

    value: float
    low: float
    high: float
    wilks_lambda: float
    F: float
    df1: int
    df2: float
    p_value: float


@dataclass(frozen=True, eq=False)
class CanonicalCorrelation(Correlation):
    """``value`` is the first. Weights are for standardised columns; frames have a column for each pair."""

    correlations: np.ndarray
    table: Any
    x_weights: Any
    y_weights: Any
    x_loadings: Any
    y_loadings: Any


@serial_blas()
def canonical_correlation(
    frame: Any, x: Names, y: Names, *, confidence: float = 0.95
) -> CanonicalCorrelation:
    """The weighted sums of the columns ``x`` and of the columns ``y`` that go together most closely."""
    import pandas as pd

    (sets, dropped), confidence = _read(frame, x, y), as_confidence(confidence)
    spans = a, b = _span(sets[0]), _span(sets[1])
    (p, n), q = a.basis.shape, len(b.basis)
    need_rows(n, p + q + 2)
    left, cosines, right = np.linalg.svd(a.basis @ b.basis.T, full_matrices=False)
    cosines, turns = tidied(cosines), (left.T, right)
    loadings = [np.linalg.pinv(span.weights) @ turn.T for turn, span in zip(turns, spans, strict=True)]
    signs = np.sign(loadings[0][np.abs(loadings[0]).argmax(axis=0), np.arange(len(cosines))])
    weights = [span.weights.T @ turn.T for turn, span in zip(turns, spans, strict=True)]
    roots = [_root(cosines, place, p, q, n, confidence) for place in range(len(cosines))]
    numbers = pd.RangeIndex(1, len(roots) + 1)
    frames = {
        f"{side}_{what}": pd.DataFrame(matrix * signs, span.names, numbers)
        for what, matrices in (("weights", weights), ("loadings", loadings))
        for side, matrix, span in zip("xy", matrices, spans, strict=True)
    }
    value, low, high, _wilks, F, *df, p_value = roots[0]
    effect = Effect("canonical", value, low, high, confidence)
    return CanonicalCorrelation(
        *(value, n, dropped, F, tuple(df), p_value, "canonical", effect, False),
        correlations=cosines,
        table=pd.DataFrame(roots, numbers),
        **frames,
        _picture=later("stats.association.pictures.canonical_picture", spans, frames),
    )._shown("set_steps.canonical", sets, spans, roots)


def rao_power(p: int, q: int) -> float:
    return math.sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * q > 2 else 1.0


def _root(cosines: np.ndarray, place: int, p: int, q: int, n: int, confidence: float) -> Root:
    """Wilks' lambda by Rao's F. The interval is a multiple correlation's, for as many free weights."""
    power, df1 = rao_power(p - place, q - place), (p - place) * (q - place)
    df2 = (n - (p + q + 3) / 2) * power - df1 / 2 + 1
    with np.errstate(divide="ignore", over="ignore"):
        log = np.log1p(-(cosines[place:] ** 2)).sum()
        F = float(np.expm1(-log / power) * df2 / df1)
    value, p_value = float(cosines[place]), float(Null("F", (df1, df2)).p_value(F))
    low, high = multiple_interval(value, p + q - 2 * place - 1, n - place, confidence)
    return Root(value, low * (p_value < (1 - confidence) / 2), high, math.exp(log), F, df1, df2, p_value)
