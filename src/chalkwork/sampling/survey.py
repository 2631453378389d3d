"""A density of one variable, tabulated finely wherever it has mass, at any scale.

SciPy's numerical inversion grows outwards from one centre, and so drops a mode beyond a deep valley.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions import Univariate
from chalkwork.distributions.base import in_blocks
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.sampling.targets import Function, Target, place

_FARTHEST = 1e30
_OFFSETS = np.concatenate([[0], np.geomspace(1 / _FARTHEST, _FARTHEST, 601), np.geomspace(1e-4, 1e8, 1201)])
_TOLERANCE = 1e-8  # the share of the mass that one cell may leave in doubt
_QUARTERS = np.arange(4)[:, None] / 4
_ROUNDS, _MOST_POINTS, _PEAKS = 200, 300_000, 16
_NEGLIGIBLE = 700  # nats below the highest point


class Survey(NamedTuple):
    x: np.ndarray
    logs: np.ndarray
    cdf: np.ndarray
    log_total: float
    whole_numbers: bool

    @property
    def live(self) -> np.ndarray:
        """Further out, a difference of two log-densities is all rounding."""
        return self.logs > self.logs.max() - _NEGLIGIBLE

    def quantile(self, shares: np.ndarray) -> np.ndarray:
        """Chen and Asau's guide table names a cell just before each share, which saves most of the search."""
        size, cdf = min(len(shares) // 4 + 1, 2 * len(self.x)), self.cdf
        guide = cdf.searchsorted(np.arange(size + 1) / size - 1e-15, "right")

        def block(u: np.ndarray) -> np.ndarray:
            ends = guide.take((u * size).astype(np.intp))
            ends += cdf.take(ends) <= u
            further = np.flatnonzero(cdf.take(ends) <= u)
            ends[further] = cdf.searchsorted(u[further], "right")
            return self.x.take(ends) - (cdf.take(ends) - u) * slopes.take(ends)

        with np.errstate(all="ignore"):
            slopes = np.nan_to_num(np.diff(self.x, prepend=0) / np.diff(cdf, prepend=0)) * (
                not self.whole_numbers
            )
        return in_blocks(block, shares)


def surveyed(target: Target, whole_numbers: bool = False) -> Survey:
    (low,), (high,) = target.low, target.high
    if any(value % 1 for value in getattr(target.law, "symbols", ())):
        raise InputError(_("Here a discrete distribution must take whole numbers only."))
    anchors = [0, *(end for end in (low, high) if math.isfinite(end))]
    x = np.add.outer(anchors, np.concatenate([-_OFFSETS, _OFFSETS])).ravel()
    if len(anchors) == 3:
        x = np.concatenate([x, np.linspace(low, high, 2001)])
    x = np.unique(x.round() if whole_numbers else x)
    x = x[(x >= low) & (x <= high)]
    raw = target.raw(x[:, None])
    if not np.isfinite(raw).any():
        raise InputError(
            _(
                "The density is positive at no point that was tried. Give bounds around it, and say if it "
                "is a logarithm."
            )
        )
    for _round in range(_ROUNDS):
        logs = np.where(raw < np.inf, raw, -np.inf)
        heights, widths = np.exp(logs - logs.max()), np.diff(x)
        between, masses = widths - whole_numbers, heights * whole_numbers
        masses[1:] += between * (heights[1:] + heights[:-1]) / 2
        doubts = between * np.abs(np.diff(heights)) / masses.sum()
        coarse = np.pad(doubts > _TOLERANCE, 1)
        cells = np.flatnonzero(coarse[:-2] | coarse[1:-1] | coarse[2:] | _beside_sharp_peaks(logs))
        inner = x[cells] + widths[cells] * _QUARTERS  # A row for each quarter, and the first for the start.
        inner = inner.round() if whole_numbers else inner
        fresh = (inner[1:] > inner[:-1]) & (inner[1:] < x[cells + 1])
        new = inner[1:][fresh]
        if not len(new) or len(x) > _MOST_POINTS or _round == _ROUNDS - 1:
            break
        order = (x := np.append(x, new)).argsort(kind="stable")  # Four sorted runs, merged in linear time.
        x, raw = x[order], np.append(raw, target.raw(new[:, None]))[order]
    if not doubts.max(initial=0) + masses[np.abs(x) > _FARTHEST / 10].sum() / masses.sum() < 1e-4:
        raise InputError(
            _(
                "The density has no finite total, or a spike too sharp to tabulate. Check its sign, or give "
                "bounds."
            )
        )
    running = masses.cumsum()
    survey = Survey(x, logs, running / running[-1], float(logs.max() + math.log(running[-1])), whole_numbers)
    # Far out, a sound density may overflow.
    first, last = survey.quantile(np.array([0.001, 0.999]))
    undefined = x[~(raw < np.inf) & (np.abs(x - (first + last) / 2) < 1.5 * (last - first))]
    target.note(undefined[:, None])
    return survey


def _beside_sharp_peaks(logs: np.ndarray) -> np.ndarray:
    """A narrow mode between two points shows only as a spike in the logarithm, however low."""
    rises = np.diff(logs)
    sharp = (rises[:-1] >= 0) & (rises[1:] <= 0) & (rises[:-1] - rises[1:] > 1) & np.isfinite(np.diff(rises))
    peaks = np.flatnonzero(sharp)
    peaks = peaks[logs[peaks + 1].argsort()[-_PEAKS:]]
    beside = np.zeros(len(rises), dtype=bool)
    beside[peaks] = beside[peaks + 1] = True
    return beside


def refuse_uncovered(target: Target, law: Any, f: Function | None = None) -> None:
    """A proposal must reach wherever the target has mass; or given ``f``, wherever that is not 0 either."""
    if not isinstance(law, Univariate):
        return
    if not law.discrete and law.support[0] <= target.low[0] and target.high[0] <= law.support[1]:
        return
    survey = surveyed(target, law.discrete)
    # At the very end of its support, a density's value is a convention.
    x = survey.x[survey.live & (law.discrete | ~np.isin(survey.x, law.support))]
    missed = x[(law.log_prob(x) == -math.inf) & (f is None or f.values(x[:, None]) != 0)]
    if len(missed):
        raise InputError(
            _(
                "The proposal never reaches {point}, where the density is positive. Choose a wider proposal, "
                "or give bounds.",
                point=place(target.names, [missed[len(missed) // 2]]),
            )
        )
