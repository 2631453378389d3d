"""The hot loops of k-means. Distances are over a row's observed cells, and taken as differences: the
quicker ``|x|² − 2 x·c + |c|²`` loses every digit on data far from the origin."""

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, load, spread, store, total, where


@kernel
def assign(
    values: np.ndarray,
    weights: np.ndarray,
    has_gaps: bool,
    centres: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
) -> float:
    """Each row's nearest centre and its squared distance. Returns the weighted sum of the distances."""
    d, n = values.shape
    last = len(centres) - 1
    inertia = spread(0.0)
    for t in range(0, n, WIDTH):
        least, nearest = spread(np.inf), spread(0.0)
        for j in range(0, last + 1, 4):
            j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            s0, s1, s2, s3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
            for a in range(d):
                x = load(values, a, t)
                g0, g1, g2, g3 = x - centres[j, a], x - centres[j1, a], x - centres[j2, a], x - centres[j3, a]
                if has_gaps:
                    seen = x == x
                    g0, g1 = where(seen, g0, 0.0), where(seen, g1, 0.0)
                    g2, g3 = where(seen, g2, 0.0), where(seen, g3, 0.0)
                s0, s1, s2, s3 = s0 + g0 * g0, s1 + g1 * g1, s2 + g2 * g2, s3 + g3 * g3
            least, nearest = where(s0 < least, s0, least), where(s0 < least, j, nearest)
            least, nearest = where(s1 < least, s1, least), where(s1 < least, j1, nearest)
            least, nearest = where(s2 < least, s2, least), where(s2 < least, j2, nearest)
            least, nearest = where(s3 < least, s3, least), where(s3 < least, j3, nearest)
        store(labels, t, nearest)
        store(distances, t, least)
        inertia += least * load(weights, t)
    return total(inertia)


@kernel
def add_pulls(
    values: np.ndarray, weights: np.ndarray, labels: np.ndarray, centres: np.ndarray, sums: np.ndarray
) -> None:
    """Add each cell's weighted gap from its centre to ``sums[0]``, and its weight to ``sums[1]``."""
    d, n = values.shape
    for t in range(n):
        j, weight = np.uintp(labels[t]), weights[t]
        for a in range(d):
            gap = values[a, t] - centres[j, a]
            if gap == gap:
                sums[0, j, a] += weight * gap
                sums[1, j, a] += weight


@kernel
def choose_seeds(
    values: np.ndarray,
    weights: np.ndarray,
    uniforms: np.ndarray,
    closest: np.ndarray,
    work: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Greedy k-means++: for each row of ``uniforms``, draw that many candidates, each with odds of weight
    times ``closest``, and keep the one that lowers the total most. ``closest`` starts as infinity."""
    d, n = values.shape
    trials = uniforms.shape[1]
    for seed in range(len(chosen)):
        first = closest[0] == np.inf
        mass = 0.0
        for t in range(n):
            mass += weights[t] if first else weights[t] * closest[t]
            work[trials, t] = mass
        least, winner = np.inf, 0
        for trial in range(1 if first else trials):
            row, beyond = 0, n - 1
            while row < beyond:
                middle = (row + beyond) // 2
                if work[trials, middle] > uniforms[seed, trial] * mass or work[trials, middle] == mass:
                    beyond = middle
                else:
                    row = middle + 1
            cost = spread(0.0)
            for t in range(0, n, WIDTH):
                distance = spread(0.0)
                for a in range(d):
                    gap = load(values, a, t) - values[a, row]
                    distance += gap * gap
                distance = where(distance < load(closest, t), distance, load(closest, t))
                store(work, trial, t, distance)
                cost += distance * load(weights, t)
            if total(cost) < least * (1 - 1e-9):  # So that rounding does not break a tie.
                least, winner, chosen[seed] = total(cost), trial, row
        for t in range(0, n, WIDTH):
            store(closest, t, load(work, winner, t))
