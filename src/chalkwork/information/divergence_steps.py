"""The working of KL, cross-entropy and JS."""

import math
from typing import Any

import numpy as np

from chalkwork.information.common_steps import (
    exactly,
    how_read,
    if_abridged,
    label,
    long_sum,
    negated,
    opening,
    shown,
)
from chalkwork.information.comparing import Aligned
from chalkwork.information.divergences import Comparison
from chalkwork.information.entropy_steps import Titled
from chalkwork.information.neighbour_steps import clipped, estimate_step
from chalkwork.information.notation import LN2, Unit, ln
from chalkwork.information.reading import Outcomes
from chalkwork.information.sums import log2, weighted
from chalkwork.language import Message, _
from chalkwork.working.cells import part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import LEAST_LOG, Number, from_log, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_KL, _CROSS = symbol("D(p ‖ q)"), symbol("H(p, q)")


def _opening(found: Comparison) -> Step:
    missing = sum(getattr(side, "missing", 0) for side in (found.p, found.q))
    return opening(how_read(found.p, "p"), how_read(found.q, "q"), missing=missing)


def _terms(table: Aligned, unit: Unit, of_ratio: bool) -> tuple[np.ndarray, Any]:
    """The terms of KL or of minus the cross-entropy, and their sum written out."""
    with np.errstate(invalid="ignore"):
        logs = log2(table.p) - table.logs if of_ratio else table.logs
    terms, places = unit.from_bits(weighted(table.p, logs)), shown(table.p)

    def write(place: int) -> Any:
        p, q, log_q = exactly(table.p[place]), exactly(table.q[place]), table.logs[place] * LN2
        if log_q < -600:
            return p * unit.from_nats(ln(p) - log_q if of_ratio else Number(log_q))
        ratio = exactly(p.value / q.value) if p.is_fraction or q.is_fraction else p / q
        return p * unit.log(ratio if of_ratio else q)

    return terms, long_sum(terms, places[table.p[places] > 0], write)


def _table(table: Aligned, *columns: tuple[Any, np.ndarray]) -> list[Any]:
    def q(place: int) -> Number:
        log_q = table.logs[place] * LN2
        return from_log(log_q) if LEAST_LOG < log_q < -600 else exactly(table.q[place])

    rows = [
        [label(table.names, at), exactly(table.p[at]), q(at), *(exactly(cells[at]) for _h, cells in columns)]
        for at in shown(table.p).tolist()
    ]
    header = [_("outcome"), symbol("p"), symbol("q"), *(heading for heading, _cells in columns)]
    return [Table(header, rows), part_shown(len(rows), len(table.p))]


def _infinite(found: Comparison) -> Step:
    if table := found.table:
        name = label(table.names, int(((table.p > 0) & (table.logs == -np.inf)).argmax()))
    elif found.is_fit:
        name = found.p.names[found.q.log_prob(found.p.names).argmin()]
    elif found.method == "support":
        return Step(_("p has probability on a range where q has none, so the mean surprise is infinite."))
    else:
        return Step(_("The density q falls off so much faster than p that the integral diverges."))
    return Step(
        _("The outcome “{name}” occurs in p, but q calls it impossible: an infinite surprise.", name=name)
    )


def _kl(found: Comparison, unit: Unit, value: float) -> list[Step]:
    if table := found.table:
        terms, written = _terms(table, unit, of_ratio=True)
        why = _(
            "Where q is used in place of p, an outcome brings an extra surprise of the logarithm of p / q. "
            "KL is the mean of that under p."
        )
        equation = Equation(_KL, written, value, unit.rule("∑ p log(p / q)"), blur=1e-12)
        return [
            Step(why, *_table(table, (unit.rule("p log(p / q)"), terms)), equation, if_abridged(equation))
        ]
    if found.form:
        rule, written = found.form.written()
        why = _("KL is the mean under p of the logarithm of p / q. Within this family it has a closed form.")
        return [Step(why, Equation(_KL, unit.from_nats(written), value, unit.from_nats(rule), blur=1e-9))]
    if found.estimate:
        return [estimate_step(found.estimate, "D(p ‖ q)", unit, value)]
    why = _(
        "KL is the mean under p of the logarithm of p / q. This pair has no closed form here, so it is "
        "integrated numerically, in pieces between the quantiles of both."
    )
    nats = Number(value * math.log(unit.base))
    return [Step(why, Equation(_KL, unit.from_nats(nats), value, unit.rule("E_{p}[log(p / q)]")))]


