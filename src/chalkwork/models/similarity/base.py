"""What the models that are built on a kernel share: their rows, and their kernel in a file."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from chalkwork.engine.chunks import refuse_faint
from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix
from chalkwork.io.columns import as_column
from chalkwork.io.model_file import Contents
from chalkwork.language import _
from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.typed import as_kernel, parse
from chalkwork.models.tabular import TableModel

_LARGEST = 1e140


class KernelModel(TableModel):
    kernel: Any
    kernel_: Kernel
    n_used_: int
    n_dropped_: int

    def _rows(self, X: Any) -> np.ndarray:
        rows = dated_rows(self._matrix([X] if isinstance(X, Real) else X, labels=True), self._dates)[0].cells
        return self.kernel_.within_reach(rows)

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


def dated_rows(matrix: Matrix, known: Sequence[int] | None = None) -> tuple[Matrix, list[int]]:
    """The rows with dates as years, and the columns that held them. A fitted model has those ``known``."""
    cells, names = matrix.cells, matrix.columns
    # Numbers such as 19580329 may be dates only if the column's name says so.
    named = [j for j, name in enumerate(names) if "date" in name.lower() or "日期" in name]
    if cells.dtype.kind in "fiub" and not (named if known is None else known):
        return as_rows(matrix), []
    from chalkwork.io.tables.columns import holds_dates, in_years

    columns, dates = [], []
    for j, (column, name) in enumerate(zip(cells.T, names, strict=True)):
        frame = _with_times(column).to_frame(name)
        may_be = j in named or frame[name].dtype.kind == "M"
        if may_be and holds_dates(frame, name) if known is None else j in known:
            frame[name] = in_years(frame, name)
            dates.append(j)
        columns.append(as_column(frame[name], name, "numbers").values)
    return as_rows(Matrix(np.column_stack(columns), matrix.names)), dates


def _with_times(column: np.ndarray) -> Any:
    """As a series, with any date objects, or text such as 1958-03-29, as pandas' times."""
    import pandas as pd

    values = pd.Series(column).infer_objects()
    kind = pd.api.types.infer_dtype(values)
    if "date" in kind or (kind == "string" and values.dropna().str.match(r"\d{4}-\d\d").all()):
        with suppress(ValueError):
            return pd.to_datetime(values, utc=True, format="ISO8601").dt.tz_localize(None)
    return values


def as_rows(matrix: Matrix) -> Matrix:
    """Doubles, finite or NaN."""
    cells = np.ascontiguousarray(matrix.cells, dtype=float)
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


def refuse_tiny(X: np.ndarray, names: Sequence[str]) -> None:
    spans = np.ptp(X, axis=0)
    refuse_faint(spans**2, spans, lambda: names)


def whole_rows(X: np.ndarray, has_target: np.ndarray) -> np.ndarray:
    if not (whole := has_target & ~np.isnan(X).any(axis=1)).any():
        raise InputError(_("Every row has a missing value: leave out the column with the most gaps."))
    return whole
