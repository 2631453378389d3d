"""The working of Lagrange's method and the KKT conditions."""

from typing import Any

import sympy as sp

from chalkwork.calculus.claims import tupled, with_decimal
from chalkwork.language import Message, _
from chalkwork.optimize.constrained.candidates import Candidate, Verdict, sign_at
from chalkwork.optimize.constrained.problem import Problem
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.formulas import Formula, Rewriting
from chalkwork.working.cells import MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import Expression, symbol
from chalkwork.working.steps import Block, Conclusion, Step, Table

EXTREMES = _("least value"), _("greatest value")
_KINDS = {"irregular": _("the constraint qualification fails"), "edge": _("edge of the domain")}
_SIGNS = {0: _("signs suit neither"), 1: _("signs suit a minimum"), -1: _("signs suit a maximum")}
_REASONS = {
    "compact": _(
        "f is continuous, and the feasible set with its boundary is closed and bounded, "
        "so the best candidate is the answer."
    ),
    "coercive": _("Far out in the feasible set f only gets worse, so the best candidate is the answer."),
    "convex": _("With these multipliers L is convex (for a maximum, concave), so no point does better."),
    "geometric": _("In the logarithms of the variables the problem is convex, so no point does better."),
    "no candidate": _("It would have to be at a feasible candidate, and none suits it."),
    "unproved": _("No feasible point that was tried does better, but that is not a proof."),
    "unsolved": _("The candidates that were found do not settle it."),
}
_STATIONARY = _("At an extreme point ∇f is a combination of the constraints' gradients, so L's slopes are 0.")
_SLACKNESS = _(
    "Each inequality is either tight, with g = 0, or has multiplier 0 (complementary slackness), so try "
    "every case. Its multiplier must be at least 0 at a minimum, and at most 0 at a maximum."
)
_IRREGULAR = _("Where the tight constraints' gradients are dependent, an extreme needs no multipliers.")


def _line(left: Any, right: Any = sp.S.Zero) -> Definition:
    return Definition(Formula(left), Formula(right))


def _conditions(problem: Problem) -> list[Step]:
    written: Expression = Formula(problem.f)
    lines, slack = [], []
    for i, (m, each) in enumerate(zip(problem.multipliers, problem.constraints, strict=True), 1):
        written -= (term := Formula(m) * Formula(each.g))
        slack += [Definition(term, Formula(sp.S.Zero))] * (each.sign != "=")
        lines.append(
            Definition(symbol("g_{#}", i) if len(problem.constraints) > 1 else symbol("g"), Formula(each.g))
        )
    slopes = list(problem.jacobian([problem.lagrangian(problem.multipliers)]))
    text = _("Write each constraint as g = 0, or an inequality as g ≥ 0, and give it a multiplier.")
    steps = [Step(text, *lines, Definition(symbol("L"), written)), Step(_STATIONARY, *map(_line, slopes))]
    if problem.inequalities:
        return [*steps, Step(_SLACKNESS, *slack)]
    return steps + (attempt(lambda: _elimination(problem, slopes), 1.0) or [])


def _elimination(problem: Problem, slopes: list[Any]) -> list[Step]:
    """The next line that one would write by hand, where there is an obvious one."""
    if not (matrix := problem.jacobian(slopes)).free_symbols and matrix.det() != 0:
        solved = sp.solve(slopes, problem.symbols, dict=True)[0]
        lines = [_line(sp.expand(g.xreplace(solved))) for g in problem.equalities]
        text = _("Solve these for the variables, and put the results into the constraints.")
        return [Step(text, *(_line(x, solved[x]) for x in problem.symbols), *lines)]
    gradients = sp.ImmutableMatrix(problem.jacobian([problem.f, *problem.equalities]))
    text = _("So the gradients are dependent, and their determinant is 0. Solve that with the constraints.")
    if not gradients.is_square:
        return []
    return [Step(text, _line(sp.Determinant(gradients)), _line(sp.factor(gradients.det())))]


def _families(best: list[Candidate]) -> Message | None:
    shapes = first_few(list(dict.fromkeys(tupled(each.family.values()) for each in best if each.family)), 8)
    return _("It is not isolated: each feasible {shape} does as well.", shape=shapes) if shapes else None


