"""Equations that are shown before they are solved, and checked at their solution."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from chalkwork.working.equations import Equation
from chalkwork.working.expressions import DIGITS, Expression, Number
from chalkwork.working.writers import Writer


@dataclass(frozen=True)
class Unknown(Expression):
    """Written as its name, and evaluated as the value that was found for it."""

    name: Expression
    value: Any

    def evaluate(self, digits: int | None) -> Decimal:
        return Number(self.value).evaluate(None)

    def write(self, writer: Writer, digits: int) -> str:
        return self.name.write(writer, digits)


class Identity(Equation):
    """``left = right``, with unknowns on either side."""

    def __init__(self, left: Expression, right: Expression) -> None:
        super().__init__(left, right, Number(float(left.evaluate(None))))

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        return [("", self.name.write(writer, DIGITS)), ("=", self.expression.write(writer, DIGITS))]
