"""Conjugate pairs of one or two numbers: the posterior is the prior's own family, with the sums added."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any, ClassVar

from chalkwork import distributions as d
from chalkwork.distributions.estimation.domains import Point
from chalkwork.distributions.estimation.likelihood import Terms
from chalkwork.distributions.estimation.notation import (
    letter_of,
    ln,
    ln_gamma,
    root,
    value_of,
    worked,
)
from chalkwork.language import Message, _
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import PI, Expression, Number, symbol
from chalkwork.working.steps import Block

_MOST_EXACT_TRIALS = 200


class Pair(ABC):
    """A prior with a likelihood. ``parameters`` are the posterior's, exact where they can be."""

    why: ClassVar[Message]
    parameters: Point

    def __init__(self, prior: Any, likelihood: Any) -> None:
        self.prior, self.likelihood = prior, likelihood
        self.before = prior.exact if likelihood.sample.exact else prior.parameters
        self.parameters = self.updated()
        self.posterior = type(prior)(**self.parameters, **self.labels())

    def labels(self) -> Point:
        """Of the posterior's variables."""
        return {}

    @abstractmethod
    def updated(self) -> Point: ...

    @abstractmethod
    def predictive(self) -> Any:
        """The distribution of one more value."""

    @abstractmethod
    def marginals(self, joint: Any) -> dict[str, Any]:
        """Of each number that the prior or the posterior is about."""

    @abstractmethod
    def peak(self) -> Point:
        """The posterior's mode, in the likelihood's parameters."""

    def log_evidence(self) -> float:
        """Likelihood times prior over posterior, which keeps its digits however large the counts."""
        fit, before, after = self.bayes_terms()
        return fit + before - after

    def bayes_terms(self) -> tuple[float, float, float]:
        """The log-likelihood, log-prior and log-posterior amid the posterior, where none is extreme."""
        first, *others = free = self.likelihood.free
        at = self.posterior.mode if others else self.posterior.mean
        fit = self.likelihood.log_likelihood(dict(zip(free, at, strict=True)) if others else {first: at})
        return float(fit), float(self.prior.log_prob(at)), float(self.posterior.log_prob(at))

    def evidence(self) -> Any:
        return math.exp(log) if (log := self.log_evidence()) < 709 else math.inf

    @abstractmethod
    def update_working(self) -> list[Block | None]: ...

    @abstractmethod
    def peak_working(self) -> list[Block | None]: ...

    @abstractmethod
    def evidence_working(self) -> list[Block | None]: ...


def urn_probability(before: Any, counts: Any) -> Fraction | None:
    """Of one sequence with these counts, if it is short: each draw adds 1 to its own concentration."""
    if sum(counts) > _MOST_EXACT_TRIALS or any(count % 1 for count in counts):
        return None

    def rising(start: Any, count: Any) -> Any:
        return math.prod((start + step for step in range(int(count))), start=Fraction(1))

    return math.prod(map(rising, before, counts)) / rising(sum(before), sum(counts))


