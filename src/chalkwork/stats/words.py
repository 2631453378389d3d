"""Sentences that every statistic needs."""

import math

from chalkwork.language import Message, _, ngettext
from chalkwork.stats.results import Effect
from chalkwork.working.cells import percent
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, resolving, symbol
from chalkwork.working.steps import Conclusion


def rows_step(used: int, dropped: int) -> Conclusion:
    """A conclusion, so that it is in the summary too."""
    if not dropped:
        return Conclusion(ngettext("Used {count} row.", "Used {count} rows.", count=used))
    return Conclusion(
        ngettext(
            "Used {count} row, and dropped {dropped} with a missing value.",
            "Used {count} rows, and dropped {dropped} with a missing value.",
            count=used,
            dropped=dropped,
        )
    )


def p_words(p_value: float) -> Message:
    """A double cannot hold a very small p, and 0 would claim too much."""
    return _("p < {bound}", bound=Number(1e-300)) if p_value < 1e-300 else _("p = {p}", p=Number(p_value))


def verdict(claim: Message, p_value: float, confidence: float = 0.95) -> Message:
    """``claim`` is what the data would show if the null hypothesis were false, such as "the means differ"."""
    slots = {"claim": claim, "p": p_words(p_value), "level": percent(1 - confidence)}
    if p_value < 1 - confidence:
        return _("At the {level} level, the data show that {claim} ({p}).", **slots)
    return _(
        "At the {level} level, the data do not show that {claim} ({p}), nor do they rule it out.", **slots
    )


def cell(value: float, spread: float = 0.0) -> Number | str:
    return "" if math.isnan(value) else resolving(value, spread)


def interval_lines(value: float, low: float, high: float, critical: float, error: float) -> list[Equation]:
    middle, reach = resolving(value, error), Number(critical) * error
    ends = (_("lower end"), middle - reach, low), (_("upper end"), middle + reach, high)
    return [Equation(symbol("#", name), sum_, resolving(end, error)) for name, sum_, end in ends]


def effect_words(name: Message, effect: Effect) -> Message:
    if math.isnan(effect.low):
        return _("{name} is {value}.", name=name, value=Number(effect.value))
    ends = {
        end: resolving(getattr(effect, end), effect.high - effect.low) for end in ("value", "low", "high")
    }
    slots = {"name": name, "confidence": percent(effect.confidence), **ends}
    return _("{name} is {value}, with a {confidence} interval from {low} to {high}.", **slots)
