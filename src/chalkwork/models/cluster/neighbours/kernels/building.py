"""Putting rows in order: for a k-d tree whose leaves are full, and for numbering their clusters."""

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH
from chalkwork.models.cluster.neighbours.kernels import AXIS, END, FIRST, RIGHT


@kernel
def rekey(points: np.ndarray, keys: np.ndarray, bits: np.ndarray, mask: int, size: int) -> None:
    """Key each run of ``size`` rows by the column in which a few of them differ most.

    ``bits`` is the same memory as ``keys``, and under ``mask`` holds the rows' numbers, so that those move
    with the keys. The digits lost can only blur a split, as the boxes are measured afterwards.
    """
    for start in range(0, len(keys), size):
        half = min(size, len(keys) - start) // 2
        axis, most = 0, -1.0
        for a in range(points.shape[1]):
            spread = 0.0
            for i in range(start, start + half, half // 16 + 1):
                spread += abs(points[bits[i] & mask, a] - points[bits[i + half] & mask, a])
            if spread > most:
                axis, most = a, spread
        origin = points[bits[start + half] & mask, axis]
        for i in range(start, min(start + size, len(keys))):
            row = bits[i] & mask
            keys[i] = points[row, axis] - origin
            bits[i] = bits[i] & ~mask | row


@kernel
def pack(points: np.ndarray, order: np.ndarray, blocks: np.ndarray) -> None:
    """The last row is repeated to fill the last leaf."""
    for leaf in range(len(blocks)):
        for j in range(WIDTH):
            row = order[min(leaf * WIDTH + j, len(order) - 1)]
            for a in range(points.shape[1]):
                blocks[leaf, a, j] = points[row, a]


@kernel
def enclose(blocks: np.ndarray, nodes: np.ndarray, boxes: np.ndarray) -> None:
    """Fill ``nodes``, which start as zeros, and their boxes. A left child has a power of two of leaves."""
    nodes[0, END] = len(blocks)
    for node in range(len(nodes)):
        first, end, half = nodes[node, FIRST], nodes[node, END], 1
        while 2 * half < end - first:
            half *= 2
        if end - first > 1:
            nodes[node, RIGHT] = right = node + 2 * half
            nodes[node + 1, FIRST], nodes[node + 1, END] = first, first + half
            nodes[right, FIRST], nodes[right, END] = first + half, end
    for node in range(len(nodes) - 1, -1, -1):
        leaf, left, right, widest = nodes[node, FIRST], node + 1, nodes[node, RIGHT], -np.inf
        for a in range(blocks.shape[1]):
            if right:
                low, high = (
                    min(boxes[left, 0, a], boxes[right, 0, a]),
                    max(boxes[left, 1, a], boxes[right, 1, a]),
                )
                gap = boxes[right, 0, a] - boxes[left, 1, a]
                if high > low and gap > widest:
                    nodes[node, AXIS], widest = a, gap
            else:
                low = high = blocks[leaf, a, 0]
                for j in range(1, WIDTH):
                    low, high = min(low, blocks[leaf, a, j]), max(high, blocks[leaf, a, j])
            boxes[node, 0, a], boxes[node, 1, a] = low, high


@kernel
def leaders(points: np.ndarray, groups: np.ndarray, found: np.ndarray) -> None:
    """For each group from 0 up, its row that sorts first. ``found`` starts as -1."""
    for row in range(len(groups)):
        if groups[row] >= 0:
            leader, a = found[groups[row]], 0
            while leader >= 0 and a < points.shape[1] - 1 and points[row, a] == points[leader, a]:
                a += 1
            if leader < 0 or points[row, a] < points[leader, a]:
                found[groups[row]] = row
