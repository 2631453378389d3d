"""The Gaussian prior on the slopes, and the smaller problem that it allows when terms outnumber rows."""

from typing import NamedTuple

import numpy as np

from chalkwork.engine.parts import Whole
from chalkwork.models.classify.logistic.likelihood import Block
from chalkwork.models.classify.logistic.preparing import Prepared
from chalkwork.stats.linear.design import Design


def _differences(count: int) -> np.ndarray:
    """The precision of ``count`` − 1 effects relative to a first, if every difference has variance 1."""
    return 2 * (np.eye(count - 1) - 1 / count)


def level_spans(design: Design) -> list[slice]:
    return [span for variable, span in zip(design.variables, design.spans, strict=True) if variable.levels]


def precision(data: Prepared, prior: float) -> np.ndarray:
    """The prior treats all classes alike, and all levels, so it does not matter which comes first."""
    columns = np.diag(data.sds**2)
    for span in level_spans(data.design):
        columns[span, span] = _differences(span.stop - span.start + 1)
    return np.kron(_differences(len(data.counts)), columns) / prior**2


class Narrowed(NamedTuple):
    data: Prepared
    basis: np.ndarray  # takes its coefficients to those of the wide table
    unseen: np.ndarray  # the variance that a prior of 1 adds to each of those, bar the data's directions


def narrowed(data: Prepared) -> Narrowed:
    """The data moves the slopes only along its own rows, so fit a coefficient for each of their axes."""
    blocks = [block for part in data.blocks.collect(lambda part: part) for block in part]
    values, codes, weights = (np.hstack([block[field] for block in blocks]) for field in range(3))
    # The prior's covariance times the rows, and times the row at which the intercept is given.
    rows = np.column_stack([values, np.append(1, -data.centre)])
    own = np.divide(1, data.sds**2, where=data.sds > 0, out=np.zeros(len(rows)))
    pulls = rows * own[:, None]
    for span in level_spans(data.design):
        own[span], pulls[span] = 1, (rows[span] + rows[span].sum(axis=0)) / 2
    squares, axes = np.linalg.eigh(values.T @ pulls[:, :-1])
    kept = squares > 1e-14 * squares[-1]
    basis = np.pad(pulls[:, :-1] @ (axes[:, kept] / np.sqrt(squares[kept])), ((0, 0), (1, 0)))
    unseen = own - np.vecdot(basis, basis)
    unseen[0] = rows[:, -1] @ pulls[:, -1] - np.sum((rows[:, -1] @ basis) ** 2)
    basis[0, 0] = 1
    block = Block(basis.T @ values, codes, weights, len(codes))
    sds = np.append(0, np.ones(kept.sum()))
    return Narrowed(data._replace(blocks=Whole([block]), design=Design(()), sds=sds), basis, unseen.clip(0))
