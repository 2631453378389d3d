"""On a matrix of middling size, BLAS's threads slow down any work that goes in many short steps."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def sparing_threads(function: F, fewest: int = 2**14, most: int = 2**19) -> F:
    """``function`` on one thread, if an argument has from ``fewest`` to ``most`` entries."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        sizes = (getattr(value, "size", 0) for value in (*arguments, *named.values()))
        if not any(type(size) is int and fewest < size <= most for size in sizes):
            return function(*arguments, **named)
        import scipy.linalg  # noqa: F401  Its own BLAS can be held only once it is loaded.

        from chalkwork.engine.blas import serial_blas

        with serial_blas():
            return function(*arguments, **named)

    return cast(F, call)
