"""The likelihoods of the exponential, the gamma and its kin, and the beta."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import digamma

from chalkwork.distributions import Beta, ChiSquared, Exponential, Gamma, InverseGamma
from chalkwork.distributions.estimation.counts import chi_squared
from chalkwork.distributions.estimation.domains import POSITIVE, Point
from chalkwork.distributions.estimation.likelihood import Formulaic, Interval, Likelihood, Statistic, Terms
from chalkwork.distributions.estimation.notation import ln, ln_gamma, psi, psi_slope
from chalkwork.distributions.special import GREATEST_SHAPE, gamma_shape, trigamma
from chalkwork.language import _
from chalkwork.working.expressions import Expression, Number


def require_positive(likelihood: Likelihood) -> None:
    if likelihood.sample.low <= 0:
        need = _("{family} needs values above 0", family=likelihood.family.__name__)
        likelihood.sample.refuse(lambda x: x <= 0, need)


def _inverse_digamma(y: float) -> float:
    x = math.exp(y) + 0.5 if y >= -2.22 else -1 / (y + np.euler_gamma)
    for _step in range(5):  # From Minka's guess, enough for fourteen digits.
        x -= (digamma(x) - y) / trigamma(x)
    return float(x)


def concentrations(likelihood: Likelihood, mean_logs: Sequence[float], known: Sequence[Any]) -> list[float]:
    """Newton's method for a Dirichlet, whose second derivatives are a diagonal plus a constant."""
    free = [k for k, value in enumerate(known) if value is None]
    shortfall = 1 - sum(map(math.exp, mean_logs))  # of the geometric means; 0 if the rows are all alike
    if len(free) < len(known):
        a = [1.0 if value is None else float(value) for value in known]
    elif shortfall < 0.05 / GREATEST_SHAPE:
        likelihood.no_spread()
    else:
        a = [0.5 + (len(free) - 1) * math.exp(log) / (2 * shortfall) for log in mean_logs]
    for _step in range(200):
        both = np.array([*a, sum(a)])
        psis, curves = digamma(both).tolist(), trigamma(both).tolist()
        alone = [(psis[-1] - psis[k] + mean_logs[k]) / curves[k] for k in free]
        shared = sum(alone) / (1 / curves[-1] - sum([1 / curves[k] for k in free]))
        change = 0.0
        for k, step in zip(free, alone, strict=True):
            ratio = (step + shared / curves[k]) / a[k]
            a[k] *= 1 + ratio if ratio > 0 else 1 / (1 - ratio)  # Going down in 1 / a never passes 0.
            change = max(change, abs(ratio))
        if change < 1e-6 + 1e-14 * both[-1]:
            return a
    return likelihood.no_spread()


class ExponentialLikelihood(Formulaic):
    family, domains = Exponential, {"rate": POSITIVE}

    def prepare(self) -> None:
        if self.sample.low < 0:
            self.sample.refuse(lambda x: x < 0, _("the exponential family needs 0 or more"))
        self.total = self.sample.total()

    def solve(self) -> Point:
        if not self.total:
            self.no_spread()
        return {"rate": self.sample.n / self.total}

    def statistics(self) -> list[Statistic]:
        return [Statistic("T", self.total, lambda x, s: x)]

    def formula(self, s: Terms) -> Expression:
        return s.size * ln(s.rate) - s.rate * s.T

    def slopes(self, s: Terms) -> dict[str, Expression]:
        return {"rate": s.size / s.rate - s.T}

    def solutions(self, s: Terms) -> dict[str, Expression]:
        return {"rate": s.size / s.T}

    def curvatures(self, s: Terms) -> list[list[Expression]]:
        return [[s.size / s.rate**2]]

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        df, twice = 2 * self.sample.n, 2 * Number(self.total)
        why = _(
            "Twice the total times the true rate is chi-squared on {df} degrees of freedom (an exact "
            "interval).",
            df=df,
        )
        return Interval(chi_squared(df, tail) / twice, chi_squared(df, 1 - tail) / twice, why)


class _GammaSums(Formulaic):
    inverted: ClassVar[bool] = False  # whether it is 1 / x that is gamma

    def _seen(self, x: Any) -> Any:
        return 1 / x if self.inverted else x

    def prepare(self) -> None:
        """The logarithms are of x over its mean, so the units cost no digits."""
        require_positive(self)
        sample = self.sample.mapped(lambda x: 1 / x) if self.inverted else self.sample
        self.total = sample.total()
        mean = float(self.total / sample.n)
        self.gap = -sample.log_sum(1 / mean) / sample.n
        self.mean_log = math.log(mean) - self.gap

    def statistics(self) -> list[Statistic]:
        return [
            Statistic("T", self.total, lambda x, s: self._seen(x)),
            Statistic("L", self.mean_log * self.sample.n, lambda x, s: ln(self._seen(x))),
        ]


