"""The gamma and beta log-densities, from which most others follow, for shapes of any size; and their kin.

The textbook sums cancel when a shape is large. Stirling's series about the peak does not (Loader, 2000).
"""

import math
from typing import Any

import numpy as np
from scipy.special import betaln, cython_special, digamma, gammaln, xlogy, zeta

LARGE = 1e4
GREATEST_SHAPE = 1e8  # of an estimate: beyond it a gamma likelihood is lost to cancellation
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def _is_large(shape: Any) -> bool:
    return bool(shape > LARGE if isinstance(shape, float) else np.count_nonzero(shape > LARGE))


def times_log(factor: Any, x: Any) -> Any:
    """0 · ln 0 is 0. These are each several times as quick as xlogy."""
    if isinstance(factor, float) and factor and (not isinstance(x, float) or x > 0):
        return factor * (math.log(x) if isinstance(x, float) else np.log(x))
    return xlogy(factor, x)


def log_gamma_density(shape: Any, x: Any) -> Any:
    """At rate 1."""
    plain = times_log(shape - 1, x) - x - gammaln(shape)
    if not _is_large(shape):
        return plain
    with np.errstate(all="ignore"):
        k = np.subtract(shape, 1)
        gap = (x - k) / k
        near_peak = k * (np.log1p(gap) - gap) - 0.5 * np.log(k) - LOG_ROOT_TWO_PI - 1 / (12 * k)
        return np.where((shape > LARGE) & (np.abs(gap) < 0.5), near_peak, plain)[()]


def log_beta_density(a: Any, b: Any, x: Any, rest: Any) -> Any:
    """``rest`` is 1 − x, with its own digits."""
    size = a + b
    if not _is_large(size):
        log_beta = cython_special.betaln if isinstance(size, float) else betaln  # A ufunc is slow to call.
        return times_log(a - 1, x) + times_log(b - 1, rest) - log_beta(a, b)
    parts = log_gamma_density(a, size * x) + log_gamma_density(b, size * rest)
    return parts - log_gamma_density(size, size) + np.log(size)


def log_rising(a: Any, steps: Any) -> Any:
    """ln Γ(a + steps) − ln Γ(a)."""
    if not _is_large(a):
        return gammaln(a + steps) - gammaln(a)
    end = a + steps
    return times_log(steps, end) + log_gamma_density(a, end) - log_gamma_density(end, end)


def gamma_entropy(shape: Any) -> Any:
    """At rate 1: minus the log-density at the mean, and what E[ln X] lacks of ln E[X]."""
    return -log_gamma_density(shape, shape) + (shape - 1) * log_less_digamma(shape)


def log_less_digamma(a: Any) -> Any:
    return np.where(a > LARGE, (0.5 + 1 / (12 * a)) / a, np.log(a) - digamma(a))[()]


def trigamma(x: Any) -> Any:
    return zeta(2.0, x)


def gamma_shape(gap: Any) -> Any:
    """Solves ``ln shape − ψ(shape) = gap``, which is ln mean − mean ln, by Newton's method in 1 / shape."""
    shape = (3 - gap + ((gap - 3) ** 2 + 24 * gap) ** 0.5) / (12 * gap)
    for _step in range(3):  # The guess is within 1.5%, and each step squares the error.
        excess = np.log(shape) - digamma(shape) - gap
        shape = 1 / (1 / shape + excess / (shape - shape * shape * trigamma(shape)))
    return shape


def student_entropy(df: float, size: int, log_peak: float) -> float:
    step = math.log1p(size / df) + log_less_digamma(df / 2) - log_less_digamma((df + size) / 2)
    return float((df + size) / 2 * step - log_peak)


def dirichlet_entropy(shapes: np.ndarray) -> float:
    """Gamma variables are a Dirichlet one times their sum, which is independent of it."""
    size = float(shapes.sum())
    mean_log = math.log(size) - log_less_digamma(size)
    return float(gamma_entropy(shapes).sum() - gamma_entropy(size) - (len(shapes) - 1) * mean_log)
