"""Columns as a design matrix: an intercept, powers of numbers, and indicators of levels.

Add up `Survey.of` each part's complete rows, and take its `design`. `Design.matrix` is then centred and
scaled, alike in every part, and `Design.to_units` takes its coefficients to the user's units.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_count
from chalkwork.io.columns import Column
from chalkwork.io.labels import Label, sorted_labels
from chalkwork.language import _

MOST_COLUMNS = 4000
MOST_DEGREE = 20


@dataclass(frozen=True)
class Variable:
    """Numbers enter as powers of (x − centre) / scale, labels as indicators of every level bar the first."""

    name: str
    levels: tuple[Label, ...] | None = None
    centre: float = 0.0
    low: float = math.inf
    high: float = -math.inf
    degree: int = 1

    @property
    def scale(self) -> float:
        """A power of two near the range, so that dividing by it rounds nothing."""
        return 2.0 ** (math.frexp(self.high - self.low)[1] - 1) if self.high > self.low else 1.0

    @property
    def names(self) -> list[str]:
        if self.levels is not None:
            return [f"{self.name}={level}" for level in self.levels[1:]]
        return [self.name + f"^{power}" * (power > 1) for power in range(1, self.degree + 1)]

    def check_size(self) -> None:
        """Refuse numbers whose highest power could not be squared in a double."""
        if self.high >= self.low and self.degree:
            bound = 10 ** (140 / self.degree)
            if max(-self.low, self.high) > bound or 0 < self.high - self.low < 1 / bound:
                text = _(
                    "Column “{column}” is too large or too small to square: rescale it.", column=self.name
                )
                raise InputError(text)

    def codes(self, column: Column) -> np.ndarray:
        """Each row's place among these levels, or -1 for a gap."""
        assert self.levels is not None
        values, levels = column.values, column.levels
        if levels is None:  # Labels that look like numbers.
            found, values = np.unique(values, return_inverse=True)
            levels = [int(x) if x.is_integer() else x for x in found.tolist()]
        places = {level: place for place, level in enumerate(self.levels)}
        codes = np.array([*(places.get(level, -2 if level == level else -1) for level in levels), -1])[values]
        if len(codes) and codes.min() == -2:
            row = int(codes.argmin())
            raise InputError(
                _(
                    "Row {row} of column “{column}” is “{value}”, a level that the model was not fitted on.",
                    row=row + 1,
                    column=self.name,
                    value=levels[values[row]],
                )
            )
        return codes

    def fill(self, column: Column, out: np.ndarray) -> None:
        """Write this variable's columns as the rows of ``out``."""
        if self.levels is not None:
            codes = self.codes(column)
            out[:] = codes == np.arange(1, len(self.levels))[:, None]
            out[:, codes < 0] = np.nan
        elif column.levels is not None:
            if (column.values >= 0).any():
                raise _mixed(self.name)
            out[:] = np.nan
        elif self.degree:
            np.subtract(column.values, self.centre, out=out[0])
            out[0] *= 1 / self.scale
            for power in range(1, self.degree):
                np.multiply(out[power - 1], out[0], out=out[power])

    def _change(self, new: "Variable", dtype: Any) -> np.ndarray:
        """``new``'s columns as combinations of a constant and this variable's."""
        if self.levels is not None:
            assert new.levels is not None
            hits = np.array([[old == level for level in new.levels[1:]] for old in self.levels], dtype)
            return np.vstack([hits[0], hits[1:] - hits[0]])
        line = np.array([dtype(self.centre) - new.centre, self.scale], dtype) / new.scale
        change, power = np.zeros((self.degree + 1, self.degree), dtype), np.ones(1, dtype)
        for place in range(self.degree):
            change[: place + 2, place] = power = np.convolve(power, line)
        return change


def _mixed(name: str) -> InputError:
    return InputError(
        _("Column “{name}” holds numbers in some rows and labels in others: make it one kind.", name=name)
    )


