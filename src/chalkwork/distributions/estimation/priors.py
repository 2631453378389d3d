"""A prior as the user gave it, matched to a likelihood's parameters."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from chalkwork import distributions as d
from chalkwork.distributions.estimation import conjugates, joint_conjugates
from chalkwork.distributions.estimation.catalogue import likelihood_of
from chalkwork.distributions.estimation.conjugates import Pair
from chalkwork.distributions.estimation.domains import Point
from chalkwork.distributions.estimation.likelihood import Likelihood
from chalkwork.distributions.names import reordered
from chalkwork.distributions.typed import as_distribution
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, default_names
from chalkwork.io.labels import in_order
from chalkwork.language import _

# By the prior, the family, and the parameters that are not known.
PAIRS: dict[tuple[Any, ...], Callable[[Any, Any], Pair]] = {
    (d.Beta, d.Bernoulli, "p"): conjugates.BetaBinomial,
    (d.Beta, d.Binomial, "p"): conjugates.BetaBinomial,
    (d.Gamma, d.Poisson, "rate"): conjugates.GammaPoisson,
    (d.Gamma, d.Exponential, "rate"): conjugates.GammaExponential,
    (d.Normal, d.Normal, "mean"): conjugates.NormalMean,
    (d.InverseGamma, d.Normal, "sd"): conjugates.NormalVariance,
    (d.NormalInverseGamma, d.Normal, "mean", "sd"): conjugates.NormalBoth,
    (d.Dirichlet, d.Categorical, "probabilities"): joint_conjugates.DirichletMultinomial,
    (d.Dirichlet, d.Multinomial, "probabilities"): joint_conjugates.DirichletMultinomial,
    (d.MultivariateNormal, d.MultivariateNormal, "mean"): joint_conjugates.JointMean,
    (d.NormalInverseWishart, d.MultivariateNormal, "mean", "cov"): joint_conjugates.JointBoth,
}


class Prior(NamedTuple):
    """Independent ``parts``, each on one parameter, or else one ``joint`` prior. What is left out is flat."""

    parts: dict[str, Any]
    joint: Any = None

    def log_density(self, point: Point) -> float:
        if isinstance(self.joint, d.Distribution):
            return _log_density(self.joint, list(point.values()))
        if self.joint:
            return _log_density(self.joint, *point.values())
        return sum(
            _log_density(part, point["sd"] ** 2 if name == "variance" else point[name])
            for name, part in self.parts.items()
        )


def _log_density(prior: Any, *values: Any) -> float:
    if isinstance(prior, d.Distribution):
        return float(np.sum(prior.log_prob(*values)))
    try:
        return float(prior(*values))
    except (ArithmeticError, ValueError):  # As math.log(0) is, at the edge of the range.
        return -math.inf
    except TypeError as error:
        raise InputError(
            _(
                "A prior that is a function must take each unknown parameter in turn and return one "
                "log-density: {error}.",
                error=error,
            )
        ) from error


def _one(prior: Any) -> Any:
    return prior if callable(prior) and not isinstance(prior, type) else as_distribution(prior, "prior")


def with_prior(family: Any, x: Any, weights: Any, known: Point, prior: Any) -> tuple[Likelihood, Prior]:
    prior = {name: _one(part) for name, part in prior.items()} if isinstance(prior, Mapping) else _one(prior)
    likelihood = likelihood_of(family, x, weights, known)
    parts = prior if isinstance(prior, dict) else {"": prior}
    for name, part in parts.items():
        if isinstance(part, d.Dirichlet) and likelihood.free == ["probabilities"]:
            parts[name] = _aligned(part, likelihood, is_open=likelihood.family is d.Categorical and not known)
        elif hasattr(likelihood.sample, "columns"):
            parts[name] = reordered(part, likelihood.sample.columns)
    return likelihood, _matched(parts if isinstance(prior, dict) else parts[""], likelihood)


def _aligned(prior: Any, likelihood: Likelihood, is_open: bool) -> Any:
    """The prior in the order of the data's outcomes. If those are open, it may add some that they lack."""
    size, seen = len(prior.concentrations), likelihood.sample.columns
    if is_open:
        numbered = (list(range(first, first + size)) for first in (0, 1))
        symbols = prior.symbols or next((numbers for numbers in numbered if set(seen) <= set(numbers)), seen)
        likelihood.known["symbols"] = symbols
        likelihood.prepare()
    elif prior.symbols and seen == default_names(size):
        likelihood.sample = likelihood.sample._replace(columns=list(prior.symbols))
    elif prior.symbols and len(seen) == size:
        table = dict(zip(prior.symbols, prior.exact["concentrations"], strict=True))
        return d.Dirichlet(in_order(table, "prior", seen), seen)
    return prior


def _matched(prior: Any, likelihood: Likelihood) -> Prior:
    free = likelihood.free
    if isinstance(prior, dict):
        names = [*free, *["variance"] * ("sd" in free and "sd" not in prior)]
        for name in prior:
            as_choice(name, "prior", names)
        return Prior(prior)
    if isinstance(prior, d.InverseGamma) and "sd" in free:
        return Prior({"variance": prior})
    if len(free) == 1 or (type(prior) is likelihood.family and free[0] == "mean"):
        return Prior({free[0]: prior})
    is_joint = callable(prior) or (type(prior), likelihood.family, *free) in PAIRS
    if not is_joint and (isinstance(prior.mean, tuple) or np.shape(prior.mean) != (len(free),)):
        raise InputError(
            _(
                "{family} has several unknown parameters ({names}): say which the prior is for, or give "
                "the others' values.",
                family=likelihood.family.__name__,
                names=free,
            )
        )
    return Prior({}, prior)


def conjugate(prior: Prior, likelihood: Likelihood) -> Pair | None:
    if len(prior.parts) > 1 or "sd" in prior.parts:
        return None
    one = prior.joint or next(iter(prior.parts.values()), None)
    if one == d.Uniform(0, 1):
        one = d.Beta(1, 1)
    elif isinstance(one, d.Exponential):
        one = d.Gamma(1, one.exact["rate"])
    pair = PAIRS.get((type(one), likelihood.family, *likelihood.free))
    return pair(one, likelihood) if pair else None
