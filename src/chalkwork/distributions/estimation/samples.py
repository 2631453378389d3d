"""A column of numbers without its gaps, and the sums that estimates are made of."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from numbers import Rational
from operator import mul
from typing import Any, NoReturn

import numpy as np
from scipy.linalg import blas

from chalkwork.distributions.base import extremes
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix, as_weights
from chalkwork.io.exact import as_fraction, typed_rows
from chalkwork.language import Message, _

MOST_EXACT = 10_000
_MOST_LISTED = 16  # Below this, Python's arithmetic is quicker than NumPy's calls.
_BLOCK = 8192  # Stays in the nearest caches, and on one thread of BLAS.
_ONES = np.ones(1024)
MOST_COPIED = 100_000
LARGEST = 1e140  # Squares of such values, and of their inverses, still fit in a double.
SIZES = _("values must be finite, and the largest from 1e-140 to 1e140 in size: rescale them")
_GAPS = {"", "na", "n/a", "nan", "null"}


class Sample(ABC):
    """``n`` is the total weight. ``rows`` are the values' places in the input, if any were left out."""

    exact = False
    name = "x"
    missing = 0
    rows: np.ndarray | None = None
    values: Any
    weights: Any
    n: Any
    low: Any
    high: Any

    @abstractmethod
    def add(self, term: Callable[[Any], Any]) -> float:
        """The weighted sum of a term, which must take a float or an array."""

    @abstractmethod
    def total(self) -> Any: ...

    @abstractmethod
    def scatter(self, centre: Any) -> Any:
        """The sum of squares about ``centre``."""

    def over(self, function: Callable[["Sample"], Any]) -> Any:
        """The sum of ``function`` over the sample's parts. In memory it is one part."""
        return function(self)

    def log_sum(self, scale: float) -> float:
        """Of the values times ``scale``."""
        return self.add(lambda x: np.log(x * scale))

    def mean(self) -> Any:
        return self.total() / self.n if self.exact or self.low < self.high else self.low

    def floats(self) -> np.ndarray:
        return np.asarray(self.values, dtype=float)

    def float_weights(self) -> np.ndarray | None:
        return None if self.weights is None else np.asarray(self.weights, dtype=float)

    def is_whole(self) -> bool:
        return self.add(lambda x: x != np.floor(x)) == 0

    def mapped(self, function: Callable[[Any], Any]) -> "Sample":
        return Bulk(function(self.floats()), self.float_weights())

    def rounded(self) -> "Sample":
        """The same values as doubles."""
        sample = Bulk(self.floats(), self.float_weights())
        sample.name, sample.missing, sample.rows = self.name, self.missing, self.rows
        return sample

    def tallied(self) -> "Sample":
        """Each distinct value once, with its total weight."""
        values, weights = self.floats(), self.float_weights()
        if weights is None:
            distinct, counts = np.unique(values, return_counts=True)
            return Bulk(distinct, counts.astype(float))
        distinct, places = np.unique(values, return_inverse=True)
        return Bulk(distinct, np.bincount(places, weights))

    def refuse(self, outside: Callable[[np.ndarray], np.ndarray], need: Message) -> NoReturn:
        place = int(outside(self.floats()).argmax())
        row = place if self.rows is None else int(self.rows[place])
        refuse_value(row, self.name, f"{float(self.values[place]):.15g}", need)


