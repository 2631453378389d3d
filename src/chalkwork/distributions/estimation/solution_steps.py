"""How the peak was found, for the likelihoods that are not a formula in one or two numbers."""

from typing import Any

from chalkwork import distributions as d
from chalkwork.distributions.base import as_term
from chalkwork.distributions.estimation.fits import Fit
from chalkwork.distributions.estimation.notation import ln, of_matrices, psi
from chalkwork.language import _
from chalkwork.working.cells import MOST_COLUMNS, nats
from chalkwork.working.equations import Definition, Equation, Rising
from chalkwork.working.expressions import Matrix, Number, symbol
from chalkwork.working.steps import Step, Table


def _uniform(likelihood: Any, point: dict[str, Any]) -> Step:
    why = _(
        "The likelihood grows as the range narrows, and drops to 0 once a value falls outside. So the "
        "best range is the tightest that holds the data, and no slope is 0 there."
    )
    ends = (Definition(likelihood.letter(name, "ML"), Number(value)) for name, value in point.items())
    low, high = likelihood.tightest.values()
    height = Number(-likelihood.sample.n) * ln(Number(high) - low)
    return Step(why, *ends, Equation(symbol("ℓ"), height, likelihood.log_likelihood(point)))


def _shares(likelihood: Any, point: dict[str, Any]) -> Step:
    why = _(
        "The probabilities must add up to 1, so at the peak the slopes in all of them are equal (a "
        "Lagrange multiplier). That makes each probability its share of the counts."
    )
    labels, rule = likelihood.sample.columns[:MOST_COLUMNS], symbol("c_{k}") / symbol("∑ c_{j}")
    shares = zip(labels, likelihood.counts, point["probabilities"], strict=False)
    whole = likelihood.counts.sum()
    return Step(why, *(Equation(symbol("p(#)", k), Number(count) / whole, p, rule) for k, count, p in shares))


def _dirichlet(likelihood: Any, point: dict[str, Any]) -> Step:
    why = _(
        "The slopes are 0 where each expected logarithm equals its mean in the data. Newton's method "
        "finds the concentrations that do this; ψ is the digamma function."
    )
    a, rule = point["concentrations"], symbol("ψ(α_{k}) − ψ(∑ α_{j})")
    matched = zip(likelihood.sample.columns[:MOST_COLUMNS], a, likelihood.mean_logs, strict=False)
    whole = psi(Number(a.sum()))
    return Step(
        why, *(Equation(symbol("L(#)", k), psi(Number(own)) - whole, log, rule) for k, own, log in matched)
    )


def _normal(likelihood: Any, point: dict[str, Any]) -> Step:
    if likelihood.has_gaps:
        why = _(
            "Some rows have gaps, so EM fills each gap with its expected value, allows for its variance, "
            "and estimates again until ℓ stops rising."
        )
        return Step(
            why, Rising([nats(value) for value in (*likelihood.history[:-1][:3], likelihood.history[-1])])
        )
    why = _(
        "The slopes are 0 where the mean is the data's, and the covariance is the average of the products "
        "of the gaps from the mean."
    )
    mean = of_matrices("μ_{ML}", as_term(point["mean"]), point["mean"], "m") if "mean" in point else None
    if "cov" not in point:
        return Step(why, mean)
    squares = likelihood.scatter if "mean" in point else likelihood.squares(likelihood.known["mean"])
    filled = 1 / Number(likelihood.sample.n) * Matrix(squares)
    return Step(why, mean, of_matrices("Σ_{ML}", filled, point["cov"], "∑ (x_{i} − μ)(x_{i} − μ)^{T} / n"))


def _wishart(likelihood: Any, point: dict[str, Any]) -> Step:
    why = _("The slope in the scale is 0 at ν times the inverse of P. A search along ν does the rest.")
    at = likelihood.floats(point)
    scale = of_matrices("Ψ_{ML}", Number(at.df) * Matrix(likelihood.precision) ** -1, at.scale, "νP^{−1}")
    return Step(why, Definition(symbol("ν"), Number(at.df)), scale if "scale" in point else None)


def _climb(likelihood: Any, point: dict[str, Any]) -> Step:
    if likelihood.family is d.NegativeBinomial and (r := likelihood.known.get("r")):
        why = _("With r known, the slope in p is 0 where the distribution's mean equals the data's.")
        return Step(why, Equation(symbol("p_{ML}"), r / (Number(r) + likelihood.mean), point["p"]))
    why = _("Climb from a first guess until the slopes of ℓ are 0 (a quasi-Newton method).")
    path = list(enumerate(likelihood.path))
    rows = [[step, *at.values(), nats(height)] for step, (at, height) in path[:-1][:4] + path[-1:]]
    return Step(why, Table([_("step"), *map(likelihood.letter, point), symbol("ℓ")], rows))


_BY_FAMILY = {
    d.Uniform: _uniform,
    d.Categorical: _shares,
    d.Multinomial: _shares,
    d.Dirichlet: _dirichlet,
    d.MultivariateNormal: _normal,
    d.InverseWishart: _wishart,
}


def solution(fit: Fit) -> Step:
    return _BY_FAMILY.get(fit.likelihood.family, _climb)(fit.likelihood, fit.point)
