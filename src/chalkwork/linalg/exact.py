"""SymPy's numbers, kept in their simplest form. Only exact work imports this."""

import math
from typing import Any

import numpy as np
import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from chalkwork.linalg.arithmetic import Untidy, divided, is_rational, tidy

_MOST_BITS, _MOST_OPERATIONS = 10_000, 60
_CANCELLED = sp.Float("1e-100")


def simplest(x: Any) -> Any:
    """Multiplied out, and 0 itself if it is zero: every decision about a pivot rests on that."""
    x = x if isinstance(x, sp.Basic) else sp.Integer(x) if type(x) is int else sp.sympify(x, strict=True)
    if x.is_Rational:
        if max(abs(x.p), x.q).bit_length() > _MOST_BITS:
            raise Untidy
        return x
    radical = x.as_coeff_Add()[1].as_coeff_Mul()[1]
    if radical.is_Pow and radical.base.is_Integer and radical.exp is sp.S.Half:  # a + b·√n, the usual kind
        return x
    x = sp.expand(x)
    if x.has(TrigonometricFunction):
        x = sp.expand(sp.trigsimp(x))
    if x.free_symbols:
        return x if sp.denom(sp.together(x)).is_number else sp.factor(x)
    if x.is_Add and abs(x.evalf(120)) < _CANCELLED * abs(x.args[0].evalf()):
        return sp.S.Zero
    if any(power.exp.is_negative and power.base.is_Add for power in x.atoms(sp.Pow)):
        x = sp.expand(sp.radsimp(x)) if x.is_algebraic else sp.cancel(x)
    if sp.count_ops(x) > _MOST_OPERATIONS:
        raise Untidy
    return x


def reciprocal(x: Any) -> Any:
    if x.has(sp.I):
        conjugate = simplest(sp.conjugate(x))
        return simplest(conjugate / simplest(x * conjugate))
    return simplest(1 / x)


def square_root(x: Any) -> Any:
    if (x := simplest(x)).is_Rational and (top := math.isqrt(abs(x.p) * x.q)) ** 2 == x.p * x.q:
        return ratio(top, x.q)
    root = sp.sqrt(x)
    return root if x.is_Rational or x.free_symbols else sp.sqrtdenest(root)


def common_denominator(v: np.ndarray) -> int:
    return math.lcm(*(term.as_coeff_Mul()[0].q for x in v for term in sp.Add.make_args(x)))


def _over_one(numbers: Any) -> list[int]:
    """Fractions as Python's integers, followed by their denominator."""
    bottom = math.lcm(*[x.q for x in numbers])
    return [x.p * (bottom // x.q) for x in numbers] + [bottom]


def over_denominators(A: np.ndarray) -> list[list[Any]]:
    """Each row followed by its denominator, which is 1 unless all are fractions."""
    return list(map(_over_one, A.tolist())) if is_rational(A) else [[*row, sp.S.One] for row in A]


def lowest(row: list[Any]) -> list[Any]:
    """Such a row in its lowest terms."""
    if type(bottom := row[-1]) is not int:
        top = np.array(row[:-1], dtype=object)
        return [*(tidy(top) if bottom == 1 else divided(top, bottom)), sp.S.One]
    common = math.gcd(*row) * (1 if bottom > 0 else -1)
    row = [x // common for x in row]
    if max(map(abs, row)).bit_length() > _MOST_BITS:
        entries([row])  # It raises if they are too long even one by one.
    return row


def ratio(top: Any, bottom: Any) -> Any:
    if type(top) is not int:
        return top
    common = math.gcd(top, bottom)
    return simplest(sp.Rational.from_coprime_ints(top // common, bottom // common))


def entries(rows: list[list[Any]]) -> np.ndarray:
    flat = (ratio(x, row[-1]) for row in rows for x in row[:-1])
    return np.fromiter(flat, object).reshape(len(rows), -1 if rows else 0)


def product(A: np.ndarray, B: np.ndarray) -> Any:
    """A·B, for fractions."""
    (*a, p), (*b, q) = _over_one(A.ravel()), _over_one(B.ravel())
    tops = np.array(a, dtype=object).reshape(A.shape) @ np.array(b, dtype=object).reshape(B.shape)
    return np.frompyfunc(lambda top: ratio(top, p * q), 1, 1)(tops)