class GammaLikelihood(_GammaSums):
    family: ClassVar[Any] = Gamma
    domains: ClassVar = {"shape": POSITIVE, "rate": POSITIVE}

    @property
    def _second(self) -> str:
        return list(self.domains)[1]

    def solve(self) -> Point:
        second = self._second
        if second in self.known:
            return {"shape": _inverse_digamma(self.mean_log + math.log(self.known[second]))}
        if self.known:
            return {second: self.known["shape"] * self.sample.n / self.total}
        if self.gap < 0.5 / GREATEST_SHAPE:
            self.no_spread()
        shape = float(gamma_shape(self.gap))
        return {"shape": shape, second: shape * self.sample.n / self.total}

    def formula(self, s: Terms) -> Expression:
        rate = getattr(s, self._second)
        power = s.shape + 1 if self.inverted else s.shape - 1
        return s.size * s.shape * ln(rate) - s.size * ln_gamma(s.shape) + power * s.L - rate * s.T

    def slopes(self, s: Terms) -> dict[str, Expression]:
        rate = getattr(s, self._second)
        return {
            "shape": s.size * ln(rate) - s.size * psi(s.shape) + s.L,
            self._second: s.size * s.shape / rate - s.T,
        }

    def solutions(self, s: Terms) -> dict[str, Expression]:
        return {self._second: s.size * s.shape / s.T}

    def curvatures(self, s: Terms) -> list[list[Expression]]:
        rate = getattr(s, self._second)
        across = -(s.size / rate)
        return [[s.size * psi_slope(s.shape), across], [across, s.size * s.shape / rate**2]]


class InverseGammaLikelihood(GammaLikelihood):
    """1 / x is gamma, with the scale as its rate."""

    family, inverted = InverseGamma, True
    domains: ClassVar = {"shape": POSITIVE, "scale": POSITIVE}


class ChiSquaredLikelihood(_GammaSums):
    family, domains = ChiSquared, {"df": POSITIVE}

    def solve(self) -> Point:
        return {"df": 2 * _inverse_digamma(self.mean_log - math.log(2))}

    def formula(self, s: Terms) -> Expression:
        return (s.df / 2 - 1) * s.L - s.T / 2 - s.size * (s.df / 2 * ln(2) + ln_gamma(s.df / 2))

    def slopes(self, s: Terms) -> dict[str, Expression]:
        return {"df": s.L / 2 - s.size * ln(2) / 2 - s.size * psi(s.df / 2) / 2}

    def curvatures(self, s: Terms) -> list[list[Expression]]:
        return [[s.size * psi_slope(s.df / 2) / 4]]


class BetaLikelihood(Formulaic):
    family, domains = Beta, {"a": POSITIVE, "b": POSITIVE}

    def prepare(self) -> None:
        sample = self.sample
        if sample.low <= 0 or sample.high >= 1:
            sample.refuse(lambda x: (x <= 0) | (x >= 1), _("Beta needs values above 0 and below 1"))
        self.logs = sample.add(np.log), sample.add(lambda x: np.log1p(-x))

    def solve(self) -> Point:
        known = [self.known.get("a"), self.known.get("b")]
        found = concentrations(self, [log / self.sample.n for log in self.logs], known)
        return {name: value for name, value in zip("ab", found, strict=True) if name not in self.known}

    def statistics(self) -> list[Statistic]:
        return [
            Statistic("L", self.logs[0], lambda x, s: ln(x)),
            Statistic("M", self.logs[1], lambda x, s: ln(1 - x)),
        ]

    def formula(self, s: Terms) -> Expression:
        scaling = ln_gamma(s.a + s.b) - ln_gamma(s.a) - ln_gamma(s.b)
        return (s.a - 1) * s.L + (s.b - 1) * s.M + s.size * scaling

    def slopes(self, s: Terms) -> dict[str, Expression]:
        both = psi(s.a + s.b)
        return {"a": s.L + s.size * (both - psi(s.a)), "b": s.M + s.size * (both - psi(s.b))}

    def curvatures(self, s: Terms) -> list[list[Expression]]:
        both = psi_slope(s.a + s.b)
        across = -(s.size * both)
        return [[s.size * (psi_slope(s.a) - both), across], [across, s.size * (psi_slope(s.b) - both)]]
