"""Lists, arrays and pandas or Polars frames as checked matrices."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.exact import spelled_fraction
from chalkwork.language import Message, _


class Matrix(NamedTuple):
    cells: np.ndarray  # (rows, columns), not yet copied or converted
    names: list[str] | None  # the columns' own names, if they came with any

    @property
    def columns(self) -> list[str]:
        return self.names or default_names(self.cells.shape[1])


class NotANumber(InputError):
    """A model that can also take labels adds how."""


class _WrongType(InputError, TypeError):
    """scikit-learn's callers expect a TypeError for input of the wrong kind altogether."""


def default_names(count: int) -> list[str]:
    return ["x"] if count == 1 else [f"x{number}" for number in range(1, count + 1)]


def as_matrix(
    X: Any, wanted: Sequence[str] | None = None, *, labels: bool = False, name: str = "X"
) -> Matrix:
    """``X`` as rows and columns; a flat list is one column. A frame gives up the ``wanted`` columns by name.

    The cells are numbers, unless ``labels`` lets them be anything.
    """
    names = None
    if type(X) is not np.ndarray:
        X, names = _unwrap(X, wanted, labels, name)
    if X.ndim == 1:
        X = X[:, None]
    if X.ndim != 2 or (X.dtype == object and X.size and isinstance(X.flat[0], list | tuple | np.ndarray)):
        raise InputError(
            _(
                "{name} must be a table with rows of equal length. Join several sequences end to end, and "
                "pass lengths.",
                name=name,
            )
        )
    if len(X) == 0:
        raise InputError(_("{name} has no rows.", name=name))
    if X.shape[1] == 0:
        raise InputError(
            _(
                "{name} has 0 feature(s) (shape={shape}) while a minimum of 1 is required.",
                name=name,
                shape=X.shape,
            )
        )
    matrix = Matrix(X, names)
    if X.dtype.kind == "c":
        raise InputError(_("Complex data not supported: pass the real and imaginary parts as two columns."))
    return matrix if labels or X.dtype.kind in "fiub" else Matrix(_numbers(matrix), names)


def refuse_dask(X: Any) -> None:
    if hasattr(type(X), "__dask_graph__"):
        raise InputError(_("This call needs its rows in memory: pass one partition, or X.compute()."))


def _unwrap(
    X: Any, wanted: Sequence[str] | None, labels: bool, called: str
) -> tuple[np.ndarray, list[str] | None]:
    # The type is asked, since a frame would search its columns for the name.
    if hasattr(type(X), "toarray"):
        raise _WrongType(
            _("{name} is sparse, and this model needs dense data: pass {name}.toarray().", name=called)
        )
    refuse_dask(X)
    if isinstance(X, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(X), np.nan, X.data.astype(object if labels else float)), None
    if hasattr(type(X), "to_frame"):
        own = [name] if isinstance(name := X.name, str) and name else None
        if wanted is None and getattr(X.dtype, "char", "O") in "dfl?":  # Far quicker than through a frame.
            return X.to_numpy(None if labels else float), own
        if own is None:
            return _frame_cells(X.to_frame(), labels), None
        X = X.to_frame()
    if hasattr(type(X), "dtypes") and hasattr(X, "columns"):
        keys = X.columns.tolist() if hasattr(X.columns, "tolist") else list(X.columns)
        names = keys if all(isinstance(key, str) for key in keys) else None
        if names and len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(_("Two columns are called “{name}”: rename one.", name=repeated))
        if names and wanted is not None and names != list(wanted):
            if absent := [name for name in wanted if name not in names]:
                raise InputError(
                    _(
                        "{data} has no column “{name}”, which the model was fitted on.",
                        data=called,
                        name=absent[0],
                    )
                )
            names = list(wanted)
            X = X[names]
        return _frame_cells(X, labels), names
    if isinstance(X, Mapping):
        raise _WrongType(_("{name} is a dict: for its columns, pass pandas.DataFrame({name}).", name=called))
    if isinstance(X, os.PathLike) or (isinstance(X, str) and not labels):
        raise _WrongType(
            _(
                "{name} is text or a path: pass a list of rows, such as [[1, 2], [3, 4]], or for a file, "
                "read_table(path).",
                name=called,
            )
        )
    if isinstance(X, str):
        X = list(X)
    try:
        cells = np.asarray(X)
    except ValueError:
        cells = np.empty(())  # Ragged: refused by the caller with the other shapes.
    # NumPy would write a NaN or a number among words as a word.
    return np.asarray(X, dtype=object) if cells.dtype.kind == "U" else cells, None


