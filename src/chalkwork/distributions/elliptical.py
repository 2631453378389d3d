"""The normal and Student's t of several variables."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg import blas, lapack

from chalkwork.distributions.base import Distribution, distribution, refuse_size
from chalkwork.distributions.continuous import Normal, StudentT
from chalkwork.distributions.multivariate import Multivariate
from chalkwork.distributions.names import by_name, labels_of
from chalkwork.distributions.special import LOG_ROOT_TWO_PI, log_rising, student_entropy
from chalkwork.distributions.univariate import Univariate
from chalkwork.engine.blas import serial_blas
from chalkwork.errors import InputError
from chalkwork.language import _

if TYPE_CHECKING:
    from chalkwork.distributions.gaussian_algebra import Derived, Distance, Ellipse, Updated


def take_covariance(owner: Distribution, name: str, centre: str | None = None) -> None:
    """Set the matrix ``name``, any vector ``centre`` and ``names``, with labelled ones in the same order."""
    given = vars(owner)
    names = tuple(map(str, given["names"])) or labels_of(given[centre or name]) or labels_of(given[name])
    given["names"], given[name] = names, by_name(given[name], names, square=True)
    if centre:
        given[centre] = by_name(given[centre], names)
    cov = owner._array(name, 2)
    size = len(owner._array(centre, 1) if centre else cov)
    if names and not len(names) == len(set(names)) == size:
        raise InputError(_("names needs {count} different names.", count=size))
    refuse_size(cov, name, (size, size))
    owner._set(name, as_covariance(cov, name))
    given["_shape"] = (size,) if centre else (size, size)


def _factored(matrix: np.ndarray) -> tuple[np.ndarray, int]:
    """Cholesky's factor, and 0 unless it failed. At middling sizes BLAS's threads only wait on each other."""
    with serial_blas(when=32 < len(matrix) < 1000):
        return lapack.dpotrf(matrix, 1)


def is_definite(cov: np.ndarray, least: float = 1e-14) -> bool:
    """Whether every eigenvalue of the correlation matrix is above ``least``, so that units do not matter."""
    lowered = cov.copy()
    lowered.ravel()[:: len(cov) + 1] *= 1 - least
    return not _factored(lowered)[1]


def as_covariance(cov: np.ndarray, name: str) -> np.ndarray:
    if cov.tobytes() != cov.tobytes("F"):
        sds = np.sqrt(np.abs(cov.diagonal()))
        if sds.all() and (cov - cov.T > 1e-8 * sds * sds[:, None]).any():
            raise InputError(_("{name} must be symmetric.", name=name))
        cov = (cov + cov.T) / 2
    if not is_definite(cov):
        raise InputError(
            _("{name} must be positive definite: every direction needs a variance above 0.", name=name)
        )
    return cov


class Root:
    """A covariance's Cholesky factor."""

    def __init__(self, cov: np.ndarray) -> None:
        self.factor, failed = _factored(cov)
        if failed:
            raise np.linalg.LinAlgError("Matrix is not positive definite")
        self.log_det = 2 * float(np.log(self.factor.diagonal()).sum())

    @cached_property
    def whitener(self) -> np.ndarray:
        """Of rows."""
        return lapack.dtrtri(self.factor, 1)[0].T

    @property
    def inverse(self) -> np.ndarray:
        return self.whitener @ self.whitener.T

    def squared_length(self, gaps: np.ndarray) -> Any:
        if gaps.ndim == 1:
            z = blas.dtrsv(self.factor, gaps, 1, 0, 1)  # Unlike a product, this never starts threads.
            return blas.ddot(z, z)
        z = gaps @ self.whitener
        return np.einsum("...i,...i", z, z)

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        with serial_blas(when=n > 10_000 and len(self.factor) < 100):
            return rng.standard_normal((n, len(self.factor))) @ self.factor.T


class Factored(Multivariate):
    @cached_property
    def _root(self) -> Root:
        """Of the last parameter."""
        return Root([*self.parameters.values()][-1])


def _algebra() -> Any:
    from chalkwork.distributions import gaussian_algebra

    return gaussian_algebra


