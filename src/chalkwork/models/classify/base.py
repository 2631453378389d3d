"""What every classifier has: classes, and a choice among them by score."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin

from chalkwork.engine.kernel import kernel
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Rows, by_rows, is_dask, row_parts
from chalkwork.errors import InputError
from chalkwork.io.columns import Column
from chalkwork.language import _
from chalkwork.models.outside import part_weights
from chalkwork.models.supervised import as_target
from chalkwork.models.tabular import TableModel

MOST_CLASSES = 200  # for a model that works on each pair of them
NO_Y = _("Each row has the colour of the class that the model chooses. Give y to colour it by its own class.")


def as_classes(y: Any, n_rows: int) -> Column:
    """The class of each row; -1 where it is missing. The message has the words that scikit-learn expects."""
    column = as_target(y, n_rows, "labels")
    for level in column.levels or ():
        if isinstance(level, float):
            raise InputError(
                _(
                    "Unknown label type: y is continuous, with values such as {value}. Use regression.",
                    value=level,
                )
            )
    return column


def class_codes(column: Column, classes: np.ndarray) -> np.ndarray:
    """Each row's place in ``classes``; -1 if its class is missing, and -2 if it is not among them."""
    places = {label: place for place, label in enumerate(classes.tolist())}
    return np.array([*(places.get(level, -2) for level in column.levels or ()), -1])[column.values]


@kernel
def first_highest(scores: np.ndarray, best: np.ndarray) -> None:
    """Down each column, where NumPy's argmax would first transpose the matrix. Overwrites the first row."""
    for j in range(1, len(scores)):
        for t in range(len(best)):
            best[t] = j if scores[j, t] > scores[0, t] else best[t]
            scores[0, t] = max(scores[0, t], scores[j, t])


class Classifier(ClassifierMixin, TableModel):
    classes_: np.ndarray
    n_used_: int
    n_dropped_: int
    _NEEDS_WHOLE_ROWS: ClassVar[bool] = False  # whether a row with a gap gets no class

    @property
    def _symbols(self) -> list[Any]:
        """Each column's levels or None, by which a command reads a file."""
        return []

    def _codes(self, y: Any, n_rows: int) -> np.ndarray:
        return class_codes(as_classes(y, n_rows), self.classes_)

    @abstractmethod
    def _scores(self, X: Any) -> np.ndarray:
        """A new array of (rows, classes), for rows in memory. The highest wins."""

    @by_rows(lambda model: np.empty(0, np.intp))
    def _best(self, X: Any) -> np.ndarray:
        """Each row's place in ``classes_``, or -1 if its scores are NaN."""
        scores = self._scores(X)
        gaps = np.isnan(scores[:, 0]) if self._NEEDS_WHOLE_ROWS else []
        if scores.shape[1] == 2:  # NumPy's argmax is slow along short rows.
            best = (scores[:, 1] > scores[:, 0]).astype(np.intp)
        elif scores.flags.f_contiguous:
            first_highest(scores.T, best := np.zeros(len(scores), np.intp))
        else:
            best = scores.argmax(axis=1)
        best[gaps] = -1
        return best

    def predict(self, X: Any) -> np.ndarray:
        """If the model needs whole rows, one with a gap gets NaN among numbers, and otherwise None."""
        best: Any = self._best(X)
        classes = self.classes_
        # Dask's blocks must all have one type, before any gap is seen.
        if self._NEEDS_WHOLE_ROWS and (is_dask(best) or best.min() < 0):
            classes = np.append(classes, np.array(np.nan if classes.dtype.kind in "iuf" else None))
        if is_dask(best):
            return best.map_blocks(partial(np.take, classes), meta=classes[:0])
        return classes.take(best)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows classed rightly, among those that have a class and get one."""
        right, counted = row_parts(X, y, sample_weight).sum(self._tally)
        if not counted:
            raise InputError(_("No row can be scored: each has a gap, no class, or a weight of 0."))
        return float(right / counted)

    def _tally(self, rows: Rows) -> Sums:
        best = self._best(rows.X)
        truth = self._codes(rows.y, len(best))
        weights = part_weights(rows.weights, len(best), False)
        counts = ((truth != -1) & (best != -1)) * (1.0 if weights is None else weights)
        return Sums((counts @ (best == truth), counts.sum()))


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
        scores -= scores.max(axis=1, keepdims=True)
        shares = np.exp(scores, out=scores)
        return np.divide(shares, shares.sum(axis=1, keepdims=True), out=shares)