def _is_numeric(kind: Any) -> bool:
    if isinstance(kind, np.dtype):
        return kind.kind in "fiub" and kind.isnative
    return bool(re.match(r"float|u?int\d|bool", str(kind).lower()))


def _frame_cells(frame: Any, labels: bool) -> np.ndarray:
    if all(map(_is_numeric, kinds := set(frame.dtypes))):
        if labels and len(kinds) == 1:
            return frame.to_numpy()
        if not labels:
            return frame.to_numpy(float, na_value=np.nan) if hasattr(frame, "iloc") else frame.to_numpy()
    # Column by column, so that a date or a whole number is not turned into its neighbours' type.
    cells = np.empty(frame.shape, dtype=object)
    for position, name in enumerate(frame.columns):
        cells[:, position] = np.fromiter(frame[name].to_list(), dtype=object, count=len(cells))
    return cells


def _numbers(matrix: Matrix) -> np.ndarray:
    from pandas import isna

    cells = matrix.cells.astype(object if matrix.cells.dtype.kind not in "mM" else str).astype(object)
    cells[isna(cells)] = np.nan
    try:
        return cells.astype(float)
    except (TypeError, ValueError, OverflowError):
        for (row, column), cell in np.ndenumerate(cells):
            try:
                float(cell)
            except (TypeError, ValueError, OverflowError) as error:
                where = {"row": row + 1, "column": matrix.columns[column], "value": str(cell)[:40]}
                if isinstance(error, TypeError):
                    raise _WrongType(
                        _("Row {row} of column “{column}” is “{value}”: {error}.", error=error, **where)
                    ) from None
                raise NotANumber(
                    _(
                        "Row {row} of column “{column}” is “{value}”, not a number: mend the cell, "
                        "or leave the column out.",
                        **where,
                    )
                ) from None
        raise


def shaped_like(X: Any, cells: np.ndarray, names: Sequence[str] | None) -> Any:
    """``cells`` in the form that ``X`` came in. A frame keeps its index and the columns not in ``names``."""
    if hasattr(X, "to_frame"):
        return (
            type(X)(cells[:, 0], X.index, name=X.name)
            if hasattr(X, "iloc")
            else type(X)(X.name, cells[:, 0].tolist())
        )
    if not hasattr(X, "columns"):
        return cells[:, 0] if np.ndim(X) < 2 else cells
    columns = dict(zip(names if names and set(names) <= set(X.columns) else X.columns, cells.T, strict=True))
    if not hasattr(X, "iloc"):
        return X.with_columns(
            type(X)({name: column.tolist() for name, column in columns.items()}, strict=False).get_columns()
        )
    X = X.copy()
    for name, column in columns.items():
        X[name] = column.tolist() if column.dtype == object else column
    return X


def index_times(X: Any) -> Any:
    """A pandas table's index if it tells the time: it rises, and holds dates, or numbers under a name."""
    if not (hasattr(X, "iat") and X.index.is_monotonic_increasing and X.index.is_unique):
        return None
    index = X.index.to_timestamp() if hasattr(X.index, "to_timestamp") else X.index
    if index.dtype.kind == "M":
        return index.tz_localize(None)
    return index if index.name is not None and index.dtype.kind in "fiu" else None


def as_numbers(value: Any, name: str, ndim: int | None = None) -> np.ndarray:
    """A parameter as a new array of finite doubles. Fractions such as ``"1/3"`` are understood."""

    def number(cell: Any) -> float:
        spelled = spelled_fraction(cell) if isinstance(cell, str) else None
        return float(cell if spelled is None else spelled)

    try:
        array = np.asarray(value)
        if array.dtype.kind not in "fiub":
            array = np.vectorize(number, otypes=[float])(array.astype(object))
        array = np.array(array, dtype=float, order="C")
    except (TypeError, ValueError, ArithmeticError):
        array = np.array(np.nan)
    if not np.isfinite(array).all():
        raise InputError(_("{name} must hold finite numbers only, in rows of equal length.", name=name))
    if ndim is not None and (array.ndim != ndim or array.size == 0):
        shape = [_("one number"), _("a list of numbers"), _("a matrix")][ndim]
        raise InputError(_("{name} must be {shape}.", name=name, shape=shape))
    return array


