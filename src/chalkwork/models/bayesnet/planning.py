"""Choosing the order of elimination, and its cost, before any arithmetic is done.

A plan is a list of products. Each multiplies two factors, and may sum one variable out of the result.
"""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from chalkwork.errors import LimitError
from chalkwork.language import _
from chalkwork.models.bayesnet.network import Graph, packed

MOST_CELLS = 2**27  # in all of a plan's factors: 1 GiB, and as much again for the sweep back
MOST_WORK = 10**12  # multiplications in one call
_MOST_NEIGHBOURS = 32  # Beyond this no table fits, so a hub is not even scored.
_WORTH_ANOTHER_ORDER = 10**7
_MOST_PLANS = 64
UNIT = 0  # the factor that is 1


class Elimination(NamedTuple):
    variable: int
    inputs: list[int]
    output: int


class Plan(NamedTuple):
    """Factor 0 is 1, the next are the tables of ``variables``, and the last is the evidence's probability."""

    variables: list[int]
    scopes: list[tuple[int, ...]]
    places: list[int]  # where each factor starts in memory
    eliminations: list[Elimination]
    remaining: list[int]  # the factors that no elimination took
    joint: int  # their product
    work: int
    arrays: tuple[np.ndarray, ...]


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
    sizes = graph.sizes
    free = [v not in fixed and size > 1 for v, size in enumerate(sizes)]
    for v in kept:
        free[v] = True
    scopes = [(), *(tuple([u for u in graph.families[v] if free[u]]) for v in variables)]
    cost, order = _order(sizes, scopes, kept, most, by_fill=True)
    if cost > _WORTH_ANOTHER_ORDER:
        cost, order = min((cost, order), _order(sizes, scopes, kept, most, by_fill=False))
    if cost > most:
        raise too_large(cost)

    rank_of, size_of = {v: place for place, v in enumerate([*order, *kept])}.__getitem__, sizes.__getitem__
    cells = [math.prod(map(size_of, scope)) for scope in scopes]
    products: list[int] = []

    def product(a: int, b: int, summed: int = -1) -> int:
        scope = tuple(sorted({*scopes[a], *scopes[b]} - {summed}, key=rank_of))
        products.extend((a, b, summed))
        scopes.append(scope)
        cells.append(math.prod(map(size_of, scope)))
        return len(scopes) - 1

    def multiplied(factors: list[int], summed: int) -> int:
        """Small factors first, each into a near one that covers it, so that few products are large."""
        pending = sorted(factors, key=cells.__getitem__, reverse=True)
        while len(pending) > 2:
            covered = set(scopes[small := pending.pop()]).issubset
            near = range(len(pending) - 1, max(len(pending) - 9, -1), -1)
            into = next((at for at in near if covered(scopes[pending[at]])), -1)
            pending[into] = product(small, pending[into])
        return product(pending[0], pending[1] if len(pending) > 1 else UNIT, summed)

    # Each factor waits in the bucket of its first variable to go.
    buckets: list[list[int]] = [[] for _place in range(len(order) + 1)]

    def place(factor: int) -> None:
        buckets[min([len(order), *map(rank_of, scopes[factor])])].append(factor)

    for factor in range(1, len(scopes)):
        place(factor)
    eliminations = []
    for v, bucket in zip(order, buckets, strict=False):
        eliminations.append(Elimination(v, bucket, multiplied(bucket, v)))
        place(len(scopes) - 1)
    total = joint = multiplied(buckets[-1] or [UNIT], -1)
    for v in kept:
        total = product(total, UNIT, v)

    places = [0, *accumulate(cells)]
    if places[-1] > MOST_CELLS:
        raise too_large(places[-1])
    work = places[-1] + sum(cells[output] * (sizes[v] - 1) for v, _inputs, output in eliminations)
    lists = (np.array(items, np.intp) for items in (variables, free, products, places))
    return Plan(variables, scopes, places, eliminations, buckets[-1], joint, work, (*lists, *packed(scopes)))
