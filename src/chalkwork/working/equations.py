"""Statements about numbers, which can be shown and checked."""

import decimal
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from chalkwork.working.expressions import ARITHMETIC, DIGITS, Expression, Matrix, Number, Sum
from chalkwork.working.writers import Writer

_MOST_DIGITS = 17


def _entries(expression: Expression, digits: int | None) -> list[Decimal]:
    return np.ravel(expression.evaluate(digits)).tolist()


def _bare(written: str) -> str:
    return re.sub("[ ()]", "", written)


@dataclass(frozen=True)
class Equation:
    """``name = rule = expression = value``. The value comes from the computation, not from the expression.

    It may be a matrix, whose entries are then judged against the largest.
    """

    name: Expression
    expression: Expression
    value: Any
    rule: Expression | None = None  # the same thing in symbols
    tolerance: float = 1e-6  # relative
    blur: float = 0.0  # absolute, for a small value that is the difference of large ones

    @property
    def _result(self) -> Number | Matrix:
        if isinstance(self.value, Number | Matrix):
            return self.value
        return Matrix(self.value) if np.ndim(self.value) == 2 else Number(self.value)

    def holds(self) -> bool:
        with decimal.localcontext(ARITHMETIC):
            found, shown = _entries(self.expression, None), _entries(self._result, None)
            if len(found) != len(shown) or not all(entry.is_finite() for entry in found + shown):
                return found == shown
            # A sum is only as exact as its largest term, and e^x only as exact as x.
            terms = self.expression.terms if isinstance(self.expression, Sum) else ()
            parts = [entry for _sign, term in terms for entry in _entries(term, None)]
            size = max(map(abs, found + shown + parts))
            error = max(abs(a - b) for a, b in zip(found, shown, strict=True))
            if error <= size * Decimal(self.tolerance + 1e-12 * abs(size.adjusted())) + Decimal(self.blur):
                return True
            # A share that a double holds as 0, or nearly.
            is_double = not isinstance(getattr(self._result, "value", None), Decimal)
            return is_double and error < Decimal("1e-99") > max(map(abs, shown))

    @cached_property
    def _rounding(self) -> tuple[int, bool]:
        """The fewest digits at which a calculator gives the result shown, and whether exactly."""
        with decimal.localcontext(ARITHMETIC):
            shown = _entries(self._result, DIGITS)
            if not all(entry.is_finite() for entry in shown):
                return DIGITS, True
            largest = max(map(abs, shown))
            units = [
                Decimal(1).scaleb((entry or largest).adjusted() + 1 - self._result.digits) for entry in shown
            ]
            for digits in range(DIGITS, _MOST_DIGITS + 1):
                found = _entries(self.expression, digits)
                if len(found) != len(shown) or not all(entry.is_finite() for entry in found):
                    continue
                errors = [abs(a - b) for a, b in zip(found, shown, strict=True)]
                if all(error <= unit for error, unit in zip(errors, units, strict=True)):
                    # Fractions are themselves worked out to 40 digits.
                    exact = max(errors) <= largest * Decimal("1e-35")
                    return digits, exact and shown == _entries(self._result, 11)
        return DIGITS, False

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        """Each side with the relation that leads to it."""
        digits, exact = self._rounding
        sides = [self.name, *filter(None, [self.rule]), self.expression]
        parts = [("=" if place else "", side.write(writer, digits)) for place, side in enumerate(sides)]
        result = self._result
        written = result.write(writer, DIGITS)
        if _bare(written) != _bare(parts[-1][1]):
            parts.append(("=" if exact else "≈", written))
        else:
            parts[-1] = "=" if exact else "≈", written  # 5 / 6 is its own value.
        if isinstance(result, Number) and result.is_fraction:
            parts.append(("≈", Number(float(result.value)).write(writer, DIGITS)))
        return parts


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


@dataclass(frozen=True)
class Definition:
    """``name = rule``, which names a formula or quotes a value, and so has nothing to check."""

    name: Expression
    rule: Expression

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        rule = self.rule
        rounded = isinstance(rule, Number | Matrix) and _entries(rule, DIGITS) != _entries(rule, 11)
        return [("", self.name.write(writer, DIGITS)), ("≈" if rounded else "=", rule.write(writer, DIGITS))]
