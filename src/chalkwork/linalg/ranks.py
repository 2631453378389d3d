"""Rank and row reduction in doubles, with decisions that do not depend on the units of a row or column.

Rounding is relative to each entry, so a change of units cannot make a dependent matrix look independent, but
it can do the opposite. So the rank is the greater that two scalings show, one of which is free of units.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from chalkwork.linalg.arithmetic import EPSILON, NOISE
from chalkwork.linalg.elimination import Reduction, reduced
from chalkwork.linalg.reflections import Reflected

_BLOCK = 128  # columns


def is_clear(reciprocal_condition: float) -> bool:
    """It leaves no doubt of full rank."""
    return bool(reciprocal_condition > max(1e-9, 2 * NOISE.get()))


def tolerance(A: np.ndarray, slack: float = 1) -> float:
    return max(slack * EPSILON * max(*A.shape, 32), min(slack, 4) * NOISE.get())


class Balanced:
    """``rows[:, None] * A * columns`` has entries of like size, and is ``u @ top`` up to rounding.

    ``values`` are its sizes along the columns of ``u``, and then along those that were dropped.
    """

    def __init__(self, A: np.ndarray, rows: np.ndarray, columns: np.ndarray, slack: float) -> None:
        self.rows, self.columns, self._turn = rows, columns, None
        scaled, least = np.multiply(A, rows[:, None], order="F"), tolerance(A, slack)
        scaled *= columns
        factors, self._order, scales = lapack.dgeqp3(scaled, 34 * (len(columns) + 1), overwrite_a=True)[:3]
        self._reflections, R = (factors, scales), np.triu(factors[: len(scales)])
        tails = np.sqrt(np.einsum("ij,ij->i", R, R)[::-1].cumsum()[::-1])
        self.rank = kept = int((tails > least * abs(R[0, 0])).sum())
        self._top, values = R[:kept], np.abs(R.diagonal()[:kept])
        # A triangle can hide a small singular value, but not from an estimate of its condition.
        if kept and not is_clear(lapack.dtrcon(R[:kept, :kept])[0]):
            turn, values, vt = linalg.svd(self._top, False, check_finite=False)
            self.rank = rank = int((values > least * values[0]).sum())
            self._turn, self._top = turn[:, :rank], values[:rank, None] * vt[:rank]
        self.values = np.concatenate([values, tails[kept:]]) / (values[0] if kept else 1)
        self.margin = self.values[self.rank - 1] if kept else 1.0

    @property
    def top(self) -> np.ndarray:
        return self._top[:, np.argsort(self._order)]

    @cached_property
    def u(self) -> np.ndarray:
        (vectors, scales), kept = self._reflections, self.rank if self._turn is None else len(self._turn)
        Q = lapack.dorgqr(vectors[:, :kept], scales[:kept], 64 * kept)[0]
        return Q if self._turn is None else blas.dgemm(1, Q, self._turn)


def _unit_free(sizes: np.ndarray) -> np.ndarray:
    """Column scales that, with the best row scales, bring the logarithms of the entries nearest to 0."""
    if sizes.min() > 0:
        means = np.log2(sizes).sum(axis=0) / len(sizes)
        return np.exp2((means.sum() / len(means) - means).clip(-500, 500))
    present = sizes > 0
    logs = np.log2(sizes, where=present, out=np.zeros(sizes.shape))
    shares = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
    normal = np.diag(present.sum(axis=0) + 1e-9) - shares.T @ present
    scales = np.linalg.solve(normal, shares.T @ logs.sum(axis=1) - logs.sum(axis=0))
    return np.exp2(scales.clip(-500, 500))


def _undoing(sizes: np.ndarray) -> np.ndarray:
    return np.ldexp(1.0, np.minimum(-np.frexp(sizes)[1], 1000))


def _evened(sizes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Powers of two, which round nothing, that make the largest entry of each row and column about 1."""
    rows = _undoing((sizes * np.ldexp(1.0, np.frexp(columns / columns.max())[1])).max(axis=1))
    return rows, _undoing((sizes * rows[:, None]).max(axis=0))


