"""Lloyd's algorithm, as EM with hard assignments."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families.moments import Moments, pooled_moments
from chalkwork.engine.blocks import Block, Chunks, as_blocks, sum_chunks
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.em import Problem, Run
from chalkwork.engine.lanes import WIDTH, aligned, empty, widened
from chalkwork.engine.parallel import Sums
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

    def __init__(self, chunks: Chunks) -> None:
        self.blocks = as_blocks(chunks)
        gaps, largest, weights, counts = zip(*self.blocks.collect(_extent), strict=True)
        self.has_gaps, self.weight, self.n_rows = any(gaps), sum(weights), sum(counts)
        # The inertia that rounding the centres could account for.
        self.scale = 1e-24 * max(largest) ** 2 * self.weight

    @cached_property
    def moments(self) -> Moments:
        return pooled_moments(self.blocks)

    @cached_property
    def _mean_variance(self) -> float:
        return float(self.moments.scatter.sum() / self.moments.weight.sum())

    def expect(self, parameters: np.ndarray) -> tuple[float, tuple[np.ndarray, np.ndarray]]:
        """The statistics are each centre's total pull, and the weight behind it, in each column."""
        k, d = parameters.shape
        width, has_gaps = widened(d + 1), self.has_gaps
        centres = empty(k, width)
        centres[:, :d], centres[:, d:] = parameters, 0.0

        def one(chunk: Chunk) -> Sums:
            allocate = aligned if chunk.size > 1000 else empty
            sums, tile = allocate(2 * k, width), allocate(WIDTH + 1, WIDTH)
            sums.fill(0.0)
            return Sums((kernels.pull(chunk.values, chunk.weights, has_gaps, centres, tile, sums), sums))

        inertia, sums = sum_chunks(one, self.blocks)
        return -inertia, (
            sums[:k, :d],
            sums[k:, :d] if self.has_gaps else sums[:k, d, None].repeat(d, axis=1),
        )

    def objective(self, parameters: np.ndarray) -> float:
        return -sum_chunks(lambda chunk: assign(chunk, parameters).inertia, self.blocks)

    def maximize(self, statistics: tuple[np.ndarray, np.ndarray], parameters: np.ndarray) -> np.ndarray:
        pulls, weights = statistics
        if np.count_nonzero(weights) == weights.size:
            return parameters + pulls / weights
        centres = parameters + pulls / np.where(weights > 0, weights, 1.0)
        for j in np.flatnonzero(~weights.any(axis=1)):  # An empty cluster takes the worst-served row.
            distance, row = sum_chunks(lambda chunk: _farthest(chunk, centres), self.blocks)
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


def _extent(block: Block) -> tuple[bool, float, float, int]:
    """Whether it has gaps, its largest value in size, its weight and its number of rows."""
    chunks = block.chunks
    largest = max((max(-chunk.low, chunk.high) for chunk in chunks if chunk.low == chunk.low), default=0.0)
    weight = sum(float(chunk.weights.sum()) for chunk in chunks)
    return any(chunk.has_gaps for chunk in chunks), largest, weight, chunks[-1].stop


class _Farthest(tuple):
    """A squared distance and a row. Of two, the sum is the farther."""

    def __add__(self, other: Any) -> Any:
        return other if other[0] > self[0] else self


def _farthest(chunk: Chunk, centres: np.ndarray) -> _Farthest:
    distances = assign(chunk, centres).distances * (chunk.weights > 0)
    return _Farthest((distances.max(), chunk.values[:, distances.argmax()].copy()))
