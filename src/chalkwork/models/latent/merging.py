"""A starting partition from many small clusters, merged by likelihood.

k-means would sooner split a large group than give a small one its own centre. Small clusters find both, and
the pieces of one group are then the cheapest to join (as in Fraley's model-based agglomeration).
"""

import numpy as np

from chalkwork.distributions.families.gaussian import joint_moments
from chalkwork.engine.chunks import Chunk
from chalkwork.models.cluster.lloyd import assign

MOST_COLUMNS, MOST_GROUPS = 12, 32


def groups_of(sample: Chunk, centres: np.ndarray, k: int) -> np.ndarray:
    """For each centre, which of ``k`` groups its cluster belongs to."""
    m, d = centres.shape
    labels, _distances, inertia = assign(sample, centres)
    moments = joint_moments(sample.values, (labels == np.arange(m)[:, None]) * sample.weights)
    sizes, means, scatters = np.maximum(moments.rows, 1e-100), moments.mean, moments.scatter
    # A twentieth of a cluster's weight at the typical spread keeps small clusters from looking sharp.
    prior = 0.05 * sizes.mean()
    ridge = np.eye(d) * prior * max(inertia / (sizes.sum() * d), 1e-12)

    def cost(size: np.ndarray, scatter: np.ndarray) -> np.ndarray:
        """Minus the log-likelihood of a cluster as one weighted Gaussian."""
        return size * (
            0.5 * (np.linalg.slogdet(scatter + ridge)[1] - d * np.log(size + prior)) - np.log(size)
        )

    def joined(i: np.ndarray | int, j: np.ndarray | int | slice) -> tuple[np.ndarray, np.ndarray]:
        size, gap = sizes[i] + sizes[j], means[i] - means[j]
        between = gap[..., None] * gap[..., None, :] * (sizes[i] * sizes[j] / size)[..., None, None]
        return size, scatters[i] + scatters[j] + between

    own, groups = cost(sizes, scatters), np.arange(m)
    prices = cost(*joined(groups[:, None], groups)) - own - own[:, None] + np.diag(np.full(m, np.inf))
    for _merge in range(m - k):
        i, j = divmod(int(prices.argmin()), m)
        own[i] += own[j] + prices[i, j]
        size, scatters[i] = joined(i, j)
        means[i] += (means[j] - means[i]) * (sizes[j] / size)
        sizes[i], own[j], groups[groups == j] = size, -np.inf, i
        prices[i] = prices[:, i] = cost(*joined(i, slice(None))) - own - own[i]
        prices[j] = prices[:, j] = prices[i, i] = np.inf
    return np.unique(groups, return_inverse=True)[1]
