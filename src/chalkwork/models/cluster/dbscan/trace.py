"""The clusters' growth, wave by wave, which the fit has no need to follow."""

import numpy as np

from chalkwork.models.cluster.neighbours.points import leftmost
from chalkwork.models.cluster.neighbours.tree import Tree, tree_order

_MOST_WORK = 3 * 10**7  # rows times waves


def waves(cores: np.ndarray, labels: np.ndarray, eps: float) -> np.ndarray:
    """How many steps of eps lead to each core point from its cluster's first. Late waves count as one."""
    last = min(_MOST_WORK // cores.size + 2, 1000)
    found, waiting = np.full(len(cores), last), tree_order(cores)
    front = leftmost(np.require(cores, float, ["C", "W"]), labels)
    for wave in range(last):
        found[front] = wave
        if not len(waiting := waiting[found[waiting] == last]) or not len(front):
            break
        front = waiting[Tree(cores[front]).nearest(np.zeros(len(front)), cores, waiting, eps) == 0]
    return found
