"""The vector arithmetic that kernels share. Matrices have a column for each row of the data."""

import math

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import (
    WIDTH,
    Lanes,
    exponent,
    larger,
    load,
    power_of_two,
    spread,
    store,
    total,
    where,
)

# ln 2 in two parts; the first has trailing zeros, so whole multiples of it are exact.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13))
_ATANH_SERIES = tuple(2 / power for power in range(1, 27, 2))
# Columns taken at a time by a product, so that its operands stay in the nearest cache.
BLOCK = 17 * WIDTH


@kernel
def _series(c: tuple[float, ...], x: Lanes) -> Lanes:
    """``Σ c[i] xⁱ`` for 13 coefficients, grouped (Estrin) so that few multiplications wait on each other."""
    x2 = x * x
    x4 = x2 * x2
    low = (c[1] + c[2] * x) + (c[3] + c[4] * x) * x2
    middle = (c[5] + c[6] * x) + (c[7] + c[8] * x) * x2
    high = (c[9] + c[10] * x) + (c[11] + c[12] * x) * x2
    return c[0] + x * (low + x4 * (middle + x4 * high))


@kernel
def _exp(x: Lanes) -> Lanes:
    """e^x for x <= 0, and exactly 0 below -700."""
    clipped = larger(x, -700.0)
    power = (clipped * (1 / math.log(2.0)) + _ROUNDER) - _ROUNDER
    rest = (clipped - power * _LN2_HIGH) - power * _LN2_LOW
    return where(x > -700.0, _series(_EXP_SERIES, rest) * power_of_two(power), 0.0)


@kernel
def _log(x: Lanes) -> Lanes:
    """The natural logarithm, for x between 1e-300 and 1e300."""
    power = exponent(x * math.sqrt(2.0))
    mantissa = x * power_of_two(0.0 - power)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return _series(_ATANH_SERIES, ratio * ratio) * ratio + power * math.log(2.0)


@kernel
def softmax(
    scores: np.ndarray, offsets: np.ndarray, weights: np.ndarray, shares: np.ndarray, log_totals: np.ndarray
) -> float:
    """Turn each column of ``scores + offsets`` into ``shares`` that add up to its weight.

    Writes each column's log-sum-exp to ``log_totals`` and returns their weighted sum. A column of
    minus infinities gets shares of 0. ``shares`` may be ``scores`` itself.
    """
    k, n = scores.shape
    weighted = spread(0.0)
    # Short loops over a block, not one long one over a column: the processor overlaps them better.
    for start in range(0, n, BLOCK):
        stop = min(start + BLOCK, n)
        for t in range(start, stop, WIDTH):
            top = spread(-np.inf)
            for j in range(k):
                top = larger(load(scores, j, t) + offsets[j], top)
            store(log_totals, t, top)
        for j in range(k):
            for t in range(start, stop, WIDTH):
                store(shares, j, t, _exp(load(scores, j, t) + offsets[j] - load(log_totals, t)))
        for t in range(start, stop, WIDTH):
            mass = spread(0.0)
            for j in range(k):
                mass += load(shares, j, t)
            mass, weight = larger(mass, 1.0), load(weights, t)
            scale = weight / mass
            for j in range(k):
                store(shares, j, t, load(shares, j, t) * scale)
            log_total = load(log_totals, t) + _log(mass)
            store(log_totals, t, log_total)
            weighted += where(weight > 0.0, weight * log_total, 0.0)
    return total(weighted)


@kernel
def _add_products(a: np.ndarray, b: np.ndarray, start: int, stop: int, lower: bool, out: np.ndarray) -> None:
    """``out += a[:, start:stop] @ b[:, start:stop].T``; with ``lower``, at least its lower triangle."""
    rows = a.shape[0]
    for i in range(0, rows, 4):
        i1, i2, i3 = min(i + 1, rows - 1), min(i + 2, rows - 1), min(i + 3, rows - 1)
        for j in range(i3 + 1 if lower else b.shape[0]):
            s0, s1, s2, s3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
            for t in range(start, stop, WIDTH):
                shared = load(b, j, t)
                s0 += load(a, i, t) * shared
                s1 += load(a, i1, t) * shared
                s2 += load(a, i2, t) * shared
                s3 += load(a, i3, t) * shared
            # Read all four first: at the last rows they are the same entry.
            o0, o1, o2, o3 = out[i, j], out[i1, j], out[i2, j], out[i3, j]
            out[i, j], out[i1, j] = o0 + total(s0), o1 + total(s1)
            out[i2, j], out[i3, j] = o2 + total(s2), o3 + total(s3)
