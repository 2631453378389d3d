"""What typed names mean, and the operations that could run away with a large number."""

import math
import re
from collections.abc import Callable
from typing import Any

import sympy as sp

from chalkwork.errors import LimitError
from chalkwork.language import _

MOST_DIGITS = 4000
_MOST_EXPONENT = 100_000
_MOST_FACTORIAL = 1000

_NAMES = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau"
_NAMES += " upsilon phi chi psi omega"
GREEK = dict(zip(_NAMES.split(), "αβγδεζηθικλμνξοπρστυφχψω", strict=True))
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items()}
CONSTANTS = {"pi": sp.pi, "e": sp.E, **dict.fromkeys(("inf", "infinity", "oo"), sp.oo)}


def too_large() -> LimitError:
    return LimitError(_("A power or factorial is too large: the limit is {most} digits.", most=MOST_DIGITS))


def _greatest(expression: Any) -> Any:
    if expression.is_Integer:
        return max(1, abs(expression.p))
    numbers = [abs(number) for number in expression.atoms(sp.Rational)]
    whole = abs(expression.evalf(5)) if expression.is_number and expression.is_finite else 0
    return max([1, *numbers, whole])


def _logarithm(x: Any, base: Any = sp.E) -> Any:
    """SymPy takes a logarithm to base 0 for 0."""
    return sp.nan if base.is_nonpositive else sp.log(x, base)


def power(base: Any, exponent: Any) -> Any:
    """Judged before it is built, by the numbers that SymPy might multiply out now or later."""
    inside = [log.args[0] for log in exponent.atoms(sp.log)] if base == sp.E else [base]  # e^(n ln 2) is 2ⁿ.
    digits = sum(math.log10(max(abs(n.p), n.q)) for part in inside for n in part.atoms(sp.Rational))
    if digits * _greatest(exponent) > MOST_DIGITS or (
        exponent.is_number and _greatest(exponent) > _MOST_EXPONENT
    ):
        raise too_large()
    if base.is_number and base.is_negative and exponent.is_Rational and exponent.q % 2:  # the real root
        return (-1) ** (exponent.p % 2) * (-base) ** exponent
    if not exponent.is_Integer:  # SymPy would make x of (x^(2/3))^(3/2), which is |x|.
        roots = [part for part in sp.Mul.make_args(base) if part.is_Pow and part.exp.is_Rational]
        base = base.xreplace({r: abs(r.base) ** r.exp for r in roots if r.exp.q > 1 and not r.exp.p % 2})
    return base**exponent


def under_cube_root(product: Any) -> Any:
    """u, if the product has the two factors that ``cbrt`` makes of u."""
    factors = product.args if isinstance(product, sp.Mul) else ()
    inside = (part.args[0] for part in factors if isinstance(part, sp.sign))
    return next((u for u in inside if sp.cbrt(abs(u)) in factors), None)


def _factorial_like(function: Callable[..., Any]) -> Callable[..., Any]:
    def bounded(*arguments: Any) -> Any:
        if any(argument.is_number and _greatest(argument) > _MOST_FACTORIAL for argument in arguments):
            raise too_large()
        return function(*arguments)

    return bounded


factorial = _factorial_like(sp.factorial)
_CIRCULAR = ["sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh"]
INVERSES = {name: getattr(sp, f"a{name}") for name in _CIRCULAR}
INVERSES |= {
    "cot": lambda x: sp.pi / 2 - sp.atan(x),  # From 0 to π, as in textbooks. SymPy's own jumps at 0.
    "cosec": sp.acsc,
    "sech": lambda x: sp.acosh(1 / x),
    "csch": lambda x: sp.asinh(1 / x),
    "coth": lambda x: sp.atanh(1 / x),
}
LOG_WITH_BASE = re.compile(r"log_?([0-9]+|(?<=_)[a-zA-Z])")
# Each function, and how many arguments it may take.
FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    name: (function, range(1, 2))
    for name, function in {
        **{name: getattr(sp, name) for name in [*_CIRCULAR, "sqrt", "sign", "floor", "erf"]},
        **{prefix + name: inverse for name, inverse in INVERSES.items() for prefix in ("a", "arc")},
        "cosec": sp.csc,
        "sech": lambda x: 1 / sp.cosh(x),
        "csch": lambda x: 1 / sp.sinh(x),
        "coth": lambda x: sp.cosh(x) / sp.sinh(x),
        "exp": lambda x: power(sp.E, x),
        "ln": sp.log,
        "log2": lambda x: sp.log(x, 2),
        **dict.fromkeys(("log10", "lg"), lambda x: sp.log(x, 10)),
        "cbrt": lambda x: sp.sign(x) * sp.cbrt(abs(x)),  # the real root
        "abs": sp.Abs,
        "sgn": sp.sign,
        **dict.fromkeys(("ceil", "ceiling"), sp.ceiling),
        "factorial": factorial,
        "gamma": _factorial_like(sp.gamma),
    }.items()
}
FUNCTIONS |= {
    "log": (_logarithm, range(1, 3)),
    "atan2": (sp.atan2, range(2, 3)),
    "binomial": (_factorial_like(sp.binomial), range(2, 3)),
    "max": (sp.Max, range(2, 20)),
    "min": (sp.Min, range(2, 20)),
}
