"""Probability distributions in the textbook's parameters, and their estimates from data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chalkwork.distributions.base import Distribution
from chalkwork.distributions.categorical import Categorical
from chalkwork.distributions.continuous import Beta, LogNormal, Normal, StudentT, Uniform
from chalkwork.distributions.covariances import InverseWishart, NormalInverseGamma, NormalInverseWishart
from chalkwork.distributions.discrete import (
    Bernoulli,
    BetaBinomial,
    Binomial,
    Geometric,
    NegativeBinomial,
    Poisson,
)
from chalkwork.distributions.elliptical import MultivariateNormal, MultivariateT
from chalkwork.distributions.multivariate import Independent
from chalkwork.distributions.positive import ChiSquared, Exponential, F, Gamma, InverseGamma, Lomax
from chalkwork.distributions.simplex import Dirichlet, DirichletMultinomial, Multinomial
from chalkwork.distributions.univariate import Continuous, Discrete, Univariate

if TYPE_CHECKING:
    from chalkwork.distributions.estimation import bias, estimate, posterior, rank_families

__all__ = [
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Categorical",
    "ChiSquared",
    "Continuous",
    "Dirichlet",
    "DirichletMultinomial",
    "Discrete",
    "Distribution",
    "Exponential",
    "F",
    "Gamma",
    "Geometric",
    "Independent",
    "InverseGamma",
    "InverseWishart",
    "LogNormal",
    "Lomax",
    "Multinomial",
    "MultivariateNormal",
    "MultivariateT",
    "NegativeBinomial",
    "Normal",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "Poisson",
    "StudentT",
    "Uniform",
    "Univariate",
    "bias",
    "estimate",
    "posterior",
    "rank_families",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.estimation"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
