"""Expectations over a finite space, and the equations that show them."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.probability.independence import comparing, trial
from chalkwork.probability.outcomes import Outcomes
from chalkwork.probability.tables import MOST_LISTED, MOST_TERMS
from chalkwork.probability.variables import Variable, as_numeric
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, total
from chalkwork.working.steps import Step

_MOST_MERGED = 100_000


class Abridged(Equation):
    """A sum whose last term stands for many."""


class Mean(NamedTuple):
    value: Any
    written: Callable[[Expression], Equation]  # given its name


def no_expectation(name: str) -> InputError:
    return InputError(
        _(
            "Could not solve for a moment of “{name}”: its sum or integral does not settle, so it may not "
            "exist.",
            name=name,
        )
    )


class Sums:
    """`integrals.Integrals` does the same for a continuous distribution."""

    def __init__(self, space: Outcomes) -> None:
        self.space, self.floats, self.note = space, space.floats, space.note

    def read(self, given: Any, name: str, letter: str) -> Variable:
        return as_numeric(self.space, given, name, letter)

    def mean(self, *factors: tuple[Variable, Any]) -> Mean:
        """The expectation of one variable, or of the product of two, each less its centre."""
        centres = [centre for _variable, centre in factors]
        columns = [variable.values for variable, _centre in factors]
        if self.space.endless:
            self._refuse_divergence(columns, factors[0][0].label)
        columns = columns[:1] if factors[0][0] is factors[-1][0] else columns
        if self.space.counted and self.floats:
            columns = [column.astype(float, copy=False) for column in columns]
        value = _weighed(self.space, columns, centres)
        return Mean(value, partial(_written, self.space, columns, centres, value))

    def dependence(self, first: Variable, second: Variable) -> Step | None:
        """The proof that they are dependent, if they are."""
        found = trial(self.space, [first, second])
        return None if found.holds else comparing(found)

    def _refuse_divergence(self, columns: list[np.ndarray], label: str) -> None:
        try:
            with np.errstate(over="ignore"):
                sizes = abs(reduce(mul, (column.astype(float) for column in columns), self.space.shares))
        except OverflowError:
            raise no_expectation(label) from None
        if not sizes[self.space.shares < 1e-280].sum() <= 1e-12 * sizes.sum() < np.inf:
            raise no_expectation(label)


def _weighed(space: Outcomes, columns: list[np.ndarray], centres: list[Any]) -> Any:
    """With two centres, a single column is both factors."""
    if not space.is_exact or any(column.dtype.kind == "f" for column in columns):
        x, y = (column.astype(float, copy=False) for column in (columns[0], columns[-1]))
        if len(centres) == 1:  # About one of its values, so that a far origin costs no digits.
            origin = x[space.weights.argmax()]
            return float(origin + np.einsum("i,i", space.shares, x - origin))
        gaps = x - float(centres[0])
        return float(np.einsum("i,i,i", space.shares, gaps, gaps if x is y else y - float(centres[1])))
    weights, x, y = (cells.astype(object) for cells in (space.weights, columns[0], columns[-1]))
    if len(centres) == 1:
        return Fraction(weights @ x) / space.total
    a, b = centres  # Multiplied out, which keeps fractions out of the long sums.
    return Fraction(weights @ (x * y) - b * (weights @ x) - a * (weights @ y)) / space.total + a * b


def _written(
    space: Outcomes, columns: list[np.ndarray], centres: list[Any], value: Any, name: Expression
) -> Equation:
    space = replace(space, columns={str(place): column for place, column in enumerate(columns)})
    space = space.merged(space.columns) if len(space) <= _MOST_MERGED else space
    shown = space.likeliest(MOST_LISTED if len(space) <= MOST_LISTED else MOST_TERMS - 1)
    terms: list[Any] = []
    for row in shown:
        parts = [
            Number(column[row]) - centre if len(centres) > 1 else Number(column[row])
            for column, centre in zip(space.columns.values(), centres, strict=False)
        ]
        terms.append((parts[0] ** 2 if len(parts) < len(centres) else reduce(mul, parts)) * space.chance(row))
    if len(space) == len(shown):
        return Equation(name, total(terms), value)
    rest = space.where(others := np.delete(np.arange(len(space)), shown))
    terms.append(rest.total and _weighed(rest, [*rest.columns.values()], centres) * space.chance(others))
    return Abridged(name, total(terms), value)
