"""Typed linear equations as a matrix and a right-hand side."""

import re
from typing import Any

import sympy as sp

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.grammar import parse_list


def _differences(equation: Any) -> list[Any]:
    """SymPy has already decided an equation such as x = x + 1, which then stands as 0 = 1."""
    if isinstance(equation, sp.And):
        return [side for part in equation.args for side in _differences(part)]
    if equation is sp.true or equation is sp.false:
        return [sp.Integer(0 if equation else -1)]
    if not isinstance(equation, sp.Eq):
        raise InputError(_("Each equation needs one = sign, as in “x + y = 1, x - y = 3”."))
    return [equation.lhs - equation.rhs]


def _in_order(letter: Any) -> tuple[str, int, str]:
    stem = letter.name.rstrip("0123456789")
    return stem, len(letter.name), letter.name


def linear_system(typed: Any) -> tuple[Any, Any, list[str]]:
    """The matrix, the right-hand side and the names of the unknowns, in alphabetical order."""
    if isinstance(typed, str):
        typed = re.sub(r"[,\s]*[;；\n][,;\s]*", ", ", typed.strip().strip(";；,"))
    # In a + b + c + d + e = 1, e is an unknown.
    sides = [side for one in parse_list(typed, "A", variables=["e"]) for side in _differences(one)]
    unknowns = sorted(set().union(*(side.free_symbols for side in sides)), key=_in_order)
    if not unknowns:
        raise InputError(_("The equations have no unknown left in them."))
    system = attempt(lambda: sp.linear_eq_to_matrix([sp.expand(side) for side in sides], unknowns))
    if system is None:
        raise InputError(
            _(
                "Could not solve: the equations are not linear in {names}. They may still have a solution.",
                names=list(map(str, unknowns)),
            )
        )
    return system[0], system[1], list(map(str, unknowns))
