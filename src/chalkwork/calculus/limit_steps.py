"""The working of a limit: the method if there was one, and otherwise a table of approach."""

from decimal import Decimal
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach, Side
from chalkwork.calculus.claims import Limits, Tending
from chalkwork.calculus.limit_moves import Move
from chalkwork.calculus.values import value_at
from chalkwork.language import Message, _
from chalkwork.symbolic.formulas import Formula
from chalkwork.working.expressions import Number
from chalkwork.working.steps import Step, Table

_PLAIN = {
    "substitution": _("The formula is continuous at the point, so substitute."),
    "constant": _("A constant is its own limit."),
    "standard": _("This is a standard limit, on which the derivative of its top rests."),
    "leading": _("Far out, a polynomial behaves like its leading term."),
    "cancelling": _("Substituting gives 0/0. Factorise and cancel, which changes nothing beside the point."),
    "combining": _("Put the terms over a common denominator."),
    "swamping": _("The top stays finite while the bottom grows without bound."),
    "power": _("Undo the logarithm: raise e to that limit."),
}
_ONWARD = {"cancelling", "combining", "conjugate", "lhopital", "quotient"}
_WITHOUT_METHOD = {
    "exact": _("SymPy found this limit, and gives no steps. The values bear it out."),
    "estimate": _("No exact method succeeded, so look at the values."),
    "unsolved": _("No exact method succeeded, so look at the values."),
    "oscillating": _("However near the point, the values keep swinging."),
}


def _reason(move: Move) -> Message:
    if move.method in _PLAIN:
        return _PLAIN[move.method]
    if move.method == "quotient":
        top, bottom = map(Formula, move.detail)
        return _(
            "This has the form 0·∞. Write it as {top} over {bottom}, and use L'Hôpital's rule.",
            top=top,
            bottom=bottom,
        )
    part = Formula(move.detail)
    return {
        "highest": _(
            "Divide top and bottom by {part}. Terms with a power left below them die away.", part=part
        ),
        "logarithm": _(
            "Base and exponent both vary, so first find the limit of the logarithm, {part}.", part=part
        ),
        "squeezing": _(
            "Squeeze theorem: a sine or cosine stays within ±1, and {part} tends to 0.", part=part
        ),
        "pole": _(
            "The top tends to {part} and the bottom to 0, so only the sign is left to find.", part=part
        ),
        "conjugate": _("Multiply top and bottom by the conjugate, {part}, to clear the root.", part=part),
        "lhopital": _(
            "This has the form {form}, so use L'Hôpital's rule: differentiate top and bottom.",
            form="0/0" if move.detail == 0 else "∞/∞",
        ),
    }[move.method]


def _move_step(move: Move, approach: Approach) -> Step:
    line = Limits(move.formulas, approach, move.value, reached=move.method not in _ONWARD)
    return Step(_reason(move), line if move.formulas else None)


def _cell(value: Any, digits: int) -> Any:
    if value is None or value is sp.nan or not (value.is_zero or abs(sp.log(abs(value))) < 1e15):
        return "—"
    return Number(Decimal(str(sp.N(value, 20))), digits)


def approach_table(function: Any, approach: Approach) -> Table | None:
    if (function.free_symbols | approach.at.free_symbols) - {approach.x}:
        return None
    rows = []
    for power in range(1, 6):
        # 0.3 and not 0.1, at which sin(π/x) is always 0.
        distance = sp.Rational(1 if approach.at.is_infinite else 3, 10**power)
        points = [side.point(distance) for side in approach.sides]
        pairs = [(_cell(at, 7), _cell(value_at(function, {approach.x: at}, 120), 7)) for at in points]
        rows.append([cell for pair in pairs for cell in pair])
    return Table([Formula(approach.x), Formula(function)] * len(approach.sides), rows)


def route_steps(function: Any, side: Side, route: list[Move] | None) -> list[Step]:
    approach, tending = side.approach, Tending(side.approach)
    if side.kind == "undefined":
        return [Step(_("There are no real values as {approach}.", approach=tending))]
    if route:
        steps = [_move_step(move, approach) for move in route]
    else:
        line = None if side.value is None else Limits([side.formula], approach, side.value)
        steps = [Step(_WITHOUT_METHOD[side.kind], approach_table(function, approach), line)]
    if side.formula != function:
        heading = _(
            "As {approach}, the formula is {formula}.", approach=tending, formula=Formula(side.formula)
        )
        return [Step(heading, *steps)]
    is_one_side = approach.side and not approach.at.is_infinite
    return [Step(_("Let {approach}.", approach=tending), *steps)] if is_one_side else steps
