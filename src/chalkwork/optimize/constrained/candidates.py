"""Every point at which a least or greatest value could be."""

import time
from dataclasses import dataclass, field, fields
from itertools import combinations, product
from typing import Any, NamedTuple

import sympy as sp

from chalkwork.calculus.elimination import vanishes
from chalkwork.calculus.equations import members, real_solutions
from chalkwork.calculus.values import shorter
from chalkwork.optimize.constrained.problem import Problem, is_linear
from chalkwork.symbolic.deadline import SECONDS, attempt
from chalkwork.working.result import plain


@dataclass(frozen=True)
class Candidate:
    """``multipliers`` has one for each constraint, and is None where the conditions do not apply."""

    point: dict[str, Any]
    value: Any
    multipliers: list[Any] | None
    kind: str  # stationary; irregular, where the constraint qualification fails; or edge, of a root's domain
    family: dict[str, Any] | None  # the whole set of solutions that the point stands for, if not isolated
    at: dict[Any, Any] = field(repr=False)
    goals: set[int] = field(repr=False)  # 1 if the multipliers' signs suit a minimum, -1 a maximum
    is_allowed: bool = field(repr=False)  # and not on the boundary of a strict inequality

    def to_dict(self) -> dict[str, Any]:
        return plain({item.name: getattr(self, item.name) for item in fields(self) if item.repr})


class Verdict(NamedTuple):
    exists: bool | None
    reason: str  # compact, coercive, convex or geometric; no candidate or beaten; unproved or unsolved
    best: list[Candidate]  # all that share the extreme value
    witness: tuple[Any, Any] | None = None  # a feasible point that beats them, and f there


def sign_at(formula: Any, at: dict[Any, Any]) -> int | None:
    """None where it has no real value."""
    if vanishes(formula, at):
        return 0
    value = sp.N(formula.xreplace(at), 30)
    return (1 if value > 0 else -1) if value.is_real else None


