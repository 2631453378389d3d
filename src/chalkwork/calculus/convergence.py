"""Where a Taylor series converges, for the kinds of function for which that is known."""

from typing import Any

import sympy as sp

_ENTIRE = (sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf)


def _is_entire(f: Any, x: Any) -> bool:
    if f == x or not f.has(x):
        return True
    if f.is_Pow:
        whole = f.exp.is_Integer and f.exp > 0
        return (
            _is_entire(f.base, x) if whole else bool(f.base.is_number and f.base > 0) and _is_entire(f.exp, x)
        )
    return isinstance(f, _ENTIRE) and all(_is_entire(part, x) for part in f.args)


def interval_of_convergence(f: Any, x: Any, a: Any) -> Any:
    """None if it is not known."""
    if f.free_symbols - {x} or not a.is_number or f.has(sp.Piecewise):
        return None
    rest = sp.Add(*(term for term in sp.Add.make_args(f) if not _is_entire(term, x)))
    if rest == 0:
        return sp.Interval(-sp.oo, sp.oo)
    if rest.is_rational_function(x):
        return _up_to_a_pole(sp.denom(sp.cancel(rest)), x, a)
    # A constant, or a power of x − a, in front changes nothing.
    h = sp.Dummy(real=True)
    factors = [part for part in sp.Mul.make_args(rest.xreplace({x: a + h})) if part.has(h)]
    factors = [
        part for part in factors if not (part.as_base_exp()[0] == h and part.as_base_exp()[1].is_Integer)
    ]
    if len(factors) != 1 or not factors[0].args:
        return None
    (outer,) = factors
    constant, varying = sp.expand(outer.args[0]).as_independent(h, as_Add=True)
    scale, power = varying.as_coeff_exponent(h)
    if scale.has(h) or not (power.is_Integer and power > 0):
        return None
    # It is a standard series in w = ratio·hⁿ. Does that converge at w = −1, and at w = 1?
    if isinstance(outer, sp.atan | sp.asin | sp.acos | sp.asinh | sp.atanh) and constant == 0:
        ratio, ends = scale, dict.fromkeys((-1, 1), not isinstance(outer, sp.atanh))
    elif isinstance(outer, sp.log) and constant != 0:
        ratio, ends = scale / constant, {-1: False, 1: True}
    elif outer.is_Pow and outer.exp.is_number and constant != 0:
        ratio, ends = scale / constant, {-1: outer.exp > 0, 1: outer.exp > -1}
    else:
        return None
    radius, sign = abs(ratio) ** (-1 / power), int(sp.sign(ratio))
    return sp.Interval(a - radius, a + radius, not ends[sign * (-1) ** int(power)], not ends[sign])


def _up_to_a_pole(bottom: Any, x: Any, a: Any) -> Any:
    """The nearest pole may be complex. At that distance the terms do not tend to 0, so both ends are out."""
    if not bottom.has(x):
        return sp.Interval(-sp.oo, sp.oo)
    polynomial = sp.Poly(bottom, x).sqf_part()
    poles = sp.roots(polynomial, cubics=False, quartics=False)
    if len(poles) < polynomial.degree():
        poles = polynomial.nroots(20)
    radius = min((abs(sp.expand_complex(pole - a)) for pole in poles), key=sp.N)
    return sp.Interval.open(a - radius, a + radius)
