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


def common_denominator(v: np.ndarray) -> int:
    return math.lcm(*(term.as_coeff_Mul()[0].q for x in v for term in sp.Add.make_args(x)))


def over_denominators(A: np.ndarray) -> np.ndarray:
    """Each row followed by its denominator: in Python's integers if all are fractions, and else over 1."""
    if not is_rational(A):
        return np.column_stack([A, [sp.S.One] * len(A)])
    bottoms = [math.lcm(*(x.q for x in row)) for row in A]
    rows = [[*(x.p * (q // x.q) for x in row), q] for row, q in zip(A, bottoms, strict=True)]
    return np.array(rows, dtype=object).reshape(len(A), A.shape[1] + 1)


def lowest(row: np.ndarray) -> np.ndarray:
    """Such a row in its lowest terms."""
    if type(row[-1]) is int:
        return row // (math.gcd(*row) * (1 if row[-1] > 0 else -1))
    return np.append(tidy(row[:-1]) if row[-1] == 1 else divided(row[:-1], row[-1]), sp.S.One)


def ratio(top: Any, bottom: Any) -> Any:
    if type(top) is not int:
        return top
    return simplest(sp.Rational(top, bottom) if top % bottom else top // bottom)


def entries(rows: np.ndarray) -> np.ndarray:
    return np.frompyfunc(ratio, 2, 1)(rows[:, :-1], rows[:, -1:])
