"""The statistics, natural parameters and log-partition function of each exponential family."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from chalkwork.distributions.base import as_points
from chalkwork.distributions.textbook import WRITTEN
from chalkwork.working.expressions import PI, Expression, abridged, call, symbol

_ln = WRITTEN.log
Function = tuple[str, Callable[[Any], Any]]  # of the value, with its notation


class Rule(NamedTuple):
    """A formula in symbols, and either the same in numbers or its value."""

    symbols: Expression
    numbers: Any = None
    value: Any = None


class Form(NamedTuple):
    statistics: Sequence[Function]
    natural: Sequence[Rule]
    log_partition: Rule
    log_base: Function = ("1", lambda x: 0.0)  # The notation is of h itself.
    points: Callable[[Any], np.ndarray] = as_points


def _scalar(
    statistics: Sequence[Function], formulas: Callable[..., list[Expression]], base: Any = None
) -> Callable[[Any], Form]:
    """``formulas`` gives each η and then A, and ``base`` h, whose logarithm also takes the parameters."""

    def form(of: Any) -> Form:
        *natural, partition = map(Rule, formulas(*map(symbol, of.letters)), formulas(*of._shown()))
        if base is None:
            return Form(statistics, natural, partition)
        return Form(statistics, natural, partition, (base[0], lambda x: base[1](x, *of.parameters.values())))

    return form


def _gaussian(mean: Any, sd: Any) -> list[Expression]:
    return [mean / sd**2, -(1 / (2 * sd**2)), mean**2 / (2 * sd**2) + _ln(sd * call("√", 2 * PI))]


def _counts(of: Any, n: int, statistic: Function, **rest: Any) -> Form:
    """The last outcome is what the others leave."""
    p = of.probabilities
    natural = Rule(_ln(symbol("p_{j}") / symbol("p_{k}")), value=np.log(p[:-1] / p[-1]))
    symbols, numbers = -_ln(symbol("p_{k}")), -_ln(p[-1])
    if hasattr(of, "n"):
        symbols, numbers = -(symbol("n") * _ln(symbol("p_{k}"))), -(n * _ln(p[-1]))
    return Form([statistic], [natural], Rule(symbols, numbers), **rest)


def _categorical(of: Any) -> Form:
    indicators = (
        "([x = j]), j < k",
        lambda places: 1.0 * (places[..., None] == np.arange(len(of.symbols) - 1)),
    )
    return _counts(of, 1, indicators, points=of._places)


def _multinomial(of: Any) -> Form:
    base = "n! / ∏ x_{j}!", lambda x: gammaln(of.n + 1) - gammaln(x + 1).sum(axis=-1)
    return _counts(of, of.n, ("(x_{j}), j < k", lambda x: x[..., :-1]), log_base=base, points=of._points)


def _dirichlet(of: Any) -> Form:
    natural = Rule(symbol("α − 1"), value=of.concentrations - 1)
    numbers = abridged([_ln(call("Γ", a)) for a in of.concentrations]) - _ln(call("Γ", of._size))
    partition = Rule(symbol("∑ ln Γ(α_{j}) − ln Γ(∑ α_{j})"), numbers, -of._terms[1])
    return Form([_LOG], [natural], partition, points=of._points)


def _multivariate_normal(of: Any) -> Form:
    precision, (mean, cov) = of._root.inverse, of._shown()
    return Form(
        [_X, ("xx^{T}", lambda x: x[..., None] * x[..., None, :])],
        [
            Rule(symbol("Σ^{−1} μ"), cov**-1 * mean, precision @ of.mean),
            Rule(-(symbol("Σ^{−1}") / 2), -(cov**-1 / 2), -precision / 2),
        ],
        Rule((symbol("μ^{T} Σ^{−1} μ") + symbol("ln det(2πΣ)")) / 2, value=-of.log_prob(0 * of.mean)),
        points=of._points,
    )


def _inverse_wishart(of: Any) -> Form:
    d, (df, scale) = len(of.scale), of._shown()
    return Form(
        [("x^{−1}", np.linalg.inv), ("ln det x", lambda x: np.linalg.slogdet(x)[1])],
        [
            Rule(-(symbol("Ψ") / 2), -(scale / 2), -of.scale / 2),
            Rule(-((symbol("ν") + symbol("d") + 1) / 2), -((df + d + 1) / 2)),
        ],
        Rule(symbol("ln Γ_{d}(ν/2)") - symbol("ν") / 2 * symbol("ln det(Ψ/2)"), value=-of._log_constant),
        points=of._points,
    )


_X: Function = "x", lambda x: x
_LOG: Function = "ln x", np.log
FORMS: dict[str, Callable[[Any], Form]] = {
    "Bernoulli": _scalar([_X], lambda p: [_ln(p / (1 - p)), -_ln(1 - p)]),
    "Binomial": _scalar(
        [_X],
        lambda n, p: [_ln(p / (1 - p)), -(n * _ln(1 - p))],
        ("n! / (x! (n − x)!)", lambda x, n, _p: gammaln(n + 1) - gammaln(x + 1) - gammaln(n - x + 1)),
    ),
    "Geometric": _scalar([_X], lambda p: [_ln(1 - p), _ln((1 - p) / p)]),
    "Poisson": _scalar([_X], lambda rate: [_ln(rate), rate], ("1/x!", lambda x, _rate: -gammaln(x + 1))),
    "NegativeBinomial": _scalar(
        [_X],
        lambda r, p: [_ln(1 - p), -(r * _ln(p))],
        ("Γ(x + r) / (x! Γ(r))", lambda x, r, _p: gammaln(x + r) - gammaln(x + 1) - gammaln(r)),
    ),
    "Categorical": _categorical,
    "Multinomial": _multinomial,
    "Exponential": _scalar([_X], lambda rate: [-rate, -_ln(rate)]),
    "Normal": _scalar([_X, ("x^{2}", np.square)], _gaussian),
    "LogNormal": _scalar(
        [_LOG, ("(ln x)^{2}", lambda x: np.log(x) ** 2)], _gaussian, ("1/x", lambda x, *_rest: -np.log(x))
    ),
    "Gamma": _scalar([_LOG, _X], lambda a, b: [a - 1, -b, _ln(call("Γ", a)) - a * _ln(b)]),
    "InverseGamma": _scalar(
        [_LOG, ("1/x", lambda x: 1 / x)], lambda a, b: [-a - 1, -b, _ln(call("Γ", a)) - a * _ln(b)]
    ),
    "ChiSquared": _scalar(
        [_LOG],
        lambda df: [df / 2 - 1, _ln(call("Γ", df / 2)) + df / 2 * _ln(2)],
        ("exp(−x/2)", lambda x, _df: -x / 2),
    ),
    "Beta": _scalar(
        [_LOG, ("ln(1 − x)", lambda x: np.log1p(-x))], lambda a, b: [a - 1, b - 1, _ln(call("B", a, b))]
    ),
    "Dirichlet": _dirichlet,
    "MultivariateNormal": _multivariate_normal,
    "InverseWishart": _inverse_wishart,
}
