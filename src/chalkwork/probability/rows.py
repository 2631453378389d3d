"""Rows of data as a space, and which of their columns a question is about."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io import columns as tables
from chalkwork.io.arrays import as_matrix
from chalkwork.io.labels import numbered_labels
from chalkwork.language import _
from chalkwork.probability.chances import MOST_HAND_TYPED
from chalkwork.probability.decimals import are_short, as_doubles
from chalkwork.probability.outcomes import Levels, Outcomes, as_values, grouped
from chalkwork.probability.reading import as_names
from chalkwork.probability.variables import parameters


def mention(names: Sequence[str]) -> re.Pattern[str]:
    longest_first = sorted(names, key=len, reverse=True)
    return re.compile(rf"(?<![A-Za-z_])({'|'.join(map(re.escape, longest_first))})(?![A-Za-z0-9_])", re.I)


def needed(data: Any, about: Sequence[Any]) -> Any:
    """Only the columns that are named, so that a gap in another costs no row. If in doubt, all.

    None stands for a default variable, except last of several, where it is the lack of a condition.
    """
    names = list(getattr(data, "columns", data if isinstance(data, Mapping) else ()))
    if set(map(type, names)) != {str} or len(set(names)) < len(names):
        return data
    named: set[Any] = set()
    for part in about[:-1] if len(about) > 1 and about[-1] is None else about:
        if isinstance(part, str):
            words = {word.lower() for word in mention(names).findall(part)}
            # Single letters may be run together, as in xy.
            runs = (run for run in re.findall(r"[^\W\d]+", part) if set(run) <= set(names))
            own = {name for name in names if name.lower() in words}.union(*runs)
        else:
            own = set(parameters(part) if callable(part) else part if isinstance(part, Mapping) else ())
        if not own or not own <= set(names):
            return data
        named |= own
    return {name: data[name] for name in names if name in named} or data


def counted(data: Any, names: Any = None) -> Outcomes:
    """Rows of data, each as likely as another. A row with a gap is left out."""
    if hasattr(data, "columns") and len(set(data.columns)) == len(data.columns):
        data = {name: data[name] for name in data.columns}
    if isinstance(data, Mapping):
        parts = [part for name, column in data.items() for part in _columns(column, str(name))[0]]
        own = list(data) if all(isinstance(name, str) for name in data) else None
    else:
        parts, own = _columns(data, "data")
    if len({len(part) for part in parts}) != 1:
        raise InputError(_("The columns to count must be of equal length."))
    names = as_names(names or own, len(parts))
    whole, gaps = tables.complete([*map(_numbered, parts, names)])
    kept = [column.values for column in whole]
    if not (rows := len(kept[0])):
        raise InputError(_("No row has a value in each of {names}.", names=names))
    if any(map(_seldom_repeats, kept)):
        weights = np.ones(rows, np.int64)
    else:
        groups, members = grouped(kept)
        kept, weights = [column[members] for column in kept], np.bincount(groups)
    found, floats = zip(*map(_values, kept, (column.levels for column in whole), names), strict=True)
    note = _("The probabilities come from counting {rows} rows.", rows=rows)
    if gaps:
        note = _("{counted} Rows left out for a gap: {gaps}.", counted=note, gaps=gaps)
    levels = dict(zip(names, found, strict=True))
    columns = {name: cells[places] for name, (cells, places) in levels.items()}
    space = Outcomes(columns, weights, any(floats), note, counted=True)
    space.known_levels.update(levels)
    return space


def _columns(data: Any, name: str) -> tuple[list[Any], list[str] | None]:
    if tables.is_coded(data) and len(data):
        return [data], [data.name] if isinstance(data.name, str) and data.name else None
    matrix = as_matrix(data, labels=True, name=name)
    return list(matrix.cells.T), matrix.names


def _numbered(column: Any, name: str) -> tables.Column:
    """Whole numbers stay whole."""
    if tables.is_coded(column):
        return tables.as_column(column, name)
    if column.dtype.kind not in "fi":
        return tables.Column(name, *numbered_labels(column, name))
    if np.isinf(column).any():
        raise InputError(_("Column “{name}” holds an infinite value: mend it.", name=name))
    return tables.Column(name, column)


def _seldom_repeats(column: np.ndarray) -> bool:
    """Measurements would take a sort to count, and be hardly fewer for it."""
    first = column[: 2 * MOST_HAND_TYPED]
    return column.dtype.kind == "f" and len(column) > len(first) and len(np.unique(first)) > MOST_HAND_TYPED


def _values(cells: np.ndarray, labels: list[Any] | None, name: str) -> tuple[Levels, bool]:
    """A column of outcomes, and whether it came as floats. A few short decimals are taken as typed."""
    if labels is None and cells.dtype.kind == "i":
        return Levels(cells.astype(np.int64)), False
    if labels is not None:
        return Levels(as_values(labels, name), cells), float in map(type, labels)
    cells = as_doubles(cells)
    if len(cells) > MOST_HAND_TYPED or not are_short(cells):
        return Levels(cells.copy()), True
    return Levels(as_values(cells.tolist(), name)), True
