"""Messages as the words in them: runs of letters and digits, and for Chinese, characters and their pairs."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, repeat
from operator import add

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.information.symbols import _HAN

_UNSPACED = re.compile(f"(?:{_HAN.pattern}|[\u3041-\u30fa\u30fc])+")  # with Japanese kana
_SIGNS = re.compile(r"[^\w\x00-\x7f]")
# Lower-cases UTF-8 and blanks its punctuation, as far as those are ASCII.
_PLAIN = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_SPACE, _END = 32, 255  # No UTF-8 has the byte that ends a message.
_MANY = 1000


@cache
def _blanked(sign: str) -> str:
    """An accent or a vowel sign is part of its word, though a selector of an emoji's style is not."""
    return sign if unicodedata.category(sign)[0] == "M" and sign not in "\ufe0e\ufe0f" else " "


def _pieces(found: re.Match[str]) -> str:
    run = found[0]
    return " ".join(["", *map(add, run, run[1:]), *run, ""])


def _spaced(message: str) -> str:
    message = _SIGNS.sub(lambda found: _blanked(found[0]), unicodedata.normalize("NFKC", message).lower())
    return _UNSPACED.sub(_pieces, message)


@kernel
def number_words(
    text: np.ndarray,
    slots: np.ndarray,
    spelled: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """A space follows every word. Each new one is copied to ``spelled``, whose used length is returned.

    ``slots`` is a hash table of the words' places, plus 1. It spares a Python object for each word.
    """
    row, used, distinct, start, code = 0, 0, 0, 0, 0
    for at in range(len(text)):
        byte = int(text[at])
        if byte != _SPACE and byte != _END:
            code = ((code ^ byte) * 16777619) & 0xFFFFFFFF
            continue
        if byte == _END:
            row += 1
            bounds[row] = used
        elif start < at:
            slot, size = (code ^ (code >> 15)) & (len(slots) - 1), at + 1 - start
            while slots[slot]:
                known, same = starts[slots[slot] - 1], 0
                while same < size and spelled[known + same] == text[start + same]:
                    same += 1
                if same == size:
                    break
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                for offset in range(size):
                    spelled[starts[distinct] + offset] = text[start + offset]
                distinct += 1
                slots[slot], starts[distinct] = distinct, starts[distinct - 1] + size
            places[used] = slots[slot] - 1
            used += 1
        start, code = at + 1, 0
    return starts[distinct]


def numbered_words(messages: Sequence[str]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Where each message's words start and end, each word's place among the distinct ones, and those."""
    texts = [(one if one.isascii() else _spaced(one)).encode() for one in messages]
    text = np.frombuffer(bytearray([_SPACE, _END]).join([*texts, b""]).translate(_PLAIN), np.uint8)
    most, spelled = int(np.count_nonzero(text == _SPACE)), np.empty_like(text)
    slots, starts = np.zeros(2 << most.bit_length(), np.int32), np.zeros(most + 1, np.int64)
    places, bounds = np.empty(most, np.int32), np.zeros(len(texts) + 1, np.int64)
    size = number_words(text, slots, spelled, starts, places, bounds)
    return bounds, places[: bounds[-1]], spelled[:size].tobytes().decode().split(" ")[:-1]


@dataclass(frozen=True)
class Look:
    """What a column's text looks like. Looks add, so the verdict does not depend on how rows are split."""

    is_labels: bool = False
    cells: int = 0
    words: float = 0
    distinct: frozenset[str] = frozenset()  # up to `_MANY` of them

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Look":
        unspaced = (sum(map(len, _UNSPACED.findall(text))) for text in texts if not text.isascii())
        # A Chinese word has about two characters.
        more = sum(map(str.count, texts, repeat(" "))) + sum(max(size / 2 - 1, 0) for size in unspaced)
        return cls(True, len(texts), len(texts) + more, frozenset(islice(set(texts), _MANY)))

    def __add__(self, other: "Look") -> "Look":
        distinct = frozenset(islice(self.distinct | other.distinct, _MANY))
        return Look(
            self.is_labels | other.is_labels, self.cells + other.cells, self.words + other.words, distinct
        )

    def family(self, alone: bool) -> str:
        """Labels are short and repeat. Taking them for messages does less harm than the reverse."""
        repeats = not alone and len(self.distinct) < min(self.cells / 2, _MANY)
        if self.words > self.cells * (2.5 if repeats else 1.25):
            return "words"
        return "categorical" if self.is_labels else "gaussian"
