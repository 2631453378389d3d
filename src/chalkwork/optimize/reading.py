"""The caller's f and start, checked. SymPy is loaded only for typed maths."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_count, as_numbers, default_names
from chalkwork.io.exact import plain_text
from chalkwork.language import _
from chalkwork.optimize.objective import Objective

MOST_TYPED_VARIABLES, MOST_VARIABLES = 20, 200


def wrong_start(names: list[str]) -> InputError:
    return InputError(_("start must give one number for each of {names}.", names=names))


def read(
    f: Any, start: Any, gradient: Any, hessian: Any, one_variable: bool = False, seeks_root: bool = False
) -> tuple[Objective, np.ndarray]:
    """The function, and the numbers in ``start``: a point, or for one variable perhaps two values of it."""
    if isinstance(start, str) and (parts := re.split(r"[,;\s]*(\w+)\s*=", plain_text(start)))[0] == "":
        start = dict(zip(parts[1::2], parts[2::2], strict=True))
    if hasattr(start, "to_dict") and all(isinstance(label, str) for label in start.to_dict()):
        start = start.to_dict()  # a pandas Series
    names = list(map(str, start)) if isinstance(start, Mapping) else []
    numbers = list(start.values()) if names else start
    if isinstance(numbers, str) or (names and isinstance(numbers[0], str)):
        numbers = list(import_module("chalkwork.symbolic.matrices").parse_vector(numbers, "start"))
    numbers = as_numbers(np.atleast_1d(as_numbers(numbers, "start")), "start", 1)
    scalar = one_variable or (np.isscalar(start) and len(numbers) == 1)
    is_typed = not callable(f) or hasattr(f, "free_symbols")
    if not all(given is None or (callable(given) and not is_typed) for given in (gradient, hessian)):
        raise InputError(_("gradient and hessian must be callables, and are for an f that is one too."))
    if is_typed:
        return _typed(f, names, scalar, seeks_root), numbers
    count = as_count(1 if scalar else len(numbers), _("The number of variables"), most=MOST_VARIABLES)
    return Objective(names or default_names(count), scalar, seeks_root, f, gradient, hessian), numbers


def _typed(f: Any, names: list[str], scalar: bool, seeks_root: bool) -> Objective:
    import sympy as sp

    from chalkwork.symbolic import deadline, grammar, numeric

    formula = grammar.parse(f, variables=names)
    formula = formula.lhs - formula.rhs if seeks_root and isinstance(formula, sp.Eq) else formula
    if not (own := grammar.in_order(grammar.parse_expression(formula).free_symbols)):
        raise InputError(_("f has no variable in it: type a formula such as x^2 + 1."))
    symbols = [grammar.parse_expression(name, "start", variables=names) for name in names] or own
    if set(symbols) != set(own) or (scalar and len(own) > 1):
        raise InputError(_("f has the variables {names}, which do not suit this start or method.", names=own))
    count = as_count(len(symbols), _("The number of variables"), most=MOST_TYPED_VARIABLES)

    def derivative(of: Any, x: Any) -> Any:
        """Corners and steps are single points, so they add nothing here: the final check looks for them."""
        held = {step: sp.Dummy(real=True) for step in of.atoms(sp.sign, sp.floor, sp.ceiling, sp.Heaviside)}
        return of.xreplace(held).diff(x).xreplace({dummy: step for step, dummy in held.items()})

    def build() -> Objective:
        slopes = [derivative(formula, x) for x in symbols]
        mixed = cache(lambda i, j: sp.S.Zero if seeks_root else derivative(slopes[i], symbols[j]))
        bends = [mixed(min(i, j), max(i, j)) for i in range(count) for j in range(count)]
        codes = [numeric.as_code(part, symbols) for part in (formula, sp.Tuple(*slopes), sp.Tuple(*bends))]
        value, gradient, hessian = (code if scalar else lambda x, code=code: code(*x) for code in codes)
        shown = [sp.Matrix(slopes), sp.Matrix(count, count, bends)] if count > 1 else slopes + bends
        names = list(map(str, symbols))
        return Objective(names, scalar, seeks_root, value, gradient, hessian, symbols, [formula, *shown])

    if (objective := deadline.attempt(build)) is None:
        raise LimitError(_("f could not be differentiated: pass it as a Python function."))
    return objective
