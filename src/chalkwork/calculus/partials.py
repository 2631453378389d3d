"""The gradient, directional derivatives, the Jacobian and the Hessian."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import sympy as sp

from chalkwork.calculus.breaks import is_smooth_at
from chalkwork.calculus.claims import Agreement, Evaluation, Joined, at_point, of, partial_name, with_decimal
from chalkwork.calculus.derivatives import joins_note, reading, rule_steps
from chalkwork.calculus.inputs import coordinates, in_time, one_function, several_variables, written
from chalkwork.calculus.lines import height_at
from chalkwork.calculus.rules import differentiate, tidied
from chalkwork.calculus.values import value_at
from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.domains import unfenced
from chalkwork.symbolic.formulas import Formula
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import Expression, symbol, total
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Result, Valued
from chalkwork.working.steps import Conclusion, Step

_MOST_WORKED = 9


@dataclass(frozen=True, eq=False)
class Partials(Result):
    """``expression`` is a matrix of formulas, and ``value`` that matrix at the point, if one was given."""

    expression: Any
    value: Any
    variables: list[Any]


@dataclass(frozen=True, eq=False)
class Gradient(Partials, Pictured):
    """A column."""


@dataclass(frozen=True, eq=False)
class DirectionalDerivative(Valued, Pictured):
    gradient: Any  # at the point
    direction: Any  # of length 1
    variables: list[Any]


class Slopes:
    """The derivative of each function (a row) by each variable (a column). A Hessian is ``symmetric``."""

    def __init__(self, functions: Sequence[Any], variables: Sequence[Any], symmetric: bool = False) -> None:
        self.functions, self.variables = list(map(unfenced, functions)), variables
        rows, columns = range(len(functions)), range(len(variables))
        places = [(i, j) for i in rows for j in columns[i * symmetric :]]
        self.rules = {(i, j): differentiate(self.functions[i], variables[j]) for i, j in places}
        forms = {place: tidied(rule.result) for place, rule in self.rules.items()}
        forms |= {(j, i): form for (i, j), form in forms.items() if symmetric}
        self.matrix = sp.ImmutableMatrix([[forms[i, j] for j in columns] for i in rows])

    @property
    def unworked(self) -> Any:
        return sp.ImmutableMatrix([[sp.Derivative(f, x) for x in self.variables] for f in self.functions])

    def steps(self, names: Sequence[tuple[str, tuple[Any, ...]]]) -> list[Step]:
        """``names`` has each function's letter, and any variables that it is already a derivative by."""
        places, steps, shown = list(self.rules), [], count()
        for i, j in places[:_MOST_WORKED]:
            x, (letter, before) = self.variables[j], names[i]
            name = partial_name(letter, (*before, x))
            reason = _("For {name}, let only {x} vary.", name=name, x=Formula(x))
            steps.append(Step(reason, *rule_steps(self.rules[i, j], x, self.matrix[i, j], shown)))
        return steps + [Step(_("The other entries are found in the same way."))] * (
            len(places) > _MOST_WORKED
        )


def _evaluated(matrix: Any, functions: Sequence[Any], point: dict[Any, Any] | None) -> Any:
    if point is None:
        return None
    for function in functions:
        height_at(function, point)
        if not is_smooth_at(function, point):
            raise InputError(
                _(
                    "The rules of differentiation do not apply at {at}, where the formula has a join or an "
                    "edge: choose another point.",
                    at=list(map(written, point.values())),
                )
            )
    return matrix.applyfunc(lambda entry: value_at(entry, point))


def _lines(
    name: Expression, unworked: Any, matrix: Any, point: dict[Any, Any] | None, value: Any
) -> list[Any]:
    there = point and Evaluation(Joined(name, of("", *point.values())), matrix, point, value)
    return [Agreement(name, unworked, matrix, hidden=1), there, None if point else joins_note(unworked)]


def _order(variables: Sequence[Any]) -> list[Formula]:
    return list(map(Formula, variables))


@in_time
def gradient(f: Any, at: Any = None, variables: Any = None) -> Gradient:
    """The variables are in the order given, or as ``at`` names them, or else in order of name."""
    function, symbols, point = one_function(f, variables, at)
    slopes = Slopes([function], symbols)
    value = _evaluated(slopes.matrix.T, [function], point)

    def working() -> tuple[Message, list[Step]]:
        last = Conclusion(
            _(
                "The gradient lists the partial derivatives by {names}, and points the steepest way up.",
                names=_order(symbols),
            ),
            *_lines(symbol("∇f"), slopes.unworked.T, slopes.matrix.T, point, value),
        )
        steps = [reading(function, symbols), *slopes.steps([("f", ())]), last]
        return _("The gradient of {f}", f=Formula(function)), steps

    marks, arrows = ([(point, None)], [("∇f", value)]) if point else ([], [])
    return Gradient(
        slopes.matrix.T,
        value,
        symbols,
        _working=working,
        _picture=later("calculus.pictures.contour_picture", function, symbols, marks, arrows),
    )


