"""The Gaussian prior on the slopes, and the smaller problem that it allows when terms outnumber rows."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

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


class Narrowed(NamedTuple):
    data: Prepared
    basis: np.ndarray  # takes its coefficients to those of the wide table
    unseen: np.ndarray  # the variance that a prior of 1 adds to each of those, bar the data's directions


def narrowed(data: Prepared) -> Narrowed:
    """The data moves the slopes only along its own rows, so fit a coefficient for each of their axes."""
    blocks = [block for part in data.blocks.collect(lambda part: part) for block in part]
    values, codes, weights = (np.hstack([block[field] for block in blocks]) for field in range(3))
    own = np.divide(1, data.sds**2, where=data.sds > 0, out=np.zeros(len(values)))
    spans, at_zero = level_spans(data.design), np.append(1, -data.centre)

    def pulled(rows: np.ndarray) -> np.ndarray:
        """The prior's covariance times each of ``rows``, which stand upright."""
        pulls = rows * own[:, None]
        for span in spans:
            pulls[span] = (rows[span] + rows[span].sum(axis=0)) / 2
        return pulls

    # With pivoting, Cholesky's factor holds each row's place along the axes that the first few rows span.
    gram = values.T @ (pulls := pulled(values))
    root, pivots, rank, _short = lapack.dpstrf(gram, 1e-14 * gram.trace(), lower=True)
    root, order = np.tril(root[:, :rank]), pivots.argsort()
    mixes = np.zeros((len(gram), rank + 1))
    mixes[pivots[:rank] - 1, 1:] = linalg.solve_triangular(root[:rank], np.eye(rank), lower=True).T
    basis = pulls @ mixes
    unseen = own - np.vecdot(basis, basis)
    for span in spans:
        unseen[span] += 1 - own[span]
    unseen[0] = at_zero @ pulled(at_zero[:, None])[:, 0] - np.sum((at_zero @ basis) ** 2)
    basis[0, 0] = 1
    block = Block(np.vstack([values[0], root.T.take(order, axis=1)]), codes, weights, len(codes))
    sds = np.append(0, np.ones(rank))
    return Narrowed(data._replace(blocks=Whole([block]), design=Design(()), sds=sds), basis, unseen.clip(0))
