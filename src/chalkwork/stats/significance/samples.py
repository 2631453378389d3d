"""Samples as they are given: apart, in long form, in pairs, typed, or as summary figures."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_number
from chalkwork.io.columns import Column, Kind, as_column, as_columns, complete, split_columns
from chalkwork.io.exact import typed_array
from chalkwork.language import _
from chalkwork.working.cells import first_few

EPSILON = float(np.finfo(float).eps)
_PIECE = 10_000  # A longer dot product wakes BLAS's threads, which then spin.


@dataclass(frozen=True)
class Summary:
    """A sample known only by its figures. ``sd`` has n − 1 as its divisor."""

    mean: Any
    sd: Any
    n: int


class Sample(NamedTuple):
    """The mean is ``origin + offset``, kept in two so that a difference of means loses no digits."""

    name: str
    n: int
    origin: float
    offset: float
    sd: float
    centred: Any = None  # the values less their mean, unless only figures were given

    @property
    def mean(self) -> float:
        return self.origin + self.offset

    @property
    def values(self) -> Any:
        return None if self.centred is None else self.centred + self.mean


def summarised(name: str, values: np.ndarray, blur: float = 0.0, *, reuse: bool = False) -> Sample:
    """With ``reuse``, the values are centred where they lie."""
    n, origin = len(values), float(values[0])
    centred = np.subtract(values, origin, out=values if reuse else None)
    centred -= (offset := float(centred.sum()) / n)
    sd = length(centred) / math.sqrt(max(n - 1, 1))
    # 0.3 − 0.2 and 0.2 − 0.1 differ only by rounding.
    return Sample(name, n, origin, offset, sd if sd > max(blur, EPSILON * abs(origin)) else 0.0, centred)


def from_figures(name: str, figures: Summary) -> Sample:
    mean, sd = as_number(figures.mean, "mean"), as_number(figures.sd, "sd", 0)
    return Sample(name, as_count(figures.n, "n"), mean, 0.0, sd)


def length(vector: np.ndarray) -> float:
    """The root of the sum of squares, even where the squares overflow or underflow."""
    pieces = (vector[start : start + _PIECE] for start in range(0, len(vector), _PIECE))
    if 1e-250 < (squares := sum(float(np.vdot(piece, piece)) for piece in pieces)) < math.inf:
        return math.sqrt(squares)
    largest = float(np.abs(vector).max())
    return largest and largest * float(np.linalg.norm(vector / largest))


def read_column(x: Any, name: str, kind: Kind = "numbers") -> Column:
    return as_column(typed_array(x, name, 1).astype(float) if isinstance(x, str) else x, name, kind)


def read_groups(samples: Sequence[Any], by: Any, kind: Kind = "numbers") -> tuple[list[Column], int]:
    """Independent samples without their gaps, and the number of those.

    They come apart, as the columns of one table, or as one column that ``by`` splits.
    """
    if not samples or samples[0] is None:
        raise InputError(_("{name} must be one column of values.", name="x"))
    samples = [sample for sample in samples if sample is not None]
    if by is not None:
        if len(samples) != 1:
            raise InputError(_("by splits one column into groups: give one column with it."))
        (column, labels), dropped = complete(
            [read_column(samples[0], "x", kind), as_column(by, "by", "labels")]
        )
        _need_values(column)
        levels = labels.levels or []
        pieces = zip(map(str, levels), _rows_by_code(labels.values, len(levels)), strict=True)
        return [Column(name, column.values[rows], column.levels) for name, rows in pieces], dropped
    if len(samples) == 1 and (found := _columns_of(samples[0])):
        columns = [read_column(x, name, kind)._replace(name=name) for name, x in found.items()]
    else:
        columns = _named(samples, kind)
    kept = [column.only(~gaps) if (gaps := column.gaps).any() else column for column in columns]
    for column in kept:
        _need_values(column)
    return kept, sum(len(whole.values) - len(part.values) for whole, part in zip(columns, kept, strict=True))


def _rows_by_code(codes: np.ndarray, count: int) -> list[np.ndarray]:
    codes = codes.astype(np.min_scalar_type(count))  # Short integers are quick to scan, or sort by counting.
    if count <= 5:
        return [(codes == code).nonzero()[0] for code in range(count)]
    order = codes.argsort(kind="stable")
    edges = codes.searchsorted(np.arange(count + 1, dtype=codes.dtype), sorter=order).tolist()
    return [order[start:stop] for start, stop in pairwise(edges)]


def read_ranked(samples: Sequence[Any], by: Any) -> tuple[list[Column], int, list[str]]:
    """As `read_groups`, but ordered labels become their places from 1. Their order comes last."""
    table = _columns_of(samples[0]) if len(samples := [x for x in samples if x is not None]) == 1 else {}
    given = list(table.values()) or samples
    kinds: list[Any] = [getattr(x, "dtype", None) for x in given]
    order: Any = next((kind.categories for kind in kinds if getattr(kind, "ordered", False)), None)
    if order is None or (order.dtype.kind in "fiu" and order.is_monotonic_increasing):
        try:
            return *read_groups(samples, by), []
        except InputError:
            if not any(read_column(x, "x", "auto").levels for x in given):
                raise
    elif all(getattr(kind, "ordered", False) and kind.categories.equals(order) for kind in kinds):
        from pandas import Series

        places = [Series(x).cat.rename_categories(range(1, len(order) + 1)).astype(float) for x in given]
        return *read_groups([dict(zip(table, places, strict=True))] if table else places, by), [
            *map(str, order)
        ]
    raise InputError(
        _("Labels can be ranked once they all have one order: use an ordered pandas category, or --order.")
    )


def _columns_of(x: Any) -> dict[str, Any]:
    return split_columns(x) if isinstance(x, Mapping) or hasattr(x, "columns") else {}


def _named(samples: Sequence[Any], kind: Kind) -> list[Column]:
    """Two pieces of one series have its name, which would not tell them apart."""
    names = ["x", "y"] if len(samples) < 3 else [f"x{number + 1}" for number in range(len(samples))]
    columns = [read_column(x, name, kind) for x, name in zip(samples, names, strict=False)]
    if len({column.name for column in columns}) == len(columns):
        return columns
    return [column._replace(name=name) for column, name in zip(columns, names, strict=False)]


def _need_values(column: Column) -> None:
    if not len(column.values):
        raise InputError(
            _("No row of “{column}” is left once those with gaps are dropped.", column=column.name)
        )


def need_groups(groups: Sequence[Any], least: int, most: float, instead: str = "") -> None:
    """``instead`` is the test that takes more groups."""
    names = first_few([group.name for group in groups])
    if len(groups) < least:
        raise InputError(
            _("This test compares groups, and there is only {names}: give another.", names=names)
        )
    if len(groups) > most:
        raise InputError(
            _(
                "There are {count} groups ({names}), and this test takes at most {most}: use {instead}.",
                count=len(groups),
                names=names,
                most=most,
                instead=instead,
            )
        )


def read_differences(x: Any, y: Any, by: Any, size: Callable[[np.ndarray], Any]) -> tuple[Column, Any, int]:
    """x − y row by row, or x alone; how far rounding moves values of that ``size``; the rows dropped."""
    found = _columns_of(x) if y is None else {}
    if by is not None or len(found) > 2:
        raise InputError(_("A paired test needs two columns, with each pair on one row."))
    given = list(found.values()) or ([x] if y is None else [x, y])
    columns, dropped = complete(as_columns(found, numbers=found) if found else _named(given, "numbers"))
    _need_values(first := columns[0])
    blur = sum(_rounding(one) * size(column.values) for one, column in zip(given, columns, strict=True))
    if len(columns) == 1:
        return first, blur, dropped
    second = columns[1]
    return Column(f"{first.name} − {second.name}", first.values - second.values), blur, dropped


def _rounding(x: Any) -> float:
    kind = getattr(kind := getattr(x, "dtype", None), "numpy_dtype", kind)
    return 2.0**-24 if type(kind).__name__.startswith("Float32") else 2 * EPSILON


def need_size(sample: Sample, least: int) -> None:
    if sample.n < least:
        raise InputError(
            _(
                "This test needs at least {least} values in “{name}”, which has {count}.",
                least=least,
                name=sample.name,
                count=sample.n,
            )
        )


def no_variation(groups: Sequence[Any]) -> InputError:
    names = first_few([getattr(group, "name", group) for group in groups])
    return InputError(
        _("The values in {names} do not vary, so there is nothing to test against.", names=names)
    )
