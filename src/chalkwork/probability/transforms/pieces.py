"""A map of one variable, cut into pieces on which it is monotone, and the inverse of each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from chalkwork.errors import InputError
from chalkwork.io.exact import as_fraction
from chalkwork.language import _

LEVELS = np.array([1e-9, 1e-4, 0.02, 0.2, 0.5, 0.8, 0.98, 1 - 1e-4, 1 - 1e-9])
DIGITS = 50


class Unsolved(Exception):
    """SymPy found nothing that can be used."""


class Branch(NamedTuple):
    """On low < x < high the map runs over least < y < most. With no inverse it is constant."""

    low: Any
    high: Any
    least: Any
    most: Any
    inverse: Any = None
    sign: int = 0  # of its slope


def exact_support(distribution: Any) -> tuple[Any, ...]:
    return tuple(
        sp.Rational(as_fraction(float(end), "support")) if np.isfinite(end) else sp.oo * int(np.sign(end))
        for end in distribution.support
    )


def real(expression: Any, at: dict[Any, Any]) -> Any:
    """Its value to many digits, or None if that is no real number."""
    value = sp.N(expression.xreplace({x: sp.N(number, DIGITS) for x, number in at.items()}), DIGITS)
    return value if value.is_Number and value.is_finite else None


def in_order(numbers: Sequence[Any]) -> list[Any]:
    """Without repeats, however differently they are written."""
    by_value = {sp.N(number, 30): number for number in numbers}
    return [by_value[value] for value in sorted(by_value)]


def inside(low: Any, high: Any, unit: Any = 1) -> list[Any]:
    """Three points of an interval, none of them likely to be special."""
    shares = [sp.Rational(n, 101) for n in (47, 13, 89)]
    if low.is_finite and high.is_finite:
        return [low + (high - low) * share for share in shares]
    if low.is_finite or high.is_finite:
        return [low + 3 * unit * share if low.is_finite else high - 3 * unit * share for share in shares]
    return [unit * (6 * share - 3) for share in shares]


def signed(low: Any, high: Any) -> Any:
    """A stand-in for a variable on this interval, which lets SymPy simplify."""
    return (
        sp.Dummy(positive=True) if low >= 0 else sp.Dummy(negative=True) if high <= 0 else sp.Dummy(real=True)
    )


def hinges(formula: Any) -> list[Any]:
    """The expressions at whose zeros the formula may bend, jump or cease to be real."""
    found = [part.args[0] for part in formula.atoms(sp.Abs, sp.sign, sp.log)]
    found += [sp.cos(part.args[0]) for part in formula.atoms(sp.tan, sp.sec)]
    found += [sp.sin(part.args[0]) for part in formula.atoms(sp.cot, sp.csc)]
    found += [power.base for power in formula.atoms(sp.Pow) if not (power.exp.is_Integer and power.exp > 0)]
    found += [a - b for part in formula.atoms(sp.Max, sp.Min) for a, b in combinations(part.args, 2)]
    return found + [relation.lhs - relation.rhs for relation in formula.atoms(sp.Rel)]


def _zeros(expressions: Sequence[Any], x: Any, low: Any, high: Any) -> list[Any]:
    """Those that SymPy can list. One that it misses shows up in the checks."""
    found = []
    for expression in expressions:
        with suppress(NotImplementedError, TypeError, ValueError):
            roots = (
                sp.solveset(expression, x, sp.Interval.open(low, high)) if expression.has(x) else sp.EmptySet
            )
            found += [root for part in roots.atoms(sp.FiniteSet) for root in part if root.is_number]
    return in_order([root for root in found if root.is_real and low < root < high])


def corners(formula: Any, x: Any, low: Any, high: Any) -> list[Any]:
    return _zeros(hinges(formula), x, low, high)


def smoothed(formula: Any, at: dict[Any, Any]) -> Any:
    """The plain formula that holds around a point, with every choice made as it is there."""

    def chosen(part: Any) -> Any:
        if isinstance(part, sp.Piecewise):
            return next(value for value, when in part.args if when.subs(at))
        if isinstance(part, sp.Max | sp.Min):
            return (max if isinstance(part, sp.Max) else min)(part.args, key=lambda one: real(one, at))
        return sp.sign(real(part.args[0], at)) * (part.args[0] if isinstance(part, sp.Abs) else 1)

    while outer := formula.atoms(sp.Piecewise):  # First, since a branch not taken may have no value.
        formula = formula.xreplace({part: chosen(part) for part in outer})
    return formula.replace(lambda part: isinstance(part, sp.Max | sp.Min | sp.Abs | sp.sign), chosen)


def undefined(**where: Any) -> InputError:
    place = ", ".join(f"{name} = {float(value):.4g}" for name, value in where.items())
    return InputError(
        _("formula has no real value around {place}, which the distribution can reach.", place=place)
    )


def branches(formula: Any, x: Any, y: Any, low: Any, high: Any, unit: Any) -> list[Branch]:
    """``unit`` is about the spread of x."""
    if formula.has(sp.floor, sp.ceiling, sp.Mod):
        raise Unsolved
    found = []
    for left, right in pairwise([low, *corners(formula, x, low, high), high]):
        at = {x: inside(left, right, unit)[0]}
        if real(formula, at) is None:
            raise undefined(**{x.name: at[x]})
        plain = smoothed(formula, at)
        if not (slope := sp.simplify(plain.diff(x))):
            level = sp.simplify(plain.subs(at))
            found.append(Branch(left, right, level, level))
            continue
        for start, end in pairwise([left, *_zeros([slope, *hinges(slope)], x, left, right), right]):
            found.append(_branch(plain, x, y, start, end, inside(start, end, unit)))
    return found


def _branch(formula: Any, x: Any, y: Any, low: Any, high: Any, points: list[Any]) -> Branch:
    ends = [sp.limit(formula, x, low, "+"), sp.limit(formula, x, high, "-")]
    sign = int(sp.sign(real(formula.diff(x), {x: points[0]})))
    least, most = ends[::sign]
    values = [real(formula, {x: point}) for point in points]
    for inverse in _inverses(formula, x, y, least, most, points[0]):
        back = [real(inverse, {y: value}) for value in values]
        if not inverse.has(sp.I) and all(
            b is not None and abs(b - p) < 1e-15 * abs(points[1] - points[2])
            for b, p in zip(back, points, strict=True)
        ):
            return Branch(low, high, least, most, inverse, sign)
    raise Unsolved


def _roots(formula: Any, value: Any, x: Any) -> list[Any]:
    """A lone tangent or cotangent is undone here, where SymPy would use complex logarithms."""
    if len(calls := [call for call in formula.atoms(sp.Function) if call.has(x)]) == 1 and isinstance(
        calls[0], sp.tan | sp.cot
    ):
        (call,), inner = calls, sp.Dummy()
        levels = sp.solve(formula.subs(call, inner) - value, inner, check=False)
        angles = [
            sp.atan(v) if isinstance(call, sp.tan) else sp.pi / 2 - sp.atan(v) for v in levels if not v.has(x)
        ]
        return [root for angle in angles for root in sp.solve(call.args[0] - angle, x, check=False)]
    return sp.solve(formula - value, x, check=False)


def _inverses(formula: Any, x: Any, y: Any, least: Any, most: Any, point: Any) -> Iterator[Any]:
    """Candidates. Measuring y from an end of its range brings out real roots, such as −∛(−y)."""
    unknown, gap, value = sp.Dummy(), sp.Dummy(positive=True), real(formula, {x: point})
    frames = [
        (sp.Dummy(real=True), 0, 1),
        *((gap, end, way) for end, way in ((least, 1), (most, -1)) if end.is_finite),
    ]
    for t, origin, way in frames:
        for root in _roots(formula.subs(x, unknown), origin + way * t, unknown):
            if t is gap and (root.has(sp.I) or any(p.base.is_negative for p in root.atoms(sp.Pow))):
                root = sp.expand(sp.expand_complex(root))
            yield (root := root.subs(t, way * (y - origin)))
            if (
                formula.has(sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)
                and (back := real(root, {y: value})) is not None
            ):
                period = sp.periodicity(formula, x) or sp.S.One
                yield root + period * sp.Integer(round(sp.N((point - back) / period)))
