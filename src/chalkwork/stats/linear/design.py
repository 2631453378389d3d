"""Columns as a design matrix: an intercept, powers of numbers, and indicators of levels.

Add up `Survey.of` each part's complete rows, and take its `design`. `Design.matrix` is then centred and
scaled, alike in every part, and `Design.to_units` takes its coefficients to the user's units.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.columns import Column
from chalkwork.io.labels import Label, numbered_labels, sorted_labels
from chalkwork.language import _

MOST_COLUMNS = 4000
MOST_DEGREE = 20


class Variable(NamedTuple):
    """Numbers enter as powers of (x − centre) / scale, labels as indicators of every level bar the first."""

    name: str
    levels: tuple[Label, ...] | None = None
    centre: float = 0.0
    low: float = math.inf
    high: float = -math.inf
    degree: int = 1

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
            values, levels = numbered_labels(values, self.name)
        places = {level: place for place, level in enumerate(self.levels)}
        codes = np.array([*(places.get(level, -2) for level in levels), -1])[values]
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


def _mixed(name: str) -> InputError:
    return InputError(
        _("Column “{name}” holds numbers in some rows and labels in others: make it one kind.", name=name)
    )


@dataclass(frozen=True)
class Design:
    """A design may have thousands of variables, so whatever they all need is done by arrays."""

    variables: tuple[Variable, ...]

    @property
    def names(self) -> list[str]:
        return ["intercept", *(name for variable in self.variables for name in variable.names)]

    @cached_property
    def _widths(self) -> list[int]:
        return [v.degree if v.levels is None else len(v.levels) - 1 for v in self.variables]

    @cached_property
    def spans(self) -> list[slice]:
        """Each variable's columns. The intercept is column 0."""
        edges = list(accumulate(self._widths, initial=1))
        return list(map(slice, edges, edges[1:]))

    @cached_property
    def width(self) -> int:
        return 1 + sum(self._widths)

    @cached_property
    def frame(self) -> np.ndarray:
        """Each column's centre, and its scale: a power of two near the range, which rounds nothing."""
        pairs = [(0.0, 1.0), *((v.centre, v.high - v.low if v.high > v.low else 1.0) for v in self.variables)]
        frame = np.array(list(zip(*pairs, strict=True))).repeat([1, *self._widths], axis=1)
        frame[1] = np.ldexp(0.5, np.frexp(frame[1])[1])
        return frame

    @cached_property
    def powers(self) -> list[slice]:
        """The spans of the variables that have a square."""
        return [s for v, s in zip(self.variables, self.spans, strict=True) if v.degree > 1 and not v.levels]

    @property
    def plain(self) -> "Design":
        """The same terms, neither centred nor scaled."""
        return Design(tuple(Variable(v.name, v.levels, degree=v.degree) for v in self.variables))

    def matrix(self, columns: Sequence[Column], dtype: Any = np.float64) -> np.ndarray:
        """(rows, width), in Fortran order. A gap gives NaN, and a level that is not known is refused."""
        out = np.empty((self.width, len(columns[0].values)), dtype)
        out[0] = 1
        for variable, column, span in zip(self.variables, columns, self.spans, strict=True):
            if variable.levels is not None:
                codes = variable.codes(column)
                out[span] = codes == np.arange(1, len(variable.levels))[:, None]
                out[span, codes < 0] = np.nan
            elif column.levels is not None and (column.values >= 0).any():
                raise _mixed(variable.name)
            else:
                out[span] = column.values if column.levels is None else np.nan
        out -= self.frame[0, :, None]
        out *= 1 / self.frame[1, :, None]
        for span in self.powers:
            for row in range(span.start + 1, span.stop):
                out[row] *= out[row - 1]
        return out.T

    def change(self, new: "Design", dtype: Any = np.float64) -> np.ndarray:
        """The matrix M for which ``new.matrix(…) == self.matrix(…) @ M``. The degrees must agree."""
        change, rows, columns = np.zeros((self.width, new.width), dtype), [0], [0]
        for old, variable, own, span in zip(
            self.variables, new.variables, self.spans, new.spans, strict=True
        ):
            if old.levels is not None:
                others = (variable.levels or ())[1:]
                hits = np.array([[level == other for other in others] for level in old.levels], dtype)
                change[0, span], change[own, span] = hits[0], hits[1:] - hits[0]
            elif old.degree:
                rows.append(own.start)
                columns.append(span.start)
        (centre, scale), (new_centre, new_scale) = self.frame[:, rows].astype(dtype), new.frame[:, columns]
        change[0, columns], change[rows, columns] = (centre - new_centre) / new_scale, scale / new_scale
        for own, span in zip(self.powers, new.powers, strict=True):
            places = [0, *range(own.start, own.stop)]
            power = line = change[places[:2], span.start]
            for column in range(span.start + 1, span.stop):
                power = np.convolve(power, line)
                change[places[: len(power)], column] = power
        return change

    def to_units(self, dtype: Any = np.float64) -> np.ndarray:
        """Takes the coefficients of `matrix` to those of the plain powers and indicators in `names`."""
        return self.plain.change(self, dtype)

    def to_plain(self) -> list[dict[str, Any]]:
        """For a model file's header."""
        return [
            v._asdict() if v.levels is None else {"name": v.name, "levels": list(v.levels)}
            for v in self.variables
        ]

    @classmethod
    def from_plain(cls, variables: Sequence[Mapping[str, Any]]) -> "Design":
        found = (Variable(**entry) for entry in variables)
        return cls(tuple(v if v.levels is None else v._replace(levels=tuple(v.levels)) for v in found))


