"""The Gaussian's hot loops.

A whitener W is the inverse of the covariance's Cholesky factor, so z = W (x − mean) is standard normal.
It is lower triangular, with zero rows added to make a multiple of four; a diagonal one is one column.
"""

import math

import numpy as np

from chalkwork.engine.arithmetic import BLOCK, _add_products
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, entry, load, spread, store, total, where


@kernel
def log_density(
    values: np.ndarray,
    means: np.ndarray,
    whiteners: np.ndarray,
    log_scales: np.ndarray,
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
                squares = spread(0.0)
                for a in range(0, d, 4):
                    z0, z1, z2, z3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
                    for b in range(min(a + 4, d)):
                        gap = load(values, b, t) - means[j, b]
                        z0 += entry(whiteners, j, a, b) * gap
                        z1 += entry(whiteners, j, a + 1, b) * gap
                        z2 += entry(whiteners, j, a + 2, b) * gap
                        z3 += entry(whiteners, j, a + 3, b) * gap
                    squares += (z0 * z0 + z1 * z1) + (z2 * z2 + z3 * z3)
                store(out, j, t, log_scale - 0.5 * squares)


@kernel
def scale_and_test(
    covariances: np.ndarray, whiteners: np.ndarray, floor: np.ndarray, share: float, log_scales: np.ndarray
) -> bool:
    """Fill in ``log_scales``, and say whether every covariance is surely above its floor.

    That floor F is diagonal: ``floor``, or ``share`` of the variances if that is more. A trace of W F Wᵀ
    well under 1 is proof.
    """
    k, d = log_scales.shape
    diagonal, clear = whiteners.shape[2] == 1, True
    for j in range(k):
        trace = 0.0
        for a in range(d):
            own = 0 if diagonal else a
            log_scales[j, a] = math.log(whiteners[j, a, own] / math.sqrt(2 * math.pi))
            for b in range(a, a + 1 if diagonal else d):
                trace += whiteners[j, b, own] ** 2 * max(floor[a], share * covariances[j, a, own])
        clear &= trace < 0.5
    return clear


@kernel
def joint_passes(
    values: np.ndarray,
    weights: np.ndarray,
    centred: np.ndarray,
    weighted: np.ndarray,
    rows: np.ndarray,
    means: np.ndarray,
    errors: np.ndarray,
    scatter: np.ndarray,
) -> None:
    """Each component's weight, mean and ``Σ weight · (x − mean)(x − mean)ᵀ``, into arrays of zeros."""
    (d, n), k = values.shape, len(weights)
    for start in range(0, n, 4 * BLOCK):
        _add_products(weights, values, start, min(start + 4 * BLOCK, n), False, means)
    for j in range(k):
        mass = spread(0.0)
        for t in range(0, n, WIDTH):
            mass += load(weights, j, t)
        rows[j] = total(mass)
        for a in range(d):
            means[j, a] /= max(rows[j], 5e-324)
    for start in range(0, n, BLOCK):
        width = min(BLOCK, n - start)
        for j in range(k):
            for a in range(d):
                residual, mean = spread(0.0), means[j, a]
                for t in range(0, width, WIDTH):
                    gap = load(values, a, start + t) - mean
                    pull = gap * load(weights, j, start + t)
                    store(centred, a, t, gap)
                    store(weighted, a, t, pull)
                    residual += pull
                errors[j, a] += total(residual)
            _add_products(weighted, centred, 0, width, True, scatter[j])
    for j in range(k):
        for a in range(d):
            # The residuals' own mean is the first pass's rounding error.
            error = errors[j, a] / max(rows[j], 5e-324)
            means[j, a] += error
            for b in range(a + 1):
                scatter[j, a, b] = scatter[j, b, a] = scatter[j, a, b] - error * errors[j, b]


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
