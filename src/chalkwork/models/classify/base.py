"""What every classifier has: classes, and a choice among them by score."""

import warnings
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning

from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Parts, Rows, by_rows, check_length, row_parts
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_weights
from chalkwork.io.columns import Column, as_column
from chalkwork.io.labels import label_array, sorted_labels
from chalkwork.language import _
from chalkwork.models.tabular import TableModel


def as_classes(y: Any, n_rows: int) -> Column:
    """The class of each row; -1 where it is missing. The messages have the words that scikit-learn expects."""
    if y is None:
        raise InputError(_("A classifier requires y to be passed, but the target y is None."))
    if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
        warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 3)
    column = as_column(y, "y", "labels")
    check_length("y", len(column.values), n_rows)
    for level in column.levels or ():
        if isinstance(level, float):
            raise InputError(
                _(
                    "Unknown label type: y is continuous, with values such as {value}. Use regression.",
                    value=level,
                )
            )
    return column


def classes_in(parts: Parts[Rows]) -> np.ndarray:
    """All the classes of the data, sorted."""
    found = parts.collect(lambda rows: as_classes(rows.y, np.shape(rows.X)[0]).levels or [])
    return label_array(sorted_labels(list({level for levels in found for level in levels})))


def class_codes(column: Column, classes: np.ndarray) -> np.ndarray:
    """Each row's place in ``classes``; -1 if its class is missing, and -2 if it is not among them."""
    places = {label: place for place, label in enumerate(classes.tolist())}
    return np.array([*(places.get(level, -2) for level in column.levels or ()), -1])[column.values]


class Classifier(ClassifierMixin, TableModel):
    classes_: np.ndarray
    n_used_: int
    n_dropped_: int
    _NEEDS_WHOLE_ROWS: ClassVar[bool] = False  # whether a row with a gap gets no class

    @abstractmethod
    def _scores(self, X: Any) -> np.ndarray:
        """A new array of (rows, classes), for rows in memory. The highest wins."""

    @by_rows(lambda model: model.classes_[:0])
    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows classed rightly, among those whose class is given."""
        right, counted = row_parts(X, y, sample_weight).sum(self._tally)
        return float(right / counted)

    def _tally(self, rows: Rows) -> Sums:
        chosen = self._scores(rows.X).argmax(axis=1)
        truth = class_codes(as_classes(rows.y, len(chosen)), self.classes_)
        weights = as_weights(rows.weights, len(chosen))
        counts = (truth != -1) * (1.0 if weights is None else weights)
        return Sums((counts @ (chosen == truth), counts.sum()))


class ProbabilityClassifier(Classifier):
    """Its scores are the logarithms of the classes' probabilities, but for a constant in each row."""

    @by_rows(lambda model: np.empty((0, len(model.classes_))))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        scores -= scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    @by_rows(lambda model: np.empty((0, len(model.classes_))))
    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)
