"""The working of a MAP estimate."""

import math
from itertools import islice
from typing import Any

import numpy as np

from chalkwork import distributions as d
from chalkwork.distributions.estimation.conjugates import Pair
from chalkwork.distributions.estimation.domains import REAL, Point
from chalkwork.distributions.estimation.fits import Fit, entry
from chalkwork.distributions.estimation.likelihood_steps import log_likelihood, sums, values_used
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Number, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table


def stated(name: Message, distribution: Any) -> Definition:
    """On a line of its own, since one with a matrix is too wide for a sentence."""
    return Definition(symbol("#", name), distribution.written())


def update(pair: Pair) -> Step:
    return Step(pair.why, *pair.update_working(), stated(_("posterior"), pair.posterior))


def _priors(fit: Fit) -> Step:
    def named(prior: Any) -> Any:
        return prior.written() if isinstance(prior, d.Distribution) else _("the function given")

    names = ("mean", "variance") if isinstance(fit.prior.joint, d.NormalInverseGamma) else fit.point
    parts = fit.prior.parts or {", ".join(names): fit.prior.joint}
    covered = {"sd" if name == "variance" else name for name in parts}
    flat = [] if fit.prior.joint else [name for name in fit.point if name not in covered]
    return Step(
        _(
            "By Bayes' rule the posterior is the likelihood times the prior, over a constant. So its peak, "
            "the MAP estimate, is where ℓ plus the log-prior is greatest."
        ),
        *(_("The prior on {name} is {prior}.", name=name, prior=named(part)) for name, part in parts.items()),
        _("The prior on {name} is flat.", name=flat) if flat else None,
    )


def _neighbours(fit: Fit) -> list[tuple[Any, Point]]:
    """A little to each side of the peak, if there is one unknown number."""
    (name, value), *others = fit.point.items()
    if others or np.ndim(value) or isinstance(fit.prior.parts.get(name), d.Discrete):
        return []
    likelihood, domain = fit.likelihood, fit.likelihood.domains[name]
    step = 0.3 * (likelihood.unit() if domain is REAL else 1.0) / math.sqrt(likelihood.sample.n)
    sides = (_("a little lower"), -step), (_("a little higher"), step)
    return [(label, {name: domain.moved(value, by)}) for label, by in sides if domain.surrounds(value)]


def _search(fit: Fit) -> Step:
    likelihood, log_prior = fit.likelihood, fit.prior.log_density(fit.point)
    places = [("MAP", fit.point), *_neighbours(fit), *([("MLE", fit.mle.point)] if fit.mle else [])]
    numbers = [name for name, value in fit.point.items() if not np.ndim(value)]
    rows = []
    for label, place in places:
        point = {name: np.asarray(value, float)[()] for name, value in place.items()}
        with np.errstate(all="ignore"):
            parts = float(likelihood.log_likelihood(point)), fit.prior.log_density(point)
        rows.append([label, *(Number(cell, 6) for cell in (*map(point.get, numbers), *parts, sum(parts)))])
    best = Number(fit.log_likelihood) + log_prior
    return Step(
        _(
            "There is no conjugate update for this prior here, so the peak is found by search. The sum is "
            "lower anywhere else."
        ),
        Equation(symbol("ℓ + ln p(θ)"), best, fit.log_likelihood + log_prior),
        Table(["", *map(likelihood.letter, numbers), symbol("ℓ"), _("log-prior"), _("sum")], rows),
    )


def _conclusion(fit: Fit) -> Conclusion:
    rows = []
    for label, name, place in islice(fit.entries(), MOST_ROWS):
        values = [entry(one.point[name], place) for one in (fit, fit.mle) if one]
        rows.append([label, *(resolving(value, abs(values[0] - values[-1])) for value in values)])
    return Conclusion(
        _(
            "The most probable {family} distribution, given the prior and the {used}:",
            family=fit.likelihood.family.title,
            used=values_used(fit.likelihood),
        ),
        Table([_("parameter"), "MAP", *["MLE"] * bool(fit.mle)], rows),
        part_shown(len(rows), sum(1 for _entry in fit.entries())),
        _("The maximum-likelihood estimate (MLE) ignores the prior, whose pull fades as data grow.")
        if fit.mle
        else _("Without the prior, these data would give no estimate."),
    )


def working(fit: Fit) -> tuple[Message, list[Step]]:
    likelihood = fit.likelihood
    steps = [sums(likelihood), log_likelihood(likelihood, fit.point, fit.log_likelihood), _priors(fit)]
    if fit.pair:
        steps += [
            update(fit.pair),
            Step(_("The estimate is the posterior's mode."), *fit.pair.peak_working()),
        ]
    else:
        steps.append(_search(fit))
    title = _("MAP estimate: {family} distribution", family=likelihood.family.title)
    return title, [*filter(None, steps), _conclusion(fit)]
