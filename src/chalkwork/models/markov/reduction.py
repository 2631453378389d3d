"""A chain's linear systems, solved by removing one state after another (Grassmann, Taksar and Heyman).

This is Gaussian elimination that never subtracts: the pivot 1 − P(i, i) is the sum of the row's other
entries. Every answer so keeps its relative accuracy, where LAPACK would round a move of 1e-17 away. The
same lines run on doubles and on fractions. LAPACK's answer is taken only where it is seen to lose nothing.
"""

import math
from contextlib import AbstractContextManager
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrmv, dtrsm
from scipy.linalg.lapack import dgetrf

from chalkwork.engine.blas import serial_blas
from chalkwork.errors import LimitError
from chalkwork.language import _

_PANEL = 256  # states that LAPACK is offered at a time; then 16, and then they go one by one
_SIGNS = 2 * np.tri(_PANEL) - 1
_TINY = 1e-290
_SAME_PIVOT = 1e-13  # relative
_MOST_EXACT_BITS = 4000
_MOST_EXACT_WORK = 2e9


class Balance(NamedTuple):
    """``leaving[i] · weights[i] = Σ inflow[j, i] · weights[j]``, over the states j after i."""

    inflow: np.ndarray
    leaving: np.ndarray
    weights: np.ndarray
    distribution: np.ndarray


def _remove(table: np.ndarray, count: int, width: int, panel: int = _PANEL) -> np.ndarray:
    """Remove the first ``count`` states in place, and return the chance of leaving each for a later one.

    The first ``width`` columns are probabilities, and any others are right-hand sides. Row i ends up
    divided by its chance of leaving, and column i as the moves into i at the time that it was removed.
    """
    leaving, panel = np.empty(count, table.dtype), 1 if table.dtype == object else panel
    for first in range(0, count, panel):
        last, rest = min(first + panel, count), table[first:, first:]
        if first:
            table[first:last, first:] += table[first:last, :first] @ table[:first, first:]
            table[last:, first:last] += table[last:, :first] @ table[:first, first:last]
        if panel == 1:
            leaving[first] = rest[0, 1 : width - first].sum() or _TINY**1.05
            rest[0, 1:] /= leaving[first]
        elif _by_lapack(rest, last - first, width - first):
            leaving[first:last] = -rest.diagonal()[: last - first]
        else:
            leaving[first:last] = _remove(rest, last - first, width - first, panel // 16)
    return leaving


def _alone(table: np.ndarray) -> AbstractContextManager[None]:
    """If a core is busy, LAPACK's threads wait ten times as long as they work. A small table wakes none."""
    return serial_blas(when=table.size > 2**10)


def _by_lapack(table: np.ndarray, count: int, width: int) -> bool:
    """LU makes the same steps but for its pivots, so it will do if each proves to be the sum of its row."""
    np.fill_diagonal(table[:count], 0.0)
    factors = table[:count, :count].copy()
    np.fill_diagonal(factors, -table[:count, :width].sum(axis=1))
    with _alone(table):
        factors, order, _singular = dgetrf(factors.T, overwrite_a=True)
        onward = dtrsm(-1.0, factors, table[:count, count:].T, side=1)
        kept = dtrmv(factors, np.ones(count), lower=True, trans=True, diag=True)
        errors = onward[: width - count].sum(axis=0) - kept
        if order.tolist() != list(range(count)) or not (
            abs(errors).max() < _SAME_PIVOT and factors.diagonal().max() < -_TINY
        ):
            return False
        if len(table) > count:
            table[count:, :count] = dtrsm(1.0, factors, table[count:, :count].T, lower=True, diag=True).T
    table[:count, count:] = onward.T
    np.multiply(factors.T, _SIGNS[:count, :count], out=table[:count, :count])
    return True


def _substitute(upper: np.ndarray, pivots: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve ``pivots[i] · x[i] = right[i] + Σ upper[i, j] · x[j]``, over the j after i."""
    if upper.dtype != object and len(upper):
        np.fill_diagonal(upper, -pivots)
        with _alone(right):
            solved = dtrsm(1.0, upper.T, right.reshape(len(right), -1).T, side=1, lower=True)
        return 0.0 - solved.T.reshape(right.shape)  # No zero comes out negative.
    for i in reversed(range(len(upper))):
        right[i] = (right[i] + upper[i, i + 1 :] @ right[i + 1 :]) / pivots[i]
    return right


def _too_wide() -> LimitError:
    return LimitError(
        _(
            "Some states reach each other with a probability under 1e-290, which doubles cannot hold: set "
            "the moves between them to 0, or merge states."
        )
    )


def balance(table: np.ndarray) -> Balance:
    """The stationary distribution of a closed class."""
    k, one = len(table), [Fraction(1) if table.dtype == object else 1.0]
    leaving = _remove(table := table.copy(), k - 1, k)
    weights = _substitute(table.T, np.concatenate([leaving, one]), np.concatenate([0 * leaving, one]))
    if table.dtype != object and not (weights.min() > _TINY**0.5 and weights.max() < _TINY**-0.5):
        weights = _wide_weights(table, leaving)
    return Balance(table, leaving, weights, weights / weights.sum())


def _wide_weights(inflow: np.ndarray, leaving: np.ndarray) -> np.ndarray:
    """In logarithms, since beyond a valley that doubles round to 0 there may be another peak."""
    logs, top = np.zeros(len(inflow)), 0.0
    with np.errstate(divide="ignore"):
        for i in range(len(logs) - 2, -1, -1):
            arriving = np.logaddexp.reduce(logs[i + 1 :] + np.log(inflow[i + 1 :, i]))
            if leaving[i] < _TINY and arriving - top < 0.9 * math.log(_TINY):
                raise _too_wide()
            logs[i] = arriving - math.log(leaving[i])
            top = max(top, logs[i])
    return np.exp(logs - top)


def first_step(among: np.ndarray, exits: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """Solve ``X = [exits, rewards] + among · X``. The rows of ``[among, exits]`` add up to 1."""
    count, table = len(among), np.concatenate([among, exits, rewards], axis=1)
    with np.errstate(all="ignore"):
        leaving = _remove(table, count, count + exits.shape[1])
    solution = _substitute(table[:, :count], np.ones(count, table.dtype), table[:, count:].copy())
    if table.dtype != object and (leaving.min(initial=1) < _TINY or not np.isfinite(solution).all()):
        raise _too_wide()
    return solution


def power(table: np.ndarray, n: int) -> np.ndarray:
    """The moves over ``n`` steps. Fractions too long to be of use become doubles."""
    if table.dtype == object:
        common = math.lcm(*(cell.denominator for cell in table.flat))
        bits = n * (common - 1).bit_length()
        if bits <= _MOST_EXACT_BITS and len(table) ** 3 * (bits + 200) * n.bit_length() <= _MOST_EXACT_WORK:
            whole = np.array([[int(cell * common) for cell in row] for row in table], dtype=object)
            return np.linalg.matrix_power(whole, n) * Fraction(1, common**n)
    table = table.astype(float)
    result = table if n else np.eye(len(table))
    for bit in f"{n:b}"[1:]:
        result = result.dot(result).dot(table) if bit == "1" else result.dot(result)
        result /= result.sum(axis=1, keepdims=True)  # Or the rounding would double with each squaring.
    return result
