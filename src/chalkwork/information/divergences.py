"""How far one distribution is from another: cross-entropy, KL and JS."""

import math
from dataclasses import dataclass
from typing import Any

from chalkwork.distributions import Continuous
from chalkwork.errors import InputError
from chalkwork.information import neighbours, quadrature
from chalkwork.information.closed_forms import ClosedForm, closed_form
from chalkwork.information.comparing import Aligned, align, is_measured, read_two
from chalkwork.information.notation import LN2, Unit
from chalkwork.information.reading import Outcomes
from chalkwork.information.results import Information, information
from chalkwork.information.sums import entropy_bits, kl_bits
from chalkwork.language import _
from chalkwork.working.later import later


@dataclass
class Comparison:
    """What was found on the way, for the working. Amounts are in bits."""

    p: Any
    q: Any
    method: str = "sum"
    table: Aligned | None = None
    form: ClosedForm | None = None
    estimate: neighbours.Estimate | None = None
    log_likelihood: float | None = None  # of measurements, in nats
    halves: tuple[float, float] | None = None  # the KL of each from their mixture

    def result(self, bits: float, unit: Unit, measure: str, *more: Any) -> Information:
        working = later(f"information.divergence_steps.{measure}", self, *more)
        picture = later("information.pictures.two", self)
        return information(bits, unit, [self.p, self.q], self.method, working, picture)

    def entropy(self) -> float:
        if not isinstance(self.p, Outcomes):
            return float(self.p.entropy) / LN2
        return neighbours.entropy(self.p).nats / LN2 if is_measured(self.p) else entropy_bits(self.p.shares)

    @property
    def is_fit(self) -> bool:
        return isinstance(self.p, Outcomes) and isinstance(self.q, Continuous)

    def mean_surprise(self) -> float:
        logs = self.q.log_prob(self.p.names)
        if logs.max() == math.inf:
            raise InputError(
                _("The density q is infinite at {value}, which p holds.", value=self.p.names[logs.argmax()])
            )
        mean = float((self.p.shares * logs).sum())
        self.method, self.log_likelihood = "likelihood", mean * self.p.total
        return -mean / LN2

    def kl(self) -> float:
        p, q = self.p, self.q
        if isinstance(p, Continuous) and isinstance(q, Continuous) and not _covers(q, p):
            self.method = "support"
            return math.inf
        if form := None if isinstance(p, Outcomes) else closed_form(p, q):
            self.method, self.form = "formula", form
            return max(0.0, form.nats / LN2)
        if not is_measured(p):
            self.table = align(p, q, whole_q=False)
            return self.table.kl_bits()
        if self.is_fit:
            surprise = self.mean_surprise()
            return surprise if surprise == math.inf else max(0.0, surprise - self.entropy())
        if self._are_samples():
            self.estimate = neighbours.kl(p, q)
            return max(0.0, self.estimate.nats / LN2)
        return quadrature.kl(p, q) / LN2

    def js(self) -> float:
        p, q = self.p, self.q
        if not is_measured(p):
            self.table = table = align(p, q, whole_q=True)
            mixture = table.mixture
            self.halves = kl_bits(table.p, mixture), kl_bits(table.q, mixture)
        elif self._are_samples():
            self.estimate = neighbours.js(p, q)
            return self.estimate.nats / LN2
        else:
            self.halves = quadrature.from_mixture(p, q) / LN2, quadrature.from_mixture(q, p) / LN2
        return sum(self.halves) / 2

    def _are_samples(self) -> bool:
        samples = isinstance(self.p, Outcomes)
        if samples != isinstance(self.q, Outcomes):
            raise InputError(
                _("Measurements can be compared with a density only by KL or cross-entropy, with them as p.")
            )
        self.method = "neighbours" if samples else "quadrature"
        return samples


def _covers(q: Continuous, p: Continuous) -> bool:
    return q.support[0] <= p.support[0] and p.support[1] <= q.support[1]


def kl(p: Any, q: Any, base: Any = 2, *, read: Any = None) -> Information:
    """The Kullback–Leibler divergence D(p ‖ q): the mean under p of log(p / q).

    Each is anything that `entropy` takes. ``read`` overrules how both are taken, or as a pair each.
    """
    unit, comparison = Unit.of(base), Comparison(*read_two(p, q, read))
    return comparison.result(comparison.kl(), unit, "kl")


def cross_entropy(p: Any, q: Any, base: Any = 2, *, read: Any = None) -> Information:
    """The mean under p of −log q, which is p's entropy plus `kl`."""
    unit, comparison = Unit.of(base), Comparison(*read_two(p, q, read))
    if comparison.is_fit:
        return comparison.result(comparison.mean_surprise(), unit, "cross_entropy", None)
    extra, own = comparison.kl(), comparison.entropy()
    return comparison.result(own + extra, unit, "cross_entropy", (own, extra))


def js(p: Any, q: Any, base: Any = 2, *, read: Any = None) -> Information:
    """The Jensen–Shannon divergence: the mean KL of p and of q from their even mixture. At most 1 bit."""
    unit, comparison = Unit.of(base), Comparison(*read_two(p, q, read))
    return comparison.result(min(max(comparison.js(), 0.0), 1.0), unit, "js")
