"""Where a formula may stop being smooth, and the plain formula that holds between such places."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import sympy as sp

from chalkwork.calculus.values import Point, value_at

STEPS = (sp.sign, sp.floor, sp.ceiling, sp.Heaviside)
JOINED = (*STEPS, sp.Abs, sp.Piecewise, sp.Max, sp.Min, sp.Mod)


def _is_odd_root(node: Any) -> bool:
    return bool(node.is_Pow and node.exp.is_Rational and node.exp.q > 1 and node.exp.q % 2)


def real_roots_written_out(expression: Any) -> Any:
    """For SymPy and NumPy, which take the complex root of a negative number."""
    return expression.replace(
        _is_odd_root, lambda root: sp.sign(root.base) ** (root.exp.p % 2) * abs(root.base) ** root.exp
    )


def troubles(expression: Any) -> list[Any]:
    """Expressions, one of which is 0 wherever the formula stops being smooth."""
    found: list[Any] = []
    for node in sp.preorder_traversal(expression):
        u = node.args[0] if node.args else node
        if node.is_Relational:
            found.append(node.lhs - node.rhs)
        elif (node.is_Pow and not (node.exp.is_Integer and node.exp > 0)) or isinstance(
            node, sp.log | sp.Abs | sp.sign | sp.Heaviside | sp.acot | sp.Ei | sp.Ci
        ):
            found.append(u)
        elif isinstance(node, sp.tan | sp.sec | sp.cot | sp.csc):
            found.append(sp.cos(u) if isinstance(node, sp.tan | sp.sec) else sp.sin(u))
        elif isinstance(node, sp.asin | sp.acos | sp.asec | sp.acsc | sp.acosh | sp.atanh | sp.li):
            found += [u - 1, u + 1]
        elif isinstance(node, sp.floor | sp.ceiling | sp.Mod):
            found.append(sp.sin(sp.pi * u / (node.args[1] if isinstance(node, sp.Mod) else 1)))
        elif isinstance(node, sp.gamma | sp.factorial):
            found.append(sp.sin(sp.pi * sp.Min(u + int(isinstance(node, sp.factorial)), sp.S.Half)))
        elif isinstance(node, sp.Max | sp.Min):
            found += [a - b for a, b in combinations(node.args, 2)]
        elif isinstance(node, sp.atan2):
            found.append(abs(u) + sp.Max(node.args[1], 0))
    return [item for item in dict.fromkeys(found) if item.free_symbols]


def is_smooth_at(expression: Any, point: Point) -> bool:
    if value_at(expression, point) is None:
        return False
    # A part with no value lies in a piece that does not apply here.
    values = (value_at(item, point) for item in troubles(expression))
    return not any(value is not None and value.is_zero for value in values)


def resolved(node: Any, points: Sequence[Point], digits: int | None = None) -> Any:
    """The plain formula that holds at all the points: with any piece, sign or step that they agree on."""

    def agreed(part: Any) -> Any:
        values = {value_at(part, point, digits) for point in points} - {None}
        value = values.pop() if len(values) == 1 else None
        return None if value is None or value is sp.nan or value.free_symbols else value

    if not (node.has(*JOINED) or any(map(_is_odd_root, node.atoms(sp.Pow)))):
        return node
    if isinstance(node, sp.Piecewise):
        for piece, condition in node.args:
            if (holds := agreed(condition)) != sp.false:
                return node if holds is None else resolved(piece, points, digits)
        return node
    node = node.func(*(resolved(part, points, digits) for part in node.args))
    if isinstance(node, STEPS) and (value := agreed(node)) is not None:
        return sp.Rational(value)
    if isinstance(node, sp.Abs) and (sign := agreed(sp.sign(node.args[0]))) is not None:
        return sp.Rational(sign) * node.args[0]
    if isinstance(node, sp.Mod) and (count := agreed(sp.floor(node.args[0] / node.args[1]))) is not None:
        return node.args[0] - sp.Rational(count) * node.args[1]
    if isinstance(node, sp.Max | sp.Min):
        return next((part for part in node.args if agreed(sp.Eq(part, node, evaluate=False))), node)
    if _is_odd_root(node) and agreed(node.base < 0):
        return (-1) ** (node.exp.p % 2) * (-node.base) ** node.exp
    return node
