"""The loops that carry out a plan, and the one that draws samples.

``memory`` has a row for each entry of each factor, and a column for each row of evidence: one, or a vector's
width. The sweep forward leaves P(e), the evidence's probability, in the last factor. The sweep back
fills a second copy with the derivative of P(e) by each entry. An entry times its derivative is the
probability of that entry's states and the evidence together, which gives every posterior at once.

Nothing is rescaled. Entries and derivatives are all at most 1, so underflow costs P(e) and those
products under 1e-290. A row with P(e) below `LEAST` is left for a run in logarithms.
"""

import math
from typing import Any

import numpy as np

from chalkwork.engine.arithmetic import _exp, _log
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import larger, load, store, where

PLAIN, LOGS, BEST = range(3)  # BEST is in logarithms too, with a maximum for each sum.
LEAST = 1e-170
RUN = 32  # A product's inner loop covers its last axes, until they have this many entries.

Arrays = tuple[np.ndarray, ...]


@kernel
def _read(cells: np.ndarray, at: Any) -> Any:
    if cells.ndim == 1:
        return cells[at]
    return load(cells, at, 0)


@kernel
def _add_product(cells: np.ndarray, at: Any, x: Any, y: Any, mode: int) -> None:
    old = _read(cells, at)
    if cells.ndim == 1:
        if mode == PLAIN:
            cells[at] = old + x * y
        else:
            cells[at] = np.logaddexp(old, x + y) if mode == LOGS else max(old, x + y)
    elif mode == PLAIN:
        store(cells, at, 0, old + x * y)
    else:
        top = larger(old, x + y)
        store(cells, at, 0, top + _log(1.0 + _exp(where(old > x + y, x + y, old) - top)))


@kernel
def _clear(flat: np.ndarray, start: int, stop: int, value: float) -> None:
    for at in range(np.uintp(start), np.uintp(stop)):
        flat[at] = value


@kernel
def _repeat(offsets: np.ndarray, side: int, count: int, size: int, stride: int) -> None:
    """Put a slower axis before the ``count`` offsets listed so far."""
    for at in range(np.uintp(count), np.uintp(count * size)):
        offsets[side, at] = offsets[side, at - np.uintp(count)] + stride


@kernel
def locate(
    graph: Arrays, free: np.ndarray, v: int, codes: np.ndarray, rows: np.ndarray, offsets: np.ndarray
) -> None:
    """Entry ``i`` of ``v``'s sliced table is, for a row, at ``offsets[0, i] + offsets[1, row]``."""
    sizes, starts, family_starts, families = graph
    offsets[0, 0], count, stride = 0, 1, 1
    for lane in range(len(rows)):
        offsets[1, lane] = starts[v]
    for member in range(family_starts[v + 1] - 1, family_starts[v] - 1, -1):
        u = families[member]
        if free[u]:
            _repeat(offsets, 0, count, sizes[u], stride)
            count *= sizes[u]
        else:
            for lane in range(len(rows)):
                offsets[1, lane] += max(int(codes[u, rows[lane]]), 0) * stride
        stride *= sizes[u]


@kernel
def fill(
    graph: Arrays,
    plan: Arrays,
    entries: np.ndarray,
    codes: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    zero: float,
    memory: np.ndarray,
) -> None:
    """The first factors: the tables, with ``zero`` where a variable's own state is not the one seen."""
    variables, free, _products, places, _scope_starts, _scopes = plan
    for table in range(len(variables)):
        v, place = variables[table], places[table + 1]
        locate(graph, free, v, codes, rows, offsets)
        count, k = places[table + 2] - place, graph[0][v]
        for i in range(count):
            for lane in range(len(rows)):
                memory[place + i, lane] = entries[offsets[0, i] + offsets[1, lane]]
        for lane in range(len(rows) if free[v] else 0):
            seen = codes[v, rows[lane]]
            for state in range(k if seen >= 0 else 0):
                for i in range(state, count if state != seen else 0, k):
                    memory[place + i, lane] = zero


