"""Calculus in the working. Each claim is checked by arithmetic alone: no rule that made it is used again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach
from chalkwork.calculus.breaks import real_roots_written_out
from chalkwork.calculus.elimination import vanishes
from chalkwork.calculus.values import Point, is_rounded, trial_points, value_at
from chalkwork.symbolic.domains import unfenced
from chalkwork.symbolic.formulas import Formula, Rewriting
from chalkwork.working.expressions import DIGITS, Expression, Listed, Product, Sum, symbol
from chalkwork.working.writers import Writer

_DIGITS = 210
Parts = list[tuple[str, str]]


class Joined(Expression):
    """Notation (text) and formulas, one after another."""

    def __init__(self, *pieces: Any) -> None:
        self.pieces = [symbol(p) if isinstance(p, str) else shown(p) for p in pieces]

    def write(self, writer: Writer, digits: int) -> str:
        return "".join(piece.write(writer, digits) + " " * writer.stacks_fractions for piece in self.pieces)


def shown(value: Any) -> Expression:
    return value if isinstance(value, Expression) else Formula(value)


def of(name: str, *arguments: Any) -> Listed:
    """``f′(2)``, or with no name a point."""
    return Listed(name, tuple(map(shown, arguments)))


def tupled(values: Iterable[Any]) -> Expression:
    """A point in brackets, or one value alone."""
    entries = [Formula(sp.S(value)) for value in values]
    return of("", *entries) if len(entries) > 1 else entries[0]


def at_point(point: Point) -> Expression:
    return Joined(tupled(point), " ≈ " if is_rounded(point) else " = ", tupled(point.values()))


def with_decimal(*values: Any) -> Expression:
    """``π/4 ≈ 0.7854``, but ``1/2`` alone. Several values are a point."""

    is_plain = [x.is_Float or x.is_infinite or (x.is_Rational and 10**4 % x.q == 0) for x in values]
    if all(is_plain) or not all(x.is_number for x in values):
        return tupled(values)
    return Joined(tupled(values), " ≈ ", tupled([x if x.is_Integer else sp.N(x, 20) for x in values]))


def _signed(value: Any) -> Expression:
    """In Chinese textbooks a bare ∞ stands for either sign."""
    return Joined("+", value) if value == sp.oo else Formula(value)


def primes(order: int) -> str:
    return "f" + "′" * order if order < 4 else f"f^{{({order})}}"


def partial_name(name: str, variables: Sequence[Any]) -> Expression:
    """``∂²f/∂x∂y``."""
    top = f"∂^{{{len(variables)}}}{name}" if len(variables) > 1 else f"∂{name}"
    powers = [x ** variables.count(x) for x in dict.fromkeys(variables)]
    return Joined(top + "/", *(piece for power in powers for piece in ("∂", power)))


def agree(sides: Sequence[Any], points: Iterable[Point] | None = None) -> bool | None:
    """Whether the others equal the first wherever it has a value. None if it has none at any point tried."""
    first, *others = sides
    tolerance = 1e-9 if any(side.has(sp.Float) for side in sides) else 1e-30
    values = ((point, value_at(first, point, _DIGITS)) for point in points or trial_points(sides))
    verdict = None
    for point, value in islice(((p, v) for p, v in values if v is not None and v is not sp.nan), 6):
        for other in others:
            found = value_at(other, point, _DIGITS)
            if found is sp.nan:
                continue
            if found is None or abs(found - value) > tolerance * abs(value) + 1e-90:
                return False
            verdict = True
    return verdict


class Agreement(Rewriting):
    """Sides that are equal as real functions. A derivative among them is found by a difference quotient.

    The first ``hidden`` sides are checked but not written, where the name already says them.
    """

    def __init__(self, name: Expression | None, *sides: Any, hidden: int = 0) -> None:
        super().__init__(name, *sides)
        self.hidden = hidden

    def parts(self, writer: Writer) -> Parts:
        return Rewriting(self.name, *self.sides[self.hidden :]).parts(writer)

    def holds(self) -> bool:
        entries = zip(*(side if side.is_Matrix else [side] for side in self.sides), strict=True)
        verdicts = [agree(sides) for sides in entries]
        return False not in verdicts and (None not in verdicts or super().holds())


@dataclass(frozen=True)
class Evaluation:
    """``name = value``, where the value is that of a formula, or a matrix of them, at a point."""

    name: Expression
    formula: Any
    point: Point
    value: Any

    def holds(self) -> bool:
        pairs = (
            zip(self.formula, self.value, strict=True)
            if self.value.is_Matrix
            else [(self.formula, self.value)]
        )
        return all(self._gives(formula, value) for formula, value in pairs)

    def _gives(self, formula: Any, value: Any) -> bool:
        if value.is_zero and is_rounded(self.point):
            return vanishes(real_roots_written_out(formula), self.point)
        letters = sp.Tuple(formula, *self.point.values()).free_symbols - set(self.point)
        points = [
            {**setting, **{x: at.xreplace(setting) for x, at in self.point.items()}}
            for setting in trial_points([sp.Tuple(*letters)])
        ]
        rough = sp.Float(1, 30) if is_rounded(self.point) else 1
        # Rounding can push a point on the very edge of the domain, or of a piece, over it.
        return bool(agree([formula, value * rough], points)) or formula.subs(self.point) == value

    def parts(self, writer: Writer) -> Parts:
        value = Formula(self.value) if self.value.is_Matrix else with_decimal(self.value)
        relation = "≈" if self.value.has(sp.Float) else "="
        return [("", self.name.write(writer, DIGITS)), (relation, value.write(writer, DIGITS))]


@dataclass(frozen=True)
class Tending(Expression):
    """``x → 0⁺``."""

    approach: Approach

    def write(self, writer: Writer, digits: int) -> str:
        x, at, side = self.approach.x, self.approach.at, self.approach.side
        target = _signed(at).write(writer, digits)
        if side and not at.is_infinite:
            target = target if at.is_Atom and not (at.is_Rational and at.q > 1) else writer.brackets(target)
            target = writer.power(target, "+" if side > 0 else "-")
        return Formula(x).write(writer, digits) + writer.notation(" → ", ()) + target


@dataclass(frozen=True)
class LimitOf(Expression):
    formula: Any
    approach: Approach

    def write(self, writer: Writer, digits: int) -> str:
        below = Tending(self.approach).write(writer, digits)
        body = Formula(unfenced(self.formula)).inside(Product.binding, writer, digits)
        if body.endswith(r"\end{cases}"):  # Left open, the last condition would run into the = sign.
            body = writer.brackets(body)
        return rf"\lim_{{{below}}} {body}" if writer.stacks_fractions else f"lim[{below}] {body}"


@dataclass(frozen=True)
class Limits:
    """``lim a = lim b = value``. If the working has yet to reach the value, it is checked but not shown."""

    formulas: Sequence[Any]
    approach: Approach
    value: Any
    reached: bool = True

    def holds(self) -> bool:
        return all(self.approach.bears_out(formula, self.value) for formula in self.formulas)

    def parts(self, writer: Writer) -> Parts:
        sides = dict.fromkeys(LimitOf(f, self.approach).write(writer, DIGITS) for f in self.formulas)
        parts = [("=" if place else "", side) for place, side in enumerate(sides)]
        value = _signed(self.value) if self.value.is_infinite else with_decimal(self.value)
        last = ("≈" if self.value.has(sp.Float) else "=", value.write(writer, DIGITS))
        return [*parts, last] if self.reached else parts


@dataclass(frozen=True)
class Antiderivative:
    """``∫ f dx = side = side``. A side may hold integrals still to do, in x or in the ``new`` variable."""

    integrand: Any
    x: Any
    sides: Sequence[Any]
    new: tuple[Any, Any] | None = None  # u, and what it stands for
    points: Sequence[Point] | None = None  # where it is claimed, if not everywhere
    constant: bool = False

    def _slope(self, side: Any) -> Any:
        left = {part: part.function for part in side.atoms(sp.Integral)}
        done = side.xreplace(dict.fromkeys(left, sp.S.Zero))
        if self.new and left:
            return side.xreplace(left).xreplace(dict([self.new])) * sp.Derivative(self.new[1], self.x)
        return sp.Derivative(done, self.x) + (side.xreplace(left) - done if left else 0)

    def holds(self) -> bool:
        return bool(agree([self.integrand, *map(self._slope, self.sides)], self.points))

    def parts(self, writer: Writer) -> Parts:
        sides = [Formula(sp.Integral(self.integrand, self.x)), *map(_integrals_last, self.sides)]
        written = list(dict.fromkeys(side.write(writer, DIGITS) for side in sides))
        written[-1] += " + C" * self.constant
        return [("=" if place else "", side) for place, side in enumerate(written)]


def _integrals_last(side: Any) -> Expression:
    """With each factor in front of its integral, where SymPy would write ∫ x dx/2."""
    if not side.has(sp.Integral):
        return Formula(side)
    done, left = side.as_independent(sp.Integral, as_Add=True)
    terms: list[tuple[str, Expression]] = [("+", Formula(done))] if done != 0 else []
    for term in left.as_ordered_terms():
        factor, integral = term.as_independent(sp.Integral, as_Add=False)
        sign, size = ("−", -factor) if factor.could_extract_minus_sign() else ("+", factor)
        terms.append((sign, Formula(integral) if size == 1 else Formula(size) * Formula(integral)))
    return Sum(tuple(terms))
