"""A formula as a real function: its values.

SymPy's own substitution passes through complex numbers and infinity, so that 1/ln(x) is 0 at 0. Here every
part must be real and finite, and an odd root of a negative number is the real one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import Any

import sympy as sp
from mpmath import libmp, mp

from chalkwork.errors import InputError
from chalkwork.symbolic import vocabulary

Point = Mapping[Any, Any]

_MOST_BITS = 6644  # 1e2000
_TAME = (sp.Add, sp.Mul, sp.log, sp.Abs, sp.sign, sp.atan, sp.Max, sp.Min)
_ROUNDED = {sp.Add: libmp.mpf_add, sp.Mul: libmp.mpf_mul, sp.Abs: libmp.mpf_abs}
_ROUNDED |= {getattr(sp, name): getattr(libmp, f"mpf_{name}") for name in ("exp", "log", "sin", "cos", "tan")}
_TRIALS = tuple(map(sp.Rational, ("0.37", "-0.23", "1.71", "-1.33", "2.93", "-2.61", "0.81", "-0.69")))


def value_at(expression: Any, point: Point, digits: int | None = None) -> Any:
    """Exact, or worked in floats of so many digits. None if it has no real value, and NaN on overflow."""
    try:
        if not digits:
            return _exact(expression, point)
        value = _rounded(expression, point, bits := libmp.dps_to_prec(digits))
        return _as_sympy(value, bits) if isinstance(value, tuple) else value
    except OverflowError:
        return sp.nan
    except InputError:
        raise
    except (ArithmeticError, ValueError, TypeError, AttributeError):
        return None


def _piece(node: Any, of: Callable[[Any], Any]) -> Any:
    """The piece that applies, or None if that turns on a letter."""
    for piece, condition in node.args:
        if (holds := of(condition)) != sp.false:
            return piece if holds == sp.true else None
    raise ArithmeticError


def _exact(expression: Any, point: Point) -> Any:
    @cache  # A derivative has the same parts many times over.
    def of(node: Any) -> Any:
        if not node.args or isinstance(node, sp.CRootOf):
            return point.get(node, node)
        if isinstance(node, sp.Piecewise):
            return node.subs(point) if (piece := _piece(node, of)) is None else of(piece)
        parts = list(map(of, node.args))
        if node.is_Relational:
            return node.func(sp.sign(parts[0] - parts[1]), 0)
        if not isinstance(node, sp.Expr):
            return node.func(*parts)
        value = _power(*parts) if node.is_Pow else _call(node, parts)
        if value.is_Rational:
            return value
        if value.has(sp.nan, sp.zoo, sp.AccumBounds) or (value.is_number and not value.is_real):
            raise ArithmeticError
        return value

    return of(expression)


def _power(base: Any, power: Any) -> Any:
    if power.is_zero and base.is_zero:
        raise ArithmeticError
    if power.is_Rational and power.q % 2 and base.is_negative:
        return (-1) ** (power.p % 2) * vocabulary.power(-base, power)
    return vocabulary.power(base, power)


def _call(node: Any, parts: list[Any]) -> Any:
    name = node.func.__name__
    value = (vocabulary.FUNCTIONS[name][0] if name in ("factorial", "gamma") else node.func)(*parts)
    if value.is_Add and value.is_number:  # SymPy leaves (1 + √2)² − 3 − 2√2 as it is.
        size = max(abs(sp.N(term)) for term in value.args)
        return sp.S.Zero if abs(sp.N(value, maxn=300)) < size * sp.Float("1e-250") else value
    return value


def _as_sympy(value: Any, bits: int) -> Any:
    return sp.S.Zero if value == libmp.fzero else sp.Float(mp.make_mpf(value), precision=bits)


def _rounded(expression: Any, point: Point, bits: int) -> Any:
    """In mpmath's bare tuples, which are many times quicker than SymPy's floats and share no precision."""

    def by_sympy(value: Any) -> Any:
        if not ((value := sp.N(value, libmp.prec_to_dps(bits))).is_Float or value.is_Rational):
            raise ArithmeticError
        return sp.Float(value, precision=bits)._mpf_

    @cache
    def of(node: Any) -> Any:
        if node.is_Rational:
            return libmp.from_rational(node.p, node.q, bits, "n")
        if node.is_Symbol and node in point:
            return of(point[node]) if point[node].is_Rational else _rounded(point[node], {}, bits)
        if not node.args or isinstance(node, sp.CRootOf):
            return by_sympy(node) if isinstance(node, sp.Expr) else node
        if isinstance(node, sp.Piecewise):
            return of(_piece(node, of))
        if isinstance(node, sp.Derivative):
            x, step = node.variables[0], sp.Rational(1, 10 ** (bits // 10))
            ends = (_rounded(node.expr, {**point, x: point.get(x, 0) + h}, bits) for h in (step, -step))
            return libmp.mpf_div(libmp.mpf_sub(*ends, bits, "n"), of(2 * step), bits, "n")
        parts = list(map(of, node.args))
        if node.is_Relational:
            return node.func(libmp.mpf_cmp(*parts), 0)
        if not isinstance(node, sp.Expr):
            return node.func(*parts)
        if not isinstance(node, _TAME) and any(p[2] + p[3] > _MOST_BITS for p in parts[node.is_Pow :]):
            raise OverflowError
        if node.is_Pow:
            return _rounded_power(node.exp, *parts, bits=bits)
        if (function := _ROUNDED.get(node.func)) is None:
            return by_sympy(node.func(*(_as_sympy(part, bits) for part in parts)))
        if parts[1:]:
            return reduce(lambda a, b: function(a, b, bits, "n"), parts)
        if (value := function(parts[0], bits, "n")) == libmp.fninf:
            raise ArithmeticError
        return value

    return of(expression)


def _rounded_power(exponent: Any, base: Any, power: Any, *, bits: int) -> Any:
    if base == libmp.fzero and libmp.mpf_sign(power) <= 0:
        raise ArithmeticError
    is_real = exponent.is_Rational and exponent.q % 2
    size = libmp.mpf_pow(libmp.mpf_abs(base) if is_real else base, power, bits, "n")
    return libmp.mpf_neg(size) if is_real and exponent.p % 2 and libmp.mpf_sign(base) < 0 else size


def is_rounded(point: Point) -> bool:
    return any(value.has(sp.Float) for value in point.values())


def shorter(value: Any) -> Any:
    """As it is, or multiplied out."""
    return value if value.is_Atom else min(value, sp.expand(value), key=sp.count_ops)


def trial_points(expressions: Sequence[Any]) -> Iterator[dict[Any, Any]]:
    """Unremarkable points: near the origin first, and then of the size of the formulas' own numbers."""
    symbols = sorted(set().union(*(item.free_symbols for item in expressions)), key=str)
    numbers = sorted({abs(n) for item in expressions for n in item.atoms(sp.Rational)} - {0, 1})[-4:]
    for start in range(len(_TRIALS) if symbols else 1):
        yield {x: _TRIALS[(start + 3 * j) % len(_TRIALS)] for j, x in enumerate(symbols)}
    for size in [sp.S.One, *numbers] if symbols else []:
        for trial in _TRIALS[:6]:
            yield {x: size * trial + abs(trial) * j / 7 for j, x in enumerate(symbols)}
            yield {x: sp.sign(trial) * size + trial / (j + 3) for j, x in enumerate(symbols)}
