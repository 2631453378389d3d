"""The likelihood as a function of the pieces that are learned: its score, and EM's step."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.em import Problem
from chalkwork.engine.leaps import Extrapolate, Leaping
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.kalman.pieces import REGRESSIONS, Coefficients, Noise, Piece
from chalkwork.models.kalman.sweeps import Contradiction, Overflow, Sweep
from chalkwork.models.kalman.system import Series, System, whitener
from chalkwork.models.kalman.weak_start import sweep

Values = tuple[np.ndarray, ...]  # one for each piece


class Score(NamedTuple):
    """Of one regression. The gradient in its covariance is half of ``squares - expected``."""

    draws: int
    squares: np.ndarray  # Σ r rᵀ, where r is the smoothed noise over its covariance
    expected: np.ndarray  # what the model expects of that sum
    gradient: np.ndarray  # in the coefficients that are learned
    moments: np.ndarray  # of those coefficients' regressors


Scores = dict[str, Score]


class Learning(Problem[Values], Leaping[Values]):
    """The noises among ``pieces`` add to the covariances of ``base``."""

    def __init__(self, base: System, pieces: Sequence[Piece], series: Series, scale: float = 0) -> None:
        self.base, self.pieces, self.series = base, pieces, series
        self.coefficients = {piece.target: piece.names for piece in pieces if isinstance(piece, Coefficients)}
        self.needs_states = any(
            {"transition", "observation"} & {*names} for names in self.coefficients.values()
        )
        self.scale = scale  # the readings that have a density
        self.frames: list[tuple[np.ndarray, np.ndarray]] = []

    def system(self, values: Values) -> System:
        changed: dict[str, Any] = {}
        for piece, value in zip(self.pieces, values, strict=True):
            if isinstance(piece, Noise):
                changed[piece.target] = changed.get(
                    piece.target, getattr(self.base, piece.target)
                ) + piece.cov(value)
            else:
                blocks = np.hsplit(value, [self.base.n_states] * (len(piece.names) - 1))
                changed |= {name: block[None].copy() for name, block in zip(piece.names, blocks, strict=True)}
        return replace(self.base, **changed)

    def attempt(self, values: Values, score: bool = False) -> Sweep | None:
        """None if the readings are impossible at ``values``."""
        states = score and self.needs_states
        try:
            return sweep(self.system(values), self.series, states=states, smooth=states, score=score)
        except (Contradiction, Overflow):
            return None

    def objective(self, values: Values) -> float:
        return self._log_likelihood(self.attempt(values))

    def _log_likelihood(self, found: Sweep | None) -> float:
        # Where rounding makes a reading exact, it drops out of the sum, which then compares with no other.
        return found.log_likelihood if found and found.n_terms >= self.scale else -math.inf

    def expect(self, values: Values) -> tuple[float, Scores]:
        found = self.attempt(values, score=True)
        log_likelihood = self._log_likelihood(found)
        if log_likelihood == -math.inf or found is None or not np.abs(found.sums).max() < 1e280:
            return -math.inf, {}
        targets = dict.fromkeys(piece.target for piece in self.pieces)
        return log_likelihood, {target: self._score(target, found, values) for target in targets}

    def _score(self, target: str, found: Sweep, values: Values) -> Score:
        (slot, slots), series, size = REGRESSIONS[target], self.series, getattr(self.base, target).shape[1]
        squares, expected = found.sums[slot : slot + 2, :size, :size]
        n_rows, n_sequences = len(series.y), len(series.bounds) - 1
        count = {"transition_cov": n_rows - n_sequences, "observation_cov": n_rows}.get(target, n_sequences)
        expected, spread = (expected + expected.T) / 2, np.empty((0, 0))
        if target not in self.coefficients:
            return Score(count, squares, expected, np.empty((size, 0)), spread)
        gradients, regressors = [], []
        for name in self.coefficients[target]:
            sums, width = found.sums[slots[name]], getattr(self.base, name).shape[2]
            if name == "initial_mean" or name == "control":
                gradients.append(sums[:width, :size].T)
                inputs = name == "control"
                regressors.append(
                    np.delete(series.inputs, series.bounds[:-1], 0) if inputs else np.ones((count, 1))
                )
                continue
            if found.unknown:
                raise InputError(
                    _(
                        "To learn {name}, give a finite {wanted} to start from.",
                        name=name,
                        wanted="initial_cov",
                    )
                )
            gradient, left_out = sums[:size, :width], series.bounds[1:] - 1 if name == "transition" else []
            if self.base.diffuse:
                gradient = gradient + _opening_gradient(self.system(values), found)[name]
            gradients.append(gradient)
            regressors.append(np.delete(found.means, left_out, 0))
            spread = found.covs.sum(axis=0) - found.covs[left_out].sum(axis=0)
        joined = np.hstack(regressors)
        moments = joined.T @ joined
        moments[: len(spread), : len(spread)] += spread
        return Score(count, squares, expected, np.hstack(gradients), moments)

    def gradient(self, values: Values, scores: Scores) -> list[np.ndarray]:
        return [
            piece.share(scores[piece.target].squares - scores[piece.target].expected) @ value
            if isinstance(piece, Noise)
            else scores[piece.target].gradient
            for piece, value in zip(self.pieces, values, strict=True)
        ]

    def chart(self, scores: Scores) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each piece, A and B such that a change of A Δ Bᵀ costs about ½|Δ|² in log-likelihood."""
        chart = []
        for piece in self.pieces:
            score = scores[piece.target]
            if isinstance(piece, Noise):
                chart.append((whitener(2 * piece.share(score.expected)), np.eye(piece.size)))
            else:
                chart.append((whitener(score.expected / max(score.draws, 1)), whitener(score.moments)))
        return chart

    def maximize(self, statistics: Scores, parameters: Values) -> Values:
        system, stepped = self.system(parameters), []
        self.frames = self.frames or [
            (np.linalg.pinv(a), np.linalg.pinv(b)) for a, b in self.chart(statistics)
        ]
        for piece, value in zip(self.pieces, parameters, strict=True):
            count, squares, expected, gradient, moments = statistics[piece.target]
            inverse_root = whitener(moments)
            explained = gradient @ inverse_root
            if isinstance(piece, Coefficients):
                stepped.append(value + getattr(system, piece.target)[0] @ explained @ inverse_root.T)
                continue
            excess = piece.share(squares - expected - explained @ explained.T) / max(count * piece.repeats, 1)
            # The symmetric root moves L smoothly, as the leaps need.
            ratios, axes = np.linalg.eigh(np.eye(piece.size) + value.T @ excess @ value)
            stepped.append(value @ (axes * np.sqrt(np.maximum(ratios, 0.0))) @ axes.T)
        return tuple(stepped)

    def collapse(self, parameters: Values) -> int:
        """The covariances that are all but singular. The likelihood may then have no bound."""
        sizes = [
            np.linalg.svd(frame @ root, compute_uv=False)
            for piece, (frame, _right), root in zip(self.pieces, self.frames, parameters, strict=False)
            if isinstance(piece, Noise) and piece.size > 1 and frame.size
        ]
        return sum(size[-1] < 1e-4 * size[0] for size in sizes)

    def position(self, parameters: Values) -> np.ndarray:
        return np.concatenate(
            [(a @ value @ b.T).ravel() for (a, b), value in zip(self.frames, parameters, strict=True)]
        )

    def leap(self, extrapolate: Extrapolate, *trail: Values) -> Values:
        return tuple(extrapolate(*path) for path in zip(*trail, strict=True))


