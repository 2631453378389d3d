"""A chain's linear systems, solved by removing one state after another (Grassmann, Taksar and Heyman).

This is Gaussian elimination that never subtracts: the pivot 1 − P(i, i) is the sum of the row's other
entries. Every answer so keeps its relative accuracy, where LAPACK would round a move of 1e-17 away. The
same lines run on doubles and on fractions. LAPACK's answer is taken only where it is seen to lose nothing.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrmv
from scipy.linalg.lapack import dgetrf, dtrtrs

from chalkwork.engine.blas import serial_blas
from chalkwork.errors import LimitError
from chalkwork.language import _

_PANEL = 48
_MOST_BY_LAPACK = 600  # states; with more, Python's share of the time is small, and pivots drift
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


def _remove(table: np.ndarray, count: int, width: int) -> np.ndarray:
    """Remove the first ``count`` states in place, and return the chance of leaving each for a later one.

    The first ``width`` columns are probabilities, and any others are right-hand sides. Row i ends up
    divided by its chance of leaving, and column i as the moves into i at the time that it was removed.
    """
    leaving = np.empty(count, table.dtype)
    for first in range(0, count, _PANEL):
        last = min(first + _PANEL, count)
        for i in range(first, last):
            row = table[i, i + 1 :]
            if i > first:
                row += table[i, first:i] @ table[first:i, i + 1 :]
                table[i + 1 :, i] += table[i + 1 :, first:i] @ table[first:i, i]
            leaving[i] = row[: width - i - 1].sum() or _TINY**1.05
            row /= leaving[i]
        table[last:, last:] += table[last:, first:last] @ table[first:last, last:]
    return leaving


def _too_wide() -> LimitError:
    return LimitError(
        _(
            "Some states reach each other with a probability under 1e-290, which doubles cannot hold: set "
            "the moves between them to 0, or merge states."
        )
    )


def _by_lapack(table: np.ndarray) -> Balance | None:
    """LU makes the same steps but for its pivots, so it will do if each proves to be the sum of its row."""
    factors = table.copy()
    np.fill_diagonal(factors, 0.0)
    np.fill_diagonal(factors, -factors.sum(axis=1))
    factors, order, _singular = dgetrf(factors.T, overwrite_a=True)
    factors[-1, -1], last = 1.0, np.eye(1, len(table), len(table) - 1)[0]
    # Each row was divided by its pivot, so with the 1 on the diagonal it should add up to 0.
    errors = dtrmv(factors, np.ones(len(table)), lower=True, trans=True, diag=True) - last
    leaving = -factors.diagonal()[:-1]
    if (order != np.arange(len(table))).any() or not (
        abs(errors).max() < _SAME_PIVOT and leaving.min() > _TINY
    ):
        return None
    weights = dtrtrs(factors, last)[0]
    return Balance(factors.T, leaving, weights, weights / weights.sum()) if _in_range(weights) else None


def _in_range(weights: np.ndarray) -> bool:
    return bool(weights.min() > _TINY**0.5 and weights.max() < _TINY**-0.5)


def balance(table: np.ndarray) -> Balance:
    """The stationary distribution of a closed class."""
    k = len(table)
    if _PANEL < k <= _MOST_BY_LAPACK and table.dtype != object:
        with serial_blas():  # If a core is busy, LU's threads wait ten times as long as they work.
            if found := _by_lapack(table):
                return found
    leaving = _remove(table := table.copy(), k - 1, k)
    weights = np.full(k, Fraction(1) if table.dtype == object else 1.0)
    with np.errstate(all="ignore"):
        for i in range(k - 2, -1, -1):
            weights[i] = weights[i + 1 :] @ table[i + 1 :, i] / leaving[i]
    if table.dtype != object and not _in_range(weights):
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
    count, table = len(among), np.hstack([among, exits, rewards])
    with np.errstate(all="ignore"):
        leaving = _remove(table, count, count + exits.shape[1])
        solution = table[:, count:].copy()
        for i in range(count - 2, -1, -1):
            solution[i] += table[i, i + 1 : count] @ solution[i + 1 :]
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
        result = result @ result @ table if bit == "1" else result @ result
        result /= result.sum(axis=1, keepdims=True)  # Or the rounding would double with each squaring.
    return result
