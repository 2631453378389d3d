"""KL between two distributions of one family, in nats.

A formula takes numbers to give the value, and the working's numbers or symbols to show it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork import distributions as d
from chalkwork.information.notation import digamma, ln, ln_gamma
from chalkwork.working.expressions import Expression, Number, symbol, total


class ClosedForm(NamedTuple):
    nats: float
    written: Callable[[], tuple[Expression, Expression]]  # in symbols, and in numbers


def _sum(terms: Sequence[Any]) -> Any:
    return total(terms) if isinstance(terms[0], Expression) else np.sum(terms)


def _normal(m: Any, s: Any, n: Any, t: Any) -> Any:
    return ln(t / s) + ((s / t) ** 2 + ((m - n) / t) ** 2 - 1) / 2


def _exponential(r: Any, s: Any) -> Any:
    return ln(r / s) + s / r - 1


def _gamma(a: Any, r: Any, b: Any, s: Any) -> Any:
    return (a - b) * digamma(a) - ln_gamma(a) + ln_gamma(b) + b * ln(r / s) + a * (s - r) / r


def _dirichlet(*both: Any) -> Any:
    a, b = both[: len(both) // 2], both[len(both) // 2 :]
    whole = digamma(_sum(a))
    parts = [ln_gamma(y) - ln_gamma(x) + (x - y) * (digamma(x) - whole) for x, y in zip(a, b, strict=True)]
    return _sum([ln_gamma(_sum(a)) - ln_gamma(_sum(b)), *parts])


def _uniform(a: Any, b: Any, c: Any, e: Any) -> Any:
    return ln((e - c) / (b - a))


def _poisson(r: Any, s: Any) -> Any:
    return r * ln(r / s) + s - r


def _bernoulli(p: Any, q: Any) -> Any:
    return p * ln(p / q) + (1 - p) * ln((1 - p) / (1 - q))


def _binomial(n: Any, p: Any, _n: Any, q: Any) -> Any:
    return n * _bernoulli(p, q)


def _geometric(p: Any, q: Any) -> Any:
    return _bernoulli(p, q) / p


# An increasing or decreasing map of the variable leaves KL as it was, so some families share a formula.
_FORMULAS: dict[type, Callable[..., Any]] = {
    d.Normal: _normal,
    d.LogNormal: _normal,
    d.Exponential: _exponential,
    d.Gamma: _gamma,
    d.InverseGamma: _gamma,
    d.Beta: _dirichlet,
    d.Uniform: _uniform,
    d.Poisson: _poisson,
    d.Bernoulli: _bernoulli,
    d.Binomial: _binomial,
    d.Geometric: _geometric,
}


def closed_form(p: Any, q: Any) -> ClosedForm | None:
    """None if there is no formula, or if a parameter at the edge of its range defeats it."""
    if type(p) is not type(q) or getattr(p, "n", None) != getattr(q, "n", None):
        return None
    if isinstance(p, d.MultivariateNormal):
        return _multivariate_normal(p, q) if len(p.mean) == len(q.mean) else None
    if isinstance(p, d.Dirichlet) and len(p.concentrations) == len(q.concentrations):
        formula, values = _dirichlet, [*p.concentrations, *q.concentrations]
        names = [f"{letter}_{{{i + 1}}}" for letter in "αβ" for i in range(len(p.concentrations))]
    elif type(p) in _FORMULAS:
        formula, values = _FORMULAS[type(p)], [*p.parameters.values(), *q.parameters.values()]
        names = [f"{letter}_{{{side}}}" for side in "12" for letter in p.letters]
    else:
        return None
    with np.errstate(all="ignore"):
        nats = formula(*np.array(values, dtype=float))

    def written() -> tuple[Expression, Expression]:
        return formula(*map(symbol, names)), formula(*map(Number, values))

    return ClosedForm(float(nats), written) if np.isfinite(nats) else None


def _multivariate_normal(p: Any, q: Any) -> ClosedForm:
    from scipy.linalg import solve_triangular

    own, other = np.linalg.cholesky(p.cov), np.linalg.cholesky(q.cov)
    whitened = solve_triangular(other, np.column_stack([own, q.mean - p.mean]), lower=True)
    trace, distance = (whitened[:, :-1] ** 2).sum(), (whitened[:, -1] ** 2).sum()
    logs, size = -2 * np.log(whitened.diagonal()).sum(), len(own)

    def written() -> tuple[Expression, Expression]:
        rule = (
            symbol("tr(Σ_{2}^{−1}Σ_{1})")
            + symbol("(μ_{2} − μ_{1})^{T}Σ_{2}^{−1}(μ_{2} − μ_{1})")
            + symbol("ln(det Σ_{2} / det Σ_{1})")
            - symbol("d")
        )
        return rule / 2, (Number(trace) + distance + logs - size) / 2

    return ClosedForm((trace + distance + logs - size) / 2, written)
