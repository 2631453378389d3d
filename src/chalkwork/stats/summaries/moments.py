"""Moments and the lag-1 autocorrelation, from sums of powers about the median.

The mean is within one sd of the median, so taking it out of such sums afterwards loses no digits.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.parallel import map_reduce
from chalkwork.engine.parts import Parts
from chalkwork.stats.decimals import decimal_unit, not_decimal
from chalkwork.stats.summaries.pieces import Piece, each

_BLOCK = 2**15


class _Powers(NamedTuple):
    sums: np.ndarray  # of d to d⁴; then over neighbours a and b, of ab, a + b and 1
    first: float
    last: float

    def __add__(self, other: Any) -> "_Powers":
        a, b = self.last, other.first
        seam = 0 if math.isnan(a + b) else np.array([0, 0, 0, 0, a * b, a + b, 1])
        return _Powers(self.sums + other.sums + seam, self.first, other.last)


def _powers(piece: Piece, origin: float, ten: float, two: float) -> _Powers:
    def block(start: int) -> _Powers:
        x = piece.column.values[start : start + _BLOCK] if piece.column.levels is None else np.array([np.nan])
        d = (np.rint(x * ten) - round(origin * ten)) * two if ten > 1 else x * two - origin * two
        first, last = d[0], d[-1]
        if math.isnan(total := d.sum()):
            gaps = np.isnan(d)
            d[gaps], pairs = 0, ~(gaps[1:] | gaps[:-1])
            total, beside, count = d.sum(), ((d[1:] + d[:-1]) * pairs).sum(), int(np.count_nonzero(pairs))
        else:
            beside, count = 2 * total - first - last, len(d) - 1
        squares = d * d
        higher = [np.einsum("i,i", squares, factor) for factor in (d, squares)]
        return _Powers(
            np.array([total, squares.sum(), *higher, (d[1:] * d[:-1]).sum(), beside, count]), first, last
        )

    return map_reduce(block, range(0, len(piece.column.values), _BLOCK))


def moments(
    parts: Parts[list[Piece]], sizes: list[int], medians: list[float], spans: list[Any]
) -> list[dict[str, float]]:
    tens = [decimal_unit(*span) for span in spans]
    if max(tens) > 1:
        failures = parts.sum(each, lambda piece, ten: not_decimal(piece.column.values, ten), tens)
        tens = [1 if fails else ten for ten, fails in zip(tens, failures, strict=True)]
    # A power of two keeps fourth powers in range.
    reaches = ((high / 2 - low / 2) * ten for (low, high), ten in zip(spans, tens, strict=True))
    twos = [2.0 ** -max(math.frexp(reach)[1], -1000) for reach in reaches]
    found = parts.sum(each, _powers, medians, tens, twos)
    return [_figures(*column) for column in zip(found, sizes, medians, tens, twos, strict=True)]


def _figures(powers: _Powers, n: int, origin: float, ten: float, two: float) -> dict[str, float]:
    with np.errstate(all="ignore"):  # What too few values leave undefined is NaN.
        shift, second, third, fourth = powers.sums[:4] / n
        products, beside, pairs = powers.sums[4:]
        spread = second - shift**2
        sd = np.sqrt(spread * n / (n - 1)) / two / ten
        figures = {
            "mean": origin + shift / two / ten,
            "sd": sd,
            "variance": sd * sd,
            "standard_error": sd / np.sqrt(n),
            "skewness": (third - 3 * shift * second + 2 * shift**3) / spread**1.5,
            "kurtosis": (fourth - 4 * shift * third + 6 * shift**2 * second - 3 * shift**4) / spread**2 - 3,
            "autocorrelation": (products - shift * beside + pairs * shift**2) / (n * spread)
            if pairs
            else np.nan,
        }
    return {name: float(value) for name, value in figures.items()}
