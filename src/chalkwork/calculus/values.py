"""A formula as a real function: its values, and where it may break.

SymPy's own substitution passes through complex numbers and infinity, so that 1/ln(x) is 0 at 0. Here every
part must be real and finite, and an odd root of a negative number is the real one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import sympy as sp

from chalkwork.errors import InputError
from chalkwork.symbolic import vocabulary

Point = Mapping[Any, Any]

STEPS = (sp.sign, sp.floor, sp.ceiling, sp.Heaviside)
JOINED = (*STEPS, sp.Abs, sp.Piecewise, sp.Max, sp.Min, sp.Mod)
_HUGE = sp.Float("1e2000")
_TAME = (sp.Add, sp.Mul, sp.log, sp.Abs, sp.sign, sp.atan, sp.Max, sp.Min)
_TRIALS = tuple(map(sp.Rational, ("0.37", "-0.23", "1.71", "-1.33", "2.93", "-2.61", "0.81", "-0.69")))


def value_at(expression: Any, point: Point, digits: int | None = None) -> Any:
    """Exact, or worked in floats of so many digits. None if it has no real value, and NaN on overflow."""
    try:
        return _value(expression, point, digits)
    except OverflowError:
        return sp.nan
    except InputError:
        raise
    except (ArithmeticError, ValueError, TypeError, AttributeError):
        return None


def _value(expression: Any, point: Point, digits: int | None) -> Any:
    @cache  # A derivative has the same parts many times over.
    def of(node: Any) -> Any:
        return _from_parts(node, point, digits, of)

    return of(expression)


def _from_parts(node: Any, point: Point, digits: int | None, of: Callable[[Any], Any]) -> Any:
    if not node.args or isinstance(node, sp.CRootOf):
        value = point.get(node, node)
        return sp.N(value, digits) if digits and isinstance(value, sp.Expr) else value
    if isinstance(node, sp.Piecewise):
        for piece, condition in node.args:
            if (holds := of(condition)) != sp.false:
                return of(piece) if holds == sp.true else node.subs(point)
        raise ArithmeticError
    if isinstance(node, sp.Derivative) and digits:
        x, step = node.variables[0], sp.Rational(1, 10 ** (digits // 3))
        ahead, behind = (_value(node.expr, {**point, x: point.get(x, 0) + h}, digits) for h in (step, -step))
        return (ahead - behind) / (2 * step)
    parts = list(map(of, node.args))
    if node.is_Relational:
        return node.func(sp.sign(parts[0] - parts[1]), 0)
    if not isinstance(node, sp.Expr):
        return node.func(*parts)
    value = _power(node, parts[0], parts[1], digits) if node.is_Pow else _call(node, parts, digits)
    if value.has(sp.nan, sp.zoo, sp.AccumBounds) or (value.is_number and not value.is_real):
        raise ArithmeticError
    return value


def _power(node: Any, base: Any, power: Any, digits: int | None) -> Any:
    power = node.exp if node.exp.is_Rational else power
    if base.is_zero and power.is_zero:
        raise ArithmeticError
    sign = 1
    if base.is_negative and power.is_Rational and power.q % 2:
        sign, base = (-1) ** (power.p % 2), -base
    if not digits:
        return sign * vocabulary.power(base, power)
    if abs(power) > _HUGE:
        raise OverflowError
    return sign * sp.N(sp.N(base, digits) ** power, digits)


def _call(node: Any, parts: list[Any], digits: int | None) -> Any:
    if not digits:
        name = node.func.__name__
        value = (vocabulary.FUNCTIONS[name][0] if name in ("factorial", "gamma") else node.func)(*parts)
        if value.is_Add and value.is_number:  # SymPy leaves (1 + √2)² − 3 − 2√2 as it is.
            size = max(abs(sp.N(term)) for term in value.args)
            return sp.S.Zero if abs(sp.N(value, maxn=300)) < size * sp.Float("1e-250") else value
        return value
    if not isinstance(node, _TAME) and any(abs(part) > _HUGE for part in parts):
        raise OverflowError
    value = node.func(*(sp.N(part, digits) for part in parts))
    return value if value.is_Number else sp.N(value, digits)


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
