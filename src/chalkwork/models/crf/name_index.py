"""Finding many feature names at once. A dict spends most of its time waiting for scattered objects."""

from collections.abc import Iterable

import numpy as np

from chalkwork.engine.kernel import kernel


@kernel
def _spells(names: np.ndarray, at: int, text: np.ndarray, start: int, stop: int) -> bool:
    while start < stop and names[np.uintp(at)] == text[np.uintp(start)]:
        at, start = at + 1, start + 1
    return start == stop


@kernel
def probe(
    prefix: np.ndarray, text: np.ndarray, names: np.ndarray, slots: np.ndarray, add: bool, found: np.ndarray
) -> None:
    """Look up ``prefix`` followed by each piece of ``text``. Pieces, like ``names``, end in a zero byte.

    The hash is FNV-1a. A slot holds a name's number and where it begins, or -1.
    """
    seed, mask, start = np.int64(2166136261), len(slots) - 1, 0
    for i in range(len(prefix)):
        seed = (seed ^ np.int64(prefix[i])) * 16777619 & 0xFFFFFFFF
    for piece in range(len(found)):
        code, stop = seed, start
        while text[np.uintp(stop)]:
            code = (code ^ np.int64(text[np.uintp(stop)])) * 16777619 & 0xFFFFFFFF
            stop += 1
        slot = (code ^ code >> 15) & mask
        while slots[slot, 1] >= 0:
            at = slots[slot, 1]
            if _spells(names, at, prefix, 0, len(prefix)) and _spells(
                names, at + len(prefix), text, start, stop + 1
            ):
                break
            slot = (slot + 1) & mask
        if add:
            slots[slot, 0], slots[slot, 1] = piece, start
        found[piece], start = slots[slot, 0], stop + 1


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        # No text encodes to 0xFF, so a name with a zero byte of its own matches nothing.
        pieces = [_encoded(name).replace(b"\0", b"\xff") for name in names]
        self._names = np.frombuffer(b"\0".join([*pieces, b""]), np.uint8)
        self._slots = np.full((2 << len(pieces).bit_length(), 2), -1)
        probe(self._names[:0], self._names, self._names, self._slots, True, np.empty(len(pieces), np.int32))

    def find(self, prefix: str, endings: list[str]) -> np.ndarray | None:
        """Each name's number, or -1; None if a zero byte is in the way. TypeError if one is not text."""
        joined = _encoded("\0".join(endings) + "\0")
        text = np.frombuffer(joined, np.uint8)
        if len(text) - np.count_nonzero(text) != len(endings) or "\0" in prefix:
            return None
        found = np.empty(len(endings), np.int32)
        probe(np.frombuffer(_encoded(prefix), np.uint8), text, self._names, self._slots, False, found)
        return found
