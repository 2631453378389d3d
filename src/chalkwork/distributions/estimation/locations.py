"""The likelihoods of the normal, the log-normal and the uniform."""

import math
from typing import Any, ClassVar

import numpy as np
from scipy.special import stdtrit

from chalkwork.distributions import LogNormal, Normal, Uniform
from chalkwork.distributions.estimation.counts import chi_squared
from chalkwork.distributions.estimation.domains import POSITIVE, REAL, Point
from chalkwork.distributions.estimation.likelihood import Formulaic, Interval, Likelihood, Statistic, Terms
from chalkwork.distributions.estimation.notation import ln, root, worked
from chalkwork.distributions.estimation.shapes import require_positive
from chalkwork.language import _
from chalkwork.working.expressions import PI, Expression, Number, symbol
from chalkwork.working.steps import Step


class NormalLikelihood(Formulaic):
    """The sum of squares is taken about the sample's mean, so the origin does not matter."""

    family: ClassVar[Any] = Normal
    domains: ClassVar = {"mean": REAL, "sd": POSITIVE}

    def prepare(self) -> None:
        self._take(self.sample)

    def _take(self, sample: Any) -> None:
        self.centre = sample.mean()
        self.scatter = sample.scatter(self.centre)

    def _pair(self, s: Terms) -> tuple[Expression, Expression]:
        location, spread = self.domains
        return getattr(s, location), getattr(s, spread)

    def _squares(self, s: Terms) -> Expression:
        return s.S + s.size * (s.m - self._pair(s)[0]) ** 2

    def _variance(self, s: Terms) -> Expression:
        return (s.S if len(self.free) == 2 else self._squares(s)) / s.size

    def solve(self) -> Point:
        location, spread = self.domains
        if spread in self.known:
            return {location: self.centre}
        variance = self.scatter / self.sample.n
        if self.known:
            variance += (self.centre - self.known[location]) ** 2
        if not variance:
            self.no_spread()
        sd = math.sqrt(variance)
        return {spread: sd} if self.known else {location: self.centre, spread: sd}

    def unit(self) -> float:
        return math.sqrt(self.scatter / self.sample.n) or float(self.known.get(list(self.domains)[1], 1.0))

    def rough(self) -> Point:
        guesses = dict(zip(self.domains, (float(self.centre), self.unit()), strict=True))
        return {name: guesses[name] for name in self.free}

    def _seen(self, x: Expression) -> Expression:
        return x

    def statistics(self) -> list[Statistic]:
        return [
            Statistic("m", self.centre, lambda x, s: self._seen(x), averaged=True),
            Statistic("S", self.scatter, lambda x, s: (self._seen(x) - s.m) ** 2),
        ]

    def formula(self, s: Terms) -> Expression:
        sd = self._pair(s)[1]
        return -(s.size / 2 * ln(2 * PI * sd**2)) - self._squares(s) / (2 * sd**2)

    def slopes(self, s: Terms) -> dict[str, Expression]:
        mean, sd = self._pair(s)
        slopes = s.size * (s.m - mean) / sd**2, self._squares(s) / sd**3 - s.size / sd
        return dict(zip(self.domains, slopes, strict=True))

    def solutions(self, s: Terms) -> dict[str, Expression]:
        return dict(zip(self.domains, (s.m, root(self._variance(s))), strict=True))

    def curvatures(self, s: Terms) -> list[list[Expression]]:
        variance = self._pair(s)[1] ** 2
        return [[s.size / variance, Number(0)], [Number(0), 2 * s.size / variance]]

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        n = self.sample.n
        df = n - (len(self.free) == 2)
        df = df if df > 0 else math.nan  # Weights may add up to 1 or less.
        if self.domains[name] is POSITIVE:
            squares = Number(n) * Number(value) ** 2
            why = _(
                "The sum of squares over the true variance is chi-squared on {df} degrees of freedom: "
                "divide by its quantiles (an exact interval).",
                df=df,
            )
            low, high = (root(squares / chi_squared(df, below)) for below in (1 - tail, tail))
            return Interval(low, high, why)
        if self.known:
            why = _("With the spread known, the mean of the values is exactly normal (an exact interval).")
            return super().interval(name, value, error, tail)._replace(why=why)
        reach = Number(-stdtrit(float(df), tail)) * root(Number(self.scatter) / (Number(n) * df))
        why = _(
            "The spread was estimated too, so the mean's error follows Student's t on {df} degrees of "
            "freedom (an exact interval).",
            df=df,
        )
        return Interval(Number(value) - reach, Number(value) + reach, why)

    def remarks(self, point: Point) -> list[Step]:
        if len(point) < 2 or self.sample.n <= 1:
            return []
        s, letters = self.numbers(point), self.symbols()
        why = _(
            "The values lie closer to their own mean than to the true one, so this variance is too small "
            "on average. Dividing by n − 1 removes the bias."
        )
        return [
            Step(
                why,
                worked(symbol("σ_{ML}") ** 2, s.S / s.size, letters.S / letters.size),
                worked(symbol("s^{2}"), s.S / (s.size - 1), letters.S / (letters.size - 1)),
            )
        ]


class LogNormalLikelihood(NormalLikelihood):
    family = LogNormal
    domains: ClassVar = {"log_mean": REAL, "log_sd": POSITIVE}

    def prepare(self) -> None:
        require_positive(self)
        self._take(self.sample.mapped(np.log))

    def _seen(self, x: Expression) -> Expression:
        return ln(x)

    def formula(self, s: Terms) -> Expression:
        return super().formula(s) - s.size * s.m


class UniformLikelihood(Likelihood):
    """Its maximum is at a cliff, where slopes and curvatures say nothing."""

    family, domains = Uniform, {"low": REAL, "high": REAL}

    def prepare(self) -> None:
        sample = self.sample
        self.tightest = {"low": sample.low, "high": sample.high}
        if self.known:
            low, high = self.known.get("low", -math.inf), self.known.get("high", math.inf)
            if sample.low < low or sample.high > high:
                need = _("the values must be from {low} to {high}", low=float(low), high=float(high))
                sample.refuse(lambda x: (x < float(low)) | (x > float(high)), need)
            self.tightest |= self.known
        self.width = self.tightest["high"] - self.tightest["low"]

    def solve(self) -> Point:
        if not self.width:
            self.no_spread()
        return {name: self.tightest[name] for name in self.free} if self.known else self.tightest

    def rough(self) -> Point:
        outwards = {"low": -self.unit(), "high": self.unit()}
        return {name: self.tightest[name] + outwards[name] for name in self.free}

    def log_likelihood(self, point: Point) -> Any:
        at = self.floats(point)
        covers = (at.low <= float(self.sample.low)) & (at.high >= float(self.sample.high))
        return np.where(covers, -float(self.sample.n) * np.log(at.high - at.low), -np.inf)[()]

    def error(self) -> Expression:
        n = Number(self.sample.n)
        return Number(self.width) / (n + 1) * root(n / (n + 2))

    def errors(self, point: Point) -> Point:
        return dict.fromkeys(point, float(self.error().evaluate(None)))

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        inside = self.sample.n - (len(self.free) == 2)
        reach = Number(self.width) * (Number(2 * tail) ** -(1 / Number(np.float64(inside))) - 1)
        why = _(
            "The true end can only lie beyond the data, and the chance of a gap falls as a power of its "
            "width (an exact interval)."
        )
        if name == "low":
            return Interval(Number(value) - reach, value, why)
        return Interval(value, Number(value) + reach, why)
