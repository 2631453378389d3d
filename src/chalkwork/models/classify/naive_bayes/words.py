"""Messages as the words in them: runs of letters and digits, and for Chinese, characters and their pairs."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.information.symbols import HAN

_UNSPACED = re.compile(f"(?:{HAN.pattern}|[\u3041-\u30fa\u30fc])+")  # with Japanese kana
_WIDE_SIGNS = re.compile("[，！？：；（）～…]")  # Normalising is ten times as quick without these.
_GAP, _LETTER, _ALONE = 1, 2, 3
_KINDS = np.zeros(0x110000, np.uint8)  # of each code point, filled in when it is first met
_SPACE = ord(" ")
_MANY = 1000


def _kind(sign: str) -> int:
    """An accent or a vowel sign is part of its word, though a selector of an emoji's style is not."""
    is_mark = unicodedata.category(sign)[0] == "M" and sign not in "\ufe0e\ufe0f"
    return _ALONE if _UNSPACED.match(sign) else _LETTER if sign.isalnum() or is_mark else _GAP


@kernel
def number_words(
    text: np.ndarray,
    kinds: np.ndarray,
    slots: np.ndarray,
    spelled: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """Each new word is copied to ``spelled`` with a space after it, and the length used is returned.

    ``bounds`` come in counting characters, and go out counting words. A space ends each message.
    ``slots`` is a hash table of the words' places, plus 1. It spares a Python object for each word.
    """
    used, distinct, at = 0, 0, 0
    for row in range(1, len(bounds)):
        while at < bounds[row]:
            start, kind = at, kinds[at]
            at += 1
            if kind == _GAP:
                continue
            while kind == _LETTER and kinds[at] == _LETTER:
                at += 1
            for stop in range(at + (kind == kinds[at]), at - 1, -1):  # A pair, then its first character.
                code, size = 0, stop - start
                for offset in range(np.uint64(start), np.uint64(stop)):
                    code = ((code ^ int(text[offset])) * 2654435761) & 0x7FFFFFFF
                slot = (code ^ (code >> 15)) & (len(slots) - 1)
                while slots[slot]:
                    known, same = starts[slots[slot] - 1], 0
                    while same < size and spelled[known + same] == text[start + same]:
                        same += 1
                    if same == size and spelled[known + same] == _SPACE:
                        break
                    slot = (slot + 1) & (len(slots) - 1)
                if not slots[slot]:
                    for same in range(size):
                        spelled[starts[distinct] + same] = text[start + same]
                    spelled[starts[distinct] + size] = _SPACE
                    distinct += 1
                    slots[slot], starts[distinct] = distinct, starts[distinct - 1] + size + 1
                places[used] = slots[slot] - 1
                used += 1
        bounds[row] = used
    return starts[distinct]


def numbered_words(messages: Sequence[str]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Where each message's words start and end, each word's place among the distinct ones, and those."""
    texts = [
        (one if one.isascii() else unicodedata.normalize("NFKC", _WIDE_SIGNS.sub(" ", one))).lower()
        for one in messages
    ]
    joined = " ".join([*texts, ""])
    codec, unit = ("ascii", "u1") if joined.isascii() else ("utf-32-le", "<u4")
    text = np.frombuffer(joined.encode(codec, "replace"), unit)
    if not (kinds := _KINDS[text]).all():
        new = np.flatnonzero(np.bincount(text[kinds == 0]))
        _KINDS[new] = [_kind(chr(point)) for point in new.tolist()]
        kinds = _KINDS[text]
    alone = int(np.count_nonzero(kinds == _ALONE))
    most, spelled = int(np.count_nonzero(kinds == _GAP)) + 3 * alone, np.empty(len(text) + 5 * alone, unit)
    slots, starts = np.zeros(2 << most.bit_length(), np.int32), np.zeros(most + 1, np.int64)
    places, bounds = np.empty(most, np.int32), np.cumsum([0, *map(len, texts)]) + np.arange(len(texts) + 1)
    size = number_words(text, kinds, slots, spelled, starts, places, bounds)
    return bounds, places[: bounds[-1]], spelled[:size].tobytes().decode(codec).split(" ")[:-1]


@dataclass(frozen=True)
class Look:
    """What a column's text looks like. Looks add, so the verdict does not depend on how rows are split."""

    is_labels: bool = False
    cells: int = 0
    words: float = 0
    distinct: frozenset[str] = frozenset()  # up to `_MANY` of them

    @classmethod
    def of(cls, texts: Sequence[str], times: np.ndarray) -> "Look":
        """From the distinct ``texts``, and how often each occurs. A Chinese word has about two characters."""
        words = [
            text.count(" ") + (1 if text.isascii() else max(sum(map(len, _UNSPACED.findall(text))) / 2, 1))
            for text in texts
        ]
        return cls(True, int(times.sum()), float(times @ words), frozenset(texts[:_MANY]))

    def __add__(self, other: "Look") -> "Look":
        distinct = frozenset(islice(self.distinct | other.distinct, _MANY))
        return Look(
            self.is_labels | other.is_labels, self.cells + other.cells, self.words + other.words, distinct
        )

    def family(self, alone: bool) -> str:
        """Labels are short and repeat. Taking them for messages does less harm than the reverse."""
        repeats = not alone and len(self.distinct) < min(self.cells / 2, _MANY)
        all_differ = alone and len(self.distinct) == min(self.cells, _MANY) > 0  # As labels they say nothing.
        if all_differ or self.words > self.cells * (2.5 if repeats else 1.25):
            return "words"
        return "categorical" if self.is_labels else "gaussian"
