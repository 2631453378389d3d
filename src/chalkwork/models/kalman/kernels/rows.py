"""Arithmetic on rows of scratch space. They are padded with zeros to whole lanes, but for a single state."""

import numpy as np

from chalkwork.engine.kernel import inlined
from chalkwork.engine.lanes import WIDTH, entry, larger, load, spread, store, total, where
from chalkwork.models.kalman.kernels.layout import (
    CANCELLED,
)

_POSITIONS = np.arange(float(WIDTH))


@inlined
def dot(a: np.ndarray, b: np.ndarray, n: int) -> float:
    if n == 1:
        return a[0] * b[0]
    sums = spread(0.0)
    for c in range(0, n, WIDTH):
        sums += load(a, c) * load(b, c)
    return total(sums)


@inlined
def assign(out: np.ndarray, scale: float, a: np.ndarray, n: int) -> None:
    if n == 1:
        out[0] = scale * a[0]
        return
    for c in range(0, n, WIDTH):
        store(out, c, load(a, c) * scale)


@inlined
def clear(out: np.ndarray, n: int) -> None:
    for c in range(0, n, WIDTH):
        store(out, c, spread(0.0))


@inlined
def add(out: np.ndarray, scale: float, a: np.ndarray, n: int) -> None:
    if n == 1:
        out[0] += scale * a[0]
        return
    for c in range(0, n, WIDTH):
        store(out, c, load(out, c) + load(a, c) * scale)


@inlined
def add_outer(out: np.ndarray, scale: float, a: np.ndarray, count: int, b: np.ndarray, n: int) -> None:
    if n == 1 == count:
        out[0, 0] += a[0] * (scale * b[0])
        return
    for c in range(0, n, WIDTH):
        scaled = load(b, c) * scale
        for i in range(count):
            store(out, i, c, load(out, i, c) + entry(a, i) * scaled)


@inlined
def add_outers(out: np.ndarray, a: np.ndarray, b: np.ndarray, less: np.ndarray, n: int) -> None:
    """``out += a bᵀ − less aᵀ``, in one pass."""
    if n == 1:
        out[0, 0] = out[0, 0] + a[0] * b[0] - less[0] * a[0]
        return
    for c in range(0, n, WIDTH):
        first, second = load(b, c), load(a, c)
        for i in range(n):
            store(out, i, c, load(out, i, c) + entry(a, i) * first - entry(less, i) * second)


@inlined
def combine(out: np.ndarray, weights: np.ndarray, rows: np.ndarray, n: int) -> None:
    """``out = weights @ rows``."""
    if n == 1:
        out[0] = weights[0] * rows[0, 0]
        return
    for c in range(0, n, WIDTH):
        # Two sums, so that each waits for its last addition half as often.
        even, odd = entry(weights, 0) * load(rows, 0, c), entry(weights, 1) * load(rows, 1, c)
        for k in range(3, n, 2):
            even += entry(weights, k - 1) * load(rows, k - 1, c)
            odd += entry(weights, k) * load(rows, k, c)
        if n % 2:
            even += entry(weights, n - 1) * load(rows, n - 1, c)
        store(out, c, even + odd)


@inlined
def product(out: np.ndarray, a: np.ndarray, b: np.ndarray, n: int, lower: bool) -> None:
    """``out = a @ b``, four rows at a time. With ``lower``, only its lower triangle is sure to be written."""
    if n == 1:
        out[0, 0] = a[0, 0] * b[0, 0]
        return
    for c in range(0, n, WIDTH):
        for i in range(c if lower else 0, n, 4):
            i1, i2, i3 = min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
            s0 = s1 = s2 = s3 = spread(0.0)
            for k in range(n):
                shared = load(b, k, c)
                s0, s1 = s0 + entry(a, i, k) * shared, s1 + entry(a, i1, k) * shared
                s2, s3 = s2 + entry(a, i2, k) * shared, s3 + entry(a, i3, k) * shared
            store(out, i, c, s0)
            store(out, i1, c, s1)
            store(out, i2, c, s2)
            store(out, i3, c, s3)


@inlined
def copy(out: np.ndarray, a: np.ndarray, n: int) -> None:
    for c in range(n):
        out[c] = a[c]


@inlined
def fetch(out: np.ndarray, a: np.ndarray, n: int) -> None:
    """`copy` into scratch space. Loading lanes that were just stored one by one stalls the processor."""
    if not 1 < n <= WIDTH // 2:
        copy(out, a, n)
        return
    lanes = spread(0.0)
    for c in range(n):
        lanes = where(load(_POSITIONS, 0) == c, entry(a, c), lanes)
    store(out, 0, lanes)


@inlined
def mirror(out: np.ndarray, a: np.ndarray, n: int) -> None:
    """``out`` is the symmetric matrix with the lower triangle of ``a``."""
    for i in range(n):
        for j in range(i + 1):
            out[i, j] = out[j, i] = a[i, j]


@inlined
def transpose(out: np.ndarray, a: np.ndarray, n: int) -> None:
    for i in range(n):
        for j in range(n):
            out[i, j] = a[j, i]


@inlined
def net(a: float, b: float) -> float:
    return a + b if abs(a + b) > CANCELLED * abs(a) else 0.0


@inlined
def carry(out: np.ndarray, weights: np.ndarray, rows: np.ndarray, n: int) -> None:
    """As `combine`, with an exact 0 wherever the terms cancel."""
    for c in range(0, n, WIDTH):
        sums = sizes = spread(0.0)
        for k in range(n):
            term = entry(weights, k) * load(rows, k, c)
            sums, sizes = sums + term, sizes + larger(term, 0.0 - term)
        store(out, c, where(larger(sums, 0.0 - sums) < sizes * CANCELLED, 0.0, sums))


@inlined
def bound(weights: np.ndarray, cov: np.ndarray, n: int) -> float:
    """The variance of ``weights @ state`` if nothing cancelled."""
    bound = 0.0
    for k in range(n):
        bound += weights[k] * weights[k] * cov[k, k]
    return bound


@inlined
def settle(cov: np.ndarray, least: np.ndarray, n: int) -> None:
    """A state whose variance is down to rounding is known exactly."""
    for i in range(n):
        if cov[i, i] <= least[i]:
            for j in range(n):
                cov[i, j] = cov[j, i] = 0.0


@inlined
def at(matrices: np.ndarray, row: int) -> int:
    return min(row, len(matrices) - 1)
