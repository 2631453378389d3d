"""Forward-backward on a chain of unnormalised potentials.

A path scores ``start[s₁] · Π transition[sₜ₋₁, sₜ] · Π exp(scores[sₜ, t])``. The caller supplies the scores
one segment at a time, and the chain never learns what they are scores of.

The scaled recursions run first. They can tell when rounding might have mattered, and then the work is
done again in logarithms by `LogChain`, which also finds the best path.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine import chain_kernels as kernels
from chalkwork.engine.arithmetic import BLOCK, softmax
from chalkwork.engine.lanes import WIDTH, aligned, empty, widened
from chalkwork.engine.log_chain import ImpossibleStep, LogChain
from chalkwork.engine.parallel import Sums, map_reduce, parallel_map
from chalkwork.engine.sequences import Collect, Scores, Segment, Sequences, Way
from chalkwork.engine.walks import walk


class Expectations(NamedTuple):
    log_normaliser: float
    starts: np.ndarray  # the expected number of sequences that start in each state
    moves: np.ndarray  # the expected number of moves from each state to each
    collected: Any


class Chain:
    """``start`` and ``transition`` hold potentials between 0 and 1; 0 forbids.

    Give ``log_transition`` too if a potential may have underflowed. The lift outweighs such a one in the
    scaled recursions, so only the logarithms need to know.
    """

    def __init__(
        self, start: np.ndarray, transition: np.ndarray, log_transition: np.ndarray | None = None
    ) -> None:
        self.start, self.transition, self.k = start, transition, len(start)
        self._log_transition = log_transition
        k, rows = self.k, self.k + self.k % 2
        padding = aligned(2 * rows + 3, widened(k))
        padding.fill(0.0)
        padding[:k, :k], padding[rows : rows + k, :k] = transition, transition.T
        padding[-1, :k], padding[-2, :k] = start, 1.0
        self._ways = Way(padding[:rows], padding[-1], False), Way(padding[rows:-3], padding[-2], True)
        self._zeros, self._row_sums = padding[-3], np.add.reduce(transition, 1)

    @cached_property
    def logs(self) -> LogChain:
        with np.errstate(divide="ignore"):
            ways = [Way(np.log(way.matrix), np.log(way.fresh), way.backwards) for way in self._ways]
        if (exact := self._log_transition) is not None:
            for way in ways:
                way.matrix[: self.k, : self.k] = exact.T if way.backwards else exact
        return LogChain(self.k, *ways)

    def log_normaliser(self, sequences: Sequences, scores: Scores) -> float:
        """The log of the total score of all paths."""

        def one(group: list[Segment]) -> float:
            value = self._scaled_total(group, scores)
            return self._smooth(sequences, group, scores, lambda *_ignored: 0)[0] if value is None else value

        try:
            return map_reduce(one, sequences.groups)
        except ImpossibleStep:
            return -math.inf

    def filter(self, sequences: Sequences, scores: Scores) -> np.ndarray:
        """The probability of each state at each step, given that step and those before it."""
        out = np.empty((sequences.n_rows, self.k))

        def one(group: list[Segment]) -> None:
            if self._scaled_sweep(self._ways[0], group, scores, out) is None:
                for segment, log_filtered in zip(group, self.logs.filter(group, scores)[0], strict=True):
                    out[segment.rows] = np.exp(log_filtered.T)

        parallel_map(one, sequences.groups)
        return out

    def smooth(self, sequences: Sequences, scores: Scores, collect: Collect) -> Expectations:
        """Forward-backward. Each segment's posterior goes to ``collect`` while it is still in cache."""
        sums = map_reduce(lambda group: self._smooth(sequences, group, scores, collect), sequences.groups)
        return Expectations(*sums)

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """A path of ``n`` states, when the potentials are probabilities."""
        return walk(self.start, self.transition, n, rng)

    def _exponentiate(self, segment: Segment, scores: Scores, potentials: np.ndarray) -> float:
        """Write the scores as shares of each step's total, and return the log of what that divided out."""
        return softmax(
            scores(segment), self._zeros, segment.weights, potentials, np.empty(len(segment.weights))
        )

    def _scaled_total(self, group: list[Segment], scores: Scores) -> float | None:
        """The log normaliser, if scaling is safe. A long sequence is swept from both ends at once."""
        middle = (len(group) + 1) // 2
        halves = [group[:middle]]
        if late := group[middle:]:
            # Marked as an end, the step where the halves meet is left normalised in the carry.
            halves.append([late[0]._replace(firsts=np.arange(late[0].size) == 0), *late[1:]])
        swept = parallel_map(
            lambda i: self._scaled_sweep(self._ways[i], halves[i], scores), range(len(halves))
        )
        if len(safe := [half for half in swept if half is not None]) < len(swept):
            return None
        if not late:
            return safe[0][0]
        (early_total, early), (late_total, later) = safe
        overlap = float(early[0, : self.k] @ later[1, : self.k])
        return early_total + late_total + math.log(overlap) if overlap > kernels.SAFE else None

    def _scaled_sweep(
        self, way: Way, group: list[Segment], scores: Scores, filtered: np.ndarray | None = None
    ) -> tuple[float, np.ndarray] | None:
        """The log scale and the last carry, or None if a message came near enough to the lift to matter."""
        carry, log_total = way.carry(kernels.LIFT), 0.0
        for place, ends in way.route(group):
            segment = group[place]
            potentials, incoming = empty(self.k, len(segment.weights)), empty(self.k, len(segment.weights))
            log_total += self._exponentiate(segment, scores, potentials)
            log_total += kernels.sweep(potentials, *way[:2], ends, way.backwards, carry, incoming)
            # A start may hold zeros. The lift on them matters only if the first step has little mass.
            firsts = segment.first_steps
            first_mass = (potentials[:, firsts] * self.start[:, None]).sum(axis=0)
            incoming[:, firsts] = 1.0
            if not (
                math.isfinite(log_total) and incoming.min() > kernels.SAFE and (first_mass > 1e-20).all()
            ):
                return None
            if filtered is not None:
                incoming[:, firsts] = self.start[:, None]
                joint = (incoming * potentials)[:, : segment.size]
                filtered[segment.rows] = (joint / joint.sum(axis=0)).T
        return log_total, carry

    def _smooth(self, sequences: Sequences, group: list[Segment], scores: Scores, collect: Collect) -> Sums:
        k, places = self.k, range(len(group))
        workspace, (potentials, *messages) = sequences.borrow(group, 3, k)
        forward, backward = messages

        def sweep(way: Way) -> float:
            carry, incoming, log_scale = way.carry(kernels.LIFT), messages[way.backwards], 0.0
            for place, ends in way.route(group):
                log_scale += kernels.sweep(
                    potentials[place], *way[:2], ends, way.backwards, carry, incoming[place]
                )
            return log_scale

        def combine(place: int) -> Sums:
            segment, posterior, pairs = group[place], backward[place], np.zeros((k, k))
            last = group[place - 1].size - 1
            previous = forward[place - 1][:, last] * potentials[place - 1][:, last] if place else self._zeros
            width = min(BLOCK, len(segment.weights))
            operands = potentials[place], forward[place], posterior, segment.weights, segment.linked
            scratch = empty(k, width + 2 * WIDTH), empty(k, width)
            if not kernels.combine(*operands, self._row_sums, previous, *scratch, pairs):
                raise FloatingPointError
            return Sums((segment.starts(posterior), pairs, collect(segment, posterior)))

        removed = map_reduce(
            lambda place: self._exponentiate(group[place], scores, potentials[place]), places
        )
        # A long sequence is worth two threads: its two sweeps do not depend on each other.
        log_scale, _backward = parallel_map(sweep, self._ways) if len(group) > 1 else map(sweep, self._ways)
        try:
            starts, pairs, collected = map_reduce(combine, places)
        except FloatingPointError:
            return self.logs.smooth(group, scores, collect)
        finally:
            sequences.give_back(workspace)
        return Sums((log_scale + removed, starts * (self.start > 0), pairs * self.transition, collected))
