"""Antiderivatives by SymPy's own steps. None is kept unless differentiating it gives the integrand back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from threading import RLock
from typing import Any

import sympy as sp
import sympy.integrals.manualintegrate as manual

from chalkwork.calculus.claims import Antiderivative
from chalkwork.calculus.real_forms import real_antiderivative
from chalkwork.calculus.rules import slope
from chalkwork.calculus.values import Point
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.grammar import variable

_BY_FORMULA = (manual.SqrtQuadraticRule, manual.SqrtQuadraticDenomRule)
_ALONE = RLock()  # SymPy takes an integrand that another thread is working on for a loop.


@dataclass(frozen=True)
class Method:
    """How one integral was done. ``named`` are the parts that the method names, such as u and dv."""

    name: str
    claim: Antiderivative
    named: Sequence[tuple[Any, Any]] = ()
    parts: Sequence["Method"] = ()


@dataclass(frozen=True)
class Primitive:
    """An antiderivative that has been checked. Its ``method`` is checked step by step only when asked for."""

    result: Any
    method: Callable[[], Method]


def antiderivative(
    f: Any, x: Any, points: Sequence[Point] | None = None, seconds: float = 6
) -> Primitive | None:
    """One that holds at the ``points``, or else wherever f has values."""

    def checked(result: Any, rule: Any = None) -> Primitive | None:
        if not (claim := real_antiderivative(f, x, result, points)):
            return None
        steps, bare = partial(_method, rule, {}, f.free_symbols | {x}, points), Method("sympy", claim)
        return Primitive(claim.sides[-1], cache(lambda: (rule and attempt(steps, 3)) or bare))

    def by_steps() -> Primitive | None:
        manual._parts_u_cache.clear()  # SymPy refuses a u that it has used three times, in any integrals.
        rules = [_partial_fractions(f, x) or _steps(f, x)]
        if isinstance(rules[0], _BY_FORMULA):
            rules.insert(0, manual.trig_substitution_rule(manual.IntegralInfo(f, x)))
        for rule in (rule for rule in rules if rule and not rule.contains_dont_know()):
            _mend(rule, f)
            if found := checked(rule.eval(), rule):
                return found
        return None

    def outright() -> Primitive | None:
        return None if (found := sp.integrate(f, x)).has(sp.Integral) else checked(found)

    with _ALONE:
        if not (found := attempt(by_steps, seconds / 2)):
            found = attempt(outright, seconds / 2)
            manual._integral_cache.clear()  # What was cut short would be taken for a loop ever after.
    return found


def _steps(f: Any, x: Any) -> Any:
    """SymPy tries every method. xⁿ times sin, cos or exp needs only parts, and 1/(ax + b) a substitution."""
    constant, rest = f.as_independent(x, as_Add=False)
    if f.is_Add and f.has(x):
        return manual.AddRule(f, x, [_steps(term, x) for term in f.as_ordered_terms()])
    if constant != 1 and f.has(x):
        return manual.ConstantTimesRule(f, x, constant, rest, _steps(rest, x))
    power, other = f.as_independent(sp.sin, sp.cos, sp.exp, as_Add=False)
    base, exponent = power.as_base_exp()
    is_wave = isinstance(other, sp.sin | sp.cos | sp.exp) and (other.args[0] / x).is_Rational
    is_by_parts = is_wave and base == x and exponent.is_Integer and exponent > 0
    is_logarithm = other == 1 and exponent == -1 and base.is_Add and (base.as_coeff_Add()[1] / x).is_Integer
    plain = manual.parts_rule if is_by_parts else manual.substitution_rule if is_logarithm else None
    return (plain and plain(manual.IntegralInfo(f, x))) or manual.integral_steps(f, x)


def _partial_fractions(f: Any, x: Any) -> Any:
    """For a small denominator that factorises. SymPy tries them last, or after an untidy split of the top."""
    top, bottom = sp.fraction(f)
    if f.free_symbols != {x} or not f.is_rational_function(x) or not bottom.is_polynomial(x):
        return None
    if not 2 <= sp.degree(bottom, x) <= 4 or len(sp.factor_list(bottom)[1]) < 2:
        return None
    if not sp.cancel(top / bottom.diff(x)).has(x):  # A logarithm, by one substitution.
        return None
    return manual.RewriteRule(f, x, split := sp.apart(f, x), _steps(split, x))


def _mend(rule: Any, integrand: Any) -> None:
    """SymPy's rules may record another integrand than their parent gave them; and where it has a choice it
    takes the first, which may be u = 1/x for ln(x)/x, or u = exp(−x²) and not u = −x²."""
    rule.integrand = given = rule.integrand if integrand is None else integrand
    if not (is_choice := isinstance(rule, manual.AlternativeRule)):
        given = rule.other if isinstance(rule, manual.ConstantTimesRule) else getattr(rule, "rewritten", None)
    for part in _parts(rule):
        _mend(part, given)
    if is_choice:
        rule.alternatives.sort(
            key=lambda way: (isinstance(getattr(way, "u_func", None), sp.exp), len(_route(way)))
        )


def _parts(rule: Any) -> list[Any]:
    values = (
        part for value in vars(rule).values() for part in (value if isinstance(value, list) else [value])
    )
    return [part for part in values if isinstance(part, manual.Rule)]


def _route(rule: Any) -> list[Any]:
    """The rules that the working will show, apart from taking out constants."""
    if isinstance(rule, manual.AlternativeRule):
        return _route(rule.alternatives[0])
    own = [] if isinstance(rule, manual.ConstantTimesRule) else [rule]
    return own + [inner for part in _parts(rule) for inner in _route(part)]


def is_not_elementary(f: Any, x: Any) -> bool:
    """Whether Risch's algorithm proves that no antiderivative can be written in elementary functions."""
    from sympy.integrals.risch import NonElementaryIntegral, risch_integrate

    return bool(attempt(lambda: risch_integrate(f, x).has(NonElementaryIntegral), 2))


