"""What kind a column is, and which coefficient suits two kinds."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.columns import Column, complete
from chalkwork.io.labels import numbered_labels
from chalkwork.language import _

Kind = Literal["binary", "nominal", "number", "ordinal"]
_SUITED = {
    ("binary", "binary"): "phi",
    ("binary", "nominal"): "cramers_v",
    ("binary", "number"): "point_biserial",
    ("nominal", "nominal"): "cramers_v",
    ("nominal", "number"): "multiple",
    ("nominal", "ordinal"): "cramers_v",
    ("number", "number"): "pearson",
}


def kind_of(column: Column) -> Kind:
    if column.levels is not None:
        return "binary" if len(column.levels) == 2 else "ordinal" if column.ordered else "nominal"
    values = column.values
    if len({value for value in values[:20].tolist() if value == value}) > 2:
        return "number"
    is_inner = (values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))
    return "number" if is_inner.any() else "binary"


def suited(x: Kind, y: Kind) -> str:
    return _SUITED.get((min(x, y), max(x, y)), "spearman")


def as_scale(column: Column, method: str) -> np.ndarray:
    """The column as numbers: two labels are 0 and 1, and ordered labels will do for ranking."""
    if column.levels is None:
        return column.values
    if len(column.levels) > 2 and not (column.ordered and method in ("spearman", "kendall")):
        raise InputError(
            _(
                "Column “{column}” holds labels, which this coefficient cannot use: leave it out, or choose "
                "the method auto. Labels that have an order can be ranked, once it is given.",
                column=column.name,
            )
        )
    return np.where(column.values < 0, np.nan, column.values)


def as_groups(column: Column) -> Column:
    return column if column.levels else Column(column.name, *numbered_labels(column.values, column.name))


def usable(columns: Sequence[Column], least: int = 3) -> tuple[list[Column], int]:
    """The complete rows, if there are enough and every column varies in them; and how many were dropped."""
    columns, dropped = complete(columns)
    need_rows(len(columns[0].values), least)
    for column in columns:
        if len(column.levels or ()) == len(column.values) and not column.ordered:
            raise InputError(
                _(
                    "Column “{column}” has another label in every row, so it would fit anything: leave it "
                    "out, or if it holds numbers as text, convert them.",
                    column=column.name,
                )
            )
        if column.values[0] == column.values[1] and (column.values == column.values[0]).all():
            raise InputError(
                _(
                    "Column “{column}” has one value in all the rows used, so it has no correlation with "
                    "anything: leave it out.",
                    column=column.name,
                )
            )
    return columns, dropped


def need_rows(count: int, least: int) -> None:
    if count < least:
        raise InputError(
            _(
                "This correlation needs at least {least} rows with no value missing, not {count}.",
                least=least,
                count=count,
            )
        )
