"""From an order of elimination to a list of products. Compiled, so that one question can afford its own.

Each factor waits in the bucket of its first variable to go. ``turns`` has the variable of each bucket: the
order, then -1 for the factors that remain, then the variables that are kept until the last total.
"""

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.models.bayesnet.kernels import Arrays

UNIT = 0  # the factor that is 1
LONGEST_SCOPE = 64  # The limits on entries and on a joint query keep every factor that fits below this.


@kernel
def _close(sizes: np.ndarray, plan: Arrays, factor: int, end: int) -> float:
    """Record where a factor's scope ends and its entries do. Gives the entries so far."""
    _variables, _free, _products, places, scope_starts, scopes = plan
    cells = 1.0
    for member in range(scope_starts[factor], end):
        cells *= sizes[scopes[member]]
    scope_starts[factor + 1], places[factor + 1] = end, places[factor] + int(min(cells, 1e15))
    return places[factor] + cells


@kernel
def _mentions(scopes: np.ndarray, start: int, end: int, v: int) -> bool:
    while start < end and scopes[start] != v:
        start += 1
    return start < end


@kernel
def _union(plan: Arrays, ranks: np.ndarray, factor: int) -> int:
    """Write the scope of a product, in the order of the turns, and give its end."""
    variables, _free, products, _places, scope_starts, scopes = plan
    start = end = scope_starts[factor]
    step = 3 * (factor - len(variables) - 1)
    for side in range(2):
        source = products[step + side]
        for member in range(scope_starts[source], scope_starts[source + 1]):
            v, at = scopes[member], end
            if v != products[step + 2] and not _mentions(scopes, start, end, v):
                while at > start and ranks[scopes[at - 1]] > ranks[v]:
                    scopes[at] = scopes[at - 1]
                    at -= 1
                scopes[at], end = v, end + 1
    return end


@kernel
def _largest_first(places: np.ndarray, head: int, links: np.ndarray, pending: np.ndarray) -> int:
    """List a bucket's factors, by a pass for each size among them."""
    count, size = 0, 1 << 62
    while size > 0:
        factor, smaller = head, 0
        while factor != UNIT:
            cells = places[factor + 1] - places[factor]
            if cells == size:
                pending[count] = factor
                count += 1
            elif cells < size:
                smaller = max(smaller, cells)
            factor = links[factor]
        size = smaller
    return count


@kernel
def _host(plan: Arrays, pending: np.ndarray, last: int) -> int:
    """Small factors go first, each into a near one that covers it, so that few products are large."""
    scope_starts, scopes, small = plan[4], plan[5], pending[last]
    for at in range(last - 1, max(last - 9, -1), -1):
        start, end, member = scope_starts[pending[at]], scope_starts[pending[at] + 1], scope_starts[small]
        while member < scope_starts[small + 1] and _mentions(scopes, start, end, scopes[member]):
            member += 1
        if member == scope_starts[small + 1]:
            return at
    return last - 1


@kernel
def _wait(
    plan: Arrays, scratch: np.ndarray, factor: int, turn: int, homes: np.ndarray, by_scope: bool
) -> None:
    """Put a factor in the bucket of ``turn`` or, ``by_scope``, of any earlier one that it mentions."""
    for member in range(plan[4][factor], plan[4][factor + 1] if by_scope else 0):
        turn = min(turn, scratch[0, plan[5][member]])
    homes[factor], scratch[2, factor], scratch[1, turn] = turn, scratch[1, turn], factor


@kernel
def assemble(
    graph: Arrays,
    plan: Arrays,
    turns: np.ndarray,
    middle: int,
    most: int,
    scratch: np.ndarray,
    homes: np.ndarray,
) -> tuple[int, int, float, int]:
    """Fill in ``plan``, and the turn of each factor in ``homes``. ``turns[middle]`` is -1; ``scratch`` is 0.

    Gives the number of factors, the joint one, their entries, and the multiplications. Stops past ``most``.
    """
    sizes, _starts, family_starts, families = graph
    variables, free, products, places, scope_starts, scopes = plan
    ranks, heads, links, pending = scratch[0], scratch[1], scratch[2], scratch[3]
    for turn in range(len(turns)):
        ranks[turns[turn]] = turn
    places[0], places[1], scope_starts[0], scope_starts[1] = 0, 1, 0, 0
    factor, joint, entries, sums = 1, 0, 1.0, 0
    for v in variables:
        end = scope_starts[factor]
        for member in range(family_starts[v], family_starts[v + 1]):
            scopes[end] = families[member]
            end += free[families[member]]
        entries = _close(sizes, plan, factor, end)
        _wait(plan, scratch, factor, middle, homes, True)
        factor += 1
    for turn in range(len(turns)):
        if turn < middle and heads[turn] == UNIT:
            continue
        pending[0] = UNIT
        left = max(_largest_first(places, heads[turn], links, pending), 1)
        while left:
            if left > 2:
                into = _host(plan, pending, left - 1)
                a, b, summed, left = pending[left - 1], pending[into], -1, left - 1
            else:
                a, b, summed, into, left = pending[0], pending[1] if left > 1 else UNIT, turns[turn], 0, 0
            at = 3 * (factor - len(variables) - 1)
            products[at], products[at + 1], products[at + 2] = a, b, summed
            entries = _close(sizes, plan, factor, _union(plan, ranks, factor))
            if entries > most:
                return factor, joint, entries, 0
            pending[into], homes[factor] = factor, -1
            factor += 1
        if turn < middle:
            sums += (places[factor] - places[factor - 1]) * (sizes[turns[turn]] - 1)
        joint = factor - 1 if turn == middle else joint
        _wait(plan, scratch, factor - 1, max(middle, turn + 1), homes, turn < middle)
    return factor, joint, entries, places[factor] + sums
