"""Counts as they are given: a table, typed text, or the columns of labels to be counted."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_numbers
from chalkwork.io.columns import as_column, as_columns, complete, split_columns
from chalkwork.io.exact import typed_array
from chalkwork.io.labels import is_tally
from chalkwork.language import _

_MOST_CELLS = 10**7
_TOTALS = ("total", "totals", "grand total", "sum", "all", "合计", "总计", "总数")


class Counts(NamedTuple):
    cells: np.ndarray
    labels: list[list[Any]]  # for each axis
    names: list[str] | None = None  # of the columns that were counted
    dropped: int = 0


def _whole(given: Any, name: str, ndim: int) -> np.ndarray:
    cells = as_numbers(typed_array(given, name, ndim), name, ndim)
    if cells.min() < 0 or (cells != cells.round()).any() or not 0 < cells.sum() < 2**53:
        raise InputError(
            _(
                "{name} must hold counts: whole numbers, 0 or more, and not all 0. Percentages will not do.",
                name=name,
            )
        )
    return cells.astype(np.int64)


def _refuse_total(labels: Sequence[Any], lines: np.ndarray) -> None:
    if len(lines) > 2 and isinstance(labels[-1], str) and (lines[:-1].sum(axis=0) == lines[-1]).all():
        raise InputError(_("“{name}” holds the totals of the other counts: leave it out.", name=labels[-1]))


def read_counts(table: Any, y: Any) -> Counts:
    """Rows and columns that are all zeros are left out, since they say nothing."""
    labels: list[list[Any]] = []
    names, dropped = None, 0
    if y is None and (isinstance(table, Mapping) or hasattr(table, "columns")) and len(table):
        columns = as_columns(table)
        if len(columns) == 2 and all(column.levels is not None for column in columns):
            return read_counts(*split_columns(table).values())
        rows = list(getattr(table, "index", range(1, len(columns[0].values) + 1)))
        if is_data := (first := columns[0]).levels is not None:
            rows, columns = [first.levels[code] if code >= 0 else "" for code in first.values], columns[1:]
            is_data = len(first.levels) < len(rows) or not columns
        elif not isinstance(rows[0], str) and not any(getattr(getattr(table, "index", None), "names", ())):
            # Unnamed rows that keep repeating are cases, with their labels coded as numbers.
            is_data = 2 * len(set(zip(*(c.values.tolist() for c in columns), strict=True))) < len(rows) > 4
        if is_data or any(column.levels for column in columns):
            raise InputError(_("This is no table of counts. To count its rows, give two of its columns."))
        for column in (column for column in columns if column.gaps.any()):
            slots: Any = {"row": int(column.gaps.argmax()) + 1, "column": column.name}
            raise InputError(_("Row {row} of column “{column}” is empty: fill it in.", **slots))
        labels = [rows, [column.name for column in columns]]
        table = np.transpose([column.values for column in columns])
    if y is None:
        cells = _whole(table, "table", 2)
        labels = labels or [list(range(1, size + 1)) for size in cells.shape]
        for own, lines in zip(labels, (cells, cells.T), strict=True):
            _refuse_total(own, lines)
    else:
        (x, y), dropped = complete([as_column(table, "x", "labels"), as_column(y, "y", "labels")])
        labels, names = [x.levels or [], y.levels or []], [x.name, y.name]
        size = as_count(len(labels[0]) * len(labels[1]), _("The number of cells"), 0, _MOST_CELLS)
        cells = np.bincount(x.values * len(labels[1]) + y.values, minlength=size).reshape([*map(len, labels)])
    used = [np.flatnonzero(cells.any(axis=axis)) for axis in (1, 0)]
    if min(map(len, used)) < 2:
        raise InputError(
            _("The table needs two rows and two columns with counts. For one list of counts, use chi2_fit.")
        )
    labels = [[own[place] for place in places] for own, places in zip(labels, used, strict=True)]
    return Counts(cells[used[0]][:, used[1]], labels, names, dropped)


def read_tally(given: Any) -> Counts:
    """Counts in a list, a dict or a tallied series. Words and categories are counted."""
    if isinstance(given, Mapping) or is_tally(given):
        labels, counts = zip(*given.items(), strict=True) if len(given) else ((), ())
        cells = _whole(counts, "observed", 1)
        if str(labels[-1]).strip().lower() in _TOTALS:  # One sum may agree by chance, as in 25, 25, 50.
            _refuse_total(labels, cells)
        return Counts(cells, [list(labels)])
    if not isinstance(given, str) and (column := as_column(given, "observed")).levels:
        (column,), dropped = complete([column])
        seen = dict(zip(column.levels or (), np.bincount(column.values), strict=True))
        if hasattr(
            array := getattr(given, "array", given), "categories"
        ):  # One that never came up counts too.
            every = array.from_codes(range(len(array.categories)), dtype=array.dtype)
            seen = dict.fromkeys(as_column(every, column.name).levels or (), 0) | seen
        return Counts(np.array([*seen.values()]), [[*seen]], [column.name], dropped)
    if hasattr(given, "to_frame"):
        raise InputError(
            _("A series of numbers may be counts or labels: pass its to_list() or value_counts().")
        )
    cells = _whole(given, "observed", 1)
    return Counts(cells, [list(range(1, len(cells) + 1))])
