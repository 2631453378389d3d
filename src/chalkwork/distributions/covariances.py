"""Beliefs about a covariance, alone or with a mean."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import digamma, multigammaln

from chalkwork.distributions.base import distribution, out_of_range
from chalkwork.distributions.continuous import StudentT
from chalkwork.distributions.elliptical import Factored, MultivariateT, take_covariance
from chalkwork.distributions.multivariate import Multivariate, Several
from chalkwork.distributions.positive import InverseGamma
from chalkwork.distributions.special import LOG_ROOT_TWO_PI
from chalkwork.distributions.univariate import Univariate
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.working.expressions import symbol


def cholesky_factors(x: np.ndarray) -> np.ndarray:
    """The Cholesky factor of each matrix, or NaN for one that is no covariance."""
    sds = np.sqrt(np.abs(x.diagonal(axis1=-2, axis2=-1)))
    symmetric = (np.abs(x - x.mT) <= 1e-8 * sds[..., None] * sds[..., None, :]).all(axis=(-2, -1))
    try:
        return np.where(symmetric[..., None, None], np.linalg.cholesky(x), np.nan)
    except np.linalg.LinAlgError:
        if len(x) == 1:
            return x * np.nan
        return np.concatenate([cholesky_factors(half) for half in np.array_split(x, 2)])


def _whitened(factors: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The sum of the squares of factor⁻¹ · columns. LAPACK would take the matrices one at a time."""
    solved = np.empty((len(factors), *columns.shape[-2:]))
    for i in range(factors.shape[1]):
        known = np.einsum("nj,njk->nk", factors[:, i, :i], solved[:, :i])
        solved[:, i] = (columns[..., i, :] - known) / factors[:, i, i, None]
    return np.einsum("nij,nij->n", solved, solved)


def log_dets(factors: np.ndarray) -> np.ndarray:
    return 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)


@distribution
class InverseWishart(Factored):
    df: float
    scale: np.ndarray
    names: Sequence[str] = ()

    title, letters = _("inverse Wishart"), ("ν", "Ψ")
    story = _(
        "A belief about a covariance matrix, as if from ν points whose squares and products add up to Ψ."
    )

    def __post_init__(self) -> None:
        take_covariance(self, "scale")
        if self._number("df") <= len(self.scale) - 1:
            raise out_of_range("df", f"> {len(self.scale) - 1}", self.df)

    @cached_property
    def _log_constant(self) -> float:
        d = len(self.scale)
        return self.df / 2 * (self._root.log_det - d * math.log(2)) - multigammaln(self.df / 2, d)

    def _unbounded(self) -> np.ndarray:
        return np.where(np.eye(len(self.scale)), np.inf, np.nan)

    @property
    def mean(self) -> np.ndarray:
        spare = self.df - len(self.scale)
        return self.scale / (spare - 1) if spare > 1 else self._unbounded()

    @cached_property
    def variance(self) -> np.ndarray:
        """Of each entry."""
        spare, diagonal = self.df - len(self.scale), self.scale.diagonal()
        if spare <= 3:
            return self._unbounded()
        top = (spare + 1) * self.scale**2 + (spare - 1) * np.outer(diagonal, diagonal)
        return top / (spare * (spare - 1) ** 2 * (spare - 3))

    @property
    def mode(self) -> np.ndarray:
        return self.scale / (self.df + len(self.scale) + 1)

    @property
    def _mean_log_det(self) -> float:
        d = len(self.scale)
        return self._root.log_det - d * math.log(2) - float(digamma((self.df - np.arange(d)) / 2).sum())

    @property
    def entropy(self) -> float:
        d = len(self.scale)
        return (self.df + d + 1) / 2 * self._mean_log_det + self.df * d / 2 - self._log_constant

    def _names(self) -> list[Any]:
        return [symbol("σ_{#}^{2}", j) for j in self.names or range(1, len(self.scale) + 1)]

    def marginal_of(self, index: int) -> Univariate:
        return InverseGamma((self.df - len(self.scale) + 1) / 2, self.scale[index, index] / 2)

    def log_prob(self, x: Any) -> Any:
        """One sound matrix goes straight to LAPACK, which takes a tenth of the time of a batch of one."""
        if (x := self._points(x)).ndim == 2 and x.tobytes() == x.tobytes("F"):
            factor, failed = lapack.dpotrf(x, 1, 0)
            if not failed and sum(diagonal := factor.diagonal().tolist()) < math.inf:
                length = blas.dnrm2(blas.dtrsm(1.0, factor, self._root.factor, 0, 1).ravel("K"))
                return np.float64(self._from_parts(2 * sum(map(math.log, diagonal)), length * length))
        return super().log_prob(x)

    def _from_parts(self, log_det: Any, trace: Any) -> Any:
        return self._log_constant - ((self.df + len(self.scale) + 1) * log_det + trace) / 2

    def _log_density(self, x: np.ndarray) -> Any:
        factors = cholesky_factors(x)
        return self._from_parts(log_dets(factors), _whitened(factors, self._root.factor))

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """Bartlett's decomposition."""
        d = len(self.scale)
        lower = np.tril(rng.standard_normal((n, d, d)), -1)
        lower[:, range(d), range(d)] = np.sqrt(rng.chisquare(self.df - np.arange(d), (n, d)))
        half = np.linalg.solve(lower, self._root.factor.T)
        return half.mT @ half


