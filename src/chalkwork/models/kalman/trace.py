"""What the filter and the smoother computed at a few rows, gathered for the working to read."""

from typing import NamedTuple

import numpy as np

from chalkwork.models.kalman.sweeps import Sweep
from chalkwork.models.kalman.system import Series, System, conditioning, whitener
from chalkwork.models.kalman.weak_start import sweep

# Below this, a textbook's inverse would lose the digits that the working shows.
_WELL_CONDITIONED = 1e-6
_WILD, _FARTHEST = 100, 500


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


def first_calm(system: System, series: Series, settled: int) -> int:
    """The first row from ``settled`` on at which the states' errors are not far larger than they become.

    Till then they cancel each other, as when a few weeks must tell a yearly wave from a trend.
    """
    head = series.head(settled + _FARTHEST)
    found, rows = sweep(system, head, states=True), np.arange(settled, len(head.y))
    if not (system.diffuse and np.isfinite(found.covs[rows]).all()):
        return settled
    H, covs = system.at("observation", rows), found.covs[rows]
    apart = (H * H * covs.diagonal(0, 1, 2)[:, None]).sum(axis=-1)
    together = ((H @ covs) * H).sum(axis=-1) + system.at("observation_cov", rows).diagonal(0, -2, -1)
    calm = (apart <= _WILD * (apart + together).min(axis=0)).all(axis=1)
    if calm[0]:
        return settled
    worked = calm[:-1] & ~np.isnan(head.y[rows[1:]]).all(axis=1)  # The next row needs a reading to show.
    return settled + int(worked.argmax()) if worked.any() else settled
