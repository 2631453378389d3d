"""k-means++ seeds, drawn from all of a small data set or from a weighted sample of a large one."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from chalkwork.distributions.families.moments import pooled_moments
from chalkwork.engine.chunks import Chunk, cut
from chalkwork.engine.em import Run, best_run
from chalkwork.engine.lanes import empty
from chalkwork.engine.parallel import interruptible, parallel_map
from chalkwork.models.cluster import kernels
from chalkwork.models.cluster.lloyd import Lloyd, assign

_MOST_TO_REARRANGE = 512


class Seeder:
    def __init__(self, chunks: list[Chunk], k: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self._filler = pooled_moments(chunks).mean[0] if any(chunk.has_gaps for chunk in chunks) else None
        size = max(4096, 32 * k)
        weights = [chunk.observed_weights() for chunk in chunks]
        self.sampled = chunks[-1].stop > 2 * size
        if self.sampled:
            # An even sample can miss a small, distant cluster. So seed on one, then favour the rows
            # that those seeds serve badly, and weight them down to match.
            self._keep(chunks, weights, self._chances(weights, size))
            centres = self.seeds(k)
            costs = [
                w * cost
                for w, cost in zip(
                    weights, parallel_map(lambda c: assign(c, centres).distances, chunks), strict=True
                )
            ]
            halves = zip(self._chances(weights, size / 2), self._chances(costs, size / 2), strict=True)
            self._keep(chunks, weights, [even + far for even, far in halves])
        else:
            self._keep(chunks, weights, None)
        # Seeds are whole rows, so the sample's gaps are filled; k-means itself is better off without that.
        self._lloyd = Lloyd([self.sample] if self.sampled or self._filler is None else chunks)

    @staticmethod
    def _chances(masses: list[np.ndarray], expected: float) -> list[np.ndarray]:
        whole = sum(float(mass.sum()) for mass in masses)
        return [mass * (expected / whole if whole else 0.0) for mass in masses]

    def _keep(
        self, chunks: Sequence[Chunk], weights: list[np.ndarray], chances: list[np.ndarray] | None
    ) -> None:
        rows, row_weights = [], []
        for place, (chunk, weight) in enumerate(zip(chunks, weights, strict=True)):
            kept = (weight if chances is None else self.rng.random(len(weight)) < chances[place]).nonzero()[0]
            rows.append(chunk.values.take(kept, axis=1))
            row_weights.append(
                weight[kept] if chances is None else weight[kept] / np.minimum(chances[place][kept], 1)
            )
        points = np.concatenate(rows, axis=1)
        if self._filler is not None:
            points = np.where(np.isnan(points), self._filler[:, None], points)
        # In sorted order the draws ignore the order of the rows, and a weight of 2 equals a repeated row.
        order = np.einsum("d,dn->n", np.sqrt(np.arange(2.0, len(points) + 2)), points).argsort()
        (self.sample,) = cut(
            points.take(order, axis=1).T, np.concatenate(row_weights)[order], (0, len(order))
        )

    def seeds(self, k: int, *, greedy: bool = True) -> np.ndarray:
        values, weights = self.sample.values, self.sample.weights
        trials = 2 + int(math.log(k)) if greedy else 1
        uniforms, chosen = self.rng.random((k, trials)), np.zeros(k, dtype=np.intp)
        closest, work = np.full(len(weights), np.inf), empty(trials + 1, len(weights))
        batch = 2**27 // (values.size * trials) + 1  # Short enough for Ctrl-C.
        for first in interruptible(range(0, k, batch)):
            part = slice(first, first + batch)
            kernels.choose_seeds(values, weights, uniforms[part], closest, work, chosen[part])
        return values.T.take(chosen, axis=0)

    def best(
        self, k: int, tries: int, max_iter: int, tol: float, *, thorough: bool = True
    ) -> Run[np.ndarray]:
        """The best of several runs of k-means on the sample.

        With many clusters even the best has some that cover two groups, and some that share one. So a
        ``thorough`` search then splits the worst and merges the closest, for as long as that helps.
        """
        best = best_run([Run(self._lloyd, self.seeds(k), max_iter, tol) for _try in range(tries)])
        count = k // 4 if thorough and k <= _MOST_TO_REARRANGE else 0
        while count and best.objective < -self._lloyd.scale:
            wider = Run(self._lloyd, self._split(best.parameters, count), min(max_iter, 6), tol).climb()
            merged = _merged(wider.parameters, wider.statistics[1].max(axis=1), count)
            rival = Run(self._lloyd, merged, max_iter, tol).climb(3)
            if rival.objective > best.objective * (1 - 1e-4):
                best = rival.climb()
            else:
                count //= 2
        return best

    def _split(self, centres: np.ndarray, count: int) -> np.ndarray:
        """With a new centre in each of the costliest clusters, a little towards its farthest row."""
        labels, distances, _inertia = assign(self.sample, centres)
        distances *= self.sample.weights > 0
        costs = np.bincount(labels.astype(np.intp), distances * self.sample.weights, len(centres))
        worst = np.argsort(-costs, kind="stable")[:count]
        farthest = self.sample.values[:, [(distances * (labels == j)).argmax() for j in worst]].T
        return np.vstack([centres, centres[worst] + 0.01 * (farthest - centres[worst])])


def _merged(centres: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
    """With the ``count`` separate pairs joined that add least to the inertia (Ward's criterion)."""
    centres, sizes, gone = centres.copy(), np.maximum(sizes, 1e-100), []
    costs = cdist(centres, centres, "sqeuclidean") / (1 / sizes + 1 / sizes[:, None])
    np.fill_diagonal(costs, np.inf)
    for _pair in range(count):
        i, j = divmod(int(costs.argmin()), len(costs))
        centres[i] += (centres[j] - centres[i]) * (sizes[j] / (sizes[i] + sizes[j]))
        costs[[i, j]] = costs[:, [i, j]] = np.inf
        gone.append(j)
    return np.delete(centres, gone, axis=0)
