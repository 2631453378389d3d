"""A formula as a NumPy function."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp
from sympy.printing.numpy import NumPyPrinter, SciPyPrinter

from chalkwork.errors import InputError
from chalkwork.language import _

_AS_LAMBDIFY = {"fully_qualified_modules": False, "inline": True, "allow_unknown_functions": True}


def as_code(expression: Any, symbols: Sequence[Any]) -> Callable[..., Any]:
    """The bare NumPy code of a formula or a `Tuple` of them, for a loop that cannot pay for `as_function`."""
    if unknown := sorted(map(str, expression.free_symbols - set(symbols))):
        raise InputError(_("The formula uses {names}, which have no value here.", names=unknown))
    parts = set(sp.preorder_traversal(expression))
    homes = [part.func.__module__ or "" for part in parts if isinstance(part, sp.Function | sp.Integral)]
    special = any(word in home for home in homes for word in (".special.", ".combinatorial.", ".integrals."))
    # The code that SymPy writes holds only its own names, and doubles in place of long integers.
    numbers = {n: sp.Float(n, 17) for n in parts if isinstance(n, sp.Rational) and max(abs(n.p), n.q) > 2**53}
    arguments = [f"_{place}" for place in range(len(symbols))]
    names = dict(zip(symbols, arguments, strict=True))
    printer = (SciPyPrinter if special else NumPyPrinter)(_AS_LAMBDIFY | {"order": "none"})  # for speed
    printer._print_Symbol = printer._print_Dummy = lambda x: names.setdefault(x, f"_bound{len(names)}")
    code, modules = printer.doprint(expression.xreplace(numbers)), ["scipy"] * special + ["numpy"]
    return sp.lambdify(arguments, code, modules, printer, docstring_limit=0)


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
