"""A density as a SymPy expression."""

from typing import Any

import sympy as sp

from chalkwork.distributions.categorical import Categorical
from chalkwork.distributions.univariate import Univariate


def density_of(distribution: Univariate, x: Any) -> Any:
    """Exact, and valid on the support."""
    if isinstance(distribution, Categorical):
        pairs = zip(distribution.exact["probabilities"], distribution.exact_values, strict=True)
        cases = [(sp.Rational(p), sp.Eq(x, sp.Rational(value))) for p, value in pairs]
        return sp.Piecewise(*cases, (0, True))
    formula = type(distribution).density_formula(sp, x, *map(sp.Rational, distribution.exact.values()))
    return formula.replace(sp.beta, lambda a, b=None: sp.beta(a, a if b is None else b).rewrite(sp.gamma))
