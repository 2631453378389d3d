"""The linear program whose solution is a separating plane, and whose dual is a point in both hulls.

With s = ±1 for a row's class: maximise t, where s (w·x + b) ≥ t for every row and −1 ≤ w ≤ 1. The
multipliers λ of the rows add up to 1/2 in each class, and if t = 0, then Σ λ s x = 0.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from chalkwork.errors import LimitError
from chalkwork.language import _

_EXACTLY = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10, "presolve": False}
# In typical distances from a column's median.
TOUCHING = 1e-9


class Solution(NamedTuple):
    """Either ``normal``, or the ``rows`` and ``shares`` that mix to one point in each class."""

    centre: np.ndarray
    scale: np.ndarray
    normal: np.ndarray | None  # in the columns' own units
    rows: np.ndarray
    shares: np.ndarray


def solve(cells: np.ndarray, positive: np.ndarray) -> Solution:
    """Few rows decide, so start with a few and add those that the plane gets most wrong."""
    d = cells.shape[1]
    batch, signs = max(4 * d, 200), np.where(positive, 1.0, -1.0)
    sides = np.flatnonzero(positive), np.flatnonzero(~positive)
    rows = np.concatenate([side[:: -(-len(side) // batch)] for side in sides])
    while True:
        centre, scale = _units(cells[rows])
        Z = (cells[rows] - centre) / scale
        limits = np.column_stack([Z * -signs[rows, None], -signs[rows], np.ones(len(rows))])
        # The solver would scale a whole column to suit one wild row.
        sizes = np.maximum(np.abs(Z).max(axis=1) / 100, 1)
        found = linprog(
            -np.eye(1, d + 2, d + 1)[0],
            limits / sizes[:, None],
            np.zeros(len(rows)),
            bounds=[(-1, 1)] * d + [(None, None)] * 2,
            method="highs-ipm" if d > 100 and len(rows) > 2 * d else "highs",
            options=_EXACTLY,
        )
        if found.status:
            raise _undecided()
        normal, (offset, gap) = found.x[:d] / scale, found.x[d:]
        if gap <= TOUCHING:
            shares = -2 * found.ineqlin.marginals / sizes
            return Solution(centre, scale, None, rows[shares > 0], shares[shares > 0])
        margins = signs * ((cells - centre) @ normal + offset)
        if margins[rows].min() <= 0:
            raise _undecided()
        margins[rows] = np.inf
        if not len(wrong := np.flatnonzero(margins < 0.9 * gap)):
            return Solution(centre, scale, normal, rows[:0], normal[:0])
        rows = np.append(rows, wrong[np.argsort(margins[wrong])[:batch]])


def _undecided() -> LimitError:
    return LimitError(
        _("The values differ too much in size to decide: look for wild ones, or take logarithms.")
    )


def _units(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Medians, so that one wild value does not squeeze the rest into a point."""
    centre = np.median(cells, axis=0)
    distances = np.sort(np.abs(cells - centre), axis=0)
    middles = ((distances == 0).sum(axis=0) + len(cells) - 1) // 2
    scale = np.maximum(distances[middles, np.arange(len(centre))], 1e-12 * distances[-1])
    return centre, np.where(scale > 0, scale, 1.0)
