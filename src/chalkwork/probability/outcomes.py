"""A finite probability space: a column for each variable, and a weight for each outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkwork.io.labels import tally
from chalkwork.language import Message
from chalkwork.probability.chances import answered, as_value
from chalkwork.working.cells import leading


class Levels(NamedTuple):
    """The column ``cells[places]``."""

    cells: np.ndarray
    places: Any = slice(None)


def _places(which: Any) -> Any:
    """NumPy takes by places several times as quickly as by a scattered mask."""
    return which.nonzero()[0] if isinstance(which, np.ndarray) and which.dtype == bool else which


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Exact weights are whole numbers over their total, since those add far faster than fractions.

    A column holds integers, doubles, or objects that are text, whole numbers and fractions. Only rows of
    measurements may repeat an outcome, until they are `merged`.
    """

    columns: dict[str, np.ndarray]
    weights: np.ndarray
    floats: bool = False  # whether answers are given in floats
    note: Message | None = None  # on where the weights came from
    counted: bool = False
    endless: bool = False  # whether outcomes too unlikely for a double were cut off
    known_levels: dict[str, Levels] = field(default_factory=dict, init=False)  # `replace` forgets them

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def is_exact(self) -> bool:
        return self.weights.dtype.kind != "f"

    @property
    def is_classical(self) -> bool:
        """Whether a probability is a share of equally likely cases, which the weights count."""
        return self.counted or (self.is_exact and bool((self.weights == 1).all()))

    @property
    def only(self) -> np.ndarray:
        """The column of a space that has one."""
        (column,) = self.columns.values()
        return column

    def levels(self, name: str) -> Levels:
        return self.known_levels.get(name) or Levels(self.columns[name])

    @cached_property
    def total(self) -> Any:
        return np.asarray(self.weights.sum()).item()

    @cached_property
    def shares(self) -> np.ndarray:
        return (self.weights / self.total).astype(float, copy=False)

    def chance(self, which: Any) -> Any:
        """The probability of the outcomes that a mask or an index picks."""
        weight = np.sum(self.weights[_places(which)], dtype=self.weights.dtype)
        return Fraction(int(weight), self.total) if self.is_exact else float(weight / self.total)

    def shown(self, which: Any) -> Any:
        """As `chance`, for a table. Shares of data read better as decimals."""
        return float(self.chance(which)) if self.counted else self.chance(which)

    def answer(self, value: Any) -> Any:
        return answered(value, self.floats)

    def keys(self, which: Any = slice(None)) -> list[Any]:
        """The outcomes as a caller knows them: values, or tuples if there are several variables."""
        columns = [
            [*map(self.answer, cells[which])]
            if self.floats and cells.dtype == object
            else cells[which].tolist()
            for cells in self.columns.values()
        ]
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    def probabilities(self) -> dict[Any, Any]:
        if self.floats or not self.is_exact:
            return dict(zip(self.keys(), self.shares.tolist(), strict=True))
        chances = (Fraction(weight, self.total) for weight in self.weights.tolist())
        return dict(zip(self.keys(), chances, strict=True))

    def likeliest(self, most: int) -> list[int]:
        """The places of the outcomes most worth showing, in their own order."""
        return leading(self.shares, most)

    def where(self, which: np.ndarray) -> "Outcomes":
        places = _places(which)
        columns = {name: column[places] for name, column in self.columns.items()}
        return replace(self, columns=columns, weights=self.weights[places])

    def merged(self, columns: Mapping[str, np.ndarray]) -> "Outcomes":
        """The space of ``columns``, where outcomes that agree in all of them are one."""
        groups, members = grouped(list(columns.values()))
        kept = {name: column[members] for name, column in columns.items()}
        floats = self.floats or any(column.dtype.kind == "f" for column in kept.values())
        return replace(self, columns=kept, weights=summed(groups, self.weights), floats=floats)


def as_values(cells: Sequence[Any], name: str) -> np.ndarray:
    """A column of text, whole numbers and fractions."""
    values = [cell if type(cell) is int else as_value(cell, name) for cell in cells]
    if set(map(type, values)) == {int} and max(map(abs, values)) < 2**62:
        return np.array(values, dtype=np.int64)
    return np.fromiter(values, dtype=object, count=len(values))


def is_numeric(column: np.ndarray) -> bool:
    return column.dtype != object or str not in map(type, column)


def coded(column: np.ndarray) -> np.ndarray:
    """The rank of each cell among the distinct ones. Text keeps the order in which it first comes."""
    if column.dtype == object:
        distinct = list(dict.fromkeys(column))
        ranked = distinct if any(isinstance(value, str) for value in distinct) else sorted(distinct)
        places = {value: place for place, value in enumerate(ranked)}
        return np.fromiter(map(places.__getitem__, column), np.intp, len(column))
    return tally(column)[1]


def grouped(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the distinct rows, and one row for each of those."""
    groups = coded(columns[0])
    for column in columns[1:]:
        if groups.max() + 1 < len(groups):  # Or else the rows all differ already.
            codes = coded(column)
            groups = coded(groups * (codes.max() + 1) + codes)
    members = np.empty(groups.max() + 1, dtype=np.intp)
    members[groups] = np.arange(len(groups))
    return groups, members


def summed(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    totals = np.zeros(groups.max() + 1, dtype=weights.dtype)
    np.add.at(totals, groups, weights)
    return totals
