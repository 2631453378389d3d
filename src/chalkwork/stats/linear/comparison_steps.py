"""The working of comparisons between pairs of levels."""

import math
from decimal import Decimal

import numpy as np

from chalkwork.language import Message, _
from chalkwork.stats.linear import studentized
from chalkwork.stats.linear.comparisons import Pairs
from chalkwork.stats.tails import Null, Tail
from chalkwork.stats.words import interval_lines, rows_step
from chalkwork.working.cells import MOST_ROWS, first_few, part_shown, percent
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, call, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_MOST_PAIRS = 45
_NAMES = {
    "tukey": _("Tukey's comparisons"),
    "lsd": _("Fisher's least significant difference"),
    "bonferroni": _("Bonferroni's comparisons"),
    "holm": _("Holm's comparisons"),
}


class _RangeTail(Tail):
    def evaluate(self, digits: int | None) -> Decimal:
        q = np.array([float(self.edge.evaluate(digits))])
        return Decimal(studentized.log_survival(q, *self.null.df)[0]).exp()


def working(pairs: Pairs) -> tuple[Message, list[Step]]:
    layout, factor, sd = pairs.layout, pairs.layout.factors[pairs.place], math.sqrt(pairs.variance)
    levels = zip(factor.levels or (), pairs.means, strict=True)
    means = [[level, resolving(layout.origin + mean, sd)] for level, mean in levels]
    one_way, error = len(pairs.terms) == 1, layout.error(layout.fit(pairs.terms))
    terms = [*map(layout.name, pairs.terms)]
    names = {"method": _NAMES[pairs.method], "response": layout.response, "factor": factor.name}
    return _("{method}: {response} by {factor}", **names), [
        rows_step(layout.n_used, layout.n_dropped),
        Step(
            _("These are the means to compare, two at a time:")
            if one_way
            else _(
                "Each level has a mean in the fitted model, with the levels of the other factors weighted "
                "alike:"
            ),
            Table([factor.name, _("mean")], means[:MOST_ROWS]),
            part_shown(MOST_ROWS, len(means)),
        ),
        Conclusion(
            _("The noise is what the model with {terms} leaves unexplained.", terms=first_few(terms)),
            Equation(symbol("s^{2}"), Number(error) / pairs.df, pairs.variance, symbol("RSS / df")),
            _("Name any blocks or other factors too, or their effects count as noise.") if one_way else None,
            *pairs.notes,
        ),
        *_one_pair(pairs),
        _conclusion(pairs),
    ]


def _one_pair(pairs: Pairs) -> list[Step]:
    columns, levels = pairs.columns, pairs.layout.factors[pairs.place].levels or []
    at = int(abs(columns["difference"] / columns["standard_error"]).argmax())
    difference, error, p_value = (columns[name][at] for name in ("difference", "standard_error", "p_value"))
    t, count = abs(difference) / error, len(columns["level"])
    share: Expression = Number(error**2 / pairs.variance)
    if len(pairs.terms) == 1:
        a, b = (pairs.layout.counts[levels.index(columns[name][at])] for name in ("level", "against"))
        share = Number(1) / a + Number(1) / b
    null = Null("T", (pairs.df,))
    alone = null.equation(t, 2 * null.p_value(t), "two-sided")
    if pairs.method == "tukey":
        q = math.sqrt(2) * t
        test = Step(
            _(
                "Some pair among {count} means will lie far apart by chance. So judge each pair against Q, "
                "the range of that many means when none truly differ.",
                count=len(levels),
            ),
            Equation(symbol("q"), call("√", 2) * t, q),
            Equation(symbol("p"), _RangeTail(Null("Q", (len(levels), pairs.df)), Number(q), True), p_value),
        )
    elif pairs.method == "lsd":
        test = Step(
            _("Each pair gets a t test of its own, with no allowance for the number of pairs."), alone
        )
    else:
        test = Step(
            _(
                "Each of the {count} pairs is a chance of a false alarm, so multiply p by that, up to 1.",
                count=count,
            ),
            alone,
            Equation(symbol("p′"), count * Number(alone.value), p_value) if p_value < 1 else None,
            _(
                "Holm multiplies the next smallest p by one less, and so on, and never lets the results "
                "fall. The intervals are Bonferroni's."
            )
            if pairs.method == "holm"
            else None,
        )
    return [
        Step(
            _(
                "Take the clearest pair, {pair}, and count its difference in standard errors.",
                pair=pairs.names[at],
            ),
            Equation(symbol("SE"), call("√", pairs.variance * share), error),
            Equation(symbol("t"), Number(abs(difference)) / error, t),
        ),
        test,
        Step(
            _(
                "This test would just reject a difference of {reach} standard errors, so the interval "
                "reaches that far each way.",
                reach=pairs.critical,
            ),
            *interval_lines(difference, columns["low"][at], columns["high"][at], pairs.critical, error),
        ),
    ]


def _conclusion(pairs: Pairs) -> Conclusion:
    columns, names = pairs.columns, pairs.names
    differ = columns["p_value"] < 1 - pairs.confidence
    rows = [
        [names[at], *(columns[name][at] for name in ("difference", "low", "high", "p_value"))]
        for at in clearest(pairs, _MOST_PAIRS)
    ]
    slots = {"confidence": percent(pairs.confidence), "level": percent(1 - pairs.confidence)}
    return Conclusion(
        _("Each interval has {confidence} confidence on its own, but not all of them together:", **slots)
        if pairs.method == "lsd"
        else _("All these intervals hold together with {confidence} confidence:", **slots),
        Table([_("pair"), _("difference"), _("low"), _("high"), "p"], rows),
        part_shown(len(rows), len(names)),
        _(
            "At the {level} level, these pairs differ: {pairs}.",
            pairs=first_few([names[at] for at in np.flatnonzero(differ)]),
            **slots,
        )
        if differ.any()
        else _("At the {level} level, no pair is shown to differ.", **slots),
    )


def clearest(pairs: Pairs, most: int) -> np.ndarray:
    return np.sort(pairs.columns["p_value"].argsort(kind="stable")[:most])
