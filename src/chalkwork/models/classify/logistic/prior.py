"""The Gaussian prior on the slopes, and the smaller problem that it allows when terms outnumber rows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from chalkwork.engine.chunks import even_bounds
from chalkwork.engine.parallel import map_reduce, parallel_map
from chalkwork.engine.parts import Whole
from chalkwork.models.classify.logistic.likelihood import Block
from chalkwork.models.classify.logistic.preparing import Prepared
from chalkwork.stats.linear.design import Design


def _differences(count: int) -> np.ndarray:
    """The precision of ``count`` − 1 effects relative to a first, if every difference has variance 1."""
    return 2 * (np.eye(count - 1) - 1 / count)


def level_spans(design: Design) -> list[slice]:
    return [design.spans[at] for at, variable in enumerate(design.variables) if variable.levels]


def precision(data: Prepared, prior: float) -> np.ndarray:
    """The prior treats all classes alike, and all levels, so it does not matter which comes first."""
    columns = np.diag(data.sds**2)
    for span in level_spans(data.design):
        columns[span, span] = _differences(span.stop - span.start + 1)
    return np.kron(_differences(len(data.counts)), columns) / prior**2


def _strips(table: np.ndarray) -> list[np.ndarray]:
    return [table[start:stop] for start, stop in pairwise(even_bounds(0, len(table), 512))]


class Narrowed(NamedTuple):
    """``pulls @ mixes`` takes the slopes of ``data`` to those of the wide table."""

    data: Prepared
    pulls: np.ndarray  # the prior's covariance times each row, upright
    mixes: np.ndarray
    spreads: np.ndarray  # each wide slope's variance under a prior of 1
    centre_spread: float  # and that of the slopes' sum at the table's centre

    def widened(self, coefficients: np.ndarray, covariance: np.ndarray, prior: float) -> np.ndarray:
        """One class's coefficients, and their variances: the prior's, less what the data has taught."""
        taught = prior**2 * np.eye(len(covariance) - 1) - covariance[1:, 1:]
        mixes = self.mixes @ _root(taught, 0.0)[0]
        lessons = parallel_map(lambda some: np.vecdot(own := some @ mixes, own), _strips(self.pulls))
        variances = (prior**2 * self.spreads - np.concatenate(lessons)).clip(0)
        at_zero = np.append(1, -self.data.centre @ self.pulls[1:] @ self.mixes)
        unseen = max(self.centre_spread - at_zero[1:] @ at_zero[1:], 0)
        found = np.array([self.pulls @ (self.mixes @ coefficients[1:]), variances])
        found[:, 0] = coefficients[0], covariance @ at_zero @ at_zero + prior**2 * unseen
        return found


def _root(square: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """R, as narrow as can be, with R Rᵀ = ``square``; and the rows of it that make a triangle."""
    root, pivots, rank, _short = lapack.dpstrf(square, tolerance, lower=True)
    return np.tril(root[:, :rank])[pivots.argsort()], pivots[:rank] - 1


def narrowed(data: Prepared) -> Narrowed:
    """The data moves the slopes only along its own rows, so fit a coefficient for each of their axes."""
    blocks = [block for part in data.blocks.collect(lambda part: part) for block in part]
    values, codes, weights = (np.hstack([block[field] for block in blocks]) for field in range(3))
    sds, ones = np.divide(1, data.sds, where=data.sds > 0, out=np.zeros(len(values))), values[0].copy()
    for span in (spans := level_spans(data.design)):
        sds[span] = 1

    def spread(rows: np.ndarray) -> np.ndarray:
        """Multiplies upright ``rows``, in place, by the square root of the prior's covariance."""
        rows *= sds[:, None]
        for span in spans:
            rows[span] = (rows[span] + rows[span].sum(axis=0) / (1 + (len(sds[span]) + 1) ** 0.5)) / 2**0.5
        return rows

    # With pivoting, Cholesky's factor holds each row's place along the axes that the first few rows span.
    gram = map_reduce(lambda some: some.T @ some, _strips(spread(values)))
    places, first = _root(gram, 1e-14 * gram.trace())
    mixes = np.zeros_like(places)
    if len(first):
        mixes[first] = lapack.dtrtri(places[first], lower=True)[0].T
    block = Block(np.ascontiguousarray(np.vstack([ones, places.T])), codes, weights, len(codes))
    narrow = data._replace(blocks=Whole([block]), design=Design(()), sds=np.append(0, np.ones(len(first))))
    centre = spread(np.append(0.0, data.centre)[:, None])
    return Narrowed(narrow, spread(values), mixes, sds**2, float(np.sum(centre**2)))
