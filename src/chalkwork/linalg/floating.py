"""Rank and row reduction in doubles, with decisions that do not depend on the units of a row or column.

Rounding is relative to each entry, so a change of units cannot make a dependent matrix look independent, but
it can do the opposite. So the rank is the greater that two scalings show, one of which is free of units.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from chalkwork.linalg.arithmetic import EPSILON, NOISE


def _is_clear(reciprocal_condition: float) -> bool:
    """It leaves no doubt of full rank."""
    return bool(reciprocal_condition > max(1e-9, 2 * NOISE.get()))


class Balanced(NamedTuple):
    """``rows[:, None] * A * columns`` has entries of like size, and the singular ``values``."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    rank: int
    u: np.ndarray
    vt: np.ndarray

    @property
    def margin(self) -> float:
        """The least singular value that counts, as a share of the greatest."""
        return self.values[self.rank - 1] / self.values[0] if self.rank else 1.0

    @property
    def doubtful(self) -> bool:
        """The singular values fade away, with no gap to tell the small ones from zero."""
        return self.rank < len(self.values) and bool(self.margin < max(1e-11, 30 * NOISE.get()))


def tolerance(A: np.ndarray, slack: float = 1) -> float:
    return max(slack * EPSILON * max(*A.shape, 32), min(slack, 4) * NOISE.get())


