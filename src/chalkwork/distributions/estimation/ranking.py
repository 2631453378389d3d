"""Which family suits a column best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from chalkwork import distributions as d
from chalkwork.distributions.estimation.catalogue import as_family
from chalkwork.distributions.estimation.estimates import Estimate, estimate
from chalkwork.distributions.estimation.likelihood_steps import values_used
from chalkwork.distributions.estimation.samples import Sample, read_sample, typed_values
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix
from chalkwork.io.exact import spelled_fraction
from chalkwork.language import Message, _
from chalkwork.working.cells import nats
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain
from chalkwork.working.steps import Conclusion, Section, Step, Table

# Chi-squared and F have no scale, so their rank would depend on the units.
_CONTINUOUS = d.Normal, d.StudentT, d.LogNormal, d.Gamma, d.InverseGamma, d.Exponential, d.Beta, d.Uniform
_COUNTS = d.Poisson, d.NegativeBinomial, d.Geometric
_MOST_LEVELS = _LEAST_FOR_STEP = 20
_CLOSE = 2.0  # A difference in BIC under this is barely evidence.
_KOLMOGOROV = 1.358  # Root n times the distance passes this in 5% of samples from a given distribution.


@dataclass(frozen=True)
class Candidate:
    family: str
    estimate: Estimate
    log_likelihood: float
    n_parameters: int
    bic: float
    distance: float  # the greatest gap between the data's CDF and the fitted one

    def to_dict(self) -> dict[str, Any]:
        scores = {name: value for name, value in vars(self).items() if name != "estimate"}
        return self.estimate.to_dict() | plain(scores)


@dataclass(frozen=True, eq=False)
class Ranking(Pictured):
    distribution: Any  # the best
    log_likelihood: float
    candidates: list[Candidate]  # best first
    unsuited: dict[str, str]  # why each other family does not suit

    def __repr__(self) -> str:
        families = [one.family for one in self.candidates]
        return f"Ranking(distribution={self.distribution}, families={families})"


def rank_families(x: Any, families: Sequence[Any] | None = None, weights: Any = None) -> Ranking:
    """Fit each family to one column, and order them by BIC. By default, all that suit the values."""
    families = [families] if isinstance(families, str | type) else families
    sample = None if _holds_words(x) else read_sample(x, weights).rounded()
    tally = sample and sample.tallied()
    whole = tally is not None and tally.is_whole()
    chosen = list(dict.fromkeys(map(as_family, families))) if families else _suited(tally, whole)
    step = _step(sample) if whole and any(issubclass(family, d.Discrete) for family in chosen) else 0
    candidates, refusals = [], {}
    for family in chosen:
        if not issubclass(family, d.Univariate) or (
            family is d.Categorical and tally and not whole and chosen[1:]
        ):
            raise InputError(
                _("{family} cannot be ranked on this column: leave it out.", family=family.__name__)
            )
        try:
            given = sample if sample and family is not d.Categorical else x
            candidates.append(_scored(estimate(family, given, weights=weights), tally, step))
        except InputError as error:
            refusals[family.__name__] = error
    if not candidates:
        raise next(iter(refusals.values()))
    candidates.sort(key=lambda one: one.bic)
    reasons = {name: error.message for name, error in refusals.items()}
    return Ranking(
        candidates[0].estimate.distribution,
        candidates[0].log_likelihood,
        candidates,
        {name: str(why) for name, why in reasons.items()},
        _working=partial(_working, candidates, reasons, step),
        _picture=later("distributions.estimation.pictures.ranking_picture", candidates),
    )


def _holds_words(x: Any) -> bool:
    x = typed_values(x) if isinstance(x, str) else x
    cells = as_matrix([x] if np.isscalar(x) else x, labels=True, name="x").cells
    texts = [cell for cell in cells[:1000, 0] if isinstance(cell, str)] if cells.dtype.kind in "OU" else []
    return bool(texts) and sum(spelled_fraction(text) is None for text in texts) > len(cells[:1000]) / 2


def _suited(tally: Sample | None, whole: bool) -> list[Any]:
    if tally is None:
        return [d.Categorical]
    if not whole:
        return list(_CONTINUOUS)
    if tally.low >= 0 and tally.high <= 1:
        return [d.Bernoulli]
    few = 1 < len(tally.values) <= min(_MOST_LEVELS, tally.n / 5)
    counts = _COUNTS if tally.high < 1e12 else ()  # Beyond that, a unit is lost beside the value.
    return [*counts, *[d.Categorical] * few, *(family for family in _CONTINUOUS if family is not d.Beta)]


def _step(sample: Any) -> int:
    """What whole values were rounded to, such as 25 g. A few may share a factor by chance."""
    if len(sample.values) < _LEAST_FOR_STEP or sample.high - sample.low > 2**53:
        return 1
    return int(np.gcd.reduce((sample.values - sample.low).astype(np.int64))) or 1


def _scored(found: Estimate, tally: Sample | None, step: int) -> Candidate:
    fitted, log_likelihood, distance = found.distribution, found.log_likelihood, 0.0
    if tally is not None and not isinstance(fitted, d.Categorical):
        x, half = tally.values, step / 2
        if step > fitted.discrete:
            log_likelihood = float(tally.weights @ _log_rounding_to(fitted, x, half))
        upto = tally.weights.cumsum() / tally.n
        above = fitted.cdf(x + half)
        below = fitted.cdf(x - half) if half else above
        distance = float(max(abs(upto - above).max(), abs(upto - tally.weights / tally.n - below).max()))
    domains = found._fit.likelihood.domains
    k = sum(domains[name].freedom(value) for name, value in found.parameters.items())
    return Candidate(
        type(fitted).__name__, found, log_likelihood, k, k * math.log(found.n) - 2 * log_likelihood, distance
    )


def _log_rounding_to(fitted: Any, x: np.ndarray, half: float) -> np.ndarray:
    """The probability within ``half`` of each value, from the nearer tail."""
    upper = x > fitted.median
    inner = np.where(upper, fitted.log_survival(x - half), fitted.log_cdf(x + half))
    outer = np.where(upper, fitted.log_survival(x + half), fitted.log_cdf(x - half))
    with np.errstate(all="ignore"):  # Where the tails barely differ, the density is the better figure.
        flat = fitted.log_prob(x) + math.log(2 * half)
        return np.where(outer - inner < -1e-6, inner + np.log(-np.expm1(outer - inner)), flat)


def _working(
    candidates: list[Candidate], reasons: dict[str, Message], step: int
) -> tuple[Message, list[Section]]:
    best, *others = candidates
    n, rule = best.estimate.n, symbol("k ln n − 2ℓ")
    scores = [
        Equation(
            symbol("BIC(#)", one.family),
            Number(one.n_parameters) * call("ln", n) - Number(2) * nats(one.log_likelihood),
            nats(one.bic),
            rule,
        )
        for one in candidates
    ]
    rows = [
        [one.estimate.distribution.written(), nats(one.log_likelihood), nats(one.bic), round(one.distance, 4)]
        for one in candidates
    ]
    close = [one.family for one in others if one.bic - best.bic < _CLOSE]
    steps = [
        Step(
            _("Fit each family by maximum likelihood. One that cannot give these values is left out."),
            *(
                why if "family" in why.slots else _("{family}: {why}", family=name, why=why)
                for name, why in reasons.items()
            ),
            _(
                "The values are whole and go in steps of {step}, so a family is scored by its probability of "
                "rounding to each. A density could not be compared with a probability.",
                step=step,
            )
            if step
            else None,
        ),
        Step(
            _("More parameters always fit better, so BIC charges for each of the k. The least BIC wins."),
            *scores,
        ),
        Conclusion(
            _(
                "Of the families that suit the {used}, {family} has the least BIC. The distance is the "
                "greatest gap between the data's CDF and the fitted one.",
                used=values_used(best.estimate._fit.likelihood),
                family=best.family,
            ),
            Table([_("distribution"), _("log-likelihood"), "BIC", _("distance")], rows, frozenset({(0, 2)})),
            _("The data can hardly tell it from: {families}.", families=close) if close else None,
            _(
                "Even the best is further from the data than chance explains. If they have several peaks, "
                "try a mixture."
            )
            if best.distance * math.sqrt(n) > _KOLMOGOROV
            else None,
        ),
    ]
    title, own = best.estimate._working()
    derivation = [Step(step.text, *step.content) for step in own if isinstance(step, Step)]
    return _("Which distribution fits?"), [Section(_("The working"), steps), Section(title, derivation)]
