"""A row of readings with correlated noise, as independent ones."""

import math

import numpy as np

from chalkwork.engine.kernel import inlined
from chalkwork.engine.lanes import WIDTH, larger, load, store, where
from chalkwork.models.kalman.kernels import rows
from chalkwork.models.kalman.kernels.layout import (
    CANCELLED,
)


@inlined
def gaps_differ(y: np.ndarray, t: int, other: int) -> bool:
    differ = False
    for i in range(y.shape[1]):
        differ |= math.isnan(y[t, i]) != math.isnan(y[other, i])
    return differ


@inlined
def separate(
    H: np.ndarray, R: np.ndarray, y: np.ndarray, correlated: bool, matrices: np.ndarray, noise: np.ndarray
) -> None:
    """Take from each reading the noise that it shares with those present before it (R = L D Lᵀ).

    The new readings are ``mixing @ y``. They have the rows ``sensors``, and independent ``noise``.
    """
    m, n = H.shape
    sensors, mixing, shared = matrices[0], matrices[1], matrices[2]
    for i in range(m):
        rows.copy(sensors[i], H[i], n)
        rows.clear(mixing[i], m)
        mixing[i, i], noise[i] = 1.0, R[i, i]
        if not correlated:
            continue
        if math.isnan(y[i]):
            noise[i] = 0.0
            continue
        rows.copy(shared[i], R[i], m)
        for j in range(i):
            if not (noise[j] and shared[i, j]):
                continue
            share = shared[i, j] / noise[j]
            for part in range(3):  # Gauss's elimination, on the sensors, the mixing and the noise alike.
                for c in range(0, m if part else n, WIDTH):
                    before = load(matrices, part, i, c)
                    left = before - load(matrices, part, j, c) * share
                    lost = larger(left, 0.0 - left) < larger(before, 0.0 - before) * CANCELLED
                    store(matrices, part, i, c, where(lost, 0.0, left))
        noise[i] = shared[i, i] if shared[i, i] > CANCELLED * R[i, i] else 0.0
