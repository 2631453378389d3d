"""What the filter and the smoother computed at a few rows, gathered for the working to read."""

from typing import NamedTuple

import numpy as np

from chalkwork.models.kalman.sweeps import Sweep
from chalkwork.models.kalman.system import Series, System, conditioning, whitener
from chalkwork.models.kalman.weak_start import sweep

# Below this, a textbook's inverse would lose the digits that the working shows.
_WELL_CONDITIONED = 1e-6


class Belief(NamedTuple):
    mean: np.ndarray  # a column
    cov: np.ndarray

    @property
    def bounded(self) -> bool:
        return bool(np.isfinite(self.cov).all())


class Cycle(NamedTuple):
    """One row of the filter, for the sensors that it has."""

    row: int
    present: np.ndarray
    before: Belief | None  # at the row before
    predicted: Belief
    updated: Belief
    innovation: np.ndarray  # a column
    innovation_cov: np.ndarray
    gain: np.ndarray | None  # None where the textbook's formula has no inverse
    term: float  # of the log-likelihood


def belief(found: Sweep, row: int) -> Belief:
    return Belief(found.means[row, :, None], found.covs[row])


def regression(cross: np.ndarray, cov: np.ndarray) -> np.ndarray | None:
    """``cross @ cov⁻¹``. The kernels never form a gain as a matrix; the working checks them against it."""
    if (
        not (cov.size and np.isfinite(cov).all() and np.isfinite(cross).all())
        or conditioning(cov) < _WELL_CONDITIONED
    ):
        return None
    root = whitener(cov)
    return cross @ root @ root.T


def cycle(system: System, series: Series, row: int) -> Cycle:
    head = series.head(row + 1)
    updated, reading = sweep(system, head, states=True), head.y[row].copy()
    head.y[row] = np.nan
    found, present = sweep(system, head, states=True), np.flatnonzero(~np.isnan(reading))
    predicted, H = belief(found, row), system.at("observation", row)[present]
    means, covs = found.seen_through(H, whole=True)
    S = covs[row] + system.at("observation_cov", row)[np.ix_(present, present)]
    # The filter may know a reading to be certain where these sums leave some rounding.
    ordinary = predicted.bounded and updated.n_terms - found.n_terms == len(present)
    if ordinary and (S.diagonal() < _WELL_CONDITIONED * (H * H) @ predicted.cov.diagonal()).any():
        ordinary = False
    return Cycle(
        *(row, present, belief(found, row - 1) if row else None, predicted, belief(updated, row)),
        *(
            (reading[present] - means[row])[:, None],
            S,
            regression(predicted.cov @ H.T, S) if ordinary else None,
        ),
        updated.log_likelihood - found.log_likelihood,
    )


def first_bounded(system: System, series: Series) -> int:
    """The first row after which nothing that can be pinned down is still diffuse."""
    if not system.diffuse:
        return 0
    _bounds, filtering = sweep(system, series.head(series.bounds[1])).parts[0]
    return int(filtering.meetings(system)[0][:, 0].max(initial=0))