def _likelihood(found: Comparison, unit: Unit) -> tuple[list[Step], float]:
    """For data: the steps from the likelihood to the cross-entropy, and that."""
    p = found.p
    if found.table:
        shares, logs = found.table.p, found.table.logs * LN2
    else:
        shares, logs = p.shares, found.q.log_prob(p.names)
    terms, places = weighted(shares * p.total, logs), shown(shares)

    def write(place: int) -> Any:
        log = ln(exactly(math.exp(logs[place]))) if abs(logs[place]) < 600 else Number(logs[place])
        return Number(shares[place] * p.total) * log

    whole = terms.sum() if found.log_likelihood is None else found.log_likelihood
    cross = unit.from_bits(-whole / p.total / LN2)
    written = long_sum(terms, places[shares[places] > 0], write)
    return [
        Step(
            _(
                "p comes from n = {n} observations, each value with its count c. The cross-entropy is minus "
                "their log-likelihood under q, for each observation.",
                n=Number(p.total),
            ),
            Equation(symbol("ln L"), written, whole, symbol("∑ c ln q")),
            Equation(
                _CROSS,
                unit.from_nats(Number(-whole) / p.total),
                cross,
                unit.from_nats(symbol("−ln L") / symbol("n")),
            ),
        ),
        Step(
            _(
                "KL is the cross-entropy less the entropy of the data, which no q can change. So the q "
                "with the least KL is the one with the greatest likelihood."
            )
        ),
    ], cross


def _is_data(found: Comparison) -> bool:
    return isinstance(found.p, Outcomes) and found.p.read != "probabilities" and not found.estimate


def _unreached(found: Comparison) -> Message | None:
    if not found.estimate:
        return None
    share = found.estimate.unseen
    doubt = _("{share} of p lies where q has no values, so the truth may be far more.", share=f"{share:.0%}")
    return doubt if share > 0.02 + 5 / found.q.total else None


def kl(found: Comparison, unit: Unit, value: float) -> Titled:
    steps = [_infinite(found)] if value == math.inf else [] if found.is_fit else _kl(found, unit, value)
    if value < math.inf and _is_data(found):
        more, cross = _likelihood(found, unit)
        own = unit.from_bits(found.entropy())
        raw = cross - own if found.is_fit else value
        more[-1].content.append(Equation(_KL, Number(cross) - own, raw, symbol("H(p, q) − H(p)"), blur=1e-12))
        if found.is_fit:
            note = _("The entropy of the measurements is estimated from their nearest neighbours.")
            more[-1].content += filter(None, [note, clipped(raw, value)])
        steps += more
    answer = _(
        "The KL divergence is {value} {unit}: the extra cost, for each outcome of p, of expecting q.",
        value=value,
        unit=unit.name,
    )
    if value == math.inf:
        return _("KL divergence"), [_opening(found), Conclusion(steps[0].text), Conclusion(answer)]
    return _("KL divergence"), [_opening(found), *steps, Conclusion(answer, _unreached(found))]


def cross_entropy(found: Comparison, parts: tuple[float, float] | None, unit: Unit, value: float) -> Titled:
    steps: list[Step] = []
    if value == math.inf:
        steps.append(Conclusion(_infinite(found).text))
    elif parts:
        own, extra = map(unit.from_bits, parts)
        if table := found.table:
            terms, written = _terms(table, unit, of_ratio=False)
            steps.append(
                Step(
                    _("The outcomes come from p, but each surprises as much as q says. Take the mean."),
                    *_table(table, (unit.rule("−p log q"), 0 - terms)),
                    mean := Equation(_CROSS, negated(written), value, unit.rule("−∑ p log q"), blur=1e-12),
                    if_abridged(mean),
                )
            )
        else:
            steps += _kl(found, unit, extra)
        steps.append(
            Step(
                _("Cross-entropy is the entropy of p, which no model can beat, plus the KL divergence."),
                Equation(_CROSS, Number(own) + extra, value, symbol("H(p) + D(p ‖ q)")),
            )
        )
    if value < math.inf and _is_data(found):
        steps += _likelihood(found, unit)[0]
    answer = _(
        "The cross-entropy is {value} {unit}: the mean surprise at an outcome of p when q is expected.",
        value=value,
        unit=unit.name,
    )
    return _("Cross-entropy"), [_opening(found), *steps, Conclusion(answer, _unreached(found))]


def js(found: Comparison, unit: Unit, value: float) -> Titled:
    if found.estimate:
        why = _(
            "JS is the mutual information between a value and the sample it came from, with equally many "
            "from each."
        )
        steps = [Step(why), estimate_step(found.estimate, "JS", unit, value)]
    else:
        first, second = map(unit.from_bits, found.halves or ())
        why = _(
            "Mix the two evenly. The mixture m allows all that either does, so each KL from it is finite."
        )
        content: list[Any] = [_("Each is integrated numerically.")]
        if table := found.table:
            mixture = table.mixture
            content = _table(table, (symbol("m"), mixture))
            for name, shares, half in ("p", table.p, first), ("q", table.q, second):
                written = _terms(Aligned(table.names, shares, mixture), unit, of_ratio=True)[1]
                content.append(Equation(symbol(f"D({name} ‖ m)"), written, half, blur=1e-12))
        rule = (symbol("D(p ‖ m)") + symbol("D(q ‖ m)")) / 2
        mean = Equation(symbol("JS"), (Number(first) + second) / 2, value, rule)
        steps = [
            Step(why, *content),
            Step(_("Their mean is the same whichever of p and q comes first."), mean),
        ]
    answer = _(
        "The JS divergence is {value} {unit}, on a scale from 0 for equal distributions to {most} for "
        "distributions that never overlap.",
        value=value,
        unit=unit.name,
        most=unit.from_bits(1),
    )
    return _("JS divergence"), [_opening(found), *steps, Conclusion(answer)]