@distribution
class NormalInverseGamma(Multivariate):
    """A point is (mean, variance)."""

    location: float
    count: float
    shape: float
    scale: float

    title, letters, _shape = _("normal-inverse-gamma"), ("m", "κ", "a", "b"), (2,)
    story = _(
        "A belief about a normal's two parameters: the variance is inverse gamma, and the mean is as sure "
        "as that of κ points."
    )

    def __post_init__(self) -> None:
        self._number("location")
        self._positive("count", "shape", "scale")

    @cached_property
    def marginals(self) -> tuple[StudentT, InverseGamma]:
        spread = math.sqrt(self.scale / self.shape / self.count)
        return StudentT(2 * self.shape, self.location, spread), InverseGamma(self.shape, self.scale)

    def _names(self) -> list[Any]:
        return [symbol("μ"), symbol("σ^{2}")]

    def marginal_of(self, index: int) -> Univariate:
        return self.marginals[index]

    @property
    def mean(self) -> np.ndarray:
        return np.array([part.mean for part in self.marginals])

    @property
    def cov(self) -> np.ndarray:
        return np.diag([part.variance for part in self.marginals])

    @property
    def mode(self) -> np.ndarray:
        return np.array([self.location, self.scale / (self.shape + 1.5)])

    @property
    def entropy(self) -> float:
        mean_log = math.log(self.scale / self.count) - float(digamma(self.shape))
        return self.marginals[1].entropy + LOG_ROOT_TWO_PI + (1 + mean_log) / 2

    def _log_density(self, x: np.ndarray) -> Any:
        gap, variance = x[..., 0] - self.location, x[..., 1]
        with np.errstate(all="ignore"):
            given = np.log(self.count / variance) / 2 - self.count * gap**2 / (2 * variance) - LOG_ROOT_TWO_PI
            return np.where(variance > 0, given + self.marginals[1]._log_density(variance), -np.inf)[()]

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        variances = self.marginals[1]._draw(rng, n)
        return np.column_stack([rng.normal(self.location, np.sqrt(variances / self.count)), variances])


@distribution
class NormalInverseWishart(Several):
    """A point is a pair (mean, cov), and so are ``mean``, ``variance``, ``mode`` and a sample."""

    location: np.ndarray
    count: float
    df: float
    scale: np.ndarray
    names: Sequence[str] = ()

    title, letters = _("normal-inverse-Wishart"), ("m", "κ", "ν", "Ψ")
    story = _(
        "A belief about a multivariate normal: the covariance is inverse Wishart, and the mean is as sure "
        "as that of κ points."
    )

    def __post_init__(self) -> None:
        take_covariance(self, "scale", "location")
        self._positive("count", "df")
        self._set("_of_cov", InverseWishart(self.df, self.scale, self.names))

    @cached_property
    def marginals(self) -> tuple[MultivariateT, InverseWishart]:
        df = self.df - len(self.location) + 1
        return MultivariateT(df, self.location, self.scale / (self.count * df), self.names), vars(self)[
            "_of_cov"
        ]

    def _names(self) -> list[Any]:
        means = (symbol("μ_{#}", j) for j in self.names or range(1, len(self.scale) + 1))
        return [*means, *self.marginals[1]._names()]

    def marginal_of(self, index: int) -> Univariate:
        part, entry = divmod(index, len(self.location))
        return self.marginals[part].marginal_of(entry)

    mean = property(lambda self: tuple(part.mean for part in self.marginals))
    variance = property(lambda self: tuple(part.variance for part in self.marginals))
    sd = property(lambda self: tuple(part.sd for part in self.marginals))
    mode = property(lambda self: (self.location, self.scale / (self.df + len(self.location) + 2)))

    @property
    def entropy(self) -> float:
        covs, each = self.marginals[1], LOG_ROOT_TWO_PI + (1 - math.log(self.count)) / 2
        return covs.entropy + len(self.location) * each + covs._mean_log_det / 2

    def log_prob(self, x: Any) -> Any:
        if not isinstance(x, tuple | list) or len(x) != 2:
            raise InputError(_("x must be a pair: a mean and a covariance, or an array of each."))
        d, (of_mean, of_cov) = len(self.location), self.marginals
        gaps, covs = of_mean._points(x[0]) - self.location, of_cov._points(x[1])
        shape = np.broadcast_shapes(gaps.shape[:-1], covs.shape[:-2])
        with np.errstate(all="ignore"):
            factors = cholesky_factors(np.broadcast_to(covs, (*shape, d, d)).reshape(-1, d, d))
            squared = _whitened(factors, np.broadcast_to(gaps, (*shape, d)).reshape(-1, d, 1))
            given = (
                d * (math.log(self.count) / 2 - LOG_ROOT_TWO_PI)
                - (log_dets(factors) + self.count * squared) / 2
            )
        return (np.nan_to_num(given, nan=-np.inf).reshape(shape) + of_cov.log_prob(covs))[()]

    def _draw(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
        covs = self.marginals[1]._draw(rng, n)
        steps = np.linalg.cholesky(covs) @ rng.standard_normal((n, len(self.location), 1))
        return self.location + steps[..., 0] / math.sqrt(self.count), covs
