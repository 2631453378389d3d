"""Rows of data as a space, and which of their columns a question is about."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix
from chalkwork.io.labels import numbered_labels
from chalkwork.language import _
from chalkwork.probability.chances import MOST_HAND_TYPED, as_doubles, as_value
from chalkwork.probability.outcomes import Outcomes, as_column, grouped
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
        matrices = [as_matrix(column, labels=True, name=str(name)) for name, column in data.items()]
        own = list(data) if all(isinstance(name, str) for name in data) else None
    else:
        matrices = [as_matrix(data, labels=True, name="data")]
        own = matrices[0].names
    cells = [column for matrix in matrices for column in matrix.cells.T]
    if len({len(column) for column in cells}) != 1:
        raise InputError(_("The columns to count must be of equal length."))
    names = as_names(names or own, len(cells))
    labels: dict[int, Any] = {}
    whole = np.ones(len(cells[0]), dtype=bool)
    for place, column in enumerate(cells):
        if column.dtype.kind not in "fi":
            cells[place], labels[place] = numbered_labels(column, names[place])
        elif np.isinf(column).any():
            raise InputError(_("Column “{name}” holds an infinite value: mend it.", name=names[place]))
        whole &= cells[place] >= 0 if place in labels else column == column
    if not (rows := int(whole.sum())):
        raise InputError(_("No row has a value in each of {names}.", names=names))
    cells = cells if rows == len(whole) else [column[whole] for column in cells]
    groups, members = grouped(cells)
    columns, floats = {}, False
    for place, name in enumerate(names):
        columns[name], has_floats = _values(cells[place][members], labels.get(place), name)
        floats |= has_floats
    note = _("Each probability is a share of the {rows} rows counted.", rows=rows)
    if gaps := len(whole) - rows:
        note = _(
            "Each probability is a share of the {rows} rows counted. Rows left out for a gap: {gaps}.",
            rows=rows,
            gaps=gaps,
        )
    return Outcomes(columns, np.bincount(groups), floats, note, counted=True)


def _values(cells: np.ndarray, labels: list[Any] | None, name: str) -> tuple[np.ndarray, bool]:
    """A column of outcomes, and whether it came as floats. A few of those are taken as typed decimals."""
    if labels is None and cells.dtype.kind == "i":
        return cells.astype(np.int64), False
    if labels is not None:
        return as_column([as_value(one, name) for one in labels])[cells], float in map(type, labels)
    cells = as_doubles(cells)
    return cells if len(cells) > MOST_HAND_TYPED else as_column([as_value(one, name) for one in cells]), True
