"""The likelihoods of counts: Bernoulli, binomial, geometric and Poisson."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import betaincinv, gammaincinv, gammaln

from chalkwork.distributions import Bernoulli, Binomial, Geometric, Poisson
from chalkwork.distributions.base import MOST_COUNT
from chalkwork.distributions.estimation.domains import POSITIVE, UNIT, Point
from chalkwork.distributions.estimation.likelihood import Formulaic, Interval, Likelihood, Statistic, Terms
from chalkwork.distributions.estimation.notation import ln, times_ln
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.io.exact import as_fraction
from chalkwork.language import _
from chalkwork.working.expressions import Expression, Number, call


def require_counts(likelihood: Likelihood, least: int = 0, most: int = MOST_COUNT) -> None:
    sample = likelihood.sample
    if sample.low < least or sample.high > most or not sample.is_whole():
        need = _(
            "{family} needs whole numbers from {least} to {most}",
            family=likelihood.family.__name__,
            least=least,
            most="∞" if sample.high <= most == MOST_COUNT else most,
        )
        sample.refuse(lambda x: (x < least) | (x > most) | (x != np.floor(x)), need)


def exact_proportion(successes: Any, failures: Any, tail: float, stopped: bool = False) -> Interval:
    """Clopper and Pearson's. Trials that ``stopped`` at a success have one fewer left to chance."""
    successes, failures = np.asarray(successes, float), np.asarray(failures, float)
    return Interval(
        np.where(successes > 0, betaincinv(successes, failures + 1, tail), 0.0)[()],
        np.where(failures > 0, betaincinv(successes + (not stopped), failures, 1 - tail), 1.0)[()],
        _(
            "Keep every probability under which a count as extreme as this one has a chance above {tail} "
            "(Clopper and Pearson's exact interval).",
            tail=tail,
        ),
    )


def chi_squared(df: Any, below: float) -> Number:
    return Number(2 * gammaincinv(float(df) / 2, below) if df else 0.0)


class _Proportion(Formulaic):
    domains: ClassVar = {"p": UNIT}

    @abstractmethod
    def outcomes(self, size: Any, total: Any, n: Any) -> tuple[Any, Any]:
        """The successes and the trials, as numbers or as expressions."""

    def _outcomes(self, s: Terms) -> tuple[Expression, Expression]:
        return self.outcomes(s.size, s.k, getattr(s, "n", None))

    def counted(self) -> tuple[Any, Any]:
        return self.outcomes(self.sample.n, self.total, self.known.get("n"))

    def prepare(self) -> None:
        self.total = self.sample.total()

    def solve(self) -> Point:
        successes, trials = self.counted()
        return {"p": min(successes / trials, 1)}

    def statistics(self) -> list[Statistic]:
        return [Statistic("k", self.total, lambda x, s: x)]

    def formula(self, s: Terms) -> Expression:
        successes, trials = self._outcomes(s)
        return times_ln(successes, s.p) + times_ln(trials - successes, 1 - s.p)

    def slopes(self, s: Terms) -> dict[str, Expression]:
        successes, trials = self._outcomes(s)
        return {"p": successes / s.p - (trials - successes) / (1 - s.p)}

    def solutions(self, s: Terms) -> dict[str, Expression]:
        successes, trials = self._outcomes(s)
        return {"p": successes / trials}

    def curvatures(self, s: Terms) -> list[list[Expression]]:
        return [[self._outcomes(s)[1] / (s.p * (1 - s.p))]]

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        successes, trials = self.counted()
        return exact_proportion(successes, trials - successes, tail, stopped=self.family is Geometric)


class BernoulliLikelihood(_Proportion):
    family = Bernoulli

    def prepare(self) -> None:
        require_counts(self, most=1)
        super().prepare()

    def outcomes(self, size: Any, total: Any, n: Any) -> tuple[Any, Any]:
        return total, size


class GeometricLikelihood(_Proportion):
    family = Geometric

    def prepare(self) -> None:
        require_counts(self, least=1)
        super().prepare()

    def outcomes(self, size: Any, total: Any, n: Any) -> tuple[Any, Any]:
        return size, total


def trials_of(given: Any) -> int:
    number = as_fraction(given, "n")
    return as_count(int(number) if number.denominator == 1 else given, "n", most=MOST_COUNT)


class _Tallied(Formulaic):
    """With large counts the formula's terms cancel, so the log-probabilities are added up instead."""

    rereads = True

    @cached_property
    def _tally(self) -> Any:
        return self.sample.tallied()

    def log_likelihood(self, point: Point) -> float:
        return self._tally.add(self.distribution(point).log_prob)


class BinomialLikelihood(_Tallied, _Proportion):
    family, settings, size_letter = Binomial, ("n",), "N"

    def prepare(self) -> None:
        if "n" not in self.known:
            raise InputError(_("Binomial needs the number of trials behind each count: give it as n."))
        self.known["n"] = trials_of(self.known["n"])
        require_counts(self, most=self.known["n"])
        super().prepare()

    def outcomes(self, size: Any, total: Any, n: Any) -> tuple[Any, Any]:
        return total, size * n

    @cached_property
    def _orders(self) -> float:
        n = self.known["n"]
        return self.sample.add(lambda x: gammaln(n + 1) - gammaln(x + 1) - gammaln(n - x + 1))

    def statistics(self) -> list[Statistic]:
        orders = Statistic("C", self._orders, lambda x, s: ln(call("C", s.n, x)))
        return [*super().statistics(), orders]

    def formula(self, s: Terms) -> Expression:
        return super().formula(s) + s.C


class PoissonLikelihood(_Tallied):
    family, domains = Poisson, {"rate": POSITIVE}

    def prepare(self) -> None:
        require_counts(self)
        self.total = self.sample.total()

    def solve(self) -> Point:
        return {"rate": self.total / self.sample.n}

    @cached_property
    def _factorials(self) -> float:
        return self.sample.add(lambda x: gammaln(x + 1))

    def statistics(self) -> list[Statistic]:
        return [
            Statistic("T", self.total, lambda x, s: x),
            Statistic("C", self._factorials, lambda x, s: ln(call("!", x))),
        ]

    def formula(self, s: Terms) -> Expression:
        return times_ln(s.T, s.rate) - s.size * s.rate - s.C

    def slopes(self, s: Terms) -> dict[str, Expression]:
        return {"rate": s.T / s.rate - s.size}

    def solutions(self, s: Terms) -> dict[str, Expression]:
        return {"rate": s.T / s.size}

    def curvatures(self, s: Terms) -> list[list[Expression]]:
        return [[s.size / s.rate]]

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        df, twice = 2 * self.total, 2 * Number(self.sample.n)
        why = _(
            "The total is Poisson, whose tails are those of chi-squared: take its quantiles on {low} and "
            "{high} degrees of freedom (an exact interval).",
            low=df,
            high=df + 2,
        )
        return Interval(chi_squared(df, tail) / twice, chi_squared(df + 2, 1 - tail) / twice, why)
