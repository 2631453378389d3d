"""One arithmetic for two kinds of array: objects that are SymPy numbers, and doubles."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _

R = TypeVar("R")

EPSILON = float(np.finfo(float).eps)


class Untidy(ArithmeticError):
    """The exact answer would be too long to read."""


def is_exact(A: Any) -> bool:
    return A.dtype == object if isinstance(A, np.ndarray) else hasattr(A, "free_symbols")


def has_letters(A: Any) -> bool:
    return is_exact(A) and any(getattr(x, "free_symbols", None) for x in np.ravel(A))


def is_rational(A: np.ndarray) -> bool:
    return is_exact(A) and all(x.is_Rational for x in A.flat)


def doubles(A: Any) -> np.ndarray:
    """Complex only if an entry is."""
    if not is_exact(A):
        return np.asarray(A)
    if has_letters(A):
        raise InputError(_("Could not work this out with letters in it: give each letter a value."))
    values = np.array(A, dtype=complex)
    return values if values.imag.any() else values.real.copy()


def exactly(work: Callable[..., R], *arrays: Any) -> R:
    """``work`` on the arrays as they are if all are exact and it ends tidily in time, or else on doubles."""
    if all(A is None or is_exact(A) for A in arrays):
        from chalkwork.symbolic.deadline import attempt

        if (result := attempt(lambda: work(*arrays))) is not None:
            return result
    return work(*(None if A is None else doubles(A) for A in arrays))


def factoriser(A: np.ndarray) -> Any:
    """SciPy copies less than NumPy, but only a large matrix repays its import."""
    return np.linalg if A.size <= 10_000 else import_module("scipy.linalg")


def tidy(A: Any) -> Any:
    if not is_exact(A):
        return A
    from chalkwork.linalg.exact import simplest

    return np.frompyfunc(simplest, 1, 1)(A)


def divided(A: Any, x: Any) -> Any:
    if not is_exact(x):
        return A / x
    from chalkwork.linalg.exact import reciprocal

    return tidy(A * reciprocal(x))


def root(x: Any) -> Any:
    if not is_exact(x):
        return float(np.sqrt(x))
    from chalkwork.linalg.exact import square_root

    return square_root(x)


def norm(v: np.ndarray) -> Any:
    if is_exact(v):
        return root((v * v).sum())
    largest = float(np.abs(v).max(initial=0))  # The squares alone could overflow.
    return largest and largest * root(np.sum(np.abs(v / largest) ** 2))


def unit(v: np.ndarray) -> np.ndarray:
    """A root within a root is left under the line, where it is shortest."""
    return v / norm(v)


def zeros(shape: Any, like: np.ndarray) -> np.ndarray:
    return tidy(np.zeros(shape, dtype=like.dtype))


def identity(n: int, like: np.ndarray) -> np.ndarray:
    return tidy(np.eye(n, dtype=like.dtype))


def diagonal(values: np.ndarray) -> np.ndarray:
    return tidy(np.diag(values))


def is_zero(A: np.ndarray) -> bool:
    return not (A != 0).any()


def agree(A: np.ndarray, B: np.ndarray) -> bool:
    if is_exact(A):
        return is_zero(tidy(A - B))
    return bool(np.abs(A - B).max() <= 1e-12 * max(np.abs(A).max(), np.abs(B).max()))


def is_symmetric(A: np.ndarray) -> bool:
    """In doubles, up to rounding in the units of each entry's own row and column."""
    if is_exact(A):
        return agree(A, A.T)
    scale = np.sqrt(np.abs(A.diagonal()))

    def mirrored(rows: int) -> bool:
        top, side = A[:rows], A[:, :rows].T
        return np.array_equal(top, side) or bool(
            (np.abs(top - side) <= 1e-13 * (np.abs(top) + np.outer(scale[:rows], scale))).all()
        )

    return mirrored(1) and mirrored(len(A))


def whole(v: np.ndarray) -> np.ndarray:
    """The multiple of an exact vector that has no fractions."""
    from chalkwork.linalg.exact import common_denominator

    return tidy(v * common_denominator(v))


def signs(columns: np.ndarray) -> np.ndarray:
    """What to multiply each column by, so that its first entry that is more than rounding is positive."""
    values = doubles(columns).real
    first = values[0].copy()
    for j in np.flatnonzero(np.abs(first) < 1e-9):
        first[j] = values[(np.abs(values[:, j]) >= 1e-9).argmax(), j]
    return np.where(first < 0, -1, 1)


def nearly_null(A: np.ndarray, value: complex, count: int = 1) -> np.ndarray:
    """The unit rows that A − value·I shrinks most."""
    return np.linalg.svd(A - value * np.eye(len(A)))[2][-count:].conj()
