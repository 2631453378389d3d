"""The working of self-information and of entropy."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkwork import distributions as d
from chalkwork.information.common_steps import (
    entropy_equation,
    exactly,
    how_read,
    if_abridged,
    label,
    opening,
    shown,
)
from chalkwork.information.neighbour_steps import estimate_step
from chalkwork.information.neighbours import Estimate
from chalkwork.information.notation import LN2, Unit, ln
from chalkwork.information.reading import Outcomes
from chalkwork.information.sums import log2, weighted
from chalkwork.information.symbols import UNITS
from chalkwork.language import Message, _
from chalkwork.working.cells import part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import PI, Number, from_log, symbol
from chalkwork.working.steps import Conclusion, Step, Table

Titled = tuple[Message, list[Step]]


def surprise(side: Any, outcome: Any, bits: float, unit: Unit, value: float) -> Titled:
    share = exactly(2**-bits, side) if bits < 1000 or bits == math.inf else from_log(-bits * LN2)
    steps = [] if side is None else [opening(how_read(side, "p"))]
    if side is not None:
        steps.append(Step(_("The outcome “{name}” has probability {p}.", name=outcome, p=share)))
    return _("Self-information"), [
        *steps,
        Step(
            _(
                "A rarer outcome tells more, and what independent outcomes tell should add up while their "
                "probabilities multiply. Only a logarithm does both."
            ),
            Equation(symbol("I"), -unit.log(share), value, unit.rule("−log p")),
        ),
        Conclusion(
            _("An outcome of probability {p} carries {value} {unit}.", p=share, value=value, unit=unit.name)
        ),
    ]


def _averaging(side: Outcomes, unit: Unit, value: float) -> list[Step]:
    shares, places = side.shares, shown(side.shares)
    surprises = unit.from_bits(-log2(shares[places]))
    rows = [
        [label(side.names, place), exactly(shares[place], side), *amounts]
        for place, *amounts in zip(
            places.tolist(), surprises, weighted(shares[places], surprises), strict=True
        )
    ]
    return [
        Step(
            _("An outcome's self-information is minus the logarithm of its probability."),
            Table([_("outcome"), symbol("p"), unit.rule("−log p"), unit.rule("−p log p")], rows),
            part_shown(len(rows), len(shares)),
        ),
        Step(
            _("Entropy is the mean self-information. An outcome that never happens adds nothing."),
            equation := entropy_equation("H", side, unit, value, "−∑ p log p"),
            if_abridged(equation),
        ),
    ]


def _perplexity(unit: Unit, value: float) -> Step:
    return Step(
        _("Undoing the logarithm gives the perplexity: how many equally likely outcomes are as uncertain."),
        Equation(symbol("#", _("perplexity")), Number(unit.base) ** value, unit.base**value),
    )


def of_outcomes(side: Outcomes, unit: Unit, value: float) -> Titled:
    count = len(side.shares)
    most = unit.from_bits(math.log2(count))
    return _("Entropy"), [
        opening(how_read(side, "p"), missing=side.missing),
        *_averaging(side, unit, value),
        Step(
            _("Entropy is greatest when all the outcomes are equally likely."),
            Equation(symbol("H_{max}"), unit.log(count), most),
        ),
        _perplexity(unit, value),
        Conclusion(
            _("The entropy is {value} {unit}, of a possible {most}.", value=value, unit=unit.name, most=most)
        ),
    ]


def _differential(unit: Unit, value: float) -> Step:
    return Conclusion(
        _(
            "The differential entropy is {value} {unit}. It may be negative, and it depends on the units: "
            "doubling every value adds 1 bit.",
            value=value,
            unit=unit.name,
        )
    )


def of_measurements(side: Outcomes, estimate: Estimate, unit: Unit, value: float) -> Titled:
    read = opening(how_read(side, "p"), missing=side.missing)
    return _("Entropy"), [read, estimate_step(estimate, "h", unit, value), _differential(unit, value)]


def of_distribution(p: Any, unit: Unit, value: float) -> Titled:
    is_discrete = isinstance(p, d.Discrete | d.Multinomial | d.DirichletMultinomial)
    written: Any = Number(p.entropy)
    if isinstance(p, d.Normal):
        written = (ln(Number(2) * PI * Number(p.sd) ** 2) + 1) / 2
    elif isinstance(p, d.Exponential):
        written = Number(1) - ln(Number(p.rate))
    elif isinstance(p, d.Uniform):
        written = ln(Number(p.high) - p.low)
    rule = unit.rule("−∑ p log p" if is_discrete else "−E[log p(X)]")
    steps = [
        Step(
            _(
                "Entropy is the mean of minus the logarithm of the probability, or density. The family "
                "gives it in nats, and dividing by the logarithm of the base changes the unit."
            ),
            Equation(symbol("H" if is_discrete else "h"), unit.from_nats(written), value, rule, blur=1e-12),
        )
    ]
    if isinstance(p, d.Discrete) and p.support[1] < 30:
        steps = _averaging(Outcomes("p", "probabilities", p.prob(np.arange(p.support[1] + 1))), unit, value)
    plain = Conclusion(_("The entropy is {value} {unit}.", value=value, unit=unit.name))
    answer = plain if is_discrete else _differential(unit, value)
    return _("Entropy"), [opening(how_read(p, "p")), *steps, answer]


def of_text(
    side: Outcomes, orders: Sequence[tuple[float, float, float]], unit: Unit, values: Sequence[float]
) -> Titled:
    context, value = len(orders) - 1, values[-1]
    sizes = {"n": side.total, "symbols": UNITS[side.read], "count": len(side.shares)}
    read = opening(_("The text has {n} {symbols}, {count} of them distinct.", **sizes))
    steps = [read, *_averaging(side, unit, values[0])]
    answer: list[Any] = []
    if context:
        why = _(
            "Earlier symbols predict the next. In the runs of c + 1 symbols, the entropy of the whole less "
            "that of the first c is what the last one adds."
        )
        gaps = [Number(unit.from_bits(whole)) - unit.from_bits(before) for whole, before, _once in orders]
        gains = [Equation(symbol("F_{#}", c), gaps[c], values[c], blur=1e-12) for c in range(1, len(gaps))]
        steps.append(Step(why, *gains))
        rows = [[length, values[length], f"{order[2]:.1%}"] for length, order in enumerate(orders)]
        answer.append(Table([_("context"), _("entropy"), _("runs seen only once")], rows))
    if context and orders[-1][2] > 0.05:
        answer.append(_("Many runs occur only once, so new text would be less predictable than this."))
    sentence = _(
        "With a context of {context}, the {symbols} carry {value} {unit} each.",
        context=context,
        symbols=UNITS[side.read],
        value=value,
        unit=unit.name,
    )
    return _("Entropy of a text"), [*steps, _perplexity(unit, value), Conclusion(sentence, *answer)]
