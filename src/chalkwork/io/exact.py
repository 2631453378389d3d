"""Numbers as they were typed: 0.1 is 1/10, and "1/3" is a third."""

import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _

# The lengths are bounded, since 1e999999999 has a billion digits.
_DECIMAL = r"(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][+-]?\d{1,3})?"
_NUMBER = re.compile(rf"([+-]?{_DECIMAL})(?:/({_DECIMAL}))?(%?)", re.ASCII)
_SIGNS = str.maketrans({"−": "-", "⁄": "/", "、": ","})


def plain_text(text: str) -> str:
    # NFKC would run 10² together as 102, and 1½ as 11/2.
    marked = re.sub(r"(?<=\d)(?=[¹²³⁰-₎¼-¾⅐-⅞])", "^", text)
    return re.sub(
        r" ?/ ?| %", lambda found: found[0].strip(), unicodedata.normalize("NFKC", marked).translate(_SIGNS)
    )


def spelled_fraction(text: str) -> Fraction | None:
    """The number that ``text`` spells as a decimal, a fraction or a percentage, if it does."""
    found = _NUMBER.fullmatch(plain_text(text).strip())
    if not found or not (bottom := Fraction(found[2] or 1)):
        return None
    return Fraction(found[1]) / bottom / (100 if found[3] else 1)


def as_fraction(value: Any, name: str) -> Fraction:
    """A float counts as the shortest decimal that spells it."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, float) and math.isfinite(value):
        return Fraction(Decimal(str(value)))
    number = spelled_fraction(str(value)) if isinstance(value, str | float | Decimal | np.floating) else None
    if number is None:
        raise InputError(
            _(
                "{name} holds “{value}”, which is not a number such as 0.25 or 1/4.",
                name=name,
                value=str(value)[:40],
            )
        )
    return number


def as_fractions(cells: np.ndarray, name: str) -> np.ndarray:
    return np.array([as_fraction(cell, name) for cell in cells.flat], dtype=object).reshape(cells.shape)


def typed_rows(text: str) -> list[list[str]]:
    """The cells of ``1 2; 3 4`` or ``[[1, 2], [3, 4]]``."""
    rows = []
    for line in re.split(r"[;\n\])]", plain_text(text)):
        cells = re.findall(r"[^\s,\[(]+", line)
        if re.search(r"\d,\d", line) and re.search(r"\d +[-\d]", line) and all(map(_NUMBER.fullmatch, cells)):
            raise InputError(
                _("A comma here may be part of a number: write 1.5 and 1500, with spaces between values.")
            )
        rows += [cells] * bool(cells)
    return rows


def typed_array(value: Any, name: str, ndim: int) -> Any:
    """Text as a vector or matrix of fractions, and one number or row as the matrix that it stands for."""
    if isinstance(value, str):
        rows = typed_rows(value)
        if len({len(row) for row in rows}) != 1:
            raise InputError(_("{name} must hold finite numbers only, in rows of equal length.", name=name))
        cells = as_fractions(np.array(rows, dtype=object), name)
        return cells.ravel() if ndim == 1 and 1 in cells.shape else cells
    if not np.iterable(value):
        return np.full([1] * ndim, value, dtype=object)
    return [value] if ndim == 2 and isinstance(value, list) and value and not np.ndim(value[0]) else value
