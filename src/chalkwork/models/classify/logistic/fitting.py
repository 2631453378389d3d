"""From prepared rows to estimates: the start, the prior, redundant columns, and separation."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from chalkwork.engine.lanes import WIDTH
from chalkwork.engine.parts import Whole
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.classify.logistic.likelihood import Block, Likelihood, Point
from chalkwork.models.classify.logistic.newton import Climb, climb
from chalkwork.models.classify.logistic.preparing import Prepared
from chalkwork.models.classify.logistic.prior import Narrowed, narrowed, precision
from chalkwork.models.classify.logistic.separation import lone_separators, margins

WEAK_PRIOR = 2.5
# The share of a column's variance that the columns before it must leave unexplained.
_DISTINCT = 1e-11
_LEAST_TO_SAMPLE = 20_000


class Estimate(NamedTuple):
    """For the centred columns, whose first is the intercept."""

    coefficients: np.ndarray  # (classes − 1, columns)
    variances: np.ndarray  # of those, but of the intercepts where the user's columns are 0
    likelihood: float
    history: np.ndarray
    converged: bool
    redundant: np.ndarray  # whether each column was left out
    separating: np.ndarray  # whether each is to blame for separation; if any is, this fit has the weak prior
    alone: bool = False  # whether each of those is enough by itself


def estimate(data: Prepared, prior: float | None, max_iter: int) -> Estimate:
    if prior is not None:
        return _under_prior(data, prior, max_iter)
    # A wide table is nearly always separated, which the quick fit then proves.
    weak = _under_prior(data, WEAK_PRIOR, max_iter) if _is_wide(data) else None
    runaway = weak.coefficients if weak and margins(data.blocks, weak.coefficients).least > 0 else None
    if runaway is None:
        found, kept = _fit(data, None, max_iter)
        if (runaway := found.runaway) is None:
            return _estimate(data, found, kept)
    separating = lone_separators(data.blocks, len(data.counts))
    if not (alone := bool(separating.any())):
        sizes = np.abs(runaway).max(axis=0) * data.sds
        separating = sizes > 1e-6 * sizes.max()
    return (weak or _under_prior(data, WEAK_PRIOR, max_iter))._replace(separating=separating, alone=alone)


def _is_wide(data: Prepared) -> bool:
    return len(data.sds) > max(1.5 * data.used, 100)


def _under_prior(data: Prepared, prior: float, max_iter: int) -> Estimate:
    narrow = narrowed(data) if _is_wide(data) else None
    found, kept = _fit(narrow.data if narrow else data, prior, max_iter)
    if found.runaway is not None:
        raise InputError(_("The prior is too wide to settle the coefficients: make prior smaller."))
    return _estimate(data, found, _varying(data) if narrow else kept, narrow, prior)


def _estimate(
    data: Prepared, found: Climb, kept: np.ndarray, narrow: Narrowed | None = None, prior: float = np.inf
) -> Estimate:
    coefficients, at_zero = found.point.coefficients, np.append(1, -data.centre)
    each = np.arange(len(coefficients))
    own = found.covariance.reshape(coefficients.shape * 2)[each, :, each]
    if narrow:
        coefficients, variances = np.stack([narrow.widened(coefficients[k], own[k], prior) for k in each], 1)
    else:
        variances = own.diagonal(axis1=1, axis2=2).copy()
        variances[:, 0] = own @ at_zero @ at_zero
    history, nothing = np.array(found.history), np.zeros_like(kept)
    return Estimate(coefficients, variances, found.point.likelihood, history, found.converged, ~kept, nothing)


def _varying(data: Prepared) -> np.ndarray:
    return np.append(True, data.sds[1:] > 0)


def start(data: Prepared) -> np.ndarray:
    """No slopes, and intercepts that give each class its share."""
    coefficients = np.zeros((len(data.counts) - 1, len(data.sds)))
    coefficients[:, 0] = np.log(data.counts[1:] / data.counts[0])
    return coefficients


def _fit(data: Prepared, prior: float | None, max_iter: int) -> tuple[Climb, np.ndarray]:
    first, kept = start(data), _varying(data)
    problem = Likelihood(data.blocks, data.used, data.counts.sum(), precision(data, prior) if prior else None)
    sample, point, inverse = _sample(data, first.size), None, None
    if sample is not None:
        level = _level(sample, data)
        # Columns that are distinct in a sample are distinct in the whole.
        if prior is None and (_distinct(level) != kept).any():
            kept = _distinct(_level(problem, data))
        sample = replace(sample, precision=precision(data, min(prior or np.inf, WEAK_PRIOR)))
        rough = climb(sample, sample.with_prior(level), None, 30, _free(kept, first), settled=1e-5)
        if rough.converged:
            point, inverse = problem.at(rough.point.coefficients, False), rough.covariance
    if point is None:
        point = _level(problem, data)
        kept = _distinct(point, data.used) if prior is None else kept
    return climb(problem, point, inverse, max_iter, _free(kept, first), None if prior else data.spans), kept


def _level(problem: Likelihood, data: Prepared) -> Point:
    """At the `start` all rows have the same probabilities, so one pair of classes gives the whole Hessian."""
    first, bare = start(data), replace(problem, precision=None)
    if len(first) == 1:
        return problem.at(first, True)
    shares, gram = data.counts[1:] / data.counts.sum(), bare.at(0 * first[:1], True).information
    information = np.kron(4 * (np.diag(shares) - np.outer(shares, shares)), np.asarray(gram))
    return problem.with_prior(bare.at(first, False)._replace(information=information))


def _free(kept: np.ndarray, coefficients: np.ndarray) -> np.ndarray | None:
    return None if kept.all() else np.tile(kept, len(coefficients))


def _distinct(level: Point, rows: float = np.inf) -> np.ndarray:
    """Whether each column adds to those before it. With no slopes, the information is a multiple of XᵀX."""
    assert level.information is not None
    gram = level.information[: level.coefficients.shape[1], : level.coefficients.shape[1]]
    root, failed = lapack.dpotrf(gram)
    kept = np.ones(len(gram), dtype=bool)
    if failed or len(gram) > rows or (root.diagonal() ** 2 <= _DISTINCT * gram.diagonal()).any():
        root, rank = np.zeros_like(gram), 0
        for j, column in enumerate(gram):
            rest = column - root[:rank, j] @ root[:rank]
            kept[j] = rank < rows and rest[j] > _DISTINCT * column[j]
            if kept[j]:
                root[rank], rank = rest / np.sqrt(rest[j]), rank + 1
    return kept


def _sample(data: Prepared, size: int) -> Likelihood | None:
    """Rows from all through the data, weighted to stand for the whole."""
    step = data.used // min(max(200 * size, _LEAST_TO_SAMPLE // 2), 2**23 // len(data.sds))
    if data.used < max(_LEAST_TO_SAMPLE, 100 * size):
        return None
    step = max(step, 8)
    blocks = [block for part in data.blocks.collect(_runs, step) for block in part]
    share = sum(block.weights.sum() for block in blocks) / data.counts.sum()
    blocks = [block._replace(weights=block.weights / share) for block in blocks]
    return Likelihood(Whole(blocks), data.used // step, data.counts.sum())


def _runs(blocks: list[Block], step: int) -> list[Block]:
    """Short runs of rows, which are quicker to fetch than single ones."""

    def taken(table: Any) -> np.ndarray:
        return table.reshape(*table.shape[:-1], -1, WIDTH)[..., ::step, :].reshape(*table.shape[:-1], -1)

    groups = [blocks[at : at + step // 2] for at in range(0, len(blocks), step // 2)]
    joined = ([np.hstack([taken(block[field]) for block in group]) for field in range(3)] for group in groups)
    return [Block(values, codes, weights, len(codes)) for values, codes, weights in joined]
