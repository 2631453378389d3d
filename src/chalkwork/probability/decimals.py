"""Doubles as the short decimals that they spell, so that 0.1 + 0.2 is 0.3 in a column of any length."""

from typing import Any

import numpy as np

_DIGITS, _ROUNDING, _MOST_SAMPLED = 12, 2.0**-50, 1000
_TENS = np.array([float(10**power) for power in range(23)])  # all that a double holds exactly


def _unit(sizes: Any, digits: int) -> np.ndarray:
    """The power of ten that brings so many digits before the point, but never less than 1."""
    with np.errstate(all="ignore"):
        return _TENS.take((digits - np.ceil(np.log10(sizes + 1e-300))).astype(np.intp), mode="clip")


def _rounded(doubles: Any, unit: np.ndarray) -> np.ndarray:
    return np.rint(doubles * unit) / unit


def as_doubles(cells: np.ndarray) -> np.ndarray:
    """A narrow float is the decimal that it spells, or else 0.3 would be more than 0.3."""
    doubles = cells.astype(float, copy=False)
    for digits in (7, 6) if cells.itemsize < 8 else ():
        short = _rounded(doubles, _unit(abs(doubles), digits))
        doubles = np.where(short.astype(cells.dtype) == cells, short, doubles)
    return doubles


def _nearest(doubles: Any, sizes: Any) -> tuple[np.ndarray, np.ndarray]:
    """The nearest short decimals, and whether only rounding at those ``sizes`` parts each from its double."""
    short = _rounded(doubles, _unit(sizes, _DIGITS))
    return short, abs(short - doubles) <= np.minimum(sizes, 10.0**_DIGITS) * _ROUNDING


def are_short(doubles: np.ndarray) -> bool:
    """Whether at least half are short decimals, but for rounding."""
    some = doubles[:: 1 + (len(doubles) - 1) // _MOST_SAMPLED]
    return bool(2 * np.count_nonzero(_nearest(some, abs(some))[1]) >= len(some))


def _greatest(doubles: Any) -> float:
    return float(max(np.max(doubles), -np.min(doubles)))


def snapped(doubles: Any, sizes: Any = 0.0) -> np.ndarray:
    """Each becomes a short decimal if it misses one only by rounding, at its own size or at ``sizes``."""
    if (_rounded(doubles, _unit(max(_greatest(doubles), np.max(sizes)), _DIGITS)) == doubles).all():
        return doubles
    short, are_near = _nearest(doubles, np.maximum(abs(doubles), sizes))
    return np.where(are_near, short, doubles)


def _in_units(function: Any, a: np.ndarray, b: np.ndarray, sizes: Any) -> tuple[np.ndarray, np.ndarray]:
    """The results, and whether each is sound because both numbers are whole in its unit."""
    unit = _unit(sizes, 15)
    first, second = np.rint(a * unit), np.rint(b * unit)
    are_whole = (first / unit == a) & (second / unit == b)
    return first / second if function is np.divide else function(first, second) / unit, are_whole


def on_decimals(function: Any, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A sum, remainder or quotient is worked in whole numbers, and so is rounded only once."""
    if function not in (np.add, np.mod, np.divide):
        return snapped(function(a, b))
    exact, are_whole = _in_units(function, a, b, max(_greatest(a), _greatest(b)))
    if are_whole.all():  # One unit for all the rows is quicker, and usually serves.
        return exact
    exact, are_whole = _in_units(function, a, b, np.maximum(abs(a), abs(b)))
    return np.where(are_whole, exact, snapped(function(a, b)))
