"""One side of a limit. SymPy proposes a value, which stands only if the values nearby bear it out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from chalkwork.calculus.breaks import JOINED, is_smooth_at, resolved
from chalkwork.calculus.values import value_at
from chalkwork.symbolic.deadline import attempt

_LETTER_VALUES = tuple(map(sp.Rational, ("0.37", "1.71", "-0.59", "-2.3")))
# Not round, so that sin(π/x) is not caught at its zeros alone.
_STRETCHES = tuple(sp.Rational(n, 997) for n in (1361, 2719, 3469, 4721, 5101, 6343, 7529, 8807, 9203, 1009))


@dataclass(frozen=True)
class Approach:
    """``side`` is 1 from the right, −1 from the left and 0 from both."""

    x: Any
    at: Any
    side: int

    @property
    def sides(self) -> list["Approach"]:
        if self.at.is_infinite:
            return [replace(self, side=-1 if self.at > 0 else 1)]
        return [self] if self.side else [replace(self, side=-1), replace(self, side=1)]

    def point(self, distance: Any) -> Any:
        return sp.sign(self.at) / distance if self.at.is_infinite else self.at + self.side * distance

    def depth(self, expression: Any) -> int:
        """A power of ten that is small beside every number in the problem."""
        numbers = expression.atoms(sp.Rational) | self.at.atoms(sp.Rational)
        sizes = [max(abs(n.p), n.q).bit_length() // 3 for n in numbers]
        # x^0.01 takes a long way to outgrow ln x.
        sizes += [part.exp.q - 3 for part in expression.atoms(sp.Pow) if part.exp.is_Rational]
        return 10 + min(2 * max([0, *sizes]), 150)

    def settings(self, expression: Any) -> Iterator[dict[Any, Any]]:
        """Values to try for any other letters."""
        letters = sorted((expression.free_symbols | self.at.free_symbols) - {self.x}, key=str)
        for start in range(len(_LETTER_VALUES) if letters else 1):
            yield {a: _LETTER_VALUES[start] * (1 + sp.Rational(j, 7)) for j, a in enumerate(letters)}

    def near(self, setting: dict[Any, Any], power: int, stretch: Any) -> dict[Any, Any]:
        return {**setting, self.x: self.point(stretch / 10**power).xreplace(setting)}

    def probe(self, expression: Any, setting: dict[Any, Any], power: int, stretch: Any) -> Any:
        # Each power of the distance that cancels costs that many digits again.
        orders = [abs(int(part.exp)) for part in expression.atoms(sp.Pow) if part.exp.is_Integer]
        digits = 50 + power * min(8 + max(orders, default=0), 45)
        return value_at(expression, self.near(setting, power, stretch), digits)

    def formula(self, expression: Any) -> Any:
        """The plain formula that holds on this side."""
        depth = self.depth(expression)
        points = [self.near(s, depth, stretch) for s in self.settings(expression) for stretch in _STRETCHES]
        return resolved(expression, points, 50 + 12 * depth)

    def ladders(self, expression: Any) -> Iterator[tuple[dict[Any, Any], list[Any]]]:
        """Values at three distances, each the square of the last, wherever the formula has them."""
        depth = self.depth(expression)
        for setting in self.settings(expression):
            for stretch in _STRETCHES[:2]:
                for powers in (depth, 2 * depth, 4 * depth), (1, 2, 3):  # Less near, if those overflow.
                    values = [self.probe(expression, setting, power, stretch) for power in powers]
                    if sp.nan not in values:
                        break
                if None not in values:
                    yield setting, values

    def bears_out(self, expression: Any, limit: Any) -> bool:
        verdicts = [
            _close_in(values, limit.xreplace(setting))
            for side in self.sides
            for setting, values in list(side.ladders(expression)) or [({}, [sp.nan])]
        ]
        return all(verdicts)

    def sign(self, expression: Any) -> int | None:
        """The sign that it keeps near the point, 0 if it keeps none, and None if it has no values there."""
        depth = self.depth(expression)
        stretches = _STRETCHES if expression.has(sp.sin, sp.cos) else _STRETCHES[:1]
        values = [self.probe(expression, {}, depth, stretch) for stretch in stretches]
        signs = {int(sp.sign(value)) for value in values if value is not None and value is not sp.nan}
        return None if not signs else signs.pop() if len(signs) == 1 else 0

    def swings(self, expression: Any) -> bool:
        """Whether the values are as scattered at a far smaller distance, and do not run off one way."""
        setting, depth = next(self.settings(expression)), self.depth(expression)
        rows = [[self.probe(expression, setting, p, s) for s in _STRETCHES] for p in (depth, 3 * depth)]
        if any(value is None or value is sp.nan for row in rows for value in row):
            return False
        far, near = (max(row) - min(row) for row in rows)
        runs_off = min(rows[1]) > max(rows[0]) or max(rows[1]) < min(rows[0])
        return bool(near > far / 5 and near > 1e-30 * max(map(abs, rows[1])) and not runs_off)


def _close_in(values: list[Any], limit: Any) -> bool:
    if sp.nan in values or not limit.is_number or not limit.is_extended_real:
        return False
    if limit.is_infinite:
        first, second, third = (value * sp.sign(limit) for value in values)
        return bool(third > 0 and second > first and third - second > (second - first) / 2 + 1e-30 * third)
    target = sp.N(limit, 50)
    errors = [abs(value - target) for value in values]
    # A float stands for its own digits only. An exact limit's error must shrink, or be lost in the rounding.
    slack = 1e-9 if limit.has(sp.Float) else 1e-40
    return bool(errors[2] <= slack * abs(target) or errors[2] < 0.6 * errors[0])


@dataclass(frozen=True)
class Side:
    """``kind`` is "exact", "estimate", "oscillating", "undefined" (no values on this side) or "unsolved"."""

    approach: Approach
    formula: Any
    kind: str
    value: Any = None


def substituted(formula: Any, approach: Approach) -> Any:
    """The value at the point itself, if the formula is sure to be continuous there."""
    if approach.at.is_infinite or formula.has(*JOINED):
        return None if formula.has(approach.x) else formula
    return value_at(formula, {approach.x: approach.at})


def _is_meromorphic(node: Any, point: dict[Any, Any]) -> bool:
    """SymPy's own test passes arctan(1/x) at 0."""
    if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
        return all(_is_meromorphic(part, point) for part in node.args)
    return is_smooth_at(node, point)


