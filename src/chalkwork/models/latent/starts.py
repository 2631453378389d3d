"""Starting partitions for EM, from k-means on several views of the rows.

k-means on the rows themselves finds components that differ in their means. The other views find those that
differ in spread, that differ in few columns, or that show only over a stretch of time.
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
from chalkwork.models.latent import merging

# A view, and how many runs of k-means to take the best of; 0 takes bare seeds, which vary more.
Recipe = tuple[str, int]
_QUANTILES = (np.arange(24) + 0.437) / 24  # off any round share, so that rounding cannot pick another row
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
                if len(seen) > 2:
                    return
                name, tries = "rows", 1
            elif not self._suits(name, k):
                name, tries = "rows", 0
            view, seeder = self._view("rows" if name == "merged" else name, k)
            if name == "merged":
                centres = seeder.best(3 * k, 1, 3, 1e-3, thorough=False).parameters
                groups = merging.groups_of(seeder.sample, centres, k)
                yield [groups[labels] for labels in _labels(view, centres)]
            elif tries == 0:
                yield _labels(view, seeder.seeds(k, greedy=False))
            else:
                run = seeder.best(k, tries, 10, 1e-2, thorough=tries > 1)
                repeat = any(name == other and abs(run.objective - old) <= -1e-4 * old for other, old in seen)
                seen.append((name, run.objective))
                if not repeat:
                    yield _labels(view, run.parameters)

    def _suits(self, name: str, k: int) -> bool:
        d, numeric = self.family.d, not self.family.discrete
        if name == "merged":
            return numeric and d <= merging.MOST_COLUMNS and k <= merging.MOST_GROUPS
        return name not in _RESCALED_VIEWS or (numeric and 1 < d <= 200)

    def _view(self, name: str, k: int) -> tuple[list[Chunk], Seeder]:
        if name not in self._views:
            if name == "rows":
                view = self._embedded()
            elif name in _RESCALED_VIEWS:
                view = _RESCALED_VIEWS[name](*self._view("rows", k))
            else:
                source, change = _DERIVED_VIEWS[name]
                view = _changed(
                    self._view(source, k)[0],
                    lambda chunk: change(_gapless(chunk)),
                )
            self._views[name] = view, Seeder(view, max(k, 8), self.rng)
        return self._views[name]

    def _embedded(self) -> list[Chunk]:
        view = _changed(self.chunks, self.family.embed)
        moments = pooled_moments(view)
        sd = np.sqrt(moments.scatter[0] / np.maximum(moments.weight.T, 5e-324))
        unit = 1.0 if self.family.discrete else 1 / np.where(sd > 0, sd, 1.0)
        return _changed(view, lambda chunk: (chunk.values - moments.mean.T) * unit)


def _changed(chunks: Sequence[Chunk], change: Callable[[Chunk], np.ndarray]) -> list[Chunk]:
    return parallel_map(lambda chunk: chunk._replace(values=change(chunk), low=-1.0, high=1.0), chunks)


def _labels(view: Sequence[Chunk], centres: np.ndarray) -> list[np.ndarray]:
    return parallel_map(lambda chunk: assign(chunk, centres).labels.astype(np.intp), view)


def _uncorrelated(view: Sequence[Chunk], seeder: Seeder) -> list[Chunk]:
    """Several columns that say the same thing would otherwise outvote one that tells the groups apart."""
    points, weights = seeder.sample.values, seeder.sample.weights
    spreads, axes = np.linalg.eigh(np.einsum("an,bn->ab", points * (weights / weights.sum()), points))
    whitener = axes / np.sqrt(np.maximum(spreads, 1e-6)) @ axes.T
    return _changed(view, lambda chunk: np.einsum("ab,bn->an", whitener, _gapless(chunk), order="C"))


def _in_local_units(view: Sequence[Chunk], seeder: Seeder) -> list[Chunk]:
    """Each column in units of its usual gap between quantiles, which distant groups do not inflate."""
    points, weights = seeder.sample.values, seeder.sample.weights
    unit = np.ones((len(points), 1))
    for a, column in enumerate(points):
        order = column.argsort()
        reached = weights[order].cumsum()
        quantiles = column[order[reached.searchsorted(_QUANTILES * reached[-1])]]
        if (gap := np.sort(quantiles[1:] - quantiles[:-1])[len(quantiles) // 2]) > 0:
            unit[a] = 0.1 / max(gap, 0.001)
    return _changed(view, lambda chunk: chunk.values * unit)


def _gapless(chunk: Chunk) -> np.ndarray:
    return np.nan_to_num(chunk.values) if chunk.has_gaps else chunk.values


def _remoteness(points: np.ndarray) -> np.ndarray:
    return (points * points).sum(axis=0, keepdims=True) ** 0.25


def _moving_average(points: np.ndarray) -> np.ndarray:
    n, sums = points.shape[1], points.cumsum(axis=1)
    steps = np.arange(n)
    last, before = np.minimum(steps + _REACH, n - 1), np.maximum(steps - _REACH - 1, 0)
    return (sums.take(last, axis=1) - sums.take(before, axis=1)) / (last - before)


_RESCALED_VIEWS = {"local units": _in_local_units, "uncorrelated": _uncorrelated}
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
