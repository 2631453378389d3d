"""Taylor polynomials in one or several variables, with Lagrange's bound on the remainder."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach
from chalkwork.calculus.bounds import cells, enclosure, rounded_up, top
from chalkwork.calculus.breaks import is_smooth_at, resolved, troubles
from chalkwork.calculus.convergence import interval_of_convergence
from chalkwork.calculus.inputs import in_time, one_function, place, written
from chalkwork.calculus.series_steps import Expansion, Remainder, Term, taylor_working
from chalkwork.calculus.values import value_at
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_count
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

MOST_ORDER = 30
MOST_TERMS = 500


@dataclass(frozen=True, eq=False)
class Taylor(Pictured):
    """|f − polynomial| ≤ ``bound`` wherever each variable is within ``radius`` of the point.

    Those two, and the series' ``interval`` of convergence, are None where they are not known.
    """

    polynomial: Any
    bound: Any
    radius: Any
    interval: Any
    variables: list[Any]


@in_time
def taylor(f: Any, at: Any = 0, order: int = 3, radius: Any = None, variables: Any = None) -> Taylor:
    """Left out, ``radius`` is the largest of 1, 1/2, 1/10, 1/100… on which a useful bound is found."""
    function, symbols, point = one_function(f, variables, 0 if at is None else at)
    assert point is not None
    order = as_count(order, "order", 0, MOST_ORDER)
    if math.comb(order + len(symbols), order) > MOST_TERMS:
        raise LimitError(_("That would have over {most} terms, the limit: lower the order.", most=MOST_TERMS))
    radii = [sp.S.One, sp.S.Half, *(sp.Rational(1, 10**n) for n in (1, 2, 3, 6, 9))]
    if radius is not None:
        radii = [place(radius, symbols[0], "radius")]
        if not (radii[0].is_number and radii[0] > 0):
            raise InputError(_("radius must be a positive number."))
    remainder = None
    if is_smooth_at(function, point):
        plain = resolved(function, [point])
        derivatives = _Derivatives({(): plain})
        indices = [i for n in range(order + 1) for i in combinations_with_replacement(symbols, n)]
        terms = [Term(i, derivatives[i], value_at(derivatives[i], point) / _divisor(i)) for i in indices]
        remainder = _first_useful(_remainders(function, derivatives, point, order, radii), terms)
    else:
        plain, terms = function, _across_a_hole(function, point, order)
    centre, interval = next(iter(point.items())), None
    if len(symbols) == 1 and plain == function:
        interval = attempt(lambda: interval_of_convergence(function, *centre), 2, strict=True)
    expansion = Expansion(function, point, order, terms, remainder, interval)
    reach = remainder.radius if remainder else None
    polynomials = [expansion.polynomial(n) for n in range(order + 1)]
    facts = polynomials[-1], remainder and remainder.bound, reach, interval, symbols
    drawn = later("calculus.pictures.taylor_picture", function, point, polynomials, reach)
    return Taylor(*facts, _working=lambda: taylor_working(expansion), _picture=drawn)


class _Derivatives(dict[tuple[Any, ...], Any]):
    """By the variables to differentiate by, each found when first wanted."""

    def __missing__(self, index: tuple[Any, ...]) -> Any:
        # Multiplying out gathers like terms, without which their number doubles at each order.
        terms = sp.Add.make_args(self[index[:-1]].diff(index[-1]))
        choices = (product(*map(sp.Add.make_args, sp.Mul.make_args(term))) for term in terms)
        self[index] = sp.Add(*(sp.Mul(*part) for parts in choices for part in parts))
        return self[index]


def _divisor(index: tuple[Any, ...]) -> int:
    return math.prod(map(math.factorial, Counter(index).values()))


def _remainders(
    function: Any, derivatives: _Derivatives, point: dict[Any, Any], order: int, radii: list[Any]
) -> Iterator[Remainder]:
    highest = [derivatives[index] for index in combinations_with_replacement(point, order + 1)]
    size = sum(map(sp.count_ops, highest))
    for radius in radii:
        try:
            boxes = list(cells(point, radius, min(64, max(3000 // (size + 1), 4))))
            # The theorem needs f to be smooth all through the box.
            if any(0 in enclosure(item, box) for item in troubles(function) for box in boxes):
                continue
            greatest = rounded_up(max(top(enclosure(item, box)) for item in highest for box in boxes))
        except ArithmeticError:
            continue
        bound = greatest * (len(point) * radius) ** (order + 1) / sp.factorial(order + 1)
        yield Remainder(
            radius, greatest, rounded_up(bound if bound.is_Rational else top(enclosure(bound, {})))
        )


def _first_useful(remainders: Iterator[Remainder], terms: list[Term]) -> Remainder | None:
    """One whose bound is small beside what the polynomial's terms add, or else the widest."""
    seen: list[Remainder] = []

    def search() -> Remainder | None:
        for remainder in remainders:
            seen.append(remainder)
            size = sum(abs(term.coefficient) * remainder.radius ** len(term.index) for term in terms[1:])
            if size == 0 or remainder.bound <= size / 2:
                return remainder
        return None

    return attempt(search, 4, strict=True) or next(iter(seen), None)


def _across_a_hole(function: Any, point: dict[Any, Any], order: int) -> list[Term]:
    """For such as sin(x)/x at 0, SymPy's series, if its error is of a higher order on both sides."""
    (x, a), *others = point.items()
    h, sides = sp.Dummy(positive=True), Approach(x, a, 0).sides

    def coefficients() -> list[Any] | None:
        series = sp.series(sides[1].formula(function).xreplace({x: a + h}), h, 0, order + 1).removeO()
        found = [sp.expand(series).coeff(h, n) for n in range(order + 1)]
        error = (function - sum(c * (x - a) ** n for n, c in enumerate(found))) / (x - a) ** order
        fits = not sp.Tuple(*found).has(h) and value_at(function, point) in (None, found[0])
        return found if fits and Approach(x, a, 0).bears_out(error, sp.S.Zero) else None

    if others or not (found := attempt(coefficients)):
        raise InputError(
            _(
                "f is not smooth at {at}, and no Taylor polynomial of this order was found: choose another "
                "point.",
                at=list(map(written, point.values())),
            )
        )
    return [Term((x,) * n, None, coefficient) for n, coefficient in enumerate(found)]
