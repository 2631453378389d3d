"""LAPACK's recursive QR, which is quicker than SciPy's, most of all if the matrix is thin."""

import numpy as np
from scipy.linalg import lapack


class Reflected:
    """A = Q·R, with Q kept as its reflections."""

    def __init__(self, A: np.ndarray, overwrite: bool = False) -> None:
        k = min(A.shape)
        self._V, self._T, _failed = lapack.dgeqrt(min(k, 16 if k <= 128 else 32), A, overwrite)
        self.diagonal = self._V.diagonal()

    @property
    def r(self) -> np.ndarray:
        return np.triu(self._V[: len(self.diagonal)])

    def times(self, top: np.ndarray) -> np.ndarray:
        """Q·top."""
        X = np.zeros((len(self._V), top.shape[1]), order="F")
        X[: len(top)] = top
        return lapack.dgemqrt(self._V[:, : len(top)], self._T, X, overwrite_c=True)[0]

    def beyond(self, count: int, B: np.ndarray) -> np.ndarray:
        """The part of B that is orthogonal to so many of A's first columns, in a basis of what is left."""
        return lapack.dgemqrt(self._V[:, :count], self._T[:count, :count], B, trans="T")[0][count:]
