"""EM for a mixture."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.base import leap_probabilities
from chalkwork.engine.arithmetic import softmax
from chalkwork.engine.blocks import Block, Chunks, as_blocks, sum_chunks
from chalkwork.engine.chunks import Chunk, cut, even_bounds, rows_per_chunk
from chalkwork.engine.leaps import Extrapolate
from chalkwork.engine.parallel import Sums
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.cluster.sampling import weighted_sample
from chalkwork.models.latent.fitting import LatentProblem
from chalkwork.models.latent.starts import Starts, from_partition

_RECIPES = (("rows", 2), ("merged", 0), ("local units", 1), ("spread", 0), ("uncorrelated", 1), ("rows", 0))


class Parameters(NamedTuple):
    weights: np.ndarray
    components: Components

    def take(self, order: np.ndarray) -> "Parameters":
        return Parameters(self.weights[order], self.components.take(order))

    def log_weights(self) -> np.ndarray:
        if np.count_nonzero(self.weights) == len(self.weights):
            return np.log(self.weights)
        return np.log(self.weights, np.full(len(self.weights), -np.inf), where=self.weights > 0)


class Responsibilities(NamedTuple):
    shares: np.ndarray  # (k, rows), adding up to each row's weight
    log_densities: np.ndarray  # of each row under the mixture
    log_likelihood: float


def responsibilities(
    family: Family, components: Components, log_weights: np.ndarray, chunk: Chunk
) -> Responsibilities:
    shares, log_densities = family.log_density(components, chunk), np.empty(len(chunk.weights))
    return Responsibilities(
        shares, log_densities, softmax(shares, log_weights, chunk.weights, shares, log_densities)
    )


def possible_shares(family: Family, parameters: Parameters, chunk: Chunk) -> np.ndarray:
    """The responsibilities, which exist only for rows that the mixture can produce."""
    shares, log_densities, total = responsibilities(
        family, parameters.components, parameters.log_weights(), chunk
    )
    if total == -np.inf:
        row = chunk.start + int(np.argmax((log_densities == -np.inf) & (chunk.weights > 0))) + 1
        raise InputError(_("Row {row} has probability 0 under every component: check its values.", row=row))
    return shares


def count_parameters(family: Family, k: int) -> int:
    return k - 1 + family.n_parameters(k)


def chunk_bounds(n: int, family: Family, k: int) -> list[int]:
    return even_bounds(0, n, rows_per_chunk(family.d, k))


def _without_blanks(block: Block) -> Block:
    """A row with nothing observed says nothing, and would only slow the weights down."""
    return Block(
        [c._replace(weights=c.observed_weights()) if c.has_gaps else c for c in block.chunks], block.start
    )


class MixtureProblem(LatentProblem[Parameters]):
    small_work = 1e6

    def __init__(self, family: Family, chunks: Chunks) -> None:
        super().__init__(family, as_blocks(chunks).map(_without_blanks))

    def sampled(self, k: int, rng: np.random.Generator) -> "MixtureProblem":
        family = self.family

        def chunks(values: np.ndarray, weights: np.ndarray) -> list[Chunk]:
            return cut(values, weights, chunk_bounds(len(values), family, k), family.prepare)

        return MixtureProblem(
            family, weighted_sample(self.blocks, (k, family.d), rng, chunks, family.embed)[0]
        )

    def expect(self, parameters: Parameters) -> tuple[float, Any]:
        family, components, log_weights = self.family, parameters.components, parameters.log_weights()

        def one(chunk: Chunk) -> Sums:
            shares, _log_densities, total = responsibilities(family, components, log_weights, chunk)
            return Sums((total, family.statistics(chunk, shares, components)))

        sums = sum_chunks(one, self.blocks)
        return sums[0], sums

    def objective(self, parameters: Parameters) -> float:
        weigh = partial(responsibilities, self.family, parameters.components, parameters.log_weights())
        return sum_chunks(lambda chunk: weigh(chunk).log_likelihood, self.blocks)

    def maximize(self, statistics: Any, parameters: Parameters) -> Parameters:
        statistics = statistics[-1]
        return Parameters(
            statistics.rows / sum(statistics.rows.tolist()),
            self.estimate(statistics, parameters.components),
        )

    def leap(self, extrapolate: Extrapolate, *trail: Parameters) -> Parameters | None:
        weights, components = zip(*trail, strict=True)
        guess = self.family.leap(extrapolate, *components)
        return guess and Parameters(leap_probabilities(extrapolate, *weights), guess)

    def starts(self, source: Starts, pooled: Components, count: int) -> Iterator[Parameters]:
        for labels in source.partitions(pooled.k, _RECIPES, count):
            rows, components = from_partition(self.family, self.chunks, labels, pooled)
            rows = np.maximum(rows, 1e-6 * self.scale)
            yield Parameters(rows / rows.sum(), components)

    def n_parameters(self, k: int) -> int:
        return count_parameters(self.family, k)

    def refuse_impossible(self, parameters: Parameters) -> None:
        shares = partial(possible_shares, self.family, parameters)
        sum_chunks(lambda chunk: len(shares(chunk)), self.blocks)
