"""Typed linear equations and quadratic forms, as matrices."""

import re
from typing import Any

import sympy as sp

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.grammar import in_order, parse_expression, parse_list


def _differences(equation: Any) -> list[Any]:
    """SymPy has already decided an equation such as x = x + 1, which then stands as 0 = 1."""
    if isinstance(equation, sp.And):
        return [side for part in equation.args for side in _differences(part)]
    if equation is sp.true or equation is sp.false:
        return [sp.Integer(0 if equation else -1)]
    if not isinstance(equation, sp.Eq):
        raise InputError(_("Each equation needs one = sign, as in “x + y = 1, x - y = 3”."))
    return [equation.lhs - equation.rhs]


def form_matrix(typed: str) -> Any:
    """The symmetric matrix of a quadratic form, with the unknowns in alphabetical order."""
    if not re.search(r"[^\W\d]", typed) or not (form := parse_expression(typed, "A")).free_symbols:
        return typed
    letters = in_order(form.free_symbols)
    if not attempt(lambda: all(sum(powers) == 2 for powers in sp.Poly(form, letters).monoms())):
        raise InputError(_("Each term of a quadratic form must have degree 2, as in “x^2 + 4xy + y^2”."))
    return sp.hessian(sp.expand(form), letters) / 2


def linear_system(typed: Any) -> tuple[Any, Any, list[str]]:
    """The matrix, the right-hand side and the names of the unknowns, in alphabetical order."""
    if isinstance(typed, str):
        typed = re.sub(r"[,\s]*[;；\n][,;\s]*", ", ", typed.strip().strip(";；,"))
    # In a + b + c + d + e = 1, e is an unknown.
    sides = [side for one in parse_list(typed, "A", variables=["e"]) for side in _differences(one)]
    unknowns = in_order(sp.Tuple(*sides).free_symbols)
    if not unknowns:
        raise InputError(_("The equations have no unknown left in them."))
    # In x + k·y = 1, k is a parameter.
    usual = [letter for letter in unknowns if re.fullmatch("[w-z]_?[0-9]*", letter.name)]
    for letters in unknowns, usual or unknowns:
        if system := attempt(lambda x=letters: sp.linear_eq_to_matrix(list(map(sp.expand, sides)), x)):  # type: ignore[misc]
            return system[0], system[1], list(map(str, letters))
    problem = _(
        "Could not solve: the equations are not linear in {names}. They may still have a solution.",
        names=list(map(str, unknowns)),
    )
    raise InputError(problem)
