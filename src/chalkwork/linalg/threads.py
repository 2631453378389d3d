"""On a matrix of middling size, BLAS's threads slow down any work that goes in many short steps."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from chalkwork.engine.blas import serial_blas

F = TypeVar("F", bound=Callable[..., Any])

_FEWEST_ENTRIES, _MOST_ENTRIES = 2**14, 2**19


def factoring(A: Any) -> Any:
    """The context for one of LAPACK's decompositions, which repay threads sooner than our own steps do."""
    return serial_blas(when=2**13 < A.size <= 2**17)


def sparing_threads(function: F) -> F:
    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        sizes = (getattr(value, "size", 0) for value in (*arguments, *named.values()))
        if not any(type(size) is int and _FEWEST_ENTRIES < size <= _MOST_ENTRIES for size in sizes):
            return function(*arguments, **named)
        import scipy.linalg  # noqa: F401  Its own BLAS can be held only once it is loaded.

        with serial_blas():
            return function(*arguments, **named)

    return cast(F, call)
