"""Statements about numbers, which can be shown and checked."""

import decimal
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from chalkwork.working.expressions import ARITHMETIC, DIGITS, Expression, Number, Sum
from chalkwork.working.writers import Writer

_MOST_DIGITS = 17


def _scalar(expression: Expression, digits: int | None) -> Decimal:
    return np.asarray(expression.evaluate(digits)).item()


@dataclass(frozen=True)
class Equation:
    """``name = rule = expression = value``. The value comes from the computation, not from the expression."""

    name: Expression
    expression: Expression
    value: Any
    rule: Expression | None = None  # the same thing in symbols
    tolerance: float = 1e-6  # relative
    blur: float = 0.0  # absolute, for a small value that is the difference of large ones

    @property
    def _result(self) -> Number:
        return self.value if isinstance(self.value, Number) else Number(self.value)

    def holds(self) -> bool:
        with decimal.localcontext(ARITHMETIC):
            found, shown = _scalar(self.expression, None), self._result.evaluate(None)
            if found == shown or not (found.is_finite() and shown.is_finite()):
                return found == shown
            # A sum is only as exact as its largest term, and e^x only as exact as x.
            terms = (
                [term for _sign, term in self.expression.terms] if isinstance(self.expression, Sum) else []
            )
            size = max(abs(found), abs(shown), *(abs(_scalar(term, None)) for term in terms))
            error = abs(found - shown)
            if error <= size * Decimal(self.tolerance + 1e-12 * abs(size.adjusted())) + Decimal(self.blur):
                return True
            # A share that a double holds as 0, or nearly.
            return not isinstance(self._result.value, Decimal) and error < Decimal("1e-99") > abs(shown)

    @cached_property
    def _rounding(self) -> tuple[int, bool]:
        """The fewest digits at which a calculator gives the result shown, and whether exactly."""
        with decimal.localcontext(ARITHMETIC):
            shown = self._result.evaluate(DIGITS)
            if not shown.is_finite():
                return DIGITS, True
            unit = Decimal(1).scaleb(shown.adjusted() + 1 - self._result.digits)
            for digits in range(DIGITS, _MOST_DIGITS + 1):
                try:
                    error = abs(_scalar(self.expression, digits) - shown)
                except (np.linalg.LinAlgError, ValueError):
                    continue
                if error <= unit:
                    return digits, error == 0 and shown == self._result.evaluate(11)
        return DIGITS, False

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        """Each side with the relation that leads to it."""
        digits, exact = self._rounding
        sides = [self.name, *filter(None, [self.rule]), self.expression]
        parts = [("=" if place else "", side.write(writer, digits)) for place, side in enumerate(sides)]
        result = self._result.write(writer, DIGITS)
        return parts if result == parts[-1][1] else [*parts, ("=" if exact else "≈", result)]


@dataclass(frozen=True)
class Rising:
    """``a ≤ b ≤ c``, up to rounding."""

    values: Sequence[Number]

    def holds(self) -> bool:
        return all(a.value <= b.value + 1e-7 * (1 + abs(b.value)) for a, b in pairwise(self.values))

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        return [
            ("≤" if place else "", value.write(writer, DIGITS)) for place, value in enumerate(self.values)
        ]
