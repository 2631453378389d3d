"""Baum-Welch: EM for a hidden Markov model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.base import NO_WEIGHT, leap_probabilities
from chalkwork.engine.chain import Chain, Expectations
from chalkwork.engine.leaps import Extrapolate
from chalkwork.engine.log_chain import ImpossibleStep
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.hmm.data import Series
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


class HMMProblem(LatentProblem[Parameters]):
    small_work = 1e4

    def __init__(self, series: Series, allowed: np.ndarray | None, least_count: float = 0.0) -> None:
        super().__init__(series.family, series.chunks)
        self.series, self.allowed, self.least_count = series, allowed, least_count

    def expectations(self, parameters: Parameters) -> Expectations:
        family, chunks, components = self.family, self.chunks, parameters.components
        return parameters.chain().smooth(
            self.series.sequences,
            self.series.scores(components),
            lambda segment, posterior: family.statistics(chunks[segment.number], posterior, components),
        )

    def expect(self, parameters: Parameters) -> tuple[float, Any]:
        try:
            expectations = self.expectations(parameters)
        except ImpossibleStep:
            return -np.inf, None
        return expectations.log_normaliser, expectations

    def objective(self, parameters: Parameters) -> float:
        return parameters.chain().log_normaliser(
            self.series.sequences, self.series.scores(parameters.components)
        )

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
        for transition, components in starting_points(self.series, self.allowed, source, pooled, count):
            yield Parameters(np.full(pooled.k, 1 / pooled.k), transition, components)

    def n_parameters(self, k: int) -> int:
        return count_parameters(self.family, k, self.allowed)

    def refuse_impossible(self, parameters: Parameters) -> None:
        with naming_the_impossible_row():
            self.expectations(parameters)
