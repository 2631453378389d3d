"""The working of a search for critical points."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from chalkwork.calculus.claims import (
    Agreement,
    Evaluation,
    Joined,
    at_point,
    of,
    primes,
    tupled,
    with_decimal,
)
from chalkwork.calculus.derivatives import reading
from chalkwork.calculus.partials import Slopes
from chalkwork.language import Message, _
from chalkwork.symbolic.formulas import Formula
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.expressions import symbol
from chalkwork.working.steps import Conclusion, Step, Table

_MOST_WORKED = 9
_KINDS = {
    "minimum": _("local minimum"),
    "maximum": _("local maximum"),
    "saddle": _("saddle point"),
    "neither": _("not an extremum"),
    "inconclusive": _("undecided"),
}
_BY_CURVATURE = {
    "minimum": _("The second derivative is positive in every direction, so f curves up."),
    "maximum": _("The second derivative is negative in every direction, so f curves down."),
    "saddle": _("The Hessian has eigenvalues of both signs, so f curves up one way and down another."),
}
# By whether any were found, and whether none can have been missed.
_VERDICTS = {
    (True, True): _("These are all the critical points."),
    (True, False): _("These critical points were found. There may be others."),
    (False, True): _("f has no critical point."),
    (False, False): _("Could not solve: no critical point was found, but there may be some."),
}
_BY_BEND = {
    "minimum": _("The second derivative is positive: the slope rises through 0, so f falls and then climbs."),
    "maximum": _("The second derivative is negative: the slope falls through 0, so f climbs and then falls."),
}


@dataclass(frozen=True)
class Critical:
    point: dict[Any, Any]
    value: Any
    kind: str
    test: str  # "second", "higher", "neighbours", or "join" where f is not smooth
    hessian: Any = None
    higher: tuple[int, Any, Any] | None = None  # the first derivative that is not 0: order, formula, value

    @property
    def label(self) -> Message:
        return _KINDS[self.kind]


@dataclass(frozen=True)
class Survey:
    function: Any
    first: Slopes
    second: Slopes
    found: list[Critical]
    families: list[dict[Any, Any]]
    complete: bool


def _entry(matrix: Any) -> Any:
    return matrix[0] if len(matrix) == 1 else matrix


def _point_step(item: Critical, survey: Survey, names: tuple[str, str]) -> Step:
    point, where = item.point, list(item.point.values())
    heading = _("At {at}: {kind}.", at=at_point(point), kind=item.label)
    if item.test == "join":
        return Step(
            heading, _("The formula has a join or an edge here, so compare f with its values nearby.")
        )
    slopes = survey.first.matrix.T
    lines: list[Any] = [
        Evaluation(of(names[0], *where), _entry(slopes), point, _entry(0 * slopes)),
        Evaluation(of(names[1], *where), _entry(survey.second.matrix), point, _entry(item.hessian)),
    ]
    if item.higher:
        order, formula, value = item.higher
        lines += [
            Evaluation(of(primes(order), *where), formula, point, value),
            _(
                "The first derivative that is not 0 decides: an even order gives an extremum, and an odd "
                "one does not."
            ),
        ]
    elif item.test == "neighbours":
        lines.append(_("The second derivatives cannot decide, so compare f with its values nearby."))
    else:
        if len(point) == 2:
            (a, b), (_b, c) = (map(Formula, row) for row in item.hessian.tolist())
            name = Joined("det H = ", a * c - b**2)
            lines.append(
                Evaluation(name, survey.second.matrix.det("laplace"), point, sp.expand(item.hessian.det()))
            )
        lines.append((_BY_BEND if len(point) == 1 else _BY_CURVATURE)[item.kind])
    return Step(heading, *lines)


def critical_working(survey: Survey) -> tuple[Message, list[Step]]:
    first, second, found = survey.first, survey.second, survey.found
    names = ("f′", "f″") if len(first.variables) == 1 else ("∇f", "H")
    steps = [
        reading(survey.function, list(first.variables)),
        Step(
            _(
                "Where a smooth f is greatest or least, it is level. So differentiate, and solve for a "
                "slope of 0."
            ),
            Agreement(symbol(names[0]), _entry(first.unworked.T), _entry(first.matrix.T), hidden=1),
        ),
    ]
    if any(item.hessian is not None for item in found):
        steps.append(
            Step(
                _("The second derivatives say how f curves at each solution."),
                Agreement(symbol(names[1]), _entry(second.unworked), _entry(second.matrix), hidden=1),
            )
        )
    steps += [_point_step(item, survey, names) for item in found[:_MOST_WORKED]]
    content: list[Any] = []
    if found:
        rows = [[with_decimal(*c.point.values()), with_decimal(c.value), c.label] for c in found[:MOST_ROWS]]
        content += [
            Table([tupled(first.variables), symbol("f"), _("kind")], rows),
            part_shown(len(rows), len(found)),
        ]
    for family in survey.families:
        tied = [at_point({x: value}) for x, value in family.items() if value != x]
        content.append(
            _("Every point of the domain with {conditions} is critical.", conditions=tied)
            if tied
            else _("f is level wherever it is smooth, so every point of its domain is critical.")
        )
    verdict = _VERDICTS[bool(content), survey.complete]
    return _("The critical points of {f}", f=Formula(survey.function)), [
        *steps,
        Conclusion(verdict, *content),
    ]
