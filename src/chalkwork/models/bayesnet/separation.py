"""d-separation: whether any path between two sets of variables is open, and the shortest few paths."""

import heapq
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.bayesnet.network import Graph

_MOST_PATHS = 10
_MOST_SEARCHED = 20_000


class Path(NamedTuple):
    variables: list[int]
    colliders: list[int]  # where two arrows meet head to head
    blockers: list[int]


class Separation:
    def __init__(self, graph: Graph, a: Sequence[int], b: Sequence[int], given: Sequence[int]) -> None:
        self._given, self._ends = set(given), set(b)
        if shared := self._ends.intersection(a) | self._given.intersection([*a, *b]):
            raise InputError(
                _(
                    "“{variable}” is named twice: the two sides and what is given must not overlap.",
                    variable=graph.names[min(shared)],
                )
            )
        if not a or not b:
            raise InputError(_("Name at least one variable."))
        self.graph, self.a, self.b, self.given = graph, a, b, given
        # A walk may go down from a collider to what is given, and come back. A path needs the ancestors.
        self.is_open = bool(self._open_walk(self._given))

    @cached_property
    def _revealed(self) -> set[int]:
        """The colliders that let a path through."""
        return self.graph.with_ancestors(self.given)

    @cached_property
    def open_path(self) -> Path | None:
        return self._judged(self._open_walk(self._revealed)) if self.is_open else None

    def _blocks(self, v: int, collides: bool) -> bool:
        return v not in self._revealed if collides else v in self._given

    def _neighbours(self, v: int) -> list[int]:
        return [*self.graph.parents[v], *self.graph.children[v]]

    def _judged(self, variables: list[int]) -> Path:
        triples = zip(variables, variables[1:], variables[2:], strict=False)
        collides = {v: {before, after} <= set(self.graph.parents[v]) for before, v, after in triples}
        return Path(
            variables,
            [v for v in collides if collides[v]],
            [v for v in collides if self._blocks(v, collides[v])],
        )

    def _open_walk(self, turning: set[int]) -> list[int]:
        """The shortest walk that meets arrows head to head only at ``turning``, or an empty one.

        Breadth first, so in linear time. A variable that an arrow led into is ~v.
        """
        parents, children, given, ends = self.graph.parents, self.graph.children, self._given, self._ends
        came_from: dict[int, int | None] = dict.fromkeys(self.a)
        pending = list(came_from)
        for here in pending:
            if (v := ~here if here < 0 else here) in ends:
                trail = [here]
                while (before := came_from[trail[-1]]) is not None:
                    trail.append(before)
                return [max(u, ~u) for u in reversed(trail)]
            for u in parents[v] if (v in turning if here < 0 else v not in given) else ():
                if u not in came_from:
                    came_from[u] = here
                    pending.append(u)
            for u in () if v in given else children[v]:
                if ~u not in came_from:
                    came_from[~u] = here
                    pending.append(~u)
        return []

    def paths(self) -> tuple[list[Path], bool]:
        """The shortest paths, with an open one if there is any, and whether those are all."""
        distance, reached, starts = dict.fromkeys(self.b, 0), list(self.b), set(self.a)
        for v in reached:
            for u in () if v in starts else self._neighbours(v):
                if u not in distance:
                    distance[u] = distance[v] + 1
                    reached.append(u)
        tickets, found = count(0, -1), list[Path]()
        heap: list[tuple[int, int, tuple[int, ...]]]
        heap = sorted((distance[v], next(tickets), (v,)) for v in self.a if v in distance)
        searched = 0
        while heap and len(found) < _MOST_PATHS and searched < _MOST_SEARCHED:
            trail = heapq.heappop(heap)[2]
            searched += 1
            if trail[-1] in self._ends:
                found.append(self._judged(list(trail)))
                continue
            for u in self._neighbours(trail[-1]):
                if (
                    u in distance
                    and u not in trail
                    and u not in starts
                    and (u in self._ends or len(self.graph.parents[u]) + len(self.graph.children[u]) > 1)
                ):
                    searched += len(trail) // 1000
                    heapq.heappush(heap, (len(trail) + distance[u], next(tickets), (*trail, u)))
        if self.open_path and all(path.blockers for path in found):
            found.append(self.open_path)
        return found, not heap

    def witness(self, collider: int) -> int:
        """The nearest given variable at or below an open collider."""
        pending, seen = [collider], {collider}
        for v in pending:
            if v in self._given:
                break
            pending += [u for u in self.graph.children[v] if u not in seen]
            seen.update(self.graph.children[v])
        return v
