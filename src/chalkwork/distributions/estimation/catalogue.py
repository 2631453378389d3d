"""Which likelihood belongs to which family."""

from collections.abc import Mapping
from typing import Any

from chalkwork.distributions.estimation import counts, covariances, locations, searched, shapes, shares
from chalkwork.distributions.estimation.likelihood import Likelihood
from chalkwork.distributions.typed import family_named
from chalkwork.io.arrays import as_choice

_KINDS: tuple[type[Likelihood], ...] = (
    counts.BernoulliLikelihood,
    counts.BinomialLikelihood,
    counts.GeometricLikelihood,
    counts.PoissonLikelihood,
    searched.NegativeBinomialLikelihood,
    shares.CategoricalLikelihood,
    shares.MultinomialLikelihood,
    locations.UniformLikelihood,
    shapes.ExponentialLikelihood,
    locations.NormalLikelihood,
    locations.LogNormalLikelihood,
    shapes.GammaLikelihood,
    shapes.InverseGammaLikelihood,
    shapes.BetaLikelihood,
    shapes.ChiSquaredLikelihood,
    searched.StudentTLikelihood,
    searched.FLikelihood,
    shares.DirichletLikelihood,
    covariances.MultivariateNormalLikelihood,
    covariances.InverseWishartLikelihood,
)
LIKELIHOODS = {kind.family: kind for kind in _KINDS}
_BY_NAME = {family.__name__: family for family in LIKELIHOODS}


def as_family(family: Any) -> Any:
    """The class, from itself or its name."""
    found = family_named(family) if isinstance(family, str) else family
    if not isinstance(found, type) or found not in LIKELIHOODS:
        name = found.__name__ if isinstance(found, type) else repr(found)
        return _BY_NAME[as_choice(name, "family", list(_BY_NAME))]
    return found


def likelihood_of(family: Any, x: Any, weights: Any, known: Mapping[str, Any]) -> Likelihood:
    return LIKELIHOODS[as_family(family)](x, weights, known)
