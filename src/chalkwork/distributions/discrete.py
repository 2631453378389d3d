"""Distributions of counts."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from chalkwork.distributions.base import MOST_COUNT, distribution
from chalkwork.distributions.special import log_beta_density, log_gamma_density, times_log
from chalkwork.distributions.tails import GammaTail, KnownTail, Tail, beta_tail
from chalkwork.distributions.univariate import MOST_TERMS, Decaying, Discrete
from chalkwork.io.arrays import as_count
from chalkwork.language import _


@distribution
class Bernoulli(Discrete):
    p: float

    title, letters, support = _("Bernoulli"), ("p",), (0, 1)
    story = _("One trial: 1 with probability p, and otherwise 0.")
    density_formula = staticmethod(lambda m, x, p: p**x * (1 - p) ** (1 - x))
    mean_formula = staticmethod(lambda m, p: p)
    variance_formula = staticmethod(lambda m, p: p * (1 - p))

    def __post_init__(self) -> None:
        self._number("p", 0, 1)

    @property
    def mode(self) -> int:
        return int(self.p > 0.5)

    def _log_density(self, x: Any) -> Any:
        return special.xlogy(x, self.p) + special.xlog1py(1 - x, -self.p)

    def _tail(self, x: Any, upper: bool) -> Tail:
        return KnownTail(0 * x + (self.p if upper else 1 - self.p))

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.binomial(1, self.p, n)


@distribution
class Binomial(Discrete):
    n: int
    p: float

    title, letters = _("binomial"), ("n", "p")
    story = _("The number of successes in n independent trials, each with probability p.")
    density_formula = staticmethod(lambda m, x, n, p: m.binomial(n, x) * p**x * (1 - p) ** (n - x))
    mean_formula = staticmethod(lambda m, n, p: n * p)
    variance_formula = staticmethod(lambda m, n, p: n * p * (1 - p))

    def __post_init__(self) -> None:
        self._count("n")
        self._number("p", 0, 1)
        self._set("support", (0, self.n))

    @property
    def mode(self) -> int:
        return max(math.ceil((self.n + 1) * self.exact["p"]) - 1, 0)

    def _log_density(self, x: Any) -> Any:
        return log_beta_density(x + 1, self.n - x + 1, self.p, 1 - self.p) - math.log(self.n + 1)

    def _tail(self, x: Any, upper: bool) -> Tail:
        return beta_tail(x + 1, self.n - x, self.p, 1 - self.p, not upper)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.binomial(self.n, self.p, n)


@distribution
class Geometric(Decaying, Discrete):
    p: float

    title, letters, support, mode = _("geometric"), ("p",), (1, math.inf), 1
    story = _("The number of trials up to and including the first success, each with probability p.")
    density_formula = staticmethod(lambda m, x, p: (1 - p) ** (x - 1) * p)
    mean_formula = staticmethod(lambda m, p: 1 / p)
    variance_formula = staticmethod(lambda m, p: (1 - p) / p**2)

    def __post_init__(self) -> None:
        self._number("p", 1 / MOST_COUNT, 1)

    @property
    def entropy(self) -> float:
        return float(0.0 - math.log(self.p) - special.xlog1py(1 - self.p, -self.p) / self.p)

    def _log_density(self, x: Any) -> Any:
        return special.xlog1py(x - 1, -self.p) + math.log(self.p)

    def _log_survival(self, x: Any) -> Any:
        return special.xlog1py(x, -self.p)

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        failures = np.floor(np.log1p(-q) / (log := np.log1p(-self.p)))
        return np.maximum(failures + (-np.expm1(failures * log) < q), 1)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.geometric(self.p, n)


@distribution
class Poisson(Discrete):
    rate: float

    title, letters, support = _("Poisson"), ("λ",), (0, math.inf)
    story = _("The number of events in an interval, when they come independently and λ are expected.")
    density_formula = staticmethod(lambda m, x, rate: rate**x * m.exp(-rate) / m.factorial(x))
    mean_formula = staticmethod(lambda m, rate: rate)
    variance_formula = staticmethod(lambda m, rate: rate)

    def __post_init__(self) -> None:
        self._number("rate", 0, MOST_COUNT)

    @property
    def mode(self) -> int:
        return max(math.ceil(self.rate) - 1, 0)

    def _log_density(self, x: Any) -> Any:
        return log_gamma_density(x + 1, self.rate)

    def _tail(self, x: Any, upper: bool) -> Tail:
        return GammaTail(x + 1, self.rate, not upper)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.poisson(self.rate, n)


@distribution
class NegativeBinomial(Discrete):
    r: float
    p: float

    title, letters, support = _("negative binomial"), ("r", "p"), (0, math.inf)
    story = _("The number of failures before r successes, in trials that each succeed with probability p.")
    density_formula = staticmethod(
        lambda m, x, r, p: m.gamma(x + r) / (m.factorial(x) * m.gamma(r)) * p**r * (1 - p) ** x
    )
    mean_formula = staticmethod(lambda m, r, p: r * (1 - p) / p)
    variance_formula = staticmethod(lambda m, r, p: r * (1 - p) / p**2)

    def __post_init__(self) -> None:
        self._positive("r")
        self._number("p", 1 / MOST_COUNT, 1)
        as_count(int(min(self.mean, 1e300)), _("The mean count"), 0, MOST_COUNT)

    @property
    def mode(self) -> int:
        r, p = self.exact.values()
        return max(math.ceil((r - 1) * (1 - p) / p) - 1, 0)

    def _log_density(self, x: Any) -> Any:
        return log_beta_density(self.r, x + 1, self.p, 1 - self.p) + times_log(1.0, self.p / (x + self.r))

    def _tail(self, x: Any, upper: bool) -> Tail:
        return beta_tail(self.r, x + 1, self.p, 1 - self.p, upper)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.negative_binomial(self.r, self.p, n)


@distribution
class BetaBinomial(Discrete):
    n: int
    a: float
    b: float

    title, letters = _("beta-binomial"), ("n", "a", "b")
    story = _(
        "The number of successes in n trials, when their probability is unknown and believed to be Beta(a, "
        "b)."
    )
    density_formula = staticmethod(
        lambda m, x, n, a, b: m.binomial(n, x) * m.beta(x + a, n - x + b) / m.beta(a, b)
    )
    mean_formula = staticmethod(lambda m, n, a, b: n * a / (a + b))
    variance_formula = staticmethod(lambda m, n, a, b: n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1)))

    def __post_init__(self) -> None:
        self._count("n")
        self._positive("a", "b")
        self._set("support", (0, self.n))

    @cached_property
    def _logs(self) -> np.ndarray:
        return self.log_prob(np.arange(as_count(self.n, "n", 0, MOST_TERMS) + 1))

    @cached_property
    def _log_sums(self) -> tuple[np.ndarray, np.ndarray]:
        above = np.logaddexp.accumulate(self._logs[:0:-1])[::-1]
        return np.logaddexp.accumulate(self._logs).clip(max=0), np.append(above, -np.inf).clip(max=0)

    @property
    def mode(self) -> int:
        return int(self._logs.argmax())

    def _log_density(self, x: Any) -> Any:
        """Likelihood times prior over posterior, at the posterior's mean, where none of them is extreme."""
        a, b = self.a + x, self.b + (self.n - x)
        p, rest = a / (a + b), b / (a + b)
        likelihood = log_beta_density(x + 1, self.n - x + 1, p, rest) - math.log(self.n + 1)
        return likelihood + log_beta_density(self.a, self.b, p, rest) - log_beta_density(a, b, p, rest)

    def _tail(self, x: Any, upper: bool) -> Tail:
        logs = self._log_sums[upper][np.nan_to_num(x).clip(0, self.n).astype(np.intp)]
        return KnownTail(np.exp(logs), logs)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.binomial(self.n, rng.beta(self.a, self.b, n))
