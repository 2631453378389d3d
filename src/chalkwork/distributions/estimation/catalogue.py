"""Which likelihood belongs to which family."""

from collections.abc import Mapping
from typing import Any

from chalkwork.distributions.estimation import counts, covariances, locations, searched, shapes, shares
from chalkwork.distributions.estimation.likelihood import Likelihood
from chalkwork.distributions.typed import family_named
from chalkwork.errors import InputError
from chalkwork.language import _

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


def as_family(family: Any) -> Any:
    """The class, from itself or its name."""
    found = family_named(family) if isinstance(family, str) else family
    if not isinstance(found, type) or found not in LIKELIHOODS:
        raise InputError(
            _(
                "{name} cannot be “{value}”: choose from {choices}.",
                name="family",
                value=getattr(found, "__name__", found),
                choices=[kind.__name__ for kind in LIKELIHOODS],
            )
        )
    return found


def likelihood_of(family: Any, x: Any, weights: Any, known: Mapping[str, Any]) -> Likelihood:
    return LIKELIHOODS[as_family(family)](x, weights, known)
