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
    if n <= MOST_TERMS:
        summed, squares = total(values), total((Number(value) - centre) ** 2 for value in values)
    rules = symbol("∑ x_{i}") / symbol("n"), call("√", symbol("∑(x_{i} − m)^{2}") / (symbol("n") - 1))
    return [
        Equation(symbol("m(#)", name), summed / n, centre, rules[0], blur=blur),
        Equation(symbol("s(#)", name), call("√", squares / (n - 1)), sd, rules[1], blur=blur),
    ][:n]
