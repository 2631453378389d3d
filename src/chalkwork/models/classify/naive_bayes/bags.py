"""Rows as bags of symbols: a message's words, a row of counts, or a label, which is a bag of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.chunks import even_bounds
from chalkwork.engine.kernel import kernel
from chalkwork.engine.parallel import map_reduce, parallel_map
from chalkwork.errors import InputError
from chalkwork.io.labels import sorted_labels
from chalkwork.language import _
from chalkwork.models.classify.generative.tally import Occurrences

_LOG_ZERO = -1e160  # So that 0 · log 0 is 0.
_ENTRIES_PER_PIECE = 2**18
_MOST_CODES = 256
_MOST_BITS = np.array(1e140).view(np.uint64)


class Bags(NamedTuple):
    """Row i holds each of ``places[bounds[i]:bounds[i + 1]]`` as many ``times``. A place may come twice."""

    bounds: np.ndarray
    places: np.ndarray
    times: np.ndarray
    symbols: Sequence[Any] | None  # None where the places are the columns of a matrix

    def pieces(self, entries: int) -> list[tuple[int, int]]:
        rows = len(self.bounds) - 1
        return list(pairwise(even_bounds(0, rows, rows * entries // (len(self.places) + 1) + 1)))


def counted_bags(X: Any, columns: Sequence[str] | None) -> Bags:
    """From a sparse or dense matrix of counts. A gap counts 0."""
    if hasattr(X, "tocsr"):
        X = X.tocsr()
        bounds, places, times = X.indptr, X.indices, X.data
    else:
        (n, d), times = X.shape, X.ravel()
        bounds, places = np.arange(n + 1) * d, np.tile(np.arange(d, dtype=np.int32), n)
    times = times if times.dtype in (np.int64, np.float64) else times.astype(float)
    if not _are_counts(times):
        if (bad := (times < 0) | (times >= 1e140)).any():
            at = int(bad.argmax())
            raise InputError(
                _(
                    "Row {row} of column “{column}” is {value}, but {need}.",
                    row=int(bounds.searchsorted(at, "right")),
                    column=columns[places[at]] if columns else f"x{places[at] + 1}",
                    value=times[at],
                    need=_("the multinomial family needs counts of 0 or more"),
                )
            )
        times = np.nan_to_num(times)
    return Bags(bounds, places, np.ascontiguousarray(times), None)


def _are_counts(cells: np.ndarray) -> bool:
    if cells.dtype == float:  # One pass does for two: as bits, a negative number or NaN is huge.
        return bool(cells.view(np.uint64).max(initial=0) < _MOST_BITS)
    return bool(cells.min(initial=0) >= 0 and (cells.dtype.kind != "f" or np.isfinite(cells.max())))


@kernel
def add_counts(
    bounds: np.ndarray,
    places: np.ndarray,
    times: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    for row in range(len(codes)):
        if codes[row] >= 0:
            own, weight = counts[codes[row]], weights[row]
            for at in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
                own[np.uint64(places[at])] += weight * times[at]


@kernel
def add_logs(
    bounds: np.ndarray, places: np.ndarray, times: np.ndarray, logs: np.ndarray, first: int, out: np.ndarray
) -> None:
    """``logs`` has a row for each symbol and an even number of columns, which are summed two at a time."""
    for row in range(len(bounds) - 1):
        for j in range(0, logs.shape[1], 2):
            one, other = 0.0, 0.0
            for at in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
                place = np.uint64(places[at])
                one += times[at] * logs[place, j]
                other += times[at] * logs[place, j + 1]
            out[j, first + row] = one if one > 1e-30 * _LOG_ZERO else -np.inf
            out[j + 1, first + row] = other if other > 1e-30 * _LOG_ZERO else -np.inf


def occurrences(bags: Bags, width: int, codes: np.ndarray, weights: np.ndarray | None, k: int) -> Occurrences:
    shares = np.ones(len(codes)) if weights is None else weights

    def one(piece: tuple[int, int]) -> np.ndarray:
        (start, stop), counts = piece, np.zeros((k, width))
        add_counts(bags.bounds[start : stop + 1], *bags[1:3], codes[start:stop], shares[start:stop], counts)
        return counts

    counts = map_reduce(one, bags.pieces(max(4 * _ENTRIES_PER_PIECE, 8 * k * width)))
    if bags.symbols is None:
        return Occurrences(counts, None)
    seen = {bags.symbols[place]: place for place in np.flatnonzero(counts.any(axis=0)).tolist()}
    symbols = sorted(seen) if set(map(type, seen)) == {str} else sorted_labels(list(seen))
    return Occurrences(counts.take([seen[symbol] for symbol in symbols], axis=1), symbols)


@dataclass(frozen=True)
class Frequencies:
    """Each class's distribution over the symbols, with ``alpha`` added to every count."""

    seen: Occurrences
    alpha: float

    @cached_property
    def probabilities(self) -> np.ndarray:
        smoothed = self.seen.counts + self.alpha
        smoothed[~smoothed.any(axis=1)] = 1.0
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    @cached_property
    def _logs(self) -> np.ndarray:
        """As `add_logs` takes them. The last row, of zeros, is for a symbol that was never seen."""
        k, width = self.probabilities.shape
        logs = np.zeros((width + 1, k + k % 2))
        with np.errstate(divide="ignore"):
            logs[:width, :k] = np.maximum(np.log(self.probabilities), _LOG_ZERO).T
        return logs

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {symbol: place for place, symbol in enumerate(self.seen.symbols or ())}

    @cached_property
    def _places_by_text(self) -> dict[str, int]:
        return {str(symbol): place for symbol, place in self._places.items()}

    def known(self, symbols: Sequence[Any]) -> np.ndarray:
        """Each symbol's place here, or -1. The label 7 may be a number in one table, and text in another."""
        if symbols and self.seen.symbols and type(symbols[0]) is not type(self.seen.symbols[0]):
            by_text = self._places_by_text
            return np.array([self._places.get(one, by_text.get(str(one), -1)) for one in symbols])
        return np.fromiter(map(self._places.get, symbols, repeat(-1)), np.intp, len(symbols))

    def log_likelihoods(self, bags: Bags) -> np.ndarray:
        """A new matrix of (classes, rows)."""
        logs = self._logs if bags.symbols is None else self._logs.take(self.known(bags.symbols), axis=0)
        return _summed(bags, logs)[: len(self.seen.counts)]

    def of_matrix(self, cells: np.ndarray) -> np.ndarray | None:
        """The log likelihoods of a dense matrix, or None if it needs a closer look."""
        if not (self.alpha and _are_counts(cells)):
            return None
        return self._logs[:-1, : len(self.seen.counts)].T @ cells.astype(float, copy=False).T


