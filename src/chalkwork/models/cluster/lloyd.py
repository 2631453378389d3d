"""Lloyd's algorithm, as EM with hard assignments."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkwork.distributions.families.moments import Moments, pooled_moments
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.em import Problem, Run
from chalkwork.engine.lanes import WIDTH, aligned, empty, widened
from chalkwork.engine.parallel import Sums, map_reduce, parallel_map
from chalkwork.models.cluster import kernels


class Assignment(NamedTuple):
    labels: np.ndarray  # whole numbers held as doubles, one for each padded row
    distances: np.ndarray  # squared
    inertia: float


def assign(chunk: Chunk, centres: np.ndarray) -> Assignment:
    labels, distances = np.empty(len(chunk.weights)), np.empty(len(chunk.weights))
    inertia = kernels.assign(chunk.values, chunk.weights, chunk.has_gaps, centres, labels, distances)
    return Assignment(labels, distances, inertia)


class Lloyd(Problem[np.ndarray]):
    """The parameters are the (k, d) centres, and the objective is minus the inertia."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks, self.has_gaps = chunks, any(chunk.has_gaps for chunk in chunks)
        # The inertia that rounding the centres could account for.
        largest = max(
            (max(-chunk.low, chunk.high) for chunk in chunks if chunk.low == chunk.low), default=0.0
        )
        self.scale = 1e-24 * largest**2 * sum(float(chunk.weights.sum()) for chunk in chunks)

    @cached_property
    def moments(self) -> Moments:
        return pooled_moments(self.chunks)

    @cached_property
    def _mean_variance(self) -> float:
        return float(self.moments.scatter.sum() / self.moments.weight.sum())

    def expect(self, parameters: np.ndarray) -> tuple[float, tuple[np.ndarray, np.ndarray]]:
        """The statistics are each centre's total pull, and the weight behind it, in each column."""
        k, d = parameters.shape
        width = widened(d + 1)
        centres = empty(k, width)
        centres[:, :d], centres[:, d:] = parameters, 0.0

        def one(chunk: Chunk) -> Sums:
            allocate = aligned if chunk.size > 1000 else empty
            sums, tile = allocate(2 * k, width), allocate(WIDTH + 1, WIDTH)
            sums.fill(0.0)
            return Sums((kernels.pull(chunk.values, chunk.weights, self.has_gaps, centres, tile, sums), sums))

        inertia, sums = map_reduce(one, self.chunks)
        return -inertia, (
            sums[:k, :d],
            sums[k:, :d] if self.has_gaps else sums[:k, d, None].repeat(d, axis=1),
        )

    def objective(self, parameters: np.ndarray) -> float:
        return -map_reduce(lambda chunk: assign(chunk, parameters).inertia, self.chunks)

    def maximize(self, statistics: tuple[np.ndarray, np.ndarray], parameters: np.ndarray) -> np.ndarray:
        pulls, weights = statistics
        if np.count_nonzero(weights) == weights.size:
            return parameters + pulls / weights
        centres = parameters + pulls / np.where(weights > 0, weights, 1.0)
        for j in np.flatnonzero(~weights.any(axis=1)):  # An empty cluster takes the worst-served row.
            distance, row = max(
                parallel_map(lambda chunk: _farthest(chunk, centres), self.chunks), key=lambda far: far[0]
            )
            if distance <= self.scale / self.moments.rows[0]:
                break
            centres[j] = np.where(np.isnan(row), centres[j], row)
        return centres

    def settled(self, run: Run[np.ndarray], tol: float) -> bool:
        """As in scikit-learn: the centres' squared moves add up to at most ``tol`` mean variances."""
        if run.gain_to_come == 0:
            return True
        move = (run.parameters - run.previous).ravel()
        return tol > 0 and np.add.reduce(move * move) <= tol * self._mean_variance


def _farthest(chunk: Chunk, centres: np.ndarray) -> tuple[float, np.ndarray]:
    distances = assign(chunk, centres).distances * (chunk.weights > 0)
    return distances.max(), chunk.values[:, distances.argmax()]
