"""Candidates for the real solutions of a system, by steps that lose none for as long as there is one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy as sp

Candidate = dict[Any, Any]


def vanishes(expression: Any, point: Mapping[Any, Any]) -> bool:
    """Whether the expression is real and 0 there, given that a float in ``point`` has about 30 digits."""
    precise = {x: value if value.is_Rational else sp.N(value, 45) for x, value in point.items()}
    if any(value.is_number and not value.is_real for value in precise.values()):
        return False
    parts = [part.base for part in expression.atoms(sp.Pow) if not part.exp.is_integer]
    parts += [part.args[0] for part in expression.atoms(sp.log)]
    if not expression.has(sp.Piecewise) and any(sp.N(part.xreplace(precise)).is_negative for part in parts):
        return False
    try:
        if (value := expression.xreplace(precise)).is_Rational:
            return value == 0
        value = sp.N(value, 30, chop=False)
    except (TypeError, ValueError):  # A condition met a number that is not real.
        return False
    if value == 0 or not (value.is_number and value.is_finite):
        return value == 0
    # It is 0 if a nudge far below the digits that we have changes it by more than its size.
    for x in expression.free_symbols:
        nudged = {**precise, x: sp.N(precise[x], 60) * (1 + sp.Rational(1, 10**22))}
        change = abs(sp.N(expression.xreplace(nudged), 30) - value)
        if change.is_finite and change > abs(value):
            return True
    return bool(abs(value) < 1e-100 and sp.simplify(expression.xreplace(point)) == 0)


def _is_plain(side: Any) -> bool:
    """Whether it is a polynomial with no surd in it, which needs no common denominator."""
    return bool(side.is_polynomial()) and not any(part.is_number for part in side.atoms(sp.Pow, sp.Function))


def _factors(side: Any) -> list[Any]:
    """The parts of an expression that could make it 0."""
    if side.free_symbols and _is_plain(side):
        product = sp.Mul(*(factor.as_expr() ** power for factor, power in sp.Poly(side).factor_list()[1]))
    else:
        product = sp.factor(sp.numer(sp.together(side)))
    found = []
    for part in sp.Mul.make_args(product):
        base, power = part.as_base_exp()
        if power.is_number and power.is_negative:
            continue
        base = base if power.is_number else part
        never = (
            not base.free_symbols
            or isinstance(base, sp.exp | sp.sec | sp.csc)
            or base.is_positive
            or base.is_negative
        )
        if not never and base not in found:
            found.append(base)
    return found


class Eliminator:
    """``complete`` turns false once a step is taken that might miss a solution. Candidates may be false."""

    def __init__(self, symbols: Sequence[Any]) -> None:
        self.symbols, self.complete = list(symbols), True
        self.irreducible: set[Any] = set()

    def solve(self, sides: Sequence[Any], reduced: bool = False) -> Iterator[Candidate]:
        if any(side.has(sp.zoo, sp.nan) for side in sides):
            return
        sides = [side for side in sides if side in self.irreducible or not _is_zero(side)]
        if not sides:
            yield {}
            return
        if joins := [part for side in sides for part in side.atoms(sp.Abs, sp.sign, sp.Piecewise)]:
            yield from self._by_cases(min(joins, key=sp.default_sort_key), sides)
            return
        factored = sorted(([side] if side in self.irreducible else _factors(side) for side in sides), key=len)
        self.irreducible.update(f for factors in factored for f in factors if _is_plain(f))
        if not factored[0]:
            return
        sides = [sp.Mul(*factors) for factors in factored]
        unknowns = [x for x in self.symbols if any(side.has(x) for side in sides)]
        if isolated := _linear(sides, unknowns):
            yield from self._substituting(*isolated)
        elif len(factored[-1]) > 1:
            for factor in factored[-1]:
                yield from self.solve([*sides[:-1], factor])
        elif not reduced and (polynomials := _polynomials(sides, unknowns)):
            yield from self._algebraic(sides, unknowns, *polynomials)
        else:
            yield from self._by_one_equation(sides, unknowns)

    def _substituting(self, x: Any, values: Sequence[Any], sides: Sequence[Any]) -> Iterator[Candidate]:
        for value in values:
            for rest in self.solve([side.xreplace({x: value}) for side in sides]):
                yield {**rest, x: value.xreplace(rest)}

    def _by_cases(self, join: Any, sides: Sequence[Any]) -> Iterator[Candidate]:
        u = join.args[0]
        cases: list[tuple[Any, list[Any]]]
        if isinstance(join, sp.Piecewise):
            cases = [(piece, []) for piece, _condition in join.args]
        else:
            cases = [(u, []), (-u, [])] if isinstance(join, sp.Abs) else [(1, []), (-1, []), (0, [u])]
        unknowns = sp.Tuple(*sides).free_symbols
        for value, more in cases:
            for found in self.solve([*(side.xreplace({join: sp.S(value)}) for side in sides), *more]):
                if unknowns <= found.keys():
                    yield found
                else:  # Only a part of this family may lie within its case.
                    self.complete = False

    def _algebraic(
        self, sides: Sequence[Any], unknowns: list[Any], polynomials: list[Any], extra: list[Any]
    ) -> Iterator[Candidate]:
        names = [*extra, *unknowns]
        basis = sp.groebner(polynomials, *names, order="grevlex", domain=sp.QQ)
        if basis.exprs == [1]:
            return
        if not basis.is_zero_dimensional:
            simpler = sides if extra else sp.groebner(basis.exprs, *names, order="lex").exprs
            yield from self.solve(simpler, reduced=True)
            return
        # Each unknown is a real root of a polynomial in it alone. Keep the combinations that fit so far.
        triangle = basis.fglm("lex").exprs
        points: list[Candidate] = [{}]
        for x in reversed(unknowns):
            order = [*(name for name in names if name != x), x]
            own = basis if order == names else sp.groebner(basis.exprs, *order, order="grevlex")
            alone = triangle[-1] if own is basis else own.fglm("lex")[-1]
            roots = dict.fromkeys(sp.Poly(alone, x).real_roots())
            values = [sp.N(root, 45) if root.has(sp.CRootOf) else root for root in roots]
            points = [{**point, x: value} for point in points for value in values]
            tests = [g for g in triangle[:-1] if points and g.has(x) and g.free_symbols <= points[0].keys()]
            points = [point for point in points if all(vanishes(g, point) for g in tests)]
        yield from points

    def _by_one_equation(self, sides: Sequence[Any], unknowns: list[Any]) -> Iterator[Candidate]:
        for side in sorted(sides, key=lambda side: len(side.free_symbols)):
            for x in (x for x in unknowns if side.has(x)):
                rest = [other for other in sides if other != side]
                polynomial = side.as_poly(x)
                if polynomial is not None and polynomial.degree() == 2 and polynomial.LC().is_nonzero:
                    a, b, c = polynomial.all_coeffs()
                    gap = sp.factor(b**2 - 4 * a * c)
                    if gap.is_nonpositive:
                        yield from self._substituting(x, [-b / (2 * a)], [*rest, gap])
                    else:
                        roots = [(-b + sign * sp.sqrt(gap)) / (2 * a) for sign in (-1, 1)]
                        yield from self._substituting(x, roots, rest)
                    return
                if (values := _inverted(side, x)) is not None:
                    yield from self._substituting(x, values, rest)
                    return
        self.complete = False
        if not any(side.has(sp.sin, sp.cos, sp.tan) for side in sides):
            yield from sp.solve(sides, unknowns, dict=True)


def _is_zero(side: Any) -> bool:
    if side.free_symbols:
        return bool(sp.expand(side if _is_plain(side) else sp.numer(sp.together(side))) == 0)
    terms = [sp.N(term, 40) for term in sp.Add.make_args(sp.expand(side))]
    return bool(abs(sum(terms)) <= 1e-25 * max(map(abs, terms)))


def _linear(sides: Sequence[Any], unknowns: Sequence[Any]) -> tuple[Any, list[Any], list[Any]] | None:
    """An unknown that one of the expanded equations gives outright, its value, and the other equations."""
    for side in sorted(sides, key=sp.count_ops):
        for x in unknowns:
            slope = sp.Add(*(term / x for term in sp.Add.make_args(side) if term.has(x)))
            if not slope.has(x) and (slope.is_positive or slope.is_negative):
                return x, [sp.expand(-side.xreplace({x: sp.S.Zero}) / slope)], [s for s in sides if s != side]
    return None


def _inverted(side: Any, x: Any) -> list[Any] | None:
    """Every root, if x enters through one logarithm or exponential, of a linear function of it."""
    inner = [part for part in side.atoms(sp.log, sp.exp) if part.has(x)]
    t = sp.Dummy(real=True)
    if len(inner) != 1 or (outer := side.xreplace({inner[0]: t})).has(x):
        return None
    if not (found := _linear([outer], [t])):
        return None
    (value,) = found[1]
    if isinstance(inner[0], sp.exp) and value.is_nonpositive:
        return []
    solved = _linear([inner[0].args[0] - inner[0].inverse()(value)], [x])
    return solved[1] if solved else None


def _polynomials(sides: Sequence[Any], unknowns: list[Any]) -> tuple[list[Any], list[Any]] | None:
    """The system with rational coefficients, and the new unknowns that stand for its roots."""
    polynomials, extra = list(sides), []
    while radicals := [
        part
        for side in polynomials
        for part in side.atoms(sp.Pow)
        if part.exp.is_Rational and not part.exp.is_Integer
    ]:
        base, degree, t = radicals[0].base, radicals[0].exp.q, sp.Dummy(real=True)
        same = {part: t**part.exp.p for part in radicals if (part.base, part.exp.q) == (base, degree)}
        polynomials = [
            sp.numer(sp.together(side.xreplace(same))) for side in [*polynomials, t**degree - base]
        ]
        extra.append(t)
    forms = [side.as_poly(*extra, *unknowns) for side in polynomials]
    is_rational = all(form is not None and form.domain in (sp.ZZ, sp.QQ) for form in forms)
    return (polynomials, extra) if is_rational else None
