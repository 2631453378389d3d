"""What mixtures, HMMs and k-means share in order to take data that may be larger than memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkwork.engine.parts import Parts, Rows, portable, take
from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix, as_weights
from chalkwork.language import _
from chalkwork.models.outside import PartsModel
from chalkwork.models.tabular import TableModel


class LargeModel(PartsModel, TableModel):
    def _training_rows(self, parts: Parts[Rows], y: Any, labels: bool = False) -> tuple[Parts[Rows], Matrix]:
        """The parts with each ``X`` as cells, and a matrix that has their columns."""
        if parts.in_memory:
            matrix = parts.first(lambda rows: self._training_matrix(rows.X, y, labels=labels))
            return parts.map(lambda rows: Rows(matrix.cells, *rows[1:])), matrix
        matrix = self._training_matrix(parts.first(lambda rows: take(rows.X, slice(1))), y, labels=labels)
        reader = portable(self)
        reader._set_columns(len(matrix.columns), matrix.names)
        return parts.map(lambda rows: rows._replace(X=reader._matrix(rows.X, labels=labels).cells)), matrix

    def _sum(self, parts: Parts[Rows], function: Callable[[Any, Rows, bool], Any]) -> Any:
        """``function(model, rows, whether those are all the rows)``, added up over the parts."""
        self._check_fitted()
        model, alone = self if parts.in_memory else portable(self), parts.in_memory
        return parts.sum(lambda rows: function(model, rows, alone))


def refuse_no_weight(total: float) -> None:
    if total == 0:
        raise InputError(_("Every weight is zero: at least one row must count."))


def part_weights(weights: Any, n_rows: int, alone: bool) -> np.ndarray | None:
    """Checked. In one part of several, they may all be 0."""
    if alone or weights is None or np.any(np.asarray(weights) != 0):
        return as_weights(weights, n_rows)
    return np.zeros(n_rows)
