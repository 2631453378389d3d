"""Sufficient reasons for a least value to exist. False means only that no proof was found."""

from itertools import combinations, product
from typing import Any

import sympy as sp

from chalkwork.optimize.constrained.candidates import Candidate
from chalkwork.optimize.constrained.problem import Problem, is_linear


def _signed(problem: Problem) -> dict[Any, Any]:
    """A positive stand-in for each variable that a constraint or the domain keeps from being negative."""
    bounds = [g for g in problem.inequalities + problem.edges + problem.positive if is_linear(g)]
    return {
        x: sp.Dummy(positive=True)
        for g in bounds
        for x in g.free_symbols
        if g.free_symbols == {x} and g.diff(x) > 0 and g.subs(x, 0) <= 0
    }


def is_convex(problem: Problem, lagrangian: Any) -> bool:
    """Whether L is convex on a convex set round all the feasible points, and so least where it is level."""
    signed = _signed(problem)
    if not all(map(is_linear, problem.edges + problem.positive)):
        return False
    if not all(base.xreplace(signed).is_positive for base in problem.poles):
        return False
    hessian = sp.hessian(lagrangian, problem.symbols).xreplace(signed)
    if hessian.is_diagonal() and all(map(_is_never_negative, hessian.diagonal())):
        return True
    tangents = problem.jacobian([g for g in problem.equalities if is_linear(g)]).nullspace()
    along = sp.Matrix.hstack(sp.zeros(len(problem.symbols), 0), *tangents)
    hessian = along.T * hessian * along
    parts = (
        list(part) for size in range(hessian.rows) for part in combinations(range(hessian.rows), size + 1)
    )
    return all(_is_never_negative(hessian[part, part].det("berkowitz")) for part in parts)


def is_geometric(problem: Problem, best: Candidate, goal: int) -> bool:
    """Whether, in the logarithms of the variables, the KKT conditions at ``best`` are sufficient. They are
    if each part of L is a constant plus either one product of powers, or several with positive factors."""
    signed = _signed(problem)
    if len(signed) < len(problem.symbols) or not all(value > 0 for value in best.at.values()):
        return False
    pairs = zip(best.multipliers or (), problem.constraints, strict=True)
    for part in problem.f, *(-m * each.g for m, each in pairs):
        terms = [t for t in sp.Add.make_args(sp.expand(goal * part.xreplace(signed))) if t.free_symbols]
        powers = [power for term in terms for power in sp.Mul.make_args(term) if power.free_symbols]
        if not all(x.is_Symbol and k.is_number for x, k in (power.as_base_exp() for power in powers)):
            return False
        if len(terms) > 1 and not all(term.is_positive for term in terms):
            return False
    return True


def _is_never_negative(formula: Any) -> bool:
    top, bottom = sp.fraction(sp.factor(formula))
    return bool(formula.is_nonnegative or (top * bottom).is_nonnegative)


def is_compact(problem: Problem, capped: Any = None) -> bool:
    """Whether the feasible set is closed and bounded; or the part where ``capped`` is under any bound."""
    if problem.positive or problem.poles:
        return False
    tops = [-g for g in problem.equalities + problem.inequalities + problem.edges] + problem.equalities
    if capped is not None:
        factor, rest = capped.as_independent(*problem.symbols, as_Add=False)
        is_root = factor > 0 and rest.is_Pow and rest.base in problem.edges
        tops.append(
            rest.base if is_root else rest.args[0] if factor > 0 and isinstance(rest, sp.exp) else capped
        )
    # Adding two of them can cancel a variable, as with x² − y and x + y.
    for (first, second), x in product(combinations(list(tops), 2), problem.symbols):
        a, b = first.diff(x), second.diff(x)
        if a.is_number and b.is_number and a * b < 0 and not (is_linear(first) and is_linear(second)):
            tops.append(abs(b) * first + abs(a) * second)
    if _is_bounded(tops, problem.symbols, _signed(problem)):
        return True
    for solved in sp.solve([g for g in problem.equalities if is_linear(g)], problem.symbols, dict=True):
        free = [x for x in problem.symbols if x not in solved]
        return _is_bounded([sp.S(top.xreplace(solved)) for top in tops], free, _signed(problem))
    return False


def _is_bounded(tops: list[Any], symbols: list[Any], signed: dict[Any, Any]) -> bool:
    """Whether the variables are bounded wherever each of ``tops`` is bounded above."""
    limited = {(x, -1) for x in signed}  # (x, 1) if x is bounded above, and (x, -1) if below

    def is_floored(term: Any) -> bool:
        factor, x, power = _monomial(term)
        return bool(
            term.free_symbols <= bounded
            or term.xreplace(signed).is_nonnegative
            or (power.is_odd and (x, -sp.sign(factor)) in limited)
            or isinstance(term.as_coeff_Mul()[1], sp.sin | sp.cos)
        )

    sums = [sp.Add.make_args(sp.expand(top)) for top in tops]
    for _round in range(2 * len(symbols) + 1):
        bounded = {x for x in symbols if {(x, 1), (x, -1)} <= limited}
        for terms in sums:
            loose = [term for term in terms if not is_floored(term)]
            for term in terms:
                factor, x, power = _monomial(term)
                if x is not None and loose in ([], [term]) and (power.is_odd or factor > 0):
                    limited |= {(x, 1), (x, -1)} if power.is_even else {(x, int(sp.sign(factor)))}
            free = sp.Add(*terms).free_symbols - bounded
            if free and _grows(
                [term for term in terms if term.free_symbols & free], loose, list(free), signed
            ):
                limited |= {(x, side) for x in free for side in (1, -1)}
    free = [x for x in symbols if not {(x, 1), (x, -1)} <= limited]
    return not free or _is_polytope([top for top in tops if is_linear(top)], free)


def _monomial(term: Any) -> tuple[Any, Any, Any]:
    """c, x and k, if the term is c·x^k with k > 0."""
    factor, rest = term.as_independent(*term.free_symbols, as_Add=False)
    x, power = rest.as_base_exp()
    return (
        (factor, x, power) if x.is_Symbol and power.is_Rational and power > 0 else (factor, None, sp.S.Zero)
    )


def _grows(terms: list[Any], loose: list[Any], free: list[Any], signed: dict[Any, Any]) -> bool:
    """Whether the sum tends to +∞ whichever way ``free`` go off. Only ``loose`` terms can pull it down."""
    whole = sp.Add(*terms)
    if not whole.is_polynomial(*free):
        return False
    if sp.Poly(whole, *free).total_degree() == 2 and not (hessian := sp.hessian(whole, free)).free_symbols:
        return bool(hessian.is_positive_definite)
    # By Young's inequality, the top powers outgrow a term whose shares of them add up to less than 1.
    tops = dict.fromkeys(free, 0)
    for factor, x, power in map(_monomial, terms):
        if x in tops and factor > 0 and (power.is_even or x in signed):
            tops[x] = max(tops[x], power)
    return all(tops.values()) and all(sum(sp.degree(term, x) / tops[x] for x in free) < 1 for term in loose)


def _is_polytope(tops: list[Any], free: list[Any]) -> bool:
    """An unbounded polyhedron holds a line, or a ray along all but one dimension's worth of its faces."""
    rows = sp.Matrix(len(tops), len(free), lambda i, j: tops[i].diff(free[j]))
    if rows.rank() < len(free):
        return False
    for part in combinations(range(rows.rows), len(free) - 1):
        ray, *others = rows[list(part), :].nullspace()
        if not others and (max(rows * ray) <= 0 or min(rows * ray) >= 0):
            return False
    return True
