"""What the models that are built on a kernel share: their rows, and their kernel in a file."""

from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix, as_matrix
from chalkwork.io.columns import as_column
from chalkwork.io.model_file import Contents
from chalkwork.language import _
from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.typed import as_kernel, parse
from chalkwork.models.tabular import TableModel

_LARGEST = 1e140
_YEAR = np.timedelta64(31_556_952, "s")


class KernelModel(TableModel):
    kernel: Any
    kernel_: Kernel
    n_used_: int
    n_dropped_: int

    def _rows(self, X: Any) -> np.ndarray:
        return as_rows(self._matrix(X, labels=True)).cells

    def _saved(self) -> Contents:
        header, arrays = super()._saved()
        is_object = isinstance(self.kernel, Kernel)
        header["settings"]["kernel"] = repr(self.kernel) if is_object else self.kernel
        rows = {"n_used": self.n_used_, "n_dropped": self.n_dropped_}
        return Contents({**header, **rows, "kernel": repr(self.kernel_), "is_object": is_object}, arrays)

    def _restore(self, contents: Contents) -> None:
        header = contents.header
        self.kernel = parse(self.kernel) if header["is_object"] else self.kernel
        self.kernel_ = as_kernel(header["kernel"]).standard(self.n_features_in_)
        self.n_used_, self.n_dropped_ = int(header["n_used"]), int(header["n_dropped"])


def training_rows(X: Any) -> Matrix:
    if isinstance(X, np.ndarray) and X.ndim == 1:  # scikit-learn's conventions forbid it.
        raise InputError(_("X is flat: make it one column, with X.reshape(-1, 1)."))
    return as_rows(as_matrix(X, labels=True))


def as_rows(matrix: Matrix) -> Matrix:
    """Doubles, finite or NaN. A column of dates becomes a number of years."""
    cells = matrix.cells
    if cells.dtype.kind not in "fiub" or any(
        "date" in name.lower() or "日期" in name for name in matrix.columns
    ):
        named = zip(cells.T, matrix.columns, strict=True)
        cells = np.column_stack([as_column(_in_years(x, name), name, "numbers").values for x, name in named])
    cells = np.ascontiguousarray(cells, dtype=float)
    if np.fmax.reduce(cells, axis=None) > _LARGEST or np.fmin.reduce(cells, axis=None) < -_LARGEST:
        row, column = np.argwhere(np.abs(cells) > _LARGEST)[0]
        raise InputError(
            _(
                "Row {row} of column “{column}” is {value}, but {need}.",
                row=int(row) + 1,
                column=matrix.columns[column],
                value=cells[row, column],
                need=_("values must be finite and within ±1e140; write NaN for a missing one"),
            )
        )
    return Matrix(cells, matrix.names)


def _in_years(column: np.ndarray, name: str) -> np.ndarray:
    """Numbers such as 19580329 are dates only if the column's name says so."""
    import pandas as pd

    from chalkwork.io.tables.column_roles import DATE, is_number, packed_dates

    values, times = pd.Series(column).infer_objects(), None
    if pd.api.types.infer_dtype(values) in ("datetime64", "datetime", "date"):
        times = pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy()
    elif is_number(values) and DATE.fullmatch(name.lower().replace("_", " ")):
        times = packed_dates(values)
    return column if times is None else 1970 + (times - np.datetime64("1970")) / _YEAR


def whole_rows(X: np.ndarray, has_target: np.ndarray) -> np.ndarray:
    if not (whole := has_target & ~np.isnan(X).any(axis=1)).any():
        raise InputError(_("Every row has a missing value: leave out the column with the most gaps."))
    return whole
