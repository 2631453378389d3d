"""Missed steps. Inside a gap the states are hidden, so forward-backward sums over them, and EM fits."""

from collections.abc import Callable

import numpy as np

from chalkwork.engine.chain import Chain
from chalkwork.engine.chunks import rows_per_chunk
from chalkwork.engine.em import Problem, Run
from chalkwork.engine.sequences import Segment, Sequences
from chalkwork.errors import LimitError
from chalkwork.language import _
from chalkwork.models.markov.counting import MISSING, Paths, counted_log_likelihood

_MOST_WORK = 2e10  # multiplications in one pass
_MAX_ITER, _TOL = 2000, 1e-13
_TRACE = 1e-6  # expected moves; more in long data, on which EM stops sooner
_FADING = 0.01  # A move that nearly ties with the others shrinks only as 1/t, so it is tried at 0.

Normalise = Callable[[np.ndarray], np.ndarray]


class Gaps:
    """The runs of missed steps, each with the state before it and the state after."""

    def __init__(self, paths: Paths) -> None:
        before, after = paths.bridges()
        lengths, self.k = after - before + 1, len(paths.states)
        if int(lengths.sum()) * self.k**2 > _MOST_WORK:
            raise LimitError(
                _(
                    "There are too many missed steps for {k} states: end a sequence at each gap instead.",
                    k=self.k,
                )
            )
        offsets = np.repeat(before - (lengths.cumsum() - lengths), lengths)
        self.codes = paths.codes[np.arange(len(offsets)) + offsets]
        self.sequences = Sequences(lengths, rows_per_chunk(1, self.k))

    def _scores(self, segment: Segment) -> np.ndarray:
        codes, scores = self.codes[segment.rows], np.zeros((self.k, len(segment.weights)))
        scores[:, : segment.size][(codes != MISSING) & (codes != np.arange(self.k)[:, None])] = -np.inf
        return scores

    def log_likelihood(self, table: np.ndarray) -> float:
        return Chain(np.ones(self.k), table).log_normaliser(self.sequences, self._scores)

    def expect(self, table: np.ndarray) -> tuple[float, np.ndarray]:
        found = Chain(np.ones(self.k), table).smooth(self.sequences, self._scores, lambda *_ignored: 0)
        return found.log_normaliser, found.moves


class Bridging(Problem[np.ndarray]):
    """The matrix, from the moves ``seen`` and those expected across the gaps."""

    def __init__(
        self, paths: Paths, seen: np.ndarray, prior: float, absorbing: list[int], normalised: Normalise
    ) -> None:
        self.gaps, self.seen, self.normalised = Gaps(paths), seen, normalised
        self.with_prior = seen + prior
        self.with_prior[absorbing] = 0
        self.scale = seen.sum() + len(self.gaps.codes)

    def expect(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        across, moves = self.gaps.expect(parameters)
        return counted_log_likelihood(self.with_prior, parameters) + across, self.seen + moves

    def maximize(self, statistics: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return self.normalised(statistics)

    def counts(self) -> tuple[np.ndarray, bool]:
        """Those at EM's end, and whether it converged."""
        # Every move starts out possible. The lean to staying breaks the tie when no move is seen directly.
        start = self.normalised(self.seen + (1 + np.eye(self.gaps.k)) / self.gaps.k)
        run = Run(self, start, _MAX_ITER, _TOL).climb()
        if not run.converged and (fewer := self._without(run.statistics, _FADING)) is not run.statistics:
            again = Run(self, self.normalised(fewer), _MAX_ITER, _TOL).climb()
            run = again if again.objective > run.objective else run
        return self._without(run.statistics, _TRACE * max(1, self.scale / 1e4)), run.converged

    def _without(self, counts: np.ndarray, least: float) -> np.ndarray:
        """EM shrinks a move towards 0 but never gets there, and any trace of it would open a closed class."""
        traces = (counts < least) & (self.with_prior == 0)
        is_safe = counts[traces].sum() < 0.5  # Every gap keeps a way across.
        return np.where(traces, 0.0, counts) if is_safe and counts[traces].any() else counts
