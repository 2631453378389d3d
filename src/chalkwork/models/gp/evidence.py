"""The log marginal likelihood and its gradient, in one n × n array."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from chalkwork.models.similarity.algebra import TILE, Kernel, Pullback, strips

# The least noise variance, over the kernel's mean variance. Below it rounding swamps the gradient.
FLOOR = 1e-10
_MOST_KEPT = 2**20  # Up to so many similarities are kept for the gradient; more are worked out again.
_HALF = np.triu(np.ones((TILE, TILE))) - np.eye(TILE) / 2  # a diagonal tile's part in half a sum


class Terms(NamedTuple):
    misfit: float  # yᵀ C⁻¹ y, where C = K + noise · I
    log_det: float
    n: int

    def value(self, size: float = 1.0) -> float:
        """The log-likelihood if C is multiplied by ``size``."""
        return -(self.misfit / size + self.log_det + self.n * math.log(2 * math.pi * size)) / 2


class Evidence:
    """``y`` is measured from the prior mean. Raises LinAlgError if C cannot be factored."""

    def __init__(self, kernel: Kernel, noise: float, X: np.ndarray, y: np.ndarray) -> None:
        n = len(y)
        self._kernel, self._X, self._kept = kernel, X, list[Pullback]()
        self._tiles = [(rows, some) for rows in strips(n) for some in strips(n) if some.start >= rows.start]
        C = np.zeros((n, n))
        for rows, some in self._tiles:
            C[rows, some], pullback = kernel.tile(X[rows], X[some])
            if n * n * len(kernel.parts) <= _MOST_KEPT:
                self._kept.append(pullback)
        self.noise = max(noise, FLOOR * C.trace() / n)
        self.floored = bool(self.noise > noise)
        C.ravel()[:: n + 1] += self.noise
        # One triangle is filled, which in LAPACK's order is the lower.
        self.factor, failed = lapack.dpotrf(C.T, lower=True, clean=False, overwrite_a=True)
        if failed or not math.isfinite(log_det := 2 * np.log(self.factor.diagonal()).sum()):
            raise np.linalg.LinAlgError
        self.weights = lapack.dpotrs(self.factor, y, lower=True)[0]
        self.terms = Terms(float(y @ self.weights), float(log_det), n)

    def gradient(self, size: float = 1.0) -> np.ndarray:
        """½ tr((ααᵀ - C⁻¹) ∂C) by the logarithm of each of the kernel's values, and last of the noise.

        This uses up the factor.
        """
        inverse = lapack.dpotri(self.factor, lower=True, overwrite_c=True)[0].T
        del self.factor
        alpha, X = self.weights / math.sqrt(size), self._X
        by_noise = (alpha @ alpha - inverse.trace()) / 2
        if self.floored:  # The noise then rises with the kernel's diagonal.
            inverse.ravel()[:: len(X) + 1] -= 2 * by_noise * FLOOR / len(X)
        total = 0.0
        for number, (rows, some) in enumerate(self._tiles):
            W = np.multiply.outer(alpha[rows], alpha[some])
            W -= inverse[rows, some]
            if rows == some:
                W *= _HALF[: len(W), : len(W)]
            pullback = self._kept[number] if self._kept else self._kernel.tile(X[rows], X[some])[1]
            total = total + np.concatenate(pullback(W))
        return np.append(total, 0.0 if self.floored else by_noise * self.noise)
