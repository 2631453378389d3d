"""Whether events or variables are independent: in pairs, all together, or given something else."""

import math
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from chalkwork.io.arrays import as_count
from chalkwork.language import Message, _
from chalkwork.probability.outcomes import Outcomes, grouped, summed
from chalkwork.probability.sources import as_outcomes
from chalkwork.probability.spaces import echoes, values_of
from chalkwork.probability.tables import all_of, chance_of, stated
from chalkwork.probability.variables import Variable, as_condition, as_variable
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.result import Valued
from chalkwork.working.steps import Conclusion, Step

_LETTERS = "ABCDEFHIJK"
_MOST_SHOWN = 7


@dataclass(frozen=True, eq=False)
class Independence(Valued):
    """``value`` is whether they are mutually independent."""

    pairwise: bool
    disjoint: bool | None  # whether no two can happen together; None for variables

    def __bool__(self) -> bool:
        return self.value


class Trial(NamedTuple):
    """Some events' own probabilities, beside that of all of them at once."""

    events: list[str]
    given: str | None
    each: list[Any]
    together: Any

    @property
    def holds(self) -> bool:
        product = math.prod(self.each)
        return product == self.together or (type(product) is float and math.isclose(product, self.together))


def independent(space: Any, *events: Any, given: Any = None) -> Independence:
    """Each of ``events``, and ``given``, is an event or a variable. With none, the space's variables."""
    space = as_outcomes(space, *events, given if events else None)
    events = events or tuple(name for name in space.columns if not isinstance(given, str) or name != given)
    as_count(len(events), str(_("The number of events or variables")), 2, len(_LETTERS))
    found = [
        as_variable(space, event, "events", letter) for event, letter in zip(events, _LETTERS, strict=False)
    ]
    condition = None if given is None else as_condition(space, given, event=False)
    are_events = all(one.is_event for one in found)
    # For variables the whole set speaks for its subsets. For events it does not.
    sizes = range(2, len(found) + 1) if are_events else sorted({2, len(found)})
    trials = [trial(space, list(some), condition) for size in sizes for some in combinations(found, size)]
    mutual, pairwise = (all(one.holds for one in trials if len(one.events) <= n) for n in (len(found), 2))
    disjoint = None
    if are_events:
        possible = (space.weights > 0) & (condition.values if condition and condition.is_event else True)
        disjoint = bool(np.sum([one.values[possible] for one in found], axis=0).max() < 2)
    result = Independence(
        mutual, pairwise, disjoint, _working=lambda: _working(space, found, condition, trials, result)
    )
    return result


def trial(space: Outcomes, variables: list[Variable], given: Variable | None = None) -> Trial:
    """The product rule where it fails by most, so that if it holds there it holds everywhere."""
    if space.floats and not space.counted:  # Products of floats agree only to their rounding.
        space = replace(space, weights=space.shares)
    within, condition = np.ones(len(space), dtype=bool), None
    if given and given.is_event:
        within, condition = given.values, given.label
    strata = given.values if given and not given.is_event else within
    row = 0
    if not all(one.is_event for one in [*variables, *filter(None, [given])]):
        row = _worst_row(space, variables, strata, within)
    if given and not given.is_event:
        within, condition = strata == strata[row], stated({given.label: strata}, row)
    as_events = all(one.is_event for one in variables)
    masks = [(one.values if as_events else one.values == one.values[row]) & within for one in variables]
    labels = [one.label if as_events else stated({one.label: values_of(one)}, row) for one in variables]
    *each, together = (space.chance(mask) / space.chance(within) for mask in [*masks, np.all(masks, axis=0)])
    return Trial(labels, condition, each, together)


def _worst_row(space: Outcomes, variables: list[Variable], strata: np.ndarray, within: np.ndarray) -> int:
    """Cells that occur are enough: if their products all hold they add up to 1, and no other is left."""
    rows = np.flatnonzero(within & (space.weights > 0))
    columns = [strata[rows].astype(int) if strata.dtype == bool else strata[rows]]
    columns += [values_of(one)[rows] for one in variables]
    cells, members = grouped(columns)
    layers = grouped(columns[:1])[0]

    def weight(groups: np.ndarray, counts: Any = 1) -> np.ndarray:
        found = summed(groups, space.weights[rows] * counts)[groups[members]]
        return found.astype(object) if space.is_exact else found

    whole = weight(layers)
    if all(one.is_event for one in variables):  # The cell that matters is where all of them happen.
        cell, each = weight(layers, np.prod(columns[1:], axis=0)), [weight(layers, c) for c in columns[1:]]
    else:
        cell, each = weight(cells), [weight(grouped([layers, column])[0]) for column in columns[1:]]
    if space.is_exact:
        gaps = abs(cell * whole ** (len(each) - 1) - reduce(mul, each))
    else:
        product = reduce(mul, (part / whole for part in each))
        gaps = abs(cell / whole - product) * ~np.isclose(cell / whole, product, rtol=1e-9, atol=1e-300)
        gaps = gaps if gaps.any() else cell
    return int(rows[members[gaps.argmax()]])


def comparing(trial: Trial) -> Step:
    names = [chance_of(event, trial.given) for event in trial.events]
    product = symbol("·".join(name.template for name in names), *(n for name in names for n in name.names))
    return Step(
        _("These agree:") if trial.holds else _("These differ:"),
        Equation(chance_of(all_of(*trial.events), trial.given), Number(trial.together), trial.together),
        Equation(product, reduce(mul, map(Number, trial.each)), math.prod(trial.each)),
    )


def _working(
    space: Outcomes, found: list[Variable], given: Variable | None, trials: list[Trial], result: Independence
) -> tuple[Message, list[Step]]:
    shown = trials if len(trials) <= _MOST_SHOWN else sorted(trials, key=lambda one: one.holds)[:_MOST_SHOWN]
    names = [_("“{name}”", name=one.label) for one in found]
    if result.value:
        verdict = _("{names} are independent: knowing some of them says nothing of the others.", names=names)
    elif result.pairwise:
        verdict = _("{names} are independent in pairs, but not all together.", names=names)
    else:
        verdict = _("{names} are not independent.", names=names)
    if given:
        verdict = _("Given “{given}”: {verdict}", given=given.label, verdict=verdict)
    remarks = []
    if result.disjoint and not result.value:
        remarks.append(
            _("They are disjoint, which is a kind of dependence: if one happens, the others are ruled out.")
        )
    elif result.disjoint is False and result.value:
        remarks.append(_("They are not disjoint: independent events can happen together."))
    if space.counted:
        remarks.append(
            _(
                "This is about the rows counted. A sample is seldom exactly independent even if its "
                "population is: a chi-squared test judges that."
            )
        )
    everywhere = result.disjoint is None or (given and not given.is_event)
    return _("Independence"), [
        *echoes(*found, given),
        Step(
            _(
                "Independence means that probabilities multiply, for every pair and every larger group. So "
                "compare the probability of all at once with the product."
            ),
            _("That must hold for all values. Those shown are where it fails most, if it ever does.")
            if everywhere
            else None,
            *map(comparing, shown),
            _("Of {count} groups compared, the rest are not shown.", count=len(trials))
            if len(shown) < len(trials)
            else None,
        ),
        Conclusion(verdict, *remarks),
    ]
