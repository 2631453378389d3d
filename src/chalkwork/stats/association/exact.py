"""Exact p-values for small samples of ranks, by counting every way that the ranks could have been paired.

A distribution is a polynomial whose coefficients are counts, kept as the digits of one large integer.
"""

import math
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import accumulate, combinations, permutations
from typing import Any

import numpy as np
from scipy import special

from chalkwork.stats.significance.ranking import midranks

MOST_TIED_ROWS = 10
# For Kendall's W: the most judges, by the number of items.
MOST_JUDGES = {2: 100, 3: 20, 4: 10, 5: 5, 6: 3, 7: 2}
_SIDES = {"two-sided": 0, "less": -1, "greater": 1}
Ties = tuple[int, ...]


def most_rows(method: str) -> int:
    return {"spearman": MOST_TIED_ROWS, "kendall": 33}.get(method, 0)


def rank_p_value(method: str, x: Ties, y: Ties, r: Any, alternative: str = "two-sided") -> Any:
    """The share of pairings whose coefficient is at least as extreme as ``r``, which may be an array."""
    side, mirrored = _SIDES[alternative], (x[::-1] < x) != (y[::-1] < y)
    ties = sorted([min(x, x[::-1]), min(y, y[::-1])])  # Mirror images count alike, bar the sign.
    sizes, shares = _tail(method, *ties, -side if mirrored else side)
    return shares[sizes.searchsorted((side * r if side else abs(r)) - 1e-9)]


def counted_p_value(
    method: str, r: float, x: np.ndarray, y: np.ndarray, alternative: str = "two-sided"
) -> float | None:
    """If the rows are few enough, or in perfect order, where Spearman's t would give 0."""
    if len(x) <= most_rows(method):
        a, b = (tuple(map(side.count, sorted(set(side)))) for side in (x.tolist(), y.tolist()))
        if len(x) <= MOST_TIED_ROWS or len(a) == len(b) == len(x):
            return float(rank_p_value(method, a, b, r, alternative))
    if method == "spearman" and abs(r) == 1:
        ties, side = np.unique_counts(x).counts, _SIDES[alternative]
        share = math.exp(special.gammaln(ties + 1).sum() - special.gammaln(len(x) + 1))
        return 1.0 if side * r < 0 else share * (1 + (not side and np.array_equal(ties, ties[::-1])))
    return None


@lru_cache(4096)
def _tail(method: str, x: Ties, y: Ties, side: int) -> tuple[np.ndarray, np.ndarray]:
    n = sum(x)
    if method == "spearman":
        scale = math.sqrt(math.prod(n**3 - sum(t**3 for t in ties) for ties in (x, y))) / 3
    else:
        scale = math.sqrt(math.prod(n**2 - sum(t**2 for t in ties) for ties in (x, y))) / 2
    if method == "kendall" and len(x) == len(y) == n:
        # The row added kth makes 0 to k − 1 discordant pairs, each as likely.
        *_, counts = accumulate((np.ones(k) for k in range(1, n + 1)), np.convolve)
        scores = np.linspace(-scale, scale, len(counts))
    else:
        scores, counts = _pairings(method, x, y)
    order = (scores := side * scores if side else abs(scores)).argsort()
    beyond = counts[order[::-1]].cumsum()[::-1]
    return scores[order] / scale, beyond / beyond[0]


def _pairings(method: str, x: Ties, y: Ties) -> tuple[np.ndarray, np.ndarray]:
    """Each value of x in turn takes some of the ranks of y that are left. Scores are those of `loops`."""
    n = sum(x)
    xs, ys = ((2 * midranks(np.array(ties))).astype(int) - n - 1 for ties in (x, y))
    least = -(n**3 // 3 if method == "spearman" else n * n // 2)
    ways = {tuple(ys.repeat(y).tolist()): 1 << 32 * -least}
    for rank, tie in zip(xs.tolist(), x, strict=True):
        after: dict[Ties, int] = defaultdict(int)
        for free, polynomial in ways.items():
            for left, times, gain in _draws(method, free, tie):
                bits = 32 * gain * (rank if method == "spearman" else 1)
                moved = polynomial << bits if bits > 0 else polynomial >> -bits
                after[left] += moved if times == 1 else times * moved
        ways = after
    counts = np.frombuffer(ways[()].to_bytes(4 * (1 - 2 * least), "little"), "<u4")
    return np.flatnonzero(counts) + least, counts[counts > 0].astype(float)


@lru_cache(20_000)
def _draws(method: str, free: Ties, count: int) -> list[tuple[Ties, int, int]]:
    """For each choice of ``count`` ranks: those left, the ways to make it, and its part in the score."""
    draws = []
    for taken, times in Counter(combinations(free, count)).items():
        left, gain = list(free), sum(taken)
        for one in taken:
            left.remove(one)
        if method == "kendall":
            gain = sum((later > one) - (later < one) for one in taken for later in left)
            left = [left.index(one) for one in left]  # Only their order matters, so many states are one.
        draws.append((tuple(left), times, gain))
    return draws


def agreement_p_value(ranks: np.ndarray) -> float:
    """The chance of rank sums as uneven as these, were each judge (a row) to shuffle its own ranks."""
    doubled, n = (2 * ranks).astype(int), ranks.shape[1]
    shuffles, places = np.array(list(permutations(range(n)))), (2 * ranks.size + 1) ** np.arange(n)
    sums, chances = doubled[:1], np.ones(1)
    for judge in doubled[1:]:
        ways = np.unique(judge[shuffles], axis=0)
        sums = np.sort((sums[:, None] + ways).reshape(-1, n))  # Which item has which sum does not matter.
        _keys, first, kinds = np.unique(sums @ places, return_index=True, return_inverse=True)
        sums, chances = sums[first], np.bincount(kinds, chances.repeat(len(ways))) / len(ways)
    return min(float(chances[(sums**2).sum(axis=1) >= (doubled.sum(axis=0) ** 2).sum()].sum()), 1.0)
