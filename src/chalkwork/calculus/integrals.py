"""Indefinite, definite and improper integrals."""

from dataclasses import dataclass
from itertools import pairwise
from time import thread_time
from typing import Any

import sympy as sp

from chalkwork.calculus.antiderivatives import Primitive, antiderivative, is_not_elementary
from chalkwork.calculus.approach import Approach, Side, one_side
from chalkwork.calculus.breaks import resolved, troubles
from chalkwork.calculus.inputs import in_time, need_numbers, one_variable, place, written
from chalkwork.calculus.integral_steps import Piece, definite_working, indefinite_working
from chalkwork.calculus.quadrature import cuts, quadrature
from chalkwork.calculus.values import shorter, value_at
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.domains import unfenced
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued

_SECONDS = 7.0  # for exact methods, which leaves time for quadrature


@dataclass(frozen=True, eq=False)
class Integral(Valued, Pictured):
    """``expression`` is an antiderivative, if one was found, and ``value`` the definite integral.

    ``status`` is "exact", "numeric", "divergent", "not elementary" or "unsolved". A divergent integral's
    value is ±∞, or None if it is neither.
    """

    expression: Any
    status: str
    error: float | None  # quadrature's estimate
    singularities: list[Any]  # inside the interval


@in_time
def integral(f: Any, low: Any = None, high: Any = None, variable: Any = None) -> Integral:
    """With no ``low`` and ``high``, the antiderivative."""
    function, x = one_variable(f, variable)
    if (low is None) != (high is None):
        raise InputError(_("Give both low and high, or neither."))
    if low is None:
        return _indefinite(function, x)
    a, b = place(low, x, "low", infinite=True), place(high, x, "high", infinite=True)
    has_letters = bool(sp.Tuple(function, a, b).free_symbols - {x})
    if has_letters and (a.is_infinite or b.is_infinite or any(t.has(x) for t in troubles(function))):
        need_numbers([function, a, b], [x])  # Whether it converges would depend on them.
    sign = -1 if not has_letters and b < a else 1
    if has_letters:
        pieces, sure = [_with_letters(unfenced(function), x, a, b)], True
    else:
        pieces, sure = _pieces(function, x, *(a, b)[::sign]) if a != b else ([], True)
    status, value = _total(pieces, sure)
    value = value if value is None else sign * value
    results = {piece.primitive.result if piece.primitive else None for piece in pieces}
    singularities = [
        p.high for p in pieces if p.high not in (a, b) and value_at(function, {x: p.high}) is None
    ]
    return Integral(
        value,
        results.pop() if len(results) == 1 else None,
        status,
        sum(piece.error for piece in pieces) if status == "numeric" else None,
        singularities,
        _working=lambda: definite_working(function, x, (a, b), pieces, singularities, status, value),
        _picture=later("calculus.pictures.area_picture", function, x, a, b),
    )


def _indefinite(function: Any, x: Any) -> Integral:
    primitive = antiderivative(plain := unfenced(function), x)
    status = "exact" if primitive else "not elementary" if is_not_elementary(plain, x) else "unsolved"
    curves = [("f", function), *([("F", primitive.result)] if primitive else [])]
    return Integral(
        None,
        primitive.result if primitive else None,
        status,
        None,
        [],
        _working=lambda: indefinite_working(function, x, primitive, status),
        _picture=later("calculus.pictures.curves_picture", x, curves, []),
    )


def _with_letters(function: Any, x: Any, a: Any, b: Any) -> Piece:
    primitive = antiderivative(function, x)
    if not primitive or any(item.has(x) for item in troubles(primitive.result)):
        return Piece(function, a, b, "unsolved")
    ends = [
        Side(Approach(x, end, 0), primitive.result, "exact", primitive.result.subs(x, end)) for end in (a, b)
    ]
    return Piece(function, a, b, "exact", ends[1].value - ends[0].value, primitive, ends)


def _inside(x: Any, low: Any, high: Any) -> list[dict[Any, Any]]:
    shares = [sp.Rational(n, 1009) for n in (373, 811, 97, 587, 967, 233)]
    if low.is_finite and high.is_finite:
        return [{x: low + (high - low) * share} for share in shares]
    if low.is_finite or high.is_finite:
        return [{x: low + s / (1 - s) if low.is_finite else high - s / (1 - s)} for s in shares]
    return [{x: 6 * share - 3} for share in shares]


