"""Distributions of waits and of variances: the gamma and its relatives."""

import math
from typing import Any

import numpy as np
from scipy import special

from chalkwork.distributions.base import distribution
from chalkwork.distributions.special import (
    dirichlet_entropy,
    gamma_entropy,
    log_beta_density,
    log_gamma_density,
)
from chalkwork.distributions.tails import GammaTail, Tail, beta_quantile, beta_tail
from chalkwork.distributions.univariate import Continuous, Decaying
from chalkwork.language import _


@distribution
class Exponential(Decaying, Continuous):
    rate: float

    title, letters, mode = _("exponential"), ("λ",), 0.0
    story = _("The wait for the next event, when events come independently at the rate λ.")
    density_formula = staticmethod(lambda m, x, rate: rate * m.exp(-(rate * x)))
    mean_formula = staticmethod(lambda m, rate: 1 / rate)
    variance_formula = staticmethod(lambda m, rate: 1 / rate**2)

    def __post_init__(self) -> None:
        self._positive("rate")

    @property
    def entropy(self) -> float:
        return 1 - math.log(self.rate)

    def _log_density(self, x: Any) -> Any:
        return math.log(self.rate) - self.rate * x

    def _log_survival(self, x: Any) -> Any:
        return -self.rate * x

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return -np.log1p(-q) / self.rate

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.standard_exponential(n) / self.rate


class _Gamma(Continuous):
    shape: float
    rate: float

    @property
    def mode(self) -> float:
        return max(self.shape - 1, 0.0) / self.rate

    @property
    def entropy(self) -> float:
        return float(gamma_entropy(self.shape)) - math.log(self.rate)

    def _log_density(self, x: Any) -> Any:
        return log_gamma_density(self.shape, self.rate * x) + math.log(self.rate)

    def _tail(self, x: Any, upper: bool) -> Tail:
        return GammaTail(self.shape, self.rate * x, upper)

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return special.gammaincinv(self.shape, q) / self.rate

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.standard_gamma(self.shape, n) / self.rate


@distribution
class Gamma(_Gamma):
    shape: float
    rate: float

    title, letters = _("gamma"), ("a", "b")
    story = _("The wait for a events, when they come independently at the rate b.")
    density_formula = staticmethod(lambda m, x, a, b: b**a * x ** (a - 1) * m.exp(-(b * x)) / m.gamma(a))
    mean_formula = staticmethod(lambda m, a, b: a / b)
    variance_formula = staticmethod(lambda m, a, b: a / b**2)

    def __post_init__(self) -> None:
        self._positive("shape", "rate")


@distribution
class ChiSquared(_Gamma):
    df: float

    title, letters, rate = _("chi-squared"), ("ν",), 0.5
    story = _("The sum of the squares of ν independent standard normals.")
    density_formula = staticmethod(
        lambda m, x, df: x ** (df / 2 - 1) * m.exp(-(x / 2)) / (2 ** (df / 2) * m.gamma(df / 2))
    )
    mean_formula = staticmethod(lambda m, df: df)
    variance_formula = staticmethod(lambda m, df: 2 * df)

    def __post_init__(self) -> None:
        self._positive("df")
        self._set("shape", self.df / 2)


@distribution
class InverseGamma(Continuous):
    shape: float
    scale: float

    title, letters = _("inverse gamma"), ("a", "b")
    story = _("One over a gamma variable of shape a and rate b: the usual belief about a variance.")
    density_formula = staticmethod(lambda m, x, a, b: b**a * x ** (-(a + 1)) * m.exp(-(b / x)) / m.gamma(a))
    mean_formula = staticmethod(lambda m, a, b: b / (a - 1))
    variance_formula = staticmethod(lambda m, a, b: b**2 / ((a - 1) ** 2 * (a - 2)))

    def __post_init__(self) -> None:
        self._positive("shape", "scale")
        self._set("_moments_below", self.shape)

    @property
    def mode(self) -> float:
        return self.scale / (self.shape + 1)

    @property
    def entropy(self) -> float:
        return float(gamma_entropy(self.shape) - 2 * special.digamma(self.shape)) + math.log(self.scale)

    def _log_density(self, x: Any) -> Any:
        a = self.shape
        return log_gamma_density(a + 2, self.scale / x) + (math.log(a * (a + 1)) - math.log(self.scale))

    def _tail(self, x: Any, upper: bool) -> Tail:
        return GammaTail(self.shape, self.scale / np.abs(x), not upper)

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return self.scale / special.gammainccinv(self.shape, q)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore"):
            return self.scale / rng.standard_gamma(self.shape, n)