@kernel
def address(
    sizes: np.ndarray, plan: Arrays, step: int, strides: np.ndarray, offsets: np.ndarray
) -> tuple[int, int, int, int]:
    """List where a product reads its two factors: rows 0 and 1 for the inner loop, 2 and 3 for the outer.

    Returns the two loops' lengths, and the factors' strides along the variable that is summed out.
    """
    variables, _free, products, _places, scope_starts, scopes = plan
    output, summed = len(variables) + 1 + step, products[3 * step + 2]
    inner = outer = 1
    for side in range(2):
        factor, stride = products[3 * step + side], 1
        strides[side, summed] = 0
        for member in range(scope_starts[output], scope_starts[output + 1]):
            strides[side, scopes[member]] = 0
        for member in range(scope_starts[factor + 1] - 1, scope_starts[factor] - 1, -1):
            strides[side, scopes[member]] = stride
            stride *= sizes[scopes[member]]
        offsets[side, 0] = offsets[side + 2, 0] = 0
        inner = outer = 1
        for member in range(scope_starts[output + 1] - 1, scope_starts[output] - 1, -1):
            v = scopes[member]
            if inner < RUN:
                _repeat(offsets, side, inner, sizes[v], strides[side, v])
                inner *= sizes[v]
            else:
                _repeat(offsets, side + 2, outer, sizes[v], strides[side, v])
                outer *= sizes[v]
    return inner, outer, strides[0, summed], strides[1, summed]


