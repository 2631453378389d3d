"""Turning weights into copies, by points on a line where each item owns a stretch as long as its weight."""

from typing import Any

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_generator, as_numbers
from chalkwork.language import _

SCHEMES = ("systematic", "stratified", "residual", "multinomial")
MOST_DRAWS = 10**8
_SLACK = 1 + 1e-12  # keeps 3 − 1e-16 from counting as 2


def resample(weights: Any, n: int | None = None, scheme: str = "systematic", rng: Any = None) -> np.ndarray:
    """``n`` indices in rising order, in which each item's expected share is its share of the weight."""
    shares = as_numbers(weights, "weights", 1)
    if not normalise(shares):
        raise InputError(
            _(
                "weights must be 0 or more, and not all 0. For log-weights, subtract the greatest and take "
                "exp."
            )
        )
    n = len(shares) if n is None else as_count(n, "n", 0, MOST_DRAWS)
    return parents(shares, n, as_choice(scheme, "scheme", SCHEMES), as_generator(rng))


def parents(shares: np.ndarray, n: int, scheme: str, rng: np.random.Generator) -> np.ndarray:
    """`resample`, for shares that are known to add up to 1."""
    indices = np.zeros(n + 1, dtype=np.intp)
    if scheme in ("systematic", "stratified"):
        one_in_each_stratum(shares, rng.random(1 if scheme == "systematic" else n + 1), indices)
    else:
        certain = n * (scheme == "residual")
        locate(shares, certain, rng.standard_exponential(n - whole_copies(shares, certain) + 1), indices)
    return indices[:n]


@kernel
def normalise(shares: np.ndarray) -> bool:
    """In place. False if one is negative or all are 0. Their own sum may overflow."""
    least, total, shrunk = 0.0, 0.0, 0.0
    for i in range(len(shares)):
        least, total, shrunk = min(least, shares[i]), total + shares[i], shrunk + shares[i] * 2.0**-64
    if least < 0 or total == 0:
        return False
    factor, total = (1.0, total) if total < np.inf else (2.0**-64, shrunk)
    for i in range(len(shares)):
        shares[i] = shares[i] * factor / total
    return True


@kernel
def whole_copies(shares: np.ndarray, n: int) -> int:
    copies = 0
    for i in range(len(shares) if n else 0):
        copies += int(shares[i] * n * _SLACK)
    return copies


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
    _filled(indices)


@kernel
def _filled(indices: np.ndarray) -> None:
    """From each item's first place, all of its places."""
    parent = 0
    for j in range(len(indices) - 1):
        indices[j] = parent = max(parent, indices[j])


@kernel
def locate(shares: np.ndarray, certain: int, gaps: np.ndarray, indices: np.ndarray) -> None:
    """Each item has the whole part of ``certain`` times its share, and uniform points fall on what is left.

    The gaps between sorted uniforms are exponentials, scaled to add up to the length of the line.
    """
    left, whole = len(gaps) - 1, 0.0
    for j in range(left + 1):
        gaps[j] = whole = whole + gaps[j]
    gaps[left] = np.inf
    scale, edge, copies, j = whole / max(left, 1) if certain else whole, 0.0, 0, 0
    for i in range(_last_with_weight(shares)):
        own = int(shares[i] * certain * _SLACK)
        edge += max(shares[i] * max(certain, 1) - own, 0.0) * scale
        copies += own
        first = j
        for ahead in range(4):  # As many as usually fall here, with no branch to mispredict.
            j += int(gaps[min(first + ahead, left)] < edge)
        while gaps[j] < edge:
            j += 1
        indices[copies + j] = i + 1
    _filled(indices)
