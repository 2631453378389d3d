"""A random variable's distribution, alone or given another, and its summaries."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from chalkwork.io.arrays import as_count
from chalkwork.language import Message, _
from chalkwork.probability.averages import Sums
from chalkwork.probability.chances import MOST_OUTCOMES
from chalkwork.probability.moments import named, restricted, spreading, weighing
from chalkwork.probability.outcomes import Outcomes, grouped, is_numeric
from chalkwork.probability.sources import as_outcomes
from chalkwork.probability.spaces import Space, echoes, values_of
from chalkwork.probability.tables import as_grid, listing, product_rule, sum_rule
from chalkwork.probability.variables import Variable, as_condition, as_variable, spelled
from chalkwork.working.cells import MOST_ROWS, first_few
from chalkwork.working.expressions import Number
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain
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


def random_variable(space: Any, variable: Any = None, given: Any = None) -> RandomVariable:
    """A variable, formula, function or dict as a map on the space, perhaps ``given`` an event."""
    source, condition, steps = restricted(space, given, variable)
    found = as_variable(source, variable, "variable", "X")
    column = {found.label: values_of(found)}
    law = source.merged(column)
    top = law.weights.max()
    modes = law.keys(law.weights >= (top if law.is_exact else top * (1 - 1e-12)))
    summaries: dict[str, Any] = {}
    if is_numeric(law.only):
        sums, values = Sums(law), Variable(found.label, law.only)
        mean = sums.mean((values, 0))
        spread = sums.mean(*[(values, mean.value)] * 2)
        summaries = {"mean": mean.value, "variance": spread.value, "sd": math.sqrt(spread.value)}
        summaries["median"] = _median(law)

    def working() -> tuple[Message, list[Step]]:
        shown = [*echoes(found), *steps, sum_rule(source, column, law, condition)]
        if summaries:
            middle = _(
                "The median, {median}, has at least half of the probability on each side, counting its own. "
                "If several numbers do, it is the middle one.",
                median=Number(summaries["median"]),
            )
            shown.append(weighing(mean.written(named("E", found.label, condition))))
            shown += [spreading(spread.written(named("Var", found.label, condition))), Step(middle)]
        lead = _("The distribution of {names}:", names=found.label)
        if condition is not None:
            lead = _("The distribution of {name}, given “{given}”:", name=found.label, given=condition)
        headings = [_("mean"), _("variance"), _("sd"), _("median")]
        return _("Random variable"), [
            *shown,
            Conclusion(
                lead,
                *([law.note] if law.counted and summaries and len(law) > MOST_ROWS else listing(law)),
                Table(headings, [[*summaries.values()]]) if summaries else None,
                _(
                    "The likeliest values (modes): {modes}.",
                    modes=first_few([*map(spelled, modes[:12]), *modes[12:]]),
                )
                if len(modes) < len(law) or len(law) == 1
                else _("Every value is equally likely, so each is a mode."),
            ),
        ]

    answers = {name: law.answer(value) for name, value in summaries.items()}
    picture = later("probability.pictures.chances", law, None, None)
    return RandomVariable(law, modes, **answers, _working=working, _picture=picture)


def _median(law: Outcomes) -> Any:
    twice, slack = 2 * np.cumsum(law.weights), 0 if law.is_exact else 1e-12 * law.total
    low, high = law.only[
        [(twice >= law.total - slack).argmax(), (twice > law.total + slack).argmax()]
    ].tolist()
    return low if low == high else (low + high) / 2 if isinstance(low, float) else Fraction(low + high, 2)


def conditional(space: Any, variable: Any, given: Any) -> RandomVariable | Conditionals:
    """The distribution of a variable given an event, or given each value of another variable."""
    space = as_outcomes(space, variable, given)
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
