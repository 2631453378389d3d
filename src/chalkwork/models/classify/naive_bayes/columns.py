"""Choosing each column's family, and reading a group of columns as its family needs them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families import FAMILIES
from chalkwork.engine.parallel import Sums, parallel_map
from chalkwork.engine.parts import Rows
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice
from chalkwork.io.columns import as_column, split_columns
from chalkwork.language import _
from chalkwork.models.classify.naive_bayes.bags import Bags, counted_bags
from chalkwork.models.classify.naive_bayes.words import Look, numbered_words

_ROWS_FOR_THREADS = 10_000
OF_LABELS = ("categorical", "words")
TITLES = {name: kind.title for name, kind in FAMILIES.items()} | {
    "multinomial": _("Multinomial"),
    "words": _("Bag of words"),
}


class Group(NamedTuple):
    """All the columns of a numeric family, or one column of labels or messages."""

    family: str
    places: Sequence[int]

    @property
    def is_bags(self) -> bool:
        return self.family in (*OF_LABELS, "multinomial")


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


def is_numeric(X: Any) -> bool:
    """Whether ``X`` is a NumPy array or a pandas frame of numbers."""
    if isinstance(X, np.ndarray):
        return X.dtype.kind in "fiub"
    return hasattr(X, "iloc") and X.ndim == 2 and all(kind.kind in "fiu" for kind in X.dtypes)


def as_table(X: Any) -> Any:
    """A lone message is one row. NumPy, left to itself, would pad every message to the longest."""
    if isinstance(X, Mapping) and not is_sparse(X):
        from pandas import DataFrame

        try:
            return DataFrame(X)
        except ValueError:
            raise InputError(_("The columns of X must be lists of equal length.")) from None
    X = [X] if isinstance(X, str) else X
    if isinstance(X, list | tuple) and X:
        row = X[0] if isinstance(X[0], list | tuple) else X
        if any(isinstance(cell, str) for cell in row):
            return np.array(X, dtype=object)
    return X


def looks(rows: Rows) -> Sums:
    return Sums(map(_look, split_columns(as_table(rows.X)).values()))


def _look(column: Any) -> Look:
    import pandas as pd

    if (dtype := str(column.dtype).lower()).startswith(("float", "int", "uint")):
        return Look()
    cells = column.array if hasattr(column, "iloc") and dtype.startswith("str") else np.asarray(column)
    if (kind := pd.api.types.infer_dtype(cells)) == "string":
        codes, texts = pd.factorize(cells)
        return Look.of(np.asarray(texts).tolist(), np.bincount(codes + 1)[1:])
    return Look(kind == "boolean" or dtype == "category")


def named_families(family: Any, columns: Sequence[str]) -> list[str]:
    """An entry for each column, from one name, a list, or a dict by column."""
    if isinstance(family, Mapping):
        if strangers := [name for name in family if name not in columns]:
            raise InputError(
                _(
                    "There is no column “{name}”: the columns are {names}.",
                    name=strangers[0],
                    names=columns[:30],
                )
            )
        family = [family.get(name, "auto") for name in columns]
    elif isinstance(family, str) or not np.iterable(family):
        return [as_choice(family, "family", ("auto", *TITLES))] * len(columns)
    if len(family) != len(columns):
        raise InputError(_("family needs an entry for each of the {count} columns.", count=len(columns)))
    return [as_choice(name, "family", ("auto", *TITLES)) for name in family]


def grouped(families: Sequence[str]) -> list[Group]:
    groups: dict[tuple[str, int], list[int]] = {}
    for place, family in enumerate(families):
        groups.setdefault((family, place if family in OF_LABELS else 0), []).append(place)
    return [Group(family, places) for (family, _place), places in groups.items()]


def read(groups: Sequence[Group], names: Sequence[str], table: Sequence[Any]) -> list[Bags | np.ndarray]:
    """Each group's columns of the ``table``, which is a list of columns."""
    steps, ones = np.arange(len(table[0]) + 1), np.ones(len(table[0]))  # All columns of labels share these.

    def one(group: Group) -> Bags | np.ndarray:
        first = group.places[0]
        if group.family not in OF_LABELS:
            cells = np.array([as_column(table[at], names[at], "numbers").values for at in group.places]).T
            return counted_bags(cells, [names[at] for at in group.places]) if group.is_bags else cells
        if group.family == "words":
            bounds, places, words = numbered_words(_messages(np.asarray(table[first])))
            return Bags(bounds, places, np.ones(len(places)), words)
        _name, places, levels, _ordered = as_column(table[first], names[first], "labels")
        if places.min() < 0:
            return Bags(
                np.append(0, np.cumsum(places >= 0)), kept := places[places >= 0], ones[: len(kept)], levels
            )
        return Bags(steps, places, ones, levels)

    return parallel_map(one, groups) if len(ones) > _ROWS_FOR_THREADS else [*map(one, groups)]


def _messages(cells: np.ndarray) -> list[str]:
    from pandas import isna

    return [
        cell if isinstance(cell, str) else "" if isna(cell) is True else str(cell) for cell in cells.tolist()
    ]
