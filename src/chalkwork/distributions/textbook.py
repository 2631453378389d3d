"""The algebra in which a family's formulas come out as they are written, for the working."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from chalkwork.distributions.base import Distribution
from chalkwork.distributions.univariate import Univariate
from chalkwork.working.expressions import PI, Expression, Number, call, symbol

_CALLS = {
    "exp": "exp",
    "log": "ln",
    "sqrt": "√",
    "gamma": "Γ",
    "factorial": "!",
    "beta": "B",
    "binomial": "C",
}
WRITTEN = SimpleNamespace(
    pi=PI, expm1=lambda x: call("exp", x) - 1, **{name: partial(call, sign) for name, sign in _CALLS.items()}
)


def density(family: type[Univariate], x: Any, *parameters: Any) -> Expression:
    """The density or probability of ``x``, from numbers or symbols."""
    terms = (term if isinstance(term, Expression) else Number(term) for term in (x, *parameters))
    return family.density_formula(WRITTEN, *terms)


def gaussian_density(squared: Expression, size: Expression, det: Expression) -> Expression:
    return 1 / call("√", (2 * PI) ** size * det) * call("exp", -(squared / 2))


def rule(distribution: Distribution) -> Expression | None:
    """The density in symbols."""
    if isinstance(distribution, Univariate):
        return density(type(distribution), *map(symbol, ("x", *distribution.letters)))
    return _RULES.get(type(distribution).__name__)


_D, _DF = symbol("d"), symbol("ν")
_SQUARED = symbol("(x − μ)^{T} Σ^{−1} (x − μ)")
_RULES = {
    "Multinomial": symbol("n!") * (symbol("∏ p_{j}") ** symbol("x_{j}") / symbol("∏ x_{j}!")),
    "Dirichlet": symbol("Γ(∑ α_{j})") / symbol("∏ Γ(α_{j})") * symbol("∏ x_{j}") ** (symbol("α_{j}") - 1),
    "MultivariateNormal": gaussian_density(_SQUARED, _D, symbol("det Σ")),
    "MultivariateT": call("Γ", (_DF + _D) / 2)
    / (call("Γ", _DF / 2) * call("√", (_DF * PI) ** _D * symbol("det Σ")))
    * (1 + _SQUARED / _DF) ** -((_DF + _D) / 2),
    "DirichletMultinomial": symbol("n! Γ(∑ α_{j})")
    / symbol("Γ(n + ∑ α_{j})")
    * (symbol("∏ Γ(x_{j} + α_{j})") / symbol("∏ (x_{j}! Γ(α_{j}))")),
    "Independent": symbol("∏ f_{j}(x_{j})"),
    "NormalInverseGamma": symbol("Normal(μ; m, σ/κ^{1/2})") * symbol("InverseGamma(σ^{2}; a, b)"),
    "NormalInverseWishart": symbol("MultivariateNormal(μ; m, Σ/κ)") * symbol("InverseWishart(Σ; ν, Ψ)"),
    "InverseWishart": symbol("(det Ψ)") ** (_DF / 2)
    / (2 ** (_DF * _D / 2) * symbol("Γ_{d}(ν/2)"))
    * symbol("(det x)") ** -((_DF + _D + 1) / 2)
    * call("exp", -(symbol("tr(Ψx^{−1})") / 2)),
}
