"""EM for a mixture."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.base import leap_probabilities
from chalkwork.engine.arithmetic import softmax
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.leaps import Extrapolate
from chalkwork.engine.parallel import Sums, map_reduce, parallel_map
from chalkwork.errors import InputError
from chalkwork.language import _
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


class MixtureProblem(LatentProblem[Parameters]):
    small_work = 1e6

    def __init__(self, family: Family, chunks: Sequence[Chunk]) -> None:
        # A row with nothing observed says nothing, and would only slow the weights down.
        super().__init__(
            family, [c._replace(weights=c.observed_weights()) if c.has_gaps else c for c in chunks]
        )

    def expect(self, parameters: Parameters) -> tuple[float, Any]:
        family, components, log_weights = self.family, parameters.components, parameters.log_weights()

        def one(chunk: Chunk) -> Sums:
            shares, _log_densities, total = responsibilities(family, components, log_weights, chunk)
            return Sums((total, family.statistics(chunk, shares, components)))

        sums = map_reduce(one, self.chunks)
        return sums[0], sums

    def objective(self, parameters: Parameters) -> float:
        weigh = partial(responsibilities, self.family, parameters.components, parameters.log_weights())
        return map_reduce(lambda chunk: weigh(chunk).log_likelihood, self.chunks)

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
        parallel_map(lambda chunk: possible_shares(self.family, parameters, chunk), self.chunks)
