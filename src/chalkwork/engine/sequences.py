"""Sequences laid end to end, cut into segments for the chain."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.chunks import even_bounds, unit_weights
from chalkwork.engine.lanes import aligned
from chalkwork.engine.parallel import interruptible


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

    def starts(self, posterior: np.ndarray) -> np.ndarray:
        """The expected number of sequences that start in each state."""
        return np.add.reduce(posterior.take(self.first_steps, axis=1), 1)


# Gives a segment's (k, padded size) matrix of log-potentials.
Scores = Callable[[Segment], np.ndarray]
# Takes a segment's (k, padded size) posterior; what it returns is added up over the segments.
Collect = Callable[[Segment, np.ndarray], Any]


class Way(NamedTuple):
    """One direction through time, scaled or in logarithms."""

    matrix: np.ndarray
    fresh: np.ndarray
    backwards: bool

    def route(self, group: list[Segment]) -> Iterator[tuple[int, np.ndarray]]:
        """Each segment's place in the group and its ends, in the order they are swept."""
        route = [(place, part.firsts if self.backwards else part.lasts) for place, part in enumerate(group)]
        return iter(route) if len(route) == 1 else interruptible(route[::-1] if self.backwards else route)

    def carry(self, lift: float = 0.0) -> np.ndarray:
        carry = aligned(3, len(self.fresh))
        carry.fill(0.0)
        np.add(self.fresh, lift, carry[0])
        return carry


class Sequences:
    """``groups`` are independent of each other; the segments inside one follow on."""

    keeps_memory = True  # not in one part of several, where all would hold theirs at once

    def __init__(self, lengths: np.ndarray, most_rows: int) -> None:
        ends = lengths.cumsum()
        self.n_rows = int(ends[-1])
        self.edges = np.zeros(self.n_rows + 1, dtype=np.bool_)
        self.edges[0] = self.edges[ends] = True
        self.bounds = [0]
        self._spare: list[np.ndarray] = []
        self.groups: list[list[Segment]] = []
        while (start := self.bounds[-1]) < self.n_rows:
            following, beyond = ends.searchsorted((start, start + most_rows), side="right")
            bounds = even_bounds(start, int(ends[max(following, beyond - 1)]), most_rows)
            numbered = enumerate(pairwise(bounds), len(self.bounds) - 1)
            self.groups.append([self._segment(number, *bound) for number, bound in numbered])
            self.bounds += bounds[1:]

    def borrow(self, group: list[Segment], count: int, k: int) -> tuple[np.ndarray, list[list[np.ndarray]]]:
        """Memory to `give_back`, and in it ``count`` lists of a (k, padded size) matrix for each segment.

        It is kept from one pass to the next because fresh pages cost more than the arithmetic on them.
        """
        widths = [len(segment.weights) for segment in group]
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = np.empty(0)
        if len(memory) < count * k * sum(widths):
            (memory,) = aligned(1, count * k * sum(widths))
        matrices: list[list[np.ndarray]] = [[] for _list in range(count)]
        start = 0
        for width in widths:
            for matrix_list in matrices:
                matrix_list.append(memory[start : (start := start + k * width)].reshape(k, width))
        return memory, matrices

    def give_back(self, memory: np.ndarray) -> None:
        if self.keeps_memory:
            self._spare.append(memory)

    def __sizeof__(self) -> int:
        """For Dask, which spills by size."""
        return 9 * self.n_rows

    def _segment(self, number: int, start: int, stop: int) -> Segment:
        firsts = self.edges[start:stop]
        first_steps = firsts.nonzero()[0]
        weights = unit_weights(stop - start)
        linked = weights.copy() if len(first_steps) else weights
        linked[first_steps] = 0.0
        lasts = self.edges[start + 1 : stop + 1]
        return Segment(number, slice(start, stop), firsts, lasts, first_steps, weights, linked)
