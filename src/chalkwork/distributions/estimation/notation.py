"""A likelihood's formulas are written once, as expressions: to show in symbols or numbers, and to compute."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, reduce
from operator import mul
from typing import Any

import numpy as np
from scipy import special

from chalkwork.distributions.base import as_term
from chalkwork.distributions.special import trigamma
from chalkwork.working.cells import MOST_COLUMNS
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import (
    Call,
    Expression,
    Power,
    Product,
    Quotient,
    Sum,
    Symbol,
    call,
    symbol,
)
from chalkwork.working.writers import Writer

ln, root, ln_gamma, psi, psi_slope = (partial(call, name) for name in ("ln", "√", "ln Γ", "ψ", "ψ′"))
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{"ln": np.log, "exp": np.exp, "√": np.sqrt},
    **{"ln Γ": special.gammaln, "ψ": special.digamma, "ψ′": trigamma},
}


class _TimesLog(Product):
    """0 · ln 0 is 0."""

    def evaluate(self, digits: int | None) -> Any:
        return super().evaluate(digits) if self.factors[0].evaluate(digits) else Decimal(0)


@dataclass(frozen=True)
class Summed(Expression):
    """A sum over the data, in symbols."""

    term: Expression

    def write(self, writer: Writer, digits: int) -> str:
        return writer.notation("∑ ", ()) + self.term.inside(Product.binding, writer, digits)


class Shown(Equation):
    """A formula in an unknown. It is checked at the estimate, and its value there is not written."""

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        return super().parts(writer)[: 3 if self.rule else 2]


class Vanishing(Shown):
    """``name = rule = expression = 0``, to be solved for an unknown."""

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        return [*super().parts(writer), ("=", "0")]


def times_ln(factor: Expression, x: Expression) -> Expression:
    return _TimesLog((factor, ln(x)))


def value_of(expression: Any) -> Any:
    """In the arithmetic of its own numbers: exact for fractions, and entry by entry for arrays."""
    match expression:
        case Sum(terms):
            return sum(value_of(term) if sign == "+" else -value_of(term) for sign, term in terms)
        case _TimesLog((factor, Call(arguments=(x,)))):
            return special.xlogy(np.asarray(value_of(factor), float), np.asarray(value_of(x), float))
        case Product(factors):
            return reduce(mul, map(value_of, factors))
        case Quotient(top, bottom):
            return value_of(top) / value_of(bottom)
        case Power(base, power):
            return value_of(base) ** value_of(power)
        case Call(function, (x,)):
            return _FUNCTIONS[function](np.asarray(value_of(x), float))
    return expression.value


def worked(name: Expression, expression: Expression, rule: Expression | None = None) -> Equation | None:
    """The equation, unless it has no finite value."""
    with np.errstate(all="ignore"):
        value = value_of(expression)
    return Equation(name, expression, value, rule) if math.isfinite(value) else None


def letter_of(family: Any, name: str, mark: str = "") -> Symbol:
    """The textbook's symbol for a parameter, with ``mark`` below it."""
    letter = dict(zip(family.__dataclass_fields__, family.letters, strict=False))[name]
    if mark and "_" in letter:
        return symbol(f"{letter[:-1]},{mark}}}")
    return symbol(f"{letter}_{{{mark}}}" if mark else letter)


def of_matrices(name: str, expression: Expression, value: np.ndarray, rule: str) -> Equation | None:
    """The equation, if it is small enough to read."""
    if len(value) > MOST_COLUMNS:
        return None
    return Equation(symbol(name), expression, as_term(value), symbol(rule))
