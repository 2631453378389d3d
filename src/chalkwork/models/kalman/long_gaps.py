"""Smoothing across a long gap, in which a trend's filtered variance outgrows the smoothed one by far.

The kernels get the second from the first by a subtraction, whose rounding grows as the square of their ratio.
Rauch, Tung and Striebel's own recursion needs an inverse, but it can be written with additions only.
"""

import numpy as np

from chalkwork.models.kalman.sweeps import Sweep
from chalkwork.models.kalman.system import Series, System

_SHORTEST = 32  # rows
_MOST_FALL = 1e4  # of a variance, as the readings come back
_WORST_CONDITION = 1e10
_BLOCK = 2**20  # entries of the matrices that are inverted at a time


def long_gaps(series: Series, n: int) -> np.ndarray:
    """For each: its first row, its last, and one by which the readings have told of all ``n`` states."""
    found, unread, length = [np.empty((0, 3), np.intp)], np.isnan(series.y), 1
    while length < _SHORTEST and unread.any():  # Where a gap of this length begins.
        unread, length = unread[:-length] & unread[length:], 2 * length
    for column in np.flatnonzero(unread.any(axis=0)) if unread.any() else ():
        read = np.flatnonzero(~np.isnan(series.y[:, column]))
        owners = series.bounds.searchsorted(read, "right")
        firsts = np.maximum(np.append(0, read[:-1] + 1), series.bounds[owners - 1])
        calm = np.minimum(
            read[np.minimum(np.arange(len(read)) + n, len(read) - 1)], series.bounds[owners] - 1
        )
        found.append(np.column_stack([firsts, read - 1, calm])[read - firsts >= _SHORTEST])
    return np.concatenate(found)


def bridge(system: System, series: Series, gaps: np.ndarray, filtered: Sweep, smoothed: Sweep) -> None:
    """Mend ``smoothed`` in place. ``filtered`` is used up."""
    n, covs = system.n_states, filtered.covs
    for unknown in filtered.unknown:
        covs[unknown.rows] = unknown.covs
    variances, doubtful = covs.diagonal(0, 1, 2), np.zeros(len(covs), bool)
    for first, last, calm in gaps:
        doubtful[first:calm] |= (variances[last] > _MOST_FALL * variances[calm]).any()
    every = np.flatnonzero(doubtful)
    for rows in reversed(np.array_split(every, 1 + len(every) * n * n // _BLOCK)):
        F, B, Q = (system.at(name, rows + 1) for name in ("transition", "control", "transition_cov"))
        wide = np.zeros((len(rows), n, n))
        for unknown in filtered.unknown:
            _both, here, there = np.intersect1d(rows, unknown.rows, return_indices=True)
            wide[here, :, : unknown.directions.shape[1]] = unknown.directions[there].swapaxes(1, 2)
        J, safe = _gains(covs[rows], wide if wide.any() else wide[:, :, :0], F, Q)
        left, means = np.eye(n) - J @ F, filtered.means[rows]
        own = left @ covs[rows] @ left.swapaxes(1, 2) + J @ Q @ J.swapaxes(1, 2)
        ahead = (F @ means[:, :, None] + B @ series.inputs[rows + 1, :, None])[:, :, 0]
        safe &= np.isfinite(smoothed.covs[[rows, rows + 1]]).all(axis=(0, 2, 3))
        for i in np.flatnonzero(safe)[::-1]:
            t = rows[i]
            smoothed.means[t] = means[i] + J[i] @ (smoothed.means[t + 1] - ahead[i])
            cov = own[i] + J[i] @ smoothed.covs[t + 1] @ J[i].T
            smoothed.covs[t] = (cov + cov.T) / 2


def _gains(covs: np.ndarray, wide: np.ndarray, F: np.ndarray, Q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The regression J of each state on the next, and whether it is sound. J F keeps the ``wide`` columns."""
    cross, n = F @ covs, covs.shape[1]
    ahead = cross @ F.swapaxes(-1, -2) + Q
    sds = np.sqrt(np.abs(ahead.diagonal(0, 1, 2)))[:, :, None]
    sds[sds == 0] = 1.0
    moved = F @ wide / sds
    sizes = np.abs(moved).max(axis=1, keepdims=True)
    sizes[sizes == 0] = 1.0
    top = np.concatenate([ahead / sds / sds.swapaxes(1, 2), moved / sizes], axis=2)
    matrix = np.zeros((len(top), top.shape[2], top.shape[2]))
    matrix[:, :n], matrix[:, :, :n] = top, top.swapaxes(1, 2)
    matrix += np.eye(top.shape[2]) * ~matrix.any(axis=1, keepdims=True)  # What is known, or no longer wide.
    values = np.abs(np.linalg.eigvalsh(matrix))
    safe = values.max(axis=1) < _WORST_CONDITION * values.min(axis=1)
    matrix[~safe] = np.eye(top.shape[2])
    wanted = np.concatenate([cross / sds, (wide / sizes).swapaxes(1, 2)], axis=1)
    return (np.linalg.solve(matrix, wanted)[:, :n] / sds).swapaxes(1, 2), safe
