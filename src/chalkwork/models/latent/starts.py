"""Starting partitions for EM, from k-means on several views of the rows.

k-means on the rows themselves finds components that differ in their means. The other views find those that
differ in spread, or that show only over a stretch of time.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.moments import pooled_moments
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.parallel import map_reduce, parallel_map
from chalkwork.models.cluster.lloyd import assign
from chalkwork.models.cluster.seeding import Seeder

# A view, and how many runs of k-means to take the best of; 0 takes bare seeds, which vary more.
Recipe = tuple[str, int]
_REACH = 4  # steps either side, in a moving average


class Starts:
    def __init__(self, family: Family, chunks: Sequence[Chunk], rng: np.random.Generator) -> None:
        self.family, self.chunks, self.rng = family, chunks, rng
        # Set when the first start's components barely overlap: only another k-means could then do better.
        self.clear_cut = False
        self._views: dict[str, tuple[list[Chunk], Seeder]] = {}

    def partitions(self, k: int, recipes: Sequence[Recipe], count: int) -> Iterator[list[np.ndarray]]:
        """Up to ``count`` partitions, each as the labels of every chunk's padded rows."""
        if k == 1:
            yield [np.zeros(len(chunk.weights), dtype=np.intp) for chunk in self.chunks]
            return
        seen: list[tuple[str, float]] = []
        for name, tries in islice(cycle(recipes), count):
            if self.clear_cut:
                name, tries = "rows", 1
                if len(seen) > 2:
                    return
            view, seeder = self._view(name, k)
            if tries:
                run = seeder.best(k, tries, 20, 1e-3, thorough=not seen)
                repeat = any(name == other and abs(run.objective - old) <= -1e-4 * old for other, old in seen)
                seen.append((name, run.objective))
                if repeat:
                    continue
            yield _labels(view, run.parameters if tries else seeder.seeds(k, greedy=False))

    def _view(self, name: str, k: int) -> tuple[list[Chunk], Seeder]:
        if name not in self._views:
            if name == "rows":
                view = self._embedded()
            else:
                source, change = _DERIVED_VIEWS[name]
                view = _changed(
                    self._view(source, k)[0],
                    lambda chunk: change(np.nan_to_num(chunk.values) if chunk.has_gaps else chunk.values),
                )
            self._views[name] = view, Seeder(view, max(k, 8), self.rng)
        return self._views[name]

    def _embedded(self) -> list[Chunk]:
        view = _changed(self.chunks, self.family.embed)
        moments = pooled_moments(view)
        sd = np.sqrt(moments.scatter[0] / moments.weight.T)
        unit = 1.0 if self.family.discrete else 1 / np.where(sd > 0, sd, 1.0)
        return _changed(view, lambda chunk: (chunk.values - moments.mean.T) * unit)


def _changed(chunks: Sequence[Chunk], change: Callable[[Chunk], np.ndarray]) -> list[Chunk]:
    return parallel_map(lambda chunk: chunk._replace(values=change(chunk), low=-1.0, high=1.0), chunks)


def _labels(view: Sequence[Chunk], centres: np.ndarray) -> list[np.ndarray]:
    return parallel_map(lambda chunk: assign(chunk, centres).labels.astype(np.intp), view)


def _remoteness(points: np.ndarray) -> np.ndarray:
    return (points * points).sum(axis=0, keepdims=True) ** 0.25


def _moving_average(points: np.ndarray) -> np.ndarray:
    n, sums = points.shape[1], points.cumsum(axis=1)
    steps = np.arange(n)
    last, before = np.minimum(steps + _REACH, n - 1), np.maximum(steps - _REACH - 1, 0)
    return (sums.take(last, axis=1) - sums.take(before, axis=1)) / (last - before)


_DERIVED_VIEWS = {
    "spread": ("rows", _remoteness),
    "recent rows": ("rows", _moving_average),
    "recent spread": ("spread", _moving_average),
}


def from_partition(
    family: Family, chunks: Sequence[Chunk], labels: Sequence[np.ndarray], pooled: Components
) -> tuple[np.ndarray, Components]:
    """The weight of each part, and components estimated from the parts. A label of -1 leaves a row out."""
    k = pooled.k
    # A column for each label, the last for -1.
    shares = np.eye(k, k + 1) * (1 - family.leak) + family.leak / k
    shares[:, k] = 0.0

    def one(place: int) -> Any:
        chunk = chunks[place]
        return family.statistics(chunk, shares.take(labels[place], axis=1) * chunk.weights, None)

    statistics = map_reduce(one, range(len(chunks)))
    components = family.estimate(statistics, pooled)
    if components.floored:
        components = family.loosened(components, pooled)
    return statistics.rows, components
