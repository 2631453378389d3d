"""SymPy's numbers, kept in their simplest form. Only exact work imports this."""

from typing import Any

import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from chalkwork.linalg.arithmetic import Untidy

_MOST_BITS, _MOST_OPERATIONS = 10_000, 60
_CANCELLED = sp.Float("1e-100")


def simplest(x: Any) -> Any:
    """Multiplied out, and 0 itself if it is zero: every decision about a pivot rests on that."""
    x = sp.sympify(x, strict=True)
    if x.is_Rational:
        if max(abs(x.p), x.q).bit_length() > _MOST_BITS:
            raise Untidy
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
    root = sp.sqrt(simplest(x))
    return root if root.free_symbols else sp.sqrtdenest(root)


def common_denominator(entries: Any) -> int:
    return sp.ilcm(1, *(term.as_coeff_Mul()[0].q for x in entries for term in sp.Add.make_args(x)))