@dataclass(frozen=True)
class Design:
    variables: tuple[Variable, ...]

    @property
    def names(self) -> list[str]:
        return ["intercept", *(name for variable in self.variables for name in variable.names)]

    @property
    def spans(self) -> list[slice]:
        """Each variable's columns. The intercept is column 0."""
        spans, end = [], 1
        for variable in self.variables:
            width = variable.degree if variable.levels is None else len(variable.levels) - 1
            spans.append(slice(end, end := end + width))
        return spans

    @property
    def width(self) -> int:
        return self.spans[-1].stop if self.variables else 1

    @property
    def plain(self) -> "Design":
        """The same terms, neither centred nor scaled."""
        return Design(tuple(Variable(v.name, v.levels, degree=v.degree) for v in self.variables))

    def matrix(self, columns: Sequence[Column], dtype: Any = np.float64) -> np.ndarray:
        """(rows, width), in Fortran order. A gap gives NaN, and a level that is not known is refused."""
        out = np.empty((self.width, len(columns[0].values)), dtype)
        out[0] = 1
        for variable, column, span in zip(self.variables, columns, self.spans, strict=True):
            variable.fill(column, out[span])
        return out.T

    def change(self, new: "Design", dtype: Any = np.float64) -> np.ndarray:
        """The matrix M for which ``new.matrix(…) == self.matrix(…) @ M``. The degrees must agree."""
        change = np.eye(self.width, new.width, dtype=dtype)
        change[1:] = 0
        for old, variable, rows, span in zip(
            self.variables, new.variables, self.spans, new.spans, strict=True
        ):
            block = old._change(variable, dtype)
            change[0, span], change[rows, span] = block[0], block[1:]
        return change

    def to_units(self, dtype: Any = np.float64) -> np.ndarray:
        """Takes the coefficients of `matrix` to those of the plain powers and indicators in `names`."""
        return self.plain.change(self, dtype)

    def to_plain(self) -> list[dict[str, Any]]:
        """For a model file's header."""
        return [
            asdict(v) if v.levels is None else {"name": v.name, "levels": list(v.levels)}
            for v in self.variables
        ]

    @classmethod
    def from_plain(cls, variables: Sequence[Mapping[str, Any]]) -> "Design":
        found = (Variable(**entry) for entry in variables)
        return cls(tuple(v if v.levels is None else replace(v, levels=tuple(v.levels)) for v in found))


@dataclass(frozen=True)
class Survey:
    """The means, ranges and levels of some rows. Surveys add."""

    weight: float
    variables: tuple[Variable, ...]

    @classmethod
    def of(cls, columns: Sequence[Column], weights: np.ndarray | None = None) -> "Survey":
        """The rows must have no gaps, and there may be none."""
        weight = float(len(columns[0].values) if weights is None else weights.sum())
        return cls(weight, tuple(_seen(column, weights, weight) for column in columns) if weight else ())

    def __add__(self, other: "Survey") -> "Survey":
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight = self.weight + other.weight
        pairs = zip(self.variables, other.variables, strict=True)
        return Survey(weight, tuple(_joined(a, b, other.weight / weight) for a, b in pairs))

    def design(self, degree: int | Sequence[int] = 1) -> Design:
        """``degree`` is the highest power of every numeric variable, or of each variable in turn."""
        degrees = degree if isinstance(degree, list | tuple) else [degree] * len(self.variables)
        checked = [as_count(one, "degree", 0, MOST_DEGREE) for one in degrees]
        pairs = zip(self.variables, checked, strict=True)
        design = Design(tuple(v if v.levels or v.degree == d else replace(v, degree=d) for v, d in pairs))
        if design.width > MOST_COLUMNS:
            raise LimitError(
                _(
                    "The model would have {count} coefficients, and the limit is {most}: leave out some "
                    "columns, starting with “{name}”.",
                    count=design.width,
                    most=MOST_COLUMNS,
                    name=max(design.variables, key=lambda variable: len(variable.names)).name,
                )
            )
        return design


def _seen(column: Column, weights: np.ndarray | None, weight: float) -> Variable:
    values = column.values
    if column.levels is not None:
        counts = np.bincount(values, weights, len(column.levels))
        return Variable(column.name, tuple(column.levels[place] for place in np.flatnonzero(counts)))
    low, high = float(values.min()), float(values.max())
    mean = float(values.sum() if weights is None else values @ weights) / weight
    return Variable(column.name, None, min(max(mean, low), high), low, high)


def _joined(a: Variable, b: Variable, share: float) -> Variable:
    if a.levels is None and b.levels is None:
        centre = a.centre + (b.centre - a.centre) * share
        return replace(a, centre=centre, low=min(a.low, b.low), high=max(a.high, b.high))
    if a.levels is None or b.levels is None:
        raise _mixed(a.name)
    levels = sorted_labels([*{*a.levels, *b.levels}])
    # A pandas category has an order of its own, which a part with all the levels knows.
    return next((v for v in (a, b) if len(v.levels or ()) == len(levels)), replace(a, levels=tuple(levels)))
