"""The working of Monte Carlo integration and of importance sampling."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.language import Message, _
from chalkwork.sampling.move_steps import cells, introduction, written
from chalkwork.sampling.targets import Function, Target
from chalkwork.working.cells import part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import (
    ARITHMETIC,
    LEAST_LOG,
    Number,
    Product,
    abridged,
    call,
    from_log,
    resolving,
    symbol,
)
from chalkwork.working.steps import Conclusion, Step, Table

SHOWN = 5
_MOST_K = 0.5
_LEAST_CARRIED = 10


class Average(NamedTuple):
    values: np.ndarray
    weights: np.ndarray  # with mean 1
    normalized: bool
    factor: float
    mean: float  # of weights · values
    sd: float  # of one term
    ess: float
    carried: float  # the effective number of terms in the variance
    k: float

    @property
    def value(self) -> float:
        return self.factor * self.mean

    @property
    def error(self) -> float:
        return self.factor * self.sd / math.sqrt(len(self.values))


def verdict(average: Average) -> tuple[bool, Message]:
    if not average.carried and average.ess > _LEAST_CARRIED:
        return bool(average.mean), _(
            "Every term is the same, so a region that no draw reached would go unnoticed."
        )
    if average.k > _MOST_K and average.carried < len(average.values) / 100:
        return False, _(
            "Do not trust the standard error: the terms have so heavy a tail (Pareto's k is {k}) that their "
            "variance may be infinite. Draw more often where they are large.",
            k=f"{average.k:.2f}",
        )
    if average.carried < _LEAST_CARRIED:
        return False, _("Do not trust the standard error: it rests on a handful of the draws. Draw more.")
    return True, _("No handful of terms dominates, so the standard error can be trusted.")


def _named(function: Function) -> Message | None:
    return None if function.formula is None else _("Here f is {formula}.", formula=written(function.formula))


def _mean(terms: np.ndarray) -> Any:
    first = terms[: SHOWN - 1].tolist()
    return abridged([*first, float(terms[len(first) :].sum())]) / len(terms)


def _estimate(average: Average, sums: Any, rule: Any) -> Equation:
    blur = 1e-9 * average.factor * float(np.abs(average.values * average.weights).mean())
    return Equation(symbol("I"), sums, resolving(average.value, 10 * average.error), rule, blur=blur)


def integral(
    function: Function, law: Any, box: list[float] | None, x: np.ndarray, average: Average
) -> tuple[Message, list[Step]]:
    rows = [[cells(point), Number(value)] for point, value in zip(x[:SHOWN], average.values, strict=False)]
    name = ", ".join(function.names) if function.formula is not None and len(function.names) < 4 else "x"
    header = [symbol("(#)" if "," in name else "#", name), symbol("f(#)", name)]
    table = Table(header, rows), part_shown(SHOWN, len(x))
    sums, rule = _mean(average.values), symbol("∑f(x_{i})") / symbol("n")
    if box is None:
        first = Step(
            _("Draw {count} points from {law}.", count=len(x), law=law.written()), _named(function), *table
        )
    else:
        first = Step(
            _(
                "An integral is the volume V times the mean of f. Draw {count} points evenly in the box.",
                count=len(x),
            ),
            _named(function),
            Equation(symbol("V"), Product(tuple(map(Number, box))), average.factor),
            *table,
        )
        sums, rule = Number(average.factor) * sums, symbol("V") * rule
    text = _("By the law of large numbers the average nears the mean. The last term stands for all the rest.")
    return _("Monte Carlo integration"), [first, Step(text, _estimate(average, sums, rule))]


def importance(
    function: Function,
    target: Target,
    law: Any,
    x: np.ndarray,
    first: tuple[np.ndarray, np.ndarray],
    log_total: float,
    average: Average,
) -> tuple[Message, list[Step]]:
    log_p, log_q = np.where(first[0] > LEAST_LOG, first[0], -np.inf), first[1]
    rows: list[list[Any]] = [
        [cells(point), from_log(p), from_log(q), from_log(p - q), Number(value) if p > -np.inf else ""]
        for point, p, q, value in zip(x, log_p, log_q, average.values, strict=False)
    ]
    n, total = len(x), from_log(log_total + math.log(len(x)))
    weighed = Number(ARITHMETIC.multiply(total.value, Number(average.mean).evaluate(None)))
    if average.normalized:
        text = _(
            "The constant factor in p is unknown. It is in every weight, so dividing by their sum cancels it."
        )
        estimate = _estimate(average, weighed / total, symbol("∑w_{i} f(x_{i})") / symbol("∑w_{i}"))
    else:
        text = _("Since p adds up to 1, the plain average of the weighted values is unbiased.")
        estimate = _estimate(average, weighed / n, symbol("∑w_{i} f(x_{i})") / symbol("n"))
    squares = from_log(2 * log_total + math.log(average.weights @ average.weights))
    return _("Importance sampling"), [
        introduction(target),
        Step(
            _(
                "To find the mean of f under p, draw {count} points from the proposal q, which is {law}. The "
                "weight w makes up for points that q gives too often or too seldom.",
                count=n,
                law=law.written(),
            ),
            _named(function),
            Equation(
                symbol("w_{1}"), rows[0][1] / rows[0][2], rows[0][3], symbol("p(x_{1})") / symbol("q(x_{1})")
            ),
            Table([symbol(name) for name in ("x", "p(x)", "q(x)", "w", "f(x)")], rows),
            part_shown(SHOWN, n),
        ),
        Step(text, estimate),
        Step(
            _("Uneven weights waste draws. These are worth about this many from p itself:"),
            Equation(
                symbol("ESS"), total**2 / squares, average.ess, symbol("(∑w_{i})^{2}") / symbol("∑w_{i}^{2}")
            ),
            _gain(average),
        ),
    ]


def _gain(average: Average) -> Message | None:
    """For a rare event, uneven weights are the point."""
    with np.errstate(all="ignore"):
        square = average.factor * (average.weights * average.values**2).mean()
        plain = (square - np.square(average.value)) / np.square(average.error)
    if average.normalized or not len(average.values) < plain < np.inf:
        return None
    return _(
        "That is for an ordinary f. For this one q draws where it matters, and the same error would take "
        "about {count} draws from p.",
        count=Number(float(f"{plain:.2g}")),
    )


def ending(average: Average, verdicts: Sequence[Message]) -> list[Step]:
    value, error = average.value, average.error
    low, high = (resolving(value + way * 1.96 * error, 10 * error) for way in (-1, 1))
    sums = Number(average.factor * average.sd) / call("√", len(average.values))
    return [
        Step(
            _(
                "The draws are independent, so the standard error is the sd s of one draw's contribution "
                "over the root of their number. One more digit costs a hundred times the draws."
            ),
            Equation(symbol("SE"), sums, error, symbol("s") / call("√", symbol("n"))),
        ),
        Conclusion(
            _(
                "The estimate is {value}, with standard error {error}: a 95% interval runs from {low} to "
                "{high}.",
                value=resolving(value, 10 * error),
                error=Number(error),
                low=low,
                high=high,
            ),
            *verdicts,
        ),
    ]
