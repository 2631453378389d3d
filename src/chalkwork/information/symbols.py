"""Text as a sequence of numbered characters, letters or words."""

import re
import unicodedata
from collections import defaultdict
from itertools import count

import numpy as np

from chalkwork.errors import InputError
from chalkwork.information.columns import Column, tally
from chalkwork.language import _

UNITS = {
    "characters": _("characters"),
    "letters": _("letters"),
    "words": _("words"),
    "chinese": _("Chinese characters"),
}
HAN = re.compile("[〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_UNSPACED = re.compile(HAN.pattern + "{9}")


def symbols_of(text: str, unit: str, name: str) -> Column:
    if not isinstance(text, str):
        raise InputError(_("{name} must be a string to be read as text.", name=name))
    text = unicodedata.normalize("NFC", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if unit != "characters":
        text = _only_letters(text.lower(), unit)
    if not text or (unit == "words" and text.isspace()):
        raise InputError(_("{name} has no {symbols}.", name=name, symbols=UNITS[unit]))
    if unit != "words":
        points, codes, counts = tally(_code_points(text))
        return Column(name, unit, codes, [*map(chr, points.tolist())], counts)
    if not text.isascii() and _UNSPACED.search(text):
        raise InputError(
            _(
                "{name} has Chinese with no spaces between its words: add them, or count characters.",
                name=name,
            )
        )
    words, places = text.split(), defaultdict[str, int](count().__next__)
    codes = np.fromiter(map(places.__getitem__, words), np.intp, len(words))
    return Column(name, unit, codes, list(places), np.bincount(codes))


def _code_points(text: str) -> np.ndarray:
    if text.isascii():
        return np.frombuffer(text.encode(), np.int8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def _only_letters(text: str, unit: str) -> str:
    """Anything else is dropped, or between words becomes a space. An accent counts as a letter."""

    def is_kept(character: str) -> bool:
        return bool(HAN.match(character)) if unit == "chinese" else unicodedata.category(character)[0] in "LM"

    if text.isascii():  # Only then is translate quick.
        other = " " if unit == "words" else None
        return text.translate({point: other for point in range(128) if not is_kept(chr(point))})
    table = np.bincount(points := _code_points(text)).astype("<i4")
    for point in np.flatnonzero(table).tolist():
        table[point] = point if is_kept(chr(point)) else ord(" ")
    points = table.take(points)
    return (points if unit == "words" else points[points != ord(" ")]).tobytes().decode("utf-32-le")