def one_side(expression: Any, approach: Approach, seconds: float = 3, other: Side | None = None) -> Side:
    formula = approach.formula(expression)
    ladders = list(approach.ladders(expression))
    if not ladders:
        return Side(approach, formula, "undefined")

    def borne_out(value: Any) -> bool:
        return value is not None and all(_close_in(values, value.xreplace(s)) for s, values in ladders)

    if borne_out(value := substituted(formula, approach)):
        return Side(approach, formula, "exact", value)
    # Where a formula is a ratio of power series, a finite limit on the ``other`` side is the limit on both.
    is_alike = other and (other.kind, other.formula) == ("exact", formula) and borne_out(other.value)
    if other and is_alike and other.value.is_finite and _is_meromorphic(formula, {approach.x: approach.at}):
        return Side(approach, formula, "exact", other.value)
    # SymPy is surest of a positive variable that tends to 0.
    t = sp.Dummy(positive=True)
    value = attempt(lambda: sp.limit(formula.xreplace({approach.x: approach.point(t)}), t, 0), seconds)
    is_vague = value is None or value.has(sp.AccumBounds, sp.Limit, sp.nan, sp.zoo)
    if not is_vague and borne_out(value):
        return Side(approach, formula, "exact", value)
    if formula.has(sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc, *JOINED) and approach.swings(expression):
        return Side(approach, formula, "oscillating")
    setting, (_far, near, nearest) = ladders[0]
    if not setting and sp.nan not in (near, nearest):
        value = sp.Float(0) if abs(nearest) < 1e-9 * abs(near) else sp.N(nearest, 12)
        if (value.is_zero or abs(near - nearest) <= 1e-10 * abs(nearest)) and borne_out(value):
            return Side(approach, formula, "estimate", value)
    return Side(approach, formula, "unsolved")
