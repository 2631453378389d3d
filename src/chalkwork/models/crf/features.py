"""The features of many sentences, sparse or dense, cut into the chain's segments.

What `frequencies`, `totals`, `deviations` and `squares` give adds up over parts of the data.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.chunks import Chunk
from chalkwork.engine.lanes import empty, widened
from chalkwork.engine.parallel import Sums, map_reduce, parallel_map
from chalkwork.engine.sequences import Collect, Scores, Segment, Sequences
from chalkwork.models.crf import kernels
from chalkwork.models.crf.vocabulary import Entries
from chalkwork.models.crf.weights import Weights

# What collects a posterior, and what turns the collected sum into a count for each state weight.
Counter = tuple[Collect, Callable[[Any], np.ndarray]]
Precondition = Callable[[np.ndarray], np.ndarray]
Total = Callable[[Callable[[Any], Sums]], Sums]  # adds up a function of the features over the parts
_MOST_TOGETHER = 256


def guessed_curvature(squares: np.ndarray, times: Any) -> np.ndarray:
    """A feature's part of the Hessian, from the sum of its squares and how often it occurs.

    The true part grows with the count, but frequent features overlap and share it. On treebanks the count's
    root saves two fifths of the iterations, where the count itself saves none.
    """
    return 0.4 * squares / np.sqrt(np.maximum(times, 1))


class Met(NamedTuple):
    """The pairs of a feature and a label that occur, and the total size of the values of each."""

    pairs: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, pairs: Sequence[np.ndarray], sizes: Sequence[np.ndarray]) -> "Met":
        distinct, places = np.unique(np.concatenate(pairs), return_inverse=True)
        return cls(distinct, np.bincount(places, np.concatenate(sizes)))

    def __add__(self, other: Any) -> "Met":
        return Met.of(*zip(self, other, strict=True))


class Sparse:
    finest = 1e-5  # the least variance, over the squared mean, that the preconditioner copes with

    def __init__(self, sequences: Sequences, blocks: list[Entries], count: int) -> None:
        self.sequences, self.blocks, self.count = sequences, blocks, count
        self._places, self._bounds = np.empty(0, np.intp), np.empty(0, np.intp)

    def scores(self, weights: Weights) -> Scores:
        def one(segment: Segment) -> np.ndarray:
            scores = np.zeros((weights.k, len(segment.weights)))
            block = self.blocks[segment.number]
            kernels.sparse_scores(*block, weights.starts, weights.labels, weights.state, scores)
            return scores

        return one

    def at(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The features of an early step, and their values."""
        features, _steps, values = self.blocks[0].where(self.blocks[0].steps == step)
        return features, values

    def arrays(self) -> list[np.ndarray]:
        return [array for block in self.blocks for array in block]

    def frequencies(self, codes: np.ndarray, k: int) -> Met:
        blocks = zip(self.blocks, self.sequences.bounds, strict=False)
        met = [block.features.astype(np.intp) * k + codes[start:][block.steps] for block, start in blocks]
        return Met.of(met, [np.abs(block.values) for block in self.blocks])

    def arranged(self, layout: Weights) -> "Sparse":
        """With the entries sorted by feature, as `counter` needs. A segment counts only those that it has."""
        starts = layout.starts.astype(np.intp)

        def arrange(block: Entries) -> tuple[Entries, np.ndarray]:
            kept = block.values.nonzero()[0]
            order = np.sort(block.features[kept].astype(np.int64) << 32 | kept) & 0xFFFFFFFF
            features = block.features[order]
            (firsts,) = np.diff(features, prepend=-1).nonzero()
            present, runs = features[firsts], np.diff(firsts, append=len(order))
            sizes = starts[present + 1] - starts[present]
            # Like runs go together, so that the processor can foresee where the kernels' loops end.
            turn = np.lexsort((sizes, runs))
            entries = block.where(order[_ranges(firsts[turn], runs[turn])])
            return entries, _ranges(starts[present[turn]], sizes[turn])

        blocks, places = zip(*parallel_map(arrange, self.blocks), strict=True)
        twin = Sparse(self.sequences, list(blocks), self.count)
        twin._places, twin._bounds = np.concatenate(places), np.cumsum([0, *map(len, places)])
        return twin

    def counter(self, layout: Weights) -> Counter:
        counts = np.empty(len(self._places))

        def collect(segment: Segment, posterior: np.ndarray) -> int:
            number = segment.number
            share = counts[self._bounds[number] : self._bounds[number + 1]]
            kernels.sparse_counts(*self.blocks[number], layout.starts, layout.labels, posterior, share)
            return 0

        return collect, lambda _collected: np.bincount(self._places, counts, len(layout.state))

    def _real(self) -> tuple[np.ndarray, np.ndarray]:
        real = [block.where(block.values != 1) for block in self.blocks]
        features, _steps, values = map(np.concatenate, zip(*real, strict=True))
        return features, values

    def totals(self) -> Sums:
        """How many values each feature has, and their sum. Those of an indicator are not counted."""
        features, values = self._real()
        return Sums(np.bincount(features, each, self.count) for each in (None, values))

    def deviations(self, means: np.ndarray) -> np.ndarray:
        features, values = self._real()
        return np.bincount(features, (values - means[features]) ** 2, self.count)

    def squares(self) -> Sums:
        features, _steps, values = map(np.concatenate, zip(*self.blocks, strict=True))
        return Sums(np.bincount(features, each, self.count) for each in (values * values, None))

    def products(self, chosen: np.ndarray) -> Sums:
        """What `Dense.squares` would give for the ``chosen`` features, which are sorted."""

        def one(block: Entries) -> np.ndarray:
            features, steps, values = block.where(np.isin(block.features, chosen))
            table = np.zeros((len(chosen), widened(int(steps.max(initial=0)) + 1)))
            np.add.at(table, (chosen.searchsorted(features), steps), values)
            return _product(table, table)

        return Sums((map_reduce(one, self.blocks), self.sequences.n_rows))

    @staticmethod
    def preconditioner(total: Total, layout: Weights, ridge: float, n_items: int) -> Precondition:
        """Each weight by itself, but real features that most items have are taken together, as columns."""
        (squares, times), (features, labels) = total(Sparse.squares), divmod(layout.pairs, layout.k)
        curvature = guessed_curvature(squares, times)[features] + ridge
        inverse = 1 / np.where(curvature > 1e-300, curvature, 1.0)
        (common,) = np.nonzero(times > 0.9 * n_items)
        if len(common) > _MOST_TOGETHER or (squares[common] == times[common]).all():
            return lambda vector: inverse * vector
        (places,) = np.nonzero(np.isin(features, common))
        pairs = common.searchsorted(features[places]) * layout.k + labels[places]
        own = Weights.of_pairs(pairs, len(common), layout.state[places], layout.transition)
        together = _whitening(total(lambda part: part.products(common)), own, ridge)

        def precondition(vector: np.ndarray) -> np.ndarray:
            step = inverse * vector
            step[places] = together(vector[places])
            return step

        return precondition


