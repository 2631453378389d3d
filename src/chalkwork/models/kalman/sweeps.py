"""Running the kernels over sequences: the likelihood, the states and the score."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chalkwork.engine.lanes import aligned, widened
from chalkwork.engine.parallel import parallel_map
from chalkwork.errors import InputError, LimitError
from chalkwork.language import _
from chalkwork.models.kalman.kernels import layout as k
from chalkwork.models.kalman.kernels.filtering import follow, forward
from chalkwork.models.kalman.kernels.smoothing import backward
from chalkwork.models.kalman.system import Series, System

MOST_BYTES = 8 * 2**30
_WORK_PER_GROUP = 2**24  # roughly, multiplications in the sequences that one thread takes at a time
_NO_MEANS, _NO_MATRICES = np.empty((0, 0)), np.empty((0, 0, 0))


class Contradiction(InputError):
    """The readings have probability 0."""


class Overflow(InputError):
    pass


def _zeros(*shape: int) -> np.ndarray:
    """On a cache line, as lanes like to be."""
    if shape[-2] == 1:  # A single state uses none.
        return np.zeros(shape)
    (array := aligned(1, math.prod(shape))).fill(0.0)
    return array.reshape(shape)


def check_size(n_rows: int, doubles_a_row: int) -> None:
    if (size := 8 * n_rows * doubles_a_row) > MOST_BYTES:
        raise LimitError(
            _(
                "These {rows} rows would need {size} GiB, and the limit is 8. Take fewer rows at a time; "
                "log_likelihood and live have no such limit.",
                rows=n_rows,
                size=round(size / 2**30, 1),
            )
        )


class Filtering:
    """The beliefs of some sequences, and the kernels' scratch space."""

    tape = _NO_MATRICES

    def __init__(self, system: System, count: int = 1) -> None:
        n, wide = system.n_states, system.wide
        self.beliefs = _zeros(count, k.FACTS + 1, n, widened(n))
        self.tallies = np.zeros((count, k.STRAIN + 1))
        self.beliefs[:, k.MEAN, 0, :n] = system.initial_mean[0, :, 0]
        self.beliefs[:, k.WIDE : k.ORIGIN + 1, : len(wide), :n] = wide
        if system.diffuse:
            self.beliefs[:, k.COV, :, :n] = system.initial_cov
        self.tallies[:, k.PENDING] = len(wide)
        size = max(n, system.n_sensors)
        self.matrices = _zeros(k.N_MATRICES, size, widened(size))
        self.vectors = _zeros(k.N_VECTORS, widened(size))

    def advance(
        self,
        system: System,
        series: Series,
        means: np.ndarray = _NO_MEANS,
        covs: np.ndarray = _NO_MATRICES,
        tape: np.ndarray = _NO_MATRICES,
        rows_before: int = 0,
    ) -> None:
        s, own = system, (self.beliefs, self.tallies, self.matrices, self.vectors)
        model = s.transition, s.observation, s.transition_cov, s.observation_cov, s.control
        rows = series.y, series.inputs, series.bounds
        cell = forward(*model, s.diffuse, s.correlated, s.single, *rows, *own, means, covs, tape)
        if cell >= 0:
            row, column = divmod(cell, s.n_sensors)
            raise Contradiction(
                _(
                    "Row {row} of column “{column}” is {value}, but the model has no noise there and is "
                    "sure of another value. Mend the reading, or allow some noise.",
                    row=rows_before + row + 1,
                    column=series.columns[column],
                    value=str(series.y[row, column]),
                )
            )

    def latest(self, system: System) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The last sequence's mean, the finite part of its covariance, and its diffuse directions."""
        belief = self.beliefs[-1, :, :, : system.n_states]
        cov, wide = np.tril(belief[k.COV]), belief[k.WIDE, : int(self.tallies[-1, k.PENDING])].copy()
        cov += np.tril(cov, -1).T
        if not system.diffuse:
            cov, wide = widen(cov, wide, diffuse=False), wide[:0]
        return belief[k.MEAN, 0].copy(), cov, wide

    def meetings(self, system: System) -> list[np.ndarray]:
        """For each sequence, the (row, sensor) of the readings that pinned down its start."""
        facts = self.beliefs[:, k.FACTS, : len(system.wide), k.ROW : k.SENSOR + 1].astype(np.intp)
        return [own[int(pending) :] for own, pending in zip(facts, self.tallies[:, k.PENDING], strict=True)]

    def check_finite(self) -> None:
        if not np.isfinite(self.beliefs[:, : k.WIDE + 1]).all() or np.isnan(self.tallies).any():
            raise Overflow(
                _("The state or its variance grows too large to compute: check the transition matrix.")
            )


class Unknown(NamedTuple):
    """The directions along which the state has no bounded variance, at the rows that have any."""

    rows: np.ndarray
    directions: np.ndarray  # (rows, directions, states)
    covs: np.ndarray  # the bounded part of the covariance at those rows


