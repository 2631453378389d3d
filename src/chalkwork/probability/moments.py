"""Expectation, and how two variables vary together."""

import math
from dataclasses import dataclass
from typing import Any

from chalkwork.language import Message, _
from chalkwork.probability.averages import Abridged, Mean, Sums
from chalkwork.probability.chances import answered
from chalkwork.probability.outcomes import Outcomes
from chalkwork.probability.sources import as_outcomes, distribution_in, is_continuous
from chalkwork.probability.spaces import echoes
from chalkwork.probability.tables import adding, chance_of
from chalkwork.probability.variables import as_condition
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step
from chalkwork.working.unknowns import Unknown


@dataclass(frozen=True, eq=False)
class Covariance(Valued, Pictured):
    correlation: float  # NaN if either is constant
    angle: float  # in degrees


def restricted(source: Any, given: Any, *about: Any) -> tuple[Outcomes, str | None, list[Step]]:
    space = as_outcomes(source, *about, given)
    if given is None:
        return space, None, []
    condition = as_condition(space, given)
    step = Step(
        _("Keep only the outcomes of the condition, and divide by its probability so that they add up to 1."),
        condition.echo(),
        adding(chance_of(condition.label), space, condition.values),
    )
    return space.where(condition.values), condition.label, [step]


def _averages(source: Any, given: Any, *about: Any) -> tuple[Any, str | None, list[Step]]:
    if given is None and is_continuous(distribution := distribution_in(source)):
        from chalkwork.probability.integrals import Integrals

        return Integrals(distribution), None, []
    space, condition, steps = restricted(source, given, *about)
    return Sums(space), condition, steps


def named(operator: str, label: str, given: str | None) -> Any:
    return symbol(operator + "[#]", label) if given is None else symbol(operator + "[# | #]", label, given)


def _averaging(why: Message, *sums: Equation) -> Step:
    is_abridged = any(isinstance(one, Abridged) for one in sums)
    return Step(
        why, *sums, _("In a long sum, the last term stands for all the rest.") if is_abridged else None
    )


def weighing(*means: Equation) -> Step:
    if isinstance(means[0].expression, Unknown):
        return Step(_("An expectation weighs each value by the density there, and integrates."), *means)
    return _averaging(_("An expectation weighs each value by its probability, and adds them up."), *means)


def spreading(*variances: Equation) -> Step:
    why = _("Distances from the mean cancel out, so the variance measures spread by their expected square.")
    return _averaging(why, *variances)


def expectation(source: Any, variable: Any = None, given: Any = None) -> Valued:
    """The mean of a variable on a space, or of a formula in x under a distribution."""
    averages, condition, steps = _averages(source, given, variable)
    found = averages.read(variable, "variable", "X")
    mean = averages.mean((found, 0))

    def working() -> tuple[Message, list[Step]]:
        sums = mean.written(named("E", found.label, condition))
        quoted = Equation(sums.name, Number(mean.value), mean.value)
        answer = Conclusion(_("The expectation is:"), quoted, averages.note)
        return _("Expectation"), [*echoes(found), *steps, weighing(sums), answer]

    return Valued(answered(mean.value, averages.floats), _working=working)


def covariance(source: Any, first: Any = None, second: Any = None, given: Any = None) -> Covariance:
    """Of two variables on a space (by default, its own two), two columns, or two formulas in x."""
    if second is None and (isinstance(first, list) or getattr(first, "shape", None)):
        source, first = {"x": source, "y": first}, None
    averages, condition, steps = _averages(source, given, first, second)
    if first is None and second is None and isinstance(averages, Sums) and len(averages.space.columns) == 2:
        first, second = averages.space.columns
    pair = averages.read(first, "first", "X"), averages.read(second, "second", "Y")
    means = [averages.mean((one, 0)) for one in pair]
    centred = [(one, mean.value) for one, mean in zip(pair, means, strict=True)]
    spreads = [averages.mean(part, part) for part in centred]
    cross = averages.mean(*centred)
    lengths = math.prod(sds := [math.sqrt(spread.value) for spread in spreads])
    correlation = max(min(cross.value / lengths, 1.0), -1.0) if lengths else math.nan
    angle = math.degrees(math.acos(correlation))

    def working() -> tuple[Message, list[Step]]:
        def each(operator: str, found: list[Mean]) -> list[Equation]:
            return [
                m.written(named(operator, one.label, condition)) for one, m in zip(pair, found, strict=True)
            ]

        sums = cross.written(named("Cov", f"{pair[0].label}, {pair[1].label}", condition))
        why = _(
            "The covariance is the expected product of the two distances from the means. It is positive "
            "where they tend to lie on the same side."
        )
        shown = [*echoes(*pair), *steps, weighing(*each("E", means)), spreading(*each("Var", spreads))]
        shown.append(_averaging(why, sums))
        answer = Equation(sums.name, Number(cross.value), cross.value)
        remark = _("One of them is constant, so they have no correlation.")
        if lengths:
            cosine = Number(cross.value) / call("√", Number(spreads[0].value) * spreads[1].value)
            why = _(
                "Take the covariance as the inner product of two vectors. Their lengths are then the "
                "standard deviations, and the correlation is the cosine of the angle between them."
            )
            shown.append(Step(why, Equation(symbol("ρ = cos θ"), cosine, correlation)))
            remark = _("The correlation is {value}: an angle of {angle}°.", value=correlation, angle=angle)
        caution = None
        if abs(correlation) < 1e-9:
            caution = _(
                "Uncorrelated means that no straight line relates them, which is less than independent."
            )
            if proof := averages.dependence(*pair):
                shown.append(Step(_("A covariance of 0 does not make them independent."), proof))
                caution = _("They are uncorrelated, and yet dependent.")
        ending = Conclusion(_("The covariance is:"), answer, remark, caution, averages.note)
        return _("Covariance and correlation"), [*shown, ending]

    return Covariance(
        value=answered(cross.value, averages.floats),
        correlation=correlation,
        angle=angle,
        _working=working,
        _picture=later("probability.pictures.angle", [one.label for one in pair], sds, angle),
    )
