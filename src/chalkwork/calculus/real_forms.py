"""SymPy's antiderivative may hold on one stretch alone. Make it hold wherever f has values, or reject it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import sympy as sp

from chalkwork.calculus.breaks import JOINED, troubles
from chalkwork.calculus.claims import Antiderivative, agree
from chalkwork.calculus.values import Point, trial_points, value_at
from chalkwork.symbolic.domains import unfenced


def real_antiderivative(f: Any, x: Any, result: Any, points: Sequence[Point] | None) -> Antiderivative | None:
    """A form of ``result`` that holds at the ``points``, or else wherever f has values."""
    # SymPy writes ln x where a real function needs ln|x|, and fences in a result that needs no fence.
    result = unfenced(result.replace(lambda part: part.is_Piecewise, _real_pieces))
    if points is None and result.has(sp.Piecewise) and _joins_for_ever(f, x):
        return None  # SymPy finds the joins of one period only.
    domain = [point for point in points or trial_points([f, x]) if value_at(f, point, 30) is not None]
    inside = {log.args[0] for log in f.atoms(sp.log)}

    def needs_bars(part: Any) -> bool:
        if not isinstance(part, sp.log) or not part.has(x) or (u := part.args[0]) in inside:
            return False
        if points is None:
            return not _is_never_negative(u, x)
        return any((value_at(u, point, 30) or 0) < 0 for point in domain)

    real = result.replace(needs_bars, lambda part: sp.log(abs(part.args[0])))
    breaks = [] if points else _breaks(f, x)
    edges = [breaks[0] - 1, *breaks, breaks[-1] + 1] if breaks else []
    stretches = [{x: sp.Rational(sp.N(a + (b - a) * 373 / 1009, 30))} for a, b in pairwise(edges)]
    # A result that took x to be right of the middle carries over to the left if f is odd about it.
    middle = (breaks[0] + breaks[-1]) / 2 if breaks else 0
    for form in real, real.xreplace({x: middle + abs(x - middle)}):
        claim = Antiderivative(f, x, [form], points=points)
        if claim.holds() and all(agree([f, sp.Derivative(form, x)], [at]) is not False for at in stretches):
            return claim
    return None


def _real_pieces(pieces: Any) -> Any:
    return sp.Piecewise(*([pair for pair in pieces.args if not pair.expr.has(sp.I)] or pieces.args))


def _joins_for_ever(f: Any, x: Any) -> bool:
    joins = sp.Tuple(*(part.rewrite(sp.Piecewise) for part in f.atoms(*JOINED))).atoms(sp.Rel)
    return any(wave.has(x) for join in joins for wave in join.atoms(sp.sin, sp.cos, sp.tan, sp.cot))


def _breaks(f: Any, x: Any) -> list[Any]:
    """Where a polynomial under one of f's roots or bars is 0. A formula may change its sign there."""
    if f.free_symbols != {x} or f.is_rational_function(x):
        return []
    forms = filter(None, (item.as_poly(x) for item in troubles(f)))
    return sorted({root for form in forms if form.domain in (sp.ZZ, sp.QQ) for root in form.real_roots()})


def _is_never_negative(u: Any, x: Any) -> bool:
    """By proof: no trial point near the origin would show that cos(x/4) is ever negative."""
    if (form := u.as_poly(x)) is not None and form.degree() == 2:
        return bool(form.LC().is_positive and form.discriminant().is_nonpositive)
    roots = (part for part in u.atoms(sp.Pow) if part.exp.is_Rational and not part.exp.q % 2)
    ranges = {root: sp.Dummy(nonnegative=True) for root in roots}
    values = u.xreplace(ranges | dict.fromkeys(u.atoms(sp.sin, sp.cos), sp.AccumBounds(-1, 1)))
    return bool(getattr(values, "min", values).is_nonnegative)
