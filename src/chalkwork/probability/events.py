"""The probability of an event, in a space or in repeated trials."""

from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.language import Message, _
from chalkwork.probability.causes import Chance
from chalkwork.probability.chances import answered, as_chances
from chalkwork.probability.outcomes import Outcomes
from chalkwork.probability.sources import as_outcomes
from chalkwork.probability.spaces import echoes
from chalkwork.probability.tables import MOST_TERMS, adding, all_of, chance_of
from chalkwork.probability.variables import Variable, as_condition, as_event, braces, spelled
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, symbol, total
from chalkwork.working.later import later
from chalkwork.working.steps import Conclusion, Step

_MOST_TRIALS = 10**9


def probability(space: Any, event: Any, given: Any = None) -> Chance:
    """An event is a set of outcomes, a true-or-false function, a typed condition, or a dict by variable."""
    space = as_outcomes(space, event, given)
    wanted = as_event(space, event, "event", "A")
    condition = None if given is None else as_condition(space, given)
    within = np.ones(len(space), dtype=bool) if condition is None else condition.values
    value = space.chance(wanted.values & within) / space.chance(within)
    return Chance(
        value=space.answer(value),
        _working=lambda: _working(space, wanted, condition, value),
        _picture=later("probability.pictures.chances", space, wanted.values & within, within),
    )


def _gathering(space: Outcomes, label: str, mask: np.ndarray) -> Step:
    places = np.flatnonzero(mask)
    names = list(space.columns)
    if space.counted:
        slots = {"event": label, "count": int(space.weights[places].sum()), "rows": space.total}
        why = _("“{event}” holds in {count} of the {rows} rows, and every row counts alike.", **slots)
        return Step(why, adding(chance_of(label), space, mask))
    return Step(
        _(
            "“{event}” holds for {count} of the {size} values of {names}: {outcomes}.",
            event=label,
            count=len(places),
            size=len(space),
            names=spelled(tuple(names)) if len(names) > 1 else names[0],
            outcomes=braces(space.keys(places[:9])),
        ),
        _("No two of them can happen together, so their probabilities add.") if len(places) > 1 else None,
        adding(chance_of(label), space, mask),
    )


def _working(
    space: Outcomes, event: Variable, given: Variable | None, value: Any
) -> tuple[Message, list[Step]]:
    name = chance_of(event.label, given and given.label)
    answer = Conclusion(_("The probability is:"), Equation(name, Number(value), value), space.note)
    if given is None:
        gathered = _gathering(space, event.label, event.values)
        return _("Probability of an event"), [*echoes(event), gathered, answer]
    both, meet = event.values & given.values, all_of(event.label, given.label)
    top, bottom = (
        space.weights[mask].sum() if space.is_classical else space.chance(mask)
        for mask in (both, given.values)
    )
    return _("Conditional probability"), [
        *echoes(event, given),
        _gathering(space, given.label, given.values),
        _gathering(space, meet, both),
        Step(
            _("The condition rules out every other outcome, so take the event's share of what is left."),
            Equation(name, Number(top) / bottom, value, chance_of(meet) / chance_of(given.label)),
            _("Without the condition, the probability would be {p}.", p=Number(space.shown(event.values))),
        ),
        answer,
    ]


def repeated_trials(
    p: Any, n: int, exactly: int | None = None, *, at_least: int | None = None, at_most: int | None = None
) -> Chance:
    """The probability of a number of successes, in ``n`` independent trials that each succeed with ``p``."""
    from chalkwork.distributions import Binomial

    n = as_count(n, "n", most=_MOST_TRIALS)
    chances, floats = as_chances([p], "p")
    if (exactly is None) == (at_least is None and at_most is None):
        raise InputError(_("Say how many successes: exactly so many, or else at least or at most so many."))
    if exactly is not None:
        low = high = as_count(exactly, "exactly", 0)
    else:
        low = 0 if at_least is None else as_count(at_least, "at_least", 0)
        high = max(n, low) if at_most is None else as_count(at_most, "at_most", low)
    asked = Binomial(n, chances.item()).probability(low, high)
    return Chance(
        value=answered(asked.value, floats),
        _working=lambda: _trials_working(chances.item(), n, low, high, asked.value),
        _picture=asked.plot,
    )


def _trials_working(p: Any, n: int, low: int, high: int, value: Any) -> tuple[Message, list[Step]]:
    wanted = range(low, min(high, n) + 1)
    if low == high or high >= n:
        name = symbol("P(k = #)" if low == high else "P(k ≥ #)", low)
    else:
        name = symbol("P(# ≤ k ≤ #)", low, high) if low else symbol("P(k ≤ #)", high)
    # One minus the rest would cancel away a small answer.
    by_the_rest = 0 < n + 1 - len(wanted) < min(len(wanted), MOST_TERMS + 1) and value > 1e-9
    counts = [*range(low), *range(high + 1, n + 1)] if by_the_rest else wanted
    nearest = min(max(round(n * p), low), high, n)
    shown = counts if len(counts) <= MOST_TERMS else [nearest]
    terms = [_binomial_term(p, n, k) for k in shown]
    steps = [
        Step(
            _(
                "The trials are independent, so one order of k successes and {n} − k failures has the "
                "product of their probabilities. Multiply that by the number of such orders.",
                n=n,
            ),
            *terms,
        )
    ]
    if by_the_rest:
        rest = Equation(name, Number(1) - total(term.value for term in terms), value, blur=1e-12)
        steps.append(Step(_("Fewer counts lie outside the event than in it, so take those from 1."), rest))
    elif len(counts) > len(shown):
        steps.append(Step(_("Add such a term for each of the {count} counts wanted.", count=len(counts))))
    elif len(counts) > 1:
        adds = Equation(name, total(term.value for term in terms), value)
        steps.append(Step(_("Different counts cannot happen together, so add them."), adds))
    answer = _("With k the number of successes in {n} trials, each of probability {p}:", n=n, p=Number(p))
    return _("Repeated trials"), [*steps, Conclusion(answer, Equation(name, Number(value), value))]


def _binomial_term(p: Any, n: int, k: int) -> Equation:
    from chalkwork.distributions import Binomial

    return Equation(
        symbol("P(k = #)", k),
        call("C", n, k) * Number(p) ** k * Number(1 - p) ** (n - k),
        Binomial(n, p).probability(k, k).value,
        tolerance=1e-6 + 1e-14 * n,  # The logarithm of a large factorial has few decimals.
    )