def _listing(problem: Problem, found: list[Candidate], complete: bool) -> Step:
    rows = []
    for each in found[:MOST_ROWS]:
        remark = _KINDS.get(each.kind) or (_SIGNS[sum(each.goals)] if len(each.goals) < 2 else None)
        remark = remark if each.is_allowed else _("left out by a strict inequality")
        place = tupled((each.family or each.point).values())
        multipliers = tupled(each.multipliers) if each.multipliers and not each.family else ""
        rows.append([place, multipliers, Formula(each.value), remark or ""])
    header = [tupled(problem.symbols), tupled(problem.multipliers), symbol("f"), ""]
    return Step(
        _("These are the feasible candidates.") if found else _("No feasible candidate was found."),
        Table(header, rows) if found else None,
        part_shown(len(rows), len(found)),
        _IRREGULAR if any(each.kind == "irregular" for each in found) else None,
        None if complete else _("The equations could not be solved in full, so there may be others."),
    )


def _check(problem: Problem, best: Candidate) -> Step:
    def gradient(formula: Any) -> Any:
        slopes = problem.jacobian([formula])
        return sp.ImmutableMatrix(
            [each.xreplace(best.at) if sign_at(each, best.at) else 0 for each in slopes]
        )

    with sp.evaluate(False):
        filled = problem.f.xreplace(best.at)
    lines = [Rewriting(symbol("f"), filled, best.value)] if best.value or not filled.has(sp.Float) else []
    pairs = zip(best.multipliers or (), problem.constraints, strict=False)
    pushes, slopes = [sp.MatMul(m, gradient(each.g)) for m, each in pairs if m], gradient(problem.f)
    balance = [Rewriting(symbol("∇f"), slopes, sp.MatAdd(*pushes))] if pushes and any(slopes) else []
    why = _("There ∇f is the constraints' gradients, weighted by the multipliers.") if balance else None
    return Step(_("Put in {point}.", point=tupled(best.point.values())), *lines, why, *balance)


def _conclusion(problem: Problem, extreme: Message, verdict: Verdict) -> Conclusion:
    none = _("There is no {extreme} as {x} varies.", x=tupled(problem.symbols), extreme=extreme)
    if verdict.witness:
        slots = {"x": tupled(verdict.witness[0]), "f": Formula(sp.S(verdict.witness[1]))}
        reason = _("It would be at a candidate, but the feasible point {x} does better: f = {f}.", **slots)
        return Conclusion(none, reason)
    lines: list[Block | None] = [_REASONS[verdict.reason]]
    if verdict.exists is False:
        return Conclusion(none, *lines)
    doubt = _("Could not tell whether there is a {extreme}.", extreme=extreme)
    if not verdict.best:
        return Conclusion(doubt, *lines)
    best, places = verdict.best[0], dict.fromkeys(tuple(each.point.values()) for each in verdict.best)
    points = first_few([with_decimal(*place) for place in places], 8)
    where = {"f": with_decimal(best.value), "x": tupled(problem.symbols), "points": points}
    if best.multipliers and all(each.multipliers == best.multipliers for each in verdict.best):
        lines.append(Definition(tupled(problem.multipliers), tupled(best.multipliers)))
    if verdict.exists:
        text = _("The {extreme} is {f}, at {x} = {points}.", extreme=extreme, **where)
        return Conclusion(text, _families(verdict.best), *lines)
    return Conclusion(doubt, _("The best candidate gives {f}, at {x} = {points}.", **where), *lines)


def working(problem: Problem, found: list[Candidate], complete: bool, verdicts: list[Verdict]) -> Any:
    typed = [Formula(each.typed) for each in problem.constraints]
    method = _("The KKT conditions") if problem.inequalities else _("Lagrange multipliers")
    checks = {id(each): _check(problem, each) for verdict in verdicts for each in verdict.best[:1]}
    endings = [_conclusion(problem, *pair) for pair in zip(EXTREMES, verdicts, strict=True)]
    title = _(
        "{method}: {f} subject to {constraints}", method=method, f=Formula(problem.f), constraints=typed
    )
    return title, [*_conditions(problem), _listing(problem, found, complete), *checks.values(), *endings]
