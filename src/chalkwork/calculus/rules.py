"""Differentiation by the textbook's rules, keeping which rule did what."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import sympy as sp

from chalkwork.calculus.breaks import STEPS
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.vocabulary import under_cube_root

# Where SymPy's form is not the textbook's.
_TABLE = {
    sp.tan: lambda u: sp.sec(u) ** 2,
    sp.cot: lambda u: -(sp.csc(u) ** 2),
    sp.asec: lambda u: 1 / (abs(u) * sp.sqrt(u**2 - 1)),
    sp.acsc: lambda u: -1 / (abs(u) * sp.sqrt(u**2 - 1)),
}


@dataclass(frozen=True)
class Rule:
    """``outline`` is the rule applied once, with the derivatives of ``parts`` still to be found."""

    name: str
    expression: Any
    outline: Any
    result: Any
    parts: tuple["Rule", ...] = ()
    inner: Any = None  # of the chain rule


def differentiate(f: Any, x: Any) -> Rule:
    def rule(name: str, outline: Any, *parts: Any, inner: Any = None) -> Rule:
        done = {part: differentiate(part, x) for part in parts}
        result = outline.xreplace({d(part): found.result for part, found in done.items()})
        return Rule(name, f, outline, result, tuple(r for part, r in done.items() if part != x), inner)

    def d(part: Any) -> Any:
        return sp.S.One if part == x else sp.Derivative(part, x)

    def chain(name: str, outer: Any, inner: Any) -> Rule:
        return rule(name, outer) if inner == x else rule("chain", outer * d(inner), inner, inner=inner)

    if not f.has(x):
        return rule("constant", sp.S.Zero)
    if f == x:
        return rule("power", sp.S.One)
    if f.is_Add:
        terms = [term for term in f.as_ordered_terms() if term.has(x)]
        return rule("sum", sp.Add(*map(d, terms)), *terms)
    if f.is_Mul:
        constant, rest = f.as_independent(x, as_Add=False)
        if constant != 1:
            if rest.is_Pow and rest.base == x and not rest.exp.has(x):
                return rule("power", constant * differentiate(rest, x).result)
            return rule("multiple", constant * d(rest), rest)
        if (inner := under_cube_root(f)) is not None and len(f.args) == 2:
            return chain("power", sp.cbrt(abs(inner)) ** -2 / 3, inner)
        below = [part for part in f.args if part.is_Pow and part.exp.is_Number and part.exp < 0]
        if 0 < len(below) < len(f.args):
            u, v = sp.Mul(*(p for p in f.args if p not in below)), sp.Mul(*(1 / part for part in below))
            return rule("quotient", (v * d(u) - u * d(v)) / v**2, u, v)
        u = f.args[0] if inner is None else sp.sign(inner) * sp.cbrt(abs(inner))
        v = sp.Mul(*(part for part in f.args if part not in sp.Mul.make_args(u)))
        return rule("product", v * d(u) + u * d(v), u, v)
    if f.is_Pow:
        base, power = f.args
        if not power.has(x):
            return chain("power", power * base ** (power - 1), base)
        if base.is_nonpositive:
            raise InputError(_("A power whose exponent varies needs a positive base."))
        if not base.has(x):
            return chain("exponential", f * sp.log(base), power)
        return rule("logarithmic", f * d(power * sp.log(base)), power * sp.log(base))
    if isinstance(f, STEPS):
        return rule("step", sp.S.Zero)
    if isinstance(f, sp.Max | sp.Min | sp.Piecewise):
        pieces = f.rewrite(sp.Piecewise, deep=False).args
        parts = tuple(differentiate(piece, x) for piece, _when in pieces)
        result = sp.Piecewise(*((p.result, when) for p, (_piece, when) in zip(parts, pieces, strict=True)))
        return Rule("pieces", f, result, result, parts)
    if isinstance(f, sp.Mod):
        rest = f.args[0] - f.args[1] * sp.floor(f.args[0] / f.args[1])
        return rule("rewrite", d(rest), rest)
    if isinstance(f, sp.log) and isinstance(f.args[0], sp.Abs):
        return chain("standard", 1 / f.args[0].args[0], f.args[0].args[0])
    outers = {i: _outer(f, i) for i, part in enumerate(f.args) if part.has(x)}
    if len(outers) == 1:
        ((i, outer),) = outers.items()
        return chain("standard", outer, f.args[i])
    return rule(
        "arguments", sp.Add(*(o * d(f.args[i]) for i, o in outers.items())), *(f.args[i] for i in outers)
    )


def _outer(f: Any, index: int) -> Any:
    """The derivative of a named function by one argument, as tables give it."""
    u = f.args[index]
    return _TABLE[f.func](u) if f.func in _TABLE else f.fdiff(index + 1)


def _is_irreducible(expression: Any) -> bool:
    """Whether a sum of plain products has no common factor, and a first power that no other term holds."""
    numbers, terms = zip(*(term.as_coeff_Mul() for term in sp.Add.make_args(expression)), strict=True)
    powers = [part.as_base_exp() for term in terms for part in sp.Mul.make_args(term) if part != 1]
    uses = Counter(base for base, _power in powers)
    return (
        all(base.is_Symbol or base == sp.E or isinstance(base, sp.sin | sp.cos) for base in uses)
        and not any(power.could_extract_minus_sign() for _base, power in powers)
        and all(number.is_Integer for number in numbers)
        and math.gcd(*numbers) == 1
        and max(uses.values(), default=0) < len(terms)
        and any(power == uses[base] == 1 for base, power in powers)
    )


def tidied(expression: Any) -> Any:
    """The shortest of a few equal forms. A polynomial that came multiplied out stays so."""
    signs = (p for p in expression.atoms(sp.Pow) if isinstance(p.base, sp.sign) and p.exp.is_Integer)
    expression = expression.xreplace({part: part.base ** (part.exp % 2) for part in signs})
    squares = {part.base for part in expression.atoms(sp.Pow) if isinstance(part.base, sp.sin | sp.cos)}
    is_one_term = len(squares) < 2 and not expression.has(sp.Add)
    if is_one_term or expression.has(sp.Piecewise) or (size := sp.count_ops(expression)) > 120:
        return expression
    forms = [expression]

    def try_forms() -> None:
        if all(abs(part.exp) <= 12 for part in expression.atoms(sp.Pow) if part.exp.is_Number):
            forms.append(sp.expand(expression, power_exp=False, log=False))
            if forms[1] != expression or not (expression.is_polynomial() or _is_irreducible(expression)):
                forms.append(sp.factor(expression))
        if len(squares) > 1:
            forms.append(sp.trigsimp(expression))

    attempt(try_forms, 0.5)
    return min(forms, key=lambda form: size if form == expression else sp.count_ops(form))


def slope(f: Any, x: Any) -> Any:
    return tidied(differentiate(f, x).result)
