"""Choosing the order of elimination, and its cost, before any arithmetic is done.

A plan is a list of products. Each multiplies two factors, and may sum one variable out of the result.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chalkwork.errors import LimitError
from chalkwork.language import _
from chalkwork.models.bayesnet.assembly import LONGEST_SCOPE, assemble
from chalkwork.models.bayesnet.kernels import RUN
from chalkwork.models.bayesnet.network import Graph

MOST_CELLS = 2**27  # in all of a plan's factors: 1 GiB, and as much again for the sweep back
MOST_WORK = 10**12  # multiplications in one call
_MOST_NEIGHBOURS = 32  # Beyond this no table fits, so a hub is not even scored.
_WORTH_ANOTHER_ORDER = 10**7
_MOST_PLANS = 64


class Elimination(NamedTuple):
    variable: int
    inputs: list[int]
    output: int


class Plan:
    """Factor 0 is 1, the next are the tables of ``variables``, and the last is the evidence's probability.

    ``turns`` is the order, then -1, then ``kept``. The order may name variables that no table here mentions.
    """

    def __init__(
        self,
        graph: Graph,
        variables: list[int],
        fixed: Collection[int],
        turns: np.ndarray,
        kept: Sequence[int] = (),
    ) -> None:
        self.variables, self.turns, self._middle = variables, turns, len(turns) - len(kept) - 1
        room = 2 * len(variables) + len(turns) + 4
        products, places, starts, scopes, homes = (
            np.empty(room * each, np.intp) for each in (3, 1, 1, LONGEST_SCOPE, 1)
        )
        given = np.array(variables, np.intp), _free(graph, fixed, kept)
        scratch = np.zeros((4, max(room, len(graph) + 2)), np.intp)
        count, self.joint, entries, self.work = assemble(
            graph.arrays,
            (*given, products, places, starts, scopes),
            turns,
            self._middle,
            MOST_CELLS,
            scratch,
            homes,
        )
        if entries > MOST_CELLS:
            raise too_large(entries)
        self.size, self._homes = int(entries), homes[1:count]
        self.places = places[: count + 1]  # where each factor starts in memory
        products = products[: 3 * (count - len(variables) - 1)]
        self.arrays = (*given, products, self.places, starts[: count + 1], scopes[: starts[count]].copy())

    @cached_property
    def scopes(self) -> list[tuple[int, ...]]:
        starts, members = (array.tolist() for array in self.arrays[4:])
        return [tuple(members[start:end]) for start, end in pairwise(starts)]

    @cached_property
    def longest(self) -> int:
        """The most offsets that a sweep lists at once."""
        cells = self.places[1:] - self.places[:-1]
        return int(max(cells[: len(self.variables) + 1].max(), cells.max() // RUN))

    @cached_property
    def _buckets(self) -> dict[int, list[int]]:
        buckets = defaultdict(list)
        for factor, turn in enumerate(self._homes.tolist(), 1):
            buckets[turn].append(factor)
        return buckets

    @cached_property
    def eliminations(self) -> list[Elimination]:
        summed = enumerate(self.arrays[2][2::3].tolist(), len(self.variables) + 1)
        outputs = {v: factor for factor, v in summed}
        order = enumerate(self.turns[: self._middle].tolist())
        return [Elimination(v, self._buckets[turn], outputs[v]) for turn, v in order if v in outputs]

    @property
    def remaining(self) -> list[int]:
        """The factors that no elimination took. Their product is the factor ``joint``."""
        return self._buckets[self._middle]


def too_large(cells: float) -> LimitError:
    return LimitError(
        _(
            "An exact answer needs tables of at least {count} entries, and the limit is {most}. Ask about "
            "fewer variables, or estimate it by likelihood weighting: likelihood_weighting(evidence), or "
            "--method weighting.",
            count=f"{cells:.3g}",
            most=f"{MOST_CELLS:.3g}",
        )
    )


def check_work(work: float) -> None:
    if work > MOST_WORK:
        raise LimitError(
            _(
                "An exact answer needs about {count} multiplications, and the limit is {most}. Pass fewer "
                "rows at a time, or use likelihood weighting.",
                count=f"{work:.3g}",
                most=f"{MOST_WORK:.3g}",
            )
        )


def planned(graph: Graph, variables: Iterable[int], fixed: Iterable[int], kept: Sequence[int] = ()) -> Plan:
    """Multiply the tables of ``variables``, sliced at the ``fixed`` ones, and sum out all but ``kept``."""
    key = (frozenset(variables), frozenset(fixed), tuple(kept))
    if (plan := graph.plans.get(key)) is None:
        if len(graph.plans) >= _MOST_PLANS:
            graph.plans.clear()
        plan = graph.plans[key] = _plan(graph, sorted(key[0]), key[1], kept, MOST_CELLS)
    return plan


def for_any_evidence(graph: Graph) -> Plan | None:
    """One plan for the whole network, unless it would be large."""
    if "whole" not in graph.plans:
        try:
            graph.plans["whole"] = _plan(
                graph, list(range(len(graph))), (), (), min(4000 * len(graph), MOST_CELLS)
            )
        except LimitError:
            graph.plans["whole"] = None
    return graph.plans.get("whole")


def _order(
    sizes: list[int], scopes: list[tuple[int, ...]], kept: Sequence[int], most: int, by_fill: bool
) -> tuple[int, list[int]]:
    """The cells that a greedy order makes, and the order, which stops once they pass ``most``.

    Next comes the variable that joins the fewest strangers or, without ``by_fill``, has the least table.
    """
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for v in scope:
            neighbours.setdefault(v, set()).update(scope)
    size_of = sizes.__getitem__

    def score(v: int) -> tuple[float, int, int]:
        near = neighbours[v]
        if len(near) > _MOST_NEIGHBOURS:
            return math.inf, len(near), v
        strangers = sum([len(near - neighbours[u]) for u in near]) if by_fill and len(near) > 2 else 0
        return strangers, math.prod(map(size_of, near)), v

    scores = {v: score(v) for v in neighbours.keys() - kept}
    heap, order, cells = sorted(scores.values()), [], 0
    while scores:
        best = heapq.heappop(heap)
        if scores.get(v := best[2]) != best:
            continue
        del scores[v]
        order.append(v)
        near = neighbours.pop(v)
        near.remove(v)
        if (cells := cells + min(math.prod(map(size_of, near)), 10**300)) > most:
            break
        # A variable beside two that are now joined has one pair of strangers fewer, and needs no recount.
        beside: list[int] = []
        for u in near:
            around = neighbours[u]
            around.remove(v)
            for joined in near - around if by_fill else ():
                beside += (around & neighbours[joined]) - near
            around |= near
        changes = {u: score(u) for u in near if u in scores}
        for u, count in Counter(beside).items() if beside else ():
            if u in scores:
                changes[u] = (scores[u][0] - count, *scores[u][1:])
        for u, new in changes.items():
            if new != scores[u]:
                scores[u] = new
                heapq.heappush(heap, new)
    return cells, order


def _plan(graph: Graph, variables: list[int], fixed: Collection[int], kept: Sequence[int], most: int) -> Plan:
    sizes, free = graph.sizes, _free(graph, fixed, kept).tolist()
    scopes = [tuple([u for u in graph.families[v] if free[u]]) for v in variables]
    cost, order = _order(sizes, scopes, kept, most, by_fill=True)
    if cost > _WORTH_ANOTHER_ORDER:
        cost, order = min((cost, order), _order(sizes, scopes, kept, most, by_fill=False))
    if cost > most:
        raise too_large(cost)
    return Plan(graph, variables, fixed, np.array([*order, -1, *kept], np.intp), kept)


def _free(graph: Graph, fixed: Collection[int], kept: Sequence[int]) -> np.ndarray:
    free = graph.arrays[0] > 1
    free[np.fromiter(fixed, np.intp)] = False
    for v in kept:
        free[v] = True
    return free
