"""Joining rows that lie within reach of each other, by union-find. A row whose parent is -1 takes no part."""

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, Lanes, larger, load, spread, store, where
from chalkwork.models.cluster.neighbours.kernels import END, FIRST, RIGHT
from chalkwork.models.cluster.neighbours.kernels.distances import _any, _descend, _to_box, _to_leaf
from chalkwork.models.cluster.neighbours.kernels.searches import Arrays, Scratch

# What is known of a node. Otherwise it is the number of a row to which all of the node's rows are joined.
EMPTY, MIXED = -1, -2


@kernel
def _root(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def _together(parents: np.ndarray, one: int, other: int) -> int:
    """What is known of two nodes, or rows, taken as one."""
    if one == EMPTY or other == EMPTY:
        return other if one == EMPTY else one
    return one if min(one, other) >= 0 and _root(parents, one) == _root(parents, other) else MIXED


@kernel
def _apart(roots: Lanes, root: int, beyond: float) -> Lanes:
    """The reach of the lanes that take part and are not yet joined to ``root``, and 0 for the others."""
    return where(roots == root, 0.0, where(roots < 0.0, 0.0, beyond))


@kernel
def _join(parents: np.ndarray, roots: Lanes, row: int, beyond: float, tile: np.ndarray) -> Lanes:
    """Join ``row`` to the lanes that reach it. Returns their new roots."""
    root = _root(parents, row)
    reached = load(tile, row % WIDTH, 0) < _apart(roots, root, beyond)
    if not _any(reached):
        return roots
    store(tile, WIDTH, 0, where(reached, roots, root))
    least = root
    for lane in range(WIDTH):
        least = min(least, int(tile[WIDTH, lane]))
    parents[root], roots = least, where(roots == root, least, roots)
    for lane in range(WIDTH):
        parents[int(tile[WIDTH, lane])] = least
        roots = where(roots == tile[WIDTH, lane], least, roots)
    return roots


@kernel
def link_small(tree: Arrays, beyond: float, parents: np.ndarray, known: np.ndarray) -> None:
    """Join the rows of each node whose whole box is within reach."""
    (_blocks, nodes, boxes, _n), node = tree, 0
    while node < len(nodes):
        diagonal, root, size = 0.0, EMPTY, 1
        for a in range(boxes.shape[2]):
            diagonal += (boxes[node, 1, a] - boxes[node, 0, a]) ** 2
        if diagonal * (1 + 1e-9) < beyond:
            for row in range(nodes[node, FIRST] * WIDTH, nodes[node, END] * WIDTH):
                if parents[row] >= 0:
                    root = row if root == EMPTY else root
                    parents[row] = root
            size = 2 * (nodes[node, END] - nodes[node, FIRST]) - 1
            for inner in range(node, node + size):
                known[inner] = root
        node += size


@kernel
def link(
    tree: Arrays,
    beyond: float,
    parents: np.ndarray,
    known: np.ndarray,
    start: int,
    before: int,
    first: int,
    last: int,
    scratch: Scratch,
) -> None:
    """Join each leaf's rows to those under the node ``start``, in leaves up to itself and before ``before``.

    A node whose rows have all been joined is passed over whole, so a large reach costs no more than a small.
    """
    (blocks, nodes, boxes, _n), (tile, stack) = tree, scratch
    for q in range(first, last):
        for lane in range(WIDTH):
            row = q * WIDTH + lane
            tile[WIDTH, lane] = -1 if parents[row] < 0 else _root(parents, row)
        roots, stack[0], top = load(tile, WIDTH, 0), start, 1
        while top:
            top -= 1
            node = stack[top]
            leaf, right = nodes[node, FIRST], nodes[node, RIGHT]
            if right and known[node] == MIXED:
                known[node] = _together(parents, known[node + 1], known[right])
            if known[node] == EMPTY or leaf >= min(q + 1, before):
                continue
            reach = _apart(roots, MIXED if known[node] == MIXED else _root(parents, known[node]), beyond)
            if not _any(_to_box(blocks, q, boxes, node) < reach):
                continue
            if right:
                top = _descend(blocks, q, nodes, boxes, node, stack, top)
                continue
            _to_leaf(blocks, q, blocks, leaf, tile)
            slack = spread(0.0)
            for j in range(WIDTH):
                slack = larger(reach - load(tile, j, 0), slack)
            if leaf == q or _any(slack > 0.0):
                state = EMPTY
                for row in range(leaf * WIDTH, (leaf + 1) * WIDTH):
                    if parents[row] >= 0:
                        roots = _join(parents, roots, row, beyond, tile)
                for row in range(leaf * WIDTH, (leaf + 1) * WIDTH):
                    state = _together(parents, state, parents[row])
                known[node] = state


@kernel
def absorb(parents: np.ndarray, others: np.ndarray) -> None:
    """Add the joins in ``others``, and point each row straight at its root."""
    for row in range(len(parents)):
        if parents[row] >= 0:
            one, other = _root(parents, row), _root(parents, others[row])
            parents[max(one, other)] = min(one, other)
    for row in range(len(parents)):  # A parent never comes after its child.
        if parents[row] >= 0:
            parents[row] = parents[parents[row]]
