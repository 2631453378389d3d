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
from chalkwork.information.columns import Column
from chalkwork.information.notation import digamma
from chalkwork.information.reading import Outcomes
from chalkwork.io.labels import tally
from chalkwork.language import _

K = 3
_SPACING = 1024  # Of ranks: room to shift each a little, so that distances seldom tie and stay exact.
_FAR = 1 << 60
_MOST_UNSEEN = 0.25
_MOST_HIDDEN = 0.75  # nats
_LEAST_STEPS = 5


class Estimate(NamedTuple):
    method: str
    nats: float
    sizes: tuple[int, ...]
    means: tuple[float, ...]  # of the terms in the method's formula
    tied: bool
    unseen: float = 0.0  # for KL, the share of p in stretches that hold no value of q
    step: float = 0.0  # for two samples, that to which one had to be rounded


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


def _rounding_step(sample: Outcomes) -> float:
    """That of the grid on which all the values lie, if they repeat and there is one."""
    gaps = np.diff(np.asarray(sample.names, dtype=float))
    if not _LEAST_STEPS <= len(gaps) + 1 < sample.total or not gaps.max() < 1e9 * (least := gaps.min()):
        return 0.0
    counts = np.rint(gaps / np.median(gaps[gaps < 1.5 * least]))
    step = float(gaps.sum() / counts.sum())
    return step if abs(gaps / step - counts).max() < 0.02 else 0.0


def _samples(p: Outcomes, q: Outcomes) -> tuple[list[np.ndarray], float]:
    """Both sorted and rounded alike, or else their rounding would tell them apart; and any step imposed."""
    for side in p, q:
        _require(int(side.total), side.name)
    samples = [np.repeat(np.asarray(side.names, dtype=float), side.counts) for side in (p, q)]
    steps = [_rounding_step(side) for side in (p, q)]
    if not 0 < 2 * (step := max(steps)) < min(x[-1] - x[0] for x in samples):
        return samples, 0.0
    # Each value is first spread over its own step, or else the two grids would beat against each other.
    origin = samples[steps.index(step)][0]
    spread = [
        x - origin + own * _noise().uniform(-0.47, 0.47, len(x))
        for x, own in zip(samples, steps, strict=True)
    ]
    return [np.sort(np.rint(x / step)) for x in spread], step * (min(steps) < 0.98 * step)


def _pooled(samples: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Which sample each value is from, and the values' codes."""
    return np.repeat([0, 1], [*map(len, samples)]), tally(np.concatenate(samples))[1]


def _unseen(sides: np.ndarray, p: np.ndarray, q: np.ndarray) -> tuple[float, float]:
    """The shares of p in holes among q's values, and beyond them, in runs that are too long for chance."""
    at, m, n = np.flatnonzero(sides), len(q), len(p)
    runs, shares = np.diff(at, append=at[0] + n + m) - 1, [0.0, 0.0]  # The two ends are one run, the last.
    for i in np.flatnonzero(runs > n / 25).tolist():
        run, around = int(runs[i]), q[min(i + 6, m - 1)] - q[max(i - 5, 0)]
        is_hole = i == m - 1 or q[i + 1] - q[i] > around / 2
        if not is_hole and run > n / 2:  # In an ordinary gap, only a p too narrow for q's values does harm.
            start = at[i] - i
            middle = p[start + 3 * run // 4] - p[start + run // 4]
            is_hole = q[min(i + 2, m - 1)] - q[max(i - 1, 0)] > 6 * middle
        log_chance = lgamma(n + m - run + 1) - lgamma(n - run + 1) - lgamma(n + m + 1) + lgamma(n + 1)
        shares[i == m - 1] += run / n * bool(is_hole and (m + 1) * exp(log_chance) < 1e-4)
    return shares[0], shares[1]


def _hidden(p: np.ndarray, q: np.ndarray) -> float:
    """The nats that ranks miss beyond q's ends, if q goes on thinning at the rate of its last values."""
    last = min(10, len(q) // 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = [
            (x - y[-1]).clip(0).mean() / (y[-last:] - y[-last - 1]).mean()
            for x, y in ((p, q), (-p, -q[::-1]))
        ]
    return float(np.nansum(ends))


def kl(p: Outcomes, q: Outcomes) -> Estimate:
    (first, second), step = _samples(p, q)
    sides, codes = _pooled([first, second])
    sides, line = sides[_sorting(codes, _noise(int(codes.sum())))], _rank_line(len(codes))
    holes, beyond = _unseen(sides, first, second)
    if holes + beyond * (_hidden(first, second) > _MOST_HIDDEN) > _MOST_UNSEEN:
        raise InputError(
            _(
                "{share} of p lies where q has no values, so the samples cannot tell how large the KL "
                "divergence is: it may be infinite. Use js, or give q as a distribution, such as one from "
                "estimate.",
                share=f"{holes + beyond:.0%}",
            )
        )
    ranks, n, m = np.flatnonzero(sides == 0), len(first), len(second)
    # Counts of ranks stand for the distances, and the digamma function for their logarithms.
    reaches = (_reach(line[ranks], K, among) for among in (line[sides == 1], None))
    far, near = (_mean_digamma(_within(line, ranks, reach)) for reach in reaches)
    unseen = holes + max(beyond, ((first < second[0]) | (first > second[-1])).mean())
    nats = far - near + np.log(m / (n - 1))
    return Estimate("kl", nats, (n, m), (far, near), codes.max() + 1 < n + m, unseen, step)


def js(p: Outcomes, q: Outcomes) -> Estimate:
    """The larger sample is thinned to the size of the smaller."""
    samples, step = _samples(p, q)
    size = min(map(len, samples))
    even = [sample[_noise().permutation(len(sample))[:size]] for sample in samples]
    return with_labels(*_pooled(even), p.name)._replace(step=step)
