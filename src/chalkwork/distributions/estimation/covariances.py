"""The likelihoods of the multivariate normal and the inverse Wishart."""

import math
from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy.special import digamma

from chalkwork.distributions import InverseWishart, MultivariateNormal
from chalkwork.distributions.covariances import cholesky_factors, log_dets
from chalkwork.distributions.elliptical import Root, as_covariance, is_definite
from chalkwork.distributions.estimation.domains import COVARIANCE, POSITIVE, REAL, Point
from chalkwork.distributions.estimation.likelihood import Interval, Likelihood
from chalkwork.distributions.estimation.rows import Rows, read_rows
from chalkwork.distributions.estimation.shares import Joint
from chalkwork.distributions.special import trigamma
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import is_outside
from chalkwork.errors import InputError
from chalkwork.io.arrays import default_names
from chalkwork.language import _

_BLOCK = 4096


def _entry_variances(cov: np.ndarray) -> np.ndarray:
    """Of each entry of xxᵀ, for a centred normal x."""
    return cov**2 + np.outer(cov.diagonal(), cov.diagonal())


def _gaps(rows: Rows, origin: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From ``origin``, with a column for each row, in blocks that stay in the cache; and their weights."""
    for start in range(0, len(rows.cells), _BLOCK):
        block = slice(start, start + _BLOCK)
        yield np.subtract(rows.cells[block].T, origin[:, None], order="C"), rows.weights[block]


def _total(rows: Rows, origin: np.ndarray) -> Any:
    return reduce(add, [gaps.dot(weights) for gaps, weights in _gaps(rows, origin)])


def _scatter(rows: Rows, centre: np.ndarray) -> Any:
    return reduce(add, ((gaps * weights).dot(gaps.T) for gaps, weights in _gaps(rows, centre)))


def _seen_together(rows: Rows) -> np.ndarray:
    if not rows.has_gaps:
        return np.full([len(rows.columns)] * 2, float(rows.n))
    seen = ~np.isnan(rows.values)
    return seen.T * rows.weights.astype(float) @ seen


def _inverse_sums(rows: Rows, d: int) -> Sums:
    """Of the matrices' inverses, and of their log-determinants."""
    weights = rows.weights.astype(float)
    if np.isnan(factors := cholesky_factors(rows.values.reshape(-1, d, d))).any():
        raise InputError(_("InverseWishart needs a list of symmetric, positive definite matrices."))
    whiteners = np.linalg.inv(factors)
    return Sums((np.einsum("n,nki,nkj->ij", weights, whiteners, whiteners), weights @ log_dets(factors)))


class _Covariance(Joint):
    def checked(self, name: str, value: Any) -> Any:
        array = super().checked(name, value)
        return as_covariance(array, name) if array.ndim == 2 else array

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        """A variance's interval is on the logarithmic scale, and a covariance's on its own."""
        if self.domains[name] is not COVARIANCE:
            return super().interval(name, value, error, tail)
        reach, why = self.normal_reach(tail)
        diagonal, scaled = np.eye(len(value), dtype=bool), reach * error.diagonal() / value.diagonal()
        low, high = (
            np.where(diagonal, value * np.exp(sign * scaled), value + sign * reach * error)
            for sign in (-1, 1)
        )
        return Interval(low, high, why)


class MultivariateNormalLikelihood(_Covariance):
    family, domains = MultivariateNormal, {"mean": REAL, "cov": COVARIANCE}

    def read(self, x: Any, weights: Any) -> Any:
        return read_rows(x, weights, flat_is_row=False)

    def prepare(self) -> None:
        rows = self.sample
        self.has_gaps = bool(rows.over(lambda part: int(part.has_gaps)))
        if self.known:
            rows.refuse_gaps()
        if not self.has_gaps:
            first = rows.cells[0]  # Measured from there, a constant column is exactly 0.
            self.centre = first + rows.over(_total, first) / rows.n
            scatter = rows.over(_scatter, self.centre)
            self.scatter = np.minimum(scatter, scatter.T)  # Rounding is not symmetric.

    def distribution(self, point: Point) -> Any:
        return MultivariateNormal(**point, **self.known, names=self.names)

    def squares(self, mean: np.ndarray) -> np.ndarray:
        gap = self.centre.astype(float) - mean
        return self.scatter.astype(float) + float(self.sample.n) * np.outer(gap, gap)

    def solve(self) -> Point:
        if "cov" in self.known:
            return {"mean": self.centre}
        if self.has_gaps:
            from chalkwork.distributions.estimation.gaps import normal_with_gaps

            point, self.history, collapsed = normal_with_gaps(self.sample)
        elif self.known:
            point, collapsed = {"cov": self.squares(self.known["mean"]) / float(self.sample.n)}, False
        else:
            point, collapsed = {"mean": self.centre, "cov": self.scatter / self.sample.n}, False
        if collapsed or not is_definite(np.asarray(point["cov"], float), 1e-13):
            self.no_estimate(
                _(
                    "the rows do not vary in every direction. Give more rows than columns, leave out a "
                    "column that is constant or follows from the others, or give a prior"
                )
            )
        return point

    def unit(self) -> np.ndarray:
        sds = np.nanstd(self.sample.values, axis=0)
        return np.where(sds > 0, sds, 1.0)

    def rough(self) -> Point:
        guesses = {"mean": np.nanmean(self.sample.values, axis=0), "cov": np.diag(self.unit() ** 2)}
        return {name: guesses[name] for name in self.free}

    def log_likelihood(self, point: Point) -> float:
        if self.has_gaps:
            normal = self.distribution(point)
            return self.sample.over(lambda part: part.weights.astype(float) @ normal.log_prob(part.values))
        at = self.floats(point)
        root = Root(at.cov)
        scaling = float(self.sample.n) * (len(at.mean) * math.log(2 * math.pi) + root.log_det)
        return -(scaling + (root.inverse * self.squares(at.mean)).sum()) / 2

    def errors(self, point: Point) -> Point:
        cov, pairs = self.floats(point).cov, self.sample.over(_seen_together)
        errors = {"mean": cov.diagonal() / pairs.diagonal(), "cov": _entry_variances(cov) / pairs}
        return {name: np.sqrt(errors[name]) for name in point}


class InverseWishartLikelihood(_Covariance):
    """Each value is a matrix. ``precision`` is the mean of their inverses."""

    family, domains = InverseWishart, {"df": POSITIVE, "scale": COVARIANCE}

    def read(self, x: Any, weights: Any) -> Any:
        matrices = x if is_outside(x) else np.asarray(x, dtype=object)
        matrices = matrices[None] if matrices.ndim == 2 else matrices
        if matrices.ndim != 3 or matrices.shape[1] != matrices.shape[2]:
            raise InputError(_("InverseWishart needs a list of symmetric, positive definite matrices."))
        self.d = matrices.shape[1]
        rows = read_rows(matrices.reshape(len(matrices), -1), weights, flat_is_row=False)
        rows.refuse_gaps()
        return rows._replace(columns=default_names(self.d))

    def checked(self, name: str, value: Any) -> Any:
        if name == "df":
            return InverseWishart(Likelihood.checked(self, name, value), np.eye(self.d)).df
        return super().checked(name, value)

    def prepare(self) -> None:
        sums = self.sample.over(_inverse_sums, self.d)
        self.precision, self.mean_log_det = (total / float(self.sample.n) for total in sums)

    def _halves(self, df: float) -> np.ndarray:
        return (df - np.arange(self.d)) / 2

    def _scale(self, df: float) -> np.ndarray:
        return self.known["scale"] if "scale" in self.known else df * Root(self.precision).inverse

    def solve(self) -> Point:
        from scipy.optimize import brentq

        def slope(log_excess: float) -> float:
            df = self.d - 1 + math.exp(log_excess)
            return Root(self._scale(df) / 2).log_det - self.mean_log_det - digamma(self._halves(df)).sum()

        if "df" not in self.known and slope(18) >= 0:
            self.no_spread()
        df = self.known.get("df") or self.d - 1 + math.exp(brentq(slope, -20, 18, xtol=1e-14))
        return {name: {"df": df, "scale": self._scale(df)}[name] for name in self.free}

    def rough(self) -> Point:
        return {name: {"df": self.d + 2.0, "scale": self._scale(self.d + 2)}[name] for name in self.free}

    def log_likelihood(self, point: Point) -> float:
        at = self.floats(point)
        if at.df <= self.d - 1:
            return -math.inf
        each = InverseWishart(at.df, at.scale)._from_parts(
            self.mean_log_det, (at.scale * self.precision).sum()
        )
        return float(self.sample.n) * each

    def errors(self, point: Point) -> Point:
        at, n = self.floats(point), float(self.sample.n)
        curvature = trigamma(self._halves(at.df)).sum() / 4 - ("scale" in point) * self.d / (2 * at.df)
        of_df = ("df" in point) / (n * curvature)
        of_scale = _entry_variances(at.scale) / (n * at.df) + (at.scale / at.df) ** 2 * of_df
        return {name: np.sqrt({"df": of_df, "scale": of_scale}[name]) for name in point}
