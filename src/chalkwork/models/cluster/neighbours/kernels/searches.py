"""Searches of a tree of ``n`` rows, for the leaves ``first`` to ``last`` of the queries."""

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, Lanes, entry, larger, load, spread, store, where
from chalkwork.models.cluster.neighbours.kernels import FIRST, RIGHT
from chalkwork.models.cluster.neighbours.kernels.distances import _any, _descend, _to_box, _to_leaf

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # blocks, nodes, boxes and n
Scratch = tuple[np.ndarray, np.ndarray]  # a tile and a stack


@kernel
def _next_leaf(tree: Arrays, q: int, reach: Lanes, scratch: Scratch, top: int) -> tuple[int, int]:
    """Search on to a leaf within ``reach``, and fill the tile. Gives its rows, 0 at the end, and the top."""
    (blocks, nodes, boxes, n), (tile, stack) = tree, scratch
    while top:
        top -= 1
        node = stack[top]
        if not _any(_to_box(blocks, q, boxes, node) < reach):
            continue
        if not nodes[node, RIGHT]:
            _to_leaf(blocks, q, blocks, nodes[node, FIRST], tile)
            return min(WIDTH, n - nodes[node, FIRST] * WIDTH), top
        top = _descend(blocks, q, nodes, boxes, node, stack, top)
    return 0, 0


@kernel
def count(
    tree: Arrays, beyond: float, enough: int, counts: np.ndarray, first: int, last: int, scratch: Scratch
) -> None:
    """How many rows lie nearer to each than ``beyond``. The count may stop once it reaches ``enough``."""
    tile, stack = scratch
    for q in range(first, last):
        found, stack[0], top = spread(0.0), 0, 1
        while top and _any(found < enough):
            size, top = _next_leaf(tree, q, where(found < enough, beyond, 0.0), scratch, top)
            for j in range(size):
                found += where(load(tile, j, 0) < beyond, 1.0, 0.0)
        store(counts, q * WIDTH, found)


@kernel
def kth_nearest(tree: Arrays, found: np.ndarray, first: int, last: int, scratch: Scratch) -> None:
    """Each row's distance to its kth nearest, itself included, where the tile has k rows to spare."""
    tile, stack = scratch
    kth = len(tile) - 1
    for q in range(first, last):
        for place in range(WIDTH, kth + 1):
            store(tile, place, 0, spread(np.inf))
        stack[0], top = 0, 1
        while top:
            size, top = _next_leaf(tree, q, load(tile, kth, 0), scratch, top)
            for j in range(size):
                new = load(tile, j, 0)
                if _any(new < load(tile, kth, 0)):
                    for place in range(WIDTH, kth + 1):  # An insertion into each lane's sorted list.
                        old = load(tile, place, 0)
                        store(tile, place, 0, where(new < old, new, old))
                        new = larger(new, old)
        store(found, q * WIDTH, load(tile, kth, 0))


@kernel
def least_in_nodes(nodes: np.ndarray, labels: np.ndarray, least: np.ndarray) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        if nodes[node, RIGHT]:
            least[node] = min(least[node + 1], least[nodes[node, RIGHT]])
        else:
            least[node] = np.inf
            for j in range(WIDTH):
                least[node] = min(least[node], labels[nodes[node, FIRST] * WIDTH + j])


@kernel
def _better(distance: Lanes, label: float, best: Lanes, best_label: Lanes) -> Lanes:
    return where(distance == best, label - best_label, distance - best) < 0.0


@kernel
def nearest(
    tree: Arrays,
    labels: np.ndarray,
    least: np.ndarray,
    queries: np.ndarray,
    reach: float,
    found: np.ndarray,
    first: int,
    last: int,
    scratch: Scratch,
) -> None:
    """The label of the nearest row within ``reach``, and in a tie the least. Infinity is no label."""
    (blocks, nodes, boxes, _n), (tile, stack) = tree, scratch
    for q in range(first, last):
        best, label, stack[0], top = spread(reach), spread(np.inf), 0, 1
        while top:
            top -= 1
            node = stack[top]
            if least[node] == np.inf or not _any(
                _better(_to_box(queries, q, boxes, node), least[node], best, label)
            ):
                continue
            if nodes[node, RIGHT]:
                top = _descend(queries, q, nodes, boxes, node, stack, top)
                continue
            leaf = nodes[node, FIRST]
            _to_leaf(queries, q, blocks, leaf, tile)
            for j in range(WIDTH):
                row = leaf * WIDTH + j
                if labels[row] < np.inf:
                    wins = _better(load(tile, j, 0), labels[row], best, label)
                    best, label = where(wins, load(tile, j, 0), best), where(wins, entry(labels, row), label)
        store(found, q * WIDTH, label)
