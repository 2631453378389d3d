"""A sample's mean and sd, written out."""

from typing import Any

from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, call, resolving, symbol, total

MOST_TERMS = 8


def moment_equations(name: Any, n: int, mean: float, sd: float, values: Any) -> list[Equation]:
    """Term by term for a few ``values``, and from the two sums for more."""
    summed: Expression = Number(n * Number(mean).evaluate(None))
    squares: Expression = Number((n - 1) * Number(sd).evaluate(None) ** 2)
    centre, blur = resolving(mean, sd), 1e-15 * (abs(mean) + (sd if n > 1 else 0))
    rule, written = symbol("∑(x_{i} − m)^{2}"), []
    if n <= MOST_TERMS:
        summed, terms = total(values), total((Number(value) - centre) ** 2 for value in values)
        if sd > 0:  # A line of its own, since a sum under a root cannot be broken to fit the page.
            written = [Equation(rule, terms, squares, tolerance=1e-6 + 4 * blur / sd)]
    middle = Equation(symbol("m(#)", name), summed / n, centre, symbol("∑ x_{i}") / symbol("n"), blur=blur)
    if n == 1:
        return [middle]
    root, general = call("√", squares / (n - 1)), call("√", rule / (symbol("n") - 1))
    return [middle, *written, Equation(symbol("s(#)", name), root, sd, general, blur=blur)]
