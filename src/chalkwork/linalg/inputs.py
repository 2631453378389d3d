"""What users pass, as exact arrays or as doubles."""

from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.language import _
from chalkwork.linalg.arithmetic import MOST_COPIED, doubles, if_tidy, is_rational, tidy
from chalkwork.working.result import Valued

MOST_EXACT = 20  # rows or columns
_MOST_WRITTEN_DIGITS = 12
_NARROW = {np.dtype("f2"), np.dtype("f4")}
_LARGEST = 1e300  # which leaves room to add entries up


def _is_computed(x: Any) -> bool:
    """Nobody writes 0.3333333333333333 by hand."""
    return isinstance(x, float | np.floating) and float(f"{x:.{_MOST_WRITTEN_DIGITS}g}") != float(x)


def _not_real(name: str) -> InputError:
    return InputError(_("{name} must hold real numbers, not complex ones.", name=name))


def _out_of_range(name: str) -> LimitError:
    return LimitError(_("Each entry of {name} must be 0, or from 1e-300 to 1e300 in size.", name=name))


def _rounded(value: Any, name: str) -> np.ndarray | None:
    """None for what is to be read exactly."""
    if type(value) is np.ndarray and value.dtype.kind == "f" and 0 < value.ndim <= 2 and value.size:
        return value
    if isinstance(value, str) or hasattr(value, "free_symbols"):
        return None
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    try:
        cells = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    except ValueError:
        return None  # Ragged: the reader of typed matrices names the row.
    if cells.dtype.kind == "c":
        raise _not_real(name)
    if cells.dtype.kind not in "fiubO" or cells.ndim > 2 or not cells.size:
        return None
    if cells.dtype == object:
        absent = [type(x).__name__ in ("NoneType", "NAType") or x != x for x in cells.flat]
        if any(mark is True for mark in absent):
            return np.where(absent, np.nan, 0).reshape(cells.shape)
        if not all(isinstance(x, Real) for x in cells.flat) or np.abs(cells.ravel()).max() > 1e308:
            return None
    rows = value if isinstance(value, list | tuple) else [value]
    if (
        max(cells.shape, default=1) > MOST_EXACT
        or (cells.dtype.kind == "f" and any(getattr(row, "ndim", hasattr(row, "shape")) for row in rows))
        or (cells.dtype.kind in "fO" and any(map(_is_computed, cells.flat)))
    ):
        return cells
    return None


def _typed(value: Any, name: str, letters: bool) -> np.ndarray:
    from chalkwork.symbolic.matrices import parse_rows

    rows = parse_rows(value, name)
    A = np.fromiter(chain(*rows), object).reshape(len(rows), -1)
    is_plain = is_rational(A)
    if not is_plain and (found := sorted({str(letter) for x in A.flat for letter in x.free_symbols})):
        if found == ["i"]:
            raise _not_real(name)
        if letters and max(A.shape) <= MOST_EXACT:
            return A
        raise InputError(
            _("{name} has the letters {letters}, but this needs numbers.", name=name, letters=found)
        )
    values = doubles(A) if is_plain else if_tidy(lambda: doubles(A))
    if values is not None and values.dtype.kind == "c":
        raise _not_real(name)
    if values is None or not all(
        size <= _LARGEST and (size >= 1 / _LARGEST or not (x.is_Rational and x))
        for x, size in zip(A.flat, abs(values).flat, strict=True)
    ):
        raise _out_of_range(name)
    if max(A.shape) > MOST_EXACT:
        return values
    simplified = A if is_plain else if_tidy(lambda: tidy(A))
    return values if simplified is None else simplified


def require_finite(A: np.ndarray, name: str) -> None:
    if A.dtype == object or -_LARGEST <= float(A.min()) <= float(A.max()) <= _LARGEST:
        return
    if np.isfinite(A).all():
        raise _out_of_range(name)
    row, column = np.argwhere(~np.isfinite(np.atleast_2d(A)))[0] + 1
    where = {"row": row, "column": column, "name": name}
    raise InputError(
        _("Row {row}, entry {column} of {name} is missing or infinite: give it a value.", **where)
    )


def unchecked(value: Any, name: str, letters: bool) -> np.ndarray:
    """For work so quick that it is cheaper to call `require_finite` only if the answer is not finite."""
    value = value.value if isinstance(value, Valued) else value
    if isinstance(value, list | tuple):
        value = [list(v) if getattr(v, "is_Matrix", False) else v for v in value]
    if (cells := _rounded(value, name)) is None:
        return _typed(value, name, letters)
    # The working is built later, so it should not see later changes; but a large copy takes too long.
    A = cells.astype(cells.dtype if cells.dtype in _NARROW else float, copy=cells.size <= MOST_COPIED)
    return A if A.ndim == 2 else A.reshape(1, -1)


def matrix(value: Any, name: str = "A", *, letters: bool = False) -> np.ndarray:
    require_finite(A := unchecked(value, name, letters), name)
    return A


def square(value: Any, name: str = "A", *, letters: bool = False) -> np.ndarray:
    A = matrix(value, name, letters=letters)
    if len(A) != A.shape[1]:
        raise InputError(
            _("{name} must be square, not {rows} × {columns}.", name=name, rows=len(A), columns=A.shape[1])
        )
    return A


def vector(value: Any, name: str, size: int | None = None, *, letters: bool = False) -> np.ndarray:
    return flat(matrix(value, name, letters=letters), name, size)


def sides(b: np.ndarray, size: int) -> np.ndarray:
    """One right-hand side as a vector, or several as columns."""
    if len(b) == size and b.shape[1] > 1:
        return b
    if 1 not in b.shape:
        raise InputError(
            _("b must have a row for each of the {size} equations, not {count}.", size=size, count=len(b))
        )
    return flat(b, "b", size)


def flat(v: np.ndarray, name: str, size: int | None) -> np.ndarray:
    if 1 not in v.shape:
        raise InputError(_("{name} must be a vector such as “1 2 3”, not a matrix.", name=name))
    if size not in (None, v.size):
        raise InputError(
            _("{name} must have {size} entries here, not {count}.", name=name, size=size, count=v.size)
        )
    return v.ravel()


def columns(vectors: Any, name: str, *, letters: bool = False) -> np.ndarray:
    """A list of vectors, side by side."""
    return matrix(vectors, name, letters=letters).T
