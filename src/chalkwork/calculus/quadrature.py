"""The points at which an integral must be cut, and its value by quadrature."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.calculus.breaks import STEPS, real_roots_written_out, troubles
from chalkwork.calculus.equations import real_solutions
from chalkwork.calculus.values import value_at
from chalkwork.errors import LimitError
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.numeric import as_function

MOST_CUTS = 100


def cuts(f: Any, x: Any, low: Any, high: Any) -> tuple[list[Any], bool]:
    """The points strictly between at which f may not be smooth, and whether those are surely all."""
    found, sure = set(), True
    for item in (item for item in troubles(f) if item.has(x)):
        zeros, complete = _zeros(item, x, low, high)
        found |= {zero for zero in zeros if low < zero < high}
        sure &= complete
    if len(found) > MOST_CUTS:
        raise LimitError(
            _("f breaks at over {most} points, the limit: shorten the interval.", most=MOST_CUTS)
        )
    return sorted(found, key=sp.N), sure


def _zeros(item: Any, x: Any, low: Any, high: Any) -> tuple[list[Any], bool]:
    if item.is_positive or item.is_negative:
        return [], True
    if (polynomial := item.as_poly(x)) is not None and polynomial.domain in (sp.ZZ, sp.QQ):
        return polynomial.real_roots(), True
    if item.has(sp.sin, sp.cos, sp.tan):
        # On an endless range, the first few of a periodic formula's zeros may be enough to show divergence.
        start = low if low.is_finite else min(high, sp.S.Zero) - 10
        stop = high if high.is_finite else max(low, sp.S.Zero) + 10
        zeros = attempt(lambda: sp.solveset(item, x, sp.Interval(start, stop)), 2)
        if zeros == sp.EmptySet:
            return [], (start, stop) == (low, high) or attempt(
                lambda: sp.solveset(item, x, sp.Reals), 1
            ) == zeros
        if isinstance(zeros, sp.FiniteSet):
            return list(zeros), (start, stop) == (low, high)
    found = real_solutions([real_roots_written_out(item)], [x], 2)
    values = [point[x] for point in found.points]
    return values, found.complete and not sp.Tuple(*values).has(sp.Float)


def quadrature(f: Any, x: Any, low: Any, high: Any) -> tuple[float, float] | None:
    """The value and an estimate of its error, or None if the estimate is poor."""
    from scipy.integrate import quad

    if f.has(*STEPS, sp.Piecewise, sp.Mod):  # A jump that was not cut at can fool the estimate of the error.
        return None

    function, a, b = as_function(real_roots_written_out(f), [x]), float(low), float(high)
    if (math.isfinite(a), math.isfinite(b)) != (low.is_finite, high.is_finite):  # beyond float64
        return None
    # An adaptive rule can step over a narrow peak, so cut ever more finely towards any likely place.
    centres = {0.0, *(end for end in (a, b) if math.isfinite(end))}
    for part in f.atoms(sp.Add, sp.Pow):
        if (polynomial := part.as_poly(x)) is not None and 1 <= polynomial.degree() <= 4:
            roots = np.roots(np.array(polynomial.all_coeffs(), dtype=float))
            centres |= {float(f"{root:.12g}") for root in roots.real}
    ladder = 10.0 ** np.arange(-6, 10)
    marks = {centre + step for centre in sorted(centres)[:12] for step in (0, *ladder, *-ladder)}
    edges = [a, *sorted(mark for mark in marks if a < mark < b), b]

    def integrand(at: float) -> float:
        if math.isfinite(value := float(function(at))):
            return value
        precise = value_at(f, {x: sp.Rational(at)}, 80)  # Doubles make 0/0 and ∞/∞ of ordinary values.
        return math.nan if precise is None else float(precise)

    pieces = [
        quad(integrand, *ends, epsabs=0, epsrel=1e-11, limit=200, full_output=1)[:2]
        for ends in pairwise(edges)
    ]
    values, errors = np.array(pieces).T
    size = np.abs(values).sum()
    if not (np.isfinite(size) and errors.sum() <= 1e-7 * size):
        return None
    error = float(errors.sum() + 1e-15 * size)
    return (math.fsum(values) if abs(math.fsum(values)) > error else 0.0), error