def clear_lu(A: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The LU factors of Aᵀ, which needs no reordering, if A is square and plainly invertible."""
    if len(A) != A.shape[1]:
        return None
    lu, order, singular = lapack.dgetrf(A.T)
    return (lu, order) if not singular and _is_clear(lapack.dgecon(lu, lapack.dlange("1", A.T))[0]) else None


def is_clear_triangle(R: np.ndarray) -> bool:
    sizes = np.abs(R).max(axis=0)
    return bool(sizes.all() and _is_clear(lapack.dtrcon(R / sizes)[0]))


def has_clear_columns(A: np.ndarray) -> bool:
    if len(A) <= A.shape[1]:
        return clear_lu(A) is not None
    return is_clear_triangle(linalg.qr(A, mode="raw", check_finite=False)[1])


def _unit_free(sizes: np.ndarray) -> np.ndarray:
    """Column scales that, with the best row scales, bring the logarithms of the entries nearest to 0."""
    if (present := sizes > 0).all():
        means = np.log2(sizes).mean(axis=0)
        return np.exp2((means.mean() - means).clip(-500, 500))
    logs = np.log2(sizes, where=present, out=np.zeros(sizes.shape))
    shares = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
    normal = np.diag(present.sum(axis=0) + 1e-9) - shares.T @ present
    scales = np.linalg.solve(normal, shares.T @ logs.sum(axis=1) - logs.sum(axis=0))
    return np.exp2(scales.clip(-500, 500))


def _evened(sizes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Powers of two, which round nothing, that make the largest entry of each row and column about 1."""
    columns = np.ldexp(1.0, np.frexp(columns)[1])
    rows = np.ldexp(1.0, -np.frexp((sizes * columns).max(axis=1))[1].clip(-1000, 1000))
    return rows, np.ldexp(1.0, -np.frexp((sizes * rows[:, None]).max(axis=0))[1].clip(-1000, 1000))


def _scalings(A: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sizes = np.abs(A)
    first = _evened(sizes, np.ones(A.shape[1]))
    if all(scales.max() <= 8 * scales.min() for scales in first):  # Near enough: the SVD is then A's own.
        first = np.full(len(A), first[0].min()), np.ones(A.shape[1])
    yield first
    if len(A) < A.shape[1]:
        columns, rows = _evened(sizes.T, _unit_free(sizes.T))
    else:
        rows, columns = _evened(sizes, _unit_free(sizes))
    if np.ptp(np.log2(rows) - np.log2(first[0])) + np.ptp(np.log2(columns) - np.log2(first[1])) > 8:
        yield rows, columns


def balanced(A: np.ndarray, slack: float = 1, *, vectors: bool = True) -> Balanced:
    found = []
    for rows, columns in _scalings(A):
        scaled = rows[:, None] * A
        scaled *= columns
        # The transpose has the same values, and is in LAPACK's order already.
        parts = linalg.svd(scaled if vectors else scaled.T, False, vectors, True, check_finite=False)
        u, values, vt = parts if vectors else (A[:0], parts, A[:0])
        rank = int((values > tolerance(A, slack) * values[0]).sum())
        found.append(Balanced(rows, columns, values, rank, u[:, :rank], vt[:rank]))
    given, free = found[0], found[-1]
    # Entries of very different sizes, as in a kernel matrix, can make the unit-free scaling the worse.
    return given if (given.rank, given.margin) > (free.rank, 1000 * free.margin) else free


def _leftmost(V: np.ndarray, noise: float) -> list[int]:
    """The first independent columns of a matrix with orthonormal rows."""
    rank = len(V)
    if (np.abs(linalg.qr(V[:, :rank], mode="raw")[1].diagonal()) > noise).all():
        return list(range(rank))
    basis, pivots = np.zeros((rank, rank)), list[int]()
    for j, v in enumerate(V.T):
        known = basis[: len(pivots)]
        for _again in range(2):
            v = v - (known @ v) @ known
        if len(pivots) < rank and (size := np.linalg.norm(v)) > noise:
            basis[len(pivots)] = v / size
            pivots.append(j)
    return pivots


def echelon(A: np.ndarray, scaled: Balanced) -> tuple[np.ndarray, list[int]]:
    """The reduced form and its pivot columns, from the row space that the SVD found."""
    R, rank = np.zeros(A.shape), scaled.rank
    if not rank:
        return R, []
    noise = tolerance(A) / scaled.margin
    pivots = _leftmost(scaled.vt, min(1000 * noise, 0.1 / np.sqrt(A.shape[1])))
    top = lapack.dgesv(scaled.vt[:, pivots], scaled.vt)[2]
    top[np.abs(top) < min(noise, max(1e-12, NOISE.get()))] = 0
    top[:, pivots] = np.eye(rank)
    R[:rank] = top * scaled.columns[pivots, None] / scaled.columns
    return R, pivots


def fitted(C: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Least squares, where C has independent columns."""
    order, Q, R, pivots = _heavy_first(C)

    def fit(B: np.ndarray) -> np.ndarray:
        return linalg.solve_triangular(R, Q.T @ B[order], check_finite=False)[np.argsort(pivots)]

    # A second pass, since rounding from a large equation can swamp an unrelated small one.
    return (Y := fit(B)) + fit(B - C @ Y)


def _heavy_first(C: np.ndarray) -> tuple[np.ndarray, ...]:
    """The order of the rows that is most accurate, and their QR factors and pivots."""
    order = np.argsort(-np.abs(C).max(axis=1), kind="stable")
    return order, *linalg.qr(C[order], mode="economic", pivoting=True, check_finite=False)


def shortest(A: np.ndarray, B: np.ndarray) -> np.ndarray | None:
    """The shortest X with A·X = B, if A is wide and its rows are plainly independent."""
    if len(A) >= A.shape[1]:
        return None
    (reflections, scales), R = linalg.qr(A.T, mode="raw", check_finite=False)
    if not is_clear_triangle(R):
        return None
    X = np.zeros((A.shape[1], B.shape[1]), order="F")
    X[: len(A)] = linalg.solve_triangular(R, B, trans="T", check_finite=False)
    return lapack.dormqr("L", "N", reflections, scales, X, 64 * (B.shape[1] + 65), overwrite_c=True)[0]


def left_inverse(C: np.ndarray) -> np.ndarray:
    order, Q, R, pivots = _heavy_first(C)
    return linalg.solve_triangular(R, Q[np.argsort(order)].T, check_finite=False)[np.argsort(pivots)]
