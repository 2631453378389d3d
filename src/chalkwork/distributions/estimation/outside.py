"""Samples outside memory. Sums run over the parts, and a few values are kept to show and to start from."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from pandas import isna

from chalkwork.distributions.estimation.rows import Rows, Tally, plain_total, read_rows, read_tally
from chalkwork.distributions.estimation.samples import MOST_COPIED, Bulk, Sample, read_sample
from chalkwork.engine.parts import Parts, row_parts
from chalkwork.io.labels import sorted_labels
from chalkwork.language import Message

_FIRST = 5  # The working writes out the first few terms of each sum.


def _blank(part: Any) -> np.ndarray:
    return np.asarray(np.reshape(np.asarray(isna(part.X)), (len(part.X), -1)).all(axis=1))


def _counts(part: Any) -> bool:
    return bool((~_blank(part) & (part.weights is None or np.asarray(part.weights) != 0)).any())


def _read(x: Any, weights: Any, read: Callable[[Any, Any], Any]) -> tuple[Parts[Any], int]:
    """The parts that have values, each read as if it were the whole; and how many rows are missing."""
    parts = row_parts(x, None, weights)
    missing = parts.sum(lambda part: int(_blank(part).sum()))
    return parts.where(_counts).map(lambda part: read(part.X, part.weights)), missing


def _doubles(x: Any) -> Any:
    """A short part of whole numbers would be taken as exact."""
    kinds = [x.dtype] if hasattr(x, "dtype") else x.dtypes
    return x.astype(float) if all(kind.kind in "iub" for kind in kinds) else x


def _shown(parts: Parts[Any]) -> tuple[np.ndarray, np.ndarray | None]:
    """The values and weights of evenly spaced rows, and of each part's first few."""
    stride = parts.sum(lambda part: len(part.values)) // MOST_COPIED + 1

    def some(part: Any) -> tuple[np.ndarray, np.ndarray | None]:
        count = len(part.values)
        rows = np.union1d(np.arange(min(count, _FIRST)), np.arange(0, count, stride))
        return part.values[rows], None if part.weights is None else part.weights[rows]

    values, weights = zip(*parts.collect(some), strict=True)
    return np.concatenate(values), None if weights[0] is None else np.concatenate(weights)


class Spread(Sample):
    def __init__(self, parts: Parts[Sample]) -> None:
        self._parts = parts
        sizes, lows, highs, names = zip(*parts.collect(lambda s: (s.n, s.low, s.high, s.name)), strict=True)
        self.n, self.low, self.high, self.name = sum(sizes), min(lows), max(highs), names[0]

    def over(self, function: Callable[[Sample], Any]) -> Any:
        return self._parts.sum(function)

    def add(self, term: Callable[[Any], Any]) -> float:
        return self.over(lambda part: part.add(term))

    def total(self) -> float:
        return self.over(lambda part: part.total())

    def scatter(self, centre: Any) -> float:
        return self.over(lambda part: part.scatter(centre))

    def mapped(self, function: Callable[[Any], Any]) -> Sample:
        return Spread(self._parts.map(Sample.mapped, function))

    def tallied(self) -> Sample:
        tallies = self._parts.collect(Sample.tallied)
        return Bulk(
            *(np.concatenate([getattr(one, name) for one in tallies]) for name in ("values", "weights"))
        ).tallied()

    def refuse(self, outside: Callable[[np.ndarray], np.ndarray], need: Message) -> NoReturn:
        self._parts.where(lambda part: outside(part.values).any()).first(Sample.refuse, outside, need)

    @cached_property
    def _few(self) -> tuple[np.ndarray, np.ndarray | None]:
        return _shown(self._parts)

    values = property(lambda self: self._few[0])
    weights = property(lambda self: self._few[1])


def sample_in_parts(x: Any, weights: Any) -> Sample:
    parts, missing = _read(x, weights, lambda x, weights: read_sample(_doubles(x), weights).rounded())
    sample = Spread(parts)
    sample.missing = missing
    return sample


def rows_in_parts(x: Any, weights: Any) -> Rows:
    parts, missing = _read(x, weights, lambda x, weights: read_rows(_doubles(x), weights, flat_is_row=False))
    (values, weights), n = _shown(parts), plain_total(parts.sum(lambda rows: rows.n))
    columns = parts.first(lambda rows: rows.columns)
    return Rows(values, values, weights, n, columns, np.arange(len(values)), missing, False, False, parts)


def tally_of_parts(x: Any, weights: Any) -> Tally:
    parts, missing = _read(x, weights, read_tally)
    tallies, counts = parts.collect(lambda tally: tally), Counter[Any]()
    for tally in tallies:
        counts.update(dict(zip(tally.columns, tally.counts, strict=True)))
    symbols, exact = sorted_labels(list(counts)), all(tally.exact for tally in tallies)
    totals = np.array([counts[symbol] for symbol in symbols], object if exact else float)
    return Tally(symbols, totals, plain_total(totals.sum()), tallies[0].name, missing, exact)
