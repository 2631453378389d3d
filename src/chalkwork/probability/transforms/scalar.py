"""The density of one new variable, as a formula for each stretch of its range."""

from collections.abc import Iterator
from itertools import chain, combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from chalkwork.probability.transforms.pieces import (
    Branch,
    Unsolved,
    branches,
    hinges,
    in_order,
    inside,
    real,
    signed,
    smoothed,
)
from chalkwork.probability.transforms.sources import Source
from chalkwork.symbolic.deadline import attempt


class Stretch(NamedTuple):
    low: Any
    high: Any
    density: Any
    terms: list[Any]  # the branches that reach it, or the integrals that give it


def tidied(formula: Any, y: Any, low: Any, high: Any) -> Any:
    way = -1 if high <= 0 else 1  # SymPy would take complex roots out of a negative symbol.
    stand_in = signed(*sorted([way * low, way * high]))
    simpler = attempt(lambda: sp.simplify(formula.subs(y, way * stand_in)).subs(stand_in, way * y), 1)
    return formula if simpler is None else simpler


def fused(stretches: list[Stretch]) -> list[Stretch]:
    """Neighbours with the same formula are one."""
    kept = stretches[:1]
    for stretch in stretches[1:]:
        if (kept[-1].high, kept[-1].density) == (stretch.low, stretch.density):
            stretch = stretch._replace(low=kept.pop().low)
        kept.append(stretch)
    return kept


def joined(stretches: list[Stretch], y: Any) -> Any:
    """One formula for every y. Where two stretches meet, the point goes with the first."""
    stretches = fused(stretches)
    starts = {stretch.low for stretch in stretches}
    cases = [
        (one.density, (y > one.low) & (y <= one.high if one.high in starts else y < one.high))
        for one in stretches
    ]
    return sp.Piecewise(*cases, (0, True))


def of_one(source: Source, formula: Any, y: Any) -> tuple[list[Branch], list[Stretch]]:
    """Each monotone piece adds f(h(y))·|h′(y)| over its range, where h is its inverse."""
    (x,), ((low, high),) = source.symbols, source.supports
    unit = sp.Rational(f"{np.ptp(np.quantile(source.points, [0.25, 0.75])):.2g}")
    pieces = branches(formula, x, y, low, high, unit)
    stretches = []
    for start, end in pairwise(in_order([end for piece in pieces for end in (piece.least, piece.most)])):
        middle = sp.N(inside(start, end)[0], 30)
        if reaching := [piece for piece in pieces if piece.least < middle < piece.most]:
            terms = (source.density.subs(x, one.inverse) * one.sign * one.inverse.diff(y) for one in reaching)
            density = sp.Add(*(tidied(term, y, start, end) for term in terms))  # Merged, they might overflow.
            stretches.append(Stretch(start, end, density, reaching))
    return pieces, stretches


def source_cdf(source: Source) -> Any:
    """In closed form, if SymPy finds one that agrees with the numbers."""
    (x,), ((low, high),) = source.symbols, source.supports
    t = signed(low, high)
    primitive = sp.integrate(source.density.subs(x, t), t)
    cdf = sp.simplify(primitive - sp.limit(primitive, t, low, "+")).subs(t, x)
    if cdf.has(sp.Integral, sp.hyper, sp.meijerg, sp.Piecewise) or source.cdf is None:
        return None
    points = np.quantile(source.points, [0.1, 0.5, 0.9]).tolist()
    return cdf if all(abs(real(cdf, {x: at}) - float(source.cdf(at))) < 1e-6 for at in points) else None


def below(source: Source, pieces: list[Branch], at: Any, cdf: Any) -> Any:
    """P(Y ≤ y) for y around ``at``, from the source's ``cdf``."""
    ends = dict(zip(source.supports[0], (sp.S.Zero, sp.S.One), strict=True))
    total = sp.S.Zero
    for one in (piece for piece in pieces if piece.least < at):
        span = [one.low, one.high]
        if at < one.most:
            span[one.sign > 0] = one.inverse
        start, end = (ends[x] if x in ends else cdf(x) for x in span)
        total += end - start
    return total


def joined_cdf(source: Source, pieces: list[Branch], y: Any, cdf: Any) -> Any:
    cuts = in_order([-sp.oo, *(end for piece in pieces for end in (piece.least, piece.most)), sp.oo])
    cases = [
        (tidied(below(source, pieces, inside(low, high)[0], cdf), y, low, high), y < high)
        for low, high in pairwise(cuts)
    ]
    return sp.Piecewise(*cases)


class _Swap(NamedTuple):
    """The old variable x, as ``inverse`` of the new one and of t, whose integral breaks at ``limits``."""

    x: Any
    t: Any
    inverse: Any
    limits: set[Any]
    crossings: list[Any]  # zero where the limits change their order


