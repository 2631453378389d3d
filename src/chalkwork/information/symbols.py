"""Text as a sequence of numbered characters, letters or words."""

import re
import unicodedata
from itertools import count

import numpy as np

from chalkwork.errors import InputError
from chalkwork.information.columns import Column
from chalkwork.io.labels import tally
from chalkwork.language import _

UNITS = {
    "characters": _("characters"),
    "letters": _("letters"),
    "words": _("words"),
    "chinese": _("Chinese characters"),
}
HAN = re.compile("[〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)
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
    codes, words = _numbered_words(text)
    return Column(name, unit, codes, words, np.bincount(codes))


def _numbered_words(text: str) -> tuple[np.ndarray, list[str]]:
    """In the order in which they first come. Making a string of each would take most of the time."""
    cells = np.frombuffer(f" {text}{' ' * 8}".encode(), np.uint8)
    starts, ends = np.flatnonzero(np.diff(cells == ord(" "))).reshape(-1, 2).T + 1
    # A word of up to 8 bytes is its own number. A longer one is given a number whose first byte is 0.
    sizes, eights = ends - starts, np.ndarray(len(cells) - 7, "<u8", cells, strides=1)
    keys, is_long = eights[starts] & _MASKS.take(sizes, mode="clip"), sizes > 8
    long_words = _picked(cells, starts[is_long], sizes[is_long])
    keys[is_long] = np.fromiter(
        map(dict[str, int]().setdefault, long_words, count(0, 256)), np.uint64, len(long_words)
    )
    distinct, codes, _counts = tally(keys)
    firsts = np.full(len(distinct), len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    rising = np.sort(firsts)
    return rising.searchsorted(firsts).take(codes), _picked(cells, starts[rising], sizes[rising])


def _picked(cells: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> list[str]:
    """Some of the words, each copied with the space after it."""
    shifts = (starts + sizes + 1 - np.cumsum(sizes + 1)).repeat(sizes + 1)
    return cells.take(shifts + np.arange(len(shifts))).tobytes().decode().split()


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
