"""Each part's columns, and the order statistics and modes that counting passes over them find."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.parallel import Sums, parallel_map
from chalkwork.engine.parts import Parts, Rows, row_parts
from chalkwork.errors import InputError
from chalkwork.io.columns import Column, as_columns, split_columns
from chalkwork.language import _
from chalkwork.stats.significance.ranking import tally

RAREST_MODE = 10_000  # Outside memory, only values that are more than one in so many can be counted.
_EDGES = 512
_TIMES = ("Date", "Time", "Period", "Duration")


class Piece:
    """A column's rows from ``start`` on."""

    def __init__(self, column: Column, start: int) -> None:
        self.column, self.start = column, start

    @cached_property
    def ordered(self) -> np.ndarray:
        """The numbers that are there. Labels have none."""
        values = np.sort(self.column.values if self.column.levels is None else np.empty(0))
        return values[: values.searchsorted(np.inf)]

    def tally(self) -> tuple[np.ndarray, np.ndarray]:
        if (levels := self.column.levels) is None:
            return tally(self.ordered)
        return np.array(levels, dtype=object), np.bincount(self.column.values + 1)[1:]


def column_parts(table: Any) -> Parts[list[Piece]]:
    return row_parts(table).map(_pieces)


def _pieces(rows: Rows) -> list[Piece]:
    if not (found := split_columns(rows.X)):
        raise InputError(_("{name} has no rows.", name="x"))
    for name, x in found.items():
        kind = getattr(x, "dtype", None)
        if getattr(kind, "kind", "") in ("m", "M") or type(kind).__name__.startswith(_TIMES):
            from pandas import Series

            found[name] = Series(np.asarray(x)).astype("string")  # Times are described as labels.
    return [Piece(column, rows.start) for column in as_columns(found)]


def each(pieces: Sequence[Piece], function: Any, *settings: Sequence[Any]) -> Sums:
    """``function`` of each column and its own settings."""
    jobs = list(zip(pieces, *settings, strict=True))
    spread = parallel_map if len(pieces[0].column.values) > 20_000 else map
    return Sums(spread(lambda job: function(*job), jobs))


class Cuts(NamedTuple):
    """At each edge: how many values are at most it, the greatest of those, and the least of the others."""

    counts: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def __add__(self, other: Any) -> "Cuts":
        return Cuts(*(join(a, b) for join, a, b in zip((np.add, np.fmax, np.fmin), self, other, strict=True)))


def cuts(piece: Piece, edges: np.ndarray) -> Cuts:
    values = piece.ordered if len(piece.ordered) else np.array([np.nan])
    counts = values.searchsorted(edges, "right")
    below, above = values.take(counts - 1, mode="clip"), values.take(counts, mode="clip")
    return Cuts(counts, np.where(below <= edges, below, np.nan), np.where(above > edges, above, np.nan))


def _edges(low: float, high: float) -> np.ndarray:
    """Even steps through the doubles from ``low`` to ``high``, so that any range is spent in eight passes."""
    first, last = (int(np.abs(end).view(np.int64)) * (1 if end > 0 else -1) for end in (low, high))
    keys = np.array([first + (last - first) * step // _EDGES for step in range(_EDGES + 1)])
    return np.abs(keys).view(float) * np.sign(keys)


def order_statistics(
    parts: Parts[list[Piece]], places: list[np.ndarray], spans: list[Any]
) -> list[np.ndarray]:
    """Each column's values at ``places`` in sorted order, from 0. ``spans`` are their least and greatest."""
    if parts.in_memory:
        return list(parts.sum(each, lambda piece, at: piece.ordered[at], places))
    brackets = [np.tile(span, (len(at), 1)) for at, span in zip(places, spans, strict=True)]
    while any((bracket[:, 0] < bracket[:, 1]).any() for bracket in brackets):
        grids = [np.unique([_edges(*ends) for ends in bracket if ends[0] < ends[1]]) for bracket in brackets]
        for at, bracket, found in zip(places, brackets, parts.sum(each, cuts, grids), strict=True):
            wide = bracket[:, 0] < bracket[:, 1]
            edge = found.counts.searchsorted(at[wide], "right")
            least = np.append(np.nan, found.above)[edge]
            bracket[wide] = np.column_stack([np.fmax(least, bracket[wide, 0]), found.below[edge]])
    return [bracket[:, 0] for bracket in brackets]


class Candidates(Counter):
    """Misra and Gries's counts, which keep every value that is more than one in `RAREST_MODE`."""

    def __add__(self, other: Any) -> "Candidates":
        both = Counter(self) + Counter(other)
        return _trimmed(np.array(list(both), dtype=object), np.array(list(both.values()), dtype=int))


def _trimmed(values: np.ndarray, counts: np.ndarray) -> Candidates:
    if len(counts) > RAREST_MODE:
        counts = counts - np.partition(counts, -RAREST_MODE - 1)[-RAREST_MODE - 1]
    return Candidates(dict(zip(values[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True)))


def _recounted(piece: Piece, wanted: Any) -> np.ndarray:
    if piece.column.levels is None and len(piece.ordered):
        return piece.ordered.searchsorted(wanted, "right") - piece.ordered.searchsorted(wanted)
    own = dict(zip(*piece.tally(), strict=True))
    return np.array([own.get(value, 0) for value in wanted], dtype=int)


def _repeated(piece: Piece) -> tuple[np.ndarray, np.ndarray]:
    if piece.column.levels is not None:
        return piece.tally()
    values, counts = tally(piece.ordered[1:][piece.ordered[1:] == piece.ordered[:-1]])
    return values, counts + 1


def frequent(parts: Parts[list[Piece]], sizes: list[int]) -> list[tuple[np.ndarray, np.ndarray, bool]]:
    """Each column's frequent values in order, their counts, and whether any modes must be among them."""
    if parts.in_memory:
        return [(values, counts, True) for values, counts in parts.sum(each, _repeated)]
    wanted = [sorted(kept) for kept in parts.sum(each, lambda piece: _trimmed(*piece.tally()))]
    found = []
    for values, counts, n in zip(wanted, parts.sum(each, _recounted, wanted), sizes, strict=True):
        kept = counts > n // RAREST_MODE
        found.append((np.array(values, dtype=object)[kept], counts[kept], kept.any() or n < 2 * RAREST_MODE))
    return found