class Listed(Sample):
    """Python's own numbers: a few floats, or integers and fractions, whose sums are exact."""

    def __init__(self, values: list[Any], weights: list[Any] | None, exact: bool) -> None:
        self.values, self.weights, self.exact = values, weights, exact
        self.n = len(values) if weights is None else sum(weights)
        self.low, self.high = min(values), max(values)

    def _sum(self, terms: Any) -> Any:
        return sum(terms if self.weights is None else map(mul, self.weights, terms))

    def add(self, term: Callable[[Any], Any]) -> float:
        return float(self._sum(map(term, map(float, self.values))))

    def total(self) -> Any:
        return Fraction(self._sum(self.values)) if self.exact else self._sum(self.values)

    def scatter(self, centre: Any) -> Any:
        if self.exact:  # Nothing is rounded, and integers multiply far quicker than fractions.
            return self._sum([x * x for x in self.values]) - centre * (2 * self.total() - self.n * centre)
        return self._sum([(x - centre) * (x - centre) for x in self.values])

    def is_whole(self) -> bool:
        return not any(x % 1 for x in self.values)

    def mapped(self, function: Callable[[Any], Any]) -> Sample:
        weights = self.weights and list(map(float, self.weights))
        return Listed([float(function(float(x))) for x in self.values], weights, False)


class Bulk(Sample):
    def __init__(self, values: np.ndarray, weights: np.ndarray | None) -> None:
        self.values, self.weights = values, weights
        self.n = len(values) if weights is None else float(weights.sum())
        self.low, self.high = extremes(values)

    def add(self, term: Callable[[Any], Any]) -> float:
        sums = []
        for start in range(0, len(self.values), 4 * _BLOCK):
            block = slice(start, start + 4 * _BLOCK)
            terms = term(self.values[block])
            sums.append(np.add.reduce(terms if self.weights is None else terms * self.weights[block]))
        return float(sum(sums))

    def log_sum(self, scale: float) -> float:
        """One logarithm serves a product of sixteen values, if that can neither overflow nor vanish."""
        if (
            self.weights is not None
            or self.n < _BLOCK
            or not 1e-18 < self.low * scale <= self.high * scale < 1e18
        ):
            return super().log_sum(scale)
        whole = len(self.values) // 16 * 16
        logs = np.log(self.values[whole:] * scale).sum()
        for start in range(0, whole, 8 * _BLOCK):
            block = self.values[start : min(start + 8 * _BLOCK, whole)] * scale
            logs += np.log(block.reshape(16, -1).prod(axis=0)).sum()
        return float(logs)

    def total(self) -> float:
        """Products with ones are quicker than NumPy's sum, at any length."""
        if self.weights is not None:
            return self.add(lambda x: x)
        whole = (len(self.values) - 1) // len(_ONES) * len(_ONES)
        last = blas.ddot(self.values[whole:], _ONES)
        return (
            last + float(np.vecdot(self.values[:whole].reshape(-1, len(_ONES)), _ONES).sum())
            if whole
            else last
        )

    def scatter(self, centre: Any) -> float:
        if self.weights is not None:
            return self.add(lambda x: (x - centre) ** 2)
        scatter = 0.0
        for start in range(0, len(self.values), _BLOCK):
            gaps = self.values[start : start + _BLOCK] - centre
            scatter += blas.ddot(gaps, gaps)
        return scatter


def refuse_value(row: int, column: str, value: Any, need: Message) -> NoReturn:
    raise InputError(
        _(
            "Row {row} of “{column}” is {value}, but {need}.",
            row=row + 1,
            column=column,
            value=value,
            need=need,
        )
    )


