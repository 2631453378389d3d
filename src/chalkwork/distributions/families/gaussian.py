"""The Gaussian family. Tied and spherical covariances are constraints on the estimate, and nothing more."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from chalkwork.distributions.families import gaussian_kernels as kernels
from chalkwork.distributions.families.base import NO_WEIGHT, Components, Family
from chalkwork.distributions.families.moments import Moments, column_moments
from chalkwork.engine.arithmetic import BLOCK
from chalkwork.engine.blocks import Chunks, as_blocks, spaced_values
from chalkwork.engine.chunks import Chunk, refuse_faint
from chalkwork.engine.lanes import empty
from chalkwork.engine.leaps import Extrapolate
from chalkwork.engine.parallel import interruptible
from chalkwork.io.arrays import as_choice
from chalkwork.language import _

_COVARIANCES = ("full", "diagonal", "tied", "spherical")
_SHARED_ALONG = {"tied": 0, "spherical": 1}  # the axis of the statistics that a constraint pools
_FLOOR = 1e-12  # of a column's variance: a standard deviation a millionth of the data's
_FACTORABLE = 1e-13  # of a component's own variance: less than this is lost to rounding


def as_covariance(name: Any) -> str:
    # "diag" is what scikit-learn and hmmlearn call it.
    return as_choice("diagonal" if name == "diag" else name, "covariance", _COVARIANCES)


class GaussianFamily(Family):
    """Parameters: means (k, d), covariances (k, d, d) or as a diagonal (k, d, 1), and their whiteners."""

    name = "gaussian"
    title = _("Gaussian")
    parameter_names = ("means", "covariances", "whiteners")

    def __init__(self, columns: Sequence[str], covariance: str = "full") -> None:
        super().__init__(columns)
        self.covariance = as_covariance(covariance)
        self.diagonal = self.d == 1 or self.covariance in ("diagonal", "spherical")
        self.floor = np.full(self.d, 1e-280)

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "covariance": self.covariance}

    def prepare(self, chunk: Chunk) -> Chunk:
        if chunk.has_gaps and not self.diagonal:
            missing = np.isnan(chunk.values).sum(axis=0)
            chunk = chunk._replace(features=missing)
        return super().prepare(chunk)

    def pooled(self, moments: Moments, chunks: Chunks) -> Components:
        variance = moments.scatter[0, :, 0] / moments.weight[0]
        refuse_faint(variance, moments.mean[0], lambda: self.columns)
        # One wild value can inflate the variance until the floor binds on sound components.
        bulk = 1e4 * _quartile_spread(chunks) ** 2
        scale = np.where((bulk > 0) & (bulk < variance), bulk, variance)
        if self.covariance == "spherical":
            scale[:] = scale.mean()
        scale[scale == 0] = 1.0
        self.floor, self._origin, self._unit = _FLOOR * scale, moments.mean, 3 * scale**-0.5
        return self.estimate(moments, None)

    def components(self, *parameters: np.ndarray) -> Components:
        return self._tested(*parameters)[0]

    def _tested(self, *parameters: np.ndarray) -> tuple[Components, bool]:
        means, covariances, whiteners = parameters
        log_scales = np.empty(means.shape)
        clear = kernels.scale_and_test(covariances, whiteners, self.floor, _FACTORABLE, log_scales)
        return Components(parameters, (log_scales,)), clear

    def factored(self, means: np.ndarray, covariances: np.ndarray) -> Components:
        """Components with these covariances, raised to the floor in any direction where they are below it.

        Clipping eigenvalues is the exact maximum under that constraint, so EM still climbs.
        """
        if self.diagonal:
            given, covariances = covariances, np.maximum(covariances, self.floor[:, None])
            whiteners = covariances**-0.5
        else:
            whiteners = np.zeros(self.shapes(len(means))[2])
            for j in range(len(means)):
                factor, failed = dpotrf(covariances[j], 1)
                whiteners[j, : self.d] = np.inf if failed else dtrtri(factor, 1)[0]
        components, clear = self._tested(means, covariances, whiteners)
        if clear:
            return components
        if self.diagonal:
            floored = (given < covariances).sum(axis=(1, 2)).tolist()
        else:
            floored = [0] * len(means)
            for j, covariance in enumerate(covariances):
                floor = np.maximum(_FACTORABLE * covariance.diagonal(), self.floor)
                if not np.einsum("ab,ab,b", whiteners[j], whiteners[j], floor) <= 1:
                    covariances[j], whiteners[j, : self.d], floored[j] = _clipped(covariance, floor)
        return self.components(means, covariances, whiteners).with_floored(floored)

    def log_density(self, components: Components, chunk: Chunk) -> np.ndarray:
        means, _covariances, whiteners = components.parameters
        (log_scales,) = components.derived
        out = empty(len(means), chunk.values.shape[1])
        if chunk.features is None:
            kernels.log_density(chunk.values, means, whiteners, log_scales, out)
            return out
        for j, filled, log_corrections, _uncertainty in self._completions(components, chunk):
            one = slice(j, j + 1)
            kernels.log_density(filled, means[one], whiteners[one], log_scales[one], out[one])
            out[j] += log_corrections
        out[:, chunk.features == self.d] = 0.0
        return out

    def statistics(self, chunk: Chunk, weights: np.ndarray, current: Components | None) -> Moments:
        if self.diagonal or current is None:
            return column_moments(chunk.values, weights)
        if chunk.features is None:
            return joint_moments(chunk.values, weights)
        weights = weights * (chunk.features < self.d)
        parts = []
        for j, filled, _log_corrections, uncertainty in self._completions(current, chunk, weights):
            part = joint_moments(filled, weights[j : j + 1])
            parts.append(
                (part.rows, part.weight, part.mean, part.scatter + (uncertainty + uncertainty.T) / 2)
            )
        return Moments(*map(np.concatenate, zip(*parts, strict=True)))

    def _completions(
        self, components: Components, chunk: Chunk, weights: np.ndarray | None = None
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """For each component in turn, the chunk as that component would fill it in."""
        means, _covariances, whiteners = components.parameters
        d, n = chunk.values.shape
        assert chunk.features is not None
        rows, blank = np.flatnonzero((chunk.features > 0) & (chunk.features < d)), chunk.features == d
        filled, log_corrections = chunk.values.copy(), np.zeros(n)
        scratch = np.empty(d, dtype=np.intp), np.empty((d + 1, d + 1))
        for j in interruptible(range(components.k)):
            filled[:, blank] = means[j, :, None]
            precision, uncertainty = np.einsum("ab,ac->bc", whiteners[j], whiteners[j]), np.zeros((d, d))
            row_weights = chunk.weights if weights is None else weights[j]
            kernels.complete(
                chunk.values,
                rows,
                means[j],
                precision,
                row_weights,
                *scratch,
                filled,
                log_corrections,
                uncertainty,
            )
            yield j, filled, log_corrections, uncertainty

    def estimate(self, statistics: Moments, previous: Components | None) -> Components:
        weight, means, scatter = statistics.weight[:, :, None], statistics.mean, statistics.scatter
        if scatter.shape[2] == 1 and not self.diagonal:
            scatter = scatter * np.eye(self.d)
        if (axis := _SHARED_ALONG.get(self.covariance)) is not None:
            count = weight.shape[axis]
            weight, scatter = (
                array.sum(axis, keepdims=True).repeat(count, axis) for array in (weight, scatter)
            )
        least = NO_WEIGHT * sum(statistics.rows.tolist())
        if previous is None or statistics.weight.min() > least:
            return self.factored(means, scatter / weight)
        old_means, old_covariances, _whiteners = previous.parameters
        return self.factored(
            np.where(statistics.weight > least, means, old_means),
            np.divide(scatter, weight, old_covariances.copy(), where=weight > least),
        )

    def leap(self, extrapolate: Extrapolate, *trail: Components) -> Components | None:
        means, covariances = (extrapolate(*(step.parameters[which] for step in trail)) for which in (0, 1))
        guess = self.factored(means, covariances)
        return guess if sum(guess.floored) <= sum(trail[-1].floored) else None

    def position(self, components: Components) -> np.ndarray:
        means, (log_scales,) = components.parameters[0], components.derived
        return np.concatenate([(means - self._origin) * self._unit, math.sqrt(2) * log_scales])

    def loosened(self, components: Components, pooled: Components) -> Components:
        means, covariances, _whiteners = components.parameters
        collapsed = np.array(components.floored)[:, None, None] > 0
        return self.factored(means, covariances + collapsed * pooled.parameters[1] / components.k**2)

    def borrowing(
        self,
        components: Components,
        needy: np.ndarray,
        starved: np.ndarray,
        donors: Components,
        rows: np.ndarray,
    ) -> Components:
        means, covariances = components.parameters[0], components.parameters[1].copy()
        typical = np.average(donors.parameters[1], 0, rows)
        for j in np.flatnonzero(needy):
            if starved[j]:
                covariances[j] = typical
            elif self.diagonal:
                covariances[j] = np.where(covariances[j] <= self.floor[:, None], typical, covariances[j])
            else:
                covariances[j] = _thickened(covariances[j], typical, self.floor)
        return self.factored(means, covariances)

    def keeping_spread(self, new: Components, old: Components, held: np.ndarray) -> Components:
        spreads = (np.where(held[:, None, None], old.parameters[i], new.parameters[i]) for i in (1, 2))
        return self.components(new.parameters[0], *spreads).with_floored(
            np.where(held, old.floored or 0, new.floored or 0)
        )

    def shapes(self, k: int) -> list[tuple[int, ...]]:
        d = self.d
        return (
            [(k, d), (k, d, 1), (k, d, 1)] if self.diagonal else [(k, d), (k, d, d), (k, -(-d // 4) * 4, d)]
        )

    def n_parameters(self, k: int) -> int:
        triangle = self.d * (self.d + 1) // 2
        spread = {"full": k * triangle, "diagonal": k * self.d, "tied": triangle, "spherical": k}
        return k * self.d + spread[self.covariance]

    def fewest_rows(self) -> int:
        return 1 if self.covariance == "tied" else 3 if self.diagonal else self.d + 2

    def variances(self, components: Components) -> np.ndarray:
        covariances = components.parameters[1]
        return covariances[:, :, 0] if self.diagonal else covariances.diagonal(axis1=1, axis2=2)

    def sample(self, components: Components, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        means, _covariances, whiteners = components.parameters
        noise = rng.standard_normal((len(which), self.d))
        if self.diagonal:
            return means[which] + noise / whiteners[which, :, 0]
        for j in np.unique(which):
            noise[which == j] = noise[which == j] @ dtrtri(whiteners[j, : self.d], 1)[0].T
        return means[which] + noise

    def guess(self, components: Components, chunk: Chunk, probabilities: np.ndarray) -> np.ndarray:
        if chunk.features is None:
            return super().guess(components, chunk, probabilities)
        return np.asarray(
            sum(filled * probabilities[j] for j, filled, *_rest in self._completions(components, chunk))
        )


def joint_moments(values: np.ndarray, weights: np.ndarray) -> Moments:
    if len(values) == 1:
        return column_moments(values, weights)
    k, d, width = len(weights), len(values), min(BLOCK, values.shape[1])
    rows, means, scatter = np.zeros(k), np.zeros((k, d)), np.zeros((k, d, d))
    kernels.joint_passes(
        values, weights, empty(d, width), empty(d, width), rows, means, np.zeros((k, d)), scatter
    )
    return Moments(rows, rows.repeat(d).reshape(k, d), means, scatter)


def _clipped(covariance: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The covariance raised to the floor, its whitener, and how many directions were raised."""
    unit = np.sqrt(floor)
    values, vectors = np.linalg.eigh(covariance / unit / unit[:, None])
    roots = np.sqrt(np.maximum(values, 1.0))
    factor = unit[:, None] * vectors * roots
    # Factoring the rebuilt matrix would blur its least eigenvalues, and with them the likelihood.
    triangle = np.flip(np.linalg.qr((vectors / roots).T[:, ::-1], mode="r"))
    whitener = triangle * np.sign(triangle.diagonal())[:, None] / unit
    return factor @ factor.T, whitener, int((values < 1).sum())


def _thickened(covariance: np.ndarray, typical: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """In each direction at the floor, with the spread that ``typical`` has there given the others."""
    units = np.sqrt(np.outer(floor, floor))
    values, vectors = np.linalg.eigh(covariance / units)
    flat = vectors[:, values < 2]
    added = flat @ np.linalg.solve(flat.T @ np.linalg.solve(typical / units, flat), flat.T)
    return covariance + (added + added.T) / 2 * units


def _quartile_spread(chunks: Chunks) -> np.ndarray:
    """Each column's interquartile range, from an even sample of the rows."""
    sample = spaced_values(as_blocks(chunks), 1024)
    if sample.size == 0:
        return np.zeros(len(sample))
    sample.sort(axis=1)  # NaN sorts last.
    last, columns = np.maximum((sample == sample).sum(axis=1) - 1, 0), np.arange(len(sample))
    return sample[columns, last - last // 4] - sample[columns, last // 4]
