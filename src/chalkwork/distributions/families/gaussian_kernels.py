"""The Gaussian's hot loops.

A whitener W is the inverse of the covariance's Cholesky factor, so z = W (x − mean) is standard normal.
It is lower triangular, with zero rows added to make a multiple of four; a diagonal one is one column.
"""

import math

import numpy as np

from chalkwork.engine.arithmetic import BLOCK, _add_products
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, load, spread, store, where


@kernel
def log_density(
    values: np.ndarray,
    means: np.ndarray,
    whiteners: np.ndarray,
    log_scales: np.ndarray,
    centred: np.ndarray,
    out: np.ndarray,
) -> None:
    """``Σ log_scales − |z|² / 2``. With a diagonal whitener, missing cells drop out of both sums."""
    d, n = values.shape
    for start in range(0, n, BLOCK):
        stop = min(start + BLOCK, n)
        for j in range(len(means)):
            if whiteners.shape[2] == 1:
                for t in range(start, stop, WIDTH):
                    result = spread(0.0)
                    for a in range(d):
                        x = load(values, a, t)
                        z = (x - means[j, a]) * whiteners[j, a, 0]
                        result = where(x == x, result + (log_scales[j, a] - 0.5 * z * z), result)
                    store(out, j, t, result)
                continue
            log_scale = 0.0
            for a in range(d):
                log_scale += log_scales[j, a]
            for t in range(start, stop, WIDTH):
                for a in range(d):
                    store(centred, a, 0, load(values, a, t) - means[j, a])
                squares = spread(0.0)
                for a in range(0, d, 4):
                    z0, z1, z2, z3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
                    for b in range(min(a + 4, d)):
                        gap = load(centred, b, 0)
                        z0 += whiteners[j, a, b] * gap
                        z1 += whiteners[j, a + 1, b] * gap
                        z2 += whiteners[j, a + 2, b] * gap
                        z3 += whiteners[j, a + 3, b] * gap
                    squares += (z0 * z0 + z1 * z1) + (z2 * z2 + z3 * z3)
                store(out, j, t, log_scale - 0.5 * squares)


@kernel
def add_scatter(
    values: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    centred: np.ndarray,
    weighted: np.ndarray,
    scatter: np.ndarray,
) -> None:
    """Add ``Σ weight · (x − mean)(x − mean)ᵀ`` to each component's matrix."""
    d, n = values.shape
    for start in range(0, n, BLOCK):
        width = min(BLOCK, n - start)
        for j in range(len(means)):
            for a in range(d):
                for t in range(0, width, WIDTH):
                    gap = load(values, a, start + t) - means[j, a]
                    store(centred, a, t, gap)
                    store(weighted, a, t, gap * load(weights, j, start + t))
            _add_products(weighted, centred, 0, width, True, scatter[j])
    for j in range(len(means)):
        for a in range(d):
            for b in range(a):
                scatter[j, b, a] = scatter[j, a, b]


@kernel
def complete(
    values: np.ndarray,
    rows: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    weights: np.ndarray,
    missing: np.ndarray,
    work: np.ndarray,
    filled: np.ndarray,
    log_corrections: np.ndarray,
    uncertainty: np.ndarray,
) -> None:
    """Write each missing cell of ``rows`` into ``filled``, as its mean given the row's observed cells.

    With P the precision and M the missing columns, that mean is ``mean_M − P_MM⁻¹ P_MO (x_O − mean_O)``
    and the covariance about it is ``P_MM⁻¹``, whose weighted sum goes to ``uncertainty``. The density of
    the observed cells is that of the filled row times ``det(2π P_MM⁻¹)^½``: the correction.
    """
    d = len(mean)
    for t in rows:
        m = 0
        for a in range(d):
            missing[m] = a
            m += math.isnan(values[a, t])
            work[d, a] = 0.0 if math.isnan(values[a, t]) else values[a, t] - mean[a]
        for p in range(m):
            pull = 0.0
            for a in range(d):
                pull -= precision[missing[p], a] * work[d, a]
            work[p, m] = pull
            for q in range(m):
                work[p, q] = precision[missing[p], missing[q]]
        log_correction = 0.0
        for p in range(m):  # Gauss-Jordan in place: the block becomes its inverse, the last column the shift.
            scale, work[p, p] = 1.0 / work[p, p], 1.0
            log_correction += 0.5 * math.log(2 * math.pi * scale)
            for q in range(m + 1):
                work[p, q] *= scale
            for r in range(m):
                if r != p:
                    factor, work[r, p] = work[r, p], 0.0
                    for q in range(m + 1):
                        work[r, q] -= factor * work[p, q]
        log_corrections[t] = log_correction
        for p in range(m):
            filled[missing[p], t] = mean[missing[p]] + work[p, m]
            for q in range(m):
                uncertainty[missing[p], missing[q]] += weights[t] * work[p, q]
