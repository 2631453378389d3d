"""Tangents, secants, and the finite differences that stand in for a derivative."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.calculus.breaks import is_smooth_at, real_roots_written_out
from chalkwork.calculus.claims import Agreement, Evaluation, Joined, at_point, of, with_decimal
from chalkwork.calculus.derivatives import reading, rule_steps
from chalkwork.calculus.inputs import in_time, one_variable, place, written
from chalkwork.calculus.rules import differentiate, tidied
from chalkwork.calculus.smoothness import differentiability, read_point
from chalkwork.calculus.values import value_at
from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.symbolic.domains import unfenced
from chalkwork.symbolic.formulas import Formula
from chalkwork.symbolic.numeric import as_function
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step, Table


@dataclass(frozen=True, eq=False)
class Line(Pictured):
    """y = ``line``. A vertical tangent has slope ∞ and no ``line``; with no tangent, both are None."""

    slope: Any
    line: Any


@dataclass(frozen=True, eq=False)
class Differences(Pictured):
    """Worked in float64, as a program would. Each error is the distance from the ``exact`` derivative."""

    forward: float
    central: float
    exact: Any
    forward_error: float
    central_error: float
    step: float


def height_at(function: Any, point: dict[Any, Any]) -> Any:
    if (height := value_at(function, point)) is None:
        where = [f"{written(x)} = {written(a)}" for x, a in point.items()]
        raise InputError(_("f has no real value at {at}: choose a point in its domain.", at=where))
    return height


def _slope_at(function: Any, x: Any, a: Any) -> tuple[Any, Any]:
    """The slope, and a function that gives its steps: by the rules if f is smooth there, else by a limit."""
    if not is_smooth_at(function, {x: a}):
        verdict = differentiability(function, a, x)
        vertical = sp.oo if verdict.kind == "vertical tangent" else None
        return vertical or verdict.slope, lambda: verdict.explain().steps
    rule = differentiate(unfenced(function), x)
    value, form = value_at(rule.result, {x: a}), cache(lambda: tidied(rule.result))
    if value is None or value.has(sp.Add, sp.sin, sp.cos):  # A tidier formula may give a tidier value.
        value = value_at(form(), {x: a})
    return value, lambda: [
        reading(function, [x]),
        *rule_steps(rule, x, form(), count()),
        Step(
            _("The slope is the derivative's value at the point."),
            Evaluation(of("f′", a), form(), {x: a}, value),
        ),
    ]


def _line_through(x: Any, a: Any, height: Any, slope: Any) -> tuple[Any, Agreement]:
    line = slope * x + sp.expand(height - slope * a)
    rise = sp.Mul(slope, x - a, evaluate=False) if a != 0 and slope not in (0, 1) else slope * (x - a)
    unsimplified = sp.Add(rise, height, evaluate=False) if rise != 0 and height != 0 else rise + height
    return line, Agreement(symbol("y" if x.name != "y" else "z"), unsimplified, line)


@in_time
def tangent(f: Any, at: Any, variable: Any = None) -> Line:
    function, x = one_variable(f, variable)
    a = place(at, x)
    height, where = height_at(function, {x: a}), at_point({x: a})
    slope, slope_steps = _slope_at(function, x, a)
    line, equation = _line_through(x, a, height, slope) if slope not in (None, sp.oo) else (None, None)

    def working() -> tuple[Message, list[Step]]:
        steps = slope_steps()
        if equation:
            steps += [
                Step(
                    _("The line passes through the point on the curve."),
                    Evaluation(of("f", a), function, {x: a}, height),
                ),
                Conclusion(
                    _("The tangent at {at} has slope {slope}:", at=where, slope=Formula(slope)), equation
                ),
            ]
        elif slope:
            steps.append(Conclusion(_("The tangent is the line {at}.", at=where)))
        return _("The tangent to {f} at {at}", f=Formula(function), at=where), steps

    curves = [("f", function), (_("tangent"), line)][: 1 if line is None else 2]
    return Line(
        slope, line, _working=working, _picture=later("calculus.pictures.curves_picture", x, curves, [a])
    )


@in_time
def secant(f: Any, start: Any, stop: Any, variable: Any = None) -> Line:
    """The line through two points of the curve. Its slope is the average rate of change."""
    function, x = one_variable(f, variable)
    a, b = place(start, x, "start"), place(stop, x, "stop")
    if (b - a).equals(0):
        raise InputError(_("start and stop must differ. For one point, ask for the tangent."))
    first, second = height_at(function, {x: a}), height_at(function, {x: b})
    slope = tidied((second - first) / (b - a))
    line, equation = _line_through(x, a, first, slope)

    def working() -> tuple[Message, list[Step]]:
        heights = [Evaluation(of("f", at), function, {x: at}, y) for at, y in ((a, first), (b, second))]
        ratio = (Formula(second) - Formula(first)) / (Formula(b) - Formula(a))
        rate = Agreement(Joined("m = ", ratio), (second - first) / (b - a), slope, hidden=1)
        return _("The secant of {f} from {a} to {b}", f=Formula(function), a=Formula(a), b=Formula(b)), [
            reading(function, [x]),
            Step(_("Find the two points on the curve."), *heights),
            Step(_("The slope is the rise over the run."), rate),
            Conclusion(
                _("The secant's slope, {slope}, is the average rate of change:", slope=Formula(slope)),
                equation,
            ),
        ]

    curves = [("f", function), (_("secant"), line)]
    return Line(
        slope, line, _working=working, _picture=later("calculus.pictures.curves_picture", x, curves, [a, b])
    )


@in_time
def differences(f: Any, at: Any, step: Any = 1e-4, variable: Any = None) -> Differences:
    function, x, a = read_point(f, at, variable)
    size = place(step, x, "step")
    height_at(function, {x: a})
    exact, slope_steps = _slope_at(function, x, a)
    if exact in (None, sp.oo):
        raise InputError(_("f has no derivative at {at} to compare with.", at=written(a)))
    if not (size.is_number and size > 0 and float(a) + float(size) > float(a)):
        raise InputError(_("step must be positive, and large enough to change the point in float64."))
    sizes = np.array([float(size), *10.0 ** np.arange(-1, -15.1, -0.25)])
    numeric = as_function(real_roots_written_out(function), [x])
    behind, here, ahead = (numeric(float(a) + sign * sizes) for sign in (-1, 0, 1))
    with np.errstate(all="ignore"):
        estimates = np.array([(ahead - here) / sizes, (ahead - behind) / (2 * sizes)])
        errors = np.abs(estimates - float(exact))
    if not np.isfinite(errors[:, 0]).all():
        raise InputError(_("f has no finite value one step from the point: choose a smaller step."))
    h, (forward, central) = float(size), estimates[:, 0].tolist()

    def working() -> tuple[Message, list[Step]]:
        low, middle, high = (Number(values[0]) for values in (behind, here, ahead))
        rows = [
            [Number(sizes[i]), *(Number(e) if math.isfinite(e) else "—" for e in errors[:, i])]
            for i in range(1, len(sizes), 8)
        ]
        names = [_("forward"), _("central")]
        answers = [
            [name, Number(value, 12), error]
            for name, value, error in zip(names, (forward, central), errors[:, 0], strict=True)
        ]
        return _("Finite differences of {f} at {at}", f=Formula(function), at=at_point({x: a})), [
            *(Step(step.text, *step.content) for step in slope_steps()),
            Step(
                _(
                    "The forward difference looks one step ahead. For a smooth f, its error shrinks like "
                    "the step."
                ),
                Equation(
                    symbol("D_{+}"),
                    (high - middle) / h,
                    Number(forward, 8),
                    (symbol("f(a + h)") - symbol("f(a)")) / symbol("h"),
                ),
            ),
            Step(
                _(
                    "The central difference looks both ways. The bend cancels, so its error shrinks like "
                    "the step squared."
                ),
                Equation(
                    symbol("D_{0}"),
                    (high - low) / (Number(2) * h),
                    Number(central, 8),
                    (symbol("f(a + h)") - symbol("f(a − h)")) / (Number(2) * symbol("h")),
                ),
            ),
            Step(
                _(
                    "Too small a step is worse again, as subtracting nearly equal values leaves only "
                    "rounding. The errors:"
                ),
                Table([symbol("h"), *names], rows),
            ),
            Conclusion(
                _(
                    "With step {step}, against the exact derivative {exact}:",
                    step=h,
                    exact=with_decimal(exact),
                ),
                Table([_("method"), _("estimate"), _("error")], answers),
            ),
        ]

    return Differences(
        forward,
        central,
        exact,
        float(errors[0, 0]),
        float(errors[1, 0]),
        h,
        _working=working,
        _picture=later("calculus.pictures.errors_picture", sizes, errors),
    )