@distribution
class F(Continuous):
    """``_unit`` times a gamma variable of shape ``_a``, over another of shape ``_b``."""

    df1: float
    df2: float

    title, letters = _("F"), ("m", "n")
    _a = _b = _unit = 1.0
    story = _("The ratio of two independent estimates of one variance, on m and n degrees of freedom.")
    density_formula = staticmethod(
        lambda m, x, top, bottom: (
            (top / bottom) ** (top / 2)
            * x ** (top / 2 - 1)
            * (1 + top * x / bottom) ** (-((top + bottom) / 2))
            / m.beta(top / 2, bottom / 2)
        )
    )
    mean_formula = staticmethod(lambda m, top, bottom: bottom / (bottom - 2))
    variance_formula = staticmethod(
        lambda m, top, bottom: 2 * bottom**2 * (top + bottom - 2) / (top * (bottom - 2) ** 2 * (bottom - 4))
    )

    def __post_init__(self) -> None:
        self._positive("df1", "df2")
        vars(self).update(
            _a=self.df1 / 2, _b=self.df2 / 2, _unit=self.df2 / self.df1, _moments_below=self.df2 / 2
        )

    @property
    def mode(self) -> float:
        return self._unit * max(self._a - 1, 0.0) / (self._b + 1)

    @property
    def entropy(self) -> float:
        mean_log_rest = special.digamma(self._b) - special.digamma(self._a + self._b)
        return float(dirichlet_entropy(np.array([self._a, self._b])) - 2 * mean_log_rest) + math.log(
            self._unit
        )

    def _log_density(self, x: Any) -> Any:
        a, b, whole = self._a, self._b, x + self._unit
        constant = math.log(b / (a + b) * (b + 1) / (a + b + 1) / self._unit)
        return log_beta_density(a, b + 2, x / whole, self._unit / whole) + constant

    def _tail(self, x: Any, upper: bool) -> Tail:
        whole = x + self._unit
        return beta_tail(self._a, self._b, x / whole, self._unit / whole, upper)

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        share = beta_quantile(self._a, self._b, q)
        rest, near_one = 1 - share, share > 0.99
        rest[near_one] = special.betainccinv(self._b, self._a, q[near_one])
        return self._unit * share / rest

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.f(self.df1, self.df2, n)


@distribution
class Lomax(Decaying, Continuous):
    shape: float
    scale: float

    title, letters, mode = _("Lomax"), ("a", "b"), 0.0
    story = _("An exponential wait whose rate is unknown, and believed to be gamma with shape a and rate b.")
    density_formula = staticmethod(lambda m, x, a, b: a / b * (1 + x / b) ** (-(a + 1)))
    mean_formula = staticmethod(lambda m, a, b: b / (a - 1))
    variance_formula = staticmethod(lambda m, a, b: a * b**2 / ((a - 1) ** 2 * (a - 2)))

    def __post_init__(self) -> None:
        self._positive("shape", "scale")
        self._set("_moments_below", self.shape)

    @property
    def entropy(self) -> float:
        return math.log(self.scale / self.shape) + 1 + 1 / self.shape

    def _log_density(self, x: Any) -> Any:
        return math.log(self.shape / self.scale) - (self.shape + 1) * np.log1p(x / self.scale)

    def _log_survival(self, x: Any) -> Any:
        return -self.shape * np.log1p(x / self.scale)

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return self.scale * np.expm1(np.log1p(-q) / -self.shape)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        with np.errstate(over="ignore"):
            return self.scale * np.expm1(rng.exponential(1 / self.shape, n))