def _scalings(A: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sizes = np.abs(A, order="F" if len(A) > A.shape[1] else "K")  # NumPy is slow to reduce short runs.
    first = _evened(sizes, np.ones(A.shape[1]))
    if all(scales.max() <= 8 * scales.min() for scales in first):  # Near enough: the factors are A's own.
        first = np.full(len(A), first[0].min()), np.ones(A.shape[1])
    yield first
    if len(A) < A.shape[1]:
        columns, rows = _evened(sizes.T, _unit_free(sizes.T))
    else:
        rows, columns = _evened(sizes, _unit_free(sizes))
    if np.ptp(np.log2(rows) - np.log2(first[0])) + np.ptp(np.log2(columns) - np.log2(first[1])) > 8:
        yield rows, columns


def balanced(A: np.ndarray, slack: float = 1) -> Balanced:
    found = [Balanced(A, *scales, slack) for scales in _scalings(A)]
    given, free = found[0], found[-1]
    # Entries of very different sizes, as in a kernel matrix, can make the unit-free scaling the worse.
    return given if (given.rank, given.margin) > (free.rank, 1000 * free.margin) else free


def _leftmost(V: np.ndarray, noise: float) -> list[int]:
    """The first independent columns of a matrix with orthonormal rows."""
    pivots, places = list[int](), np.arange(V.shape[1])
    while True:
        is_left = np.einsum("ij,ij->j", V, V) > noise**2
        V, places = V[:, is_left], places[is_left]
        factors = Reflected(V[:, : min(len(V), _BLOCK)])
        count = max(int(np.append(np.abs(factors.diagonal) > noise, False).argmin()), 1)
        pivots += places[:count].tolist()
        if count == len(V):
            return pivots
        V, places = factors.beyond(count, V[:, count:]), places[count:]


class Rounded(Reduction):
    """Its pivots and reduced form are found when first wanted. With no ``scaled``, the pivots come first."""

    def __init__(self, A: np.ndarray, scaled: Balanced | None = None) -> None:
        self.start, self.width, self.scaled = A, A.shape[1], scaled
        self.rank = scaled.rank if scaled else min(A.shape)
        if scaled and self.rank < min(A.shape):
            self.doubtful = bool(scaled.margin < max(1e-11, 30 * NOISE.get()))

    @cached_property
    def _basis(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Orthonormal rows that span the scaled matrix's, its columns' scales, and their likely error."""
        scaled = self.scaled or balanced(self.start, slack=0)
        Q = Reflected(scaled.top.T, overwrite=True).times(np.eye(scaled.rank))
        return Q.T, scaled.columns, tolerance(self.start) / scaled.margin

    @cached_property
    def pivots(self) -> list[int]:  # type: ignore[override]
        if not self.scaled or self.rank in (0, self.width):
            return list(range(self.rank))
        V, _columns, noise = self._basis
        return _leftmost(V, min(1000 * noise, 0.1 / np.sqrt(self.width)))

    @cached_property
    def matrix(self) -> np.ndarray:  # type: ignore[override]
        R = np.zeros(self.start.shape)
        if 0 < self.rank < self.width:
            V, columns, noise = self._basis
            pivots, free = np.array(self.pivots), np.array(self.free)
            top = lapack.dgesv(V[:, pivots], V[:, free])[2]
            top[np.abs(top) < min(noise, max(1e-12, NOISE.get()))] = 0
            R[: self.rank, free] = top * columns[pivots, None] / columns[free]
        R[np.arange(self.rank), self.pivots] = 1
        return R

    def transposed(self) -> Reduction:
        """From A's own factors, or else its pivot columns alone, so that the two agree about the rank."""
        across = Rounded(self.start.T, scaled := self.scaled)
        if 0 < self.rank < len(self.start):
            if not scaled or (noise := tolerance(self.start) / scaled.margin) > 1e-9:
                return reduced(self.start.T[self.pivots])
            across._basis = scaled.u.T, scaled.rows, noise
        return across
