"""Values for a kernel that are taken from the data, and so carry its units and origin."""

import numpy as np

from chalkwork.models.similarity.algebra import Kernel, Product, Sum

_FINEST_GRID = 2**16
_PADDING = 8  # so that the spectrum has this many frequencies to each cycle over the data's span


def centre_and_spread(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and sd. The spread of a constant one is infinite, so that kernels ignore it."""
    moved = X - X[0]
    mean = moved.mean(axis=0)
    moved -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", moved, moved) / len(X))
    return X[0] + mean, np.where(spread > 0, spread, np.inf)


def variance_roles(kernel: Kernel, role: str = "size") -> list[str]:
    """For each part: whether its variance is the "size" of a term of the whole kernel, a "ratio" between
    terms within a factor, or "idle". In a product, the first factor carries the variance.
    """
    if isinstance(kernel, Sum):
        return variance_roles(kernel.left, role) + variance_roles(kernel.right, role.replace("idle", "ratio"))
    if isinstance(kernel, Product):
        return variance_roles(kernel.left, role) + variance_roles(kernel.right, "idle")
    return [role]


def likely_periods(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """``count`` rows of a period for each column, from the highest peaks of y's spectrum along it."""
    return np.column_stack([np.resize(_peaks(x, y), count) for x in X.T])


def _peaks(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    distinct = np.unique(x)
    if len(distinct) < 4:
        return np.array([2 * np.ptp(x) or np.inf])
    span = distinct[-1] - distinct[0]
    t = (x - distinct[0]) / span
    trend = np.vander(t - 0.5, 3)
    rest = y - trend @ np.linalg.lstsq(trend, y)[0]
    # Beyond one cycle to every two readings, a wave cannot be told from a slower one.
    most = min(span / np.median(np.diff(distinct)) / 2, _FINEST_GRID / 8)
    grid = 2 ** int(np.ceil(np.log2(8 * most) + 1e-3))
    # Each value is shared between the two nearest points of a grid, where the FFT can take it.
    below, share = np.divmod(t * grid, 1)
    places, size = below.astype(int), _PADDING * grid
    spaced = np.bincount(places, rest * (1 - share), size) + np.bincount(places + 1, rest * share, size)
    power = np.abs(np.fft.rfft(spaced)[: int(most * _PADDING + 0.01) + 1])
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    return span * _PADDING / peaks[np.argsort(-power[peaks])] if len(peaks) else np.array([span])
