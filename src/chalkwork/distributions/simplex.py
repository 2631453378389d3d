"""Shares that add up to 1, and counts that add up to n."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas
from scipy.special import gammaln, xlogy

from chalkwork.distributions.base import Distribution, distribution
from chalkwork.distributions.categorical import take_symbols
from chalkwork.distributions.continuous import Beta
from chalkwork.distributions.discrete import BetaBinomial, Binomial
from chalkwork.distributions.multivariate import Multivariate
from chalkwork.distributions.special import LARGE, dirichlet_entropy, log_gamma_density, log_rising
from chalkwork.distributions.univariate import Univariate
from chalkwork.errors import InputError
from chalkwork.io.labels import Label
from chalkwork.language import _

_SLACK = 1e-5  # in a sum of shares, as for typed probabilities


def _concentrations(owner: Distribution) -> np.ndarray:
    values = owner._array("concentrations", 1)
    if len(values) < 2 or values.min() <= 0:
        raise InputError(_("concentrations must be two or more numbers above 0."))
    vars(owner).update(_shape=values.shape, _size=float(values.sum()))
    return values


def _spread(shares: np.ndarray) -> np.ndarray:
    return np.diag(shares) - np.outer(shares, shares)


def _totals(x: np.ndarray) -> Any:
    """Of a point or of each row, since NumPy's own sum is slow along a short axis."""
    return sum(x.tolist()) if x.ndim == 1 else x.dot(np.ones(x.shape[1]))


def _counts_fit(x: np.ndarray, n: int) -> Any:
    if x.ndim == 1:
        counts = x.tolist()
        return sum(counts) == n and min(counts) >= 0 and all(map(float.is_integer, counts))
    return (_totals(np.abs(np.abs(np.floor(x)) - x)) == 0) & (_totals(x) == n)


def _only(fits: Any, logs: Any) -> Any:
    return logs if fits is True else np.where(fits, logs, -np.inf)[()]


@distribution
class Dirichlet(Multivariate):
    concentrations: Any
    symbols: Sequence[Label] = ()

    title, letters = _("Dirichlet"), ("α",)
    story = _("A belief about the probabilities of several outcomes, as if each had been seen α times.")
    _size = 0.0

    def __post_init__(self) -> None:
        take_symbols(self, "concentrations", lambda: _concentrations(self))

    @cached_property
    def mean(self) -> np.ndarray:
        return self.concentrations / self._size

    @cached_property
    def cov(self) -> np.ndarray:
        return _spread(self.mean) / (self._size + 1)

    @cached_property
    def variance(self) -> np.ndarray:
        return self.mean * (1 - self.mean) / (self._size + 1)

    @property
    def mode(self) -> np.ndarray:
        """Where a concentration is under 1 the density has no bound, and that share is 0."""
        excess = np.maximum(self.concentrations - 1, 0)
        if not excess.any():
            excess = (
                np.ones(len(excess))
                if self.concentrations.min() == 1
                else np.eye(1, len(excess), self.concentrations.argmax())[0]
            )
        return excess / excess.sum()

    @property
    def entropy(self) -> float:
        return dirichlet_entropy(self.concentrations)

    def marginal_of(self, index: int) -> Univariate:
        return Beta(self.concentrations[index], np.delete(self.concentrations, index).sum())

    @cached_property
    def _terms(self) -> tuple[np.ndarray, float]:
        return self.concentrations - 1, gammaln(self._size) - gammaln(self.concentrations).sum()

    def _log_density(self, x: np.ndarray) -> Any:
        (powers, constant), size = self._terms, self._size
        if x.ndim == 1 and size < LARGE and min(shares := x.tolist()) > 0 and abs(sum(shares) - 1) < _SLACK:
            return powers.dot(np.log(x)) + constant
        with np.errstate(all="ignore"):
            fits = (np.abs(_totals(x) - 1) < _SLACK) & (x.min() >= 0 or x.min(axis=-1) >= 0)
            if size < LARGE:
                return _only(
                    fits, (np.log(x) @ powers if powers.all() else xlogy(powers, x).sum(axis=-1)) + constant
                )
            logs = log_gamma_density(self.concentrations, size * x).sum(axis=-1) - log_gamma_density(
                size, size
            )
            return _only(fits, logs + (len(powers) - 1) * math.log(size))

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.dirichlet(self.concentrations, n)


