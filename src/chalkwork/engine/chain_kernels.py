"""The chain's recursions over one segment of time.

Matrices have a row for each state and a column for each step. ``carry`` is the message about to enter the
segment; a kernel leaves in it the message for the next one. ``ends`` marks the steps after which a recursion
begins afresh from ``fresh``: the last of a sequence, or going backwards its first.
"""

import math

import numpy as np

from chalkwork.engine.arithmetic import BLOCK, _add_products
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, entry, larger, load, spread, store, total, where

# Scaled messages are lifted by this much, so that none underflows and each bounds the true one from
# above. The mass so invented is at most LIFT / overlap of the total at each step (see `combine`).
LIFT = 1e-140
SAFE = 1e-90
NEGLIGIBLE = 1e-100
_LEAST_MASS, _MOST_MASS = 1e-12, 1e3


@kernel
def sweep(
    potentials: np.ndarray,
    matrix: np.ndarray,
    fresh: np.ndarray,
    ends: np.ndarray,
    backwards: bool,
    carry: np.ndarray,
    incoming: np.ndarray,
) -> float:
    """The scaled recursion ``m ← (m ∘ potential) @ matrix``. Returns the sum of the log scales.

    Backward is forward with time reversed and ``matrix`` transposed. ``incoming`` receives the message
    that reaches each step, before that step's potential. ``carry`` has a second row for scratch.
    """
    k, size = len(potentials), len(ends)
    log_scales = 0.0
    for step in range(size):
        t = np.uintp(size - 1 - step if backwards else step)
        # Each step waits on the last, so what counts is how few operations lie between two messages.
        # Hence two running sums, rescaling only now and then, and a short cut when the states fit in lanes.
        if k <= WIDTH and not ends[t]:
            even, odd = spread(LIFT), spread(0.0)
            for i in range(k):
                incoming[i, t] = carry[0, i]
                even, odd = odd + carry[0, i] * (potentials[i, t] * load(matrix, i, 0)), even
            if _LEAST_MASS < total(even + odd) < _MOST_MASS:
                store(carry, 0, 0, even + odd)
                continue
        mass = 0.0
        for i in range(k):
            incoming[i, t] = carry[0, i]
            carry[1, i] = weight = carry[0, i] * potentials[i, t]
            mass += weight
        if ends[t] or not _LEAST_MASS < mass < _MOST_MASS:
            log_scales += np.log(mass)
            for i in range(k):
                carry[1, i] /= mass
        for j in range(0, k, WIDTH):
            even, odd = spread(LIFT), spread(0.0)
            for i in range(0, k, 2):
                even += entry(carry, 1, i) * load(matrix, i, j)
                odd += entry(carry, 1, i + 1) * load(matrix, i + 1, j)
            store(carry, 0, j, load(fresh, j) + LIFT if ends[t] else even + odd)
    for i in range(k):
        for padding in range(size, incoming.shape[1]):
            incoming[i, padding] = 1.0
    return log_scales


@kernel
def combine(
    potentials: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    weights: np.ndarray,
    linked: np.ndarray,
    row_sums: np.ndarray,
    previous: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    pairs: np.ndarray,
) -> bool:
    """Overwrite ``backward`` with the posterior of each state, and add to ``pairs``.

    ``pairs`` times the transition matrix is the expected count of each move. ``previous`` is the forward
    message times the potential at the step before the segment. Returns whether the two sweeps overlap
    enough at every step for the lift not to matter.
    """
    k, n = potentials.shape
    unsafe, leaving = spread(0.0), LIFT
    for i in range(k):
        leaving += previous[i] * row_sums[i]
    for start in range(0, n, BLOCK):
        width = min(BLOCK, n - start)
        for i in range(k):
            before[i, 0] = before[i, BLOCK] if start else previous[i] / leaving
        for offset in range(0, width, WIDTH):
            t = start + offset
            # The sweeps' scales are arbitrary, so both sides of each move are brought to a total of 1.
            arriving, onward, overlap = spread(0.0), spread(LIFT), spread(0.0)
            for i in range(k):
                filtered = load(forward, i, t) * load(potentials, i, t)
                arriving += load(forward, i, t)
                onward += filtered * row_sums[i]
                overlap += filtered * load(backward, i, t)
            real = load(weights, t) > 0.0
            unsafe += where(real, where(overlap > SAFE, 0.0, 1.0), 0.0)
            per_onward, per_overlap = 1.0 / onward, where(real, 1.0 / overlap, 0.0)
            arriving = arriving * load(linked, t)
            # What the lift alone puts on a state is no probability at all.
            least = larger(per_overlap * (1e6 * LIFT), NEGLIGIBLE)
            for i in range(k):
                predicted, potential = load(forward, i, t), load(potentials, i, t)
                evidence = potential * load(backward, i, t) * per_overlap
                posterior = predicted * evidence
                store(backward, i, t, where(posterior > least, posterior, 0.0))
                store(before, i, offset + 1, predicted * potential * per_onward)
                store(after, i, offset, evidence * arriving)
        _add_products(before, after, 0, width, False, pairs)
    return total(unsafe) == 0.0