def _method(
    rule: Any, names: dict[Any, Any], used: set[Any], points: Sequence[Point] | None
) -> Method | None:
    """``names`` gives a letter to each of SymPy's new variables."""
    while isinstance(rule, manual.AlternativeRule):
        rule = rule.alternatives[0]
    f, x = rule.integrand.xreplace(names), rule.variable.xreplace(names)
    if not (claim := real_antiderivative(f, x, rule.eval().xreplace(names), points)):
        return None

    def method(name: str, outline: Any, rules: Sequence[Any], named: Any = (), new: Any = None) -> Method:
        """A step whose own line is false, as a few of SymPy's are, is given without its details."""
        assert claim
        inner, where = ({**names, new[0]: new[1]}, None) if new else (names, points)
        change = (new[1], new[2]) if new and name == "substitution" else None
        sides = [*([] if outline is None else [outline.xreplace(inner)]), *claim.sides]
        whole = replace(claim, sides=sides, new=change)
        parts = [_method(part, inner, used | set(inner.values()), where) for part in rules]
        if None in parts or not whole.holds():
            return Method("sympy", claim)
        return Method(name, whole, [(a, b.xreplace(inner)) for a, b in named], list(filter(None, parts)))

    def left(part: Any) -> Any:
        return sp.Integral(part.integrand, part.variable)

    def letter(choices: str) -> Any:
        return next(
            y
            for name in (*choices.split(), *(f"u{n}" for n in range(99)))
            if (y := variable(name)) not in used
        )

    if isinstance(rule, manual.AddRule):
        return method("sum", sp.Add(*map(left, rule.substeps)), rule.substeps)
    if isinstance(rule, manual.ConstantTimesRule):
        if isinstance(rule.substep, manual.PowerRule | manual.ConstantRule):
            return Method("power" if f.has(x) else "constant", claim)
        return method("multiple", rule.constant * left(rule.substep), [rule.substep])
    if isinstance(rule, manual.URule):
        needs_u = any(isinstance(part, manual.PartsRule | manual.CyclicPartsRule) for part in _route(rule))
        u, inner = letter("t w s" if needs_u else "u w t s"), rule.u_func.xreplace(names)
        named = [(u, inner), (("d", u), slope(inner, x))]
        return method("substitution", left(rule.substep), [rule.substep], named, (rule.u_var, u, inner))
    if isinstance(rule, manual.TrigSubstitutionRule):
        theta = letter("theta phi")
        named = [(x, rule.func), (("d", x), slope(rule.func, rule.theta))]
        return method("trigonometric", None, [rule.substep], named, (rule.theta, theta, None))
    if isinstance(rule, manual.PartsRule):
        outline = rule.u * rule.v_step.eval() - left(rule.second_step)
        return method("parts", outline, [rule.second_step], _halves(rule))
    if isinstance(rule, manual.CyclicPartsRule):
        outline = rule.eval() * (1 - rule.coefficient) + rule.coefficient * left(rule)
        return method("cyclic", outline, [], [_halves(part)[0] for part in rule.parts_rules])
    if isinstance(rule, manual.RewriteRule):
        name = "square" if isinstance(rule, manual.CompleteSquareRule) else "rewrite"
        is_split = (
            f.is_rational_function(x) and not f.is_polynomial(x) and rule.rewritten.as_coeff_Mul()[1].is_Add
        )
        return method(
            "fractions" if is_split else name, sp.Integral(rule.rewritten, rule.variable), [rule.substep]
        )
    if isinstance(rule, manual.PowerRule | manual.ConstantRule):
        return Method("power" if isinstance(rule, manual.PowerRule) else "constant", claim)
    if any("error_functions" in part.func.__module__ for part in claim.sides[-1].atoms(sp.Function)):
        return Method("special", claim)
    is_standard = isinstance(rule, manual.AtomicRule) and not isinstance(rule, _BY_FORMULA)
    return Method("standard" if is_standard else "sympy", claim)


def _halves(rule: Any) -> list[tuple[Any, Any]]:
    u, v = variable("u"), variable("v")
    return [
        (u, rule.u),
        (("d", v), rule.dv),
        (("d", u), rule.u.diff(rule.v_step.variable)),
        (v, rule.v_step.eval()),
    ]