def _opening_gradient(system: System, found: Sweep) -> dict[str, np.ndarray]:
    """The gradient of ln |det X|, where X takes the diffuse start to the readings that pin it down.

    The smoother's score is that of a flat prior's likelihood, and ours exceeds that by ln |det X|.
    """
    gradient = {name: np.zeros(getattr(system, name).shape[1:]) for name in ("transition", "observation")}
    for bounds, filtering in found.parts:
        for first, met in zip(bounds, filtering.meetings(system), strict=False):
            rows, moved = range(first, met[:, 0].max(initial=first) + 1), [system.unknown.T]
            for row in rows[1:]:
                moved.append(system.at("transition", row) @ moved[-1])
            X = np.array([system.at("observation", row)[i] @ moved[row - first] for row, i in met])
            weights, pull = np.linalg.pinv(X.reshape(len(met), len(system.unknown))).T, 0 * moved[0]
            for row in reversed(rows):
                for i, weight in zip(met[met[:, 0] == row, 1], weights[met[:, 0] == row], strict=True):
                    gradient["observation"][i] += moved[row - first] @ weight
                    pull += np.outer(system.at("observation", row)[i], weight)
                if row > first:
                    gradient["transition"] += pull @ moved[row - first - 1].T
                    pull = system.at("transition", row).T @ pull
    return gradient
