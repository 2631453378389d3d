"""The working of a process: one increment, their sum, and how the paths drawn compare."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from chalkwork.language import Message, _
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_FIRST_STEPS = 6


class Law(NamedTuple):
    title: Message
    increment: Message
    mean: Expression  # over a unit of time
    variance: Expression
    total: Message


def bernoulli(p: Fraction) -> Law:
    return Law(
        _("Bernoulli process"),
        _(
            "Each trial adds 1 with probability {p}, and otherwise 0, whatever the other trials did.",
            p=Number(p),
        ),
        Number(1) * p + Number(0) * (1 - p),
        Number(p) * (Number(1) - p),
        _("The count after n trials is binomial, and the wait for each success is geometric."),
    )


def random_walk(p: Fraction) -> Law:
    return Law(
        _("Random walk"),
        _(
            "Each step adds 1 with probability {p}, and otherwise −1, whatever the other steps did.",
            p=Number(p),
        ),
        Number(1) * p + Number(-1) * (1 - p),
        Number(1) - Number(2 * p - 1) ** 2,
        _("The spread grows only as the square root of time, because steps up and down partly cancel."),
    )


def poisson(rate: float) -> Law:
    return Law(
        _("Poisson process"),
        _(
            "Arrivals come independently, {rate} to a unit of time on average. The number in any interval "
            "is Poisson, whose variance equals its mean.",
            rate=rate,
        ),
        Number(rate),
        Number(rate),
        _(
            "The waits between arrivals are exponential, so the time already waited says nothing of the "
            "time left."
        ),
    )


def brownian_motion(drift: float, volatility: float) -> Law:
    return Law(
        _("Brownian motion"),
        _("The change over any interval is normal, and independent of the changes before it."),
        Number(drift),
        Number(volatility) ** 2,
        _("A sum of normals is normal, so the path is exact at the times drawn, however far apart they are."),
    )


def working(
    law: Law,
    mean: Any,
    variance: Any,
    times: np.ndarray,
    values: np.ndarray,
    arrivals: list[np.ndarray] | None,
) -> tuple[Message, list[Step]]:
    end, last, first = times[-1].item(), values[:, -1], values[0, : _FIRST_STEPS + 1]
    rows = [[times[t], Number(first[t] - first[t - 1]), Number(first[t])] for t in range(1, len(first))]
    if arrivals and len(arrivals[0]):
        rows = [[time, 1, count] for count, time in enumerate(arrivals[0][:_FIRST_STEPS], 1)]
    theory = [_("in theory"), Number(mean * end), Number(variance * end)]
    drawn = (
        [_("in the paths drawn"), last.mean(), last.var(ddof=1)]
        if len(last) > 1
        else [_("in the path drawn"), last[0], ""]
    )
    return law.title, [
        Step(
            law.increment,
            _("Over one unit of time, the change has this mean and variance:"),
            Equation(symbol("μ"), law.mean, mean),
            Equation(symbol("σ^{2}"), law.variance, variance),
        ),
        Step(
            _("The process is the running total of such changes, from 0. The first path begins:"),
            Table([_("time"), _("change"), _("value")], rows),
        ),
        Step(
            _("The changes are independent, so both their means and their variances add up."),
            Equation(symbol("E[X(t)]"), Number(mean) * end, mean * end, symbol("μt")),
            Equation(symbol("Var[X(t)]"), Number(variance) * end, variance * end, symbol("σ^{2}t")),
            law.total,
        ),
        Conclusion(
            _("The value at time {end}:", end=end),
            Table(["", _("mean"), _("variance")], [theory, drawn]),
        ),
    ]
