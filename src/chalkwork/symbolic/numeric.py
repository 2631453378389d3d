"""A formula as a NumPy function."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.errors import InputError
from chalkwork.language import _


def as_code(expression: Any, symbols: Sequence[Any]) -> Callable[..., Any]:
    """The bare NumPy code of a formula or a `Tuple` of them, for a loop that cannot pay for `as_function`."""
    if unknown := sorted(map(str, expression.free_symbols - set(symbols))):
        raise InputError(_("The formula uses {names}, which have no value here.", names=unknown))
    # The code that SymPy writes holds only its own names, and doubles in place of long integers.
    numbers = {n: sp.Float(n, 17) for n in expression.atoms(sp.Rational) if max(abs(n.p), n.q) > 2**53}
    dummies = [sp.Symbol(f"_{place}", real=True) for place in range(len(symbols))]
    plain = expression.xreplace({**numbers, **dict(zip(symbols, dummies, strict=True))})
    homes = [function.func.__module__ or "" for function in plain.atoms(sp.Function)]
    special = plain.has(sp.Integral) or any(
        ".special." in home or ".combinatorial." in home for home in homes
    )
    return sp.lambdify(dummies, plain, ["scipy", "numpy"] if special else "numpy", docstring_limit=0)


def as_function(expression: Any, symbols: Sequence[Any]) -> Callable[..., np.ndarray]:
    """A function of an array for each symbol. It gives NaN, silently, where the formula has no real value."""
    compiled = as_code(expression, symbols)

    def function(*values: Any) -> np.ndarray:
        arrays = [np.asarray(value, dtype=float) for value in values]
        with np.errstate(all="ignore"):
            result = np.asarray(compiled(*arrays))
        if result.dtype.kind == "c":
            result = np.where(result.imag == 0, result.real, np.nan)
        shape = np.broadcast(*arrays).shape if arrays else ()
        result = result if result.dtype == bool else result.astype(float, copy=False)
        return result if result.shape == shape else np.broadcast_to(result, shape).copy()

    return function
