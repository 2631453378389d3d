"""Likelihoods that no few sums describe, whose peak is found by climbing: t, F and the negative binomial."""

import copy
import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.special import digamma

from chalkwork.distributions import F, NegativeBinomial, StudentT
from chalkwork.distributions.estimation.counts import require_counts
from chalkwork.distributions.estimation.domains import POSITIVE, REAL, UNIT, Chart, Point
from chalkwork.distributions.estimation.likelihood import Likelihood
from chalkwork.distributions.estimation.shapes import require_positive
from chalkwork.engine.blas import serial_blas
from chalkwork.language import Message, _

# In logarithms from the start. A climb that gets near the wall was on its way to a limit.
_WALL, _TOO_FAR = 11.0, 8.0


class Searched(Likelihood):
    rereads = True
    limit: ClassVar[Message]  # what to say when a parameter runs off to infinity
    path: list[tuple[Point, float]]  # the climb, with the log-likelihood at each step

    @abstractmethod
    def slopes(self, at: Any) -> Point:
        """Of the log-likelihood, in every parameter."""

    def prepare(self) -> None:
        self.terms = self.sample  # what the sums run over

    def log_likelihood(self, point: Point) -> float:
        return self.terms.add(self.distribution(point).log_prob)

    def _gradient(self, point: Point) -> np.ndarray:
        slopes = self.slopes(self.floats(point))
        return np.array([slopes[name] for name in point])

    def _stretches(self, point: Point, unit: float) -> np.ndarray:
        return np.array(
            [unit if self.domains[k] is REAL else self.domains[k].stretch(v) for k, v in point.items()]
        )

    def solve(self) -> Point:
        from scipy.optimize import minimize

        chart, n = Chart(self.domains, self.rough(), self.unit()), float(self.sample.n)
        first = self.log_likelihood(chart.centre)
        self.path = [(chart.centre, first)]

        def loss(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
            point = chart.point(coordinates)
            gradient = self._gradient(point) * self._stretches(point, chart.unit)
            return (first - self.log_likelihood(point)) / n, -gradient / n

        def note(intermediate_result: Any) -> None:
            self.path.append((chart.point(intermediate_result.x), first - n * intermediate_result.fun))

        walls = [(None, None) if self.domains[name] is REAL else (-_WALL, _WALL) for name in self.free]
        options = {"ftol": 1e-15, "gtol": 1e-9, "maxiter": 300}
        with serial_blas():  # L-BFGS-B wakes BLAS's threads for its tiny solves, and may wait long for them.
            found = minimize(loss, [0] * chart.size, jac=True, bounds=walls, callback=note, options=options).x
        gone = [step for step, wall in zip(found, walls, strict=True) if wall[0] and abs(step) > _TOO_FAR]
        if gone:
            self.no_estimate(self.limit) if max(gone) > 0 else self.no_spread()
        return self._polished(chart.point(found))

    def _polished(self, point: Point) -> Point:
        """Heights locate a peak to half their digits. One step of Newton's method gives the rest."""
        units = self._stretches(point, self.unit())
        step = np.linalg.lstsq(
            self.information(point) * units * units[:, None], self._gradient(point) * units
        )[0]
        step *= units * (np.abs(step).max() < 1e-4)
        return {
            name: float(value + change) for (name, value), change in zip(point.items(), step, strict=True)
        }

    def information(self, point: Point) -> np.ndarray:
        rows = []
        for name, stretch in zip(point, self._stretches(point, self.unit()), strict=True):
            above, below = point[name] + 1e-4 * stretch, point[name] - 1e-4 * stretch
            rise = self._gradient(point | {name: above}) - self._gradient(point | {name: below})
            rows.append(-rise / (above - below))
        return (np.array(rows) + np.array(rows).T) / 2


class StudentTLikelihood(Searched):
    family, domains = StudentT, {"df": POSITIVE, "location": REAL, "scale": POSITIVE}
    limit = _("the tails are no heavier than a normal's, so df grows without end. Use Normal, or give df")

    def prepare(self) -> None:
        super().prepare()
        method: Any = {"method": "inverted_cdf", "weights": self.sample.float_weights()}
        lower, self.median, upper = np.quantile(self.sample.floats(), [0.25, 0.5, 0.75], **method).tolist()
        self.spread = (upper - lower) / 1.5

    def unit(self) -> float:
        away = abs(self.median - self.known.get("location", self.median))
        return max(self.spread, away) or super().unit()

    def rough(self) -> Point:
        guesses = {"df": 5.0, "location": self.median, "scale": self.unit()}
        return {name: guesses[name] for name in self.free}

    def solve(self) -> Point:
        """Climbs with the median as the origin, where small steps are not lost to rounding."""
        moved, median = copy.copy(self), self.median
        moved.terms, moved.median = self.sample.mapped(lambda x: x - median), 0.0
        moved.known = self._shifted(self.known, -self.median)
        point = Searched.solve(moved)
        self.path = [(self._shifted(place, self.median), height) for place, height in moved.path]
        return self._shifted(point, self.median)

    @staticmethod
    def _shifted(point: Point, by: float) -> Point:
        return {name: value + by if name == "location" else value for name, value in point.items()}

    def slopes(self, at: Any) -> Point:
        def sums(part: Any) -> np.ndarray:
            z, weights = (part.floats() - at.location) / at.scale, part.float_weights()
            pull = (at.df + 1) * z / (at.df + z * z)
            terms = pull, pull * z, np.log1p(z * z / at.df)
            return np.array([(term if weights is None else term * weights).sum() for term in terms])

        (pulled, squared, logs), n = self.terms.over(sums), float(self.terms.n)
        scaling = digamma((at.df + 1) / 2) - digamma(at.df / 2)
        return {
            "df": (n * scaling - logs + (squared - n) / at.df) / 2,
            "location": pulled / at.scale,
            "scale": (squared - n) / at.scale,
        }


class FLikelihood(Searched):
    family, domains = F, {"df1": POSITIVE, "df2": POSITIVE}
    limit = _("a number of degrees of freedom grows without end. Use Gamma or InverseGamma, or give one")

    def prepare(self) -> None:
        require_positive(self)
        super().prepare()
        self.logs = self.sample.add(np.log)

    def rough(self) -> Point:
        return dict.fromkeys(self.free, 10.0)

    def slopes(self, at: Any) -> Point:
        n, ratio, both = float(self.terms.n), at.df1 / at.df2, (at.df1 + at.df2) / 2
        logs = self.terms.add(lambda x: np.log1p(ratio * x))
        excess = n * at.df1 / 2 - both * self.terms.add(lambda x: ratio * x / (1 + ratio * x))
        first, second = (n * (digamma(both) - digamma(df / 2)) - logs for df in (at.df1, at.df2))
        return {
            "df1": (first + n * math.log(ratio) + self.logs) / 2 + excess / at.df1,
            "df2": second / 2 - excess / at.df2,
        }


class NegativeBinomialLikelihood(Searched):
    family, domains = NegativeBinomial, {"r": POSITIVE, "p": UNIT}
    limit = _("the counts vary no more than a Poisson's, so r grows without end. Use Poisson")

    def prepare(self) -> None:
        require_counts(self)
        self.terms = self.sample.tallied()
        self.mean = self.terms.mean()
        self.excess = self.terms.scatter(self.mean) / self.terms.n - self.mean

    def rough(self) -> Point:
        mean = self.mean or 1.0
        r = float(self.known.get("r", mean**2 / self.excess if self.excess > 0 else 1.0))
        if "p" in self.known:
            return {"r": float(mean * self.known["p"] / (1 - self.known["p"]))}
        return {"p": r / (r + mean)} if self.known else {"r": r, "p": r / (r + mean)}

    def solve(self) -> Point:
        if "r" in self.known:
            return {"p": self.known["r"] / (self.known["r"] + self.sample.mean())}
        if not self.known and self.excess <= 1e-12 * self.mean:
            self.no_estimate(self.limit)
        return super().solve()

    def slopes(self, at: Any) -> Point:
        n = self.terms.n
        return {
            "r": self.terms.add(lambda x: digamma(x + at.r) - digamma(at.r)) + n * math.log(at.p),
            "p": n * at.r / at.p - n * self.mean / (1 - at.p),
        }
