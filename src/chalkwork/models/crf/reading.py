"""Items packed as MessagePack, read into numbered entries without the GIL.

Visiting each cell of each dict from Python would be most of the time that tagging takes. Packing visits each
once, and all the rest happens here: spelling out the names, and finding them in a hash table.
"""

import numpy as np

from chalkwork.engine.kernel import kernel

UNREADABLE, FULL = -1, -2
END = 0xFF  # of a name, since no UTF-8 has this byte
DEEPEST = 16
_COLON = ord(":")
_OTHER, _TEXT, _BYTES, _LIST, _DICT, _NONE, _UNSIGNED, _SIGNED, _DOUBLE = range(9)


def _formats() -> np.ndarray:
    """By an object's first byte: its kind, the width of its size or value, and that number if it has none."""
    table = np.zeros((256, 3), np.int64)
    for kind, first, numbers in [
        (_UNSIGNED, 0x00, range(128)),
        (_DICT, 0x80, range(16)),
        (_LIST, 0x90, range(16)),
        (_TEXT, 0xA0, range(32)),
        (_NONE, 0xC0, range(1)),
        (_UNSIGNED, 0xC2, range(2)),  # False and True
        (_SIGNED, 0xE0, range(-32, 0)),
    ]:
        table[first : first + len(numbers)] = [(kind, 0, number) for number in numbers]
    for kind, first, widths in [
        (_BYTES, 0xC4, [1, 2, 4]),
        (_DOUBLE, 0xCB, [8]),
        (_UNSIGNED, 0xCC, [1, 2, 4]),
        (_SIGNED, 0xD0, [1, 2, 4, 8]),
        (_TEXT, 0xD9, [1, 2, 4]),
        (_LIST, 0xDC, [2, 4]),
        (_DICT, 0xDE, [2, 4]),
    ]:
        table[first : first + len(widths)] = [(kind, width, 0) for width in widths]
    return table


_FORMATS = _formats()


@kernel
def _header(packed: np.ndarray, at: int, trusted: bool) -> tuple[int, int, int]:
    """An object's kind, its size or the bits of its value, and where those end."""
    first = packed[np.uintp(at)]
    kind, width, number = _FORMATS[first, 0], _FORMATS[first, 1], _FORMATS[first, 2]
    if width and kind == _SIGNED and packed[np.uintp(at + 1)] > 127:
        number = -1
    for i in range(at + 1, at + 1 + width):
        number = int(np.int64(number) << 8 | packed[np.uintp(i)])
    return _TEXT if kind == _BYTES and trusted else kind, number, at + 1 + width


@kernel
def _spell(packed: np.ndarray, at: int, size: int, name: np.ndarray, length: int, code: int) -> int:
    """Add text to ``name``, and to its hash, which is FNV-1a."""
    for i in range(size):
        name[np.uintp(length + i)] = byte = packed[np.uintp(at + i)]
        code = (code ^ int(byte)) * 16777619 & 0xFFFFFFFF
    return code


@kernel
def _slot(name: np.ndarray, length: int, code: int, slots: np.ndarray, names: np.ndarray) -> int:
    """The one that holds the name, or else the empty one that would."""
    code ^= code >> 15
    while True:
        slot = code & (len(slots) - 1)
        at, same = slots[np.uintp(slot), 1] - 1, 0
        if at < 0:
            return slot
        while same < length and names[np.uintp(at + same)] == name[np.uintp(same)]:
            same += 1
        if same == length and names[np.uintp(at + same)] == END:
            return slot
        code += 1


@kernel
def read(
    packed: np.ndarray,
    trusted: bool,
    growing: bool,
    slots: np.ndarray,
    names: np.ndarray,
    name: np.ndarray,
    stack: np.ndarray,
    features: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
) -> int:
    """Write the entries of a list of items, and return their count, UNREADABLE or FULL.

    A slot holds a name's number and 1 more than its place in ``names``. If ``growing``, the table starts
    empty and takes every name; if not, only entries that can add to a score are kept. Bytes count as text
    only if ``trusted`` to be UTF-8.
    """
    _kind, left, at = _header(packed, 0, trusted)
    depth, keyed, prefix, seed = 0, 0, 0, 2166136261
    step, count, known, used = -1, 0, 0, 0
    while left or depth:
        if not left:
            depth -= 1
            left, keyed, prefix, seed = stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3]
            continue
        left, length, code, step = left - 1, prefix, seed, step + (depth == 0)
        kind, number, at = _header(packed, at, trusted)
        if keyed:
            if kind != _TEXT:
                return UNREADABLE
            code = _spell(packed, at, number, name, length, code)
            length += number
            kind, number, at = _header(packed, at + number, trusted)
            if kind <= _DICT:
                name[np.uintp(length)] = _COLON
                length, code = length + 1, (code ^ _COLON) * 16777619 & 0xFFFFFFFF
        if (kind == _LIST or kind == _DICT) and (keyed or not depth) and depth < DEEPEST:  # noqa: SIM109
            stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = left, keyed, prefix, seed
            depth, left, keyed, prefix, seed = depth + 1, number, int(kind == _DICT), length, code
            continue
        if kind == _TEXT and depth:
            code = _spell(packed, at, number, name, length, code)
            length, at, value = length + number, at + number, 1.0
        elif kind >= _NONE and keyed:
            value = np.int64(number).view(np.float64) if kind == _DOUBLE else float(number)
        else:
            return UNREADABLE
        if kind == _NONE or value != value or not (value or growing):
            continue
        slot = _slot(name, length, code, slots, names)
        if growing and not slots[slot, 1]:
            if used + length >= len(names) or 2 * known >= len(slots):
                return FULL
            for i in range(length):
                names[np.uintp(used + i)] = name[np.uintp(i)]
            names[used + length], slots[slot, 0], slots[slot, 1] = END, known, used + 1
            known, used = known + 1, used + length + 1
        if slots[slot, 1]:
            if count == len(features):
                return FULL
            features[count], steps[count], values[count] = slots[slot, 0], step, value
            count += 1
    return count
