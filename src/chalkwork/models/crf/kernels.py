"""Features times weights, and features times probabilities.

Sparse features are entries: a feature's number, its step in the segment and its value. Feature ``a`` has the
weights ``starts[a]`` to ``starts[a + 1]``, each for one of ``labels``. Indices are unsigned, which spares
Numba's test for a negative one.
"""

import numpy as np

from chalkwork.engine.arithmetic import BLOCK, _add_products
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, entry, load, spread, store


@kernel
def _run_end(features: np.ndarray, first: int) -> int:
    stop = first + 1
    while stop < len(features) and features[np.uintp(stop)] == features[np.uintp(first)]:
        stop += 1
    return stop


@kernel
def sparse_scores(
    features: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add each entry's part to the (k, steps) ``scores``. Quickest if a feature's entries are together."""
    first = 0
    while first < len(features):
        feature, stop = features[first], _run_end(features, first)
        if stop == first + 1:
            step, value = steps[first], values[first]
            for place in range(starts[feature], starts[feature + 1]):
                scores[labels[place], step] += weights[place] * value
        else:
            low, high = np.intp(starts[feature]), np.intp(starts[feature + 1])
            for place in range(low, high - 1, 2):
                row, other = scores[labels[place]], scores[labels[place + 1]]
                weight, second = weights[place], weights[place + 1]
                for e in range(np.uintp(first), np.uintp(stop)):
                    step, value = steps[e], values[e]
                    row[step] += weight * value
                    other[step] += second * value
            if (high - low) % 2:
                row, weight = scores[labels[high - 1]], weights[high - 1]
                for e in range(np.uintp(first), np.uintp(stop)):
                    row[steps[e]] += weight * values[e]
        first = stop


@kernel
def sparse_counts(
    features: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    posterior: np.ndarray,
    counts: np.ndarray,
) -> None:
    """For each run of one feature and each of its weights in turn, the sum of value times probability."""
    first, done = 0, 0
    while first < len(features):
        feature, stop = features[first], _run_end(features, first)
        low, high = np.intp(starts[feature]), np.intp(starts[feature + 1])
        # Two labels at a time share the reading of the entries, and their sums do not wait on each other.
        for place in range(low, high, 2):
            more = int(place + 1 < high)
            row, other = posterior[labels[place]], posterior[labels[place + more]]
            count, second = 0.0, 0.0
            for e in range(np.uintp(first), np.uintp(stop)):
                count += row[steps[e]] * values[e]
                second += other[steps[e]] * values[e]
            counts[done + more], counts[done] = second, count
            done += 1 + more
        first = stop


@kernel
def dense_scores(values: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """``scores = weights.T @ values``. BLAS would start threads of its own inside ours."""
    last = len(scores) - 1
    for t in range(0, values.shape[1], WIDTH):
        for j in range(0, len(scores), 4):
            j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            s0, s1, s2, s3 = spread(0.0), spread(0.0), spread(0.0), spread(0.0)
            for a in range(len(values)):
                x = load(values, a, t)
                s0 += entry(weights, a, j) * x
                s1 += entry(weights, a, j1) * x
                s2 += entry(weights, a, j2) * x
                s3 += entry(weights, a, j3) * x
            store(scores, j, t, s0)
            store(scores, j1, t, s1)
            store(scores, j2, t, s2)
            store(scores, j3, t, s3)


@kernel
def add_products(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """``out += a @ b.T``, for matrices padded to whole lanes."""
    for start in range(0, a.shape[1], BLOCK):
        _add_products(a, b, start, min(start + BLOCK, a.shape[1]), False, out)
