"""All that PCA needs of the rows: their number, mean and scatter."""

import math
import operator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import blas

from chalkwork.engine.blas import serial_blas
from chalkwork.engine.chunks import complete_rows, even_bounds
from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.engine.parts import located
from chalkwork.io.arrays import Matrix

_CELLS_PER_BLOCK = 2**16
LARGE = 600


@dataclass(frozen=True)
class Spread:
    """``matrix`` is the scatter Σ (x − mean)(x − mean)ᵀ, or if ``is_root`` any R for which RᵀR is that.

    A root is the smaller for a wide table, and keeps the digits that squaring would lose. Values add.
    """

    count: int
    dropped: int
    mean: np.ndarray
    matrix: np.ndarray
    is_root: bool

    def __add__(self, other: "Spread") -> "Spread":
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / max(count, 1)
        between = gap * math.sqrt(share * self.count)
        if is_root := self.is_root and other.is_root:
            matrix = _at_most_square(np.vstack([self.matrix, other.matrix, between]))
        else:
            matrix = self.scatter + other.scatter + np.outer(between, between)
        return Spread(count, self.dropped + other.dropped, self.mean + gap * share, matrix, is_root)

    @property
    def scatter(self) -> np.ndarray:
        return self.matrix.T @ self.matrix if self.is_root else self.matrix

    @property
    def squares(self) -> np.ndarray:
        """The scatter's diagonal."""
        if self.is_root:
            return np.einsum("ij,ij->j", self.matrix, self.matrix)
        return np.maximum(self.matrix.diagonal(), 0)

    def in_units(self, scale: np.ndarray) -> "Spread":
        return replace(self, matrix=self.matrix / (scale if self.is_root else np.outer(scale, scale)))


def inner(rows: np.ndarray) -> np.ndarray:
    """``rows @ rows.T``. A large one is left to SciPy's BLAS, as are its eigenvectors: NumPy has another,
    whose threads would spin meanwhile."""
    if len(rows) < LARGE or not rows.size:
        return rows @ rows.T
    half = blas.dsyrk(1.0, rows.T if rows.flags.c_contiguous else rows, trans=rows.flags.c_contiguous).T
    for at in range(0, len(half), 128):
        half[:at, at : at + 128] = half[at : at + 128, :at].T
        corner = half[at : at + 128, at : at + 128]
        corner += np.tril(corner, -1).T
    return half


def _at_most_square(root: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(root, mode="r")) if len(root) > root.shape[1] else root


def spread_of(matrix: Matrix, as_root: bool) -> Spread:
    """Of the rows without gaps. Sums are taken about a point near the mean, so the origin costs no digits."""
    cells, (n, d) = matrix.cells, matrix.cells.shape
    size = max(_CELLS_PER_BLOCK // d, 8 * d, 1024 * (not as_root))
    blocks = list(pairwise(even_bounds(0, n, size)))
    centre = _near_mean(cells)
    # NumPy is slow to repeat one short row down a table.
    centres = np.tile(centre, (min(n, size), 1)) if d < 64 and cells.flags.c_contiguous else centre[None]

    def about_centre(block: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = cells[slice(*block)]
        with np.errstate(all="ignore"):
            gaps = rows - centres[: len(rows)]
            squares = np.einsum("ij,ij->", gaps, gaps) if as_root else inner(gaps.T)
        if not squares.max() < 1e280:
            gaps = gaps[located(block[0], complete_rows, Matrix(rows, matrix.names))]
            squares = squares if as_root else inner(gaps.T)
        return gaps, gaps.sum(axis=0) if d >= LARGE else np.dot(np.ones(len(gaps)), gaps), squares

    def sums(block: tuple[int, int]) -> Sums:
        gaps, first, second = about_centre(block)
        return Sums((len(gaps), first, second))

    def root(block: tuple[int, int]) -> Spread:
        gaps, first, _second = about_centre(block)
        gaps -= (mean := first / max(len(gaps), 1))
        return Spread(len(gaps), 0, mean, _at_most_square(gaps), True)

    def add_up(work: Any) -> Any:
        if len(blocks) == 1 or (d >= LARGE and not as_root):  # BLAS's own threads do the sharing.
            return reduce(operator.add, map(work, blocks))
        with serial_blas():
            return map_reduce(work, blocks)

    if as_root:
        found = add_up(root)
        return Spread(found.count, n - found.count, centre + found.mean, found.matrix, True)
    count, first, second = add_up(sums)
    mean = first / max(count, 1)
    second -= np.outer(*[mean * math.sqrt(count)] * 2)
    return Spread(count, n - count, centre + mean, second, False)


def _near_mean(cells: np.ndarray) -> np.ndarray:
    """The mean of a few complete rows, which for a constant column is exactly its value."""
    for step in max(len(cells) // 32, 1), 1:
        rows = cells[::step].astype(float, copy=False)
        if len(rows := rows[(np.abs(rows) < 1e150).all(axis=1)]):
            return rows[0] + (rows - rows[0]).mean(axis=0)
    return np.zeros(cells.shape[1])
