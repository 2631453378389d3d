"""Limits, and how each was found."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach, Side, one_side
from chalkwork.calculus.claims import LimitOf, Limits, Tending, agree
from chalkwork.calculus.derivatives import reading
from chalkwork.calculus.inputs import in_time, one_variable, place, written
from chalkwork.calculus.limit_moves import Move, moves
from chalkwork.calculus.limit_steps import route_steps
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice
from chalkwork.language import Message, _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.formulas import Formula
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step

_SIDES = {"both": 0, "left": -1, "-": -1, "right": 1, "+": 1}


@dataclass(frozen=True, eq=False)
class Limit(Valued, Pictured):
    """``value`` is None if ``status`` is "none" (there is no limit) or "unsolved"."""

    status: str  # otherwise "exact", "infinite", or "estimate" for a value seen only in the numbers
    left: Any
    right: Any
    function: Any


@dataclass(frozen=True)
class Findings:
    """A limit from each side."""

    function: Any
    approach: Approach
    sides: list[Side]

    @property
    def defined(self) -> list[Side]:
        return [side for side in self.sides if side.kind != "undefined"]

    def from_side(self, sign: int) -> Any:
        return next((side.value for side in self.sides if side.approach.side == sign), None)

    @property
    def status(self) -> str:
        kinds, values = {side.kind for side in self.defined}, [side.value for side in self.defined]
        if "oscillating" in kinds:
            return "none"
        if "unsolved" in kinds:
            return "unsolved"
        if not same(values[0], values[-1]):
            return "none"
        return "estimate" if "estimate" in kinds else "infinite" if values[0].has(sp.oo, -sp.oo) else "exact"

    @property
    def value(self) -> Any:
        return None if self.status in ("none", "unsolved") else self.defined[0].value

    @property
    def lines(self) -> list[Limits]:
        return [Limits([self.function], s.approach, s.value) for s in self.defined if s.value is not None]

    @cached_property
    def steps(self) -> list[Step]:
        """By a way that a first course would take to the known limit: one for both sides, if it can."""
        first, last = (replace(side, approach=self.approach) for side in (self.sides[0], self.sides[-1]))
        routes = [(self.sides[-1], route := _route(self.sides[-1]))]
        if len(self.sides) > 1:
            lines = [Limits(move.formulas, self.sides[0].approach, move.value) for move in route or []]
            is_shared = first == last and attempt(lambda: all(line.holds() for line in lines))
            routes = [(last, route)] if is_shared else [(self.sides[0], _route(self.sides[0])), *routes]
        return [step for side, route in routes for step in route_steps(self.function, side, route)]


def _route(side: Side) -> list[Move] | None:
    if side.kind != "exact":
        return None
    return attempt(lambda: moves(side.formula, side.approach, side.value), 1.5, strict=True)


def same(first: Any, second: Any) -> bool:
    return first == second or (
        not sp.Tuple(first, second).has(sp.oo, -sp.oo) and bool(agree([first, second]))
    )


def examine(function: Any, approach: Approach) -> Findings:
    *left, last = approach.sides
    found = one_side(function, last)  # SymPy is quickest from the right.
    return Findings(function, approach, [*(one_side(function, side, other=found) for side in left), found])


def nowhere_near(approach: Approach) -> InputError:
    return InputError(
        _(
            "f has no real values as {x} approaches {at} in this way: choose a point in its domain or at "
            "its edge.",
            x=written(approach.x),
            at=written(approach.at),
        )
    )


@in_time
def limit(f: Any, at: Any, side: str = "both", variable: Any = None) -> Limit:
    """``at`` may be ``inf``, or have a side: ``0+``. At the edge of f's domain, the limit is from within."""
    function, x = one_variable(f, variable)
    as_choice(side, "side", list(_SIDES))
    if side == "both" and isinstance(at, str) and (marked := re.fullmatch(r"(.+?)\^?([-+−⁺⁻])", at.strip())):
        at, side = marked[1], "right" if marked[2] in "+⁺" else "left"
    approach = Approach(x, place(at, x, infinite=True), _SIDES[side])
    found = examine(function, approach)
    if not found.defined or approach.side * approach.at == sp.oo:
        raise nowhere_near(approach)

    def working() -> tuple[Message, list[Step]]:
        title = _("The limit of {f} as {approach}", f=Formula(function), approach=Tending(approach))
        return title, [reading(function, [x]), *found.steps, _conclusion(found, approach)]

    return Limit(
        found.value,
        found.status,
        found.from_side(-1),
        found.from_side(1),
        function,
        _working=working,
        _picture=later(
            "calculus.pictures.point_picture", function, x, approach.at, [s.value for s in found.sides], []
        ),
    )


def _conclusion(found: Findings, approach: Approach) -> Conclusion:
    name, each = LimitOf(found.function, approach), found.lines
    if found.status == "unsolved":
        return Conclusion(_("Could not solve: {limit} may or may not exist.", limit=name), *each)
    if found.status == "none":
        if len(each) == 2:
            return Conclusion(_("There is no limit, since the two sides disagree."), *each)
        return Conclusion(_("There is no limit: the values keep swinging and never settle."), *each)
    one_sided = len(found.defined) < len(found.sides)
    sentences = {
        "exact": _("The limit exists."),
        "infinite": _("The values grow without bound, so the limit is infinite."),
        "estimate": _("Could not solve this exactly. The values suggest this limit, which is not a proof."),
    }
    has_letters = found.function.free_symbols - {approach.x}
    return Conclusion(
        sentences[found.status],
        each[0] if one_sided else Limits([found.function], approach, found.value),
        _("f has values on one side only, so this is the limit from that side.") if one_sided else None,
        _("Special values of the other letters may be exceptions.") if has_letters else None,
    )