@kernel
def log_sweep(
    scores: np.ndarray,
    log_matrix: np.ndarray,
    log_fresh: np.ndarray,
    ends: np.ndarray,
    backwards: bool,
    carry: np.ndarray,
    incoming: np.ndarray,
    log_scales: np.ndarray,
) -> None:
    """`sweep` in logarithms, rescaled at every step: slower, and never underflows."""
    k, size = len(scores), len(ends)
    for step in range(size):
        t = size - 1 - step if backwards else step
        log_scales[t] = _log_sum_exp(carry[0, :k], scores[:, t])
        for i in range(k):
            incoming[i, t] = carry[0, i]
            carry[1, i] = carry[0, i] + scores[i, t] - log_scales[t]
        for j in range(k):
            carry[0, j] = log_fresh[j] if ends[t] else _log_sum_exp(carry[1, :k], log_matrix[:, j])


@kernel
def _log_sum_exp(a: np.ndarray, b: np.ndarray) -> float:
    top, mass = -np.inf, 0.0
    for i in range(len(a)):
        if a[i] + b[i] > top:
            top = a[i] + b[i]
    for i in range(len(a)):
        if a[i] + b[i] - top > -40.0:
            mass += math.exp(a[i] + b[i] - top)
    return top + math.log(mass) if mass > 1.0 else top


@kernel
def add_log_pairs(
    log_before: np.ndarray,
    log_matrix: np.ndarray,
    log_incoming: np.ndarray,
    posterior: np.ndarray,
    firsts: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add the expected count of each move: P(now j) times P(came from i | now j, the past)."""
    k = len(posterior)
    for t in range(len(firsts)):
        for j in range(k):
            if posterior[j, t] > NEGLIGIBLE and not firsts[t]:
                for i in range(k):
                    log_share = log_before[i, t] + log_matrix[i, j] - log_incoming[j, t]
                    if log_share > -700.0:
                        counts[i, j] += posterior[j, t] * math.exp(log_share)


@kernel
def best_sweep(
    scores: np.ndarray,
    log_matrix: np.ndarray,
    log_fresh: np.ndarray,
    ends: np.ndarray,
    backwards: bool,
    carry: np.ndarray,
    pointers: np.ndarray,
) -> float:
    """Viterbi's recursion. Returns what it took out of the messages to keep them near 0.

    ``pointers[t, j]`` is the best state at ``t`` if the next step swept is in ``j``; at an end, regardless.
    ``carry[1]`` is left with the best score of each state at the last step swept; ``carry[2]`` is scratch.
    """
    k, size = len(scores), len(ends)
    removed = 0.0
    for step in range(size):
        t = np.uintp(size - 1 - step if backwards else step)
        top = -np.inf
        for j in range(0, k, WIDTH):
            best, source = spread(-np.inf), spread(0.0)
            for i in range(k):
                if j == 0:
                    carry[1, i] = score = carry[0, i] + scores[i, t]
                    top = score if score > top else top
                else:
                    score = carry[1, i]
                candidate = score + load(log_matrix, i, j)
                source = where(candidate > best, i, source)
                best = larger(candidate, best)
            store(carry, 0, j, best)
            store(carry, 2, j, source)
        if ends[t] or not -1e3 < top < 1e3:
            removed += top
            leader = 0
            while leader < k - 1 and carry[1, leader] != top:
                leader += 1
            for j in range(0, k, WIDTH):
                store(carry, 0, j, load(log_fresh, j) if ends[t] else load(carry, 0, j) - top)
                store(carry, 1, j, load(carry, 1, j) - top)
                store(carry, 2, j, spread(leader) if ends[t] else load(carry, 2, j))
        for i in range(k):
            pointers[t, i] = np.int32(carry[2, i])
    return removed


@kernel
def follow(pointers: np.ndarray, backwards: bool, state: int, path: np.ndarray) -> None:
    """Retrace a sweep, from the ``state`` of the step just beyond it."""
    for step in range(len(path)):
        t = step if backwards else len(path) - 1 - step
        path[t] = state = pointers[t, np.uintp(state)]
