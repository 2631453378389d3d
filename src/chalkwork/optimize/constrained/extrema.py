"""Which candidate is least and which greatest, and whether such values exist at all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.optimize.constrained.candidates import Candidate, Census, Verdict
from chalkwork.optimize.constrained.problem import read_problem
from chalkwork.optimize.constrained.proofs import is_compact, is_convex, is_geometric
from chalkwork.optimize.constrained.witnesses import feasible_points
from chalkwork.symbolic.deadline import attempt
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

_SOLVING_SECONDS, _PROVING_SECONDS = 10.0, 1.5


@dataclass(frozen=True, eq=False)
class Extrema(Pictured):
    """``has_minimum`` is True or False when proved, and None when we could not tell. In that case ``minimum``
    is the least candidate, unless some feasible point was seen to be lower. So too for the maximum."""

    minimum: Candidate | None
    maximum: Candidate | None
    has_minimum: bool | None
    has_maximum: bool | None
    candidates: list[Candidate]  # least first
    complete: bool  # whether it is known that no candidate was missed


def lagrange(f: Any, constraints: Any) -> Extrema:
    """The least and greatest values of typed maths under equations and inequalities: a string or a list.

    L = f − Σ λ g. For an equation g is the left side less the right, and for an inequality the greater side
    less the lesser, so that its λ is at least 0 at a minimum and at most 0 at a maximum.
    """
    problem = read_problem(f, constraints)
    compact = cache(lambda goal: _proved(is_compact, problem, goal * problem.f if goal else None))
    # Points on a strict boundary serve only a proof by compactness.
    closed = any(each.sign == ">" for each in problem.constraints) and any(map(compact, (0, 1, -1)))
    census = Census(problem, _SOLVING_SECONDS, closed)
    found = sorted(census.found, key=lambda candidate: sp.N(candidate.value, 30))
    near = [[float(entry) for entry in candidate.at.values()] for candidate in found]
    samples = cache(lambda: attempt(lambda: feasible_points(problem, near), _PROVING_SECONDS))
    least, greatest = verdicts = [_verdict(census, found[::goal], goal, compact, samples) for goal in (1, -1)]
    allowed = [candidate for candidate in found if candidate.is_allowed]
    minimum, maximum = (next(iter(verdict.best), None) for verdict in verdicts)
    return Extrema(
        *(minimum, maximum, least.exists, greatest.exists, allowed, census.complete),
        _working=later("optimize.constrained.steps.working", problem, found, census.complete, verdicts),
        _picture=later("optimize.constrained.picture.picture", problem, allowed, verdicts),
    )


def _is_below(first: Any, second: Any) -> bool:
    first, second = sp.N(first, 40), sp.N(second, 40)
    return bool(second - first > 1e-24 * (abs(first) + abs(second)))


def _size(candidate: Candidate) -> float:
    return sum(sorted(abs(float(entry)) for entry in candidate.at.values()))


def _proved(claim: Callable[..., bool], *arguments: Any) -> bool:
    return bool(attempt(lambda: claim(*arguments), _PROVING_SECONDS))


def _verdict(census: Census, ranked: list[Candidate], goal: int, compact: Any, samples: Any) -> Verdict:
    """For the least of ``goal`` times f. If there is one it is a candidate, so most claims need them all."""
    suited = [each for each in ranked if each.is_allowed and goal in each.goals]
    best = [each for each in suited if not _is_below(goal * suited[0].value, goal * each.value)]
    if not best:
        is_sure = census.complete and not census.unseen
        return Verdict(False, "no candidate", []) if is_sure else Verdict(None, "unsolved", [])
    best.sort(key=lambda each: (each.multipliers is None, each.family is None, _size(each)))
    problem, level, multipliers = census.problem, goal * best[0].value, best[0].multipliers
    is_complete = census.complete and not any(_is_below(goal * value, level) for value in census.unseen)
    better = [each for each in ranked if _is_below(goal * each.value, level)]
    for reason, capped in ("compact", 0), ("coercive", goal):
        if is_complete and not better and compact(capped):
            return Verdict(True, reason, best)
    if multipliers is not None and _proved(is_convex, problem, goal * problem.lagrangian(multipliers)):
        return Verdict(True, "convex", best)
    if multipliers is not None and _proved(is_geometric, problem, best[0], goal):
        return Verdict(True, "geometric", best)
    witnesses = [(list(each.at.values()), each.value) for each in better if each.is_allowed]
    if not witnesses and samples():
        points, values, blurs = samples()
        margins = float(level) - goal * values
        # Any will do, but one of modest size that wins clearly is the easiest to check by hand.
        order = np.lexsort((np.abs(points).max(axis=1), margins < 0.3 * (abs(float(level)) or 1)))
        witnesses = [(points[i], values[i]) for i in order if margins[i] > blurs[i]]
    if witnesses and is_complete:
        return Verdict(False, "beaten", [], witnesses[0])
    is_sample = best[0].family and multipliers is None  # of an irregular set, along which f may change
    return (
        Verdict(None, "unsolved", []) if witnesses or better or is_sample else Verdict(None, "unproved", best)
    )
