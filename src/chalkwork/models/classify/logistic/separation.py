"""Evidence that the classes are separated, and the columns to blame."""

from typing import NamedTuple

import numpy as np

from chalkwork.engine.parallel import parallel_map
from chalkwork.engine.parts import Parts
from chalkwork.models.classify.logistic.likelihood import Block


class Margins(NamedTuple):
    """Over all rows, of the score of a row's own class less that of another."""

    least: float
    reach: float  # the greatest size


def margins(blocks: Parts[list[Block]], coefficients: np.ndarray) -> Margins:
    found = np.array([pair for part in blocks.collect(_margins, coefficients) for pair in part])
    return Margins(found[:, 0].min(), found[:, 1].max())


def _margins(blocks: list[Block], coefficients: np.ndarray) -> list[tuple[float, float]]:
    def one(block: Block) -> tuple[float, float]:
        scores = np.zeros((len(coefficients) + 1, block.size))
        scores[1:] = coefficients @ block.values[:, : block.size]
        own = block.codes[: block.size].astype(np.intp), np.arange(block.size)
        gaps = scores[own] - scores
        reach, gaps[own] = np.abs(gaps).max(), np.inf
        return gaps.min(), reach

    return parallel_map(one, blocks)


def lone_separators(blocks: Parts[list[Block]], k: int) -> np.ndarray:
    """For each column, whether some classes all lie at or below a value, and the rest at or above it."""
    found = np.array([ends for part in blocks.collect(_ranges, k) for ends in part])
    low, high = found[:, 0].min(axis=0), found[:, 1].max(axis=0)
    order = np.lexsort((high, low), axis=0)
    low, high = (np.take_along_axis(ends, order, axis=0) for ends in (low, high))
    return (np.maximum.accumulate(high)[:-1] <= low[1:]).any(axis=0) & (high.max(axis=0) > low[0])


def _ranges(blocks: list[Block], k: int) -> list[np.ndarray]:
    def one(block: Block) -> np.ndarray:
        groups = [block.values[:, (block.codes == j) & (block.weights > 0)] for j in range(k)]
        lows = [group.min(axis=1, initial=np.inf) for group in groups]
        return np.array([lows, [group.max(axis=1, initial=-np.inf) for group in groups]])

    return parallel_map(one, blocks)