def _swaps(source: Source, formula: Any, y: Any) -> Iterator[_Swap]:
    """A maximum, minimum or absolute value has parts, which each count where they are the one chosen."""
    parts = formula.args if isinstance(formula, sp.Max | sp.Min) else [formula]
    parts = [formula.args[0], -formula.args[0]] if isinstance(formula, sp.Abs) else parts
    ranges = dict(zip(source.symbols, source.supports, strict=True))
    for part in parts:
        x, t = source.symbols[:: 1 if part.has(source.symbols[0]) else -1]
        for h in sp.solve(part - y, x, check=False):
            edges = [*(h - end for end in ranges[x] if end.is_finite), *hinges(h), h.diff(y)]
            edges += [other.subs(x, h) - y for other in parts if other != part]
            limits = {*ranges[t], *(root for edge in edges for root in sp.solve(edge, t, check=False))}
            limits -= {sp.zoo, sp.nan}
            finite = [limit for limit in limits if not limit.is_infinite]
            crossings = [*(a - b for a, b in combinations(finite, 2)), *chain(*map(hinges, finite))]
            yield _Swap(x, t, h, limits, crossings + [edge for edge in edges if not edge.has(t)])


def _integrals(source: Source, formula: Any, swap: _Swap, y: Any, at: Any) -> Iterator[Any]:
    """Those that make up the density around y = ``at``."""
    x, t, h = swap[:3]
    x_range, t_range = (source.supports[source.symbols.index(one)] for one in (x, t))
    placed = {limit if limit.is_infinite else real(limit, {y: at}): limit for limit in swap.limits}
    order = sorted(value for value in placed if value is not None and t_range[0] <= value <= t_range[1])
    for start, end in pairwise(order):
        point = {y: at, t: inside(start, end)[0]}
        if (back := real(h, point)) is None or not x_range[0] < back < x_range[1]:
            continue
        if abs(real(formula, {x: back, t: point[t]}) - at) < 1e-20 * abs(at):
            slope = h.diff(y) * sp.sign(real(h.diff(y), point))
            yield sp.Integral(sp.powsimp(source.density.subs(x, h) * slope), (t, placed[start], placed[end]))


def of_two(source: Source, formula: Any, y: Any) -> list[Stretch]:
    """Swap one variable for y, and integrate the other out between limits that depend on y."""
    swaps = list(_swaps(source, formula, y))
    crossings = {y, *chain(*(swap.crossings for swap in swaps))}
    cuts = [root for one in crossings for root in sp.solve(one, y) if root.is_number and root.is_real]
    stretches: list[Stretch] = []
    for low, high in pairwise(in_order([-sp.oo, *cuts, sp.oo])):
        at = inside(low, high)[0]
        if integrals := [one for swap in swaps for one in _integrals(source, formula, swap, y, at)]:
            density = tidied(smoothed(_integrated(integrals, y, low, high), {y: at}), y, low, high)
            last = stretches[-1] if stretches else None
            if last and (last.high, last.terms) == (low, integrals) and not sp.expand(last.density - density):
                low = stretches.pop().low
            stretches.append(Stretch(low, high, density, integrals))
    return stretches


def _integrated(integrals: list[Any], y: Any, low: Any, high: Any) -> Any:
    stand_in = signed(low, high)
    done = sp.Add(*(_integral(one.subs(y, stand_in)) for one in integrals))
    if done.has(sp.Integral):
        raise Unsolved
    return done.subs(stand_in, y)


def _integral(integral: Any) -> Any:
    """The Gaussian and gamma integrals are done here: SymPy takes seconds, or needs signs that it lacks."""
    t, *ends = integral.limits[0]
    factors = sp.Mul.make_args(sp.powsimp(sp.factor_terms(integral.function)))
    exponent = sp.Add(*(one.exp for one in factors if isinstance(one, sp.exp))).as_poly(t)
    rest = sp.factor(sp.Mul(*(one for one in factors if not isinstance(one, sp.exp))))
    factor, power = rest.as_coeff_exponent(t)
    degree = exponent.degree() if exponent is not None and not factor.has(t) else 0
    if ends == [-sp.oo, sp.oo] and (degree, power) == (2, 0):
        a, b, c = exponent.all_coeffs()
        return factor * sp.sqrt(-sp.pi / a) * sp.exp(sp.factor(c - b**2 / (4 * a)))
    if ends == [0, sp.oo] and degree == 1:
        a, b = exponent.all_coeffs()
        return factor * sp.exp(b) * sp.gamma(power + 1) / sp.factor(-a) ** (power + 1)
    return sp.integrate(sp.simplify(integral.function), (t, *ends))
