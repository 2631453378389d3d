"""The chain in logarithms: Viterbi, and the forward-backward that never underflows."""

import math
from typing import NamedTuple

import numpy as np

from chalkwork.engine import chain_kernels as kernels
from chalkwork.engine.arithmetic import softmax
from chalkwork.engine.parallel import Sums, map_reduce, parallel_map
from chalkwork.engine.sequences import Collect, Scores, Segment, Sequences, Way


class ImpossibleStep(Exception):
    """No path has a positive score as far as ``row``."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


class BestPath(NamedTuple):
    states: np.ndarray
    log_score: float


class LogChain:
    def __init__(self, k: int, *ways: Way) -> None:
        self.k, self._ways = k, ways

    def best_path(self, sequences: Sequences, scores: Scores) -> BestPath:
        """Viterbi. A long sequence is swept from both ends at once, and the halves meet in the middle."""
        states = np.empty(sequences.n_rows, dtype=np.intp)
        pointers = np.empty((sequences.n_rows, self.k), dtype=np.uint16)

        def sweep(way: Way, half: list[Segment]) -> tuple[float, np.ndarray]:
            carry, removed = way.carry(), 0.0
            for place, ends in way.route(half):
                best = pointers[half[place].rows]
                removed += kernels.best_sweep(scores(half[place]), *way[:2], ends, way.backwards, carry, best)
            return removed, carry[:, : self.k]

        def one(group: list[Segment]) -> float:
            middle = (len(group) + 1) // 2
            halves = group[:middle], group[middle:]
            (log_score, early), *rest = parallel_map(
                lambda i: sweep(self._ways[i], halves[i]), range(min(len(group), 2))
            )
            first, meeting, state = group[0].rows.start, group[middle - 1].rows.stop, 0
            for removed, late in rest:
                joint, rows = early[1] + late[0], slice(meeting, group[-1].rows.stop)
                log_score += removed + joint.max()
                kernels.follow(pointers[rows], True, int(joint.argmax()), states[rows])
                state = int(states[meeting])
            if not math.isfinite(log_score):
                self.filter(group, scores)  # Raises, with the row.
            kernels.follow(pointers[first:meeting], False, state, states[first:meeting])
            return float(log_score)

        return BestPath(states, map_reduce(one, sequences.groups))

    def trellis(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a few (steps, k) scores: the best log score into each state, and where it came from."""
        way, removed = self._ways[0], 0.0
        carry, best, pointers = (
            way.carry(),
            np.empty(scores.shape),
            np.zeros((len(scores) + 1, self.k), np.uint16),
        )
        for t, column in enumerate(scores):
            step = column[:, None].copy(), *way[:2], np.zeros(1, dtype=np.bool_), False
            removed += kernels.best_sweep(*step, carry, pointers[t + 1 :])
            best[t] = carry[1, : self.k] + removed
        return best, pointers[:-1]

    def filter(self, group: list[Segment], scores: Scores) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each segment, the (k, size) filtered probabilities, and each step's part of the total."""
        logs = parallel_map(scores, group)
        incoming, log_scales = self._sweep(self._ways[0], group, logs)
        triples = zip(logs, incoming, log_scales, strict=True)
        return [(log + message)[:, : len(scale)] - scale for log, message, scale in triples], log_scales

    def backward(self, group: list[Segment], scores: Scores, length: int) -> np.ndarray:
        """The unscaled backward messages, as (length, k), of the group's first sequence."""
        incoming, log_scales = self._sweep(self._ways[1], group, parallel_map(scores, group))
        messages = np.hstack([part[:, : segment.size] for part, segment in zip(incoming, group, strict=True)])
        later = np.concatenate(log_scales)[1:length]
        return messages[:, :length].T + np.append(np.cumsum(later[::-1])[::-1], 0.0)[:, None]

    def smooth(self, group: list[Segment], scores: Scores, collect: Collect) -> Sums:
        logs = parallel_map(scores, group)
        (forward, log_scales), (backward, _unused) = parallel_map(
            lambda way: self._sweep(way, group, logs), self._ways
        )

        def filtered(place: int, steps: slice) -> np.ndarray:
            return logs[place][:, steps] + forward[place][:, steps] - log_scales[place][steps]

        def one(place: int) -> Sums:
            segment, moves, posterior = group[place], np.zeros((self.k, self.k)), backward[place]
            now, last = filtered(place, slice(segment.size)), group[place - 1].size - 1
            posterior[:, : segment.size] += now
            softmax(posterior, np.zeros(self.k), segment.weights, posterior, np.empty(len(segment.weights)))
            before = np.hstack([filtered(place - 1, slice(last, last + 1)), now])
            kernels.add_log_pairs(
                before, self._ways[0].matrix, forward[place], posterior, segment.firsts, moves
            )
            return Sums(
                (
                    float(log_scales[place].sum()),
                    segment.starts(posterior),
                    moves,
                    collect(segment, posterior),
                )
            )

        return map_reduce(one, range(len(group)))

    def _sweep(
        self, way: Way, group: list[Segment], logs: list[np.ndarray]
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        carry, incoming = way.carry(), [np.zeros(part.shape) for part in logs]
        log_scales = [np.empty(segment.size) for segment in group]
        for place, ends in way.route(group):
            kernels.log_sweep(
                logs[place], *way[:2], ends, way.backwards, carry, incoming[place], log_scales[place]
            )
            if not (way.backwards or (possible := np.isfinite(log_scales[place])).all()):
                raise ImpossibleStep(group[place].rows.start + int(possible.argmin()))
        return incoming, log_scales
