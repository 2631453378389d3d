"""Forward-backward and Viterbi on a chain of unnormalised potentials.

A path scores ``start[s₁] · Π transition[sₜ₋₁, sₜ] · Π exp(scores[sₜ, t])``. The caller supplies the scores
one segment at a time, and the chain never learns what they are scores of.

The scaled recursions run first. They can tell when rounding might have mattered, and then the work is
done again in logarithms.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine import chain_kernels as kernels
from chalkwork.engine.arithmetic import BLOCK, softmax
from chalkwork.engine.lanes import WIDTH, empty
from chalkwork.engine.parallel import Sums, interruptible, map_reduce, parallel_map
from chalkwork.engine.sequences import Segment, Sequences

# A new (k, padded size) matrix of log-potentials, which the chain may overwrite.
Scores = Callable[[Segment], np.ndarray]
# Takes a segment's (k, padded size) posterior; what it returns is added up over the segments.
Collect = Callable[[Segment, np.ndarray], Any]


class ImpossibleStep(Exception):
    """No path has a positive score as far as ``row``."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


class Expectations(NamedTuple):
    log_normaliser: float
    starts: np.ndarray  # the expected number of sequences that start in each state
    moves: np.ndarray  # the expected number of moves from each state to each
    collected: Any


class BestPath(NamedTuple):
    states: np.ndarray
    log_score: float
    pointers: np.ndarray  # (rows, k): the best state to have come from
    trellis: np.ndarray  # (first few rows, k): the best log score into each state


class _Direction(NamedTuple):
    matrix: np.ndarray
    fresh: np.ndarray
    backwards: bool

    def route(self, group: list[Segment]) -> list[tuple[int, np.ndarray]]:
        """Each segment's place in the group and its restarts, in the order they are swept."""
        route = [(place, part.lasts if self.backwards else part.firsts) for place, part in enumerate(group)]
        return route[::-1] if self.backwards else route


