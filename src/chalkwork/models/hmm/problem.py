"""Baum-Welch: EM for a hidden Markov model."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.base import NO_WEIGHT, leap_probabilities
from chalkwork.engine.chain import Chain, Expectations
from chalkwork.engine.leaps import Extrapolate
from chalkwork.engine.log_chain import ImpossibleStep
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Parts, Whole
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.hmm.data import Series
from chalkwork.models.hmm.sampling import sampled_series
from chalkwork.models.hmm.starts import starting_points
from chalkwork.models.latent.fitting import LatentProblem
from chalkwork.models.latent.starts import Starts


class Parameters(NamedTuple):
    start: np.ndarray
    transition: np.ndarray
    components: Components

    def take(self, order: np.ndarray) -> "Parameters":
        return Parameters(
            self.start[order], self.transition[order[:, None], order], self.components.take(order)
        )

    def chain(self) -> Chain:
        return Chain(self.start, self.transition)


@contextmanager
def naming_the_impossible_row() -> Iterator[None]:
    try:
        yield
    except ImpossibleStep as step:
        raise InputError(
            _(
                "Row {row} has probability 0: no state that can be reached there can produce it. "
                "Check its values, the known states and the forbidden transitions.",
                row=step.row + 1,
            )
        ) from None


def count_parameters(family: Family, k: int, allowed: np.ndarray | None) -> int:
    moves = k * k if allowed is None else int(allowed.sum())
    return (k - 1) + (moves - k) + family.n_parameters(k)


def _expectations(series: Series, parameters: Parameters) -> Sums:
    family, chunks, components = series.family, series.chunks, parameters.components
    return Sums(
        parameters.chain().smooth(
            series.sequences,
            series.scores(components),
            lambda segment, posterior: family.statistics(chunks[segment.number], posterior, components),
        )
    )


def log_likelihood(series: Series, parameters: Parameters) -> float:
    return parameters.chain().log_normaliser(series.sequences, series.scores(parameters.components))


def _refuse_impossible(series: Series, parameters: Parameters) -> None:
    with naming_the_impossible_row():
        _expectations(series, parameters)


def _layout(series: Series) -> list[int]:
    return [zlib.crc32(array.data) for array in (series.sequences.edges, *(series.known or ()))]


class HMMProblem(LatentProblem[Parameters]):
    small_work = 1e4

    def __init__(
        self, family: Family, parts: Parts[Series], allowed: np.ndarray | None, least_count: float = 0.0
    ) -> None:
        super().__init__(family, parts)
        self.allowed, self.least_count = allowed, least_count

    def checksums(self) -> Any:
        return super().checksums(), self.blocks.collect(_layout), self.least_count

    def sampled(self, k: int, rng: np.random.Generator) -> "HMMProblem":
        series = sampled_series(self.blocks, self.family, k, rng, in_stages=self.allowed is not None)
        return HMMProblem(self.family, Whole(series), self.allowed, self.least_count)

    def expectations(self, parameters: Parameters) -> Expectations:
        return Expectations(*self.blocks.sum(_expectations, parameters))

    def expect(self, parameters: Parameters) -> tuple[float, Any]:
        try:
            expectations = self.expectations(parameters)
        except ImpossibleStep:
            return -np.inf, None
        return expectations.log_normaliser, expectations

    def objective(self, parameters: Parameters) -> float:
        return self.blocks.sum(log_likelihood, parameters)

    def maximize(self, statistics: Expectations, parameters: Parameters) -> Parameters:
        _log_likelihood, starts, moves, emitted = statistics
        left = np.add.reduce(moves, 1)[:, None] > max(self.least_count, NO_WEIGHT)
        starts, moves = np.maximum(starts, self.least_count), np.maximum(moves, self.least_count)
        if self.allowed is not None:
            moves *= self.allowed
        # A state that is never left keeps the row it had, where counting would give 0 / 0.
        transition = np.divide(
            moves, np.add.reduce(moves, 1)[:, None], parameters.transition.copy(), where=left
        )
        return Parameters(
            starts / sum(starts.tolist()), transition, self.estimate(emitted, parameters.components)
        )

    def leap(self, extrapolate: Extrapolate, *trail: Parameters) -> Parameters | None:
        _starts, transitions, components = zip(*trail, strict=True)
        guess = self.family.leap(extrapolate, *components)
        return guess and Parameters(trail[-1].start, leap_probabilities(extrapolate, *transitions), guess)

    def starts(self, source: Starts, pooled: Components, count: int) -> Iterator[Parameters]:
        series = cast("Whole[Series]", self.blocks).part
        for transition, components in starting_points(series, self.allowed, source, pooled, count):
            yield Parameters(np.full(pooled.k, 1 / pooled.k), transition, components)

    def n_parameters(self, k: int) -> int:
        return count_parameters(self.family, k, self.allowed)

    def refuse_impossible(self, parameters: Parameters) -> None:
        self.blocks.collect(_refuse_impossible, parameters)
