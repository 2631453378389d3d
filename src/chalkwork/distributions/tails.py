"""Tail probabilities by SciPy, and their logarithms where they are too small for a double."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import special

from chalkwork.distributions.special import log_beta_density, log_gamma_density

FAR, _REMOTE = 1e-250, 1e-20
_TERMS = 20  # So far out, a continued fraction has settled after a few.


class Tail(Protocol):
    def value(self) -> Any: ...

    def far_log(self) -> Any:
        """The logarithm, for a value under `FAR`."""


def _log_fraction(odd: Callable[[int], Any], even: Callable[[int], Any]) -> Any:
    """ln(1 + odd(0) / (1 + even(1) / (1 + odd(1) / …)))."""
    value = 1.0
    for m in range(_TERMS, 0, -1):
        value = 1 + odd(m - 1) / (1 + even(m) / value)
    return np.log(value)


class GammaTail(NamedTuple):
    shape: Any
    x: Any
    upper: bool

    def value(self) -> Any:
        return (special.gammaincc if self.upper else special.gammainc)(self.shape, self.x)

    def far_log(self) -> Any:
        a, x, upper = self
        if upper:
            return log_gamma_density(a, x) - _log_fraction(lambda m: (m + 1 - a) / x, lambda m: m / x)
        return log_gamma_density(a + 1, x) - _log_fraction(
            lambda m: -(a + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
            lambda m: m * x / ((a + 2 * m - 1) * (a + 2 * m)),
        )


class BetaTail(NamedTuple):
    """Below ``x``, where ``rest`` is 1 − x."""

    a: Any
    b: Any
    x: Any
    rest: Any

    def value(self) -> Any:
        a, b, x, rest = self
        value = special.betainc(a, b, x)
        if not np.count_nonzero(near_one := rest < 1e-4):
            return value
        return np.where(near_one, special.betaincc(b, a, np.where(near_one, rest, 0.0)), value)

    def far_log(self) -> Any:
        a, b, x, rest = self
        front = log_beta_density(a + 1, b + 1, x, rest) + np.log(b / (a + b) / (a + b + 1))
        return front - _log_fraction(
            lambda m: -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
            lambda m: m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)),
        )


def beta_tail(a: Any, b: Any, x: Any, rest: Any, upper: bool) -> BetaTail:
    return BetaTail(b, a, rest, x) if upper else BetaTail(a, b, x, rest)


def _power_log_quantile(a: float, b: float, q: np.ndarray) -> np.ndarray:
    """The logarithm of a beta's quantile so near 0 that its tail is a pure power, and elsewhere NaN.

    SciPy's own quantiles fail out there, and some change sign.
    """
    logs = (np.log(q) + np.log(a) + special.betaln(a, b)) / a
    return np.where(logs + np.log1p(a + b) < -36, logs, np.nan)


def beta_quantile(a: float, b: float, q: np.ndarray) -> np.ndarray:
    found = special.betaincinv(a, b, q)
    if q.item(q.argmin()) > _REMOTE:
        return found
    return np.where(np.isnan(logs := _power_log_quantile(a, b, q)), found, np.exp(logs))


def student_quantile(df: float, q: np.ndarray) -> np.ndarray:
    found = special.stdtrit(df, q)
    if q.item(q.argmin()) > _REMOTE:
        return found
    logs = _power_log_quantile(df / 2, 0.5, 2 * q)  # of df / (df + t²)
    return np.where(np.isnan(logs), found, -np.exp((np.log(df) - logs) / 2))


class NormalTail(NamedTuple):
    """Below ``z``."""

    z: Any

    def value(self) -> Any:
        return special.ndtr(self.z)

    def far_log(self) -> Any:
        return special.log_ndtr(self.z)


class StudentTail(NamedTuple):
    """Below ``t``."""

    df: float
    t: Any

    def value(self) -> Any:
        return special.stdtr(self.df, self.t)

    def far_log(self) -> Any:
        t = np.maximum(self.t, -1e100)  # Beyond this its square would overflow, and the tail is a pure power.
        ratio = self.df / t**2
        both = BetaTail(self.df / 2, 0.5, ratio / (1 + ratio), 1 / (1 + ratio)).far_log()
        return both - np.log(2) - self.df * np.log(self.t / t)


class KnownTail(NamedTuple):
    probability: Any
    log: Any = None

    def value(self) -> Any:
        return self.probability

    def far_log(self) -> Any:
        return np.log(self.probability) if self.log is None else self.log