class _Formulas(Pair):
    """``s`` are the likelihood's terms, ``old`` the prior's parameters and ``new`` the posterior's."""

    @abstractmethod
    def updates(self, s: Terms, old: Terms) -> dict[str, Expression]: ...

    @abstractmethod
    def peaks(self, new: Terms) -> dict[str, Expression]: ...

    @abstractmethod
    def log_share(self, s: Terms, old: Terms, new: Terms) -> Expression:
        """The logarithm of the evidence."""

    def _numbers(self, *groups: Point) -> list[Terms]:
        wrapped = (Terms(**{name: Number(value) for name, value in group.items()}) for group in groups)
        return [self.likelihood.numbers({}), *wrapped]

    def _symbols(self) -> list[Terms]:
        family = type(self.prior)
        marked = (Terms(**{name: letter_of(family, name, mark) for name in self.before}) for mark in "0n")
        return [self.likelihood.symbols(), *marked]

    def updated(self) -> Point:
        return {name: value_of(rule) for name, rule in self.updates(*self._numbers(self.before)).items()}

    def marginals(self, joint: Any) -> dict[str, Any]:
        return {self.likelihood.free[0]: joint}

    def peak(self) -> Point:
        return {name: value_of(rule) for name, rule in self.peaks(self._numbers(self.parameters)[1]).items()}

    def log_evidence(self) -> float:
        if self.likelihood.rereads and math.isfinite(log := super().log_evidence()):
            return log
        return float(value_of(self.log_share(*self._numbers(self.before, self.parameters))))

    def update_working(self) -> list[Block | None]:
        s, old, new = self._symbols()
        rules = self.updates(s, old)
        return [
            Equation(getattr(new, name), filled, self.parameters[name], rules[name])
            for name, filled in self.updates(*self._numbers(self.before)).items()
        ]

    def peak_working(self) -> list[Block | None]:
        rules = self.peaks(self._symbols()[2])
        return [
            worked(
                self.likelihood.letter(name, "MAP"), filled, None if filled == rules[name] else rules[name]
            )
            for name, filled in self.peaks(self._numbers(self.parameters)[1]).items()
        ]

    def evidence_working(self) -> list[Block | None]:
        filled = self.log_share(*self._numbers(self.before, self.parameters))
        return [Equation(symbol("ln p(x)"), filled, self.log_evidence(), self.log_share(*self._symbols()))]


def _gamma_ratio(old_shape: Any, old_rate: Any, shape: Any, rate: Any) -> Expression:
    return old_shape * ln(old_rate) - shape * ln(rate) + ln_gamma(shape) - ln_gamma(old_shape)


class BetaBinomial(_Formulas):
    why = _(
        "The prior and the likelihood are both a power of p times a power of 1 − p, so the powers add: "
        "successes to a, and failures to b."
    )

    def updates(self, s: Terms, old: Terms) -> dict[str, Expression]:
        successes, trials = self.likelihood.outcomes(s.size, s.k, getattr(s, "n", None))
        return {"a": old.a + successes, "b": old.b + (trials - successes)}

    def peaks(self, new: Terms) -> dict[str, Expression]:
        a, b = self.parameters.values()
        return {"p": (new.a - 1) / (new.a + new.b - 2) if min(a, b) > 1 else Number(int(a > b))}

    def log_share(self, s: Terms, old: Terms, new: Terms) -> Expression:
        after, before = (ln_gamma(at.a) + ln_gamma(at.b) - ln_gamma(at.a + at.b) for at in (new, old))
        return after - before + s.C if hasattr(s, "C") else after - before

    def evidence(self) -> Any:
        sample, n = self.likelihood.sample, self.likelihood.known.get("n", 1)
        successes, trials = self.likelihood.counted()
        weights = sample.exact and (sample.weights or [1] * len(sample.values))
        if not weights or any(weight % 1 for weight in weights):
            return super().evidence()
        one = urn_probability(self.before.values(), [successes, trials - successes])
        orders = (math.comb(n, int(x)) ** int(w) for x, w in zip(sample.values, weights, strict=True))
        return one * math.prod(orders) if one else super().evidence()

    def predictive(self) -> Any:
        a, b = self.parameters.values()
        n = self.likelihood.known.get("n")
        return d.BetaBinomial(n, a, b) if n else d.Bernoulli(a / (a + b))


class GammaPoisson(_Formulas):
    why = _(
        "The prior and the likelihood are both a power of the rate times an exponential in it, and so is "
        "their product. The powers add, which gives the new a, and the factors in the exponent add, which "
        "gives the new b."
    )

    def updates(self, s: Terms, old: Terms) -> dict[str, Expression]:
        return {"shape": old.shape + s.T, "rate": old.rate + s.size}

    def peaks(self, new: Terms) -> dict[str, Expression]:
        return {"rate": (new.shape - 1) / new.rate if self.parameters["shape"] > 1 else Number(0)}

    def log_share(self, s: Terms, old: Terms, new: Terms) -> Expression:
        ratio = _gamma_ratio(old.shape, old.rate, new.shape, new.rate)
        return ratio - s.C if hasattr(s, "C") else ratio

    def predictive(self) -> Any:
        shape, rate = self.parameters.values()
        # The variances differ by one part in ``rate``, and beyond this 1 − p would lose more than that.
        return d.NegativeBinomial(shape, rate / (rate + 1)) if rate < 1e8 else d.Poisson(shape / rate)


