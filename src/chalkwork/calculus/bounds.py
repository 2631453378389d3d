"""Bounds on a formula over a box, by interval arithmetic: they hold at every point, not only at samples."""

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import pairwise, product
from operator import add, mul
from typing import Any

import sympy as sp
from mpmath import iv
from mpmath.libmp import to_rational

Box = Mapping[Any, Any]

_ONE = iv.mpf(1)


def _arcsine(u: Any) -> Any:
    return iv.atan2(u, iv.sqrt(1 - u**2))


_FUNCTIONS = {
    **{getattr(sp, name): getattr(iv, name) for name in ("exp", "log", "sin", "cos", "tan")},
    sp.cot: lambda u: iv.cos(u) / iv.sin(u),
    sp.sec: lambda u: 1 / iv.cos(u),
    sp.csc: lambda u: 1 / iv.sin(u),
    sp.sinh: lambda u: (iv.exp(u) - iv.exp(-u)) / 2,
    sp.cosh: lambda u: (iv.exp(u) + iv.exp(-u)) / 2,
    sp.tanh: lambda u: 1 - 2 / (iv.exp(2 * u) + 1),
    sp.atan: lambda u: iv.atan2(u, _ONE),
    sp.asin: _arcsine,
    sp.acos: lambda u: iv.pi / 2 - _arcsine(u),
    sp.Abs: abs,
}


def enclosure(node: Any, box: Box) -> Any:
    """An interval that holds every value. It raises an `ArithmeticError` if it cannot give a finite one."""
    if node.is_Symbol and node in box:
        return box[node]
    if node.is_Rational:
        return iv.mpf(node.p) / node.q
    if node in (sp.pi, sp.E):
        return +iv.pi if node == sp.pi else +iv.e
    parts = [enclosure(part, box) for part in node.args]
    try:
        if node.is_Add or node.is_Mul:
            value = reduce(add if node.is_Add else mul, parts)
        elif node.is_Pow:
            value = parts[0] ** int(node.exp) if node.exp.is_Integer else iv.exp(parts[1] * iv.log(parts[0]))
        else:
            value = _FUNCTIONS[node.func](*parts)
    except (KeyError, ValueError) as error:
        raise ArithmeticError from error
    if not isinstance(value, iv.mpf) or not abs(value).b < 1e300:
        raise ArithmeticError
    return value


def cells(centre: Mapping[Any, Any], radius: Any, most: int) -> Iterator[Box]:
    """The box cut into at most so many, since an enclosure is tighter on a small one."""
    cuts = max(int(most ** (1 / len(centre)) + 1e-9), 1)
    strips = []
    for a in centre.values():
        edges = [enclosure(a + radius * sp.Rational(2 * i - cuts, cuts), {}) for i in range(cuts + 1)]
        strips.append([iv.mpf([low.a, high.b]) for low, high in pairwise(edges)])
    return (dict(zip(centre, cell, strict=True)) for cell in product(*strips))


def top(interval: Any) -> Any:
    """A fraction that no size in it exceeds."""
    size = abs(interval).b
    is_tiny = 0 < size < 1e-300  # As a fraction, it might have a billion digits.
    return sp.Rational(1, 10**299) if is_tiny else sp.Rational(*to_rational(size._mpi_[1]))


def rounded_up(value: Any) -> Any:
    """To four digits."""
    if value == 0:
        return value
    unit = sp.Integer(10) ** (int(sp.floor(sp.log(value.evalf(), 10).evalf())) - 3)
    return sp.ceiling(value / unit) * unit
