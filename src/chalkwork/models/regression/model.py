"""`chalkwork.stats.regress` as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from chalkwork.engine.parallel import Sums, parallel_map
from chalkwork.engine.parts import Rows, by_rows, is_outside, row_parts, spaced_rows
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix
from chalkwork.io.columns import Column, as_columns, complete, names_of
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import read_only
from chalkwork.models.outside import part_weights
from chalkwork.models.supervised import as_target, refuse_flat
from chalkwork.models.tabular import TableModel
from chalkwork.stats.linear.design import Design
from chalkwork.stats.linear.least_squares import Reduced
from chalkwork.stats.linear.predictions import Predictions, predicted
from chalkwork.stats.linear.regression import (
    SAMPLE,
    Fitted,
    Regression,
    as_ridge,
    check_among,
    columns_for,
    degrees_of,
    fields_of,
    solved,
)
from chalkwork.stats.results import as_confidence
from chalkwork.working.steps import Working

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class LinearRegression(RegressorMixin, TableModel):
    """Least squares, or ridge, on powers of the numeric columns and the levels of the others.

    A row with a gap is dropped in a fit, and predicted as NaN. A weight counts as that many rows.
    """

    def __init__(
        self, degree: int | Mapping[str, int] = 1, *, ridge: float = 0.0, categorical: Sequence[str] = ()
    ) -> None:
        self.degree, self.ridge, self.categorical = degree, ridge, categorical

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._add(X, y, sample_weight, fresh=True)._warn()
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far. The answer is that of one fit to them all."""
        return self._add(X, y, sample_weight, fresh=not self.__sklearn_is_fitted__())

    def _add(self, X: Any, y: Any, weights: Any, fresh: bool) -> Self:
        def reduce(rows: Rows) -> Reduced:
            columns = self._first_columns(rows.X) if fresh else self._columns(rows.X)
            degrees = degrees_of(self.degree if fresh else self._degrees, columns)
            count = len(columns[0].values)
            return Reduced.of(
                [*columns, as_target(rows.y, count)],
                degrees,
                part_weights(rows.weights, count, parts.in_memory),
            )

        parts = row_parts(X, y, weights)
        reduced = parts.sum(reduce)
        self._solve(reduced if fresh else self._solution.reduced + reduced)
        if fresh:
            names = [variable.name for variable in self._solution.design.variables]
            self._set_columns(len(names), names if _is_named(X) else None)
        return self

    def _solve(self, reduced: Reduced) -> None:
        solution = solved(reduced, ridge := as_ridge(self.ridge))
        self.intercept_, self.coef_ = float(solution.coefficients[0]), read_only(solution.coefficients[1:])
        self._solution, self._ridge = solution, ridge
        self.terms_ = solution.design.names[1:]
        self.n_used_, self.n_dropped_ = reduced.n_used, reduced.n_dropped

    def _first_columns(self, X: Any) -> list[Column]:
        if not _is_named(X):
            refuse_flat(X)
            X = _by_columns(as_matrix(X, labels=True).cells)
        columns = as_columns(X, labels=names_of(self.categorical))
        check_among(self.categorical, "categorical", [column.name for column in columns])
        return columns

    def _columns(self, X: Any) -> list[Column]:
        self._check_fitted()
        if not (self._names and _is_named(X)):
            X = dict(zip(self.columns_, _by_columns(self._matrix(X, labels=True).cells).T, strict=True))
        return columns_for(self._solution.design, X)

    @property
    def _degrees(self) -> dict[str, int]:
        return {variable.name: variable.degree for variable in self._solution.design.variables}

    @property
    def _symbols(self) -> list[Any]:
        return [variable.levels for variable in self._solution.design.variables]

    @by_rows(lambda model: np.empty(0))
    def predict(self, X: Any) -> np.ndarray:
        self._check_fitted()
        solution, (centre, scale) = self._solution, self._solution.design.frame
        # Plain numbers near their origin lose nothing by going uncentred.
        is_plain = not (solution.design.powers or any(self._symbols))
        if is_plain and (abs(centre) < 1e3 * scale).all():
            with np.errstate(invalid="ignore"):
                found = self._matrix(X).cells @ self.coef_ + self.intercept_
            if np.isfinite(found).all():
                return found
        return solution.centre + solution.departures(self._columns(X), leverage=False)[0]

    def predict_intervals(self, X: Any, confidence: float = 0.95) -> Predictions:
        """The predictions, with intervals for the mean and for a new observation."""
        return predicted(self._fitted(confidence=confidence), self._columns(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the complete rows."""
        weight, total, squares, left = row_parts(X, y, sample_weight).sum(self._tally)
        if not weight:
            raise InputError(_("No row has a value in every column: leave out the columns with most gaps."))
        spread = squares - total**2 / weight
        return float(left == 0) if spread <= 1e-15 * squares else float(1 - left / spread)

    def _tally(self, rows: Rows) -> Sums:
        fitted = self.predict(rows.X)
        y, weights = as_target(rows.y, len(fitted)).values, part_weights(rows.weights, len(fitted), False)
        used = ~np.isnan(y + fitted)
        w = np.ones(used.sum()) if weights is None else weights[used]
        gap, left = y[used] - self._solution.centre, (y - fitted)[used]
        return Sums((w.sum(), w @ gap, w @ gap**2, w @ left**2))

    def _fitted(self, X: Any = None, y: Any = None, confidence: float = 0.95) -> Fitted:
        self._check_fitted()
        columns = None
        if X is not None and y is not None:
            X, y = spaced_rows(row_parts(X, y), SAMPLE)[:2] if is_outside(X) else (X, y)
            columns = self._columns(X)
            columns = [column.copied() for column in (*columns, as_target(y, len(columns[0].values)))]
            columns = columns if len(complete(columns)[0][0].values) else None
        return Fitted(self._solution, as_confidence(confidence), columns, self._ridge)

    def result(self, X: Any = None, y: Any = None, confidence: float = 0.95) -> Regression:
        """The standard errors, intervals and tests. With rows ``X`` and ``y``, their residuals too."""
        return Regression(**fields_of(self._fitted(X, y, confidence)))

    def summary(self, lang: str | None = None) -> Working:
        return self.result().summary(lang)

    def explain(self, X: Any = None, lang: str | None = None, *, y: Any = None, **_data: Any) -> Working:
        """The fit's working, with the residuals of ``X`` and ``y``, or else the predictions for ``X``."""
        working = self.result(X, y).explain(lang)
        if X is not None and y is None:
            X = spaced_rows(row_parts(X), SAMPLE).X if is_outside(X) else X
            working.steps += self.predict_intervals(X).explain().steps[1:]
        return working

    def report(
        self, X: Any, lang: str | None = None, *, time: Any = None, y: Any = None, **_data: Any
    ) -> Working:
        return self.result(X, y).report(lang)

    def plot(self, X: Any = None, lang: str | None = None, *, y: Any = None) -> "Figure":
        return self.result(X, y).plot(lang)

    def to_dict(self) -> dict[str, Any]:
        return {"model": "linear", "columns": self.columns_, **self.result().to_dict()}

    def _notes(self) -> list[Message]:
        return self._fitted().notes

    def _title(self) -> Message:
        return self.summary().title

    def _contents(self) -> Contents:
        design, root, *counts = vars(self._solution.reduced).values()
        return Contents({"design": design.to_plain(), "counts": counts, "ridge": self._ridge}, {"root": root})

    def _restore(self, contents: Contents) -> None:
        design = Design.from_plain(contents.header["design"])
        weight, used, dropped = contents.header["counts"]
        if len(design.variables) != self.n_features_in_ + 1:
            raise ValueError("design")
        self.ridge = contents.header["ridge"]
        root = contents.array("root", (design.width,) * 2)
        self._solve(Reduced(design, root, float(weight), int(used), int(dropped)))
        if self.degree == "by name":
            self.degree = self._degrees


def _is_named(X: Any) -> bool:
    """A frame or a series with names of its own."""
    if not hasattr(X, "columns"):
        return hasattr(X, "to_frame") and isinstance(X.name, str) and bool(X.name)
    return len(X.columns) > 0 and all(isinstance(name, str) for name in X.columns)


def _by_columns(cells: np.ndarray) -> np.ndarray:
    """In Fortran order, copied in blocks that fit the cache."""
    if cells.flags.f_contiguous or cells.size < 2**16:
        return cells
    copy, size = np.empty_like(cells, order="F"), max(2**15 // cells.shape[1], 64)
    parallel_map(
        lambda at: np.copyto(copy[at : at + size], cells[at : at + size]), range(0, len(cells), size)
    )
    return copy
