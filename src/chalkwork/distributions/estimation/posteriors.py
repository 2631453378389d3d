"""A conjugate posterior, with its credible intervals, its prediction and the evidence."""

from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from chalkwork.distributions.estimation.conjugates import Pair
from chalkwork.distributions.estimation.estimates import Inferred
from chalkwork.distributions.estimation.fits import as_level
from chalkwork.distributions.estimation.likelihood_steps import held_fixed, sums, values_used
from chalkwork.distributions.estimation.map_steps import stated, update
from chalkwork.distributions.estimation.priors import PAIRS, conjugate, with_prior
from chalkwork.distributions.estimation.steps import interval_header
from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_ROWS, nats, part_shown, percent
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import LEAST_LOG, Number, from_log, resolving, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Conclusion, Step, Table


@dataclass(frozen=True, eq=False)
class Posterior(Inferred):
    level: float
    _pair: Pair = field(repr=False)
    _lazy = "predictive", "intervals", "evidence", "log_evidence"

    @property
    def marginals(self) -> dict[str, Any]:
        """The posterior of each unknown number on its own."""
        return self._pair.marginals(self.distribution)

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Credible intervals, with equal tails."""
        return {name: part.interval(self.level) for name, part in self.marginals.items()}

    @property
    def predictive(self) -> Any:
        """The distribution of the next value."""
        return self._pair.predictive()

    @property
    def log_evidence(self) -> float:
        return self._pair.log_evidence()

    @property
    def evidence(self) -> Any:
        """The probability or density of the values in their order, averaged over the prior."""
        return self._pair.evidence()


def posterior(
    prior: Any, family: Any, x: Any, weights: Any = None, *, level: float = 0.95, **known: Any
) -> Posterior:
    """Update a conjugate ``prior`` on the parameters of ``family`` that are not given as keywords."""
    level = as_level(level)
    likelihood, matched = with_prior(family, x, weights, known, prior)
    if not (pair := conjugate(matched, likelihood)):
        pairs = [
            _("{prior} (unknown: {names})", prior=kind.__name__, names=names)
            for kind, paired, *names in PAIRS
            if paired is likelihood.family
        ]
        name = likelihood.family.__name__
        raise InputError(
            _(
                "{problem} With any prior, estimate gives the posterior's peak, and Metropolis sampling all "
                "of it.",
                problem=_(
                    "This prior is not conjugate. For {family} use one of: {priors}.",
                    family=name,
                    priors=pairs,
                )
                if pairs
                else _("There is no conjugate update for {family} here.", family=name),
            )
        )
    return Posterior(
        pair.posterior,
        dict(pair.parameters),
        likelihood.sample.n,
        level,
        pair,
        _working=partial(_working, pair, level),
        _picture=later("distributions.estimation.pictures.posterior_picture", pair, level),
    )


def _working(pair: Pair, level: float) -> tuple[Message, list[Step]]:
    likelihood, marginals = pair.likelihood, pair.marginals(pair.posterior)
    evidence, log = pair.evidence(), pair.log_evidence()
    rows = []
    for name, part in islice(marginals.items(), MOST_ROWS):
        low, high = part.interval(level)
        rows.append(
            [name, part.written(), *(resolving(value, (high - low) / 4) for value in (part.mean, low, high))]
        )
    prior, after = stated(_("prior"), pair.prior), stated(_("posterior"), pair.posterior)
    predictive = stated(_("distribution of the next value"), pair.predictive())
    steps = [
        Step(
            _("By Bayes' rule the posterior is the likelihood times the prior, over a constant."),
            prior,
            held_fixed(likelihood),
        ),
        sums(likelihood),
        update(pair),
        Step(
            _(
                "The constant in Bayes' rule is the evidence: the likelihood averaged over the prior. Of "
                "two models, the data favour the one with the greater evidence."
            ),
            *pair.evidence_working(),
            Definition(symbol("p(x)"), from_log(log) if isinstance(evidence, float) else Number(evidence))
            if log > LEAST_LOG
            else None,
        ),
        Step(
            _("To predict, average the model over the posterior, so that the doubt about it is counted too."),
            predictive,
        ),
        Conclusion(
            _("After the {used}:", used=values_used(likelihood)),
            prior,
            after,
            _("Each unknown lies in its credible interval with probability {level}.", level=percent(level)),
            Table([_("parameter"), _("posterior"), _("mean"), *interval_header(level)], rows),
            part_shown(len(rows), len(marginals)),
            predictive,
            _("The log-evidence is {value}.", value=nats(log)),
        ),
    ]
    return _("The posterior, for {family} data", family=likelihood.family.title), list(filter(None, steps))
