"""A function and its constraints, read and put in the forms g = 0 and g ≥ 0."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.language import _
from chalkwork.symbolic.grammar import in_order, parse_expression, parse_list

MOST_VARIABLES, MOST_CONSTRAINTS = 8, 10
_SMOOTH = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.asinh, sp.erf)


class Constraint(NamedTuple):
    g: Any
    sign: str  # =, ≥ or >
    typed: Any


@dataclass(frozen=True)
class Problem:
    f: Any
    constraints: list[Constraint]
    symbols: list[Any]
    multipliers: list[Any]
    # The formulas are smooth where these are positive, or for poles not 0. At an edge they are still defined.
    edges: list[Any]
    positive: list[Any]
    poles: list[Any]

    def lagrangian(self, multipliers: list[Any]) -> Any:
        return self.f - sum(m * each.g for m, each in zip(multipliers, self.constraints, strict=True))

    def jacobian(self, formulas: list[Any]) -> Any:
        return sp.Matrix(len(formulas), len(self.symbols), lambda i, j: formulas[i].diff(self.symbols[j]))

    @property
    def equalities(self) -> list[Any]:
        return [each.g for each in self.constraints if each.sign == "="]

    @property
    def inequalities(self) -> list[Any]:
        return [each.g for each in self.constraints if each.sign != "="]


def is_linear(formula: Any) -> bool:
    return bool(formula.is_polynomial()) and all(formula.diff(x).is_number for x in formula.free_symbols)


def _constraint(typed: Any) -> Constraint:
    if isinstance(typed, sp.Expr) and typed.free_symbols and not typed.is_Symbol:
        typed = sp.Eq(typed, 0, evaluate=False)
    if isinstance(typed, sp.Eq):
        return Constraint(typed.lhs - typed.rhs, "=", typed)
    if isinstance(typed, sp.Ge | sp.Le | sp.Gt | sp.Lt):
        return Constraint(typed.gts - typed.lts, "≥" if isinstance(typed, sp.Ge | sp.Le) else ">", typed)
    if typed in (sp.true, sp.false):
        raise InputError(_("One of the constraints holds everywhere or nowhere: mend it, or leave it out."))
    raise InputError(_("Each constraint must be an equation or an inequality, such as x + y = 1 or x >= 0."))


def _spelt_out(typed: Iterable[Any]) -> list[Any]:
    """x, y ≥ 0 is short for x ≥ 0, y ≥ 0."""
    items = list(typed)
    for i in reversed(range(len(items) - 1)):
        if items[i].is_Symbol and (bound := items[i + 1]).is_Relational and bound.lhs.is_Symbol:
            items[i] = bound.func(items[i], bound.rhs)
    return items


def read_problem(f: Any, constraints: Any) -> Problem:
    f, read = parse_expression(f), list[Constraint]()
    for text in constraints if isinstance(constraints, list | tuple) else [constraints]:
        text = re.sub(r"\s*[;；\n]\s*", ",", text.strip()) if isinstance(text, str) else text
        for item in _spelt_out(parse_list(text, "constraints")):
            read += map(_constraint, item.args if isinstance(item, sp.And) else [item])
    everything = sp.Tuple(f, *(each.g for each in read))
    edges, positive, poles = (list[Any]() for _kind in range(3))
    for part in sp.ordered(everything.atoms(sp.Function, sp.Pow, sp.Max, sp.Min)):
        inner = part.args[0]
        if (
            isinstance(part, _SMOOTH)
            or part.is_number
            or (part.func in (sp.Pow, sp.log) and inner.is_positive)
        ):
            continue
        if part.is_Pow and part.exp.is_integer:
            poles += [inner] * bool(part.exp < 0)
        elif part.func in (sp.Pow, sp.log):
            (edges if part.is_Pow and part.exp.is_number and part.exp > 0 else positive).append(inner)
        else:
            raise InputError(
                _("{part} is not smooth everywhere: solve each piece apart.", part=str(part)[:60])
            )
    symbols = in_order(everything.free_symbols)
    edges = [base for base in dict.fromkeys(edges) if base not in positive + poles]
    as_count(len(symbols), _("The number of variables"), most=MOST_VARIABLES)
    as_count(len({*(each.g for each in read), *edges}), _("The number of constraints"), 1, MOST_CONSTRAINTS)
    letter = "mu" if any(x.name.startswith("lambda") for x in symbols) else "lambda"
    multipliers = [sp.Symbol(letter + str(i + 1) * (len(read) > 1), real=True) for i in range(len(read))]
    return Problem(f, read, symbols, multipliers, edges, positive, poles)
