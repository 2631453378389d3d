"""The centre, spread and shape of a column, or of each column of a table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_number
from chalkwork.io.exact import typed_array
from chalkwork.language import _
from chalkwork.stats.results import Shown
from chalkwork.stats.summaries.equations import MOST_TERMS
from chalkwork.stats.summaries.gaps import Missing, gaps_in
from chalkwork.stats.summaries.moments import moments
from chalkwork.stats.summaries.pieces import Piece, column_parts, cuts, each, frequent, order_statistics

_MOST_COUNTS = 30


@dataclass(frozen=True, eq=False)
class Description(Shown):
    """``sd`` divides by n − 1; ``skewness`` and the excess ``kurtosis`` by n. Labels have NaN.

    ``counts`` has the 30 most frequent labels, or repeated numbers. If nothing repeats, there is no mode.
    ``modes`` is None for data outside memory in which no value is frequent enough to be counted.
    """

    name: str
    is_numeric: bool
    mean: float
    sd: float
    variance: float
    standard_error: float
    skewness: float
    kurtosis: float
    autocorrelation: float
    minimum: float
    median: float
    maximum: float
    quantiles: dict[float, float]
    modes: list[Any] | None
    counts: dict[Any, int]
    _neighbours: np.ndarray = field(repr=False)  # the two sorted values that each quantile lies between
    _histogram: tuple[np.ndarray, np.ndarray] = field(repr=False)  # its edges, and the counts up to each
    _head: list[float] = field(repr=False)
    _steps, _drawn = "steps.column", "column"


@dataclass(frozen=True, eq=False)
class TableDescription(Shown):
    """Each column counts all the values that it has, so no row is dropped."""

    descriptions: dict[str, Description]
    missing: Missing
    _steps, _drawn = "steps.table", "table"

    def __getitem__(self, name: str) -> Description:
        return self.descriptions[str(name)]

    @property
    def table(self) -> Any:
        """A pandas frame with a row for each column of numbers."""
        from pandas import DataFrame

        names = ["n_used", "n_dropped", "mean", "sd", "skewness", "kurtosis", "minimum", "median", "maximum"]
        rows = {
            one.name: [getattr(one, name) for name in names]
            for one in self.descriptions.values()
            if one.is_numeric
        }
        return DataFrame.from_dict(rows, orient="index", columns=names)

    @property
    def mean(self) -> Any:
        return self.table["mean"]

    @property
    def sd(self) -> Any:
        return self.table["sd"]


class _Survey(NamedTuple):
    name: str
    rows: int
    numbers: int
    labels: int
    span: tuple[float, float]
    head: list[float]

    def __add__(self, other: Any) -> "_Survey":
        span = min(self.span[0], other.span[0]), max(self.span[1], other.span[1])
        counts = self.rows + other.rows, self.numbers + other.numbers, self.labels + other.labels
        return _Survey(self.name, *counts, span, (self.head + other.head)[:MOST_TERMS])


def _survey(piece: Piece) -> _Survey:
    column, x = piece.column, piece.ordered
    labels = 0 if column.levels is None else int(np.count_nonzero(~column.gaps))
    span = (float(x[0]), float(x[-1])) if len(x) else (math.inf, -math.inf)
    head = column.values[~column.gaps].tolist() if 0 < len(x) <= MOST_TERMS else []
    return _Survey(column.name, len(column.values), len(x), labels, span, head)


def describe(x: Any, quantiles: Any = ()) -> Any:
    """A `Description` of a column, or a `TableDescription` of a frame, a dict of columns or a matrix.

    The quartiles are always given, beside any other ``quantiles``. Dask's data and mapped files stay where
    they are.
    """
    x = typed_array(x, "x", 1) if isinstance(x, str) else x
    asked = typed_array(quantiles, "quantiles", 1)
    shares = np.array(sorted({0.25, 0.5, 0.75, *(as_number(q, "quantiles", 0, 1) for q in asked)}))
    parts = column_parts(x)
    surveys = parts.sum(each, _survey)
    if mixed := [one.name for one in surveys if one.numbers and one.labels]:
        raise InputError(
            _("Column “{column}” holds both numbers and words: mend its cells.", column=mixed[0])
        )
    sizes = [one.numbers for one in surveys]
    spans = [one.span if one.numbers else (0.0, 0.0) for one in surveys]
    places = [shares * (n - 1) if n else np.empty(0) for n in sizes]
    found = order_statistics(
        parts, [np.append(np.floor(at), np.ceil(at)).astype(np.int64) for at in places], spans
    )
    figures = moments(
        parts, sizes, [float(own[shares.searchsorted(0.5)]) if len(own) else 0.0 for own in found], spans
    )
    edges = [_bins(n, *span) for n, span in zip(sizes, spans, strict=True)]
    histograms = zip(edges, (own.counts for own in parts.sum(each, cuts, edges)), strict=True)
    tallies = frequent(parts, [one.numbers + one.labels for one in surveys])
    described = [
        _description(shares, *column)
        for column in zip(surveys, places, found, figures, histograms, tallies, strict=True)
    ]
    is_table = isinstance(x, Mapping) or len(getattr(x, "shape", ())) > 1 or len(described) > 1
    if not is_table:
        return described[0]
    names, rows = [one.name for one in surveys], surveys[0].rows
    return TableDescription(rows, 0, dict(zip(names, described, strict=True)), gaps_in(parts, names, rows))


def _bins(n: int, low: float, high: float) -> np.ndarray:
    """By Rice's rule; or if that is about as many, one for each whole number."""
    count = min(int(2 * n ** (1 / 3)) + 1, 60)
    if low % 1 == high % 1 == 0 and high - low <= 2 * count and max(-low, high) < 1e15:
        return low - 0.5 + np.arange(high - low + 2)
    steps = np.arange(count + 1) / count
    return np.append(np.nextafter(low, -np.inf), (low * (1 - steps) + high * steps)[1:])


def _description(
    shares: Any, survey: _Survey, places: Any, found: Any, figures: Any, histogram: Any, tally: Any
) -> Description:
    n, (values, counts, is_known) = survey.numbers + survey.labels, tally
    below, above = neighbours = found.reshape(2, -1)
    quantiles = dict(zip(shares.tolist(), (below + places % 1 * (above - below)).tolist(), strict=False))
    low, high = survey.span if survey.numbers else (math.nan, math.nan)
    most = np.argsort(-counts, kind="stable")[:_MOST_COUNTS]
    most = most if survey.labels else most[counts[most] > 1]
    return Description(
        n,
        survey.rows - n,
        survey.name,
        not survey.labels,
        **figures,
        minimum=low,
        median=quantiles.get(0.5, math.nan),
        maximum=high,
        quantiles=quantiles,
        modes=values[counts == counts.max(initial=2)].tolist() if is_known else None,
        counts=dict(zip(values[most].tolist(), counts[most].tolist(), strict=True)),
        _neighbours=neighbours,
        _histogram=histogram,
        _head=survey.head,
    )
