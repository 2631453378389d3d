"""Distributions of several values at once."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas

from chalkwork.distributions.base import Distribution, as_points, distribution, in_blocks
from chalkwork.distributions.names import by_name
from chalkwork.distributions.univariate import Univariate
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_numbers
from chalkwork.io.exact import typed_array
from chalkwork.language import _
from chalkwork.working.expressions import Expression, Listed, symbol

_DOUBLE = np.dtype(float)


class Several(Distribution):
    @property
    def _labels(self) -> Sequence[Any]:
        return getattr(self, "names", ()) or getattr(self, "symbols", ())

    @abstractmethod
    def marginal_of(self, index: int) -> Univariate:
        """Of one entry, or of one on a matrix's diagonal."""

    def _names(self) -> Sequence[Any]:
        """One for each of those entries."""
        return self._labels or [symbol("x_{#}", j + 1) for j in range(len(self.variance))]


class Multivariate(Several):
    """A point is the last axis of an array, or for a matrix the last two."""

    _shape: tuple[int, ...]
    cov: Any

    @abstractmethod
    def _log_density(self, x: np.ndarray) -> Any:
        """For one point, or for a row each. NaN and infinity need no care."""

    @cached_property
    def variance(self) -> Any:
        return self.cov.diagonal().copy()

    def _points(self, x: Any) -> np.ndarray:
        if isinstance(x, str):
            x = as_numbers(typed_array(x, "x", len(self._shape)), "x")
        elif type(x) is not np.ndarray:
            ordered = by_name(x, self._labels, square=len(self._shape) == 2)
            x = (
                list(np.transpose(ordered)) if isinstance(x, Mapping) and ordered is not x else ordered
            )  # of columns
        points = as_points(x)
        if points.shape[-len(self._shape) :] != self._shape:
            count = " × ".join(map(str, self._shape))
            raise InputError(_("Each point must have {count} values.", count=count))
        return points

    def log_prob(self, x: Any) -> Any:
        is_one = type(x) is np.ndarray and x.shape == self._shape and x.dtype is _DOUBLE
        points = x if is_one else self._points(x)
        if points.ndim == 1 and blas.ddot(points, points) < 1e100:  # It is spared the care that others need.
            return self._log_density(points)
        logs = in_blocks(self._log_probs, points.reshape(-1, *self._shape))
        return logs.reshape(points.shape[: -len(self._shape)])[()]

    def _log_probs(self, rows: np.ndarray) -> np.ndarray:
        logs = self._log_density(rows)
        if np.isfinite(logs).all():
            return logs
        flat = rows.reshape(len(rows), -1)
        logs[np.isnan(logs)] = -np.inf
        if (gaps := np.isnan(flat).any(axis=1) & ~np.isinf(flat).any(axis=1)).any():
            logs[gaps] = self._log_density_with_gaps(flat[gaps])
        return logs

    def _log_density_with_gaps(self, rows: np.ndarray) -> Any:
        if not np.isnan(rows).all():
            raise InputError(
                _("A point is partly missing, and {name} needs all of its values.", name=type(self).__name__)
            )
        return 0.0


@distribution
class Independent(Several):
    """Several columns that are independent of each other, with a distribution of one family for each."""

    parts: Sequence[Any]

    title, letters = _("independent-columns"), ()
    story = _("The columns are independent, so the density of a row is the product of its cells' densities.")

    def __post_init__(self) -> None:
        self._set("parts", tuple(self.parts))
        if len({type(part) for part in self.parts}) != 1 or not isinstance(self.parts[0], Univariate):
            raise InputError(_("parts must be distributions of one column each, all of one family."))

    def written(self) -> Expression:
        shown = [part.written() for part in self.parts[:3]] + [symbol("…")] * (len(self.parts) > 3)
        return Listed("Independent", tuple(shown))

    def _of_each(self, name: str) -> np.ndarray:
        return np.array([getattr(part, name) for part in self.parts])

    mean = property(lambda self: self._of_each("mean"))
    variance = property(lambda self: self._of_each("variance"))
    cov = property(lambda self: np.diag(self.variance))
    mode = property(lambda self: self._of_each("mode"))
    entropy = property(lambda self: float(self._of_each("entropy").sum()))

    def marginal_of(self, index: int) -> Univariate:
        return self.parts[index]

    def log_prob(self, x: Any) -> Any:
        points = np.asarray(x, dtype=object) if hasattr(self.parts[0], "symbols") else as_points(x)
        if points.shape[-1:] != (len(self.parts),):
            raise InputError(_("Each point must have {count} values.", count=len(self.parts)))
        return sum(part.log_prob(points[..., a]) for a, part in enumerate(self.parts))

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        columns = [part._draw(rng, n) for part in self.parts]
        return np.stack(
            columns, axis=1, dtype=object if len({column.dtype for column in columns}) > 1 else None
        )
