"""Each row's mean distance to each cluster, of which only two are kept."""

import math

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, entry, load, spread, store, where
from chalkwork.models.cluster.neighbours.kernels.distances import _fill


@kernel
def mean_distances(
    blocks: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    found: np.ndarray,
    first: int,
    last: int,
    tile: np.ndarray,
    flat: np.ndarray,
) -> None:
    """Rows are sorted by label, and the labels end with an extra -1. ``found`` gets the total distance to the
    row's own cluster, the least mean distance to another, and that one's label.
    ``flat`` is a view of ``tile``."""
    for q in range(first, last):
        own, least, nearest, running = spread(0.0), spread(np.inf), spread(0.0), spread(0.0)
        mine = load(labels, q * WIDTH)
        for leaf in range(len(blocks)):
            _fill(blocks, q, blocks, leaf, tile, False)
            for i in range(len(flat)):  # Numba vectorises this only over a flat array.
                flat[i] = math.sqrt(flat[i])
            for j in range(WIDTH):
                row = leaf * WIDTH + j
                running += load(tile, j, 0) * entry(weights, row)
                label = labels[row]
                if label != labels[row + 1]:
                    mean = where(mine == label, np.inf, running / sizes[np.intp(label)])
                    own, running = where(mine == label, running, own), spread(0.0)
                    least, nearest = where(mean < least, mean, least), where(mean < least, label, nearest)
        for i, lanes in enumerate((own, least, nearest)):
            store(found, i, q * WIDTH, lanes)