def _summed(bags: Bags, logs: np.ndarray) -> np.ndarray:
    out = np.empty((logs.shape[1], len(bags.bounds) - 1))

    def one(piece: tuple[int, int]) -> None:
        add_logs(bags.bounds[piece[0] : piece[1] + 1], *bags[1:3], logs, piece[0], out)

    parallel_map(one, bags.pieces(_ENTRIES_PER_PIECE))
    return out


class Codes(NamedTuple):
    """Columns whose labels are all small whole numbers, which need no hashing."""

    logs: np.ndarray  # (columns, codes, classes)
    k: int

    @classmethod
    def of(cls, factors: Sequence[Frequencies]) -> "Codes | None":
        labels = [label for factor in factors for label in factor._places]
        if not labels or not all(isinstance(label, int) and 0 <= label < _MOST_CODES for label in labels):
            return None
        codes = range(max(labels) + 1)
        return cls(np.array([one._logs[one.known(codes)] for one in factors]), len(factors[0].seen.counts))

    def of_matrix(self, cells: np.ndarray) -> np.ndarray | None:
        """As `Frequencies.of_matrix`."""
        d, width, _k = self.logs.shape
        if not (cells.min() >= 0 and cells.max() < width):
            return None
        codes = cells.astype(np.intp, copy=False)
        if cells.dtype.kind == "f" and (codes != cells).any():
            return None
        places = (codes + np.arange(d) * width).ravel()
        bags = Bags(np.arange(len(cells) + 1) * d, places, np.ones(cells.size), None)
        return _summed(bags, self.logs.reshape(d * width, -1))[: self.k]
