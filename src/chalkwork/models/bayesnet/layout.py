"""A layered drawing of a graph: parents above children, with few crossings.

An arc that spans several layers gets a bend in each, which takes up room like a narrow node.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

_MOST_ABREAST = 6
_BEND = 0.13  # of a node's width
_ROUNDS = 24


class Layout(NamedTuple):
    layers: list[list[Any]]  # variables, and bends as (parent, child, layer)
    x: dict[Any, float]  # in widths of a node and its margin
    routes: dict[tuple[int, int], list[Any]]


def _levels(parents: Mapping[int, Sequence[int]]) -> dict[int, int]:
    """Each below its parents, in the first layer with room; then down to just above its children."""
    level: dict[int, int] = {}

    def has_room(layer: int) -> bool:
        return list(level.values()).count(layer) < _MOST_ABREAST

    for v in sorted(
        parents, key=lambda v: bool(parents[v]) or not any(v in above for above in parents.values())
    ):
        layer = max((level[u] + 1 for u in parents[v]), default=0)
        level[v] = next(at for at in range(layer, layer + len(parents) + 1) if has_room(at))
    for v in reversed(list(parents)):
        below = [level[child] for child in parents if v in parents[child]]
        if len(below) > len(parents[v]):
            level[v] = next(at for at in range(min(below) - 1, -1, -1) if at == level[v] or has_room(at))
    used = sorted(set(level.values()))
    return {v: used.index(at) for v, at in level.items()}


def _crossings(layers: list[list[Any]], above: Mapping[Any, list[Any]]) -> int:
    place = {item: at for layer in layers for at, item in enumerate(layer)}
    arcs = ([(place[u], place[v]) for v in layer for u in above[v]] for layer in layers)
    return sum((a - c) * (b - d) < 0 for some in arcs for (a, b), (c, d) in combinations(some, 2))


def lay_out(parents: Mapping[int, Sequence[int]]) -> Layout:
    """``parents`` lists each parent before its children."""
    level = _levels(parents)
    layers: list[list[Any]] = [
        [v for v in parents if level[v] == at] for at in range(max(level.values()) + 1)
    ]
    routes: dict[tuple[int, int], list[Any]] = {}
    for v in parents:
        for u in parents[v]:
            routes[u, v] = [u, *((u, v, at) for at in range(level[u] + 1, level[v])), v]
            for bend in routes[u, v][1:-1]:
                layers[bend[2]].append(bend)
    above: dict[Any, list[Any]] = {item: [] for layer in layers for item in layer}
    below: dict[Any, list[Any]] = {item: [] for item in above}
    for route in routes.values():
        for upper, lower in pairwise(route):
            above[lower].append(upper)
            below[upper].append(lower)

    x: dict[Any, float] = {}

    def pulled(item: Any, towards: list[Any]) -> float:
        return sum(x[other] for other in towards) / len(towards) if towards else x[item]

    def settle(layer: list[Any], wanted: list[float], span: float) -> None:
        """As near to ``wanted`` as the order, the widths and the span allow."""
        widths = np.array([_BEND if isinstance(item, tuple) else 1.0 for item in layer])
        packed = widths.cumsum() - widths / 2
        slack = np.clip(isotonic_regression(np.array(wanted) - packed).x, 0, span - widths.sum())
        x.update(zip(layer, (slack + packed).tolist(), strict=True))

    fullest = max(sum(_BEND if isinstance(item, tuple) else 1 for item in layer) for layer in layers)
    span = max(fullest + 1e-9, min(fullest + 1, _MOST_ABREAST))
    for layer in layers:
        settle(layer, [span / 2] * len(layer), span)
    best = _crossings(layers, above), [list(layer) for layer in layers]
    for turn in range(_ROUNDS):
        for layer in layers[:: -1 if turn % 2 else 1]:
            pulls = {
                item: pulled(item, (below[item] if turn % 2 else above[item]) or above[item] + below[item])
                for item in layer
            }
            layer.sort(key=pulls.__getitem__)
            settle(layer, [pulls[item] for item in layer], span)
        if (count := _crossings(layers, above)) < best[0]:
            best = count, [list(layer) for layer in layers]
    for layer in best[1] * _ROUNDS:
        settle(layer, [pulled(item, above[item] + below[item]) for item in layer], span)
    return Layout(best[1], x, routes)
