"""The studentized range: the range of k standard normals over an independent estimate of their sd.

Its tail is a double integral. The inner one depends only on k, and is kept as a Chebyshev series. Both
integrands are smooth and vanish at each end, where the trapezoid rule converges geometrically. All terms
are positive and the nodes follow the mass, so far tails keep their relative accuracy.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

# Past this range the events "this pair is that far apart" overlap by less than a rounding error.
_DISJOINT = 24.0
_NODES = 144
_CELLS = 50_000


def _log_one_pair(w: np.ndarray) -> np.ndarray:
    return special.log_ndtr(-w / math.sqrt(2)) + math.log(2)


@lru_cache(64)
def _series(k: int) -> np.ndarray:
    """ln P(range > w), less the same for one pair, in x = 2√(w / 24) − 1."""

    def excess(x: np.ndarray) -> np.ndarray:
        w, step = _DISJOINT * ((x[:, None] + 1) / 2) ** 2, 0.35 / math.sqrt(math.log(k) + 1)
        top = w / 2 + np.arange(-8.5, 8.5, step)  # the greatest of the k
        below = special.ndtr(top)
        with np.errstate(divide="ignore"):
            one_far = -np.expm1((k - 1) * np.log1p(-np.minimum(special.ndtr(top - w) / below, 1)))
        tail = (np.exp(-(top**2) / 2) * below ** (k - 1) * one_far).sum(axis=1)
        return np.log(tail * k * step / math.sqrt(2 * math.pi)) - _log_one_pair(w[:, 0])

    return chebyshev.chebinterpolate(excess, _NODES)


def log_survival(q: np.ndarray, k: int, df: float) -> np.ndarray:
    """ln P(Q > q) for a flat array of finite q ≥ 0."""
    # The nodes are values of ln s, from where its density is e⁻⁴⁰ of the peak on one side to the other.
    reach = (40 + 2 * math.log(k)) / df
    step = min(0.35 / math.sqrt(df), 0.2 / math.log(k + 1))
    ends = -reach - math.sqrt(reach), math.log1p(2 * reach + 2 * math.sqrt(reach)) / 2
    nodes = np.arange(*ends, step)

    def log_density(u: np.ndarray) -> np.ndarray:
        return df * (u - np.expm1(2 * u) / 2)

    def tail(q: np.ndarray) -> np.ndarray:
        u = nodes - np.log1p(q**2 / (2 * df))[:, None] / 2  # A large q most likely comes of a small s.
        w = q[:, None] * np.exp(u)
        excess = chebyshev.chebval(2 * np.sqrt(np.minimum(w / _DISJOINT, 1)) - 1, _series(k))
        return _log_sum(log_density(u) + _log_one_pair(w) + excess)

    blocks = np.array_split(q, len(q) * len(nodes) // _CELLS + 1)
    return np.minimum(np.concatenate([tail(block) for block in blocks]) - _log_sum(log_density(nodes)), 0)


def _log_sum(logs: np.ndarray) -> np.ndarray:
    peak = logs.max(axis=-1)
    return peak + np.log(np.exp(logs - peak[..., None]).sum(axis=-1))


@lru_cache(64)
def critical(alpha: float, k: int, df: float) -> float:
    """The q with P(Q > q) = alpha. It lies between that of one pair and Bonferroni's bound."""
    low, high = -math.sqrt(2) * special.stdtrit(df, alpha / np.array([2, k * (k - 1)]))
    for _round in range(3):  # Each narrows the bracket 31-fold, and the last is finished by interpolation.
        grid = np.geomspace(low, high, 32)
        gaps = math.log(alpha) - log_survival(grid, k, df)
        place = min(max(int(np.searchsorted(gaps, 0)), 1), 31)
        low, high = grid[place - 1 : place + 1]
    near = slice(place - 1, place + 1)
    return float(np.interp(0, gaps[near], grid[near]))
