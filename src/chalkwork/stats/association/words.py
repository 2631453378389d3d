"""What the workings of all correlations say alike."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from chalkwork.io.columns import Column
from chalkwork.language import Message, _
from chalkwork.stats.association.inference import Correlation
from chalkwork.stats.words import effect_words, p_words, verdict
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, symbol, total
from chalkwork.working.steps import Block, Conclusion, Step

Steps = tuple[Message, list[Step]]
FIRST_ROWS = 12
NAMES = {
    "pearson": _("Pearson's r"),
    "spearman": _("Spearman's ρ"),
    "kendall": _("Kendall's τ-b"),
    "point_biserial": _("Point-biserial r"),
    "biserial": _("Biserial r"),
    "phi": _("Phi"),
    "cramers_v": _("Cramér's V"),
    "partial_pearson": _("Partial r"),
    "partial_spearman": _("Partial ρ"),
    "multiple": _("Multiple R"),
    "canonical": _("The first canonical correlation"),
    "kendall_w": _("Kendall's W"),
}
_KINDS = {
    "number": _("numbers"),
    "binary": _("just two values"),
    "ordinal": _("labels in an order"),
    "nominal": _("labels in no order"),
}
REASONS = {
    "pearson": _("Pearson's r suits two measurements, whose distances mean something."),
    "spearman": _("Spearman's ρ suits ordered labels, since it uses only their order."),
    "point_biserial": _("The point-biserial r suits a measurement in two groups."),
    "phi": _("Phi suits two columns that each have two values."),
    "cramers_v": _("Cramér's V suits labels in no order, since it uses only how often they occur together."),
    "multiple": _(
        "A measurement in several groups calls for multiple R on the groups, which is the correlation ratio "
        "η."
    ),
}


def with_choice(
    working: Callable[[], Steps], columns: Sequence[Column], kinds: Sequence[str], method: str
) -> Steps:
    title, steps = working()
    why = _(
        "“{x}” holds {first}, and “{y}” holds {second}. {reason}",
        x=columns[0].name,
        y=columns[1].name,
        first=_KINDS[kinds[0]],
        second=_KINDS[kinds[1]],
        reason=REASONS[method],
    )
    return title, [steps[0], Conclusion(why), *steps[1:]]


def title(method: str, x: object, y: object) -> Message:
    return _("{name}: {x} and {y}", name=NAMES[method], x=x, y=y)


def sums(terms: dict[str, np.ndarray]) -> list[Block]:
    """An equation for each named sum."""
    is_long = len(next(iter(terms.values()))) > FIRST_ROWS
    shown = (total([*one[:3], one[3:].sum()] if is_long else one) for one in terms.values())
    equations = map(Equation, map(symbol, terms), shown, map(np.sum, terms.values()))
    return [*equations, *[_("In a long sum, the last term stands for all the rest.")] * is_long]


def exact_step(result: Correlation) -> Step:
    p, every = symbol("p"), math.factorial(min(result.n_used, 13))
    is_counted = result.method != "kendall_w" and result.n_used < 13
    return Step(
        _(
            "This p needs no approximation. Were the columns unrelated, every pairing of their ranks would "
            "be as likely, and p is the share of pairings whose coefficient is at least this extreme."
        ),
        Equation(p, Number(round(result.p_value * every)) / every, result.p_value)
        if is_counted
        else p_words(result.p_value),
    )


def conclusion(result: Correlation, claim: Message, *more: Block | None) -> Conclusion:
    name, effect = NAMES[result.method], result.effect
    size = effect_words(name, effect)
    if math.isnan(effect.low):
        size = _("{size} The rows are too few, or their order too perfect, to give an interval.", size=size)
    return Conclusion(size, verdict(claim, result.p_value, effect.confidence), *more)


def strength(value: float) -> Message:
    """By Cohen's conventions."""
    sizes = (0.5, _("strong")), (0.3, _("moderate")), (0.1, _("weak")), (0, _("negligible"))
    return _(
        "The relation seen is {size}, by the usual marks of 0.1, 0.3 and 0.5. It does not show that one "
        "thing causes another.",
        size=next(size for least, size in sizes if abs(value) >= least),
    )
