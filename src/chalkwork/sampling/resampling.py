"""Turning weights into copies, by points on a line where each item owns a stretch as long as its weight."""

from typing import Any

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_generator, as_numbers
from chalkwork.language import _

SCHEMES = ("systematic", "stratified", "residual", "multinomial")
MOST_DRAWS = 10**8


def resample(weights: Any, n: int | None = None, scheme: str = "systematic", rng: Any = None) -> np.ndarray:
    """``n`` indices in rising order, in which each item's expected share is its share of the weight."""
    shares = as_numbers(weights, "weights", 1)
    if shares.min() < 0 or shares.max() == 0:
        raise InputError(
            _(
                "weights must be 0 or more, and not all 0. For log-weights, subtract the greatest and take "
                "exp."
            )
        )
    shares /= shares.max()
    shares /= shares.sum()
    n = len(shares) if n is None else as_count(n, "n", 0, MOST_DRAWS)
    return parents(shares, n, as_choice(scheme, "scheme", SCHEMES), as_generator(rng))


def parents(shares: np.ndarray, n: int, scheme: str, rng: np.random.Generator) -> np.ndarray:
    """`resample`, for shares that are known to add up to 1."""
    indices = np.zeros(n + 1, dtype=np.intp)
    if scheme in ("systematic", "stratified"):
        one_in_each_stratum(shares, rng.random(1 if scheme == "systematic" else n + 1), indices)
    elif scheme == "multinomial":
        locate(shares, _sorted_uniforms(n, rng), indices)
    else:
        # The whole part of each expected count is certain. The slack keeps 3 − 1e-16 from counting as 2.
        expected = shares * n
        copies = (expected * (1 + 1e-12)).astype(np.intp)
        if left := n - int(copies.sum()):
            rest = np.maximum(expected - copies, 0)
            copies += np.bincount(parents(rest / rest.sum(), left, "multinomial", rng), minlength=len(copies))
        return np.repeat(np.arange(len(shares)), copies)
    return indices[:n]


def _sorted_uniforms(n: int, rng: np.random.Generator) -> np.ndarray:
    """The gaps between sorted uniforms are exponentials, scaled to add up to 1."""
    points = rng.standard_exponential(n + 1).cumsum()
    points /= points[-1]
    return points[:n]


@kernel
def _last_with_weight(shares: np.ndarray) -> int:
    """It takes whatever rounding leaves over, so an item of weight 0 is never drawn."""
    last = len(shares) - 1
    while shares[last] == 0:
        last -= 1
    return last


@kernel
def one_in_each_stratum(shares: np.ndarray, offsets: np.ndarray, indices: np.ndarray) -> None:
    """Point j is ``(j + offsets[j]) / n``; one offset serves all. ``indices`` holds n + 1 zeros."""
    n, edge, stride = len(indices) - 1, 0.0, int(len(offsets) > 1)
    for i in range(_last_with_weight(shares)):
        edge += shares[i] * n
        stratum = min(int(edge), n)
        indices[min(stratum + (offsets[stratum * stride] < edge - stratum), n)] = i + 1
    parent = 0
    for j in range(n):
        indices[j] = parent = max(parent, indices[j])


@kernel
def locate(shares: np.ndarray, points: np.ndarray, indices: np.ndarray) -> None:
    """The owner of each of the sorted ``points``."""
    i, edge, last = 0, shares[0], _last_with_weight(shares)
    for j in range(len(points)):
        while points[j] >= edge and i < last:
            i += 1
            edge += shares[i]
        indices[j] = i
