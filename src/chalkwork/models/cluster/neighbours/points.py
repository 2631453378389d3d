"""The rows between which distances can be measured, and a numbering of their clusters."""

from typing import NamedTuple

import numpy as np

from chalkwork.engine.chunks import Chunk, refuse_huge
from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix
from chalkwork.language import _
from chalkwork.models.cluster.neighbours.kernels.building import leaders

_SMALLEST = 1e-140  # Squares must not vanish.


class Points(NamedTuple):
    """The rows that have no gap."""

    values: np.ndarray  # C-ordered doubles, which may be the caller's own
    rows: np.ndarray  # their places among all the rows
    n_rows: int

    def scattered(self, found: np.ndarray, absent: float = -1) -> np.ndarray:
        """An entry for each of all the rows, from one for each of these."""
        if len(found) == self.n_rows:
            return found
        whole = np.full(self.n_rows, absent, dtype=found.dtype)
        whole[self.rows] = found
        return whole


def whole_rows(matrix: Matrix, least: int = 0, wanted: np.ndarray | None = None) -> Points:
    """At ``least`` so many are needed. Rows that are not ``wanted`` are dropped too."""
    values, n = np.require(matrix.cells, float, ["C", "A", "W", "E"]), len(matrix.cells)
    low, high, rows = values.min(), values.max(), np.arange(n)
    if has_gaps := low != low:
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        wanted = ~np.isnan(values).any(axis=1) & (True if wanted is None else wanted)
    refuse_huge(Chunk(values.T, rows, 0, n, has_gaps, low, high), matrix.columns)
    if 0 < high - low < _SMALLEST:
        raise InputError(_("The values all lie within 1e-140 of each other: use smaller units."))
    if wanted is not None and not wanted.all():
        values, rows = values[wanted], rows[wanted]
    if len(rows) < least:
        for name, is_empty in zip(matrix.columns, np.isnan(matrix.cells).all(axis=0), strict=True):
            if is_empty:
                raise InputError(_("Column “{column}” has no values: leave it out.", column=name))
        raise InputError(
            _(
                "There are too few rows without a gap (n_samples={rows}): at least {least} must have a value "
                "in every column.",
                rows=len(rows),
                least=least,
            )
        )
    return Points(values, rows, n)


def leftmost(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The row that sorts first in each group, and these in sorted order. -1 is no group."""
    rows = np.full(groups.max() + 1, -1)
    leaders(values, groups, rows)
    rows = rows[rows >= 0]
    return rows[np.lexsort(values[rows].T[::-1])]


def numbers(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each group a number from left to right, whatever the order of the rows; and for -1, -1."""
    firsts, found = groups[leftmost(values, groups)], np.empty(groups.max() + 2, np.intp)
    found[firsts], found[-1] = np.arange(len(firsts)), -1
    return found
