"""A way to a known limit by the methods of a first course, if there is one."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from chalkwork.calculus.approach import Approach, one_side, substituted
from chalkwork.calculus.rules import slope, tidied


@dataclass(frozen=True)
class Move:
    """Each of ``formulas`` tends to ``value``. ``detail`` is what the method's sentence names."""

    method: str
    formulas: tuple[Any, ...]
    value: Any
    detail: Any = None


def _over(top: Any, bottom: Any) -> Any:
    """A fraction that SymPy does not cancel."""
    if bottom == 1 or top == 1 or bottom.is_Number:
        return top / bottom
    return sp.Mul(
        *sp.Mul.make_args(top),
        *(sp.Pow(part, -1, evaluate=False) for part in sp.Mul.make_args(bottom)),
        evaluate=False,
    )


def moves(f: Any, approach: Approach, value: Any, most: int = 7) -> list[Move] | None:
    x = approach.x

    def end(part: Any) -> Any:
        found = one_side(part, approach, 0.5).value
        return sp.nan if found is None else found

    def then(method: str, *formulas: Any, detail: Any = None) -> list[Move] | None:
        if not most or not approach.bears_out(formulas[-1], value):
            return None
        rest = moves(formulas[-1], approach, value, most - 1)
        return rest and [Move(method, (f, *formulas), value, detail), *rest]

    if substituted(f, approach) is not None:
        return [Move("substitution" if f.has(x) else "constant", (f,), value)]
    if approach.at == 0 and f * x in (sp.sin(x), sp.exp(x) - 1, sp.log(1 + x)):
        return [Move("standard", (f,), value)]
    top, bottom = sp.fraction(f)
    is_nested = any(sp.denom(term).has(x) for part in (top, bottom) for term in sp.Add.make_args(part))
    if is_nested and (f.is_Add or f.is_rational_function(x)):
        top, bottom = sp.fraction(sp.together(f))
    if f.is_rational_function(x):
        if approach.at.is_infinite and not bottom.has(x):
            return [Move("leading", (f, sp.LT(sp.expand(f), x)), value)]
        if approach.at.is_infinite and (divided := _by_highest_power(top, bottom, approach, value)):
            return [divided]
        if sp.gcd(top, bottom).has(x) or substituted(top / bottom, approach) is not None:
            factored = _over(sp.factor(top), sp.factor(bottom))
            return then("cancelling", factored, sp.cancel(f))
    if f.is_Pow and f.base.has(x) and f.exp.has(x):
        logarithm = sp.log(value) if value != 0 else -sp.oo
        rest = moves(f.exp * sp.log(f.base), approach, logarithm, most - 1)
        return rest and [
            Move("logarithm", (), value, f.exp * sp.log(f.base)),
            *rest,
            Move("power", (f,), value),
        ]
    waves = [part for part in sp.Mul.make_args(f) if isinstance(part, sp.sin | sp.cos)]
    if value == 0 and (wild := [part for part in waves if end(part.args[0]).is_infinite]):
        size = f / sp.Mul(*wild)
        return [Move("squeezing", (f,), value, size)] if end(size) == 0 else None
    if f.is_Add and bottom.has(x):
        return then("combining", top / bottom) if not (top / bottom).is_Add else None
    above, below = end(top), end(bottom)
    if below == 0 and above.is_nonzero and value.is_infinite:
        return [Move("pole", (f,), value, above)]
    if below.is_infinite and above.is_finite:
        return [Move("swamping", (f,), value)]
    if above == below == 0 or (f.is_Add and approach.at.is_infinite):
        for part in top, bottom:
            if (partner := _conjugate(part)) is not None:
                pair = [sp.expand(p * partner) if p == part else p * partner for p in (top, bottom)]
                cancelled = sp.factor(pair[0]) / sp.factor(pair[1])
                if approach.at.is_infinite and (
                    divided := _by_highest_power(pair[0], pair[1], approach, value)
                ):
                    return [Move("conjugate", (f, _over(*pair)), value, partner), divided]
                if found := then("conjugate", _over(*pair), cancelled, detail=partner):
                    return found
    if approach.at.is_infinite and (divided := _by_highest_power(top, bottom, approach, value)):
        return [divided]
    if above == below == 0 or (above.is_infinite and below.is_infinite):
        upper, lower = slope(top, x), slope(bottom, x)
        return then("lhopital", _over(upper, lower), tidied(upper / lower), detail=below)
    if f.is_Mul:
        small = sp.Mul(*(part for part in f.args if end(part) == 0))
        if small != 1 and end(large := f / small).is_infinite:
            is_large_on_top = large.has(sp.log) and not small.has(sp.log)
            top, bottom = (large, 1 / small) if is_large_on_top else (small, 1 / large)
            after = sp.together(tidied(slope(top, x) / slope(bottom, x)))
            return then("quotient", after, detail=(top, bottom))
    return None


def _by_highest_power(top: Any, bottom: Any, approach: Approach, value: Any) -> Move | None:
    """For polynomials and their roots, far out."""
    x, sign = approach.x, sp.sign(approach.at)
    if not (top / bottom).is_algebraic_expr(x) or not bottom.has(x):
        return None
    t = sp.Dummy(positive=True)

    def degree(part: Any) -> Any:
        return -part.xreplace({x: sign / t}).leadterm(t)[1]

    def with_power_out(root: Any) -> Any:
        lead = (sign * x) ** degree(root.base)
        return (sign * x) ** (degree(root.base) * root.exp) * sp.expand(root.base / lead) ** root.exp

    def divided(part: Any) -> Any:
        part = part.replace(lambda p: p.is_Pow and p.base.is_Add and not p.exp.is_Integer, with_power_out)
        return sp.Add(*(term / power for term in sp.Add.make_args(sp.expand(part))))

    power = x ** degree(bottom) if degree(bottom).is_Integer else (sign * x) ** degree(bottom)
    after = divided(top) / divided(bottom)
    return Move("highest", (top / bottom, after), value, power) if approach.bears_out(after, value) else None


def _conjugate(part: Any) -> Any:
    roots = [t for t in sp.Add.make_args(part) if t.as_coeff_Mul()[1].as_base_exp()[1] == sp.S.Half]
    roots = [root for root in roots if root.free_symbols]
    return 2 * roots[0] - part if roots and part.is_Add else None
