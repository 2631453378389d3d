"""Independent draws of one variable: by inverting the CDF, and by rejection."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions import Uniform, Univariate
from chalkwork.distributions.typed import as_distribution
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_count, as_generator, as_number
from chalkwork.language import Message, _
from chalkwork.sampling import independent_steps as steps
from chalkwork.sampling.chains import LEAST_DRAWS, arviz_data, warn
from chalkwork.sampling.diagnostics import diagnoses
from chalkwork.sampling.survey import refuse_uncovered, surveyed
from chalkwork.sampling.targets import MOST_VALUES, Target, Variables, place, refuse_mismatch
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain
from chalkwork.working.steps import Step, Working

MOST_PROPOSALS = 10**8  # or ten for each draw, if that is more
_BATCH = 2**16
_SHOWN = 1500  # proposals, in the picture
_SLACK = 1e-9  # An envelope may touch the density.


@dataclass(frozen=True, eq=False)
class Draws(Pictured):
    """Independent draws need no diagnosis, so `r_hat` and `ess` are worked out only on request."""

    verdict: str
    name: str
    draws: np.ndarray
    _answer: Callable[[], tuple[Message, list[Step]]] = field(repr=False, kw_only=True)

    def summary(self, lang: str | None = None) -> Working:
        """Without the working, whose closed forms may take seconds."""
        return Working(*self._answer(), lang, numbered=False)

    @cached_property
    def _diagnosis(self) -> tuple[float, float]:
        if len(self.draws) < LEAST_DRAWS:
            return math.nan, math.nan
        (found,) = diagnoses(self.draws[None, :, None].astype(float))
        return found.r_hat, found.ess

    @property
    def r_hat(self) -> float:
        return self._diagnosis[0]

    @property
    def ess(self) -> float:
        return self._diagnosis[1]

    def to_arviz(self) -> Any:
        return arviz_data(self.draws[None, :, None], [self.name])

    def to_dict(self) -> dict[str, Any]:
        return plain({"r_hat": self.r_hat, "ess": self.ess}) | super().to_dict()


@dataclass(frozen=True, eq=False)
class Accepted(Draws):
    acceptance_rate: float
    multiplier: float


class Trials(NamedTuple):
    """The first proposals."""

    x: np.ndarray
    log_p: np.ndarray
    log_q: np.ndarray
    u: np.ndarray
    accepted: np.ndarray


def _target(density: Any, log: bool, bounds: Any, vectorized: bool) -> Target:
    target = Target(density, "density", Variables(None, 1, True), log, bounds, vectorized)
    if target.law and not isinstance(target.law, Univariate):
        raise InputError(_("{name} must be a distribution of one variable.", name="density"))
    return target


def _fields(
    target: Target, draws: np.ndarray, title: Message, method: Callable[[], list[Step]]
) -> dict[str, Any]:
    warn(target.notes(), 2)
    draws.flags.writeable = False
    ending = cache(lambda: steps.conclusion(target, draws))
    return {
        "verdict": str(steps.verdict(len(draws))),
        "name": target.names[0],
        "draws": draws,
        "_answer": lambda: (title, [ending()]),
        "_working": cache(lambda: (title, [*method(), ending()])),
    }


def inverse_cdf(
    density: Any,
    n: int = 1000,
    *,
    bounds: Any = None,
    log: bool = False,
    vectorized: bool = False,
    rng: Any = None,
) -> Draws:
    """The points at which the CDF reaches ``n`` uniform draws. ``density`` need not add up to 1."""
    target = _target(density, log, bounds, vectorized)
    u, survey = as_generator(rng).random(as_count(n, "n", 1, MOST_VALUES)), None
    if target.law and not target.bounded:
        quantile = target.law.quantile
    else:
        with np.errstate(all="ignore"):
            survey = surveyed(target, target.discrete)
        quantile = survey.quantile
    draws, first = np.asarray(quantile(u)), u[: steps.SHOWN].copy()
    method = partial(steps.inversion, target, survey, first, draws)
    return Draws(
        **_fields(target, draws, _("Sampling by the inverse CDF"), method),
        _picture=later("sampling.pictures.inversion", target, quantile, first, draws),
    )


def rejection(
    density: Any,
    n: int = 1000,
    *,
    proposal: Any = None,
    multiplier: Any = None,
    bounds: Any = None,
    log: bool = False,
    vectorized: bool = False,
    rng: Any = None,
) -> Accepted:
    """Keep a draw x from ``proposal`` q with probability p(x) / (M q(x)), where M is the ``multiplier``.

    By default q is uniform within the bounds, and M is the least that covers p.
    """
    target, rng = _target(density, log, bounds, vectorized), as_generator(rng)
    n, law = as_count(n, "n", 1, MOST_VALUES), _proposal(proposal, target)
    given = None if multiplier is None else math.log(as_number(multiplier, "multiplier", 1e-300))
    with np.errstate(all="ignore"):
        survey = surveyed(target, law.discrete)
        refuse_uncovered(target, law)
        inner = survey.live & ((log_q := law.log_prob(survey.x)) > -math.inf)
        worst, ratio = _greatest(survey.x[inner], survey.logs[inner] - log_q[inner])
        while True:
            if given is not None and ratio > given + _SLACK:
                raise InputError(steps.too_low(place(target.names, [worst]), ratio))
            log_m = ratio + 1e-3 if given is None else given
            if log_m - survey.log_total > math.log(max(MOST_PROPOSALS / n, 10)):
                raise LimitError(steps.too_wasteful(place(target.names, [worst])))
            outcome = _accepted(target, law, log_m, n, math.exp(survey.log_total - log_m), rng)
            if len(outcome) == 3:
                break
            worst, ratio = outcome  # The survey missed a peak, so all the draws so far are biased.
        draws, tried, trials = outcome
        method = partial(steps.rejection, target, law, log_m, worst, trials, tried, n)
        return Accepted(
            **_fields(target, draws, _("Rejection sampling"), method),
            acceptance_rate=n / tried,
            multiplier=float(np.exp(log_m)),
            _picture=later("sampling.pictures.envelope", target, law, log_m, trials, draws),
        )


def _proposal(proposal: Any, target: Target) -> Any:
    if proposal is None:
        if target.discrete or not np.isfinite([target.low, target.high]).all():
            raise InputError(_("Give a proposal, such as normal(0, 2), or finite bounds for a uniform one."))
        return Uniform(target.low[0], target.high[0])
    refuse_mismatch(target, law := as_distribution(proposal, "proposal"))
    return law


def _greatest(x: np.ndarray, ratios: np.ndarray) -> tuple[float, float]:
    best = np.nanargmax(ratios)
    return float(x[best]), float(ratios[best])


def _accepted(target: Target, law: Any, log_m: float, n: int, rate: float, rng: np.random.Generator) -> Any:
    """The draws, how many proposals they took, and the first of those; or else a point above the envelope."""
    kept, tried, first = list[np.ndarray](), 0, None
    while n:
        x = law.sample(min(int(1.1 * n / rate) + 20, _BATCH), rng)
        log_p, log_q, u = target(x[:, None].astype(float)), law.log_prob(x), rng.random(len(x))
        if (worst := _greatest(x, log_p - log_q))[1] > log_m + _SLACK:
            return worst
        accepted = u < np.exp(log_p - log_q - log_m)
        places = np.flatnonzero(accepted)[:n]
        kept.append(x[places])
        n -= len(places)
        used = len(x) if n else int(places[-1]) + 1
        first = first or Trials._make(
            part[: min(used, _SHOWN)].copy() for part in (x, log_p, log_q, u, accepted)
        )
        tried += used
    return np.concatenate(kept), tried, first
