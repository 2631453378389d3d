"""The PCA estimator."""

from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from chalkwork.engine.chunks import complete_rows, projected, refuse_faint
from chalkwork.engine.parts import Rows, Whole, by_rows, row_parts
from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix, as_choice, as_count, as_matrix, default_names
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.outside import PartsModel
from chalkwork.models.pca.axes import principal_axes
from chalkwork.models.pca.spread import Spread, spread_of
from chalkwork.models.supervised import refuse_no_rows
from chalkwork.models.tabular import TableModel
from chalkwork.working.cells import first_few
from chalkwork.working.later import later

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_AXES = 20_000
_MOST_KEPT = 2**20  # The cells of the spread that `fit` keeps for `partial_fit`.


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, PartsModel, TableModel):
    """The directions, at right angles to each other, along which the rows vary most.

    ``n_components`` is how many to keep, or the share of the variance to keep, or None for all.
    ``standardize`` divides each column by its standard deviation first. ``method`` is ``"eig"``, or
    ``"svd"``: slower, but right for variances under 1e-12 of the columns'. Rows with gaps are left out of
    the fit, and their scores are NaN.
    """

    _STEPS = "chalkwork.models.pca.steps"

    def __init__(
        self, n_components: float | None = None, standardize: bool = False, method: str = "eig"
    ) -> None:
        self.n_components = n_components
        self.standardize = standardize
        self.method = method

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._learn(X, y, in_batches=False)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows. The result is that of `fit` on all the rows so far."""
        return self._learn(X, y, in_batches=True)

    def _learn(self, X: Any, y: Any, in_batches: bool) -> Self:
        as_choice(self.method, "method", ["eig", "svd"])
        share, wanted = self._wanted()
        adding = in_batches and self.__sklearn_is_fitted__()
        if adding and self._spread is None:
            raise InputError(
                _("fit keeps too little of so large a table to add rows: use partial_fit from the start.")
            )
        parts = row_parts(X)
        if adding:
            tables = parts.map(_matched, self)
        else:
            tables = Whole(self._training_matrix(X, y)) if parts.in_memory else parts.map(_table)
        shapes = tables.collect(_shape)
        n, (_n, d, names) = sum(shape[0] for shape in shapes), shapes[0]
        as_count(min(n, d), _("The lesser of the numbers of rows and columns"), most=MOST_AXES)
        spread = tables.sum(spread_of, self.method == "svd" or n < d)
        if adding:
            spread, names = self._spread + spread, self._names
        refuse_no_rows(spread.count)
        if spread.count < 2:
            raise InputError(_("PCA needs two rows without gaps, but n_samples={rows}.", rows=spread.count))
        most = min(spread.count, d)
        k = min(wanted or most, most) if in_batches else as_count(wanted or most, "n_components", most=most)
        variances = spread.squares / (spread.count - 1)
        refuse_faint(variances, spread.mean, lambda: names or default_names(d))
        scale = np.sqrt(np.where(variances > 0, variances, 1)) if self.standardize else np.ones(d)
        squares, axes = principal_axes(spread.in_units(scale) if self.standardize else spread, k, self.method)
        if share:
            reached = squares.cumsum() >= share * (1 - 1e-12) * squares.sum()
            squares, axes = (found[: reached.argmax() + 1].copy() for found in (squares, axes))
        self._set_columns(d, names)
        self.mean_, self.scale_, self._variances = spread.mean, scale, variances / scale**2
        self.components_, self.explained_variance_ = axes, squares / (spread.count - 1)
        self.n_used_, self.n_dropped_ = spread.count, spread.dropped
        self._spread: Any = spread if in_batches or spread.matrix.size <= _MOST_KEPT else None
        self._warn()
        return self

    def _wanted(self) -> tuple[float | None, int | None]:
        wanted: Any = self.n_components
        if isinstance(wanted, Real) and not isinstance(wanted, Integral) and 0 < float(wanted) < 1:
            return float(wanted), None
        return None, None if wanted is None else as_count(wanted, "n_components")

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    _n_features_out = n_components_

    @property
    def n_samples_(self) -> int:
        return self.n_used_

    @property
    def total_variance_(self) -> float:
        return float(self._variances.sum())

    @property
    def explained_variance_ratio_(self) -> np.ndarray:
        return self.explained_variance_ / (self.total_variance_ or 1)

    @property
    def singular_values_(self) -> np.ndarray:
        return np.sqrt(self.explained_variance_ * (self.n_used_ - 1))

    @property
    def noise_variance_(self) -> float:
        """The mean variance of the components that were not kept."""
        others = min(self.n_used_, self.n_features_in_) - self.n_components_
        return max(self.total_variance_ - self.explained_variance_.sum(), 0.0) / others if others else 0.0

    @property
    def loadings_(self) -> np.ndarray:
        """A row for each column: its covariance with each component's standardised score."""
        return self.components_.T * np.sqrt(self.explained_variance_)

    @by_rows(lambda model: np.empty((0, model.n_components_)))
    def transform(self, X: Any) -> np.ndarray:
        """Each row's scores: its coordinates along the components."""
        matrix, weights = self._matrix(X), self.components_ / self.scale_
        with np.errstate(all="ignore"):
            scores = projected(matrix.cells, self.mean_, weights, np.sqrt(self.explained_variance_)).T
            if not np.isfinite(scores.sum()):
                scores[~complete_rows(matrix)] = np.nan
        return scores

    @by_rows(lambda model: np.empty((0, model.n_features_in_)))
    def inverse_transform(self, X: Any) -> np.ndarray:
        """The rows, in the columns' own units, that have the scores ``X``."""
        self._check_fitted()
        scores = as_matrix(X).cells
        if scores.shape[1] != self.n_components_:
            raise InputError(_("X must have a score for each of the {k} components.", k=self.n_components_))
        return scores @ (self.components_ * self.scale_) + self.mean_

    @by_rows(lambda model: np.empty((0, model.n_features_in_)))
    def reconstruct(self, X: Any) -> np.ndarray:
        """Each row as the kept components give it back."""
        return self.inverse_transform(self.transform(X))

    def _notes(self) -> list[Message]:
        if self.total_variance_ == 0:
            return [_("All the rows are the same, so the components are arbitrary.")]
        if self.standardize and not self._variances.all():
            names = [self.columns_[j] for j in np.flatnonzero(self._variances == 0)[:1000]]
            return [_("These columns are constant, and were not scaled: {names}.", names=first_few(names))]
        return []

    def _title(self) -> Message:
        return _("Principal component analysis")

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """The biplot, beside each component's share of the variance."""
        self._check_fitted()
        return later("models.pca.pictures.overview")(self, self._in_memory(X, {})[0], lang)

    def to_dict(self) -> dict[str, Any]:
        names = "columns n_components n_used n_dropped mean scale components explained_variance"
        return {
            "model": "pca",
            **self._facts(f"{names} explained_variance_ratio singular_values loadings notes"),
        }

    def _contents(self) -> Contents:
        arrays = {"mean": self.mean_, "scale": self.scale_, "variances": self._variances}
        arrays |= {"components": self.components_, "explained": self.explained_variance_}
        if (spread := self._spread) and spread.is_root:  # Rotated, as it may be the centred rows themselves.
            arrays["root"] = np.linalg.qr(spread.matrix, mode="r")
        elif spread:
            arrays["scatter"] = spread.matrix
        return Contents({"n_used": self.n_used_, "n_dropped": self.n_dropped_}, arrays)

    def _restore(self, contents: Contents) -> None:
        k, d = len(contents.arrays["components"]), self.n_features_in_
        self.mean_, self.scale_ = contents.array("mean", (d,)), contents.array("scale", (d,))
        self.components_ = contents.array("components", (k, d))
        self._variances = contents.array("variances", (d,))
        self.explained_variance_ = contents.array("explained", (k,))
        self.n_used_, self.n_dropped_ = int(contents.header["n_used"]), int(contents.header["n_dropped"])
        self._spread = None
        for name in {"root", "scatter"} & contents.arrays.keys():
            matrix = contents.array(name, (len(contents.arrays[name]) if name == "root" else d, d))
            self._spread = Spread(self.n_used_, self.n_dropped_, self.mean_, matrix, name == "root")


def _table(rows: Rows) -> Matrix:
    return as_matrix(rows.X)


def _matched(rows: Rows, model: PCA) -> Matrix:
    return model._matrix(rows.X)


def _shape(table: Matrix) -> tuple[int, int, list[str] | None]:
    return len(table.cells), table.cells.shape[1], table.names