@distribution
class Multinomial(Multivariate):
    n: int
    probabilities: Any

    title, letters = _("multinomial"), ("n", "p")
    story = _(
        "How often each outcome comes in n independent trials, whose outcomes have the probabilities p."
    )

    def __post_init__(self) -> None:
        self._count("n")
        self._set("_shape", self._probabilities().shape)

    @cached_property
    def mean(self) -> np.ndarray:
        return self.n * self.probabilities

    @cached_property
    def cov(self) -> np.ndarray:
        return self.n * _spread(self.probabilities)

    @cached_property
    def variance(self) -> np.ndarray:
        return self.mean * (1 - self.probabilities)

    @property
    def mode(self) -> np.ndarray:
        counts = np.floor(self.mean).astype(np.int64)
        for _trial in range(self.n - counts.sum()):
            counts[(self.probabilities / (counts + 1)).argmax()] += 1
        return counts

    @property
    def entropy(self) -> float:
        """The counts are independent Poisson variables, given their sum."""
        logs = 0.0
        for index, rate in enumerate(self.mean.tolist()):
            part = Binomial(self.n, self.probabilities[index])
            weights = part.prob(counts := part.likely_values())
            logs += weights[weights > 0] @ log_gamma_density(counts[weights > 0] + 1, rate)
        return float(self._log_total - logs)

    def marginal_of(self, index: int) -> Univariate:
        return Binomial(self.n, self.probabilities[index])

    @cached_property
    def _log_total(self) -> float:
        return log_gamma_density(self.n + 1.0, float(self.n))

    @cached_property
    def _log_factorials(self) -> np.ndarray:
        return gammaln(np.arange(self.n + 1) + 1)

    @cached_property
    def _logs(self) -> np.ndarray | None:
        """Of the probabilities, if the textbook's sum is safe."""
        return np.log(self.probabilities) if self.n < LARGE and self.probabilities.all() else None

    def _log_density(self, x: np.ndarray) -> Any:
        if (fits := _counts_fit(x, self.n)) is False:
            return np.float64(-np.inf)
        if fits is True and self._logs is not None:
            order = sum([math.lgamma(count + 1) for count in x.tolist()])
            return np.float64(blas.ddot(x, self._logs) + math.lgamma(self.n + 1) - order)
        if self._logs is None:
            return _only(fits, log_gamma_density(x + 1, self.mean).sum(axis=-1) - self._log_total)
        orders = self._log_factorials.take(x.astype(np.intp), mode="clip")
        return _only(fits, x.dot(self._logs) + (math.lgamma(self.n + 1) - _totals(orders)))

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.multinomial(self.n, self.probabilities, n)


@distribution
class DirichletMultinomial(Multivariate):
    n: int
    concentrations: Any

    title, letters = _("Dirichlet-multinomial"), ("n", "α")
    story = _(
        "How often each outcome comes in n trials, when the probabilities are unknown and believed to be "
        "Dirichlet(α)."
    )
    _size = 0.0
    mode = entropy = math.nan  # Neither has a closed form.

    def __post_init__(self) -> None:
        self._count("n")
        _concentrations(self)

    @cached_property
    def mean(self) -> np.ndarray:
        return self.n * self.concentrations / self._size

    @cached_property
    def cov(self) -> np.ndarray:
        return self.n * (self.n + self._size) / (1 + self._size) * _spread(self.concentrations / self._size)

    def marginal_of(self, index: int) -> Univariate:
        return BetaBinomial(self.n, self.concentrations[index], np.delete(self.concentrations, index).sum())

    def _log_density(self, x: np.ndarray) -> Any:
        if (fits := _counts_fit(x, self.n)) is False:
            return np.float64(-np.inf)
        logs = (log_rising(self.concentrations, x) - gammaln(x + 1)).sum(axis=-1)
        return _only(fits, logs + (gammaln(self.n + 1) - log_rising(self._size, float(self.n))))

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.multinomial(self.n, rng.dirichlet(self.concentrations, n))
