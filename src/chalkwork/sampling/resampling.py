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
    is_ready = (
        type(weights) is np.ndarray and weights.dtype == float and weights.ndim == 1 and weights.flags.carray
    )
    if not (is_ready and 1e-200 < (total := total_of(weights)) < 1e200):
        weights = as_numbers(weights, "weights", 1)
        if weights.min() < 0 or weights.max() == 0:
            raise InputError(
                _(
                    "weights must be 0 or more, and not all 0. For log-weights, subtract the greatest and "
                    "take exp."
                )
            )
        weights /= weights.max()  # Their own sum may overflow.
        total = total_of(weights)
    n = len(weights) if n is None else as_count(n, "n", 0, MOST_DRAWS)
    return parents(weights, n, as_choice(scheme, "scheme", SCHEMES), as_generator(rng), total)


def parents(
    weights: np.ndarray, n: int, scheme: str, rng: np.random.Generator, total: float = 1.0
) -> np.ndarray:
    """`resample`, for weights that are known to add up to ``total``."""
    indices = np.zeros(n + 1, dtype=np.intp)
    if scheme in ("systematic", "stratified"):
        one_in_each_stratum(weights, n / total, rng.random(1 if scheme == "systematic" else n + 1), indices)
    else:
        certain = n / total * _SLACK * (scheme == "residual")
        gaps = rng.standard_exponential(n - whole_copies(weights, certain) + 1)
        locate(weights, n / total, certain, gaps, indices)
    return indices[:n]


@kernel
def total_of(weights: np.ndarray) -> float:
    """NaN if one is negative."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] if weights[i] >= 0 else np.nan
    return total


@kernel
def whole_copies(weights: np.ndarray, rate: float) -> int:
    copies = 0
    for i in range(len(weights) if rate else 0):
        copies += int(weights[i] * rate)
    return copies


@kernel
def _last_with_weight(weights: np.ndarray) -> int:
    """It takes whatever rounding leaves over, so an item of weight 0 is never drawn."""
    last = len(weights) - 1
    while weights[last] == 0:
        last -= 1
    return last


@kernel
def one_in_each_stratum(weights: np.ndarray, rate: float, offsets: np.ndarray, indices: np.ndarray) -> None:
    """Point j is ``(j + offsets[j]) / rate``; one offset serves all. ``indices`` holds n + 1 zeros."""
    n, edge, stride = len(indices) - 1, 0.0, int(len(offsets) > 1)
    for i in range(_last_with_weight(weights)):
        edge += weights[i] * rate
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
def locate(weights: np.ndarray, rate: float, certain: float, gaps: np.ndarray, indices: np.ndarray) -> None:
    """Each item has the whole part of ``certain`` times its weight, and uniform points fall on what is left.

    The gaps between sorted uniforms are exponentials, scaled to add up to the length of the line.
    """
    left, whole = len(gaps) - 1, 0.0
    for j in range(left + 1):
        gaps[j] = whole = whole + gaps[j]
    gaps[left] = np.inf
    scale, edge, copies, j = whole / max(left, 1), 0.0, 0, 0
    for i in range(_last_with_weight(weights)):
        own = int(weights[i] * certain)
        edge += max(weights[i] * rate - own, 0.0) * scale
        copies += own
        first = j
        for ahead in range(4):  # As many as usually fall here, with no branch to mispredict.
            j += int(gaps[min(first + ahead, left)] < edge)
        while gaps[j] < edge:
            j += 1
        indices[copies + j] = i + 1
    _filled(indices)
