"""Which states reach which: communicating classes, and their periods."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra


@dataclass
class Class:
    members: np.ndarray
    exit: tuple[int, int] | None  # one move that leaves the class
    possible: np.ndarray  # the whole chain's moves

    @property
    def is_closed(self) -> bool:
        return self.exit is None

    @cached_property
    def returns(self) -> list[int]:
        """Lengths of walks from the first member back to itself: enough to fix the period."""
        return _returns(self.possible, self.members)

    @cached_property
    def period(self) -> int | None:
        """None for a state that the chain never returns to."""
        return 1 if self.possible.diagonal()[self.members].any() else math.gcd(*self.returns) or None


def communicating_classes(table: np.ndarray) -> list[Class]:
    """In the order of their first members."""
    if (possible := table > 0).all():
        return [Class(np.arange(len(table)), None, possible)]
    graph, sources, targets = _graph(possible)
    count, labels = connected_components(graph, connection="strong")
    leaving = np.flatnonzero(labels[sources] != labels[targets]) if count > 1 else sources[:0]
    first_exit = np.full(count, len(sources))
    np.minimum.at(first_exit, labels[sources[leaving]], leaving)
    classes = []
    for label in dict.fromkeys(labels.tolist()):
        members, move = np.flatnonzero(labels == label), first_exit[label]
        exit = (int(sources[move]), int(targets[move])) if move < len(sources) else None
        classes.append(Class(members, exit, possible))
    return classes


def _graph(possible: np.ndarray) -> tuple[csr_array, np.ndarray, np.ndarray]:
    """The moves, and the two ends of each. SciPy's own reading of a dense matrix takes far longer."""
    k, cells = len(possible), np.flatnonzero(possible)
    targets = cells - (sources := cells // k) * k
    graph = csr_array((np.ones(len(cells)), targets, sources.searchsorted(np.arange(k + 1))), (k, k))
    return graph, sources, targets


def _returns(possible: np.ndarray, members: np.ndarray) -> list[int]:
    """The period is the gcd of the lengths of the shortest closed walks through each move."""
    if (stays := bool(possible[members[0], members[0]])) or len(members) == 1:
        return [1] * stays
    graph, sources, targets = _graph(possible[members].take(members, axis=1))
    out, back = (dijkstra(way, indices=0).astype(int) for way in (graph, graph.T))
    needed: list[int] = []
    for length in np.flatnonzero(np.bincount(out[sources] + 1 + back[targets])).tolist():
        if math.gcd(*needed, length) != math.gcd(*needed):
            needed.append(length)
    return needed
