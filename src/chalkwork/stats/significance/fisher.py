"""Fisher's exact test: the chance, with the margins fixed, of a table no likelier than the one seen."""

import math
from typing import Any

import numpy as np
from scipy import special

from chalkwork.stats.results import Effect
from chalkwork.stats.significance.exact import MOST_CELLS, Exact, Margins, scores
from chalkwork.stats.significance.intervals import normal_reach

_ALIKE = 1e-7  # Tables whose chances are this close are equally likely.


def is_possible(cells: np.ndarray) -> bool:
    if cells.shape == (2, 2):
        return min(*cells.sum(axis=0), *cells.sum(axis=1)) <= 10**6
    return cells.size <= MOST_CELLS and cells.sum() <= 10**7


def _first_cell(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value that it can take in a 2 × 2 table, and the logarithm of its chance, up to a constant."""
    (a, b), (c, d) = cells.tolist()
    moves = np.arange(-min(a, d), min(b, c) + 1.0)
    later = moves[1:]
    ratios = (b - later + 1) * (c - later + 1) / ((a + later) * (d + later))
    return a + moves, np.append(0, np.log(ratios).cumsum())


def _chances(logs: np.ndarray) -> np.ndarray:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def counted(null: Exact, first: int, alternative: str) -> np.ndarray:
    """Which 2 × 2 tables make up the p-value."""
    if alternative == "two-sided":
        return null.chances <= null.chances[first - int(null.values[0])] * (1 + _ALIKE)
    return null.beyond(first, alternative == "greater")


def p_value(cells: np.ndarray, alternative: str, rng: Any) -> tuple[Exact, float]:
    if cells.shape == (2, 2):
        values, logs = _first_cell(cells)
        null = Exact(values, _chances(logs))
        return null, min(float(null.chances[counted(null, cells[0, 0], alternative)].sum()), 1.0)

    def score(_step: int, columns: np.ndarray) -> np.ndarray:
        """A table's chance falls as the product of its cells' factorials grows."""
        return np.rint(special.gammaln(columns + 1) * 2**32).astype(np.int64).sum(axis=1, keepdims=True)

    rows, columns = sorted(
        (sorted(cells.sum(axis=axis).tolist()) for axis in (0, 1)), key=lambda side: (len(side), side)
    )
    null = scores(Margins(np.array(rows), columns, rows_alike=True), score, rng)
    null = null._replace(values=null.values[:, 0])
    return null, null.tail(float(score(0, cells).sum()), blur=_ALIKE * 2**32)


def odds_ratio(cells: np.ndarray, exact: bool, confidence: float) -> Effect:
    """ad / bc. The interval is Woolf's, or the odds ratios that Fisher's one-sided tests would not reject."""
    (a, b), (c, d) = cells.tolist()
    ratio = a * d / (b * c) if b * c else math.inf
    if not exact and (cells.min() >= 5 or not is_possible(cells)):
        padded = cells + 0.5 * (cells.min() == 0)
        middle = float((np.log(padded) * [[1, -1], [-1, 1]]).sum())
        reach = normal_reach(confidence) * math.sqrt((1 / padded).sum())
        low, high = math.exp(middle - reach), math.exp(middle + reach)
    else:
        from scipy.optimize import brentq

        values, logs = _first_cell(cells)

        def excess(log_ratio: float, side: np.ndarray) -> float:
            return _chances(logs + log_ratio * (values - a))[side].sum() - (1 - confidence) / 2

        low, high = (
            math.exp(brentq(excess, -99, 99, (side,))) if not side.all() else 1
            for side in (values >= a, values <= a)
        )
    return Effect("odds_ratio", ratio, low if a * d else 0.0, high if b * c else math.inf, confidence)
