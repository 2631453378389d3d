"""d-separation: whether any path between two sets of variables is open, and the shortest few paths."""

import heapq
from collections.abc import Sequence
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
        if shared := sorted({*a} & {*b} | {*a, *b} & {*given}):
            raise InputError(
                _(
                    "“{variable}” is named twice: the two sides and what is given must not overlap.",
                    variable=graph.names[shared[0]],
                )
            )
        if not a or not b:
            raise InputError(_("Name at least one variable."))
        self.graph, self.a, self.b, self.given = graph, a, b, given
        self._given, self._ends = set(given), set(b)
        self._revealed = graph.with_ancestors(given)  # the colliders that let a path through
        self.open_path = self._shortest_open()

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

    def _shortest_open(self) -> Path | None:
        """Breadth first over pairs of a variable and whether an arrow led into it, so in linear time."""
        came_from: dict[tuple[int, bool], tuple[int, bool] | None] = {(v, False): None for v in self.a}
        pending = list(came_from)
        for here in pending:
            v, entered = here
            if v in self._ends:
                trail = [here]
                while before := came_from[trail[-1]]:
                    trail.append(before)
                return self._judged([u for u, _entered in reversed(trail)])
            for others, down in (self.graph.parents[v], False), (self.graph.children[v], True):
                for u in () if self._blocks(v, entered and not down) else others:
                    if (u, down) not in came_from:
                        came_from[u, down] = here
                        pending.append((u, down))
        return None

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
