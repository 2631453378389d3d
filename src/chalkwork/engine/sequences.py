"""Sequences laid end to end, cut into segments for the chain."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chalkwork.engine.chunks import even_bounds
from chalkwork.engine.lanes import padded


class Segment(NamedTuple):
    """Several whole sequences, or one piece of a long one."""

    number: int
    rows: slice
    firsts: np.ndarray  # (size,) true at a sequence's first step
    lasts: np.ndarray
    first_steps: np.ndarray  # where `firsts` is true
    weights: np.ndarray  # (padded size,) 1 at a real step
    linked: np.ndarray  # (padded size,) 1 at a step that follows another

    @property
    def size(self) -> int:
        return len(self.firsts)


class Sequences:
    """``groups`` are independent of each other; the segments inside one follow on."""

    def __init__(self, lengths: np.ndarray, most_rows: int) -> None:
        ends = np.cumsum(lengths)
        self.n_rows = int(ends[-1])
        self.edges = np.zeros(self.n_rows + 1, dtype=np.bool_)
        self.edges[0] = self.edges[ends] = True
        self.bounds = [0]
        self.groups: list[list[Segment]] = []
        while (start := self.bounds[-1]) < self.n_rows:
            following, beyond = np.searchsorted(ends, (start, start + most_rows), side="right")
            bounds = even_bounds(start, int(ends[max(following, beyond - 1)]), most_rows)
            numbered = enumerate(pairwise(bounds), len(self.bounds) - 1)
            self.groups.append([self._segment(number, *bound) for number, bound in numbered])
            self.bounds += bounds[1:]

    def _segment(self, number: int, start: int, stop: int) -> Segment:
        firsts = self.edges[start:stop]
        first_steps = np.flatnonzero(firsts)
        weights = np.zeros(padded(stop - start))
        weights[: stop - start] = 1.0
        linked = weights.copy() if len(first_steps) else weights
        linked[first_steps] = 0.0
        lasts = self.edges[start + 1 : stop + 1]
        return Segment(number, slice(start, stop), firsts, lasts, first_steps, weights, linked)
