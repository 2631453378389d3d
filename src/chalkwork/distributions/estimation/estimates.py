"""Maximum likelihood, and with a prior the maximum of the posterior."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

from chalkwork.distributions.estimation.catalogue import likelihood_of
from chalkwork.distributions.estimation.fits import Fit, as_level
from chalkwork.distributions.estimation.likelihood import NoEstimate
from chalkwork.distributions.estimation.map_steps import map_working
from chalkwork.distributions.estimation.peaks import highest
from chalkwork.distributions.estimation.priors import conjugate, with_prior
from chalkwork.distributions.estimation.steps import working
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain

_PICTURE = "distributions.estimation.pictures.estimate_picture"


@dataclass(frozen=True, eq=False)
class _Fitted(Pictured):
    distribution: Any
    parameters: dict[str, Any]  # those that were estimated: fractions, where the data and the formula allow
    n: Any
    _fit: Fit = field(repr=False)
    _lazy: ClassVar[tuple[str, ...]]

    @property
    def log_likelihood(self) -> float:
        return self._fit.log_likelihood

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: plain(getattr(self, name)) for name in self._lazy}


class Estimate(_Fitted):
    """The maximum of the likelihood. What is not a field is worked out when first asked for."""

    _lazy = "log_likelihood", "standard_errors", "intervals", "level"

    @property
    def standard_errors(self) -> dict[str, Any]:
        """NaN at the edge of a parameter's range, where the interval is still right."""
        return dict(self._fit.errors)

    @property
    def intervals(self) -> dict[str, tuple[Any, Any]]:
        return {name: self._fit.ends(name) for name in self.parameters}

    @property
    def level(self) -> float:
        return self._fit.level


class MapEstimate(_Fitted):
    """The maximum of the posterior."""

    _lazy = "log_likelihood", "mle"

    @property
    def mle(self) -> Estimate | None:
        """None if the likelihood alone has no peak."""
        return maximum_of(self._fit.mle) if self._fit.mle else None


def maximum_of(fit: Fit) -> Estimate:
    return Estimate(
        fit.likelihood.distribution(fit.point),
        dict(fit.point),
        fit.likelihood.sample.n,
        fit,
        _working=partial(working, fit),
        _picture=later(_PICTURE, fit, fit),
    )


def estimate(
    family: Any, x: Any, prior: Any = None, weights: Any = None, *, level: float = 0.95, **known: Any
) -> Any:
    """The member of ``family`` that makes ``x`` likeliest: an `Estimate`, or with a prior a `MapEstimate`.

    ``prior`` is a distribution, a dict of them by parameter, or a function of the unknown parameters that
    gives a log-density. A weight of 2 counts a value twice. Parameters given as keywords are held fixed.
    """
    level = as_level(level)
    if prior is None:
        likelihood = likelihood_of(family, x, weights, known)
        return maximum_of(Fit(likelihood, likelihood.solve(), level))
    likelihood, prior = with_prior(family, x, weights, known, prior)
    mle, pair = None, conjugate(prior, likelihood)
    with suppress(NoEstimate):
        mle = Fit(likelihood, likelihood.solve(), level)
    fit = Fit(
        likelihood, pair.peak() if pair else highest(likelihood, prior, mle.point if mle else None), level
    )
    fit.prior, fit.pair, fit.mle = prior, pair, mle
    return MapEstimate(
        likelihood.distribution(fit.point),
        dict(fit.point),
        likelihood.sample.n,
        fit,
        _working=partial(map_working, fit),
        _picture=later(_PICTURE, fit, mle),
    )
