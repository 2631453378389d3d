"""The number of clusters for k-means, by the silhouette of each on a sample of at most some 8,000 rows."""

import math

import numpy as np

from chalkwork.engine import progress
from chalkwork.engine.chunks import Chunk
from chalkwork.language import _
from chalkwork.models.cluster.lloyd import assign
from chalkwork.models.cluster.seeding import Seeder
from chalkwork.models.cluster.silhouette.widths import widths

MOST_K = 30
_ENOUGH_ROWS = 200


def silhouettes(chunks: list[Chunk], rng: np.random.Generator) -> dict[int, float]:
    """The mean silhouette for each k from 2 up. There are none if the rows cannot be split."""
    seeder = Seeder(_without_gaps(chunks), MOST_K, rng)
    sample, n = seeder.sample, seeder.sample.size
    values, weights = sample.values[:, :n].T.copy(), sample.weights[:n]
    weights = weights / min(weights.mean(), 1)  # Weights that average less than 1 cannot be counts.
    distinct, rows = 1 + int((values[1:] != values[:-1]).any(axis=1).sum()), round(weights.sum())
    scores = {}
    # Clusters of two or three rows would score well by chance.
    for k in range(2, min(MOST_K, distinct, rows - 1, math.ceil(math.sqrt(2 * rows))) + 1):
        with progress.stage(_("k-means with k = {k}", k=k)):
            labels = assign(sample, seeder.best(k, 3 if k < 8 else 1, 100, 1e-5).parameters).labels[:n]
        if labels.min() < labels.max():
            scores[k] = float(
                np.average(widths(values, labels.astype(np.intp), weights).widths, None, weights)
            )
    return scores


def best_k(scores: dict[int, float]) -> int:
    return max(scores, key=lambda k: round(scores[k], 9), default=1)


def _without_gaps(chunks: list[Chunk]) -> list[Chunk]:
    """Filled gaps would line up as clusters of their own, so their rows count only if the rest are few."""
    whole = [
        c._replace(weights=c.weights * ~np.isnan(c.values).any(axis=0)) if c.has_gaps else c for c in chunks
    ]
    left, before = (sum(np.count_nonzero(c.weights) for c in some) for some in (whole, chunks))
    return whole if left >= min(_ENOUGH_ROWS, before / 2) else chunks
