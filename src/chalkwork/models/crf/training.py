"""The penalised likelihood of labelled sentences, its gradient, and the record of a fit."""

import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.checkpoint import Checkpoint
from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.engine.parts import Parts
from chalkwork.engine.sequences import Sequences
from chalkwork.errors import LimitError
from chalkwork.language import _
from chalkwork.models.crf.descent import State, descend, dot
from chalkwork.models.crf.features import Features, certain, guessed_curvature
from chalkwork.models.crf.weights import Weights, strongest

MOST_WEIGHTS = 50_000_000


class Settings(NamedTuple):
    c1: float
    c2: float
    max_iter: int
    tol: float
    all_possible_states: bool
    all_possible_transitions: bool
    min_freq: float


class Balance(NamedTuple):
    """The training counts of one strong weight: a feature's and a label's, or a move's between labels."""

    is_move: bool
    source: int
    label: int
    weight: float
    observed: float
    expected: float
    slope: float  # of the whole objective


class Record(NamedTuple):
    settings: Settings
    history: list[float]
    stop_reason: str
    log_likelihood: float
    n_sentences: int
    n_items: int
    n_weights: int
    balances: list[Balance]
    faint: list[int]  # real features that change too little to count


def moves_of(sequences: Sequences, codes: np.ndarray, k: int) -> np.ndarray:
    """How often each label follows each."""
    moves = (codes[:-1] * k + codes[1:])[~sequences.edges[1:-1]]
    return np.bincount(moves, minlength=k * k).astype(float)


class Labelled(NamedTuple):
    """One part of the training data."""

    features: Features
    codes: np.ndarray
    layout: Any = None  # weights of 0, which say which exist

    def tally(self, k: int) -> Sums:
        sequences = self.features.sequences
        return Sums(
            (self.features.frequencies(self.codes, k), moves_of(sequences, self.codes, k), sequences.n_rows)
        )

    def checksums(self) -> list[int]:
        arrays = self.codes, self.features.sequences.edges, *self.features.arrays()
        return [zlib.crc32(array.tobytes()) for array in arrays]

    def laid_out(self, layout: Weights) -> "Labelled":
        return Labelled(self.features.arranged(layout), self.codes, layout)

    def observed(self) -> np.ndarray:
        collect, counts = self.features.counter(self.layout)
        seen = map_reduce(
            lambda segment: collect(
                segment, certain(self.codes[segment.rows], self.layout.k, len(segment.weights))
            ),
            [segment for group in self.features.sequences.groups for segment in group],
        )
        return counts(seen)

    def expected(self, state: np.ndarray, transition: np.ndarray) -> Sums:
        """The log normaliser of the shifted chain, and the expected counts of states and of moves."""
        weights, features = replace(self.layout, state=state, transition=transition), self.features
        collect, counts = features.counter(self.layout)
        found = weights.chain.smooth(features.sequences, features.scores(weights), collect)
        return Sums((found.log_normaliser, counts(found.collected), found.moves))


