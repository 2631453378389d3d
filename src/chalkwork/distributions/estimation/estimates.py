"""Maximum likelihood, and with a prior the maximum of the posterior."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from chalkwork.distributions.estimation.catalogue import likelihood_of
from chalkwork.distributions.estimation.fits import Fit, as_level
from chalkwork.distributions.estimation.likelihood import NoEstimate
from chalkwork.distributions.estimation.peaks import highest
from chalkwork.distributions.estimation.priors import conjugate, with_prior
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain


@dataclass(frozen=True, eq=False, init=False)
class Inferred(Pictured):
    """What is not a field is worked out when first asked for."""

    distribution: Any
    parameters: dict[str, Any]  # those that were found: fractions, where the data and the formula allow
    n: Any
    _lazy: ClassVar[tuple[str, ...]]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: plain(getattr(self, name)) for name in self._lazy}


class _Fitted(Inferred):
    _fit: Fit

    def __init__(self, fit: Fit) -> None:
        of, point = fit.likelihood, fit.point
        vars(self).update(
            distribution=of.distribution(point), parameters=dict(point), n=of.sample.n, _fit=fit
        )

    _working = property(lambda self: later(f"distributions.estimation.{self._steps}.working", self._fit))
    _picture = property(lambda self: later("distributions.estimation.pictures.estimate_picture", self._fit))

    @property
    def log_likelihood(self) -> float:
        return self._fit.log_likelihood


class Estimate(_Fitted):
    """The maximum of the likelihood."""

    _steps = "steps"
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

    _steps = "map_steps"
    _lazy = "log_likelihood", "mle"

    @property
    def mle(self) -> Estimate | None:
        """None if the likelihood alone has no peak."""
        return Estimate(self._fit.mle) if self._fit.mle else None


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
        return Estimate(Fit(likelihood, likelihood.solve(), level))
    likelihood, prior = with_prior(family, x, weights, known, prior)
    mle, pair = None, conjugate(prior, likelihood)
    with suppress(NoEstimate):
        mle = Fit(likelihood, likelihood.solve(), level)
    fit = Fit(
        likelihood, pair.peak() if pair else highest(likelihood, prior, mle.point if mle else None), level
    )
    fit.prior, fit.pair, fit.mle = prior, pair, mle
    return MapEstimate(fit)
