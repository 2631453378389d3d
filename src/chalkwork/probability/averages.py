"""Expectations over a finite space, each as the equation that gives it."""

from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any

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

    def mean(self, name: Expression, *factors: tuple[Variable, Any]) -> Equation:
        """The expectation of one variable, or of the product of two, each less its centre."""
        centres = [centre for _variable, centre in factors]
        columns = [variable.values for variable, _centre in factors]
        is_square = len(factors) == 2 and factors[0][0] is factors[1][0]
        if self.space.endless:
            self._refuse_divergence(columns, factors[0][0].label)
        space = self.space
        if space.counted and space.floats:
            columns = [column.astype(float) for column in columns]
        if len(space) <= _MOST_MERGED:
            space = space.merged({str(place): column for place, column in enumerate(columns)})
            columns = list(space.columns.values())
        shown = space.likeliest(MOST_LISTED if len(space) <= MOST_LISTED else MOST_TERMS - 1)
        terms: list[Any] = []
        for row in shown:
            parts = [
                Number(column[row]) - centre if len(factors) > 1 else Number(column[row])
                for column, centre in zip(columns, centres, strict=True)
            ]
            terms.append((parts[0] ** 2 if is_square else reduce(mul, parts)) * space.chance(row))
        if len(space) > len(shown):
            rest = space.weights.copy()
            rest[shown] = 0
            terms.append(_weighed(rest, space.total, columns, centres))
        kind = Abridged if len(space) > len(shown) else Equation
        return kind(name, total(terms), _weighed(space.weights, space.total, columns, centres))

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


def _weighed(weights: np.ndarray, whole: Any, columns: list[np.ndarray], centres: list[Any]) -> Any:
    if weights.dtype.kind == "f" or any(column.dtype.kind == "f" for column in columns):
        shares, values = (weights / whole).astype(float), [column.astype(float) for column in columns]
        if len(values) == 1:  # About one of its values, so that a far origin costs no digits.
            origin = values[0][shares.argmax()]
            share = 1.0 if weights.sum() == whole else shares.sum()
            return float(origin * share + shares @ (values[0] - origin))
        return float(shares @ ((values[0] - float(centres[0])) * (values[1] - float(centres[1]))))
    weights, columns = weights.astype(object), [column.astype(object) for column in columns]
    if len(columns) == 1:
        return Fraction(weights @ columns[0]) / whole
    # Multiplied out, which keeps fractions out of the long sums.
    (x, y), (a, b) = columns, centres
    return Fraction(weights @ (x * y) - b * (weights @ x) - a * (weights @ y) + a * b * weights.sum()) / whole
