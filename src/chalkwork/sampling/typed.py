"""Typed formulas as targets. Only these paths load SymPy."""

import math
import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from chalkwork.errors import InputError
from chalkwork.io.arrays import default_names
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.grammar import parse, parse_expression, variable
from chalkwork.symbolic.numeric import as_function

if TYPE_CHECKING:
    from chalkwork.sampling.targets import Target

Values = Callable[[np.ndarray], np.ndarray]
_SECONDS = 1.5  # for a closed form, which only adorns the working


def canonical(name: Any) -> str:
    """The name that the grammar gives a variable: mu for μ."""
    return str(parse_expression(str(name), str(name), variables=[str(name)]))


def _values(formula: Any, names: Sequence[str]) -> Values:
    if formula.is_Symbol and formula.name in names:
        return lambda x: x[:, names.index(formula.name)].copy()
    function = as_function(formula, [variable(name) for name in names])
    if not formula.free_symbols:
        constant = float(function(*[0] * len(names)))
        return lambda x: np.full(len(x), constant)
    return lambda x: function(*x.T).astype(float, copy=False)


def read(
    text: Any, name: str, names: Sequence[str] | None, size: int | None
) -> tuple[Values, list[str], Any]:
    """Unless ``names`` are given, variables are in alphabetical order. A true condition is 1."""
    formula = parse(text, name, variables=names or ())
    if names is None:
        used = sorted(
            map(str, formula.free_symbols), key=lambda n: re.sub(r"\d+", lambda d: d[0].zfill(9), n)
        )
        size = size or len(used) or 1
        usual = [list("xyz"[:size]), default_names(size)]
        names = next((n for n in (used, *usual) if len(n) == size and set(used) <= set(n)), None)
        if names is None:
            raise InputError(
                _(
                    "{name} has the variables {names}, but a point here has {count}.",
                    name=name,
                    names=used,
                    count=size,
                )
            )
    names = [canonical(one) for one in names]
    return _values(formula, names), names, formula


def logarithm(formula: Any, names: Sequence[str]) -> Values:
    """Taken factor by factor, so that x^7000 (1 - x)^3000 does not underflow. A negative gives NaN."""

    def signed(part: Any) -> Callable[[np.ndarray], tuple[Any, Any]]:
        """The function that gives ln |part| and its sign."""
        if part.is_Rational and part != 0:
            constant = float(sp.log(abs(part)).evalf()), 1.0 if part > 0 else -1.0
            return lambda x: constant
        if isinstance(part, sp.exp):
            power = _values(part.exp, names)
            return lambda x: (power(x), 1.0)
        if part.is_Pow:
            base, power = signed(part.base), _values(part.exp, names)
            return lambda x: _raised(*base(x), power(x))
        if part.is_Mul or (part.is_Add and not part.is_polynomial()):
            join, parts = _product if part.is_Mul else _sum, [signed(one) for one in part.args]
            return lambda x: join(*zip(*(one(x) for one in parts), strict=True))
        if isinstance(part, sp.Piecewise):
            pieces = [(signed(value), _values(when, names)) for value, when in part.args]
            return lambda x: _chosen([when(x) > 0 for _v, when in pieces], [value(x) for value, _w in pieces])
        plain = _values(part, names)
        return lambda x: (np.log(np.abs(found := plain(x))), np.sign(found))

    whole = signed(formula)

    def logs(x: np.ndarray) -> np.ndarray:
        size, sign = whole(x)
        return np.where(sign >= 0, size, np.nan) + np.zeros(len(x))

    return logs


def _raised(size: Any, sign: Any, power: np.ndarray) -> tuple[Any, Any]:
    return np.where(power == 0, 0, size * power), sign**power


def _product(sizes: Any, signs: Any) -> tuple[Any, Any]:
    return sum(sizes), math.prod(signs)


def _sum(sizes: Any, signs: Any) -> tuple[Any, Any]:
    top = reduce(np.maximum, sizes, -1e300)
    total = sum(sign * np.exp(size - top) for size, sign in zip(sizes, signs, strict=True))
    return top + np.log(np.abs(total)), np.sign(total)


def _chosen(conditions: list[np.ndarray], pieces: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    sizes, signs = zip(*pieces, strict=True)
    return np.select(conditions, sizes, np.nan), np.select(conditions, signs, np.nan)


def at_number(formula: Any, value: float) -> Any:
    """A formula in one symbol, with the number written in its place."""
    numbers = {sign * u: sp.Float(sign * value, 17) for u in formula.free_symbols for sign in (1, -1)}
    with sp.evaluate(False):
        return formula.xreplace(numbers)


def closed_forms(target: "Target", points: np.ndarray, shares: np.ndarray) -> tuple[Any, Any]:
    """The CDF, and its inverse in u. Each is None unless one is found to join ``points`` and ``shares``."""
    (name,), ends = target.names, (target.low[0], target.high[0])
    x, u = variable(name), variable("v" if name == "u" else "u")

    def fits(formula: Any, symbol: Any, given: np.ndarray, expected: np.ndarray) -> bool:
        simple = sp.count_ops(formula) < 25 and not formula.has(sp.Integral, sp.I, sp.hyper, sp.meijerg)
        error = np.abs(as_function(formula, [symbol])(given) - expected).max() if simple else np.inf
        return bool(error < 1e-5 * np.ptp(expected))

    def integrated() -> Any:
        density = sp.exp(target.formula) if target.log else target.formula
        area, (low, high) = sp.integrate(density, x), (parse_expression(float(end)) for end in ends)
        first = sp.limit(area, x, low, "+")
        cdf = sp.expand((area - first) / (sp.limit(area, x, high, "-") - first))
        return cdf if fits(cdf, x, points, shares) else None

    if any(power.exp.is_Integer and abs(power.exp) > 25 for power in target.formula.atoms(sp.Pow)):
        return None, None  # It would be too long to show.
    if (cdf := attempt(integrated, _SECONDS)) is None:
        return None, None
    roots = attempt(
        lambda: [r for r in sp.solve(cdf - u, x, check=False) if fits(r, u, shares, points)], _SECONDS
    )
    if not roots:
        return cdf, None
    # Knowing that 1 − u is positive turns SymPy's ln(−1/(u − 1)) into the textbook's −ln(1 − u).
    rest = sp.Dummy(positive=True)
    return cdf, min(roots[0], sp.expand_log(roots[0].subs(u, 1 - rest)).subs(rest, 1 - u), key=sp.count_ops)
