"""The number of clusters for k-means, by the silhouette of each on a sample of at most some 8,000 rows."""

import math
from collections.abc import Callable

import numpy as np

from chalkwork.engine import progress
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.em import Run
from chalkwork.language import _
from chalkwork.models.cluster.lloyd import assign
from chalkwork.models.cluster.seeding import Seeder
from chalkwork.models.cluster.silhouette.widths import widths

MOST_K = 30
_ENOUGH_ROWS = 200


def by_silhouette(
    seeder: Seeder, search: Callable[[int], Run[np.ndarray]]
) -> tuple[Run[np.ndarray], dict[int, float]]:
    """The best run, and the mean silhouette for each k from 2 up. Rows that cannot be split get k = 1."""
    sample, n = seeder.sample, seeder.sample.size
    values, weights = sample.values[:, :n].T.copy(), sample.weights[:n]
    weights = weights / min(weights.mean(), 1)  # Weights that average less than 1 cannot be counts.
    distinct, rows = 1 + int((values[1:] != values[:-1]).any(axis=1).sum()), round(weights.sum())
    runs, scores = {}, {}
    # Clusters of two or three rows would score well by chance.
    for k in range(2, min(MOST_K, distinct, rows - 1, math.ceil(math.sqrt(2 * rows))) + 1):
        with progress.stage(_("k-means with k = {k}", k=k)):
            runs[k] = search(k)
        labels = assign(sample, runs[k].parameters).labels[:n]
        if labels.min() < labels.max():
            scores[k] = float(
                np.average(widths(values, labels.astype(np.intp), weights).widths, None, weights)
            )
    return runs[max(scores, key=lambda k: round(scores[k], 9))] if scores else search(1), scores


def without_gaps(chunks: list[Chunk]) -> list[Chunk]:
    """Filled gaps would line up as clusters of their own, so their rows count only if the rest are few."""
    whole = [
        c._replace(weights=c.weights * ~np.isnan(c.values).any(axis=0)) if c.has_gaps else c for c in chunks
    ]
    left, before = (sum(np.count_nonzero(c.observed_weights()) for c in some) for some in (whole, chunks))
    return whole if before > left >= min(_ENOUGH_ROWS, before / 2) else chunks