@in_time
def directional_derivative(f: Any, at: Any, direction: Any, variables: Any = None) -> DirectionalDerivative:
    """The slope for each unit of distance: ``direction`` is scaled to length 1."""
    function, symbols, point = one_function(f, variables, at)
    vector = sp.ImmutableMatrix(coordinates(direction, symbols, "direction"))
    if point is None or vector.is_zero_matrix:
        raise InputError(_("Give a point, and a direction that is not 0."))
    slopes, length = Slopes([function], symbols), tidied(vector.norm())
    there, unit = _evaluated(slopes.matrix.T, [function], point), vector / length
    value = tidied(there.dot(unit))

    def working() -> tuple[Message, list[Step]]:
        t = sp.Dummy(real=True)
        along = function.xreplace({x: a + t * u for (x, a), u in zip(point.items(), unit, strict=True)})
        name = Joined(
            "D_{u}f", " = ", total(Formula(g) * Formula(u) for g, u in zip(there, unit, strict=True))
        )
        return _("A directional derivative of {f}", f=Formula(function)), [
            reading(function, symbols),
            *slopes.steps([("f", ())]),
            Step(
                _("These make the gradient."),
                *_lines(symbol("∇f"), slopes.unworked.T, slopes.matrix.T, point, there),
            ),
            Step(
                _(
                    "Only the direction matters, so divide the vector by its length, {length}.",
                    length=Formula(length),
                ),
                Definition(symbol("u"), Formula(unit)),
            ),
            Step(
                _("The slope is the gradient's dot product with that unit vector."),
                Evaluation(name, sp.Derivative(along, t), {t: sp.S.Zero}, value),
            ),
            Conclusion(
                _(
                    "At {at}, the slope along {direction} is {value}. The steepest in any direction is "
                    "{most}.",
                    at=at_point(point),
                    direction=of("", *vector),
                    value=with_decimal(value),
                    most=with_decimal(there.norm()),
                )
            ),
        ]

    arrows = [("∇f", there), (_("direction"), unit)]
    return DirectionalDerivative(
        value,
        there,
        unit,
        symbols,
        _working=working,
        _picture=later("calculus.pictures.contour_picture", function, symbols, [(point, None)], arrows),
    )


@in_time
def jacobian(f: Any, at: Any = None, variables: Any = None) -> Partials:
    """``f`` is a list of formulas, or text with commas between them. Each has a row."""
    functions, symbols, point = several_variables(f, variables, at)
    slopes = Slopes(functions, symbols)
    value = _evaluated(slopes.matrix, functions, point)

    def working() -> tuple[Message, list[Step]]:
        steps = [
            reading(sp.ImmutableMatrix(functions), symbols),
            *slopes.steps([(f"f_{{{i + 1}}}", ()) for i in range(len(functions))]),
            Conclusion(
                _(
                    "The Jacobian has a row for each formula, and a column for each of {names}.",
                    names=_order(symbols),
                ),
                *_lines(symbol("J"), slopes.unworked, slopes.matrix, point, value),
            ),
        ]
        if (
            len(functions) == len(symbols) <= 4
            and (det := attempt(lambda: slopes.matrix.det("laplace"))) is not None
        ):
            line = Agreement(symbol("det J"), det, tidied(det))
            steps.append(
                Conclusion(
                    _("Its determinant's size is the factor by which small areas or volumes grow."), line
                )
            )
        return _("The Jacobian of {f}", f=of("", *functions)), steps

    return Partials(slopes.matrix, value, symbols, _working=working)


@in_time
def hessian(f: Any, at: Any = None, variables: Any = None) -> Partials:
    function, symbols, point = one_function(f, variables, at)
    first = Slopes([function], symbols)
    second = Slopes(list(first.matrix), symbols, symmetric=True)
    matrix = second.matrix
    value = _evaluated(matrix, [function], point)

    def working() -> tuple[Message, list[Step]]:
        return _("The Hessian of {f}", f=Formula(function)), [
            reading(function, symbols),
            *first.steps([("f", ())]),
            Step(
                _(
                    "Differentiate each again. Where f is smooth the order does not matter, so the matrix "
                    "is symmetric."
                ),
                *second.steps([("f", (x,)) for x in symbols]),
            ),
            Conclusion(
                _("The Hessian holds the second derivatives by {names}.", names=_order(symbols)),
                *_lines(symbol("H"), second.unworked, matrix, point, value),
            ),
        ]

    return Partials(matrix, value, symbols, _working=working)