@kernel
def sweep(
    sizes: np.ndarray,
    plan: Arrays,
    mode: int,
    back: bool,
    strides: np.ndarray,
    offsets: np.ndarray,
    flat: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Every product in turn and then, with ``back``, their derivatives in reverse.

    ``flat`` is the memory as one line, and ``cells`` is that again or, with vectors, the memory itself.
    """
    variables, _free, products, places, _scope_starts, _scopes = plan
    steps, size, width = len(products) // 3, places[-1], len(flat) // len(cells)
    zero, one = (0.0, 1.0) if mode == PLAIN else (-np.inf, 0.0)
    _clear(flat, 0, width, one)
    if back:
        _clear(flat, (2 * size - 1) * width, 2 * size * width, one)
    for turn in range(2 * steps if back else steps):
        step = turn if turn < steps else 2 * steps - 1 - turn
        a, b, summed = products[3 * step], products[3 * step + 1], products[3 * step + 2]
        output, copy = len(variables) + 1 + step, np.uintp(size)
        inner, outer, a_stride, b_stride = address(sizes, plan, step, strides, offsets)
        if turn >= steps:
            for factor in (a, b):
                _clear(flat, (size + places[factor]) * width, (size + places[factor + 1]) * width, zero)
        for block in range(outer):
            start = places[output] + block * inner
            if turn < steps:
                _clear(flat, start * width, (start + inner) * width, zero)
            for state in range(sizes[summed] if summed >= 0 else 1):
                x = np.uintp(places[a] + offsets[2, block] + state * a_stride)
                y = np.uintp(places[b] + offsets[3, block] + state * b_stride)
                if turn < steps:
                    for i in range(np.uintp(inner)):
                        left, right = _read(cells, x + offsets[0, i]), _read(cells, y + offsets[1, i])
                        _add_product(cells, np.uintp(start + i), left, right, mode)
                else:
                    for i in range(np.uintp(inner)):
                        at_a, at_b = x + offsets[0, i], y + offsets[1, i]
                        slope = _read(cells, np.uintp(size + start + i))
                        _add_product(cells, copy + at_a, slope, _read(cells, at_b), mode)
                        _add_product(cells, copy + at_b, slope, _read(cells, at_a), mode)


@kernel
def gather(
    graph: Arrays,
    plan: Arrays,
    mode: int,
    codes: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    memory: np.ndarray,
    homes: np.ndarray,
    marginals: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Write each ``v``'s posterior from ``marginals[homes[v]]`` on, or add its family's to ``counts``."""
    variables, free, _products, places, _scope_starts, _scopes = plan
    size = places[-1]
    for table in range(len(variables)):
        v, place = variables[table], places[table + 1]
        count, k, home = places[table + 2] - place, graph[0][v] if free[v] else 1, homes[v]
        if len(counts):
            locate(graph, free, v, codes, rows, offsets)
        elif home < 0:
            continue
        for lane in range(len(rows)):
            row, evidence = rows[lane], memory[size - 1, lane]
            if not evidence > (LEAST if mode == PLAIN else -np.inf):
                continue
            if not free[v] and not len(counts):
                marginals[home + max(int(codes[v, row]), 0), row] = 1.0
                continue
            scale, mass = 1 / evidence, 0.0
            for state in range(k):
                total = 0.0
                for i in range(state, count, k):
                    entry, slope = memory[place + i, lane], memory[size + place + i, lane]
                    share = entry * slope * scale if mode == PLAIN else math.exp(entry + slope - evidence)
                    total += share
                    if len(counts):
                        counts[offsets[0, i] + offsets[1, lane]] += share
                if home >= 0:
                    marginals[home + state, row] = total
                mass += total
            for state in range(k if home >= 0 else 0):  # So that a certainty is exactly 1.
                marginals[home + state, row] /= mass


@kernel
def run_rows(
    graph: Arrays,
    plan: Arrays,
    entries: np.ndarray,
    mode: int,
    codes: np.ndarray,
    rows: np.ndarray,
    scratch: Arrays,
    homes: np.ndarray,
    marginals: np.ndarray,
    counts: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """The plan on ``codes[:, rows]``, with the sweep back if the memory has room for it."""
    strides, offsets, memory, flat, cells = scratch
    size, width = plan[3][-1], memory.shape[1]
    back = len(memory) > size
    for start in range(0, len(rows), width):
        some = rows[start : start + width]
        fill(graph, plan, entries, codes, some, offsets, 0.0 if mode == PLAIN else -np.inf, memory)
        sweep(graph[0], plan, mode, back, strides, offsets, flat, cells)
        for lane in range(len(some)):
            evidence[start + lane] = memory[size - 1, lane]
        if back:
            gather(graph, plan, mode, codes, some, offsets, memory, homes, marginals, counts)


@kernel
def draw(
    graph: Arrays,
    entries: np.ndarray,
    order: np.ndarray,
    seen: np.ndarray,
    uniforms: np.ndarray,
    codes: np.ndarray,
    log_weights: np.ndarray,
) -> None:
    """Draw parents before children. A variable that was ``seen`` is set, and weighs the sample instead."""
    sizes, starts, family_starts, families = graph
    for turn in range(len(order)):
        v = order[turn]
        for row in range(codes.shape[1]):
            setting = 0
            for member in range(family_starts[v], family_starts[v + 1] - 1):
                setting = setting * sizes[families[member]] + int(codes[families[member], row])
            start, state = starts[v] + setting * sizes[v], int(seen[v])
            if state >= 0:
                chance = entries[start + state]
                log_weights[row] += math.log(chance) if chance > 0 else -np.inf
            else:
                left = uniforms[turn, row]
                for candidate in range(sizes[v]):  # Rounding can then never pick an impossible state.
                    state = candidate if (left >= 0) & (entries[start + candidate] > 0) else state
                    left -= entries[start + candidate]
            codes[v, row] = state


@kernel
def tally(starts: np.ndarray, codes: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add each sample's weight, and its square, to the state that each variable is in."""
    for v in range(len(codes)):
        for row in range(len(weights)):
            sums[0, starts[v] + codes[v, row]] += weights[row]
            sums[1, starts[v] + codes[v, row]] += weights[row] ** 2
