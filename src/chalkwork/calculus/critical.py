"""Critical points, and what kind each is."""

from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach
from chalkwork.calculus.breaks import is_smooth_at, real_roots_written_out, resolved, troubles
from chalkwork.calculus.critical_steps import Critical, Survey, critical_working
from chalkwork.calculus.elimination import vanishes
from chalkwork.calculus.equations import classify, members, real_solutions
from chalkwork.calculus.inputs import in_time, need_numbers, one_function
from chalkwork.calculus.partials import Slopes
from chalkwork.calculus.values import is_rounded, shorter, value_at
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.domains import unfenced
from chalkwork.working.later import later
from chalkwork.working.result import Pictured


@dataclass(frozen=True)
class CriticalPoint:
    """``kind`` is a local "minimum" or "maximum", "saddle", "neither" (one variable) or "inconclusive"."""

    point: dict[str, Any]
    value: Any
    kind: str

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True, eq=False)
class CriticalPoints(Pictured):
    """``families`` are whole curves or surfaces of them. ``complete`` says that none can have been missed."""

    points: list[CriticalPoint]
    families: list[dict[str, Any]]
    complete: bool


@in_time
def critical_points(f: Any, variables: Any = None) -> CriticalPoints:
    """Where the gradient is 0, or where f has a value but a join or an edge."""
    function, symbols, _point = one_function(f, variables, None)
    need_numbers([function], symbols)
    first = Slopes([function], symbols)
    second = Slopes(list(first.matrix), symbols, symmetric=True)
    level = real_solutions(list(map(real_roots_written_out, first.matrix)), symbols)
    rough, complete = _rough_points(function, symbols)
    found = rough + [
        _smooth(function, second.matrix, point)
        for point in level.points
        if point not in [item.point for item in rough] and value_at(function, point) is not None
    ]
    found.sort(key=lambda item: [float(value) for value in item.point.values()])
    families = [
        family
        for family in level.families
        if unfenced(function) == function or any(value_at(function, p) is not None for p in members(family))
    ]
    survey = Survey(function, first, second, found, families, complete and level.complete)

    def by_name(point: dict[Any, Any]) -> dict[str, Any]:
        return {x.name: value for x, value in point.items()}

    return CriticalPoints(
        [CriticalPoint(by_name(item.point), item.value, item.kind) for item in found],
        list(map(by_name, families)),
        survey.complete,
        _working=lambda: critical_working(survey),
        _picture=later(
            "calculus.pictures.contour_picture", function, symbols, [(c.point, c.label) for c in found], []
        ),
    )


def _rough_points(function: Any, symbols: list[Any]) -> tuple[list[Critical], bool]:
    """The isolated points of the domain at which f is not smooth, and whether there are no others."""
    # Where a denominator or a logarithm's argument is 0, f has no value, unless another piece gives it one.
    poles = {p.base for p in function.atoms(sp.Pow) if p.exp.is_negative}
    poles |= {part.args[0] for part in function.atoms(sp.log)}
    poles |= {hole.lhs - hole.rhs for hole in function.atoms(sp.Ne)}
    poles |= {
        troubles(part)[0] for part in function.atoms(sp.tan, sp.sec, sp.cot, sp.csc) if part.free_symbols
    }
    poles = set() if unfenced(function).has(sp.Piecewise) else poles
    items = [item for item in troubles(function) if item not in poles]
    found: dict[tuple[Any, ...], Critical] = {}
    complete = True
    for item in items:
        zeros = real_solutions([item], symbols, 3 / len(items))
        complete &= zeros.complete and not zeros.families
        for point in zeros.points:
            # At a rounded point the item is not quite 0, which a root would magnify.
            value = value_at(function.subs(item, 0) if is_rounded(point) else function, point)
            if value is not None and not any(vanishes(pole, point) for pole in poles):
                key = tuple(sp.N(a, 20) for a in point.values())
                found[key] = Critical(point, value, _by_neighbours(function, point, value), "join")
    return list(found.values()), complete


def _smooth(function: Any, hessian: Any, point: dict[Any, Any]) -> Critical:
    value = _at(function, point)
    if not is_smooth_at(function, point):  # It lies on a whole curve of joins.
        return Critical(point, value, _by_neighbours(function, point, value), "join")
    there = hessian.applyfunc(lambda entry: _at(entry, point))
    if (kind := classify(there)) != "inconclusive":
        return Critical(point, value, kind, "second", there)
    if len(point) > 1:
        return Critical(point, value, _by_neighbours(function, point, value), "neighbours", there)
    (x,), slope = point, resolved(hessian[0], [point])
    for order in range(3, 13):
        slope = slope.diff(x)
        if (size := _at(slope, point)) != 0:
            kind = "neither" if order % 2 else "minimum" if size > 0 else "maximum"
            return Critical(point, value, kind, "higher", there, (order, slope, size))
    return Critical(point, value, _by_neighbours(function, point, value), "neighbours", there)


def _at(expression: Any, point: dict[Any, Any]) -> Any:
    if not is_rounded(point):
        return shorter(value_at(expression, point))
    return (
        sp.S.Zero if vanishes(real_roots_written_out(expression), point) else value_at(expression, point, 30)
    )


def _by_neighbours(function: Any, point: dict[Any, Any], value: Any) -> str:
    """Lines through the point can show a saddle. In several variables they cannot show a minimum."""
    t, rough = sp.Dummy(real=True), is_rounded(point)
    if rough and len(point) > 1:
        return "inconclusive"
    rise = function.xreplace({x: x + a for x, a in point.items()}) - value
    signs: set[int | None] = set()
    if rough:  # No nearer than the point's own digits allow.
        ((x, a),) = point.items()
        near = [value_at(function, {x: a * (1 + side * sp.Rational(1, 10**10))}, 30) for side in (-1, 1)]
        signs = {int(sp.sign(height - value)) for height in near if height is not None}
    for direction in islice(filter(any, product((1, -1, 0, 2), repeat=len(point))), 0 if rough else 64):
        along = rise.xreplace({x: step * t for x, step in zip(point, direction, strict=True)})
        signs.add(Approach(t, sp.S.Zero, 1).sign(along))
    signs -= {None}
    if {1, -1} <= signs:
        return "neither" if len(point) == 1 else "saddle"
    if len(point) == 1:
        return "minimum" if signs == {1} else "maximum" if signs == {-1} else "inconclusive"
    forms = [real_roots_written_out(rise), *(attempt(lambda: [sp.expand(rise), sp.factor(rise)], 1) or [])]
    if any(form.is_nonnegative for form in forms):
        return "minimum"
    return "maximum" if any(form.is_nonpositive for form in forms) else "inconclusive"
