"""The working of inversion and of rejection."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import Message, _, ngettext
from chalkwork.sampling.move_steps import introduction, written
from chalkwork.sampling.survey import Survey
from chalkwork.sampling.targets import Target
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import LEAST_LOG, Number, call, from_log, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table

if TYPE_CHECKING:
    from chalkwork.sampling.independent import Trials

SHOWN = 6
_INVERSES: dict[str, Any] = {
    "Exponential": lambda u, rate: -(call("ln", 1 - u) / rate),
    "Uniform": lambda u, a, b: a + (b - a) * u,
}


def verdict(count: int) -> Message:
    return ngettext(
        "There is {count} draw, which comes straight from the target.",
        "The {count} draws are independent, so each counts in full.",
        count=count,
    )


def conclusion(target: Target, draws: np.ndarray) -> Conclusion:
    quantiles = np.quantile(draws, [0.05, 0.5, 0.95])
    mean, *points = (resolving(x, np.ptp(quantiles)) for x in (draws.mean(), *quantiles))
    row = [target.names[0], mean, Number(draws.std(ddof=1)) if len(draws) > 1 else "", *points]
    table = Table(["", _("mean"), _("sd"), "5%", _("median"), "95%"], [row])
    return Conclusion(verdict(len(draws)), table, *target.notes())


def inversion(target: Target, survey: Survey | None, u: np.ndarray, draws: np.ndarray) -> list[Step]:
    cdf, inverse = _closed_forms(target, survey)
    spread, first = float(np.ptp(draws)), draws[: len(u)].tolist()
    reached = np.interp(first, survey.x, survey.cdf) if survey else target.law.cdf(first)
    rows = [[Number(a), resolving(x, spread), Number(b)] for a, x, b in zip(u, first, reached, strict=True)]
    steps = [introduction(target)]
    if survey:
        steps.append(
            Step(
                _(
                    "The density adds up to {total}. Its running total, divided by that, is the CDF F, which "
                    "was tabulated at {count} points.",
                    total=from_log(survey.log_total),
                    count=len(survey.x),
                ),
                _("In closed form, F is {formula}.", formula=written(cdf)) if cdf is not None else None,
            )
        )
    worked: list[Any] = []
    if inverse is not None:
        worked = [
            _("Solving for the point at which F reaches u gives {formula}.", formula=written(inverse)),
            _substituted(inverse, target.names[0], float(u[0]), first[0], spread),
        ]
    elif not survey and (solved := _INVERSES.get(type(target.law).__name__)):
        letters = map(symbol, ("u", *target.law.letters))
        filled = solved(Number(u[0]), *target.law._shown())
        worked = [Equation(symbol("x"), filled, resolving(first[0], spread), solved(*letters))]
    rule = _(
        "Draw u uniformly from 0 to 1, and take the least x at which the CDF F reaches u. The result is at "
        "most x exactly when u is at most F(x), which has probability F(x): so it follows the target."
    )
    steps.append(Step(rule, *worked, Table([symbol("u"), symbol("x"), symbol("F(x)")], rows)))
    return steps


def _closed_forms(target: Target, survey: Survey | None) -> tuple[Any, Any]:
    if survey is None or target.formula is None:
        return None, None
    from chalkwork.sampling.typed import closed_forms

    shares = np.linspace(0.02, 0.98, 25)
    return closed_forms(target, survey.quantile(shares), shares)


def _substituted(inverse: Any, name: str, u: float, x: float, spread: float) -> Equation:
    from chalkwork.sampling.typed import at_number

    return Equation(
        symbol("#", name), written(at_number(inverse, u)), resolving(x, spread), blur=1e-3 * spread
    )


def too_low(point: list[Any], log_ratio: float) -> Message:
    return _(
        "The envelope does not cover the density: at {point} the density is {ratio} times the proposal's. "
        "Raise the multiplier or leave it out, or choose a proposal with heavier tails.",
        point=point,
        ratio=f"{math.exp(log_ratio):.4g}" if log_ratio < 691 else "> 1e300",
    )


def too_wasteful(point: list[Any]) -> Message:
    return _(
        "An envelope that covers the density at {point} would accept too few of the proposals. Choose a "
        "proposal that is closer to the density, with tails at least as heavy.",
        point=point,
    )


def rejection(
    target: Target, law: Any, log_m: float, worst: float, trials: "Trials", tried: int, kept: int
) -> list[Step]:
    rows, equations, spread = [], [], float(np.ptp(trials.x))
    for x, log_p, log_q, u, accepted in zip(*(part[:SHOWN].tolist() for part in trials), strict=True):
        log_p = log_p if log_p > LEAST_LOG else -math.inf
        ratio = from_log(log_p - log_q - log_m)
        rows.append([resolving(x, spread), ratio, Number(u), _("accept") if accepted else _("reject")])
        sums, rule = (
            from_log(log_p) / (from_log(log_m) * from_log(log_q)),
            symbol("p(x)") / (symbol("M") * symbol("q(x)")),
        )
        equations.append(Equation(symbol("r"), sums, ratio, rule))
    return [
        introduction(target),
        Step(
            _(
                "The proposal q is {law}, and with M = {multiplier} the envelope M q lies above p. It comes "
                "closest at {point}, and every proposal was checked against it too.",
                law=law.written(),
                multiplier=from_log(log_m),
                point=resolving(worst, spread),
            )
        ),
        Step(
            _(
                "Draw x from q, and u uniformly from 0 to 1: together they pick a point evenly under the "
                "envelope. Keep x if u is below the ratio r, for then the point is under p as well. The "
                "first proposals:"
            ),
            Table([symbol("x"), symbol("r"), symbol("u"), _("decision")], rows),
            *equations[:3],
        ),
        Step(
            _("The share accepted estimates the area under p over the area under the envelope."),
            Equation(symbol("#", _("acceptance rate")), Number(kept) / tried, kept / tried),
        ),
    ]
