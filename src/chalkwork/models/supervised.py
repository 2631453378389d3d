"""What models with a target ask of X and y. The messages have the words that scikit-learn expects."""

import warnings
from collections.abc import Sized
from typing import Any, Literal

import numpy as np

from chalkwork.engine.parts import check_length
from chalkwork.errors import InputError
from chalkwork.io.columns import Column, as_column
from chalkwork.language import _


def refuse_flat(X: Any) -> None:
    """A flat array of numbers could be one row or one column."""
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "fiu":
        raise InputError(_("X is flat: make it one column, with X.reshape(-1, 1)."))


def refuse_no_rows(count: int) -> None:
    if not count:
        raise InputError(_("Every row has a missing value: leave out the column with the most gaps."))


def refuse_one_class(classes: Sized, used: int, dropped: int) -> None:
    refuse_no_rows(used or not dropped)
    if len(classes) < 2:
        raise InputError(_("The {rows} rows without gaps hold only one class: two are needed.", rows=used))


def as_target(y: Any, n_rows: int, kind: Literal["numbers", "labels"] = "numbers") -> Column:
    if y is None:
        raise InputError(_("This model requires y to be passed, but the target y is None."))
    if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 4)
    column = as_column(y, "y", kind)
    check_length("y", len(column.values), n_rows)
    return column
