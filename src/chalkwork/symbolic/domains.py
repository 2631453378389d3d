"""SymPy cancels as it builds, so that x²/x is x. The domain of what was typed is kept as a condition."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp


def _not_zero(u: Any) -> Iterator[Any]:
    for factor in sp.Mul.make_args(u):
        yield sp.Ne(factor.base if factor.is_Pow and factor.exp.is_Number else factor, 0)


def _needs(node: Any) -> Iterator[Any]:
    """The conditions for a real value. Each piece of a piecewise formula keeps its own."""
    if isinstance(node, sp.Piecewise) or not node.args or not node.free_symbols:
        return
    for part in node.args:
        yield from _needs(part)
    u = node.args[0]
    if isinstance(node, sp.log) or (node.is_Pow and node.exp.is_negative):
        yield from _not_zero(u)
    if isinstance(node, sp.log) or (node.is_Pow and node.exp.is_Rational and not node.exp.q % 2):
        yield u >= 0
    if isinstance(node, sp.tan | sp.sec | sp.cot | sp.csc):
        yield sp.Ne(sp.cos(u) if isinstance(node, sp.tan | sp.sec) else sp.sin(u), 0)
    if type(node) in (
        ranges := {sp.asin: sp.Le, sp.acos: sp.Le, sp.atanh: sp.Lt, sp.asec: sp.Ge, sp.acsc: sp.Ge}
    ):
        yield ranges[type(node)](abs(u), 1)
    if isinstance(node, sp.acosh):
        yield u >= 1


def is_nowhere_real(expression: Any) -> bool:
    """Whether its conditions are proved to rule out every point. It may take long."""
    needs = sp.And(*_needs(expression))
    waves = dict.fromkeys(needs.atoms(sp.sin, sp.cos), sp.AccumBounds(-1, 1))
    if any(isinstance(need, sp.Ge) and need.xreplace(waves) == sp.false for need in sp.And.make_args(needs)):
        return True
    return needs == sp.false or (len(needs.free_symbols) == 1 and needs.as_set() == sp.EmptySet)


def fenced(value: Any, parts: Sequence[Any]) -> Any:
    """``value``, as one piece with a condition if it has lost what the ``parts`` that made it need."""
    kept = set(sp.preorder_traversal(value))
    if not value.has(sp.Piecewise) and all(part.is_Number or part in kept for part in parts):
        return value
    lost = set(_needs(sp.Tuple(*parts))) - {*_needs(value), sp.true}
    for bound in [item for item in lost if isinstance(item, sp.Ge) and sp.Ne(*item.args) in lost]:
        lost = lost - {bound, sp.Ne(*bound.args)} | {bound.strict}
    return sp.Piecewise((value, sp.And(*lost))) if lost and isinstance(value, sp.Expr) else value


def unfenced(expression: Any) -> Any:
    return expression.replace(
        lambda part: isinstance(part, sp.Piecewise) and len(part.args) == 1, lambda part: part.args[0].expr
    )
