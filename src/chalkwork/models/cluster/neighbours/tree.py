"""A k-d tree that is searched for sixteen neighbouring rows at once."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from chalkwork.engine.lanes import WIDTH, aligned, empty
from chalkwork.engine.parallel import interruptible, parallel_map, thread_count
from chalkwork.models.cluster.neighbours.kernels import END, FIRST, RIGHT, building, linking, searches

_LEAVES_PER_TASK = 256
_DEPTH_IN_CACHE = 15


def _blocks(n: int, d: int) -> np.ndarray:
    leaves = -(-n // WIDTH)
    return empty(leaves * d, WIDTH).reshape(leaves, d, WIDTH)


def packed(points: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The rows ``order`` of ``points``, as the kernels' blocks."""
    building.pack(points, order, blocks := _blocks(len(order), points.shape[1]))
    return blocks


def tree_order(points: np.ndarray, blocks: np.ndarray | None = None) -> np.ndarray:
    """The rows' numbers, so arranged that each aligned run of 16, 32, 64, … rows lies in a small box.

    Any ``blocks`` are packed in that order, while the rows are still in the cache.
    """
    depth = (len(points) - 1).bit_length()
    order, mask = np.arange(len(points), dtype=np.int64), 2**depth - 1

    def halve(bits: np.ndarray, size: int) -> None:
        keys, whole = bits.view(float), len(bits) - len(bits) % size
        building.rekey(points, keys, bits, mask, size)
        if whole:
            keys[:whole].reshape(-1, size).partition(size // 2)
        if len(keys) - whole > size // 2:
            keys[whole:].partition(size // 2)

    def finish(start: int) -> None:
        rows, leaves = order[start:][: 2**_DEPTH_IN_CACHE], 2**_DEPTH_IN_CACHE // WIDTH
        rows &= mask
        own = None if blocks is None else blocks[start // WIDTH :][:leaves]
        rows[:] = rows[tree_order(points.take(rows, axis=0), own)]

    if depth > _DEPTH_IN_CACHE:
        for size in (2**power for power in range(depth, _DEPTH_IN_CACHE, -1)):
            parallel_map(partial(halve, size=size), np.split(order, range(size, len(order), size)))
        parallel_map(finish, range(0, len(order), 2**_DEPTH_IN_CACHE))
        return order
    for power in range(depth, WIDTH.bit_length() - 1, -1):
        halve(order, 2**power)
    order &= mask
    if blocks is not None:
        building.pack(points, order, blocks)
    return order


class Tree:
    """The methods take and give rows by their place in ``order``. ``points`` are C-ordered doubles."""

    def __init__(self, points: np.ndarray) -> None:
        self.order = tree_order(points, blocks := _blocks(*points.shape))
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
        """Where ``members`` is true, the first to which a chain of steps within ``reach`` leads; else -1."""
        parents, known = np.arange(self._leaves * WIDTH), np.full(len(self._nodes), linking.MIXED)
        found = parents[: len(members)]
        found[~members] = parents[len(members) :] = -1
        linking.link_small(self._arrays, _beyond(reach), parents, known)
        branches = list(self._branches(0))

        def link(branch: int, within: bool, parents: np.ndarray, known: np.ndarray) -> None:
            first, end = self._nodes[branch, FIRST], self._nodes[branch, END]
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
        for others in parallel_map(between, range(min(thread_count(), 8))) if branches[1:] else [parents]:
            linking.absorb(parents, others)
        return found

    def _branches(self, node: int) -> Iterator[int]:
        """The largest nodes that are each one task."""
        if self._nodes[node, END] - self._nodes[node, FIRST] <= _LEAVES_PER_TASK:
            yield node
        else:
            yield from self._branches(node + 1)
            yield from self._branches(int(self._nodes[node, RIGHT]))


def _beyond(reach: float) -> float:
    """The least squared distance that is out of reach."""
    return math.nextafter(reach * reach, math.inf)
