"""The working of a Taylor polynomial."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach
from chalkwork.calculus.claims import (
    Agreement,
    Evaluation,
    Joined,
    Limits,
    Parts,
    at_point,
    of,
    partial_name,
    primes,
)
from chalkwork.calculus.derivatives import reading
from chalkwork.calculus.values import value_at
from chalkwork.language import Message, _
from chalkwork.symbolic.formulas import Formula
from chalkwork.working.cells import part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import DIGITS, Expression, Number, Sum, call, symbol
from chalkwork.working.steps import Conclusion, Step, Table
from chalkwork.working.writers import Writer

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Term:
    index: tuple[Any, ...]  # the variables differentiated by
    derivative: Any  # None if SymPy gave the coefficient
    coefficient: Any


@dataclass(frozen=True)
class Remainder:
    radius: Any
    greatest: Any  # at least the size of each derivative of the next order, all through the box
    bound: Any


@dataclass(frozen=True)
class Expansion:
    function: Any
    point: dict[Any, Any]
    order: int
    terms: list[Term]
    remainder: Remainder | None
    interval: Any

    def monomial(self, term: Term, coefficient: Any) -> Any:
        """Kept in powers of x − a, where SymPy would multiply out 2(x − 1)."""
        powers = sp.Mul(*(x - self.point[x] for x in term.index))
        is_kept = powers.is_Add and coefficient.is_Rational and coefficient not in (0, 1)
        return sp.Mul(coefficient, powers, evaluate=False) if is_kept else coefficient * powers

    def polynomial(self, order: int) -> Any:
        return sp.Add(*(self.monomial(t, t.coefficient).doit() for t in self.terms if len(t.index) <= order))

    def rising(self) -> Expression:
        """The polynomial with its lowest powers first."""
        signed = [
            (-1 if t.coefficient.could_extract_minus_sign() else 1, t)
            for t in self.terms
            if t.coefficient != 0
        ]
        terms = [("+" if s > 0 else "−", Formula(self.monomial(t, s * t.coefficient))) for s, t in signed]
        return Sum(tuple(terms)) if terms else Number(0)


@dataclass(frozen=True)
class Within:
    """``|f − P| ≤ bound``, checked at the corners of the box and on the way to them."""

    expansion: Expansion
    remainder: Remainder

    def holds(self) -> bool:
        error = self.expansion.function - self.expansion.polynomial(self.expansion.order)
        for share in (sp.Rational(n, 4) for n in range(-4, 5)):
            for turn in 1, -1:
                centre = self.expansion.point.items()
                point = {x: a + share * self.remainder.radius * turn**j for j, (x, a) in enumerate(centre)}
                value = value_at(error, point, 400)
                if value is None or abs(value) > self.remainder.bound + sp.Float("1e-300"):
                    return False
        return True

    def parts(self, writer: Writer) -> Parts:
        size = sp.Abs(sp.Symbol(f"R{self.expansion.order}"))
        return [
            ("", Formula(size).write(writer, DIGITS)),
            ("≤", _decimal(self.remainder.bound).write(writer, DIGITS)),
        ]


def _decimal(value: Any) -> Number:
    return Number(Formula(value).evaluate(None))


def _name(index: tuple[Any, ...], point: dict[Any, Any]) -> Expression:
    if len(point) == 1 or not index:
        return symbol(primes(len(index)))
    return partial_name("f", index)


def _derivative_steps(expansion: Expansion) -> list[Step]:
    point, terms = expansion.point, expansion.terms[:_MOST_SHOWN]
    known = {term.index: term.derivative for term in expansion.terms}
    lines: list[Any] = []
    for term in terms:
        name = _name(term.index, point)
        if term.index and sp.count_ops(term.derivative) <= 40:
            slope = sp.Derivative(known[term.index[:-1]], term.index[-1])
            lines.append(Agreement(name, slope, term.derivative, hidden=1))
        value = term.coefficient * sp.Mul(*(sp.factorial(term.index.count(x)) for x in point))
        lines.append(Evaluation(Joined(name, of("", *point.values())), term.derivative, point, value))
    rows = [
        [_name(t.index, point), Formula(t.coefficient), Formula(expansion.monomial(t, t.coefficient))]
        for t in terms
    ]
    return [
        Step(_("The polynomial must share f's value and derivatives at the point, so find those."), *lines),
        Step(
            _("Each derivative, divided by the factorial of its order in each variable, is a coefficient."),
            Table([_("derivative"), _("coefficient"), _("term")], rows),
            part_shown(len(terms), len(expansion.terms)),
        ),
    ]


def _remainder_step(expansion: Expansion, remainder: Remainder) -> Step:
    n, size = expansion.order + 1, len(expansion.point)
    reach = Formula(remainder.radius) if size == 1 else Number(size) * Formula(remainder.radius)
    rule = symbol("M") * (symbol("r") if size == 1 else Number(size) * symbol("r")) ** n / call("!", n)
    formula = _decimal(remainder.greatest) * reach**n / call("!", n)
    return Step(
        _(
            "By Lagrange, the error is a term of order {order}, with its derivative taken somewhere on the "
            "way. Within r = {radius} of the point, interval arithmetic shows that no such derivative "
            "exceeds M = {most} in size.",
            order=n,
            radius=Formula(remainder.radius),
            most=_decimal(remainder.greatest),
        ),
        Equation(symbol("#", _("bound")), formula, _decimal(remainder.bound).value, rule, tolerance=1.1e-3),
    )


def _convergence(x: Any, interval: Any) -> Message:
    if interval.start.is_infinite:
        return _("The whole series converges for every {x}.", x=Formula(x))
    signs = [" < " if is_open else " ≤ " for is_open in (interval.left_open, interval.right_open)]
    return _(
        "The whole series converges only for {range}.",
        range=Joined(interval.start, signs[0], x, signs[1], interval.end),
    )


def taylor_working(expansion: Expansion) -> tuple[Message, list[Step]]:
    function, point = expansion.function, expansion.point
    order, remainder = expansion.order, expansion.remainder
    (x, a), *_others = point.items()
    steps = [reading(function, list(point))]
    if expansion.terms[0].derivative is not None:
        steps += _derivative_steps(expansion)
    else:
        error = (function - expansion.polynomial(order)) / (x - a) ** order
        reason = _(
            "The rules of differentiation fail at the point itself, so SymPy expanded the series. The error "
            "is of a higher order, as it must be."
        )
        steps.append(Step(reason, Limits([error], Approach(x, a, 0), sp.S.Zero)))
    bound: list[Any] = [_("No bound on the error could be proved here.")]
    if remainder:
        steps.append(_remainder_step(expansion, remainder))
        box = [Joined(c - remainder.radius, " ≤ ", y, " ≤ ", c + remainder.radius) for y, c in point.items()]
        bound = [
            _("For {range}, the remainder, f less the polynomial, is bounded:", range=box),
            Within(expansion, remainder),
        ]
    steps.append(
        Conclusion(
            _("The Taylor polynomial of order {order} at {at}:", order=order, at=at_point(point)),
            Definition(of(f"P_{{{order}}}", *point), expansion.rising()),
            *bound,
            None if expansion.interval is None else _convergence(x, expansion.interval),
        )
    )
    return _("The Taylor polynomial of {f}", f=Formula(function)), steps
