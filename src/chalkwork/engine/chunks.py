"""Rows cut into cache-sized chunks, and transposed so that the row is the vector axis."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.lanes import empty, padded
from chalkwork.engine.parallel import parallel_map
from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix
from chalkwork.language import Message, _

_CELLS_PER_CHUNK = 3 * 2**16
_LARGEST = 1e140  # Sums of squares must stay finite.


class Chunk(NamedTuple):
    """Rows ``start`` to ``stop``. Columns past ``size`` repeat the last row, with weight 0."""

    values: np.ndarray  # (d, padded rows); NaN is a missing cell
    weights: np.ndarray  # (padded rows,)
    start: int
    stop: int
    has_gaps: bool
    low: float  # the least and greatest values; NaN if there are none
    high: float
    features: np.ndarray | None = None  # what a family derives from the values, once
    base: np.ndarray | None = None  # the part of a row's log-density that no parameter touches

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)

    def observed_weights(self) -> np.ndarray:
        """The weights, with 0 for each row that is wholly missing."""
        return self.weights * ~np.isnan(self.values).all(axis=0) if self.has_gaps else self.weights


def rows_per_chunk(columns: int, k: int) -> int:
    """As many rows as keep a chunk and its k scores a row in a core's own cache."""
    return max(_CELLS_PER_CHUNK // (columns + k), 256)


def even_bounds(start: int, stop: int, most: int) -> list[int]:
    """Bounds of the fewest equal pieces of at most ``most`` rows."""
    pieces = -(-(stop - start) // most)
    pieces += pieces > 1 and pieces % 2  # An even count shares out better.
    return [start + (stop - start) * piece // pieces for piece in range(pieces + 1)]


@lru_cache(maxsize=8)
def unit_weights(size: int) -> np.ndarray:
    """Shared by all the chunks of this size, so never to be written to."""
    weights = np.zeros(padded(size))
    weights[:size] = 1.0
    return weights


def cut(
    X: np.ndarray,
    weights: np.ndarray | None,
    bounds: Sequence[int],
    finish: Callable[[Chunk], Chunk] = lambda chunk: chunk,
) -> list[Chunk]:
    """Copy ``X``, of any real type and layout, into chunks of doubles, and ``finish`` each."""
    sizes = (X.shape[1] * padded(stop - start) for start, stop in pairwise(bounds))
    offsets = dict(zip(bounds, accumulate(sizes, initial=0), strict=True))
    (memory,) = empty(1, offsets[bounds[-1]])  # In one piece, it gets the system's large pages.

    def one(bound: tuple[int, int]) -> Chunk:
        start, stop = bound
        size = stop - start
        values = memory[offsets[start] : offsets[stop]].reshape(X.shape[1], -1)
        values[:, :size] = X[start:stop].T
        values[:, size:] = values[:, size - 1 : size]
        row_weights = unit_weights(size)
        if weights is not None:
            row_weights = row_weights.copy()
            row_weights[:size] = weights[start:stop]
        low, high = values.min(), values.max()
        if has_gaps := math.isnan(low):
            low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        return finish(Chunk(values, row_weights, start, stop, has_gaps, low, high))

    return parallel_map(one, list(pairwise(bounds)))


def refuse_cells(
    chunk: Chunk, columns: Sequence[str], is_bad: Callable[[np.ndarray], np.ndarray], need: Message
) -> None:
    """Raise an error that names the first cell for which ``is_bad`` holds, if there is one."""
    bad = is_bad(chunk.values)
    if bad.any():
        row, column = np.argwhere(bad.T)[0]
        raise InputError(
            _(
                "Row {row} of column “{column}” is {value}, but {need}.",
                row=chunk.start + int(row) + 1,
                column=columns[column],
                value=f"{chunk.values[column, row]:.15g}",
                need=need,
            )
        )


def refuse_huge(chunk: Chunk, columns: Sequence[str]) -> None:
    if chunk.low < -_LARGEST or chunk.high > _LARGEST:
        need = _("values must be finite and within ±1e140; write NaN for a missing one")
        refuse_cells(chunk, columns, lambda values: np.abs(values) > _LARGEST, need)


def complete_rows(matrix: Matrix) -> np.ndarray:
    """Whether each row has all its values. One that is infinite, or too large to square, is refused."""
    cells = matrix.cells
    flat = cells.ravel("K")
    # Once woken, BLAS's threads spin and slow what follows, which only a long sum repays.
    dot: Any = np.dot if flat.size > 2**20 else partial(np.einsum, "i,i")
    with np.errstate(all="ignore"):
        if cells.dtype.kind != "f" or float(dot(flat, flat)) < _LARGEST**2:
            return np.ones(len(cells), dtype=bool)
    refuse_huge(cut(cells, None, [0, len(cells)])[0], matrix.columns)
    return ~np.isnan(cells).any(axis=1)


def refuse_faint(variances: np.ndarray, means: np.ndarray, columns: Callable[[], Sequence[str]]) -> None:
    """A column so small that its squares vanish would pass for a constant one."""
    faint = variances < _LARGEST**-2
    if faint.any() and (faint := faint & ((variances > 0) | (means != 0) & (abs(means) < 1e-140))).any():
        name = columns()[int(faint.argmax())]
        raise InputError(_("Column “{column}” varies by less than 1e-140: rescale it.", column=name))


def projected(
    cells: np.ndarray, centre: np.ndarray, rows: np.ndarray, sizes: np.ndarray | float
) -> np.ndarray:
    """``rows @ (cells − centre).T``. Centring is a copy, so it is done only where the origin would cost
    digits of results of such ``sizes``."""
    if (np.abs(rows) @ np.abs(centre) > 1e3 * sizes).any():
        return rows @ (cells - centre).T
    products = rows @ cells.T
    products -= (rows @ centre)[:, None]
    return products


def gather(function: Callable[[Chunk], np.ndarray], chunks: Sequence[Chunk], out: np.ndarray) -> np.ndarray:
    """Fill ``out``, a row for each row of the data, from a function that gives a column for each."""

    def one(chunk: Chunk) -> None:
        out[chunk.rows] = function(chunk)[..., : chunk.size].T

    parallel_map(one, chunks)
    return out
