"""One arithmetic for two kinds of array: objects that are SymPy numbers, and doubles."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.working.later import later

R = TypeVar("R")

EPSILON = float(np.finfo(float).eps)
MOST_COPIED = 100_000  # entries
MOST_WITHOUT_SCIPY = 2500  # Only a larger matrix repays its import.
# The rounding that a float32 or float16 matrix came with, which widening it does not undo.
NOISE = ContextVar("noise", default=0.0)


class Untidy(ArithmeticError):
    """The exact answer would be too long to read."""


@cache
def _exact() -> Any:
    return import_module("chalkwork.linalg.exact")


def is_exact(A: Any) -> bool:
    return A.dtype.hasobject if isinstance(A, np.ndarray) else hasattr(A, "free_symbols")


def has_letters(A: Any) -> bool:
    return is_exact(A) and not all(getattr(x, "is_number", True) for x in getattr(A, "flat", [A]))


def is_rational(A: np.ndarray) -> bool:
    return is_exact(A) and all(x.is_Rational for x in A.flat)


def doubles(A: Any) -> np.ndarray:
    """Complex only if an entry is."""
    if not is_exact(A):
        return np.asarray(A, dtype=np.result_type(np.asarray(A), float))
    if has_letters(A):
        raise InputError(_("Could not work this out with letters in it: give each letter a value."))
    # SymPy takes 30 µs to make a double of a fraction.
    plain = np.frompyfunc(
        lambda x: x.p / x.q if getattr(x, "is_Rational", 0) and abs(x.p) < 1e308 else x, 1, 1
    )
    values = np.array(plain(A), dtype=complex)
    return values if values.imag.any() else values.real.copy()


def if_tidy(work: Callable[[], R]) -> R | None:
    """None if exact work is too long to read or to wait for."""
    return later("symbolic.deadline.attempt")(work)


def exactly(work: Callable[..., R], *arrays: Any) -> R:
    """``work`` on the arrays as they are if all are exact and it ends tidily in time, or else on doubles."""
    if (given := {A.dtype.char for A in arrays if A is not None}) == {"d"}:
        return work(*arrays)
    if given == {"O"} and (result := if_tidy(lambda: work(*arrays))) is not None:
        return result
    kinds = [A.dtype for A in arrays if np.ndim(A) == 2 and A.dtype in (np.float16, np.float32)]
    noise = max((4 * float(np.finfo(kind).eps) for kind in kinds), default=0.0)
    return allowing(noise, work, *(None if A is None else doubles(A) for A in arrays))


def allowing(noise: float, work: Callable[..., R], *arrays: Any) -> R:
    token = NOISE.set(noise)
    try:
        return work(*arrays)
    finally:
        NOISE.reset(token)


def in_cases(work: Callable[..., R], *arrays: Any) -> R:
    """As `exactly`, for work whose answer can turn on the value of a letter."""
    if any(map(has_letters, arrays)):
        return exactly(later("linalg.letters.by_cases", work), *arrays)
    return exactly(work, *arrays)


def tidy(A: Any) -> Any:
    if not is_exact(A):
        return A
    return np.frompyfunc(_exact().simplest, 1, 1)(A) if isinstance(A, np.ndarray) else _exact().simplest(A)


def times(A: np.ndarray, B: np.ndarray) -> Any:
    return _exact().product(A, B) if is_rational(A) and is_rational(B) else tidy(A @ B)


def divided(A: Any, x: Any) -> Any:
    return tidy(A * _exact().reciprocal(x)) if is_exact(x) else A / x


def root(x: Any) -> Any:
    return _exact().square_root(x) if is_exact(x) else float(np.sqrt(x))


def norm(v: np.ndarray) -> Any:
    if is_exact(v):
        return root(times(v.ravel(), v.ravel()))
    if 1e-200 < (square := np.vdot(v, v).real) < 1e200:
        return math.sqrt(square)
    largest = float(np.abs(v).max(initial=0))  # The squares alone overflow or vanish.
    return largest and largest * root(np.sum(np.abs(v / largest) ** 2))


def unit(v: np.ndarray) -> np.ndarray:
    """A root within a root is left under the line, where it is shortest."""
    return v / norm(v)


def zeros(shape: Any, like: np.ndarray) -> np.ndarray:
    return np.full(shape, _exact().simplest(0)) if is_exact(like) else np.zeros(shape)


def identity(n: int, like: np.ndarray) -> np.ndarray:
    return tidy(np.array([0, 1], like.dtype))[np.eye(n, dtype=np.int8)] if is_exact(like) else np.eye(n)


def diagonal(values: np.ndarray) -> np.ndarray:
    return tidy(np.diag(values))


def is_zero(A: np.ndarray) -> bool:
    return not (A != 0 if is_exact(A) else A).any()


def agree(A: np.ndarray, B: np.ndarray) -> bool:
    if is_exact(A):
        return is_zero(tidy(A - B))
    size = max(np.abs(A).max(), np.abs(B).max())
    return bool(np.abs(A - B).max() <= max(1e-12, NOISE.get()) * size < math.inf)


def is_symmetric(A: np.ndarray) -> bool:
    """In doubles, up to rounding in the units of each entry's own row and column."""
    if is_exact(A):
        return A.tolist() == A.T.tolist() or agree(A, A.T)
    scale, share = np.sqrt(np.abs(A.diagonal())), max(1e-13, NOISE.get())

    def mirrored(rows: int) -> bool:
        top, side = A[:rows], A[:, :rows].T
        return np.array_equal(top, side) or bool(
            (np.abs(top - side) <= share * (np.abs(top) + np.outer(scale[:rows], scale))).all()
        )

    return mirrored(1) and mirrored(len(A))


def whole(v: np.ndarray) -> np.ndarray:
    """The multiple of an exact vector that has no fractions."""
    return tidy(v if (bottom := _exact().common_denominator(v)) == 1 else v * bottom)


def signs(columns: np.ndarray) -> np.ndarray:
    """What to multiply each column by, so that its first entry that is more than rounding is positive."""
    values = doubles(columns).real
    first = values[0].copy()
    for j in np.flatnonzero(np.abs(first) < 1e-9):
        first[j] = values[(np.abs(values[:, j]) >= 1e-9).argmax(), j]
    return np.where(first < 0, -1, 1)


def eigenpairs(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Real where all the eigenvalues are. From 2.5, NumPy's are always complex."""
    values, vectors = np.linalg.eig(A)
    return (values, vectors) if values.imag.any() else (values.real, vectors.real)
