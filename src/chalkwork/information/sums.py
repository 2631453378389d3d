"""The sums that define the measures, in bits, a cache-sized block at a time."""

from collections.abc import Callable

import numpy as np

from chalkwork.engine.parallel import map_reduce

_BLOCK = 1 << 16
_LEAST = 5e-324  # In place of 0, so that 0 log 0 is 0.


def _summed(function: Callable[..., float], *arrays: np.ndarray) -> float:
    def block(start: int) -> float:
        return function(*(array[start : start + _BLOCK] for array in arrays))

    return float(map_reduce(block, range(0, len(arrays[0]), _BLOCK)))


def _logs(shares: np.ndarray) -> np.ndarray:
    logs = np.maximum(shares, _LEAST)
    return np.log2(logs, out=logs)


def _mean(shares: np.ndarray, values: np.ndarray) -> float:
    return np.multiply(values, shares, out=values).sum()


def entropy_bits(p: np.ndarray) -> float:
    return max(0.0, -_summed(lambda p: _mean(p, _logs(p)), p))


def kl_bits(p: np.ndarray, q: np.ndarray) -> float:
    def block(p: np.ndarray, q: np.ndarray) -> float:
        if not q[q.argmin()] and p[q == 0].any():
            return np.inf
        logs = _logs(p)
        return _mean(p, np.subtract(logs, _logs(q), out=logs))

    return max(0.0, _summed(block, p, q))


def weighted(shares: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Each share times its logarithm, where a share of 0 gives 0."""
    return np.multiply(shares, logs, out=np.zeros(len(shares)), where=shares > 0)


def log2(shares: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log2(shares)
