"""A k-d tree that is searched for sixteen neighbouring rows at once."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from chalkwork.engine.lanes import WIDTH, aligned, empty
from chalkwork.engine.parallel import interruptible, parallel_map, thread_count
from chalkwork.models.cluster.neighbours.kernels import END, FIRST, building, linking, searches

_LEAVES_PER_TASK = 256
_DEPTH_IN_CACHE = 15


def packed(points: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The rows ``order`` of ``points``, as the kernels' blocks."""
    leaves, d = -(-len(order) // WIDTH), points.shape[1]
    blocks = empty(leaves * d, WIDTH).reshape(leaves, d, WIDTH)
    step = 4 * _LEAVES_PER_TASK
    parallel_map(
        lambda leaf: building.pack(points, order[leaf * WIDTH :], blocks[leaf : leaf + step]),
        range(0, leaves, step),
    )
    return blocks


def tree_order(points: np.ndarray) -> np.ndarray:
    """The rows' numbers, so arranged that each aligned run of 16, 32, 64, … rows lies in a small box."""
    depth = (len(points) - 1).bit_length()
    order, mask = np.arange(len(points), dtype=np.int64), 2**depth - 1

    def halve(bits: np.ndarray, size: int) -> None:
        keys, whole = bits.view(float), len(bits) - len(bits) % size
        building.rekey(points, keys, bits, mask, size)
        if whole:
            keys[:whole].reshape(-1, size).partition(size // 2)
        if len(keys) - whole > size // 2:
            keys[whole:].partition(size // 2)

    def runs(size: int) -> list[np.ndarray]:
        return [order[start : start + size] for start in range(0, len(order), size)]

    if depth <= _DEPTH_IN_CACHE:
        for power in range(depth, WIDTH.bit_length() - 1, -1):
            halve(order, 2**power)
        return order & mask
    for power in range(depth, _DEPTH_IN_CACHE, -1):
        parallel_map(partial(halve, size=2**power), runs(2**power))
    order &= mask
    return np.concatenate(
        parallel_map(lambda rows: rows[tree_order(points.take(rows, axis=0))], runs(2**_DEPTH_IN_CACHE))
    )


class Tree:
    """The methods take and give rows by their place in ``order``. ``points`` are C-ordered doubles."""

    def __init__(self, points: np.ndarray) -> None:
        self.order = tree_order(points)
        blocks = packed(points, self.order)
        self._leaves, self._nodes = len(blocks), np.zeros((2 * len(blocks) - 1, 4), dtype=np.intp)
        boxes = np.empty((len(self._nodes), 2, points.shape[1]))
        building.enclose(blocks, self._nodes, boxes)
        self._arrays = blocks, self._nodes, boxes, len(points)

    def _scratch(self, spare: int = 1) -> searches.Scratch:
        return (aligned if self._leaves > 64 else empty)(WIDTH + spare, WIDTH), np.empty(64, dtype=np.intp)

    def _search(self, kernel: Callable[..., None], n: int, *arguments: Any, spare: int = 1) -> np.ndarray:
        leaves = -(-n // WIDTH)
        found, step = np.empty(leaves * WIDTH), min(max(leaves // 16, 32), _LEAVES_PER_TASK)

        def one(first: int) -> None:
            kernel(self._arrays, *arguments, found, first, min(first + step, leaves), self._scratch(spare))

        parallel_map(one, range(0, leaves, step))
        return found[:n]

    def counts(self, reach: float, enough: int) -> np.ndarray:
        """How many rows lie within ``reach`` of each, itself included; exact only below ``enough``."""
        return self._search(searches.count, len(self.order), _beyond(reach), enough)

    def kth_distances(self, k: int) -> np.ndarray:
        return np.sqrt(self._search(searches.kth_nearest, len(self.order), spare=k))

    def nearest(self, labels: np.ndarray, points: np.ndarray, rows: np.ndarray, reach: float) -> np.ndarray:
        """For those ``rows`` of ``points``, the label of the nearest labelled row within ``reach``, or -1.

        A tie goes to the lower label. It is quick if ``rows`` follows some tree's order.
        """
        if not len(rows):
            return rows
        marks, least = np.full(self._leaves * WIDTH, np.inf), np.empty(len(self._nodes))
        np.copyto(marks[: len(labels)], labels, where=labels >= 0)
        searches.least_in_nodes(self._nodes, marks, least)
        found = self._search(searches.nearest, len(rows), marks, least, packed(points, rows), reach * reach)
        return np.where(found < np.inf, found, -1).astype(np.intp)

    def components(self, members: np.ndarray, reach: float) -> np.ndarray:
        """For each of the ``members``, the first to which a chain of steps within ``reach`` joins it."""
        parents, known = np.full(self._leaves * WIDTH, -1), np.full(len(self._nodes), linking.MIXED)
        parents[members] = members
        linking.link_small(self._arrays, _beyond(reach), parents, known)
        firsts, ends = self._nodes[:, FIRST], self._nodes[:, END]
        branches = np.flatnonzero(
            (firsts % _LEAVES_PER_TASK == 0) & (ends == np.minimum(firsts + _LEAVES_PER_TASK, self._leaves))
        ).tolist()

        def link(branch: int, within: bool, parents: np.ndarray, known: np.ndarray) -> None:
            first, end = firsts[branch], ends[branch]
            span = (branch, end) if within else (0, first)
            linking.link(self._arrays, _beyond(reach), parents, known, *span, first, end, self._scratch())

        def between(_thread: int) -> np.ndarray:
            own = parents.copy(), known.copy()
            for branch in interruptible(waiting):
                link(branch, False, *own)
            return own[0]

        # Within a branch no two threads touch the same row. Between branches each needs its own copy.
        parallel_map(lambda branch: link(branch, True, parents, known), branches)
        waiting = iter(branches[1:])
        for others in parallel_map(between, range(min(thread_count(), len(branches), 8))):
            linking.absorb(parents, others)
        return parents[members]


def _beyond(reach: float) -> float:
    """The least squared distance that is out of reach."""
    return math.nextafter(reach * reach, math.inf)
