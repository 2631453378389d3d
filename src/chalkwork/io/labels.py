"""Symbols and state names: finding the distinct ones in a column, and numbering a column by them."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _

Label = str | int | float | bool
_MOST_NAMED = 30
_WIDEST_COUNTED = 2000


def as_label(value: Any, name: str) -> Label:
    """A plain Python label. 3.0 is 3, since a gap turns a column of whole numbers into floats."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise InputError(
        _("“{name}” holds “{value}”, but a label must be text or a finite number.", name=name, value=value)
    )


def as_labels(values: Iterable[Any], name: str) -> list[Label]:
    labels = [as_label(value, name) for value in values]
    if len(set(labels)) < len(labels):
        raise InputError(_("The labels in {name} must all differ.", name=name))
    return labels


def _factorize(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from pandas import factorize

    try:
        return factorize(column if column.dtype.kind in "fiubO" else column.astype(object))
    except TypeError as error:
        raise InputError(_("Labels must be text or numbers: {error}.", error=error)) from None


def sorted_labels(labels: list[Label]) -> list[Label]:
    words = [label for label in labels if isinstance(label, str)]
    return [*sorted(label for label in labels if not isinstance(label, str)), *sorted(words)]


def united(lists: Sequence[list[Label]]) -> list[Label]:
    """The labels of several parts of a column: in their own order if all agree, and otherwise sorted."""
    return (
        lists[0] if all(labels == lists[0] for labels in lists) else sorted_labels(list(set().union(*lists)))
    )


def distinct_labels(column: np.ndarray, name: str) -> list[Label]:
    """The labels that occur, sorted, numbers first."""
    return sorted_labels([as_label(value, name) for value in _factorize(column)[1]])


def numbered_labels(column: np.ndarray, name: str) -> tuple[np.ndarray, list[Label]]:
    """Each cell's place among the `distinct_labels`, -1 if it is missing; and those labels."""
    if len(column) and column.dtype != bool and (counted := _counted(column, _WIDEST_COUNTED)):
        distinct, codes, _counts = counted
        return codes.astype(np.intp, copy=codes is column), list(map(int, distinct.tolist()))
    codes, values = _factorize(column)
    found = [value if type(value) is str else as_label(value, name) for value in values.tolist()]
    places = {label: place for place, label in enumerate(sorted_labels(found))}
    return np.array([*map(places.get, found), -1]).take(codes, out=codes, mode="wrap"), list(places)


def are_whole(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind != "f" or all((part == np.rint(part)).all() for part in (numbers[:50], numbers))


def tally(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct numbers, each number's place among them, and their counts."""
    return _counted(numbers, 4 * len(numbers)) or np.unique(numbers, return_inverse=True, return_counts=True)


def _counted(numbers: np.ndarray, widest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """`tally` with no sort or hash, if the numbers are whole and span less than ``widest``."""
    if (kind := numbers.dtype.kind) not in "fib":
        return None
    if not (numbers.max().item() - (low := numbers.min().item()) < widest and are_whole(numbers)):
        return None
    places = np.subtract(numbers, low, dtype=float if kind == "f" else np.intp) if low else numbers
    counts = np.bincount(places := places.astype(np.intp, copy=False))
    if not (seen := counts > 0).all():
        places = (seen.cumsum() - 1).take(places)
    return np.flatnonzero(seen) + low, places, counts[seen]


def label_codes(column: np.ndarray, labels: Sequence[Label]) -> tuple[np.ndarray, int | None]:
    """Each cell's place in ``labels``, NaN if it is missing; and the first row that has no place."""
    codes, found = _factorize(column)
    places: dict[Any, float] = {label: place for place, label in enumerate(labels)}
    table = np.array([*(places.get(value, -1) for value in found), np.nan])
    stranger = int((table[codes] < 0).argmax()) if (table < 0).any() else None
    return table[codes], stranger


def label_array(labels: Sequence[Label]) -> np.ndarray:
    """An array of numbers if the labels are all numbers, and of objects otherwise."""
    return np.array(labels, dtype=object if any(isinstance(label, str) for label in labels) else None)


def by_label(table: Any) -> Any:
    """A pandas series or frame that has labels of its own as a dict by them; anything else as it is."""
    if not hasattr(table, "iloc"):
        return table
    if list(table.index) != list(range(len(table))):
        return dict(table.iterrows() if table.ndim == 2 else table.items())
    return [row for _index, row in table.iterrows()] if table.ndim == 2 else table.tolist()


def is_tally(series: Any) -> bool:
    """Whether a pandas series has counts or probabilities by its index, and is not a table's column."""
    if not hasattr(series, "iloc") or series.ndim != 1 or series.dtype.kind not in "fiu":
        return False
    index, is_counted = series.index, series.name in ("count", "proportion")
    if index.dtype.kind == "M" and not is_counted:
        return False
    if (is_counted or series.name is None) and (all(index.names) or index.dtype.kind == "O"):
        return True
    if getattr(index, "start", None) == 0 and index.step == 1:  # Rows that are only numbered.
        return False
    are_shares = series.dtype.kind == "f" and abs(series.sum() - 1) <= 1e-5 and (series >= 0).all()
    return bool(are_shares or is_counted) and not np.array_equal(index, np.arange(len(index)))


def refuse_margins(cells: np.ndarray, rows: Sequence[Any] | None) -> None:
    """A last row and column that each add up the others, where the row is named in words."""
    if not rows or not isinstance(rows[-1], str) or min(cells.shape) < 3:
        return
    if all(np.allclose(part[:-1].sum(axis=0), part[-1]) for part in (cells, cells.T)):
        raise InputError(_("The row and the column “{name}” hold totals: leave them out.", name=rows[-1]))


def in_order(table: Any, name: str, states: Sequence[Label], absent: Any = 0) -> list[Any]:
    """An entry for each state, from a list or a dict. ``absent``, unless None, stands for one left out."""
    if isinstance(table := by_label(table), Mapping):
        refuse_strangers(table, name, states)
        table = [table.get(state, absent) for state in states if absent is not None or state in table]
    entries = list(table) if np.iterable(table) else []
    if len(entries) != len(states):
        raise InputError(
            _("{name} needs an entry for each of the {count} states.", name=name, count=len(states))
        )
    return entries


def refuse_strangers(mentioned: Iterable[Any], name: str, states: Sequence[Label]) -> None:
    known = set(states)
    for value in mentioned:
        if not isinstance(value, Hashable) or value not in known:
            raise InputError(
                _(
                    "{name} mentions “{value}”, which is not one of the states: {names}.",
                    name=name,
                    value=value,
                    names=[*states[:_MOST_NAMED], *["…"] * (len(states) > _MOST_NAMED)],
                )
            )
