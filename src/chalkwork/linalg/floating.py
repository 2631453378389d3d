"""Systems in doubles, by LAPACK's LU and QR factors."""

from collections.abc import Callable
from functools import cache
from itertools import count

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from chalkwork.linalg.ranks import Balanced, Rounded, balanced, is_clear, tolerance
from chalkwork.linalg.reflections import Reflected


def _clear_lu(A: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The LU factors of Sᵀ, which needs no reordering, if A begins with a plainly invertible square S."""
    if len(A) > A.shape[1]:
        return None
    lu, order, singular = lapack.dgetrf(S := A[:, : len(A)].T)
    return (lu, order) if not singular and is_clear(lapack.dgecon(lu, lapack.dlange("1", S))[0]) else None


def _inverse(lu: np.ndarray, order: np.ndarray, overwrite: bool = False) -> np.ndarray:
    return lapack.dgetri(lu, order, int(lapack.dgetri_lwork(len(lu))[0]), overwrite)[0]


def solver(A: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Multiplication by A⁻¹: from LU factors, until it has been used often enough to repay forming it."""
    lu, order, singular = lapack.dgetrf(A.T, overwrite_a=True)
    if singular:
        raise np.linalg.LinAlgError
    uses, formed = count(), cache(lambda: _inverse(lu, order))

    def times(B: np.ndarray) -> np.ndarray:
        if B.ndim > 1 or next(uses) < len(A) / 4:
            return lapack.dgetrs(lu, order, B, 1)[0]
        return blas.dgemv(1, formed(), B, trans=1)  # NumPy's threads would fight with SciPy's.

    return times


def is_clear_triangle(R: np.ndarray) -> bool:
    sizes = np.abs(R).max(axis=0)
    return bool(sizes.all() and is_clear(lapack.dtrcon(R / sizes)[0]))


def reduced(A: np.ndarray) -> Rounded:
    is_full = is_clear_triangle(Reflected(A).r) if len(A) > A.shape[1] else _clear_lu(A)
    return Rounded(A, None if is_full else balanced(A))


def solved(A: np.ndarray, B: np.ndarray) -> tuple[Rounded, np.ndarray | None]:
    X = np.zeros((A.shape[1], B.shape[1]), order="F")
    if factors := _clear_lu(A):
        X[: len(A)] = lapack.dgetrs(*factors, B, trans=1)[0]
        return Rounded(A), X
    found = Rounded(A, scaled := balanced(A))
    if found.rank:
        rows, columns = scaled.rows[:, None], scaled.columns[found.pivots]
        X[found.pivots] = _fitted(rows * A[:, found.pivots] * columns, rows * B) * columns[:, None]
    # B has usually been through more arithmetic than A, so it is allowed more rounding.
    is_met = found.rank == len(A) or (np.abs(blas.dgemm(1, A, X) - B) <= tolerance(A, 100) * np.abs(B)).all()
    return found, X if is_met or balanced(np.hstack([A, B]), 100).rank <= found.rank else None


def inverted(A: np.ndarray) -> tuple[Rounded, np.ndarray | None]:
    if factors := _clear_lu(A):
        return Rounded(A), _inverse(*factors, overwrite=True).T
    found = Rounded(A, scaled := balanced(A))
    if found.rank < len(A):
        return found, None
    rows, columns = scaled.rows, scaled.columns
    return found, columns[:, None] * _fitted(rows[:, None] * A * columns, np.diag(rows))


def _heavy_first(C: np.ndarray) -> tuple[np.ndarray, ...]:
    """Q, R and the order that undoes the pivoting. Taking large rows first is the most accurate."""
    order = np.argsort(-np.abs(C).max(axis=1), kind="stable")
    Q, R, pivots = linalg.qr(C[order], mode="economic", pivoting=True, check_finite=False)
    return Q[np.argsort(order)], R, np.argsort(pivots)


def _fitted(C: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Least squares, where C has independent columns."""
    Q, R, back = _heavy_first(C)

    def fit(B: np.ndarray) -> np.ndarray:
        return blas.dtrsm(1, R, blas.dgemm(1, Q.T, B))[back]

    # A second pass, since rounding from a large equation can swamp an unrelated small one.
    return (Y := fit(B)) + fit(B - blas.dgemm(1, C, Y))


def _left_inverse(C: np.ndarray) -> np.ndarray:
    Q, R, back = _heavy_first(C)
    return blas.dtrsm(1, R, Q.T)[back]


def shortest(A: np.ndarray, B: np.ndarray) -> np.ndarray | None:
    """The shortest X with A·X = B, if A is wide and its rows are plainly independent."""
    if len(A) >= A.shape[1]:
        return None
    R = (factors := Reflected(A.T)).r
    return factors.times(blas.dtrsm(1, R, B, trans_a=True)) if is_clear_triangle(R) else None


def nearest(A: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The shortest least-squares solution x, A·x, and the rank."""
    if len(A) >= (n := A.shape[1]):
        R = Reflected(np.concatenate([A.T, [b]], out=np.empty((n + 1, len(A)))).T, overwrite=True).r[:n]
        if is_clear_triangle(R[:, :n]):
            return (x := blas.dtrsv(R[:, :n], R[:, n])), np.einsum("ij,j", A, x), n
    elif (X := shortest(A, b[:, None])) is not None:
        return X[:, 0], b, len(A)
    x, rank = pseudo_inverted(A, scaled := balanced(A), b[:, None])[:, 0], scaled.rank
    if np.einsum("ij,j", np.abs(A), np.abs(x)).max() <= 100 * np.abs(b).max():
        return x, np.einsum("ij,j", A, x), rank
    # The terms of A·x would cancel, so it comes from an orthonormal basis.
    Q = _heavy_first(A if rank == n else scaled.u / scaled.rows[:, None])[0]
    return x, np.einsum("ij,j", Q, np.einsum("ij,i", Q, b)), rank


def pseudo_inverted(A: np.ndarray, scaled: Balanced | None, B: np.ndarray | None = None) -> np.ndarray:
    """A⁺, or A⁺·B. If A = C·R, with independent columns and rows, then A⁺ = R⁺·C⁺."""
    if scaled is None or scaled.rank == min(A.shape):
        X = inverted(A)[1] if len(A) == A.shape[1] else None
        if X is None:
            X = _left_inverse(A) if len(A) >= A.shape[1] else _left_inverse(A.T).T
        return X if B is None else X @ B
    if not scaled.rank:
        return np.zeros((A.shape[1], len(A) if B is None else B.shape[1]))
    rows, R = scaled.rows, scaled.top / scaled.columns
    Y = _left_inverse(scaled.u / rows[:, None]) if np.ptp(rows) else rows[0] * scaled.u.T
    Y = Y if B is None else blas.dgemm(1, Y, B)
    X = None if np.ptp(scaled.columns) else shortest(R, Y)
    return _left_inverse(R.T).T @ Y if X is None else X
