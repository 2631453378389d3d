"""Continuity and differentiability at a point, by their definitions."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach
from chalkwork.calculus.claims import Evaluation, at_point, of, with_decimal
from chalkwork.calculus.derivatives import reading
from chalkwork.calculus.inputs import in_time, need_numbers, one_variable, place
from chalkwork.calculus.limits import Findings, examine, nowhere_near, same
from chalkwork.calculus.values import value_at
from chalkwork.language import Message, _
from chalkwork.symbolic.formulas import Formula
from chalkwork.symbolic.grammar import variable as named
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step


@dataclass(frozen=True, eq=False)
class Verdict(Pictured):
    """``value`` is None if it could not be decided. ``left`` and ``right`` are the one-sided limits."""

    value: bool | None
    kind: str
    left: Any
    right: Any

    def __bool__(self) -> bool:
        return bool(self.value)


@dataclass(frozen=True, eq=False)
class Continuity(Verdict):
    """``kind`` is "continuous", "removable", "jump", "infinite", "oscillating" or "unsolved"."""

    height: Any  # f at the point


@dataclass(frozen=True, eq=False)
class Differentiability(Verdict):
    """``kind`` is "differentiable", "corner", "cusp", "vertical tangent", "oscillating", "endpoint",
    "discontinuous" or "unsolved". The limits are of the difference quotient."""

    slope: Any
    continuous: bool | None


def read_point(f: Any, at: Any, variable: Any) -> tuple[Any, Any, Any]:
    function, x = one_variable(f, variable, letters=False)
    need_numbers([a := place(at, x)], [])
    return function, x, a


def _break(found: Findings, height: Any) -> str:
    values = [side.value for side in found.defined]
    if any(value is not None and value.is_infinite for value in values):
        return "infinite"
    if found.status == "none":
        return "oscillating" if None in values else "jump"
    if found.status != "exact":
        return "unsolved"
    return "continuous" if height is not None and same(found.value, height) else "removable"


@in_time
def continuity(f: Any, at: Any, variable: Any = None) -> Continuity:
    """At the edge of f's domain, only the side within it counts."""
    function, x, a = read_point(f, at, variable)
    height, found = value_at(function, {x: a}), examine(function, approach := Approach(x, a, 0))
    if not found.defined:
        raise nowhere_near(approach)
    kind, where = _break(found, height), at_point({x: a})

    def working() -> tuple[Message, list[Step]]:
        sentences = {
            "continuous": _("f is continuous at {at}: its limit there is its value.", at=where),
            "removable": _(
                "f is not continuous at {at}: it has a limit, but not that value. The break is removable.",
                at=where,
            ),
            "jump": _("f is not continuous at {at}: it jumps.", at=where),
            "infinite": _("f is not continuous at {at}: it grows without bound.", at=where),
            "oscillating": _("f is not continuous at {at}: it keeps swinging, and has no limit.", at=where),
            "unsolved": _("Could not solve the limit at {at}, so this is undecided.", at=where),
        }
        value = (
            _("f has no value at {at}.", at=where)
            if height is None
            else Evaluation(of("f", a), function, {x: a}, height)
        )
        first = Step(
            _("Continuous means that the limit exists and equals the value. First, the value."), value
        )
        last = Conclusion(sentences[kind], *found.lines, value)
        title = _("Is {f} continuous at {at}?", f=Formula(function), at=where)
        return title, [reading(function, [x]), first, *found.steps, last]

    limits = [found.from_side(-1), found.from_side(1)]
    return Continuity(
        False if height is None else None if kind == "unsolved" else kind == "continuous",
        kind,
        limits[0],
        limits[1],
        height,
        _working=working,
        _picture=later("calculus.pictures.point_picture", function, x, a, limits, []),
    )


def _shape(found: Findings) -> str:
    values = [side.value for side in found.defined]
    if found.status == "none":
        if None in values:
            return "oscillating"
        return "cusp" if all(value.is_infinite for value in values) else "corner"
    if found.status == "exact":
        return "differentiable" if len(values) == 2 else "endpoint"
    return "vertical tangent" if found.status == "infinite" else "unsolved"


@in_time
def differentiability(f: Any, at: Any, variable: Any = None) -> Differentiability:
    function, x, a = read_point(f, at, variable)
    unbroken, where = continuity(function, a, x), at_point({x: a})
    h = named("h" if x.name != "h" else "t")
    found = None
    kind = "unsolved" if unbroken.value is None else "discontinuous"
    if unbroken:
        found = examine((function.xreplace({x: a + h}) - unbroken.height) / h, Approach(h, sp.S.Zero, 0))
        kind = _shape(found)
    left, right = (found.from_side(sign) if found else None for sign in (-1, 1))
    slope = found.value if found and kind in ("differentiable", "endpoint") else None

    def working() -> tuple[Message, list[Step]]:
        gradient = with_decimal(sp.nan if slope is None else slope)
        sentences = {
            "differentiable": _("f is differentiable at {at}, with slope {slope}.", at=where, slope=gradient),
            "endpoint": _(
                "f ends at {at}, so it has only a one-sided derivative, {slope}.", at=where, slope=gradient
            ),
            "corner": _(
                "f is continuous at {at} but not differentiable: the two slopes differ, making a corner.",
                at=where,
            ),
            "cusp": _("f is continuous at {at} but not differentiable: it has a cusp.", at=where),
            "vertical tangent": _(
                "f is continuous at {at} but not differentiable: its tangent is vertical.", at=where
            ),
            "oscillating": _(
                "f is continuous at {at} but not differentiable: the slopes never settle.", at=where
            ),
            "discontinuous": _(
                "f is not differentiable at {at}, since it is not continuous there.", at=where
            ),
            "unsolved": _("Could not solve the limit at {at}, so this is undecided.", at=where),
        }
        (before,) = unbroken.summary().steps
        assert isinstance(before, Step)
        steps = [reading(function, [x]), Step(before.text, *before.content)]
        if found:
            quotient = _(
                "The derivative is the limit of the slopes of ever shorter chords, {quotient}.",
                quotient=Formula(found.function),
            )
            steps += [Step(quotient), *found.steps]
        last = Conclusion(sentences[kind], *(found.lines if found else []))
        return _("Is {f} differentiable at {at}?", f=Formula(function), at=where), [*steps, last]

    return Differentiability(
        None if kind == "unsolved" else kind == "differentiable",
        kind,
        left,
        right,
        slope,
        unbroken.value,
        _working=working,
        _picture=later(
            "calculus.pictures.point_picture", function, x, a, [unbroken.left, unbroken.right], [left, right]
        ),
    )
