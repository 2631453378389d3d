"""What users pass, as exact arrays or as doubles; and what they get back."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from fractions import Fraction
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.language import _
from chalkwork.linalg.arithmetic import doubles, has_letters, tidy
from chalkwork.working.result import Result

MOST_EXACT = 20  # rows or columns
_MOST_WRITTEN_DIGITS = 12
_MOST_COPIED = 100_000  # entries


def _is_computed(x: Any) -> bool:
    """Nobody writes 0.3333333333333333 by hand."""
    return isinstance(x, float | np.floating) and float(f"{x:.{_MOST_WRITTEN_DIGITS}g}") != float(x)


def _as_doubles(value: Any, name: str) -> np.ndarray | None:
    """None for what is to be read exactly."""
    if isinstance(value, str) or hasattr(value, "free_symbols"):
        return None
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    try:
        cells = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    except ValueError:
        return None  # Ragged: the reader of typed matrices names the row.
    if cells.dtype.kind == "c":
        raise InputError(_("{name} must hold real numbers, not complex ones.", name=name))
    if cells.dtype.kind not in "fiubO" or cells.ndim > 2 or not cells.size:
        return None
    if cells.dtype == object and not all(isinstance(x, Real) for x in cells.flat):
        return None
    rows = value if isinstance(value, list | tuple) else [value]
    if (
        max(cells.shape, default=1) > MOST_EXACT
        or (cells.dtype.kind == "f" and any(getattr(row, "ndim", hasattr(row, "shape")) for row in rows))
        or any(map(_is_computed, cells.flat))
    ):
        # The working is built later, so it should not see later changes; but a large copy takes too long.
        return np.atleast_2d(cells.astype(float, copy=cells.size <= _MOST_COPIED))
    return None


def _typed(value: Any, name: str, letters: bool) -> np.ndarray:
    from chalkwork.symbolic.deadline import attempt
    from chalkwork.symbolic.matrices import parse_matrix

    A = np.array(parse_matrix(value, name).tolist(), dtype=object)
    if has_letters(A):
        if letters and max(A.shape) <= MOST_EXACT:
            return A
        found = sorted({str(letter) for x in A.flat for letter in x.free_symbols})
        raise InputError(
            _("{name} has the letters {letters}, but this needs numbers.", name=name, letters=found)
        )
    values = attempt(lambda: doubles(A))
    if values is not None and values.dtype.kind == "c":
        raise InputError(_("{name} must hold real numbers, not complex ones.", name=name))
    if values is None or not np.isfinite(values).all() or (abs(values) < 1e-300)[_plainly_nonzero(A)].any():
        raise LimitError(_("Each entry of {name} must be 0, or from 1e-300 to 1e308 in size.", name=name))
    simplified = attempt(lambda: tidy(A)) if max(A.shape) <= MOST_EXACT else None
    return values if simplified is None else simplified


def _plainly_nonzero(A: np.ndarray) -> np.ndarray:
    return np.array([[x.is_Rational and x != 0 for x in row] for row in A], dtype=bool)


def matrix(value: Any, name: str = "A", *, letters: bool = False) -> np.ndarray:
    A = _as_doubles(value, name)
    if A is None:
        return _typed(value, name, letters)
    if not np.isfinite(A).all():
        row, column = np.argwhere(~np.isfinite(A))[0] + 1
        raise InputError(
            _(
                "Row {row}, entry {column} of {name} is missing or infinite: give it a value.",
                row=row,
                column=column,
                name=name,
            )
        )
    return A


def square(value: Any, name: str = "A", *, letters: bool = False) -> np.ndarray:
    A = matrix(value, name, letters=letters)
    if len(A) != A.shape[1]:
        raise InputError(
            _("{name} must be square, not {rows} × {columns}.", name=name, rows=len(A), columns=A.shape[1])
        )
    return A


def vector(value: Any, name: str, size: int | None = None, *, letters: bool = False) -> np.ndarray:
    v = matrix(value, name, letters=letters)
    if 1 not in v.shape:
        raise InputError(_("{name} must be a vector such as “1 2 3”, not a matrix.", name=name))
    if size not in (None, v.size):
        raise InputError(
            _("{name} must have {size} entries here, not {count}.", name=name, size=size, count=v.size)
        )
    return v.ravel()


def columns(vectors: Any, name: str) -> np.ndarray:
    """A list of vectors, side by side."""
    if isinstance(vectors, list | tuple):
        vectors = [list(v) if getattr(v, "is_Matrix", False) else v for v in vectors]
    return matrix(vectors, name).T


def _outward(x: Any) -> Any:
    """SymPy's 1/2 is not equal to 0.5, nor its 2 to 2.0. Python's own are."""
    if isinstance(x, np.ndarray):
        if x.dtype == object:
            return np.frompyfunc(_outward, 1, 1)(x)
        return x.copy() if x.size <= _MOST_COPIED else x
    if getattr(x, "is_Rational", False):
        return int(x.p) if x.q == 1 else Fraction(x.p, x.q)
    return x.item() if isinstance(x, np.generic) else x


@dataclass(frozen=True, eq=False)
class Found(Result):
    """Exact fields hold ints, Fractions and, for other numbers, SymPy's expressions."""

    def __post_init__(self) -> None:
        for item in fields(self):
            object.__setattr__(self, item.name, _outward(getattr(self, item.name)))


def picture(name: str, *arguments: Any) -> Callable[[str | None], Any]:
    """One of `pictures`, which loads matplotlib only when it is drawn."""
    return lambda lang: getattr(import_module("chalkwork.linalg.pictures"), name)(lang, *arguments)