class Chain:
    """``start`` and ``transition`` hold potentials between 0 and 1; 0 forbids."""

    def __init__(self, start: np.ndarray, transition: np.ndarray) -> None:
        self.start, self.transition, self.k = start, transition, len(start)
        k, self._width = self.k, -(-self.k // WIDTH) * WIDTH
        rows = k + k % 2
        padding = empty(2 * rows + 3, self._width)
        padding.fill(0.0)
        self._forward = _Direction(padding[:rows], padding[-1], False)
        self._backward = _Direction(padding[rows : 2 * rows], padding[-2], True)
        self._zeros = padding[-3]
        padding[:k, :k], padding[rows : rows + k, :k] = transition, transition.T
        padding[-1, :k], padding[-2, :k] = start, 1.0

    @cached_property
    def _logs(self) -> list[_Direction]:
        with np.errstate(divide="ignore"):
            ways = self._forward, self._backward
            return [_Direction(np.log(way.matrix), np.log(way.fresh), way.backwards) for way in ways]

    def log_normaliser(self, sequences: Sequences, scores: Scores) -> float:
        """The log of the total score of all paths."""

        def one(group: list[Segment]) -> float:
            value = self._scaled_filter(group, scores, None)
            return self._smooth(group, scores, lambda *_ignored: 0)[0] if value is None else value

        try:
            return map_reduce(one, sequences.groups)
        except ImpossibleStep:
            return -math.inf

    def filter(self, sequences: Sequences, scores: Scores) -> np.ndarray:
        """The probability of each state at each step, given that step and those before it."""
        out = np.empty((sequences.n_rows, self.k))

        def one(group: list[Segment]) -> None:
            if self._scaled_filter(group, scores, out) is None:
                for segment, log_filtered in zip(group, self.log_filter(group, scores)[0], strict=True):
                    out[segment.rows] = np.exp(log_filtered.T)

        parallel_map(one, sequences.groups)
        return out

    def log_filter(self, group: list[Segment], scores: Scores) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each segment, the log of `filter` as (k, size), and what each step adds to the normaliser."""
        logs = parallel_map(scores, group)
        incoming, log_scales, _entering = self._log_sweep(self._logs[0], group, logs)
        triples = zip(logs, incoming, log_scales, strict=True)
        return [(log + message)[:, : len(scale)] - scale for log, message, scale in triples], log_scales

    def log_backward(self, group: list[Segment], scores: Scores, length: int) -> np.ndarray:
        """For the group's first sequence, of ``length`` steps, the unscaled backward messages as (steps, k)."""
        incoming, log_scales, _entering = self._log_sweep(self._logs[1], group, parallel_map(scores, group))
        messages = np.hstack([part[:, : segment.size] for part, segment in zip(incoming, group, strict=True)])
        later = np.concatenate(log_scales)[1:length]
        return messages[:, :length].T + np.append(np.cumsum(later[::-1])[::-1], 0.0)[:, None]

    def smooth(self, sequences: Sequences, scores: Scores, collect: Collect) -> Expectations:
        """Forward-backward. Each segment's posterior goes to ``collect`` while it is still in cache."""
        return Expectations(*map_reduce(lambda group: self._smooth(group, scores, collect), sequences.groups))

    def best_path(self, sequences: Sequences, scores: Scores, trellis_rows: int = 0) -> BestPath:
        """Viterbi. Of equally good paths it takes the one with the lowest states, last step first."""
        states = np.empty(sequences.n_rows, dtype=np.intp)
        pointers = np.empty((sequences.n_rows, self.k), dtype=np.uint16)
        trellis = np.empty((trellis_rows, self.k))
        matrix, fresh, _backwards = self._logs[0]

        def one(group: list[Segment]) -> float:
            carry, work, log_score = np.zeros(self.k), empty(2, self._width), 0.0
            for segment in interruptible(group):
                best, tops = scores(segment), np.empty(segment.size)
                rows = segment.rows
                kernels.best_sweep(best, matrix, fresh, segment.firsts, carry, work, pointers[rows], tops)
                log_score += _possible_total(segment, tops)
                if segment.number == 0 and trellis_rows:
                    shown = tops[:trellis_rows]
                    trellis[:] = (best[:, :trellis_rows] + (np.cumsum(shown) - shown)).T
            rows = slice(group[0].rows.start, group[-1].rows.stop)
            kernels.trace_back(pointers[rows], int(carry.argmax()), states[rows])
            return log_score

        return BestPath(states, map_reduce(one, sequences.groups), pointers, trellis)

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """A path of ``n`` states, when the potentials are probabilities."""
        cumulative = np.cumsum(np.vstack([self.transition, self.start]), axis=1)
        path = np.empty(n, dtype=np.intp)
        kernels.walk(cumulative / cumulative[:, -1:], self.k, rng.random(n), path)
        return path

    def _potentials(self, segment: Segment, scores: Scores) -> tuple[np.ndarray, float]:
        """The scores as shares of each step's total, and the log of what that divided out."""
        potentials = scores(segment)
        return potentials, softmax(potentials, self._zeros, segment.weights, np.empty(len(segment.weights)))

    def _scaled_filter(self, group: list[Segment], scores: Scores, out: np.ndarray | None) -> float | None:
        """The log normaliser, or None if a message came near enough to the lift for it to matter."""
        carry, message, log_total = np.zeros(self._width), np.empty(self._width), 0.0
        matrix, fresh, _backwards = self._forward
        for segment in interruptible(group):
            potentials, removed = self._potentials(segment, scores)
            incoming = empty(*potentials.shape)
            log_total += removed
            log_total += kernels.sweep(
                potentials, matrix, fresh, segment.firsts, False, carry, message, incoming
            )
            # Taking the lift off the start is exact, and the first step's mass shows if it mattered.
            firsts = segment.first_steps
            first_mass = (potentials[:, firsts] * self.start[:, None]).sum(axis=0)
            incoming[:, firsts] = 1.0
            if not (
                math.isfinite(log_total) and incoming.min() > kernels.SAFE and (first_mass > 1e-20).all()
            ):
                return None
            if out is not None:
                incoming[:, firsts] = self.start[:, None]
                joint = (incoming * potentials)[:, : segment.size]
                out[segment.rows] = (joint / joint.sum(axis=0)).T
        return log_total

    def _sweep(
        self, way: _Direction, group: list[Segment], potentials: list[np.ndarray]
    ) -> tuple[list[np.ndarray], float, list[np.ndarray]]:
        """For each segment the messages and the carry that entered it, and the total log scale."""
        carry, message, log_scale = np.zeros(self._width), np.empty(self._width), 0.0
        incoming, entering = [empty(*part.shape) for part in potentials], []
        for place, restarts in interruptible(way.route(group)):
            entering.append(carry.copy())
            log_scale += kernels.sweep(
                potentials[place], *way[:2], restarts, way.backwards, carry, message, incoming[place]
            )
        return incoming, log_scale, entering

    def _smooth(self, group: list[Segment], scores: Scores, collect: Collect) -> Sums:
        k, places = self.k, range(len(group))
        # A long sequence is worth two threads: its two sweeps do not depend on each other.
        each = parallel_map if len(group) > 1 else lambda function, items: list(map(function, items))
        potentials, removed = zip(*each(lambda part: self._potentials(part, scores), group), strict=True)
        (forward, log_scale, entering), (backward, _log_scale, _entering) = each(
            lambda way: self._sweep(way, group, list(potentials)), (self._forward, self._backward)
        )

        def one(place: int) -> Sums:
            segment, posterior, pairs = group[place], forward[place], np.zeros((k, k))
            before, after = empty(k, BLOCK + 2 * WIDTH), empty(k, BLOCK)
            masks = segment.weights, segment.linked
            if not kernels.combine(
                potentials[place], posterior, backward[place], *masks, entering[place], before, after, pairs
            ):
                raise FloatingPointError
            return Sums((_starts(segment, posterior), pairs, collect(segment, posterior)))

        try:
            starts, pairs, collected = map_reduce(one, places)
        except FloatingPointError:
            return self._log_smooth(group, scores, collect)
        starts *= self.start > 0
        return Sums((log_scale + sum(removed), starts, pairs * self.transition, collected))

    def _log_sweep(
        self, way: _Direction, group: list[Segment], logs: list[np.ndarray]
    ) -> tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]:
        carry, entering = np.zeros(self.k), []
        incoming = [np.zeros(part.shape) for part in logs]
        log_scales = [np.empty(segment.size) for segment in group]
        for place, restarts in interruptible(way.route(group)):
            entering.append(carry.copy())
            kernels.log_sweep(
                logs[place], *way[:2], restarts, way.backwards, carry, incoming[place], log_scales[place]
            )
            if not way.backwards:
                _possible_total(group[place], log_scales[place])
        return incoming, log_scales, entering

    def _log_smooth(self, group: list[Segment], scores: Scores, collect: Collect) -> Sums:
        logs = parallel_map(scores, group)
        (forward, log_scales, entering), (backward, _log_scales, _entering) = parallel_map(
            lambda way: self._log_sweep(way, group, logs), self._logs
        )

        def one(place: int) -> Sums:
            segment, moves = group[place], np.zeros((self.k, self.k))
            filtered = logs[place] + forward[place]
            filtered[:, : segment.size] -= log_scales[place]
            posterior = filtered + backward[place]
            softmax(posterior, self._zeros, segment.weights, np.empty(len(segment.weights)))
            before = np.column_stack([entering[place], filtered])
            kernels.add_log_pairs(
                before, self._logs[0].matrix, forward[place], posterior, segment.firsts, moves
            )
            log_total = float(log_scales[place].sum())
            return Sums((log_total, _starts(segment, posterior), moves, collect(segment, posterior)))

        return map_reduce(one, range(len(group)))


def _starts(segment: Segment, posterior: np.ndarray) -> np.ndarray:
    return posterior.take(segment.first_steps, axis=1).sum(axis=1)


def _possible_total(segment: Segment, logs: np.ndarray) -> float:
    total = float(logs.sum())
    if not math.isfinite(total):
        raise ImpossibleStep(segment.rows.start + int(np.isfinite(logs).argmin()))
    return total
