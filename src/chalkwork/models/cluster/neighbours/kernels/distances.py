"""From the rows of one leaf to those of another, or to a box. Taken as differences, these keep their digits
far from the origin."""

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, Lanes, entry, larger, load, spread, store, total, where
from chalkwork.models.cluster.neighbours.kernels import AXIS, RIGHT

# Up to this many columns scikit-learn adds up rounded squares. Doing the same, with no fused multiply-add,
# puts a pair whose distance is eps to within rounding on the same side of it.
_PLAIN_COLUMNS = 15


@kernel
def _square(gap: Lanes, plain: bool) -> Lanes:
    return larger(gap * gap, 0.0) if plain else gap * gap


@kernel
def _fill(queries: np.ndarray, q: int, blocks: np.ndarray, leaf: int, tile: np.ndarray, plain: bool) -> None:
    for j in range(0, WIDTH, 4):
        s0, s1, s2, s3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
        for a in range(blocks.shape[1]):
            x = load(queries, q, a, 0)
            s0 += _square(x - entry(blocks, leaf, a, j), plain)
            s1 += _square(x - entry(blocks, leaf, a, j + 1), plain)
            s2 += _square(x - entry(blocks, leaf, a, j + 2), plain)
            s3 += _square(x - entry(blocks, leaf, a, j + 3), plain)
        for i, squares in enumerate((s0, s1, s2, s3)):
            store(tile, j + i, 0, squares)


@kernel
def _to_leaf(queries: np.ndarray, q: int, blocks: np.ndarray, leaf: int, tile: np.ndarray) -> None:
    """Row j of ``tile`` gets the distances to row j of the leaf."""
    if blocks.shape[1] <= _PLAIN_COLUMNS:
        _fill(queries, q, blocks, leaf, tile, True)
    else:
        _fill(queries, q, blocks, leaf, tile, False)


@kernel
def _to_box(queries: np.ndarray, q: int, boxes: np.ndarray, node: int) -> Lanes:
    """Rounded just as `_to_leaf` is, so it never exceeds the distance to a row in the box."""
    squares, d = spread(0.0), boxes.shape[2]
    for a in range(d):
        x = load(queries, q, a, 0)
        gap = larger(larger(entry(boxes, node, 0, a) - x, x - entry(boxes, node, 1, a)), 0.0)
        squares = squares + _square(gap, True) if d <= _PLAIN_COLUMNS else squares + _square(gap, False)
    return squares


@kernel
def _any(mask: Lanes) -> bool:
    return total(where(mask, 1.0, 0.0)) > 0


@kernel
def _descend(
    queries: np.ndarray, q: int, nodes: np.ndarray, boxes: np.ndarray, node: int, stack: np.ndarray, top: int
) -> int:
    """Stack the node's children, the nearer on top. Returns the new height."""
    left, right, axis = node + 1, nodes[node, RIGHT], nodes[node, AXIS]
    beyond = queries[q, axis, WIDTH // 2] > boxes[left, 1, axis]
    stack[top], stack[top + 1] = (left, right) if beyond else (right, left)
    return top + 2