@dataclass(frozen=True)
class Survey:
    """The means, ranges and levels of some rows. Surveys add."""

    weight: float
    variables: tuple[Variable, ...]

    @classmethod
    def of(cls, columns: Sequence[Column], weights: np.ndarray | None = None) -> "Survey":
        """The rows must have no gaps, and there may be none."""
        weight = float(len(columns[0].values) if weights is None else weights.sum())
        return cls(weight, tuple(_seen(columns, weights, weight)) if weight else ())

    def __add__(self, other: "Survey") -> "Survey":
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight = self.weight + other.weight
        pairs = zip(self.variables, other.variables, strict=True)
        return Survey(weight, tuple(_joined(a, b, other.weight / weight) for a, b in pairs))

    def design(self, degrees: Sequence[int] = ()) -> Design:
        """``degrees`` has each variable's highest power, if they are not all 1."""
        design = Design(self.variables)
        if degrees:
            pairs = zip(self.variables, degrees, strict=True)
            design = Design(tuple(v if v.levels or v.degree == d else v._replace(degree=d) for v, d in pairs))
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


def _seen(columns: Sequence[Column], weights: np.ndarray | None, weight: float) -> Iterator[Variable]:
    numbers = _ranges([column.values for column in columns if column.levels is None], weights, weight)
    for name, values, levels, _ordered in columns:
        if levels is None:
            yield Variable(name, None, *next(numbers))
        else:
            counts = np.bincount(values, weights, len(levels))
            yield Variable(name, tuple(levels[place] for place in np.flatnonzero(counts)))


def _ranges(columns: list[np.ndarray], weights: np.ndarray | None, weight: float) -> Iterator[Any]:
    """Each one's mean, least and greatest. Short columns go many at a time."""
    size = max(2**15 // len(columns[0]), 1)
    for start in range(0, len(columns), size):
        block = np.array(columns[start : start + size]) if size > 1 else columns[start][None]
        low, high = block.min(axis=1), block.max(axis=1)
        mean = (block.sum(axis=1) if weights is None else block @ weights) / weight
        yield from np.array([np.minimum(np.maximum(mean, low), high), low, high]).T.tolist()


def _joined(a: Variable, b: Variable, share: float) -> Variable:
    if a.levels is None and b.levels is None:
        centre = a.centre + (b.centre - a.centre) * share
        return a._replace(centre=centre, low=min(a.low, b.low), high=max(a.high, b.high))
    if a.levels is None or b.levels is None:
        raise _mixed(a.name)
    levels = sorted_labels([*{*a.levels, *b.levels}])
    # A pandas category has an order of its own, which a part with all the levels knows.
    return next((v for v in (a, b) if len(v.levels or ()) == len(levels)), a._replace(levels=tuple(levels)))