def as_number(value: Any, name: str, least: float = -math.inf, most: float = math.inf) -> float:
    is_plain = type(value) in (float, int) and abs(value) < 1e300
    if not least <= (number := float(value if is_plain else as_numbers(value, name, 0))) <= most:
        if most == math.inf:
            raise InputError(
                _("{name} must be at least {least}, not {value}.", name=name, least=least, value=value)
            )
        raise InputError(
            _(
                "{name} must be from {least} to {most}, not {value}.",
                name=name,
                least=least,
                most=most,
                value=value,
            )
        )
    return number


def as_probabilities(value: Any, name: str, ndim: int = 1) -> np.ndarray:
    """Rows that each add up to 1. Rounding in the sixth decimal is forgiven, and taken out."""
    array = as_numbers(value, name, ndim)
    if array.min() < 0:
        raise InputError(_("{name} has a negative probability, {value}.", name=name, value=array.min()))
    totals = array.sum(axis=-1, keepdims=True)
    row = int((errors := np.abs(totals - 1)).argmax())
    if (worst := errors.item(row)) > 1e-5:
        what = _("row {row} of {name}", row=row + 1, name=name) if ndim == 2 else name
        total = f"{totals.flat[row]:.8g}"
        raise InputError(_("The probabilities in {what} add up to {total}, not 1.", what=what, total=total))
    return array / np.where(errors > 1e-12, totals, 1.0) if worst > 1e-12 else array


def as_weights(weights: Any, n_rows: int) -> np.ndarray | None:
    if weights is None:
        return None
    array = as_numbers(weights, "sample_weight", 1)
    if len(array) != n_rows:
        raise InputError(
            _(
                "{name} has {given} entries, but X has {rows} rows.",
                name="sample_weight",
                given=len(array),
                rows=n_rows,
            )
        )
    if array.min() < 0:
        raise InputError(_("The weight of row {row} is negative.", row=int((array < 0).argmax()) + 1))
    if array.max() > 1e20:
        raise LimitError(
            _(
                "{name} is {value}, and the limit is {most}.",
                name="sample_weight",
                value=array.max(),
                most=1e20,
            )
        )
    if array.max() == 0:
        raise InputError(_("Every weight is zero: at least one row must count."))
    return array


def as_lengths(lengths: Any, n_rows: int, hint: Message | None = None, name: str = "X") -> np.ndarray:
    if lengths is None:
        return np.array([n_rows])
    array = as_numbers(lengths, "lengths", 1)
    if array.min() < 1 or (array != array.round()).any():
        hint = hint or _("They count the rows of each sequence.")
        raise InputError(_("lengths must be whole numbers, 1 or more. {hint}", hint=hint))
    if array.sum() != n_rows:
        raise InputError(
            _(
                "lengths add up to {total}, but {name} has {rows} rows.",
                name=name,
                total=int(array.sum()),
                rows=n_rows,
            )
        )
    return array.astype(np.intp)


def as_count(value: Any, name: str | Message, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise InputError(
            _(
                "{name} must be a whole number, at least {least}, not “{value}”.",
                name=name,
                least=least,
                value=value,
            )
        )
    if int(value) > most:
        raise LimitError(_("{name} is {value}, and the limit is {most}.", name=name, value=value, most=most))
    return int(value)


def as_tolerance(value: Any) -> float:
    if not isinstance(value, float | Real) or not 0 <= float(value) < math.inf:
        raise InputError(_("tol must be a number, 0 or more, not “{value}”.", value=value))
    return float(value)


def as_choice(value: Any, name: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            _(
                "{name} cannot be “{value}”: choose from {choices}.",
                name=name,
                value=value,
                choices=list(choices),
            )
        )
    return value


def as_generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(
            _("A seed must be a whole number, 0 or more, or a NumPy generator, not “{value}”.", value=seed)
        ) from None
