"""The log-likelihood with its two derivatives, summed over blocks of rows.

Coefficients are a matrix with a row for each class bar the first, whose scores are 0.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from chalkwork.engine.arithmetic import BLOCK, softmax
from chalkwork.engine.lanes import empty
from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.engine.parts import Parts
from chalkwork.models.classify.logistic import kernels

_BLAS_WIDTH = 40


class Block(NamedTuple):
    """Rows, transposed and padded with zeros."""

    values: np.ndarray  # (p, padded rows): a row of ones, then the centred columns
    codes: np.ndarray  # the classes' places, as doubles
    weights: np.ndarray
    size: int


class Point(NamedTuple):
    coefficients: np.ndarray
    likelihood: float
    value: float  # with the log-prior
    gradient: np.ndarray  # flat
    information: np.ndarray | None  # minus the Hessian


@dataclass(frozen=True)
class Likelihood:
    """``precision`` is the Gaussian prior's, if there is one, over the flat coefficients."""

    blocks: Parts[list[Block]]
    rows: int
    weight: float
    precision: np.ndarray | None = None

    def at(self, coefficients: np.ndarray, curved: bool) -> Point:
        likelihood, gradient, pairs = self.blocks.sum(_part_sums, coefficients, curved)
        information = _assembled(pairs, len(coefficients) + 1) if curved else None
        return self.with_prior(Point(coefficients, likelihood, likelihood, gradient.ravel(), information))

    def with_prior(self, point: Point) -> Point:
        if self.precision is None:
            return point
        pull = self.precision @ (flat := point.coefficients.ravel())
        information = None if point.information is None else point.information + self.precision
        return point._replace(
            value=point.value - pull @ flat / 2, gradient=point.gradient - pull, information=information
        )


def _part_sums(blocks: list[Block], coefficients: np.ndarray, curved: bool) -> Sums:
    if not blocks:
        return Sums((0.0, 0.0, 0.0))
    return map_reduce(lambda block: _block_sums(block, coefficients, curved), blocks)


def _block_sums(block: Block, coefficients: np.ndarray, curved: bool) -> Sums:
    k, p, (values, codes, weights, _size) = len(coefficients) + 1, len(block.values), block
    work = empty(2 * k + 1, len(codes))
    scores, shares, log_totals = work[:k], work[k:-1], work[-1]
    scores[0] = 0
    np.dot(coefficients, values, out=scores[1:])
    softmax(scores, np.zeros(k), values[0], shares, log_totals)
    likelihood = kernels.residuals(codes, weights, scores, log_totals, shares)
    gradient = np.dot(scores[1:], values.T)
    if not curved:
        return Sums((likelihood, gradient, 0.0))
    pairs = np.zeros((k * (k - 1) // 2, p, p))
    if p < _BLAS_WIDTH:
        kernels.curvature(values, weights, shares, empty(p, BLOCK), pairs)
    else:
        scaled = np.empty_like(values)
        for pair, a, b in zip(pairs, *np.tril_indices(k, -1), strict=True):
            np.multiply(values, np.sqrt(weights * shares[a] * shares[b]), out=scaled)
            np.dot(scaled, scaled.T, out=pair)
    return Sums((likelihood, gradient, pairs))


@lru_cache(maxsize=4)
def _lower(size: int) -> np.ndarray:
    return np.tri(size, dtype=bool)


def _assembled(pairs: np.ndarray, k: int) -> np.ndarray:
    """As p_a (1 − p_a) is the sum of p_a p_b over the other classes b, nothing here cancels."""
    p = pairs.shape[1]
    pairs = np.where(_lower(p), pairs, pairs.transpose(0, 2, 1))
    if k == 2:
        return pairs[0]
    whole, (a, b), each = np.zeros((k, k, p, p)), np.tril_indices(k, -1), np.arange(k)
    whole[a, b] = whole[b, a] = -pairs
    whole[each, each] = -whole.sum(axis=1)
    return whole[1:, 1:].transpose(0, 2, 1, 3).reshape((k - 1) * p, -1)
