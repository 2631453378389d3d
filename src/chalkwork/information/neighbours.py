"""Nearest-neighbour estimates for measurements, in nats.

Entropy is Kozachenko and Leonenko's; mutual information is Kraskov, Stögbauer and Grassberger's, or with
labels Ross's; KL is Wang, Kulkarni and Verdú's. All but entropy work on ranks, which have no units.

Ties are broken by noise that is independent of the data, which leaves the information as it was. It is
seeded by the ranks and dealt to the sorted rows, so the answer does not depend on the order they came in.
"""

from math import exp, lgamma
from typing import NamedTuple

import numpy as np

from chalkwork.engine.parallel import thread_count
from chalkwork.errors import InputError
from chalkwork.information.columns import Column, tally
from chalkwork.information.notation import digamma
from chalkwork.information.reading import Outcomes
from chalkwork.language import _

K = 3
_SPACING = 1024  # Of ranks: room to shift each a little, so that distances seldom tie and stay exact.
_FAR = 1 << 60
_MOST_UNSEEN = 0.25


class Estimate(NamedTuple):
    method: str
    nats: float
    sizes: tuple[int, ...]
    means: tuple[float, ...]  # of the terms in the method's formula
    tied: bool
    unseen: float = 0.0  # for KL, the share of p in stretches that hold no value of q


def _noise(seed: int = 0) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(seed))


def _require(n: int, name: str) -> None:
    if n <= K + 1:
        raise InputError(
            _("{name} needs at least {least} measurements for an estimate.", name=name, least=K + 2)
        )


def _reach(points: np.ndarray, k: int, others: np.ndarray | None = None) -> np.ndarray:
    """The distance from each sorted point to its k-th nearest neighbour, or k-th nearest of ``others``."""
    far = np.full(k + 1, np.inf if points.dtype.kind == "f" else _FAR)
    padded = np.concatenate([-far, points if others is None else others, far])
    # The k nearest are side by side: try each run of them.
    if others is None:
        n = len(points)
        runs = ((padded[j + 1 : j + 1 + n], padded[j + 1 + k : j + 1 + k + n]) for j in range(k + 1))
    else:
        at = others.searchsorted(points)
        runs = ((padded[at + j + 1], padded[at + j + k]) for j in range(k + 1))
    return np.minimum.reduce([np.maximum(points - low, high - points) for low, high in runs])


