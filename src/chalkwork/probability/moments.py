"""A random variable's distribution and summaries, and how two of them vary together."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from chalkwork.io.arrays import as_count
from chalkwork.language import Message, _
from chalkwork.probability.averages import Abridged, Sums
from chalkwork.probability.chances import MOST_OUTCOMES, answered
from chalkwork.probability.outcomes import Outcomes, grouped, is_numeric
from chalkwork.probability.sources import as_outcomes, distribution_in, is_continuous
from chalkwork.probability.spaces import Space, echoes, values_of
from chalkwork.probability.tables import adding, as_grid, chance_of, listing, product_rule, sum_rule
from chalkwork.probability.variables import Variable, as_condition, as_variable, spelled
from chalkwork.working.cells import first_few
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued, plain
from chalkwork.working.steps import Conclusion, Step, Table

_SUMMARIES = ("mean", "variance", "sd", "median", "modes")


@dataclass(frozen=True, eq=False, repr=False)
class RandomVariable(Space):
    """A variable in words has modes only. Where a whole interval would do, the median is its middle."""

    modes: list[Any]
    mean: Any = None
    variance: Any = None
    sd: float | None = None
    median: Any = None

    def __repr__(self) -> str:
        return f"RandomVariable({', '.join(f'{name}={getattr(self, name)!r:.200}' for name in _SUMMARIES)})"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: plain(getattr(self, name)) for name in _SUMMARIES}


@dataclass(frozen=True, eq=False)
class Conditionals(Pictured):
    probabilities: dict[Any, dict[Any, Any]]  # by the value given, and then by the variable's


@dataclass(frozen=True, eq=False)
class Covariance(Valued, Pictured):
    correlation: float  # NaN if either is constant
    angle: float  # in degrees


def _restricted(source: Any, given: Any) -> tuple[Outcomes, str | None, list[Step]]:
    space = as_outcomes(source)
    if given is None:
        return space, None, []
    condition = as_condition(space, given)
    step = Step(
        _("Keep only the outcomes of the condition, and divide by its probability so that they add up to 1."),
        condition.echo(),
        adding(chance_of(condition.label), space, condition.values),
    )
    return space.where(condition.values), condition.label, [step]


def _averages(source: Any, given: Any) -> tuple[Any, str | None, list[Step]]:
    if given is None and is_continuous(distribution := distribution_in(source)):
        from chalkwork.probability.integrals import Integrals

        return Integrals(distribution), None, []
    space, condition, steps = _restricted(source, given)
    return Sums(space), condition, steps


def _named(operator: str, label: str, given: str | None) -> Any:
    return symbol(operator + "[#]", label) if given is None else symbol(operator + "[# | #]", label, given)


def _averaging(why: Message, *sums: Equation) -> Step:
    is_abridged = any(isinstance(one, Abridged) for one in sums)
    return Step(
        why, *sums, _("In a long sum, the last term stands for all the rest.") if is_abridged else None
    )


def _weighing(*means: Equation) -> Step:
    return _averaging(_("An expectation weighs each value by its probability, and adds them up."), *means)


def _spreading(*variances: Equation) -> Step:
    return _averaging(_("A variance is the expected square of the distance from the mean."), *variances)


def expectation(source: Any, variable: Any = None, given: Any = None) -> Valued:
    """The mean of a variable on a space, or of a formula in x under a distribution."""
    averages, condition, steps = _averages(source, given)
    found = averages.read(variable, "variable", "X")
    mean = averages.mean(_named("E", found.label, condition), (found, 0))
    answer = Conclusion(_("The expectation is:"), replace(mean, expression=Number(mean.value)), averages.note)
    return Valued(
        answered(mean.value, averages.floats),
        _working=lambda: (_("Expectation"), [*echoes(found), *steps, _weighing(mean), answer]),
    )


def random_variable(space: Any, variable: Any = None, given: Any = None) -> RandomVariable:
    """A variable, formula, function or dict as a map on the space, perhaps ``given`` an event."""
    source, condition, steps = _restricted(space, given)
    found = as_variable(source, variable, "variable", "X")
    column = {found.label: values_of(found)}
    law = replace(source, floats=source.floats or found.values.dtype.kind == "f").merged(column)
    top = law.weights.max()
    modes = law.keys(law.weights >= (top if law.is_exact else top * (1 - 1e-12)))
    summaries: dict[str, Any] = {}
    moments: list[Equation] = []
    if is_numeric(law.only):
        sums, values = Sums(law), Variable(found.label, law.only)
        moments.append(mean := sums.mean(_named("E", found.label, condition), (values, 0)))
        moments.append(
            spread := sums.mean(_named("Var", found.label, condition), *[(values, mean.value)] * 2)
        )
        summaries = {"mean": mean.value, "variance": spread.value, "sd": math.sqrt(spread.value)}
        summaries["median"] = _median(law)

    def working() -> tuple[Message, list[Step]]:
        shown = [*echoes(found), *steps, sum_rule(source, column, condition)]
        if moments:
            middle = _(
                "The median, {median}, has at least half of the probability on each side, counting its own. "
                "If several numbers do, it is the middle one.",
                median=Number(summaries["median"]),
            )
            shown += [_weighing(moments[0]), _spreading(moments[1]), Step(middle)]
        name = found.label if condition is None else f"{found.label} | {condition}"
        headings = [_("mean"), _("variance"), _("sd"), _("median")]
        return _("Random variable"), [
            *shown,
            Conclusion(
                _("The distribution of {names}:", names=name),
                *listing(law),
                Table(headings, [[*summaries.values()]]) if moments else None,
                _("The likeliest values (modes): {modes}.", modes=first_few([*map(spelled, modes)])),
            ),
        ]

    answers = {name: law.answer(value) for name, value in summaries.items()}
    return RandomVariable(
        law,
        modes,
        **answers,
        _working=working,
        _picture=later("probability.pictures.chances", law, None, None),
    )


def _median(law: Outcomes) -> Any:
    twice, slack = 2 * np.cumsum(law.weights), 0 if law.is_exact else 1e-12 * law.total
    low, high = law.only[
        [(twice >= law.total - slack).argmax(), (twice > law.total + slack).argmax()]
    ].tolist()
    return low if low == high else (low + high) / 2 if isinstance(low, float) else Fraction(low + high, 2)


def conditional(space: Any, variable: Any, given: Any) -> RandomVariable | Conditionals:
    """The distribution of a variable given an event, or given each value of another variable."""
    space = as_outcomes(space)
    if (condition := as_condition(space, given, event=False)).is_event:
        return random_variable(space, variable, given)
    found = as_variable(space, variable, "variable", "X")
    first, second = condition.label, found.label + "′" * (found.label == condition.label)
    pair = space.merged({first: condition.values, second: values_of(found)})
    rows = grouped([pair.columns[first]])[0]
    values = pair.merged({second: pair.columns[second]}).keys()
    as_count(len(values) * (int(rows[-1]) + 1), "variable × given", most=MOST_OUTCOMES)
    probabilities, never = {}, dict.fromkeys(values, 0)
    for places in np.split(np.arange(len(pair)), np.flatnonzero(np.diff(rows)) + 1):
        if (row := pair.where(places)).total:
            probabilities[row.keys([0])[0][0]] = never | {key[1]: p for key, p in row.probabilities().items()}

    def working() -> tuple[Message, list[Step]]:
        grid = as_grid(pair)
        return _("Conditional distribution"), [
            *echoes(found, condition),
            Step(_("The distribution of {names}:", names=[first, second]), *listing(pair)),
            product_rule(pair),
            Conclusion(
                _("In each row, the distribution of {second} given {first}:", first=first, second=second),
                grid.given_side() if grid else _("The table is too large to show."),
            ),
        ]

    return Conditionals(
        probabilities, _working=working, _picture=later("probability.pictures.chances", pair, None, None)
    )


def covariance(source: Any, first: Any = None, second: Any = None, given: Any = None) -> Covariance:
    """Of two variables on a space (by default, its own two), or two formulas in x under a distribution."""
    averages, _condition, steps = _averages(source, given)
    if first is None and second is None and isinstance(averages, Sums) and len(averages.space.columns) == 2:
        first, second = averages.space.columns
    pair = averages.read(first, "first", "X"), averages.read(second, "second", "Y")
    means = [averages.mean(symbol("E[#]", one.label), (one, 0)) for one in pair]
    centred = [(one, mean.value) for one, mean in zip(pair, means, strict=True)]
    spreads = [averages.mean(symbol("Var[#]", part[0].label), part, part) for part in centred]
    cross = averages.mean(symbol("Cov[#, #]", pair[0].label, pair[1].label), *centred)
    lengths = math.prod(sds := [math.sqrt(spread.value) for spread in spreads])
    correlation = max(min(cross.value / lengths, 1.0), -1.0) if lengths else math.nan
    angle = math.degrees(math.acos(correlation))

    def working() -> tuple[Message, list[Step]]:
        shown = [*echoes(*pair), *steps, _weighing(*means), _spreading(*spreads)]
        shown.append(_averaging(_("The covariance is the expected product of the two distances."), cross))
        answer = [replace(cross, expression=Number(cross.value))]
        remark = _("One of them is constant, so they have no correlation.")
        if lengths:
            cosine = Number(cross.value) / call("√", Number(spreads[0].value) * spreads[1].value)
            why = _(
                "Take the covariance as the inner product of two vectors. Their lengths are then the "
                "standard "
                "deviations, and the correlation is the cosine of the angle between them."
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
        ending = Conclusion(_("The covariance is:"), *answer, remark, caution, averages.note)
        return _("Covariance and correlation"), [*shown, ending]

    return Covariance(
        value=answered(cross.value, averages.floats),
        correlation=correlation,
        angle=angle,
        _working=working,
        _picture=later("probability.pictures.angle", [one.label for one in pair], sds, angle),
    )
