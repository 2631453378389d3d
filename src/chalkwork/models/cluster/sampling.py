"""A weighted sample that stands in for data outside memory while starts are looked for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkwork.distributions.families.moments import pooled_moments
from chalkwork.engine.blocks import Block, sum_chunks
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Parts
from chalkwork.models.cluster.lloyd import assign
from chalkwork.models.cluster.seeding import Seeder

# Rows and their weights as chunks.
Cut = Callable[[np.ndarray, np.ndarray], list[Chunk]]
_MOST_ROWS, _MOST_CELLS = 2**17, 2**23
_MOST_SEEDS = 256


def sample_size(d: int, k: int) -> int:
    return max(min(_MOST_ROWS, _MOST_CELLS // d), 32 * k)


def weighted_sample(
    blocks: Parts[Any],
    shape: tuple[int, int],
    rng: np.random.Generator,
    cut: Cut,
    embed: Callable[[Chunk], np.ndarray] | None = None,
) -> tuple[list[Chunk], bool]:
    """The sample for a model of ``shape`` (k, d), and whether it is simply all the rows.

    Half is drawn evenly. The rest favours rows far from some seeds, so that a small, distant group is not
    missed. Distances are between ``embed``'s points, standardised, or else in the columns' own units.
    """
    k, d = shape
    n, weight = sum_chunks(lambda chunk: Sums((chunk.size, chunk.observed_weights().sum())), blocks)
    if n <= (size := sample_size(d, k)):
        return cut(*_drawn(blocks, lambda chunk: np.ones(len(chunk.weights)), 0)), True
    even, (first, second) = size / 2 / weight, rng.integers(2**63, size=2).tolist()
    pilot = cut(*_drawn(blocks, lambda chunk: chunk.observed_weights() * even, first))
    if embed:
        moments = pooled_moments([chunk._replace(values=embed(chunk)) for chunk in pilot])
        variances = moments.scatter[0] / np.maximum(moments.weight.T, 1e-300)
        unit = np.where(variances > 0, variances, 1.0) ** -0.5

    def points(chunk: Chunk) -> Chunk:
        return chunk._replace(values=embed(chunk) * unit) if embed else chunk

    count = min(max(k, 8), _MOST_SEEDS)
    seeds = Seeder([points(chunk) for chunk in pilot], count, rng).seeds(count)
    cost = sum_chunks(lambda chunk: assign(points(chunk), seeds).inertia, blocks)
    far = size / 2 / cost if cost else 0.0

    def chances(chunk: Chunk) -> np.ndarray:
        return chunk.observed_weights() * (even + far * assign(points(chunk), seeds).distances)

    return cut(*_drawn(blocks, chances, second)), False


def _drawn(
    blocks: Parts[Any], chances: Callable[[Chunk], np.ndarray], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    def one(block: Block) -> np.ndarray:
        rng, drawn = np.random.default_rng([seed, block.start]), []
        for chunk in block.chunks:
            chance = chances(chunk)[: chunk.size]
            kept = np.flatnonzero(rng.random(chunk.size) < chance)
            drawn.append(
                np.vstack([chunk.values[:, kept], chunk.weights[kept] / np.minimum(chance[kept], 1)])
            )
        return np.hstack(drawn)

    table = np.hstack(blocks.collect(one))
    return table[:-1].T, table[-1]
