"""Feature dicts as numbered entries, with CRFsuite's meaning: ``{"word": "a"}`` is ``{"word:a": 1}``.

This is most of the time that tagging takes, so each common form of input has a path on which Python's own
loop never runs. Numbers are kept packed as bytes, since joining those is the quickest way to an array.
"""

import math
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, compress, repeat
from operator import is_not, itemgetter
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.crf.name_index import NameIndex

_packed = struct.Struct("i").pack
_UNKNOWN = _packed(-1)
_COLLECTIONS = (list, set, tuple, frozenset)


class Entries(NamedTuple):
    features: np.ndarray
    steps: np.ndarray
    values: np.ndarray

    def where(self, chosen: np.ndarray) -> "Entries":
        return Entries(*(array[chosen] for array in self))


def flattened(item: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """The name and value of each feature of one item."""
    if isinstance(item, _COLLECTIONS):
        if not all(isinstance(name, str | bytes) for name in item):
            raise _unreadable(prefix[:-1], item)
        names = [prefix + _text(name) for name in item]
        # A set's order changes from run to run, and would change the last bits of a sum.
        yield from zip(sorted(names) if isinstance(item, set | frozenset) else names, repeat(1.0))
    elif isinstance(item, Mapping):
        for key, value in item.items():
            name = prefix + _text(key)
            if isinstance(value, str | bytes):
                yield f"{name}:{_text(value)}", 1.0
            elif isinstance(value, (*_COLLECTIONS, Mapping)):
                yield from flattened(value, name + ":")
            elif value is not None and type(value).__name__ != "NAType":
                try:
                    yield name, float(value)
                except (TypeError, ValueError, OverflowError):
                    raise _unreadable(name, value) from None
    else:
        raise _unreadable("", item)


def _text(name: Any) -> str:
    return name.decode(errors="surrogateescape") if isinstance(name, bytes) else f"{name}"


def _unreadable(name: str, value: Any) -> InputError:
    if not name:
        return InputError(
            _(
                "An item of X is “{value}”, not a dict of features or a list of their names.",
                value=_cut(value),
            )
        )
    return InputError(
        _(
            "Feature “{name}” is “{value}”: give text, a number, a dict or a list of text. Real vectors go "
            "in a dict, or in one array for each sentence.",
            name=name,
            value=_cut(value),
        )
    )


def _cut(value: Any) -> str:
    return str(value)[:40]


def _doubles(values: Sequence[Any]) -> bytes | None:
    """The values packed, if all are numbers."""
    try:
        sum(values, 0.0)  # Packing alone would read NumPy's text "3" as a number.
        return struct.pack(f"{len(values)}d", *values)
    except (TypeError, OverflowError, struct.error):
        return None


def _mostly_shared(keys: set[str], items: list[dict[str, Any]]) -> bool:
    return len(keys) * len(items) <= 4 * sum(map(len, items))


def _same_keys(items: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """The columns, if every dict has the first one's keys and no others. Each is visited once."""
    keys = sorted(items[0])
    if len(keys) > 1 and sum(map(len, items)) == len(keys) * len(items):
        with suppress(KeyError):
            cells = list(chain.from_iterable(map(itemgetter(*keys), items)))
            return {key: cells[place :: len(keys)] for place, key in enumerate(keys)}
    return {}


def _look_up(table: Mapping[Any, bytes], keys: Sequence[Any]) -> bytes:
    return b"".join(itemgetter(*keys)(table) if len(keys) > 1 else [table[key] for key in keys])


class Vocabulary(dict[str, bytes]):
    """The packed number of each feature. While ``growing``, a new name gets the next."""

    def __init__(self, names: Iterable[str] = (), growing: bool = False) -> None:
        super().__init__((name, _packed(number)) for number, name in enumerate(names))
        self.growing = growing

    def __missing__(self, name: str) -> bytes:
        if not isinstance(name, str):
            raise TypeError(name)
        return self.setdefault(name, _packed(len(self))) if self.growing else _UNKNOWN

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (list(self),)

    def encode(self, items: list[Any]) -> Entries:
        """The entries of the known features, in no set order. NaN and None are missing."""
        kinds, parts = set(map(type, items)), None
        with suppress(TypeError):  # A name is not text.
            if kinds == {dict}:
                parts = self._of_dicts(items)
            elif kinds <= {list, tuple}:
                parts = [self._in_turn(items, None)]
        parts = parts or [self._of_any(enumerate(items))]
        features, steps, values = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        return Entries(features, steps, values).where((features >= 0) & (values == values))

    def _of_dicts(self, items: list[dict[str, Any]]) -> list[Entries] | None:
        steps = np.arange(len(items), dtype=np.uint32)
        if columns := _same_keys(items):
            return [part for key in columns for part in self._of_column(key, columns[key], steps)]
        if _mostly_shared(keys := set().union(*items), items):
            return self._by_column(items, steps, keys, "")
        values = _doubles(list(chain.from_iterable(map(dict.values, items))))
        return None if values is None else [self._in_turn(items, np.frombuffer(values))]

    def _by_column(self, items: list[Any], steps: np.ndarray, keys: set[str], prefix: str) -> list[Entries]:
        """For dicts that mostly share their keys."""
        parts = []
        for key in sorted(keys):
            parts += self._of_column(
                prefix + key, list(map(dict.get, items, repeat(key), repeat(math.nan))), steps
            )
        return parts

    def _of_column(self, name: str, column: list[Any], steps: np.ndarray) -> list[Entries]:
        if numbers := _doubles(column):
            return [Entries(np.frombuffer(self[name] * len(steps), np.int32), steps, np.frombuffer(numbers))]
        if parts := self._of_texts(name, column, steps):
            return parts
        if not all(given := bytes(map(is_not, column, repeat(math.nan)))):
            return self._of_column(name, list(compress(column, given)), steps[np.frombuffer(given, bool)])
        kinds = set(map(type, column))
        if kinds == {dict} and _mostly_shared(keys := set().union(*column), column):
            return self._by_column(column, steps, keys, name + ":")
        if kinds <= {list, tuple}:
            parts = self._of_texts(
                name, list(chain.from_iterable(column)), steps.repeat(list(map(len, column)))
            )
        return parts or [self._of_any(zip(steps.tolist(), ({name: cell} for cell in column), strict=True))]

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self)

    def _of_texts(self, name: str, column: list[Any], steps: np.ndarray) -> list[Entries]:
        """Nothing, unless all are text."""
        features = None
        with suppress(TypeError):
            if self.growing:
                numbers = {text: self[":".join((name, text))] for text in dict.fromkeys(column)}
                features = np.frombuffer(_look_up(numbers, column), np.int32)
            else:
                features = self._index.find(name + ":", column)
        return [] if features is None else [Entries(features, steps, np.ones(len(steps)))]

    def _in_turn(self, items: list[Any], values: np.ndarray | None) -> Entries:
        """For items that are, or whose keys are, whole names."""
        features = np.frombuffer(_look_up(self, list(chain.from_iterable(items))), np.int32)
        steps = np.arange(len(items), dtype=np.uint32).repeat(list(map(len, items)))
        return Entries(features, steps, np.ones(len(steps)) if values is None else values)

    def _of_any(self, items: Iterable[tuple[int, Any]]) -> Entries:
        names, steps, values = [], [], []
        for step, item in items:
            for name, value in flattened(item):
                names.append(name)
                steps.append(step)
                values.append(value)
        features = np.frombuffer(_look_up(self, names), np.int32)
        return Entries(features, np.array(steps, np.uint32), np.array(values, float))
