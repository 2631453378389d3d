"""Which states reach which: communicating classes, and their periods."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra


class Class(NamedTuple):
    members: np.ndarray
    exit: tuple[int, int] | None  # one move that leaves the class
    returns: list[int]  # lengths of walks from the first member back to itself: enough to fix the period

    @property
    def is_closed(self) -> bool:
        return self.exit is None

    @property
    def period(self) -> int | None:
        """None for a state that the chain never returns to."""
        return math.gcd(*self.returns) or None


def communicating_classes(table: np.ndarray) -> list[Class]:
    """In the order of their first members."""
    possible = table > 0
    if possible.all():
        return [Class(np.arange(len(table)), None, [1])]
    labels = connected_components(csr_array(possible), connection="strong")[1]
    classes = []
    for first in np.sort(np.unique(labels, return_index=True)[1]):
        inside = labels == labels[first]
        members, rows = np.flatnonzero(inside), possible[inside]
        row, column = divmod(int((rows & ~inside).argmax()), len(table))
        exit = (int(members[row]), column) if rows[row, column] and not inside[column] else None
        classes.append(Class(members, exit, _returns(rows[:, members])))
    return classes


def _returns(possible: np.ndarray) -> list[int]:
    """The period is the gcd of the lengths of the shortest closed walks through each move."""
    if possible[0, 0] or len(possible) == 1:
        return [1] * bool(possible[0, 0])
    graph = csr_array(possible)
    out, back = (dijkstra(way, indices=0, unweighted=True).astype(int) for way in (graph, graph.T))
    sources, targets = graph.nonzero()
    needed: list[int] = []
    for length in np.flatnonzero(np.bincount(out[sources] + 1 + back[targets])).tolist():
        if math.gcd(*needed, length) != math.gcd(*needed):
            needed.append(length)
    return needed
