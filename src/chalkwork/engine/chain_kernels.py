"""The chain's recursions over one segment of time.

Matrices have a row for each state and a column for each step. ``carry`` is the message at the step just
outside the segment; a kernel leaves in it the message for the next segment. ``restarts`` marks the steps
where a recursion begins afresh from ``fresh``: the first of a sequence, or going backwards its last.
"""

import math

import numpy as np

from chalkwork.engine.arithmetic import BLOCK, _add_products
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, larger, load, spread, store, total, where

# Scaled messages are lifted by this much, so that none underflows and each bounds the true one from
# above. The mass so invented is at most LIFT / overlap of the total at each step (see `combine`).
LIFT = 1e-140
SAFE = 1e-90
NEGLIGIBLE = 1e-100


@kernel
def sweep(
    potentials: np.ndarray,
    matrix: np.ndarray,
    fresh: np.ndarray,
    restarts: np.ndarray,
    backwards: bool,
    carry: np.ndarray,
    message: np.ndarray,
    incoming: np.ndarray,
) -> float:
    """The scaled recursion ``m ← (m ∘ potential) @ matrix``. Returns the sum of the log scales.

    Backward is forward with time reversed and ``matrix`` transposed. ``incoming`` receives the message
    that reaches each step, before that step's potential.
    """
    k, size = len(potentials), len(restarts)
    scale, product, log_scales = 1.0, 1.0, 0.0
    for step in range(size):
        t = size - 1 - step if backwards else step
        for j in range(0, k, WIDTH):
            even, odd = spread(0.0), spread(0.0)  # Two sums halve the wait on each multiply-add.
            for i in range(0, k, 2):
                even += carry[i] * load(matrix, i, j)
                odd += carry[i + 1] * load(matrix, i + 1, j)
            store(message, j, (load(fresh, j) if restarts[t] else (even + odd) * scale) + LIFT)
        mass = 0.0
        for i in range(k):
            incoming[i, t] = message[i]
            carry[i] = message[i] * potentials[i, t]
            mass += carry[i]
        scale = 1.0 / mass
        product *= mass
        if not 1e-150 < product < 1e150:
            log_scales += math.log(product)
            product = 1.0
    for i in range(k):
        carry[i] *= scale
        for t in range(size, incoming.shape[1]):
            incoming[i, t] = 1.0
    return log_scales + math.log(product)


@kernel
def combine(
    potentials: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    weights: np.ndarray,
    linked: np.ndarray,
    carry: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    pairs: np.ndarray,
) -> bool:
    """Overwrite ``forward`` with the posterior of each state, and add to ``pairs``.

    ``pairs`` times the transition matrix is the expected count of each move. Returns whether the two
    sweeps overlap enough at every step for the lift not to matter.
    """
    k, n = potentials.shape
    unsafe = spread(0.0)
    for start in range(0, n, BLOCK):
        width = min(BLOCK, n - start)
        for i in range(k):
            before[i, 0] = before[i, BLOCK] if start else carry[i]
        for offset in range(0, width, WIDTH):
            t = start + offset
            mass, overlap = spread(0.0), spread(0.0)
            for i in range(k):
                filtered = load(forward, i, t) * load(potentials, i, t)
                mass += filtered
                overlap += filtered * load(backward, i, t)
            real = load(weights, t) > 0.0
            unsafe += where(real, where(overlap > SAFE, 0.0, 1.0), 0.0)
            per_mass, per_overlap = where(real, 1.0 / mass, 0.0), where(real, 1.0 / overlap, 0.0)
            for i in range(k):
                predicted, potential = load(forward, i, t), load(potentials, i, t)
                evidence = potential * load(backward, i, t) * per_overlap
                posterior = predicted * evidence
                store(forward, i, t, where(posterior > NEGLIGIBLE, posterior, 0.0))
                store(before, i, offset + 1, predicted * potential * per_mass)
                store(after, i, offset, evidence * load(linked, t))
        _add_products(before, after, 0, width, False, pairs)
    return total(unsafe) == 0.0


@kernel
def log_sweep(
    scores: np.ndarray,
    log_matrix: np.ndarray,
    log_fresh: np.ndarray,
    restarts: np.ndarray,
    backwards: bool,
    carry: np.ndarray,
    incoming: np.ndarray,
    log_scales: np.ndarray,
) -> None:
    """`sweep` in logarithms: slower, and never underflows."""
    k, size = len(scores), len(restarts)
    for step in range(size):
        t = size - 1 - step if backwards else step
        for j in range(k):
            incoming[j, t] = log_fresh[j] if restarts[t] else _log_sum_exp(carry, log_matrix[:, j])
        log_scales[t] = _log_sum_exp(incoming[:, t], scores[:, t])
        for i in range(k):
            carry[i] = incoming[i, t] + scores[i, t] - log_scales[t]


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
    restarts: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add the expected count of each move: P(now j) times P(came from i | now j, the past)."""
    k = len(posterior)
    for t in range(len(restarts)):
        for j in range(k):
            if posterior[j, t] > NEGLIGIBLE and not restarts[t]:
                for i in range(k):
                    log_share = log_before[i, t] + log_matrix[i, j] - log_incoming[j, t]
                    if log_share > -700.0:
                        counts[i, j] += posterior[j, t] * math.exp(log_share)


@kernel
def best_sweep(
    scores: np.ndarray,
    log_matrix: np.ndarray,
    log_fresh: np.ndarray,
    restarts: np.ndarray,
    carry: np.ndarray,
    work: np.ndarray,
    pointers: np.ndarray,
    tops: np.ndarray,
) -> None:
    """Viterbi's recursion, with the best score at each step taken out into ``tops``.

    Overwrites ``scores`` with the best path's score into each state, less the earlier ``tops``. At a
    sequence's first step every pointer leads to the best final state of the sequence before it.
    """
    k = len(scores)
    top, leader = 0.0, 0
    for i in range(k):
        if carry[i] > carry[leader]:
            leader = i
    for t in range(len(restarts)):
        for j in range(0, k, WIDTH):
            best, source = spread(-np.inf), spread(0.0)
            for i in range(k):
                candidate = carry[i] + load(log_matrix, i, j)
                source = where(candidate > best, i, source)
                best = larger(candidate, best)
            store(work, 0, j, load(log_fresh, j) if restarts[t] else best - top)
            store(work, 1, j, spread(leader) if restarts[t] else source)
        top = -np.inf
        for i in range(k):
            pointers[t, i] = int(work[1, i])
            score = work[0, i] + scores[i, t]
            scores[i, t] = carry[i] = score
            leader = i if score > top else leader
            top = max(top, score)
        tops[t] = top
    for i in range(k):
        carry[i] -= top


@kernel
def trace_back(pointers: np.ndarray, state: int, path: np.ndarray) -> None:
    for t in range(len(path) - 1, -1, -1):
        path[t] = state
        state = pointers[t, state]


@kernel
def walk(cumulative: np.ndarray, state: int, uniforms: np.ndarray, path: np.ndarray) -> None:
    """Draw each next state from the row of ``cumulative`` for the state before it."""
    for t in range(len(path)):
        row, state = state, 0
        while uniforms[t] >= cumulative[row, state]:
            state += 1
        path[t] = state
