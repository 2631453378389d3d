"""The hot loops of k-means. Distances are over a row's observed cells, and taken as differences: the
quicker ``|x|² − 2 x·c + |c|²`` loses every digit on data far from the origin."""

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import (
    WIDTH,
    Lanes,
    entry,
    load,
    prefetch,
    spread,
    store,
    total,
    where,
    zip_high,
    zip_low,
)


@kernel
def _search(values: np.ndarray, t: int, centres: np.ndarray, has_gaps: bool) -> tuple[Lanes, Lanes]:
    last = len(centres) - 1
    least, nearest = spread(np.inf), spread(0.0)
    for j in range(0, last + 1, 4):
        j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        s0, s1, s2, s3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
        for a in range(len(values)):
            x = load(values, a, t)
            g0, g1 = x - entry(centres, j, a), x - entry(centres, j1, a)
            g2, g3 = x - entry(centres, j2, a), x - entry(centres, j3, a)
            if has_gaps:
                g0, g1 = where(x == x, g0, 0.0), where(x == x, g1, 0.0)
                g2, g3 = where(x == x, g2, 0.0), where(x == x, g3, 0.0)
            s0, s1, s2, s3 = s0 + g0 * g0, s1 + g1 * g1, s2 + g2 * g2, s3 + g3 * g3
        least, nearest = where(s0 < least, s0, least), where(s0 < least, j, nearest)
        least, nearest = where(s1 < least, s1, least), where(s1 < least, j1, nearest)
        least, nearest = where(s2 < least, s2, least), where(s2 < least, j2, nearest)
        least, nearest = where(s3 < least, s3, least), where(s3 < least, j3, nearest)
    return least, nearest


@kernel
def _nearest(values: np.ndarray, t: int, centres: np.ndarray, has_gaps: bool) -> tuple[Lanes, Lanes]:
    # With a constant in each call, the loop for complete data is compiled without the test.
    return _search(values, t, centres, True) if has_gaps else _search(values, t, centres, False)


@kernel
def assign(
    values: np.ndarray,
    weights: np.ndarray,
    has_gaps: bool,
    centres: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
) -> float:
    """Each row's nearest centre and its squared distance. Returns the inertia."""
    inertia = spread(0.0)
    for t in range(0, len(weights), WIDTH):
        least, nearest = _nearest(values, t, centres, has_gaps)
        store(labels, t, nearest)
        store(distances, t, least)
        inertia += least * load(weights, t)
    return total(inertia)


@kernel
def _column(values: np.ndarray, a: int, t: int) -> Lanes:
    if a >= len(values):
        return spread(1.0)
    prefetch(values, a, t + 4 * WIDTH)  # Too many columns stream at once for the processor to foresee.
    return load(values, a, t)


@kernel
def _zipped(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    ac_low, ac_high, bd_low, bd_high = zip_low(a, c), zip_high(a, c), zip_low(b, d), zip_high(b, d)
    return (
        zip_low(ac_low, bd_low),
        zip_high(ac_low, bd_low),
        zip_low(ac_high, bd_high),
        zip_high(ac_high, bd_high),
    )


@kernel
def pull(
    values: np.ndarray,
    weights: np.ndarray,
    has_gaps: bool,
    centres: np.ndarray,
    tile: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Add each row's weighted gap from its nearest centre to that centre's ``sums``. Returns the inertia.

    The rows of ``centres`` and ``sums`` run on past column d to a whole number of lanes. There the centres
    hold 0 and the data counts as 1, so column d of ``sums`` gets the weight. If there are gaps, row k + j
    gets the weight of each column's observed cells.
    """
    (d, n), k = values.shape, len(centres)
    inertia = spread(0.0)
    for t in range(0, n, WIDTH):
        least, nearest = _nearest(values, t, centres, has_gaps)
        inertia += least * load(weights, t)
        store(tile, WIDTH, 0, nearest)
        for a in range(0, d + 1, WIDTH):
            # Two four-way zips turn sixteen columns of sixteen rows into sixteen rows.
            for i in range(4):
                c0, c1 = _column(values, a + i, t), _column(values, a + i + 4, t)
                quarters = _zipped(c0, c1, _column(values, a + i + 8, t), _column(values, a + i + 12, t))
                for q in range(4):
                    store(tile, 4 * i + q, 0, quarters[q])
            for i in range(4):
                rows = _zipped(
                    load(tile, i, 0), load(tile, i + 4, 0), load(tile, i + 8, 0), load(tile, i + 12, 0)
                )
                for q in range(4):
                    j, weight = np.intp(tile[WIDTH, 4 * i + q]), entry(weights, t + 4 * i + q)
                    gap = rows[q] - load(centres, j, a)
                    if has_gaps:
                        store(sums, k + j, a, load(sums, k + j, a) + where(gap == gap, weight, 0.0))
                        gap = where(gap == gap, gap, 0.0)
                    store(sums, j, a, load(sums, j, a) + weight * gap)
    return total(inertia)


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
