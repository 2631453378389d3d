"""Distributions with a density on the line, or on part of it."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from chalkwork.distributions.base import distribution
from chalkwork.distributions.special import (
    LOG_ROOT_TWO_PI,
    dirichlet_entropy,
    log_beta_density,
    log_rising,
    student_entropy,
    times_log,
)
from chalkwork.distributions.tails import (
    KnownTail,
    NormalTail,
    StudentTail,
    Tail,
    beta_quantile,
    beta_tail,
    student_quantile,
)
from chalkwork.distributions.univariate import Continuous
from chalkwork.errors import InputError
from chalkwork.language import _


@distribution
class Uniform(Continuous):
    low: float = 0.0
    high: float = 1.0

    title, letters, _is_cheap = _("uniform"), ("a", "b"), True
    story = _("Every value from a to b is as likely as any other.")
    density_formula = staticmethod(lambda m, x, a, b: 1 / (b - a))
    mean_formula = staticmethod(lambda m, a, b: (a + b) / 2)
    variance_formula = staticmethod(lambda m, a, b: (b - a) ** 2 / 12)
    mode = property(lambda self: self.mean)

    def __post_init__(self) -> None:
        if self._number("low", -1e300, 1e300) >= self._number("high", -1e300, 1e300):
            raise InputError(
                _("low must be below high, but they are {low} and {high}.", low=self.low, high=self.high)
            )
        self._set("support", (self.low, self.high))

    @property
    def entropy(self) -> float:
        return math.log(self.high - self.low)

    def _log_density(self, x: Any) -> Any:
        return 0 - self.entropy if isinstance(x, float) else np.full(x.shape, 0 - self.entropy)

    def _tail(self, x: Any, upper: bool) -> Tail:
        return KnownTail((self.high - x if upper else x - self.low) / (self.high - self.low))

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return self.low + q * (self.high - self.low)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.uniform(self.low, self.high, n)


@distribution
class Normal(Continuous):
    mean: float = 0.0
    sd: float = 1.0

    title, letters, support = _("normal"), ("μ", "σ"), (-math.inf, math.inf)
    story = _("A sum of many small independent effects, with mean μ and standard deviation σ.")
    density_formula = staticmethod(
        lambda m, x, mean, sd: 1 / (sd * m.sqrt(2 * m.pi)) * m.exp(-((x - mean) ** 2 / (2 * sd**2)))
    )
    mean_formula = staticmethod(lambda m, mean, sd: mean)
    variance_formula = staticmethod(lambda m, mean, sd: sd**2)
    mode = property(lambda self: self.mean)

    def __post_init__(self) -> None:
        self._number("mean")
        self._number("sd", 1e-139, 1e150)

    @property
    def cov(self) -> np.ndarray:
        return np.array([[self.variance]])

    @property
    def entropy(self) -> float:
        return math.log(self.sd) + LOG_ROOT_TWO_PI + 0.5

    def _log_density(self, x: Any) -> Any:
        z = (x - self.mean) / self.sd
        return -0.5 * z * z - (math.log(self.sd) + LOG_ROOT_TWO_PI)

    def _tail(self, x: Any, upper: bool) -> Tail:
        return NormalTail((x - self.mean) / (-self.sd if upper else self.sd))

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * special.ndtri(q)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.normal(self.mean, self.sd, n)


@distribution
class LogNormal(Continuous):
    log_mean: float = 0.0
    log_sd: float = 1.0

    title, letters = _("log-normal"), ("μ", "σ")
    story = _(
        "A product of many small independent factors: its logarithm is normal, with mean μ and standard "
        "deviation σ."
    )
    density_formula = staticmethod(
        lambda m, x, mean, sd: (
            1 / (x * sd * m.sqrt(2 * m.pi)) * m.exp(-((m.log(x) - mean) ** 2 / (2 * sd**2)))
        )
    )
    mean_formula = staticmethod(lambda m, mean, sd: m.exp(mean + sd**2 / 2))
    variance_formula = staticmethod(lambda m, mean, sd: m.expm1(sd**2) * m.exp(2 * mean + sd**2))

    def __post_init__(self) -> None:
        self._set("_log", Normal(self._number("log_mean", -700, 700), self._number("log_sd", 1e-139, 1e150)))

    _log = Normal()

    @property
    def mode(self) -> float:
        return math.exp(self.log_mean - self.log_sd**2)

    @property
    def entropy(self) -> float:
        return self._log.entropy + self.log_mean

    def _log_density(self, x: Any) -> Any:
        log = times_log(1.0, x)
        return self._log._log_density(log) - log

    def _tail(self, x: Any, upper: bool) -> Tail:
        return self._log._tail(np.log(x), upper)

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return np.exp(self._log._quantile(q))

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp(self.log_mean + self.log_sd * rng.standard_normal(n))


@distribution
class StudentT(Continuous):
    df: float
    location: float = 0.0
    scale: float = 1.0

    title, letters, support = _("Student's t"), ("ν", "μ", "σ"), (-math.inf, math.inf)
    story = _(
        "A normal whose variance is itself estimated, from ν degrees of freedom, which makes its tails "
        "heavier."
    )
    density_formula = staticmethod(
        lambda m, x, df, location, scale: (
            m.gamma((df + 1) / 2)
            / (m.gamma(df / 2) * scale * m.sqrt(df * m.pi))
            * (1 + (x - location) ** 2 / (df * scale**2)) ** (-((df + 1) / 2))
        )
    )
    mean_formula = staticmethod(lambda m, df, location, scale: location)
    variance_formula = staticmethod(lambda m, df, location, scale: scale**2 * df / (df - 2))
    mode = property(lambda self: self.location)

    def __post_init__(self) -> None:
        self._positive("df", "scale")
        self._number("location")
        self._set("_moments_below", self.df)

    @cached_property
    def _log_peak(self) -> float:
        return float(log_rising(self.df / 2, 0.5)) - 0.5 * math.log(self.df * math.pi) - math.log(self.scale)

    @property
    def entropy(self) -> float:
        return student_entropy(self.df, 1, self._log_peak)

    def _log_density(self, x: Any) -> Any:
        t = (x - self.location) / self.scale
        logs = np.log1p(t * t / self.df)
        if (logs if isinstance(logs, float) else np.fmax.reduce(logs)) == math.inf:
            logs = np.where(logs == np.inf, 2 * np.log(np.abs(t)) - math.log(self.df), logs)
        return self._log_peak - (self.df + 1) / 2 * logs

    def _tail(self, x: Any, upper: bool) -> Tail:
        return StudentTail(self.df, (x - self.location) / (-self.scale if upper else self.scale))

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return self.location + self.scale * student_quantile(self.df, q)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return self.location + self.scale * rng.standard_t(self.df, n)


@distribution
class Beta(Continuous):
    a: float
    b: float

    title, letters, support = _("beta"), ("a", "b"), (0.0, 1.0)
    story = _("A belief about a probability, as if from a successes and b failures.")
    density_formula = staticmethod(lambda m, x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / m.beta(a, b))
    mean_formula = staticmethod(lambda m, a, b: a / (a + b))
    variance_formula = staticmethod(lambda m, a, b: a * b / ((a + b) ** 2 * (a + b + 1)))

    def __post_init__(self) -> None:
        self._positive("a", "b")

    @property
    def mode(self) -> float:
        a, b = self.a, self.b
        return (a - 1) / (a + b - 2) if min(a, b) > 1 else 0.5 if a == b == 1 else float(a > b)

    @property
    def entropy(self) -> float:
        return dirichlet_entropy(np.array([self.a, self.b]))

    def _log_density(self, x: Any) -> Any:
        return log_beta_density(self.a, self.b, x, 1 - x)

    def _tail(self, x: Any, upper: bool) -> Tail:
        return beta_tail(self.a, self.b, x, 1 - x, upper)

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return beta_quantile(self.a, self.b, q)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.beta(self.a, self.b, n)
