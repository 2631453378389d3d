"""The hot loops of logistic regression. Matrices have a column for each row of the data."""

import numpy as np

from chalkwork.engine.arithmetic import BLOCK, _add_products
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, load, spread, store, total, where


@kernel
def residuals(
    codes: np.ndarray, weights: np.ndarray, scores: np.ndarray, log_totals: np.ndarray, shares: np.ndarray
) -> float:
    """Return the log-likelihood, and overwrite ``scores[1:]`` with ``weight · (y − p)``."""
    k, n = shares.shape
    likelihood = spread(0.0)
    for t in range(0, n, WIDTH):
        code, weight = load(codes, t), load(weights, t)
        own, others = spread(0.0), spread(0.0)
        for j in range(k):
            own = where(code == j, load(scores, j, t), own)
            others += where(code == j, 0.0, load(shares, j, t))  # 1 − p, with all its digits
        likelihood += weight * (own - load(log_totals, t))
        for j in range(1, k):
            store(scores, j, t, weight * where(code == j, others, 0.0 - load(shares, j, t)))
    return total(likelihood)


@kernel
def curvature(
    values: np.ndarray, weights: np.ndarray, shares: np.ndarray, work: np.ndarray, sums: np.ndarray
) -> None:
    """Add ``Σ weight · p_a p_b x xᵀ`` for each pair of classes a > b, to at least the lower triangle."""
    (p, n), k = values.shape, len(shares)
    for start in range(0, n, BLOCK):
        width, pair = min(BLOCK, n - start), 0
        for a in range(k):
            for b in range(a):
                for t in range(0, width, WIDTH):
                    at = start + t
                    weight = load(weights, at) * load(shares, a, at) * load(shares, b, at)
                    for i in range(p):
                        store(work, i, t, weight * load(values, i, at))
                _add_products(work, values[:, start:], 0, width, True, sums[pair])
                pair += 1