def _rank_line(n: int) -> np.ndarray:
    """Where each rank stands. The line is its own mirror image, so a change of sign changes nothing."""
    shifts = _noise().integers(0, _SPACING // 4, n)
    return np.arange(n) * _SPACING + shifts - shifts[::-1]


def _within(line: np.ndarray, ranks: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """How many ranks lie nearer to each than ``reach``, itself included."""
    last, centres = len(line) - 1, line[ranks]
    low, high = (np.clip((centres + side + _SPACING // 2) // _SPACING, 0, last) for side in (-reach, reach))
    return high - low + 1 - (line[low] <= centres - reach) - (line[high] >= centres + reach)


def _mean_digamma(counts: np.ndarray) -> float:
    times = np.bincount(counts)
    seen = np.flatnonzero(times)
    return float((times[seen] * digamma(seen)).sum() / len(counts))


def _sorting(codes: np.ndarray, noise: np.random.Generator) -> np.ndarray:
    return np.argsort(codes * len(codes) + noise.permutation(len(codes)))


def entropy(sample: Outcomes) -> Estimate:
    counts, levels, n = sample.counts, np.asarray(sample.names, dtype=float), int(sample.total)
    _require(n, sample.name)
    points = levels - levels[len(levels) // 2]
    if tied := len(levels) < n:
        beside = np.pad(counts, 1)
        if (heaps := (counts > 10 * np.maximum(beside[:-2], beside[2:])) & (counts > n / 100)).any():
            raise InputError(
                _(
                    "{name} is exactly {value} in {count} rows, so it has no density: leave those out, or "
                    "choose {option}.",
                    name=sample.name,
                    value=f"{levels[heaps.argmax()]:g}",
                    count=int(counts[heaps.argmax()]),
                    option="read='labels'",
                )
            )
        # Undo the rounding: spread equal values over the step between them and the next value.
        steps = np.pad(np.diff(points), 1, mode="edge")
        widths = np.minimum(steps[:-1], steps[1:]) * (counts > 1)
        points = np.sort(points.repeat(counts) + widths.repeat(counts) * (_noise().random(n) - 0.5))
    mean = float(np.log(2 * _reach(points, K)).mean())
    return Estimate("entropy", digamma(n) - digamma(K) + mean, (n,), (mean,), tied)


def between_measurements(x: Column, y: Column) -> Estimate:
    from scipy.spatial import cKDTree

    n = len(x.codes)
    _require(n, x.name)
    if tied := min(len(x.levels), len(y.levels)) < n:
        # Of the two ways to sort the rows take the lesser, so that x and y may be swapped.
        one, other = np.sort(x.codes * n + y.codes), np.sort(y.codes * n + x.codes)
        first = (one != other).argmax()
        noise, ranks = _noise(int(x.codes.sum() + y.codes.sum())), np.empty((2, n), np.intp)
        for row, codes in zip(ranks, np.divmod(one if one[first] < other[first] else other, n), strict=True):
            row[_sorting(codes, noise)] = np.arange(n)
    else:
        ranks = np.tile(np.arange(n), (2, 1))
        ranks[1, x.codes] = y.codes
    line = _rank_line(n)
    tree = cKDTree(line[ranks.T], balanced_tree=False, compact_nodes=False)
    ranks = ranks[:, tree.indices]  # Neighbours are then asked for together.
    workers = thread_count() if n > 5000 else 1
    reach = tree.query(line[ranks.T], [K + 1], p=np.inf, workers=workers)[0][:, 0].astype(np.int64)
    mean = sum(_mean_digamma(_within(line, row, reach)) for row in ranks)
    return Estimate("pairs", digamma(n) + digamma(K) - mean, (n,), (mean,), tied)


def _by_rank(labels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The labels in the order of their measurements, renumbered so that their names do not matter."""
    sizes = np.bincount(labels)
    places = np.lexsort([np.bincount(labels, np.floor(1000 * np.sqrt(codes))), sizes]).argsort()
    codes, labels = np.divmod(np.sort(codes * len(sizes) + places[labels]), len(sizes))
    return labels if (codes[1:] > codes[:-1]).all() else labels[_sorting(codes, _noise(int(codes.sum())))]


def with_labels(labels: np.ndarray, codes: np.ndarray, name: str) -> Estimate:
    """``codes`` number the measurements in rising order. A label that occurs once has no neighbour."""
    kept = np.bincount(labels)[labels] > 1
    _require(n := int(kept.sum()), name)
    tied = bool(np.bincount(codes).max() > 1)
    labels = _by_rank(labels[kept], codes[kept])
    ranks, line = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable"), _rank_line(n)
    sizes = np.bincount(labels)[labels[ranks]]
    # Each label gets a stretch of the line to itself.
    points, ks = line[ranks] + labels[ranks] * (2 * n * _SPACING), np.minimum(sizes - 1, K)
    reach = np.empty(n, np.int64)
    for k in np.flatnonzero(np.bincount(ks)).tolist():
        reach[ks == k] = _reach(points[ks == k], k)
    means = _mean_digamma(ks), _mean_digamma(sizes), _mean_digamma(_within(line, ranks, reach))
    return Estimate("labels", digamma(n) + means[0] - means[1] - means[2], (n,), means, tied)


def _pooled(p: Outcomes, q: Outcomes, even: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which sample each value is from, and the values' codes. ``even`` thins the larger to the smaller."""
    samples = [np.repeat(np.asarray(side.names, dtype=float), side.counts) for side in (p, q)]
    for side in p, q:
        _require(int(side.total), side.name)
    if even:
        size = min(map(len, samples))
        samples = [sample[_noise().permutation(len(sample))[:size]] for sample in samples]
    return np.repeat([0, 1], [*map(len, samples)]), tally(np.concatenate(samples))[1]


def _unseen(sides: np.ndarray, q: Outcomes) -> float:
    """The share of p beyond q's values or in holes among them, in runs that are too long for chance."""
    at, values = np.flatnonzero(sides), np.repeat(np.asarray(q.names, dtype=float), q.counts)
    m, n = len(at), len(sides) - len(at)
    runs, share = np.diff(at, append=at[0] + n + m) - 1, 0.0  # The two ends count as one run, the last.
    for i in np.flatnonzero(runs > n / 25).tolist():
        run, around = int(runs[i]), values[min(i + 6, m - 1)] - values[max(i - 5, 0)]
        # A narrow p makes long runs in ordinary gaps, which do no harm until one holds most of it.
        is_hole = i == m - 1 or run > n / 2 or values[i + 1] - values[i] > around / 2
        log_chance = lgamma(n + m - run + 1) - lgamma(n - run + 1) - lgamma(n + m + 1) + lgamma(n + 1)
        share += run / n * (is_hole and (m + 1) * exp(log_chance) < 1e-4)
    return float(share)


def kl(p: Outcomes, q: Outcomes) -> Estimate:
    sides, codes = _pooled(p, q, even=False)
    sides, line = sides[_sorting(codes, _noise(int(codes.sum())))], _rank_line(len(codes))
    own, others = line[sides == 0], line[sides == 1]
    # Counts of ranks stand for the distances, and the digamma function for their logarithms.
    ranks = np.flatnonzero(sides == 0)
    far, near = (_mean_digamma(_within(line, ranks, _reach(own, K, among))) for among in (others, None))
    n, m = len(own), len(others)
    if (unseen := _unseen(sides, q)) > _MOST_UNSEEN:
        raise InputError(
            _(
                "{share} of p lies where q has no values, so the samples cannot tell how large the KL "
                "divergence is: it may be infinite. Use js, or give q as a distribution, such as one from "
                "estimate.",
                share=f"{unseen:.0%}",
            )
        )
    nats = far - near + np.log(m / (n - 1))
    return Estimate("kl", nats, (n, m), (far, near), codes.max() + 1 < n + m, unseen)


def js(p: Outcomes, q: Outcomes) -> Estimate:
    return with_labels(*_pooled(p, q, even=True), p.name)