def _cancelled(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    product = a @ b
    return np.where(np.abs(product) > k.CANCELLED * (np.abs(a) @ np.abs(b)), product, 0.0)


def widen(covs: np.ndarray, directions: np.ndarray, diffuse: bool) -> np.ndarray:
    """``covs`` plus the variance along ``directions``, which for a diffuse start is infinite."""
    if not diffuse:
        return covs + directions.swapaxes(-1, -2) @ directions
    sizes = np.abs(directions).max(axis=-2, keepdims=True, initial=0.0)
    directions = directions / np.where(sizes > 0, sizes, 1.0)  # Squares of small ones would underflow.
    spread = _cancelled(directions.swapaxes(-1, -2), directions)
    return np.where(spread == 0, covs, np.copysign(np.inf, spread))


class Sweep(NamedTuple):
    log_likelihood: float
    n_terms: int  # the readings that have a density: not missing, diffuse or exactly foretold
    means: np.ndarray
    covs: np.ndarray
    unknown: list[Unknown]
    sums: np.ndarray
    parts: list[tuple[np.ndarray, Filtering]]  # each group's bounds, and its final beliefs

    def at(self, rows: np.ndarray) -> "Sweep":
        """The states of these rising ``rows`` alone."""
        unknown = [
            Unknown(rows.searchsorted(one.rows[kept]), one.directions[kept], one.covs[kept])
            for one in self.unknown
            for kept in [np.isin(one.rows, rows)]
        ]
        return self._replace(means=self.means[rows], covs=self.covs[rows], unknown=unknown)

    def seen_through(self, H: np.ndarray, *, whole: bool) -> tuple[np.ndarray, np.ndarray]:
        """The means of ``H @ state``, and its covariances if ``whole``, or else its variances."""
        with np.errstate(invalid="ignore"):
            mixed = H @ self.covs
            spread = mixed @ H.swapaxes(-1, -2) if whole else (mixed * H).sum(axis=-1)
        for rows, directions, covs in self.unknown:
            here = H[rows] if H.ndim == 3 else H
            turned = here.swapaxes(-1, -2)
            found = widen(here @ covs @ turned, _cancelled(directions, turned), diffuse=True)
            spread[rows] = found if whole else found.diagonal(0, 1, 2)
        return (H @ self.means[:, :, None])[:, :, 0], spread if whole else np.maximum(spread, 0.0)


def _groups(system: System, bounds: np.ndarray) -> list[np.ndarray]:
    work = (bounds[:-1] + 4 * np.arange(len(bounds) - 1)) * system.work // _WORK_PER_GROUP
    cuts = [0, *(np.flatnonzero(work[1:] != work[:-1]) + 1), len(work)]
    return [bounds[first : last + 1] for first, last in pairwise(cuts)]


def plain_sweep(
    system: System,
    series: Series,
    *,
    states: bool = False,
    smooth: bool = False,
    score: bool = False,
    taped: bool = False,
) -> Sweep:
    """The kernels' own answer, which `weak_start.sweep` gives unless its rounding is too great."""
    n, m, q, n_rows = system.n_states, system.n_sensors, len(system.wide), len(series.y)
    back = smooth or score
    check_size(n_rows, states * n * (n + 1) + back * m * (n + 2))
    means, covs = (np.empty((n_rows, n)), np.empty((n_rows, n, n))) if states else (_NO_MEANS, _NO_MATRICES)
    size = max(n, m, series.inputs.shape[1])

    def run(bounds: np.ndarray) -> tuple[Filtering, np.ndarray, Unknown | None]:
        filtering = Filtering(system, len(bounds) - 1)
        beliefs, tallies = filtering.beliefs, filtering.tallies
        tape = np.empty((bounds[-1] - bounds[0], m, n + 2)) if back else _NO_MATRICES
        if taped:
            filtering.tape = tape = np.zeros((bounds[-1] - bounds[0], m, n + 2))
        filtering.advance(system, series._replace(bounds=bounds), means, covs, tape)
        filtering.check_finite()

        places, paths = np.zeros_like(bounds), _NO_MATRICES
        if states and q:
            never = np.arange(q) < tallies[:, k.PENDING, None]
            met = np.where(never, bounds[1:, None], beliefs[:, k.FACTS, :q, k.ROW].astype(np.intp))
            counts = met.max(axis=1) - bounds[:-1]
            counts.cumsum(out=places[1:])
            check_size(int(places[-1]), q * widened(n))
            paths = np.zeros((places[-1], q, widened(n)))
            follow(system.transition, bounds, places, beliefs, filtering.matrices, paths)
        sums = _zeros(k.N_SUMS, size, widened(size)) if score else _NO_MATRICES
        if back:
            model = system.transition, system.observation, system.observation_cov, system.correlated
            swept = series.y, series.inputs, bounds, places, beliefs, tallies, paths, tape
            scratch = filtering.matrices, _zeros(*filtering.vectors.shape)
            backward(*model, system.single, *swept, *scratch, means, covs, sums)
        if not len(paths) or (back and not never.any()):
            return filtering, sums, None
        rows = np.arange(len(paths)) + np.repeat(bounds[:-1] - places[:-1], counts)
        pending = np.repeat(never, counts, axis=0) if back else np.repeat(met, counts, axis=0) > rows[:, None]
        unknown = Unknown(rows, paths[:, :, :n] * pending[:, :, None], covs[rows])
        covs[rows] = widen(unknown.covs, unknown.directions, system.diffuse)
        return filtering, sums, unknown if system.diffuse else None

    groups = _groups(system, series.bounds) if len(series.bounds) > 2 else [series.bounds]
    log_likelihood, n_terms, sums, unknown, parts = 0.0, 0, 0.0, [], []
    for bounds, (filtering, own_sums, own_unknown) in zip(groups, parallel_map(run, groups), strict=True):
        totals = filtering.tallies.sum(axis=0).tolist()
        log_likelihood += totals[k.LOG_LIKELIHOOD]
        n_terms, sums = n_terms + int(totals[k.TERMS]), sums + own_sums
        unknown += [own_unknown] if own_unknown else []
        parts.append((bounds, filtering))
    return Sweep(log_likelihood, n_terms, means, covs, unknown, np.asarray(sums), parts)