def is_gap(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.strip().lower() in _GAPS
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def typed_values(text: str) -> list[str]:
    return [cell for row in typed_rows(text) for cell in row]


def exact_cells(given: Any, name: str) -> np.ndarray | None:
    """Integers, fractions and text as exact numbers, with NaN in the gaps. None if there are any floats."""
    if not isinstance(given, list | tuple) and getattr(np.asarray(given).dtype, "kind", "") not in "iubOU":
        return None
    if np.ndim(cells := np.asarray(given, dtype=object)) == 0 or cells.size > MOST_EXACT:
        return None
    if not all(isinstance(cell, str | Rational) or is_gap(cell) for cell in cells.flat):
        return None
    numbers: list[Any] = [
        cell if type(cell) is int else math.nan if is_gap(cell) else as_fraction(cell, name)
        for cell in cells.flat
    ]
    if any(abs(number) > 10**300 for number in numbers):
        raise InputError(_("{name} must hold finite numbers only, in rows of equal length.", name=name))
    return np.array(numbers, dtype=object).reshape(cells.shape)


def read_weights(weights: Any, count: int, exact: bool) -> np.ndarray | None:
    """As fractions, if they can be and ``exact`` asks for it."""
    if weights is None:
        return None
    weights = typed_values(weights) if isinstance(weights, str) else weights
    try:
        floats = as_weights(weights, count)
    except InputError as error:
        slots = {**error.message.slots, "name": "weights"}
        raise type(error)(error.message._replace(slots=slots)) from None
    return floats if not exact or (cells := exact_cells(weights, "weights")) is None else cells


def kept_rows(gaps: np.ndarray, weights: np.ndarray | None, name: str) -> np.ndarray:
    rows = np.flatnonzero(~gaps if weights is None else ~gaps & (weights > 0))
    if not len(rows):
        raise InputError(_("“{column}” has no values to estimate from.", column=name))
    return rows


def read_sample(x: Any, weights: Any = None, keep: bool = True) -> Sample:
    """Without ``keep``, the caller will take its sums at once, so a long array need not be copied."""
    if type(x) is np.ndarray and x.size <= _MOST_LISTED:
        x = x.tolist()
    elif type(x) is np.ndarray and x.ndim == 1 and x.dtype.kind == "f" and weights is None:
        bulk = Bulk(_own(x, keep), None)
        return bulk if _usable(bulk) else _without_gaps(bulk.values, None, "x")
    if type(x) is list and weights is None and len(x) <= _MOST_LISTED:
        kinds = set(map(type, x))
        if (exact := kinds == {int}) or (kinds == {float} and not math.isnan(sum(x))):
            sample = Listed(x[:], None, exact)
            if _usable(sample):
                return sample
    if isinstance(x, Sample):
        return x
    x = typed_values(x) if isinstance(x, str) else [x] if np.isscalar(x) else x
    cells, names = as_matrix(x, labels=True, name="x")
    name = only_column(cells, names)
    if (values := exact_cells(cells[:, 0], name)) is None:
        numbers = cells if cells.dtype.kind in "fiub" else as_matrix(x, name="x").cells
        values = _own(numbers[:, 0], keep)
    return _without_gaps(values, read_weights(weights, len(values), values.dtype == object), name)


def only_column(cells: np.ndarray, names: list[str] | None) -> str:
    if cells.shape[1] > 1:
        raise InputError(_("This family takes one column, and x has {count}.", count=cells.shape[1]))
    return names[0] if names else "x"


def _own(column: np.ndarray, keep: bool) -> np.ndarray:
    return column.astype(float, "C", copy=keep or len(column) <= MOST_COPIED)


def _usable(sample: Sample) -> bool:
    largest = max(-sample.low, sample.high)
    return bool(1 / LARGEST <= largest <= LARGEST or largest == 0)


def _without_gaps(values: np.ndarray, weights: np.ndarray | None, name: str) -> Sample:
    exact = values.dtype == object and (weights is None or weights.dtype == object)
    values = values if exact else np.asarray(values, dtype=float)
    sample: Sample
    # The least value is NaN if any is, so clean data is not searched for gaps.
    if exact or weights is not None or math.isnan((sample := Bulk(values, None)).low):
        gaps = values != values
        rows = kept_rows(gaps, weights, name)
        weights = None if weights is None else weights[rows]
        if exact:
            sample = Listed(values[rows].tolist(), None if weights is None else weights.tolist(), True)
        else:
            sample = Bulk(values[rows], weights)
        sample.rows, sample.missing = rows, int(gaps.sum())
    sample.name = name
    if not _usable(sample):
        largest = float(max(-sample.low, sample.high))
        sample.refuse(lambda x: abs(x) == largest, SIZES)
    return sample
