"""Probabilities and outcomes as people give them: text, lists, dicts or arrays."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_numbers, as_probabilities
from chalkwork.io.exact import as_fraction, spelled_fraction, typed_array
from chalkwork.io.labels import as_label, by_label
from chalkwork.language import _
from chalkwork.probability.decimals import as_doubles

MOST_OUTCOMES = 2_000_000
MOST_HAND_TYPED = 1000


class Numbers(NamedTuple):
    cells: np.ndarray  # of fractions or of doubles
    floats: bool  # Floats typed by hand are worked exactly, but answered in floats.


def meant(value: Any, name: str) -> Fraction:
    """A float as the number that it is a rounding of: 0.1 * 0.7 is 7/100, and 1 / 3 is a third."""
    if not isinstance(value, float):
        return as_fraction(value, name)
    if abs((short := float(f"{value:.12g}")) - value) <= abs(value) / 2**50:
        return as_fraction(short, name)
    simple = (number := as_fraction(value, name)).limit_denominator(1000)
    return simple if abs(float(simple) - value) <= abs(value) / 2**50 else number


def as_exact(value: Any, name: str) -> Numbers:
    if np.asarray(value if hasattr(value, "dtype") else 0).dtype.kind == "f":
        return Numbers(as_numbers(as_doubles(np.asarray(value)), name), True)
    cells = np.array(typed_array(value, name, 2) if isinstance(value, str) else value, dtype=object)
    floats = any(issubclass(kind, float | np.floating) for kind in set(map(type, cells.flat)))
    if floats and cells.size > MOST_HAND_TYPED:
        return Numbers(as_numbers(value, name), True)
    return Numbers(np.array([meant(cell, name) for cell in cells.flat], object).reshape(cells.shape), floats)


def as_chances(value: Any, name: str) -> Numbers:
    return _in_range(as_exact(value, name), name)


def _in_range(numbers: Numbers, name: str) -> Numbers:
    for wrong in numbers.cells[(numbers.cells < 0) | (numbers.cells > 1)][:1]:
        raise InputError(
            _("{name} holds {value}, but a probability is from 0 to 1.", name=name, value=str(wrong))
        )
    return numbers


def as_weights(value: Any, name: str, counts: bool = False) -> Numbers:
    """Probabilities that add up to 1, or perhaps ``counts``. Exact ones become whole numbers."""
    cells = np.asarray(value) if counts else np.empty(0)
    cells, floats = (cells, False) if cells.dtype.kind in "iu" else as_exact(value, name)
    if counts and cells.any() and (cells >= 0).all() and not (cells % 1).any():
        floats = cells.dtype.kind == "f"
    else:
        as_probabilities(_in_range(Numbers(cells, floats), name).cells.astype(float).ravel(), name)
    return Numbers(whole_weights(cells), floats)


def whole_weights(chances: np.ndarray) -> np.ndarray:
    """Exact numbers as the least whole ones in the same proportion, and doubles as shares."""
    if chances.dtype.kind == "f":
        return chances / chances.sum()
    cells = chances.ravel().tolist()
    scale = math.lcm(*{cell.denominator for cell in cells})
    weights = [cell.numerator * (scale // cell.denominator) for cell in cells]
    kind = np.int64 if sum(weights) < 2**62 else object
    return np.array(weights, dtype=kind).reshape(chances.shape) // (math.gcd(*weights) or 1)


def as_positive(value: Any, name: str) -> Fraction:
    if not 1e-150 < (number := meant(value, name)) < 1e150:
        raise InputError(_("{name} must be above 0 (1e-150 to 1e150), not {value}.", name=name, value=value))
    return number


def answered(value: Any, floats: bool) -> Any:
    return float(value) if floats and isinstance(value, Fraction) else value


def as_value(value: Any, name: str) -> Any:
    """One value of a variable: text, a whole number or a fraction."""
    if type(value) is not Fraction:
        value = as_label(value, name)
    value = as_fraction(value, name) if isinstance(value, float) else value
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value


def typed_value(word: str) -> Any:
    number = spelled_fraction(word)
    return word.strip() if number is None else as_value(number, word)


def typed_items(text: str, name: str) -> list[Any] | dict[Any, Any]:
    """``H, T`` or ``1..6`` as a list, and ``rain: 0.4, dry: 0.6`` as a dict."""
    text = text.strip().strip("{}[]")
    items = [item for item in re.split("[,，、;；]", text) if item.strip()]
    if len(items) == 1:
        items = re.sub(r"\s*([:：=＝/]|\.\.+)\s*", r"\1", text).split()
    pairs = [re.split("[:：=＝]", item) for item in items]
    if any(len(pair) > 1 for pair in pairs):
        named = {typed_value(pair[0]): typed_value(pair[1]) for pair in pairs if len(pair) == 2}
        if len(named) < len(pairs):
            raise InputError(_("Write {name} as in “rain: 0.4, dry: 0.6”, with each name once.", name=name))
        return named
    values: list[Any] = []
    for item in items:
        if not item.strip(". …"):
            raise InputError(_("Write a range in {name} as 1..6.", name=name))
        if found := re.fullmatch(r"\s*(-?\d{1,15})\s*(?:\.\.+|…)\s*(-?\d{1,15})\s*", item):
            low, high = sorted(map(int, found.groups()))
            as_count(len(values) + high - low + 1, name, most=MOST_OUTCOMES)
            values += range(low, high + 1)
        else:
            values.append(typed_value(item))
    return values


def as_items(value: Any, name: str) -> Any:
    """A dict if the entries have names, and otherwise a list or an array. It is not empty."""
    items = typed_items(value, name) if isinstance(value, str) else by_label(value)
    if not hasattr(items, "__len__"):
        items = list(items) if np.iterable(items) else []
    if not len(items):
        raise InputError(_("{name} must be a list or a dict, with at least one entry.", name=name))
    return dict(items) if isinstance(items, Mapping) else items


def percent(chance: Any) -> str:
    """With enough digits that it is not taken for 100%."""
    gap = float(1 - chance)
    digits = 3 if not 0 < gap < 0.01 else min(1 - math.floor(math.log10(gap)), 15)
    return f"{float(100 * chance):.{digits}g}%"