@distribution
class MultivariateNormal(Factored):
    """Variables are numbered from 0. Without ``names``, or labels on ``mean``, the first is shown as x₁."""

    mean: np.ndarray
    cov: np.ndarray
    names: Sequence[str] = ()

    title, letters = _("multivariate normal"), ("μ", "Σ")
    story = _("Several variables of which every weighted sum is normal, with mean μ and covariance Σ.")
    mode = property(lambda self: self.mean)

    def __post_init__(self) -> None:
        take_covariance(self, "cov", "mean")

    @cached_property
    def _log_peak(self) -> float:
        return np.float64(-len(self.mean) * LOG_ROOT_TWO_PI - self._root.log_det / 2)

    @property
    def entropy(self) -> float:
        return len(self.mean) / 2 - self._log_peak

    def marginal_of(self, index: int) -> Univariate:
        return Normal(self.mean[index], self.sd[index])

    def _log_density(self, x: np.ndarray) -> Any:
        return self._log_peak - 0.5 * self._root.squared_length(x - self.mean)

    def _log_density_with_gaps(self, rows: np.ndarray) -> np.ndarray:
        from chalkwork.distributions.stacking import stack

        family, components = stack([self])
        (chunk,) = family.chunks(rows, None, (0, len(rows)))
        return family.log_density(components, chunk)[0, : len(rows)]

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return self.mean + self._root.draw(rng, n)

    def cdf(self, x: Any) -> Any:
        """P(every X ≤ its x). From three variables on, by quasi-Monte Carlo to about 1e-5."""
        from scipy.stats import multivariate_normal

        standard = multivariate_normal(cov=self.cov / np.outer(self.sd, self.sd), allow_singular=True, seed=0)
        return standard.cdf(np.nan_to_num((self._points(x) - self.mean) / self.sd, nan=40).clip(-40, 40))

    def marginal(self, indices: Any) -> "Derived":
        """Of the variables listed, in that order."""
        return _algebra().marginal(self, indices)

    def condition(self, given: Mapping[Any, Any]) -> "Updated":
        """Of the other variables, given ``{index or name: value}``."""
        return _algebra().condition(self, given)

    def affine(self, matrix: Any, shift: Any = None) -> "Derived":
        """Of ``matrix · x + shift``."""
        return _algebra().affine(self, matrix, shift)

    def product(self, other: "MultivariateNormal") -> "Updated":
        """The two densities multiplied: a normal, times the constant exp(``log_evidence``)."""
        return _algebra().product(self, other)

    def joint(self, matrix: Any, noise_cov: Any, shift: Any = None) -> "Derived":
        """Of x and then y, where y is ``matrix · x + shift`` plus normal noise."""
        return _algebra().joint(self, matrix, noise_cov, shift)

    def posterior(self, y: Any, matrix: Any, noise_cov: Any, shift: Any = None) -> "Updated":
        """Of x, once such a y has been seen."""
        return _algebra().posterior(self, y, matrix, noise_cov, shift)

    def mahalanobis(self, x: Any) -> "Distance":
        """The distance from the mean in standard deviations, of a point or of each row."""
        return _algebra().mahalanobis(self, x)

    def ellipse(self, level: Any = 0.95) -> "Ellipse":
        """The smallest region that holds ``level`` of the probability."""
        return _algebra().ellipse(self, level)


@distribution
class MultivariateT(Factored):
    df: float
    location: np.ndarray
    scale: np.ndarray
    names: Sequence[str] = ()

    title, letters = _("multivariate t"), ("ν", "μ", "Σ")
    story = _("A multivariate normal whose covariance is itself uncertain, which makes its tails heavier.")
    mode = property(lambda self: self.location)

    def __post_init__(self) -> None:
        self._positive("df")
        take_covariance(self, "scale", "location")

    @cached_property
    def _log_peak(self) -> float:
        half = len(self.location) / 2
        return (
            float(log_rising(self.df / 2, half)) - half * math.log(self.df * math.pi) - self._root.log_det / 2
        )

    @property
    def mean(self) -> np.ndarray:
        return self.location * (1 if self.df > 1 else math.nan)

    @property
    def cov(self) -> np.ndarray:
        if self.df > 2:
            return self.scale * (self.df / (self.df - 2))
        return np.where(np.eye(len(self.scale)) * (self.df > 1), np.inf, np.nan)

    @property
    def entropy(self) -> float:
        return student_entropy(self.df, len(self.location), self._log_peak)

    def marginal_of(self, index: int) -> Univariate:
        return StudentT(self.df, self.location[index], math.sqrt(self.scale[index, index]))

    def _log_density(self, x: np.ndarray) -> Any:
        squared = self._root.squared_length(x - self.location)
        return self._log_peak - (self.df + len(self.location)) / 2 * np.log1p(squared / self.df)

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return self.location + self._root.draw(rng, n) * np.sqrt(self.df / rng.chisquare(self.df, (n, 1)))
