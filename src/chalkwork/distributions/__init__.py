"""Probability distributions, in the textbook's parameters."""

from chalkwork.distributions.named import (
    Bernoulli,
    Categorical,
    Distribution,
    Exponential,
    Gamma,
    Independent,
    MultivariateNormal,
    Normal,
    Poisson,
)

__all__ = [
    "Bernoulli",
    "Categorical",
    "Distribution",
    "Exponential",
    "Gamma",
    "Independent",
    "MultivariateNormal",
    "Normal",
    "Poisson",
]