class Objective:
    """A function of one vector: the state weights that exist, then the transition weights that do."""

    def __init__(self, parts: Parts[Labelled], n_features: int, k: int, settings: Settings) -> None:
        self.settings, self.k = settings, k
        self._met, moves, self.n_items = parts.sum(Labelled.tally, k)
        self._form = parts.collect(lambda part: type(part.features))[0]
        pairs, frequencies = self._met
        everything = settings.all_possible_states and not settings.min_freq
        pairs = pairs[frequencies >= settings.min_freq]
        if (count := n_features * k if everything else len(pairs)) > MOST_WEIGHTS:
            raise LimitError(
                _(
                    "This CRF would have {count} weights, and the limit is {most}: raise min_freq.",
                    count=count,
                    most=MOST_WEIGHTS,
                )
            )
        self.n_state, pairs = count, np.arange(count) if everything else pairs
        self.layout = Weights.of_pairs(pairs, n_features, np.zeros(count), np.zeros((k, k)))
        self.n_moves = float(moves.sum())
        (self.moves,) = np.nonzero(
            ((moves > 0) | settings.all_possible_transitions) & (moves >= settings.min_freq)
        )
        self.parts = parts.map(Labelled.laid_out, self.layout)
        self.observed = np.concatenate([self.parts.sum(Labelled.observed), moves[self.moves]])

    def weights(self, vector: np.ndarray) -> Weights:
        transition = np.zeros((self.k, self.k))
        transition.put(self.moves, vector[self.n_state :])
        return Weights(self.layout.starts, self.layout.labels, vector[: self.n_state], transition)

    def expectations(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood, and the count that the model expects for each weight."""
        weights = self.weights(vector)
        log_normaliser, states, moves = self.parts.sum(Labelled.expected, weights.state, weights.transition)
        log_normaliser += weights.shift * self.n_moves
        expected = np.concatenate([states, moves.take(self.moves)])
        return min(dot(vector, self.observed) - log_normaliser, 0.0), expected

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and gradient, without the L1 term."""
        c2 = self.settings.c2
        log_likelihood, gradient = self.expectations(vector)
        gradient -= self.observed
        gradient += 2 * c2 * vector
        return c2 * dot(vector, vector) - log_likelihood, gradient

    def minimise(self, file: Checkpoint | None = None) -> tuple[Weights, Record]:
        c1, c2, max_iter, tol, *_others = self.settings
        n_state, moves = self.n_state, self.observed[self.n_state :] + 1
        on_state = self._form.preconditioner(
            lambda of: self.parts.sum(lambda part: of(part.features)), self.layout, 2 * c2, self.n_items
        )
        on_moves = 1 / (guessed_curvature(moves, moves) + 2 * c2)

        def precondition(vector: np.ndarray) -> np.ndarray:
            return np.concatenate([on_state(vector[:n_state]), on_moves * vector[n_state:]])

        def note(state: State) -> None:
            self.state = state
            if file and file.is_due:
                file.journal["descent"] = state.flat()
                file.write()

        resumed = file.journal.get("descent") if file else None
        descent = descend(self, precondition, len(self.observed), c1, max_iter, tol, resumed, note)
        if file:
            file.journal["descent"] = self.state.flat()
        return self.outcome(*descent)

    def outcome(self, vector: np.ndarray, history: list[float], reason: str) -> tuple[Weights, Record]:
        (c1, c2, *_others), n_state = self.settings, self.n_state
        log_likelihood, expected = self.expectations(vector)
        if not (c1 or c2) and reason != "interrupted" and self._rises_for_ever(log_likelihood):
            reason = "unbounded"
        weights = self.weights(vector)
        slopes = expected - self.observed + 2 * c2 * vector + c1 * np.sign(vector)
        pairs = np.concatenate([self.layout.pairs, self.moves])
        balances = [
            Balance(
                place >= n_state,
                *divmod(int(pairs[place]), self.k),
                *(float(array[place]) for array in (vector, self.observed, expected, slopes)),
            )
            for place in [
                *strongest(weights.state, 4).tolist(),
                *(n_state + strongest(vector[n_state:], 2)).tolist(),
            ]
        ]
        return weights, Record(
            self.settings,
            history,
            reason,
            log_likelihood,
            self.n_items - int(self.n_moves),
            self.n_items,
            len(vector),
            balances,
            self._faint(),
        )

    def _rises_for_ever(self, log_likelihood: float) -> bool:
        """Whether the labels are separated, a move is never made, or a feature of one sign has one label."""
        pairs, frequencies = (array[self._met[1] > 0] for array in self._met)
        alone = np.bincount(pairs // self.k)[pairs // self.k] == 1
        _both, met, own = np.intersect1d(pairs[alone], self.layout.pairs, return_indices=True)
        one_sign = np.isclose(np.abs(self.observed[own]), frequencies[alone][met], rtol=1e-12, atol=0)
        never = self.n_moves and not self.observed[self.n_state :].all()
        return self.k > 1 and bool(log_likelihood > -0.5 or never or one_sign.any())

    def _faint(self) -> list[int]:
        """To use a small change takes a large weight, and another as large to cancel the feature's mean."""
        times, sums = self.parts.sum(lambda part: part.features.totals())
        means = sums / np.maximum(times, 1)
        deviations = self.parts.sum(lambda part: part.features.deviations(means))
        variances = deviations / self.n_items * (times > self.n_items / 2)  # A rare feature is let be.
        costly = self.n_items * variances < 0.1 * self.settings.c2 * (1 + means**2)
        varied = variances > 1e-26 * means**2
        return np.flatnonzero(varied & (costly | (variances < self._form.finest * means**2))).tolist()
