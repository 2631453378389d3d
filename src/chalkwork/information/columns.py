"""A column of observations as numbered levels, and whether those are labels or measurements."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix, as_numbers
from chalkwork.io.columns import as_column, is_coded
from chalkwork.io.exact import as_fraction, spelled_fraction
from chalkwork.io.labels import Label, are_whole, numbered_labels, tally
from chalkwork.language import _

FEW = 20
OBSERVATIONS = ("labels", "measurements")


class Cells(NamedTuple):
    name: str
    numbers: np.ndarray  # or, with labels, the place of each cell among them
    labels: list[Label] | None

    @property
    def gaps(self) -> np.ndarray:
        return np.isnan(self.numbers) if self.labels is None else self.numbers < 0


class Column(NamedTuple):
    name: str
    read: str
    codes: np.ndarray
    levels: Sequence[Any] | np.ndarray  # sorted, unless they are words
    counts: np.ndarray


def cells_of(value: Any, name: str) -> Cells:
    if is_coded(value):
        name, codes, levels, _ordered = as_column(value, name)
        if not (levels and _are_fractions(levels)):
            return Cells(name, codes, levels)
    matrix = as_matrix(value, labels=True, name=name) if np.iterable(value) else None
    if matrix is None or matrix.cells.shape[1] != 1:
        raise InputError(_("{name} must be one list or column.", name=name))
    cells, name = matrix.cells[:, 0], matrix.names[0] if matrix.names else name
    if cells.dtype.kind in "OU" and _are_fractions(cells):
        return Cells(name, as_numbers([as_fraction(cell, name) for cell in cells], name), None)
    if cells.dtype.kind in "fiu":
        return Cells(name, cells, None)
    codes, labels = numbered_labels(cells, name)
    is_categorical = str(getattr(value, "dtype", "")).lower().startswith("categor")
    if is_categorical or any(isinstance(label, str | bool) for label in labels):
        return Cells(name, codes, labels)
    return Cells(name, np.array([*labels, np.nan])[codes], None)


def _are_fractions(cells: Any) -> bool:
    """Whether these are numbers such as 1/3 or "25%". Digits alone, as text, are labels."""
    kinds = int | float | Fraction | Decimal
    return all(
        spelled_fraction(cell) is not None
        if isinstance(cell, str)
        else isinstance(cell, kinds) and cell == cell
        for cell in cells
    ) and any(isinstance(c, Fraction | Decimal) or (isinstance(c, str) and not c.isdigit()) for c in cells)


def column_of(cells: Cells, gaps: np.ndarray, read: str | None) -> Column:
    name, numbers = cells.name, cells.numbers[~gaps] if gaps.any() else cells.numbers
    if not len(numbers):
        raise InputError(_("No rows of {name} are left once those with a gap are dropped.", name=name))
    levels, codes, counts = tally(numbers)
    if cells.labels is not None:
        if read == "measurements":
            raise InputError(_("{name} holds labels, where numbers are needed.", name=name))
        return Column(name, "labels", codes, [cells.labels[level] for level in levels.tolist()], counts)
    if np.isinf(levels[[0, -1]]).any():
        raise InputError(_("{name} holds an infinite number: mend it, or leave it empty.", name=name))
    read = read or ("labels" if _are_labels(levels, len(numbers)) else "measurements")
    return Column(name, read, codes, levels, counts)


def _are_labels(levels: np.ndarray, n: int) -> bool:
    count = len(levels)
    if not are_whole(levels):
        return count <= FEW and count**2 <= n
    return count <= FEW or int(levels[-1]) - int(levels[0]) + 1 == count <= n / 2
