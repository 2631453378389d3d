"""The features of many sentences, sparse or dense, cut into the chain's segments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkwork.engine.chunks import Chunk
from chalkwork.engine.lanes import empty
from chalkwork.engine.parallel import map_reduce, parallel_map
from chalkwork.engine.sequences import Collect, Scores, Segment, Sequences
from chalkwork.models.crf import kernels
from chalkwork.models.crf.vocabulary import Entries
from chalkwork.models.crf.weights import Weights

# What collects a posterior, and what turns the collected sum into a count for each state weight.
Counter = tuple[Collect, Callable[[Any], np.ndarray]]
Precondition = Callable[[np.ndarray], np.ndarray]


def guessed_curvature(squares: np.ndarray, times: Any) -> np.ndarray:
    """A feature's part of the Hessian, from the sum of its squares and how often it occurs.

    The true part grows with the count, but frequent features overlap and share it. On treebanks the count's
    root saves two fifths of the iterations, where the count itself saves none.
    """
    return 0.4 * squares / np.sqrt(np.maximum(times, 1))


class Sparse:
    finest = 1e-5  # the least variance, over the squared mean, that the preconditioner copes with

    def __init__(self, sequences: Sequences, blocks: list[Entries], count: int) -> None:
        self.sequences, self.blocks, self.count = sequences, blocks, count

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

    def frequencies(self, codes: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of a feature and a label that occur, and the total size of the values of each."""
        blocks = zip(self.blocks, self.sequences.bounds, strict=False)
        met = [block.features.astype(np.intp) * k + codes[start:][block.steps] for block, start in blocks]
        pairs, places = np.unique(np.concatenate(met), return_inverse=True)
        return pairs, np.bincount(places, np.abs(np.concatenate([block.values for block in self.blocks])))

    def counter(self, layout: Weights) -> Counter:
        """Also sorts the entries by feature. A segment counts only for the features that it has."""
        starts = layout.starts.astype(np.intp)

        def arrange(number: int) -> np.ndarray:
            block = self.blocks[number]
            kept = block.values.nonzero()[0]
            order = np.sort(block.features[kept].astype(np.int64) << 32 | kept) & 0xFFFFFFFF
            features = block.features[order]
            (firsts,) = np.diff(features, prepend=-1).nonzero()
            present, runs = features[firsts], np.diff(firsts, append=len(order))
            sizes = starts[present + 1] - starts[present]
            # Like runs go together, so that the processor can foresee where the kernels' loops end.
            turn = np.lexsort((sizes, runs))
            self.blocks[number] = block.where(order[_ranges(firsts[turn], runs[turn])])
            return _ranges(starts[present[turn]], sizes[turn])

        parts = parallel_map(arrange, range(len(self.blocks)))
        places = np.concatenate(parts)
        counts = np.empty(len(places))
        shares = np.split(counts, np.cumsum([len(part) for part in parts]))

        def collect(segment: Segment, posterior: np.ndarray) -> int:
            block, share = self.blocks[segment.number], shares[segment.number]
            kernels.sparse_counts(*block, layout.starts, layout.labels, posterior, share)
            return 0

        return collect, lambda _collected: np.bincount(places, counts, len(layout.state))

    def spreads(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's mean and variance. That of an indicator, or of a rare feature, is left at 0."""
        n_rows, real = self.sequences.n_rows, [block.where(block.values != 1) for block in self.blocks]
        features, _steps, values = map(np.concatenate, zip(*real, strict=True))
        times = np.bincount(features, None, self.count)
        means = np.bincount(features, values, self.count) / np.maximum(times, 1)
        squares = np.bincount(features, (values - means[features]) ** 2, self.count)
        return means, squares / n_rows * (times > n_rows / 2)

    def preconditioner(self, layout: Weights, ridge: float) -> Precondition:
        features, _steps, values = map(np.concatenate, zip(*self.blocks, strict=True))
        squares, times = (np.bincount(features, each, self.count) for each in (values * values, None))
        curvature = guessed_curvature(squares, times)[layout.pairs // layout.k] + ridge
        inverse = 1 / np.where(curvature > 1e-300, curvature, 1.0)
        return lambda vector: inverse * vector


class Dense:
    finest = 1e-14

    def __init__(self, sequences: Sequences, chunks: list[Chunk]) -> None:
        self.sequences, self.chunks, self.count = sequences, chunks, len(chunks[0].values)

    def _table(self, layout: Weights, vector: np.ndarray) -> np.ndarray:
        table = np.zeros(self.count * layout.k)
        table[layout.pairs] = vector
        return table.reshape(self.count, layout.k)

    def scores(self, weights: Weights) -> Scores:
        table = self._table(weights, weights.state)

        def one(segment: Segment) -> np.ndarray:
            scores = empty(weights.k, len(segment.weights))
            kernels.dense_scores(self.chunks[segment.number].values, table, scores)
            return scores

        return one

    def at(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(self.count), self.chunks[0].values[:, step]

    def frequencies(self, codes: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        sizes = map_reduce(
            lambda chunk: _product(np.abs(chunk.values), certain(codes[chunk.rows], k, len(chunk.weights))),
            self.chunks,
        )
        return np.arange(sizes.size), sizes.ravel()

    def counter(self, layout: Weights) -> Counter:
        return (
            lambda segment, posterior: _product(self.chunks[segment.number].values, posterior),
            lambda table: table.ravel()[layout.pairs],
        )

    def spreads(self) -> tuple[np.ndarray, np.ndarray]:
        n_rows, rows = self.sequences.n_rows, [chunk.values[:, : chunk.size] for chunk in self.chunks]
        means = map_reduce(lambda values: values.sum(axis=1), rows) / n_rows
        return means, map_reduce(lambda values: ((values - means[:, None]) ** 2).sum(axis=1), rows) / n_rows

    def preconditioner(self, layout: Weights, ridge: float) -> Precondition:
        """From the columns' products, which undoes their correlation and origin as well as their units."""
        gram = map_reduce(lambda chunk: _product(chunk.values, chunk.values), self.chunks)
        curvature = guessed_curvature(gram, self.sequences.n_rows) + ridge * np.eye(self.count)
        units = np.sqrt(np.where(curvature.diagonal() > 1e-300, curvature.diagonal(), 1.0))
        values, vectors = np.linalg.eigh(curvature / units / units[:, None])
        # Along what rounding cannot tell from a dependence among the columns, the gradient is only noise.
        root = vectors / units[:, None] / np.sqrt(np.where(values > 2e-15 * values[-1], values, 1.0))

        def precondition(vector: np.ndarray) -> np.ndarray:
            whitened = np.einsum("ab,aj->jb", root, self._table(layout, vector), order="C")
            return np.einsum("ab,jb->aj", root, whitened).ravel()[layout.pairs]

        return precondition


Features = Sparse | Dense


def certain(codes: np.ndarray, k: int, width: int) -> np.ndarray:
    """Known labels as a posterior."""
    posterior = np.zeros((k, width))
    posterior[codes, np.arange(len(codes))] = 1.0
    return posterior


def _ranges(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ranges that begin at ``firsts``, end to end."""
    return np.arange(sizes.sum()) + (firsts + sizes - sizes.cumsum()).repeat(sizes)


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.zeros((len(a), len(b)))
    kernels.add_products(a, b, out)
    return out