def _pieces(function: Any, x: Any, a: Any, b: Any) -> tuple[list[Piece], bool]:
    inner, sure = cuts(function, x, a, b)
    finish, pieces = thread_time() + _SECONDS, list[Piece]()
    failed: set[Any] = set()
    for low, high in pairwise([a, *inner, b]):
        points = _inside(x, low, high)
        if any(value_at(function, point, 30) is None for point in points):
            raise InputError(
                _(
                    "f has no real values between {low} and {high}: choose limits within its domain.",
                    low=written(low),
                    high=written(high),
                )
            )
        # Unless every cut is known, a piece may have joins that its few points do not show.
        formula = resolved(function, points, 50) if sure else unfenced(function)
        primitive = None
        if formula not in failed and (seconds := min(finish - thread_time(), 5)) > 0:
            primitive = antiderivative(formula, x, points, seconds)
        failed |= set() if primitive else {formula}
        found = _by_antiderivative(formula, x, low, high, primitive, sure) if primitive else None
        pieces += found or [_without_antiderivative(formula, x, low, high, finish)]
        if pieces[-1].status == "unsolved" or (pieces[-1].status == "divergent" and not sure):
            return pieces, False
    return pieces, True


def _by_antiderivative(
    f: Any, x: Any, low: Any, high: Any, primitive: Primitive, sure: bool
) -> list[Piece] | None:
    # The fundamental theorem needs a continuous antiderivative, and one with tan(x/2) in it may jump.
    inner, all_found = cuts(primitive.result, x, low, high)
    pieces = []
    for a, b in pairwise([low, *inner, high]):
        ends = [one_side(primitive.result, Approach(x, end, side), 1.5) for end, side in ((a, 1), (b, -1))]
        if any(end.kind not in ("exact", "oscillating") for end in ends):
            return None
        if any(end.value is None or end.value.is_infinite for end in ends):
            value = None if any(end.value is None for end in ends) else ends[1].value - ends[0].value
            pieces.append(Piece(f, a, b, "divergent", None if value is sp.nan else value, primitive, ends))
        else:
            pieces.append(Piece(f, a, b, "exact", shorter(ends[1].value - ends[0].value), primitive, ends))
    is_finite = all(piece.status == "exact" for piece in pieces)
    if (sure and all_found) or not is_finite:
        return pieces
    return pieces if _confirms(quadrature(f, x, low, high), sum(piece.value for piece in pieces)) else None


def _is_tidy(value: Any) -> bool:
    return not value.has(sp.Integral, sp.I, sp.RootSum, sp.hyper, sp.meijerg) and sp.count_ops(value) <= 40


def _confirms(estimate: tuple[float, float] | None, value: Any) -> bool:
    if estimate is None or not sp.N(value).is_real:
        return False
    return bool(abs(sp.N(value) - estimate[0]) <= 10 * estimate[1] + 1e-9 * abs(estimate[0]))


def _without_antiderivative(f: Any, x: Any, low: Any, high: Any, finish: float) -> Piece:
    """Quadrature gives even a divergent integral a number, so improper ends are first tested."""
    converges = True
    for end, side in (low, 1), (high, -1):
        if end.is_finite and value_at(f, {x: end}) is not None and not f.has(sp.Piecewise):
            continue
        approach, distance = Approach(x, end, side), -side * x if end.is_infinite else side * (x - end)
        # Against 1/distance, which diverges, and a power of it that just converges.
        power = sp.Rational(17, 16) if end.is_infinite else sp.Rational(15, 16)
        if approach.bears_out(f * distance**power, sp.S.Zero):
            continue
        found = one_side(f * distance, approach, 1.5)
        if found.value is not None and not found.value.is_zero:
            other = (high, -1) if side == 1 else (low, 1)
            is_alone = other[0].is_finite and value_at(f, {x: other[0]}) is not None
            value = sp.oo * sp.sign(found.value) if is_alone else None
            return Piece(f, low, high, "divergent", value, None, [found])
        converges = False
    estimate = quadrature(f, x, low, high) if converges else None
    if estimate is None:
        return Piece(f, low, high, "unsolved")
    seconds = min(finish - thread_time(), 2)
    value = attempt(lambda: sp.integrate(f, (x, low, high)), seconds) if seconds > 0 else None
    if value is not None and _is_tidy(value) and _confirms(estimate, value):
        return Piece(f, low, high, "exact", value, estimate=estimate[0])
    return Piece(f, low, high, "numeric", sp.Float(estimate[0]), error=estimate[1], estimate=estimate[0])


def _total(pieces: list[Piece], whole: bool) -> tuple[str, Any]:
    """``whole`` says that the pieces cover the interval."""
    statuses = {piece.status for piece in pieces}
    if "divergent" in statuses:
        values = {piece.value for piece in pieces if piece.status == "divergent"}
        return "divergent", values.pop() if len(values) == 1 and whole else None
    if "unsolved" in statuses:
        return "unsolved", None
    value = sp.Add(*(piece.value for piece in pieces))
    if "numeric" in statuses or value.has(sp.Float):
        return "numeric", sp.N(value)
    return "exact", shorter(value)
