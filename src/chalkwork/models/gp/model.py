"""The Gaussian process estimator."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtri
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from chalkwork.engine import progress
from chalkwork.engine.blas import serial_blas
from chalkwork.engine.parts import take
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import Matrix, as_count, as_generator, as_matrix, as_number, as_weights
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.gp.evidence import Evidence
from chalkwork.models.gp.search import MOST_ITERATIONS, search
from chalkwork.models.gp.space import Space
from chalkwork.models.similarity.algebra import MOST_ROWS, Kernel
from chalkwork.models.similarity.base import KernelModel, as_rows, dated_rows, refuse_tiny, whole_rows
from chalkwork.models.similarity.typed import as_kernel
from chalkwork.models.supervised import as_target, refuse_flat, refuse_no_rows
from chalkwork.stats.results import as_confidence
from chalkwork.working.later import later
from chalkwork.working.result import Valued

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_AT_ONCE = 1024
_FEW_ROWS = 200  # On these, BLAS's threads cost more than they save.


@dataclass(frozen=True, eq=False)
class MarginalLikelihood(Valued):
    """``gradient`` is by the logarithm of each of ``names``."""

    gradient: np.ndarray
    names: list[str]
    n_used: int
    n_dropped: int


class GaussianProcess(RegressorMixin, KernelModel):
    """Regression that weighs every curve which the kernel allows, and so knows how unsure it is.

    ``kernel`` is one of `cw.kernels` or its text, and by default Gaussian. Its unset values, and the
    ``noise_variance``, are chosen by the marginal likelihood. The prior ``mean`` is by default that of y.
    """

    _STEPS = "chalkwork.models.gp.steps"

    def __init__(
        self, kernel: Any = None, noise_variance: float | None = None, mean: float | None = None
    ) -> None:
        self.kernel = kernel
        self.noise_variance = noise_variance
        self.mean = mean

    def fit(self, X: Any, y: Any) -> Self:
        refuse_flat(X)
        kernel, noise = as_kernel(self.kernel), self._given_noise()
        rows, dates = dated_rows(as_matrix(X, labels=True))
        rows, target, name, dropped = _pairs(rows, y)
        X, mean = rows.cells, self._prior_mean(target)
        # Shuffled from sorted, so that the order of the rows does not matter.
        order = np.lexsort([target, *X.T])[np.random.default_rng(0).permutation(len(X))]
        shuffled = X[order], target[order] - mean
        with progress.stage(_("Fitting a Gaussian process")), np.errstate(over="ignore", invalid="ignore"):
            space = Space(kernel, noise, *shuffled)
            with serial_blas(when=len(X) <= _FEW_ROWS):
                best, self._starts = search(space, *shuffled)
            self._condition(*space.at(best.theta), X, target, mean)
        self._set_columns(X.shape[1], rows.names, dates)
        self.history_, self.converged_ = np.array(best.history, dtype=float), best.converged
        self._n_learned = int(space.free.sum() + (self.mean is None)) if self._starts else 0
        self.target_, self.n_used_, self.n_dropped_ = name, len(X), dropped
        self._warn()
        return self

    def _given_noise(self) -> float | None:
        return None if self.noise_variance is None else as_number(self.noise_variance, "noise_variance", 0)

    def _prior_mean(self, y: np.ndarray) -> float:
        return float(y[0] + np.mean(y - y[0])) if self.mean is None else as_number(self.mean, "mean")

    def _condition(self, kernel: Kernel, noise: float, X: np.ndarray, y: np.ndarray, mean: float) -> None:
        found = _evidence(kernel, noise, X, y - mean)
        self.kernel_, self.noise_variance_, self.mean_ = kernel, float(found.noise), mean
        self._X, self._y, self._factor, self._weights = X, y, found.factor, found.weights
        self._terms, self._floored, self.log_likelihood_ = found.terms, found.floored, found.terms.value()

    def predict(self, X: Any, return_std: bool = False, *, noise: bool = True) -> Any:
        """The posterior mean, and the sd of a new reading or, without ``noise``, of the curve itself.

        A row with a gap gets NaN.
        """
        rows = self._rows(X)
        whole, means = whole_rows(rows), np.full(len(rows), np.nan)
        if not return_std:
            means[whole] = self.mean_ + self.kernel_.weighted(rows[whole], self._X, self._weights)
            return means
        variances = means.copy()
        for start in range(0, len(whole), _ROWS_AT_ONCE):
            some = whole[start : start + _ROWS_AT_ONCE]
            means[some], known = self._given_data(rows[some])
            variances[some] = self.kernel_.diagonal(rows[some]) - np.einsum("ij,ij->j", known, known)
        return means, np.sqrt(np.maximum(variances, 0) + noise * self.noise_variance_)

    @property
    def _widening(self) -> float:
        """If p values were learned from n rows, new rows' errors are about so many times the sd."""
        n, p = self.n_used_, self._n_learned
        return ((n + p) / max(n - p - 2, 1)) ** 0.5 if p else 1.0

    def _given_data(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means, and V such that the data takes VᵀV from the prior's covariance."""
        similar = self.kernel_.matrix(rows, self._X)
        means = self.mean_ + np.einsum("ij,j", similar, self._weights)
        return means, lapack.dtrtrs(self._factor, similar.T, lower=True, overwrite_b=True)[0]

    def band(self, X: Any, confidence: float = 0.95, *, noise: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The ends of the interval for a new reading or, without ``noise``, for the curve.

        As a t interval does, it allows for the values that were learned.
        """
        means, sds = self.predict(X, True, noise=noise)
        return self._ends(means, sds, as_confidence(confidence))

    def _ends(self, means: np.ndarray, sds: np.ndarray, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        reach = ndtri((1 + confidence) / 2) * self._widening * sds
        return means - reach, means + reach

    def sample(self, X: Any, n: int = 1, rng: Any = None, *, prior: bool = False) -> np.ndarray:
        """``n`` curves, a row each, without noise. Before `fit`: the prior's, with 1 for unset values."""
        if fitted := self.__sklearn_is_fitted__():
            rows, kernel, means = self._rows(X), self.kernel_, np.array(self.mean_)
        else:
            rows = dated_rows(as_matrix(X, labels=True))[0].cells
            kernel, means = as_kernel(self.kernel), np.array(self._prior_mean(np.zeros(1)))
        count, covariance = as_count(n, "n", most=MOST_ROWS**2 // len(rows)), kernel(rows)
        if fitted and not prior:
            means, known = self._given_data(rows)
            covariance -= known.T @ known
        # Pivoting finds the rank, which for smooth curves is low, so nothing is added to the diagonal.
        factor, pivots, rank, _short = lapack.dpstrf(covariance.T, lower=True, overwrite_a=True)
        root = np.tril(factor[:, :rank])[np.argsort(pivots)]
        return means + as_generator(rng).standard_normal((count, rank)) @ root.T

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², on the rows that have no gap."""
        means = self.predict(X)
        target = as_target(y, len(means)).values
        refuse_no_rows(len(whole := whole_rows(means[:, None], ~np.isnan(target))))
        weights = take(as_weights(sample_weight, len(means)), whole)
        return float(r2_score(target[whole], means[whole], sample_weight=weights))

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row that was used, its error when predicted from the others, and that prediction's sd."""
        self._check_fitted()
        precisions = lapack.dpotri(self._factor, lower=True)[0].diagonal()
        return self._weights / precisions, precisions**-0.5

    def log_marginal_likelihood(self, X: Any, y: Any) -> MarginalLikelihood:
        """ln p(y | X) and its gradient: at the fitted values or, before `fit`, at those given."""
        fitted = self.__sklearn_is_fitted__()
        rows = Matrix(self._rows(X), self._names) if fitted else dated_rows(as_matrix(X, labels=True))[0]
        rows, target, _name, dropped = _pairs(rows, y)
        target = target - (self.mean_ if fitted else self._prior_mean(target))
        given = (
            (self.kernel_, self.noise_variance_) if fitted else (as_kernel(self.kernel), self._given_noise())
        )
        space = Space(*given, rows.cells, target)
        found = _evidence(space.kernel, space.values[-1], rows.cells, target)
        names = [
            f"k{number}.{name}{column}"
            for number, part in enumerate(space.kernel.parts, 1)
            for name in part.LEARNED
            for column in ([""] if name == "variance" else [f"[{column}]" for column in rows.columns])
        ]
        working = later("models.gp.steps.likelihood_working", found.terms, dropped)
        facts = found.terms.value(), found.gradient(), [*names, "noise_variance"], len(target), dropped
        return MarginalLikelihood(*facts, _working=working)

    def _notes(self) -> list[Message]:
        notes = []
        if not self.converged_:
            text = _(
                "The search stopped after {count} iterations, while the likelihood was still rising: give "
                "the kernel some of its values, or use fewer columns.",
                count=MOST_ITERATIONS,
            )
            notes.append(text)
        if self.mean is None and not np.ptp(self._y):
            notes.append(_("“{name}” never varies, so nothing could be learned from it.", name=self.target_))
        return notes

    def _title(self) -> Message:
        return _("Gaussian process for “{name}”", name=self.target_)

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """The curve and its band over the data that was fitted, and out to the rows ``X``."""
        self._check_fitted()
        return later("models.gp.pictures.posterior")(self, self._X if X is None else self._rows(X), lang)

    def to_dict(self) -> dict[str, Any]:
        return {"model": "gp", **self._described("target noise_variance mean log_likelihood")}

    def _contents(self) -> Contents:
        search = {"starts": self._starts, "floored": self._floored, "n_learned": self._n_learned}
        arrays = {"X": self._X, "y": self._y, "history": self.history_}
        return Contents(self._facts("target noise_variance mean") | search, arrays)

    def _restore(self, contents: Contents) -> None:
        super()._restore(contents)
        header, n = contents.header, as_count(self.n_used_, "n_used", most=MOST_ROWS)
        X, y = contents.array("X", (n, self.n_features_in_)), contents.array("y", (n,))
        self._condition(self.kernel_, float(header["noise_variance"]), X, y, float(header["mean"]))
        self.target_, self.history_ = header["target"], contents.arrays["history"]
        self._n_learned = as_count(header.get("n_learned", 0), "n_learned", 0)
        self._starts, self._floored = header["starts"], header["floored"]


def _pairs(rows: Matrix, y: Any) -> tuple[Matrix, np.ndarray, str, int]:
    """The rows with no gap, their targets, the target's name, and how many rows were dropped."""
    target = as_target(y, len(rows.cells))
    values = as_rows(Matrix(target.values[:, None], [target.name])).cells[:, 0]
    refuse_no_rows(count := len(whole := whole_rows(rows.cells, ~target.gaps)))
    if count > MOST_ROWS:
        raise LimitError(
            _(
                "A Gaussian process takes at most {most} rows, as its time grows with their cube, and there "
                "are {count}: fit a sample of them, or averages.",
                most=MOST_ROWS,
                count=count,
            )
        )
    refuse_tiny(np.column_stack([rows.cells, values])[whole], [*rows.columns, target.name])
    return Matrix(rows.cells[whole], rows.names), values[whole], target.name, len(values) - count


def _evidence(kernel: Kernel, noise: float, X: np.ndarray, y: np.ndarray) -> Evidence:
    try:
        return Evidence(kernel, noise, X, y)
    except np.linalg.LinAlgError:
        raise InputError(
            _("The kernel's values do not suit the size of these columns: leave them unset, to be learned.")
        ) from None
