"""Feature dicts as numbered entries, with CRFsuite's meaning: ``{"word": "a"}`` is ``{"word:a": 1}``."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.crf import reading

_LARGEST = 1e140
_COLLECTIONS = (list, set, tuple, frozenset)
_NUMPY: dict[type, Any] = {np.dtype(code).type: float for code in "?bhilqBHILQefd"} | {np.str_: str}
_pack = msgspec.msgpack.Encoder(
    enc_hook=lambda value: _NUMPY[type(value)](value), decimal_format="number"
).encode


class Entries(NamedTuple):
    features: np.ndarray
    steps: np.ndarray
    values: np.ndarray

    def where(self, chosen: np.ndarray) -> "Entries":
        return Entries(*(array[chosen] for array in self))


class Table(NamedTuple):
    """Names in UTF-8, as the hash table of `reading.read`."""

    slots: np.ndarray
    text: np.ndarray

    def names(self) -> list[bytes]:
        return self.text.tobytes().split(bytes([reading.END]))[:-1]


def entries_of(items: list[Any], table: Table | None = None) -> tuple[Entries, Table]:
    """Those of the features in ``table``; or of all, with a new table. NaN and None are missing."""
    found = None
    with suppress(KeyError, TypeError, ValueError, OverflowError):  # Not everything can be packed.
        found = _read(_pack(items), False, table)
    if found:
        entries, table = found
    else:
        cells = [
            (step, {_utf8(name): value}) for step, item in enumerate(items) for name, value in _flat(item)
        ]
        entries, table = _read(_pack([cell for _step, cell in cells]), True, table)
        entries.steps[:] = np.array([step for step, _cell in cells])[entries.steps]
    if len(values := entries.values) and not -_LARGEST <= values.min() <= values.max() <= _LARGEST:
        worst = np.abs(values).argmax()
        raise InputError(
            _(
                "Feature “{name}” is {value}, but {need}.",
                name=table.names()[entries.features[worst]].decode(errors="replace"),
                value=values[worst],
                need=_("values must be finite and within ±1e140; write NaN for a missing one"),
            )
        )
    return entries, table


def _read(packed: bytes, trusted: bool, given: Table | None) -> Any:
    """The entries and their table, or None if the items must be made plainer first."""
    text, room = np.frombuffer(packed, np.uint8), len(packed) // 8 + 1
    scratch = np.empty(len(packed), np.uint8), np.empty((reading.DEEPEST, 4), np.int64)
    while True:
        table = given or Table(
            np.zeros((1 << room.bit_length() + 1, 2), np.int64), np.zeros(9 * room, np.uint8)
        )
        out = np.empty(room, np.int32), np.empty(room, np.uint32), np.empty(room)
        count = reading.read(text, trusted, not given, *table, *scratch, *out)
        if count != reading.FULL:
            return None if count < 0 else (Entries(*(array[:count] for array in out)), table)
        room *= 3


def _flat(item: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """The name and value of each feature of one item."""
    item = _builtin(item)
    if isinstance(item, _COLLECTIONS):
        names = list(map(_builtin, item))
        if not all(isinstance(name, str | bytes) for name in names):
            raise _unreadable(prefix[:-1], item)
        yield from zip((prefix + _text(name) for name in names), repeat(1.0))
    elif isinstance(item, Mapping):
        for key, cell in item.items():
            name, value = prefix + _text(_builtin(key)), _builtin(cell)
            if isinstance(value, str | bytes):
                yield name + ":" + _text(value), 1.0
            elif isinstance(value, (*_COLLECTIONS, Mapping)):
                yield from _flat(value, name + ":")
            elif value is not None and type(value).__name__ != "NAType":
                try:
                    yield name, float(value)
                except (TypeError, ValueError, OverflowError):
                    raise _unreadable(name, value) from None
    else:
        raise _unreadable("", item)


def _builtin(value: Any) -> Any:
    """What packing makes of it: text of a date, and of an Enum its value."""
    if type(value) not in (str, float, dict, list, tuple, bytes, Decimal):
        with suppress(TypeError):
            return msgspec.to_builtins(value, builtin_types=(bytes, Decimal))
    return value


def _text(name: Any) -> str:
    return name.decode(errors="surrogateescape") if isinstance(name, bytes) else f"{name}"


def _utf8(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def _unreadable(name: str, value: Any) -> InputError:
    if not name:
        return InputError(
            _(
                "An item of X is “{value}”, not a dict of features or a list of their names.",
                value=str(value)[:40],
            )
        )
    return InputError(
        _(
            "Feature “{name}” is “{value}”: give text, a number, a dict or a list of text. Real vectors go "
            "in a dict, or in one array for each sentence.",
            name=name,
            value=str(value)[:40],
        )
    )


class Vocabulary(list[str]):
    """The distinct names of a model's features, in the order of their numbers."""

    @classmethod
    def of_utf8(cls, names: Iterable[bytes]) -> "Vocabulary":
        """Sorted, so that the order of the dicts, the sets and the parts changes no bit of a fit."""
        return cls(name.decode(errors="surrogatepass") for name in sorted(names))

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (list(self),)

    @cached_property
    def table(self) -> Table:
        return _read(_pack([list(map(_utf8, self))]), True, None)[1]

    def renumbered(self, entries: Entries, names: list[bytes]) -> Entries:
        """From places in ``names``, all of which are known."""
        numbers = _read(_pack([names]), True, self.table)[0].features
        return entries._replace(features=numbers[entries.features])