class Census:
    """Solves for each choice of which inequalities are tight: strict ones only if ``closed``."""

    def __init__(self, problem: Problem, seconds: float, closed: bool) -> None:
        self.problem, self.deadline = problem, time.thread_time() + seconds
        self.signs = "≥>" if closed else "≥"
        self.found: list[Candidate] = []
        self.unseen: list[Any] = []  # the values on families that may have a feasible part
        self.strict, self.complete = [each.g for each in problem.constraints if each.sign == ">"], True
        self.complete = bool(attempt(self._every_case, seconds)) and self.complete

    def _every_case(self) -> bool:
        problem = self.problem
        places = [i for i, each in enumerate(problem.constraints) if each.sign == "="]
        equalities = [places[i] for i in self._independent(problem.equalities)]
        optional = [i for i, each in enumerate(problem.constraints) if each.sign in self.signs]
        optional = [i for i in optional if problem.constraints[i].g not in problem.edges]
        roots = sp.Tuple(problem.f, *problem.equalities, *problem.inequalities).atoms(sp.Pow)
        for edges, tight in product(_subsets(problem.edges), _subsets(optional)):
            # Where a root's base is 0, so is the root.
            zeros = {root: sp.S.Zero for root in roots if root.base in edges and not root.exp.is_integer}
            held = [*equalities, *tight]
            formulas = [part for edge in edges for part in _squared(edge)]
            formulas += [problem.constraints[i].g.xreplace(zeros) for i in held]
            formulas = [formulas[i] for i in self._independent(formulas)] if edges else formulas
            self._case(problem.f.xreplace(zeros), formulas, None if edges else held)
        return True

    def _independent(self, formulas: list[Any]) -> list[int]:
        """Leaves out linear equations that follow from earlier ones, and would make multipliers ambiguous."""
        flat = [i for i, g in enumerate(formulas) if is_linear(g)]
        pivots = self.problem.jacobian([formulas[i] for i in flat]).T.rref()[1]
        return [i for i in range(len(formulas)) if i not in flat or flat.index(i) in pivots]

    def _case(self, f: Any, formulas: list[Any], held: list[int] | None) -> None:
        problem, count = self.problem, len(formulas)
        is_flat, jacobian = all(map(is_linear, formulas)), problem.jacobian(formulas)
        # Linear constraints need no qualification, and an independent few of them give the same points.
        if count <= len(problem.symbols) and not (is_flat and jacobian.rank() < count):
            weights = [problem.multipliers[i] for i in held or ()]
            weights = weights or [sp.Dummy(f"t{i}", real=True) for i in range(count)]
            common, slopes = _slopes(problem, f)
            balance = slopes - sp.Matrix(1, count, weights) * jacobian
            own = {i: common * weight for i, weight in zip(held or (), weights, strict=False)}
            self._solve([*balance, *formulas], weights, "edge" if held is None else "stationary", own)
        if not is_flat:
            parts = combinations(range(jacobian.cols), count)
            minors = [jacobian[:, list(part)].det("berkowitz") for part in parts]
            if not any(minor.is_number and minor != 0 for minor in minors):
                self._solve([*formulas, *minors], [], "edge" if held is None else "irregular", {})

    def _solve(self, equations: list[Any], weights: list[Any], kind: str, own: dict[int, Any]) -> None:
        symbols, left = self.problem.symbols, self.deadline - time.thread_time()
        # Where elimination will work, the multipliers go first, so that a family is told in the variables.
        is_rational = all(sp.S(side).is_rational_function() for side in equations)
        unknowns = [*weights, *symbols] if is_rational else [*symbols, *weights]
        solutions = real_solutions(equations, unknowns, seconds=min(SECONDS, max(left, 0.1)))
        self.complete &= solutions.complete
        for point in solutions.points:
            self._add(point, kind, own, None)
        for family in solutions.families:
            ones = {x: sp.S.One for x, value in family.items() if value == x}
            simple = {x: value.xreplace(ones) for x, value in family.items()}
            points = [simple] * all(vanishes(side, simple) for side in equations) + members(family)
            values = [value for at in points if (value := sp.N(self.problem.f.xreplace(at), 30)).is_real]
            # f is constant on a set of stationary points, but need not be on an irregular one.
            self.complete &= all(abs(value - values[0]) <= 1e-20 * (1 + abs(value)) for value in values)
            shape = {x.name: family[x] for x in symbols}
            is_moving = any(value.free_symbols for value in shape.values())
            if any(self._add(at, kind, own, shape if is_moving else None) for at in points):
                continue
            # An unbroken family that is feasible in part meets a boundary, where another case finds it.
            is_unbroken = all(value.is_polynomial() for value in shape.values())
            is_shut_out = any(all(vanishes(g, at) for at in points) for g in self.strict)
            if not is_unbroken or (self.strict and not is_shut_out):
                self.unseen += values[:1]

    def _add(self, solution: dict[Any, Any], kind: str, own: dict[int, Any], family: Any) -> bool:
        """Keeps a solution that is feasible or on a strict boundary, and says whether it is feasible."""
        problem, at = self.problem, {x: solution[x] for x in self.problem.symbols}
        if (
            not all(vanishes(g, at) for g in problem.equalities)
            or any(sign_at(g, at) not in (0, 1) for g in problem.inequalities + problem.edges)
            or any(sign_at(base, at) != 1 for base in problem.positive)
            or not all(sign_at(base, at) for base in problem.poles + problem.edges * (kind == "stationary"))
        ):
            return False
        weights = [
            _tidy(own[i].xreplace(solution)) if i in own else sp.S.Zero
            for i in range(len(problem.constraints))
        ]
        pairs = zip(weights, problem.constraints, strict=True)
        goals = {1, -1} - {-int(sp.sign(weight)) for weight, each in pairs if each.sign != "="}
        is_allowed = all(sign_at(g, at) for g in self.strict)
        known = [old for old in self.found if all(vanishes(x - value, at) for x, value in old.at.items())]
        known += [old for old in self.found if family and old.family == family and not is_allowed]
        if not any(goals <= old.goals and (old.family or not family) for old in known):
            value = _tidy(problem.f.xreplace(at)) if sign_at(problem.f, at) else sp.S.Zero
            point, multipliers = {x.name: at[x] for x in at}, weights if kind == "stationary" else None
            self.found.append(Candidate(point, value, multipliers, kind, family, at, goals, is_allowed))
        return is_allowed


def _slopes(problem: Problem, f: Any) -> tuple[Any, Any]:
    """∇f as a factor that is never 0, times the rest. With that factor in the multipliers, the equations for
    e^(xy) or x^0.3 y^0.7 are rational."""
    f = f.as_independent(*problem.symbols, as_Add=True)[1]
    powers = [part for part in sp.Mul.make_args(f) if not part.as_base_exp()[1].is_integer]
    common = sp.Mul(*(part for part in powers if part.free_symbols))
    logarithm = sp.Add(*(k * sp.log(x) for x, k in (p.as_base_exp() for p in sp.Mul.make_args(common))))
    slopes = problem.jacobian([f / common]) + f / common * problem.jacobian([logarithm])
    if common.is_Pow and common.base in problem.edges:
        return common / common.base, (slopes * common.base).applyfunc(sp.cancel)
    return common, slopes


def _squared(base: Any) -> list[Any]:
    """Simpler formulas that are all 0 just where ``base`` is, if it is a sum of squares."""
    terms = sp.Add.make_args(base)
    is_sum = all(term.is_nonnegative for term in terms)
    return [term.as_coeff_Mul()[1].as_base_exp()[0] for term in terms] if is_sum else [base]


def _tidy(value: Any) -> Any:
    return sp.N(value, 30) if value.has(sp.Float) else shorter(value)


def _subsets(items: list[Any]) -> list[tuple[Any, ...]]:
    return [part for size in range(len(items) + 1) for part in combinations(items, size)]
