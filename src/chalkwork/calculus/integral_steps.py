"""The working of an integral."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import sympy as sp

from chalkwork.calculus.antiderivatives import Method, Primitive
from chalkwork.calculus.approach import Side
from chalkwork.calculus.claims import Agreement, Evaluation, Joined, Limits, Tending, of, with_decimal
from chalkwork.calculus.derivatives import reading
from chalkwork.calculus.values import value_at
from chalkwork.language import Message, _
from chalkwork.symbolic.formulas import Formula
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import Number
from chalkwork.working.steps import Conclusion, Step

_MOST_STEPS, _MOST_PIECES = 30, 6
_FAILURES = {
    "not elementary": _(
        "No antiderivative can be written in elementary functions, by Risch's algorithm. Give limits for a "
        "numeric value."
    ),
    "unsolved": _(
        "Could not solve: no antiderivative was found, but there may be one. Give limits for a numeric value."
    ),
}
_REASONS = {
    "sum": _("Integrate term by term."),
    "multiple": _("A constant factor comes out of the integral."),
    "constant": _("A constant integrates to that constant times the variable."),
    "power": _("Power rule: raise the exponent by 1, and divide by the new exponent."),
    "standard": _("This is a standard integral."),
    "special": _("No basic rule applies, so the answer is written with a special function."),
    "rewrite": _("Rewrite the integrand in a form that is easier to integrate."),
    "square": _("Complete the square."),
    "fractions": _("Split the integrand into partial fractions."),
    "sympy": _("SymPy found this antiderivative, and gives no steps."),
}


@dataclass(frozen=True)
class Piece:
    """A stretch with no trouble inside. ``ends`` are the antiderivative's limits, or else a comparison's."""

    formula: Any
    low: Any
    high: Any
    status: str
    value: Any = None
    primitive: Primitive | None = None
    ends: Sequence[Side] = ()
    error: float = 0.0
    estimate: float | None = None  # by quadrature


def _method_step(method: Method, shown: Iterator[int]) -> Step:
    x = (method.parts[0] if method.name == "trigonometric" else method).claim.x
    named = [
        Joined(*name, " = ", Joined("d", x) if value == 1 else Formula(value) * Joined("d", x))
        if isinstance(name, tuple)
        else Joined(name, " = ", value)
        for name, value in method.named
    ]
    halves = {"chosen": named[: len(named) // 2], "then": named[len(named) // 2 :]}
    reason = (
        _REASONS.get(method.name)
        or {
            "substitution": _("Substitute {chosen}, so that {then}. This undoes the chain rule.", **halves),
            "trigonometric": _(
                "Substitute {chosen}, so that {then}. A trigonometric identity then clears the root.",
                **halves,
            ),
            "parts": _("Integrate by parts, ∫u dv = uv − ∫v du. Take {chosen}, so that {then}.", **halves),
            "cyclic": _(
                "Integrate by parts until the same integral comes back, and solve for it. In turn, {parts}.",
                parts=named,
            ),
        }[method.name]
    )
    if next(shown) >= _MOST_STEPS and method.parts:
        return Step(reason, method.claim, _("The smaller steps are left out."))
    return Step(reason, method.claim, *(_method_step(part, shown) for part in method.parts))


def indefinite_working(
    function: Any, x: Any, primitive: Primitive | None, status: str
) -> tuple[Message, list[Step]]:
    steps = [reading(function, [x])]
    if primitive:
        result, method = primitive.result, primitive.method()
        steps += [
            _method_step(method, count()),
            Step(
                _("Check by differentiating."),
                Agreement(None, function, sp.Derivative(result, x), function, hidden=1),
            ),
            Conclusion(
                _("On any interval where both sides are continuous, the antiderivatives are:"),
                replace(method.claim, sides=[result], new=None, constant=True),
            ),
        ]
    else:
        steps.append(Conclusion(_FAILURES[status]))
    return _("The integral of {f}", f=Formula(function)), steps


def _end_line(end: Side, antiderivative: Any) -> Any:
    x, at = end.approach.x, end.approach.at
    if end.value is None:
        return _("As {approach}, the antiderivative keeps swinging.", approach=Tending(end.approach))
    if at.is_finite is not False and value_at(antiderivative, {x: at}) == end.value:
        return Evaluation(of("F", at), antiderivative, {x: at}, end.value)
    return Limits([antiderivative], end.approach, end.value)


def _piece_steps(piece: Piece, x: Any, shown: Iterator[int], is_new: bool) -> list[Step]:
    name = Formula(sp.Integral(piece.formula, (x, piece.low, piece.high)))
    if piece.primitive:
        lines = [_end_line(end, piece.primitive.result) for end in piece.ends[::-1]]
        reason = (
            _("By the fundamental theorem, the integral is the change in that antiderivative, F.")
            if all(isinstance(line, Evaluation) for line in lines)
            else _("At an improper end, the antiderivative F cannot simply be evaluated, so take its limit.")
        )
        if piece.status == "exact":
            first, last = (end.value for end in piece.ends)
            change = Joined(name, " = ", Formula(last) - Formula(first))
            lines.append(Evaluation(change, sp.Add(last, -first, evaluate=False), {}, piece.value))
        return [_method_step(piece.primitive.method(), shown)] * is_new + [Step(reason, *lines)]
    if piece.status == "divergent":
        (end,) = piece.ends
        reason = _(
            "Comparison test: this limit is not 0, so the integrand is no smaller there than a multiple of "
            "one like 1/x, whose integral diverges."
        )
        return [Step(reason, Limits([end.formula], end.approach, end.value))]
    if piece.estimate is None:
        return [Step(_("Neither an antiderivative nor quadrature settled {integral}.", integral=name))]
    steps = [
        Step(
            _("No usable antiderivative was found, so add up thin strips by adaptive quadrature."),
            Definition(name, Number(piece.estimate, 10)),
        )
    ]
    if piece.status == "exact":
        steps.append(
            Step(_("SymPy gives {value}, with no steps, and that agrees.", value=with_decimal(piece.value)))
        )
    return steps


def definite_working(
    function: Any,
    x: Any,
    limits: tuple[Any, Any],
    pieces: list[Piece],
    singularities: list[Any],
    status: str,
    value: Any,
) -> tuple[Message, list[Step]]:
    name, steps, shown = Formula(sp.Integral(function, (x, *limits))), [reading(function, [x])], count()
    if pieces and pieces[0].low != limits[0]:
        steps.append(Step(_("The limits run backwards: swap them, and change the sign at the end.")))
    warning = (
        _(
            "The integrand has no value at {points}, inside the interval.",
            points=list(map(Formula, singularities)),
        )
        if singularities
        else None
    )
    if len(pieces) > 1:
        points = [Formula(piece.low) for piece in pieces[1:]]
        steps.append(
            Step(
                _(
                    "Cut the interval at {points}, where the integrand or its antiderivative breaks or "
                    "changes formula. Each part must converge alone.",
                    points=points,
                ),
                warning,
            )
        )
    seen = set()
    for piece in pieces[:_MOST_PIECES]:
        result = piece.primitive and piece.primitive.result
        inner = _piece_steps(piece, x, shown, result not in seen)
        seen.add(result)
        heading = _("From {low} to {high}:", low=Formula(piece.low), high=Formula(piece.high))
        steps += [Step(heading, *inner)] if len(pieces) > 1 else inner
    if len(pieces) > _MOST_PIECES:
        steps.append(Step(_("The other parts are done in the same way.")))
    if status == "exact":
        sign = -1 if pieces and pieces[0].low != limits[0] else 1
        last = Conclusion(
            _("The integral, which counts area below the axis as negative:"),
            Evaluation(name, sign * sp.Add(*(p.value for p in pieces)), {}, value),
        )
    elif status == "numeric":
        error = float(f"{sum(piece.error for piece in pieces):.0e}")
        last = Conclusion(
            _("No exact value was found. Numerically, with an estimated error of {error}:", error=error),
            Definition(name, Number(float(value), 10)),
        )
    elif status == "unsolved":
        last = Conclusion(_("Could not solve: {integral} may or may not converge.", integral=name), warning)
    elif value is None:
        last = Conclusion(_("{integral} diverges: it has no value.", integral=name), warning)
    else:
        last = Conclusion(_("{integral} diverges to {value}.", integral=name, value=Formula(value)), warning)
    return _("The integral of {f}", f=Formula(function)), [*steps, last]
