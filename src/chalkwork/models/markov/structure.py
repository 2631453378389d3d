"""Which states reach which: communicating classes, and their periods.

A set of states is the bits of one integer, so a search takes a step for each state, and not for each move.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass
class Class:
    members: np.ndarray
    is_closed: bool
    possible: np.ndarray  # the whole chain's moves

    @cached_property
    def exit(self) -> tuple[int, int] | None:
        """One move that leaves the class."""
        moves = self.possible[self.members]
        moves[:, self.members] = False
        row, target = divmod(int(moves.argmax()), len(self.possible))
        return None if self.is_closed else (int(self.members[row]), target)

    @cached_property
    def returns(self) -> list[int]:
        """Lengths of walks from the first member back to itself: enough to fix the period."""
        return _returns(self.possible, self.members)

    @cached_property
    def period(self) -> int | None:
        """None for a state that the chain never returns to."""
        stays = np.count_nonzero(self.possible.diagonal()[self.members])
        return 1 if stays else math.gcd(*self.returns) or None


def _successors(possible: np.ndarray) -> list[int]:
    packed = np.packbits(np.ascontiguousarray(possible), axis=1, bitorder="little")
    return [int.from_bytes(row, "little") for row in packed.view(f"V{packed.shape[1]}").ravel().tolist()]


def communicating_classes(table: np.ndarray) -> list[Class]:
    """In the order of their first members. Depth first, merging the groups round each cycle (Purdom)."""
    if np.count_nonzero(possible := table > 0) == table.size:
        return [Class(np.arange(len(table)), True, possible)]
    successors, unseen = _successors(possible), (1 << len(table)) - 1
    # The latest group and where it leads; the groups on the path to it, and all their states.
    group, onward, path, earlier = 0, unseen, list[tuple[int, int]](), 0
    found = []
    while path or unseen:
        if fresh := onward & unseen:
            path.append((group, onward))
            earlier |= group
            group, onward = 1 << (state := fresh.bit_length() - 1), successors[state]
            unseen ^= group
            continue
        before, further = path.pop()
        if onward & earlier:
            group, onward = group | before, onward | further
        else:
            found.append(Class(_members(group), not onward & ~group, possible))
            group, onward = before, further
        earlier ^= before
    return sorted(found, key=lambda group: group.members[0])


def _members(group: int) -> np.ndarray:
    packed = np.frombuffer(group.to_bytes(group.bit_length() // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, bitorder="little").nonzero()[0]


def distances(possible: np.ndarray, starts: list[int]) -> np.ndarray:
    """The fewest moves to each state from any of ``starts``, or -1."""
    # The search sets out from one more state, which leads to the starts.
    k, successors = len(possible), [*_successors(possible), sum(1 << state for state in starts)]
    found, pending, unseen = [-1] * (k + 1), [k], (1 << k) - 1
    for state in pending:
        while fresh := successors[state] & unseen:
            pending.append(target := fresh.bit_length() - 1)
            found[target], unseen = found[state] + 1, unseen ^ 1 << target
    return np.array(found[:k])


def _returns(possible: np.ndarray, members: np.ndarray) -> list[int]:
    """The period is the gcd of the lengths of the shortest closed walks through each move."""
    if (stays := bool(possible[members[0], members[0]])) or len(members) == 1:
        return [1] * stays
    among = possible[members].take(members, axis=1)
    sources, targets = np.divmod(np.flatnonzero(among), len(members))
    out, back = distances(among, [0]), distances(among.T, [0])
    needed: list[int] = []
    for length in np.flatnonzero(np.bincount(out[sources] + 1 + back[targets])).tolist():
        if math.gcd(*needed, length) != math.gcd(*needed):
            needed.append(length)
    return needed
