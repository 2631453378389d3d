"""What the models that are built on a kernel share: their rows, and their kernel in a file."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from chalkwork.engine.chunks import complete_rows, refuse_faint
from chalkwork.io.arrays import Matrix
from chalkwork.io.columns import as_column
from chalkwork.io.model_file import Contents
from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.typed import as_kernel, parse
from chalkwork.models.tabular import TableModel


class KernelModel(TableModel):
    kernel: Any
    kernel_: Kernel
    n_used_: int
    n_dropped_: int
    converged_: bool

    def _rows(self, X: Any) -> np.ndarray:
        rows = dated_rows(self._matrix([X] if isinstance(X, Real) else X, labels=True), self._dates)[0].cells
        return self.kernel_.within_reach(rows)

    def _described(self, names: str) -> dict[str, Any]:
        facts = self._facts(f"columns {names} converged n_used n_dropped notes")
        return {**facts, "kernel": repr(self.kernel_)}

    def _saved(self) -> Contents:
        header, arrays = super()._saved()
        is_object = isinstance(self.kernel, Kernel)
        header["settings"]["kernel"] = repr(self.kernel) if is_object else self.kernel
        rows = self._facts("n_used n_dropped converged")
        return Contents({**header, **rows, "kernel": repr(self.kernel_), "is_object": is_object}, arrays)

    def _restore(self, contents: Contents) -> None:
        header = contents.header
        self.converged_ = header["converged"]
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
    complete_rows(matrix := Matrix(np.ascontiguousarray(matrix.cells, dtype=float), matrix.names))
    return matrix


def refuse_tiny(X: np.ndarray, names: Sequence[str]) -> None:
    spans = np.ptp(X, axis=0)
    refuse_faint(spans**2, spans, lambda: names)


def whole_rows(rows: np.ndarray, wanted: Any = True) -> np.ndarray:
    """The places of the ``wanted`` rows that have no gap."""
    return np.flatnonzero(wanted & ~np.isnan(rows).any(axis=1))
