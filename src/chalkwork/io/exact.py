"""Numbers as they were typed: 0.1 is 1/10, and "1/3" is a third."""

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


def _plain(text: str) -> str:
    # NFKC would run 10² together as 102, and 1½ as 11/2.
    marked = re.sub(r"(?<=\d)(?=[¹²³⁰-₎¼-¾⅐-⅞])", "^", text)
    return re.sub(
        r" ?/ ?| %", lambda found: found[0].strip(), unicodedata.normalize("NFKC", marked).translate(_SIGNS)
    )


def spelled_fraction(text: str) -> Fraction | None:
    """The number that ``text`` spells as a decimal, a fraction or a percentage, if it does."""
    found = _NUMBER.fullmatch(_plain(text).strip())
    if not found or not (bottom := Fraction(found[2] or 1)):
        return None
    return Fraction(found[1]) / bottom / (100 if found[3] else 1)


def as_fraction(value: Any, name: str) -> Fraction:
    """A float counts as the shortest decimal that spells it."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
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
    rows = (re.findall(r"[^\s,\[(]+", row) for row in re.split(r"[;\n\])]", _plain(text)))
    return [row for row in rows if row]