class GammaExponential(GammaPoisson):
    def updates(self, s: Terms, old: Terms) -> dict[str, Expression]:
        return {"shape": old.shape + s.size, "rate": old.rate + s.T}

    def predictive(self) -> Any:
        return d.Lomax(*self.parameters.values())


class NormalMean(_Formulas):
    why = _(
        "The product of two normal curves is a normal curve. Precisions, which are 1 over the variances, "
        "add; the mean moves from the prior's towards the data's by the data's share of the precision."
    )

    def updates(self, s: Terms, old: Terms) -> dict[str, Expression]:
        share = s.size * old.sd**2 / (s.size * old.sd**2 + s.sd**2)
        return {
            "mean": old.mean + share * (s.m - old.mean),
            "sd": 1 / root(1 / old.sd**2 + s.size / s.sd**2),
        }

    def peaks(self, new: Terms) -> dict[str, Expression]:
        return {"mean": new.mean}

    def log_share(self, s: Terms, old: Terms, new: Terms) -> Expression:
        surprise = s.size * (s.m - old.mean) ** 2 / (2 * (s.size * old.sd**2 + s.sd**2))
        return ln(new.sd / old.sd) - s.size / 2 * ln(2 * PI * s.sd**2) - s.S / (2 * s.sd**2) - surprise

    def predictive(self) -> Any:
        return d.Normal(self.parameters["mean"], math.hypot(self.posterior.sd, self.likelihood.known["sd"]))


class NormalVariance(_Formulas):
    why = _(
        "The prior and the likelihood are both a power of the variance times an exponential in 1 over it, "
        "so half the count adds to the shape, and half the sum of squares to the scale."
    )

    def updates(self, s: Terms, old: Terms) -> dict[str, Expression]:
        return {
            "shape": old.shape + s.size / 2,
            "scale": old.scale + (s.S + s.size * (s.m - s.mean) ** 2) / 2,
        }

    def marginals(self, joint: Any) -> dict[str, Any]:
        return {"variance": joint}

    def peaks(self, new: Terms) -> dict[str, Expression]:
        return {"sd": root(new.scale / (new.shape + 1))}

    def log_share(self, s: Terms, old: Terms, new: Terms) -> Expression:
        return _gamma_ratio(old.shape, old.scale, new.shape, new.scale) - s.size / 2 * ln(2 * PI)

    def predictive(self) -> Any:
        shape, scale = self.parameters.values()
        return d.StudentT(2 * shape, self.likelihood.known["mean"], math.sqrt(scale / shape))


class NormalBoth(NormalVariance):
    why = _(
        "The prior counts as some earlier values, so pool them with the data: the counts add, the means "
        "are averaged by count, and the sums of squares add, with a term for the gap between the means."
    )

    def updates(self, s: Terms, old: Terms) -> dict[str, Expression]:
        count, gap = old.count + s.size, s.m - old.location
        return {
            "location": old.location + s.size * gap / count,
            "count": count,
            "shape": old.shape + s.size / 2,
            "scale": old.scale + s.S / 2 + old.count * s.size * gap**2 / (2 * count),
        }

    def marginals(self, joint: Any) -> dict[str, Any]:
        return dict(zip(("mean", "variance"), joint.marginals, strict=True))

    def peaks(self, new: Terms) -> dict[str, Expression]:
        return {"mean": new.location, "sd": root(new.scale / (new.shape + Fraction(3, 2)))}

    def log_share(self, s: Terms, old: Terms, new: Terms) -> Expression:
        return super().log_share(s, old, new) + ln(old.count / new.count) / 2

    def predictive(self) -> Any:
        location, count, shape, scale = self.parameters.values()
        return d.StudentT(2 * shape, location, math.sqrt(scale * (count + 1) / (shape * count)))