class Dense:
    finest = 1e-14

    def __init__(self, sequences: Sequences, chunks: list[Chunk]) -> None:
        self.sequences, self.chunks, self.count = sequences, chunks, len(chunks[0].values)

    def scores(self, weights: Weights) -> Scores:
        table = _table(weights, weights.state)

        def one(segment: Segment) -> np.ndarray:
            scores = empty(weights.k, len(segment.weights))
            kernels.dense_scores(self.chunks[segment.number].values, table, scores)
            return scores

        return one

    def at(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(self.count), self.chunks[0].values[:, step]

    def arrays(self) -> list[np.ndarray]:
        return [chunk.values for chunk in self.chunks]

    def frequencies(self, codes: np.ndarray, k: int) -> Met:
        sizes = map_reduce(
            lambda chunk: _product(np.abs(chunk.values), certain(codes[chunk.rows], k, len(chunk.weights))),
            self.chunks,
        )
        return Met(np.arange(sizes.size), sizes.ravel())

    def arranged(self, _layout: Weights) -> "Dense":
        return self

    def counter(self, layout: Weights) -> Counter:
        return (
            lambda segment, posterior: _product(self.chunks[segment.number].values, posterior),
            lambda table: table.ravel()[layout.pairs],
        )

    def totals(self) -> Sums:
        sums = map_reduce(lambda chunk: chunk.values[:, : chunk.size].sum(axis=1), self.chunks)
        return Sums((self.sequences.n_rows, sums))

    def deviations(self, means: np.ndarray) -> np.ndarray:
        return map_reduce(
            lambda chunk: ((chunk.values[:, : chunk.size] - means[:, None]) ** 2).sum(axis=1), self.chunks
        )

    def squares(self) -> Sums:
        gram = map_reduce(lambda chunk: _product(chunk.values, chunk.values), self.chunks)
        return Sums((gram, self.sequences.n_rows))

    @staticmethod
    def preconditioner(total: Total, layout: Weights, ridge: float, _n_items: int) -> Precondition:
        return _whitening(total(Dense.squares), layout, ridge)


Features = Sparse | Dense


def _whitening(squares: Sums, layout: Weights, ridge: float) -> Precondition:
    """From the columns' products, which undoes their correlation and origin as well as their units."""
    curvature = guessed_curvature(*squares) + ridge * np.eye(len(squares[0]))
    units = np.sqrt(np.where(curvature.diagonal() > 1e-300, curvature.diagonal(), 1.0))
    values, vectors = np.linalg.eigh(curvature / units / units[:, None])
    # Along what rounding cannot tell from a dependence among the columns, the gradient is only noise.
    root = vectors / units[:, None] / np.sqrt(np.where(values > 2e-15 * values[-1], values, 1.0))

    def precondition(vector: np.ndarray) -> np.ndarray:
        whitened = np.einsum("ab,aj->jb", root, _table(layout, vector), order="C")
        return np.einsum("ab,jb->aj", root, whitened).ravel()[layout.pairs]

    return precondition


def certain(codes: np.ndarray, k: int, width: int) -> np.ndarray:
    """Known labels as a posterior."""
    posterior = np.zeros((k, width))
    posterior[codes, np.arange(len(codes))] = 1.0
    return posterior


def _table(layout: Weights, vector: np.ndarray) -> np.ndarray:
    table = np.zeros((len(layout.starts) - 1, layout.k))
    table.put(layout.pairs, vector)
    return table


def _ranges(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ranges that begin at ``firsts``, end to end."""
    return np.arange(sizes.sum()) + (firsts + sizes - sizes.cumsum()).repeat(sizes)


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.zeros((len(a), len(b)))
    kernels.add_products(a, b, out)
    return out
