"""Spaces as people give them: lists, dicts, typed text or joint tables."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_matrix
from chalkwork.io.exact import typed_array
from chalkwork.io.labels import refuse_margins
from chalkwork.language import _
from chalkwork.probability.chances import MOST_OUTCOMES, as_exact, as_items, as_weights
from chalkwork.probability.outcomes import Outcomes, as_values

_NAMES = re.compile(r"\s*([^\W\d]\w*(?:\s*[,，]\s*[^\W\d]\w*)*)\s*[=＝~](.*)", re.DOTALL)


def as_names(names: Any, count: int) -> list[str]:
    if names is None:
        return list("xyz"[:count]) if count <= 3 else [f"x{i}" for i in range(1, count + 1)]
    given = re.split("[,，]", names) if isinstance(names, str) else names if np.iterable(names) else []
    names = [str(name).strip() for name in given]
    if not len(set(names)) == len(names) == count:
        raise InputError(_("Give {count} different names, one for each variable.", count=count))
    return names


def typed_parts(text: str) -> list[tuple[str | None, str]]:
    """``a, b = H, T; n = 1..6`` as each variable's name, if it has one, and its text."""
    parts: list[tuple[str | None, str]] = []
    for part in filter(str.strip, re.split("[;；\n]", text)):
        found = _NAMES.fullmatch(part)
        if found and not re.search("[=＝]", re.sub(r"\(.*\)", "", found[2])):
            parts += [(name.strip(), found[2]) for name in re.split("[,，]", found[1])]
        else:
            parts.append((None, part))
    is_one_list = all(name is None and len(re.findall("[:：]", part)) == 1 for name, part in parts)
    return [(None, text)] if parts and is_one_list else parts  # As in “rain: 0.4; dry: 0.6”.


def named_parts(parts: Sequence[tuple[str | None, Any]]) -> dict[str, Any]:
    usual = as_names(None, len(parts))
    names = as_names([name or other for (name, _part), other in zip(parts, usual, strict=True)], len(parts))
    return {name: part for name, (_name, part) in zip(names, parts, strict=True)}


def listed(outcomes: Any, names: Any = None, counts: bool = False) -> Outcomes:
    """Equally likely outcomes, or a dict of probabilities or ``counts``. Tuples give several variables."""
    items = as_items(outcomes, "space")
    as_count(len(items), "space", most=MOST_OUTCOMES)
    if isinstance(outcomes, str) and isinstance(items, list) and [*map(type, items)] == [str]:
        raise InputError(
            _(
                "“{text}” is neither outcomes, such as 1..6 or H, T, nor a distribution, such as normal(0, "
                "1). A density needs its support.",
                text=outcomes[:40],
            )
        )
    keys = sorted(items, key=str) if isinstance(items, set | frozenset) else list(items)
    if isinstance(items, dict):
        weights, floats = as_weights(list(items.values()), "space", counts)
    else:
        weights, floats = np.ones(len(keys), dtype=np.int64), False
    widths = {len(key) if isinstance(key, tuple | list) else None for key in keys}
    if len(widths) > 1 or 0 in widths or weights.shape != (len(keys),):
        raise InputError(_("Every outcome needs one value for each variable, and one probability."))
    values = [keys] if (width := widths.pop()) is None else [[key[i] for key in keys] for i in range(width)]
    floats = floats or any(issubclass(kind, float) for cells in values for kind in set(map(type, cells)))
    columns = [as_values(cells, "space") for cells in values]
    named = dict(zip(as_names(names, len(columns)), columns, strict=True))
    return Outcomes(named, weights, floats).merged(named)


def product(parts: Mapping[str, Outcomes]) -> Outcomes:
    """Independent experiments, each with one variable."""
    if any(len(part.columns) > 1 for part in parts.values()):
        raise InputError(_("Every outcome needs one value for each variable, and one probability."))
    sizes = [len(part) for part in parts.values()]
    as_count(math.prod(sizes), "space", most=MOST_OUTCOMES)
    if all(part.is_exact for part in parts.values()):
        kind = np.int64 if math.prod(part.total for part in parts.values()) < 2**62 else object
        factors = [part.weights.astype(kind) for part in parts.values()]
    else:
        factors = [part.shares for part in parts.values()]
    places = np.unravel_index(np.arange(math.prod(sizes)), sizes)
    return Outcomes(
        {name: parts[name].only[i] for name, i in zip(parts, places, strict=True)},
        reduce(lambda first, second: np.outer(first, second).ravel(), factors),
        any(part.floats for part in parts.values()),
        next((part.note for part in parts.values() if part.note), None),
        endless=any(part.endless for part in parts.values()),
    )


def tabled(table: Any, names: Any, values: Sequence[Any] | None) -> Outcomes:
    """A table of probabilities or counts, with an axis for each variable."""
    own: Any = None
    if hasattr(table, "columns"):
        table, own, titles = _frame_table(table)
        names = names or titles
        if own[0][-1] == own[1][-1]:
            refuse_margins(as_exact(table, "table").cells.astype(float), own[0])
    elif isinstance(table, Mapping) and all(isinstance(row, Mapping) for row in table.values()):
        own = [list(table), list(dict.fromkeys(key for row in table.values() for key in row))]
        table = [[row.get(key, 0) for key in own[1]] for row in table.values()]
    elif isinstance(table, Mapping):
        if not all(isinstance(key, tuple) for key in table):
            raise InputError(_("A table as a dict needs tuples for keys, or dicts for rows."))
        return listed(table, names, counts=True)
    rows: Any = typed_array(table, "table", 2) if isinstance(table, str) else table
    if isinstance(rows, list) and len({len(row) if hasattr(row, "__len__") else 0 for row in rows}) > 1:
        raise InputError(_("The rows of the table must be of equal length."))
    if not (shape := np.shape(rows)) or 0 in shape:
        raise InputError(_("{name} must be {shape}.", name="table", shape=_("a matrix")))
    as_count(math.prod(shape), "table", most=MOST_OUTCOMES)
    chances, floats = as_weights(rows, "table", counts=True)
    axes: list[Any] = [None] * len(shape) if values is None else list(values) if np.iterable(values) else []
    if len(axes) == len(shape):
        usual = own or [range(size) for size in shape]
        axes = [list(as_items(b if a is None else a, "values")) for a, b in zip(axes, usual, strict=True)]
    if tuple(len(set(axis or ())) for axis in axes) != shape:
        raise InputError(_("The table needs {sizes} different values along its axes.", sizes=list(shape)))
    columns = [as_values(axis, "values") for axis in axes]
    places = np.unravel_index(np.arange(chances.size), shape)
    named = {name: c[i] for name, c, i in zip(as_names(names, len(shape)), columns, places, strict=True)}
    floats = floats or any(isinstance(value, float) for axis in axes for value in axis or ())
    return Outcomes(named, chances.ravel(), floats)


def _frame_table(frame: Any) -> tuple[Any, list[Any], list[str] | None]:
    """The rows are named by the index, or by a first column of text."""
    columns, cells = list(frame.columns), as_matrix(frame, labels=True, name="table").cells
    if isinstance(cells[0, 0], str) and len(columns) > 1 and not isinstance(cells[0, 1], str):
        return cells[:, 1:].tolist(), [list(cells[:, 0]), columns[1:]], [str(columns[0]), "y"]
    index = getattr(frame, "index", range(len(cells)))
    axes = [getattr(axis, "name", None) for axis in (index, frame.columns)]
    return cells.tolist(), [list(index), columns], list(map(str, axes)) if all(axes) else None
