"""The working of R-hat and the effective sample size, and the verdict in words."""

import math
from collections.abc import Sequence

import numpy as np

from chalkwork.language import Message, _
from chalkwork.sampling.diagnostics import Diagnosis, Spread, tail_shape
from chalkwork.working.cells import MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, abridged, call, resolving, symbol
from chalkwork.working.steps import Block, Conclusion, Step, Table

MOST_R_HAT, LEAST_ESS = 1.01, 400  # as Vehtari and others advise
_APART = 1.1  # Above this, a longer run is unlikely to be the cure.
_NO_MEAN = 0.7  # Pareto's k


def verdict(found: Sequence[Diagnosis], names: Sequence[str], chains: int) -> tuple[bool, Message]:
    worst = max(range(len(found)), key=lambda i: found[i].r_hat)
    fewest = min(range(len(found)), key=lambda i: min(found[i].ess, found[i].ess_tail))
    r_hat, ess = found[worst].r_hat, round(min(found[fewest].ess, found[fewest].ess_tail))
    shown = f"{r_hat:.3f}"
    if r_hat == math.inf:
        return False, _("Do not use these draws: {name} never moves within a chain.", name=names[worst])
    if r_hat > _APART:
        return False, _(
            "Do not use these draws: the chains disagree about {name}, whose R-hat is {r_hat}. The target "
            "may have separate modes, or the chains may need far longer.",
            name=names[worst],
            r_hat=shown,
        )
    if ess < LEAST_ESS:
        return False, _(
            "Draw more: for {name} these are worth only {ess} independent draws, and {least} are needed.",
            name=names[fewest],
            ess=ess,
            least=LEAST_ESS,
        )
    if r_hat > MOST_R_HAT:
        return False, _(
            "Draw more: the chains do not yet agree about {name}, whose R-hat is {r_hat}, above {most}.",
            name=names[worst],
            r_hat=shown,
            most=MOST_R_HAT,
        )
    if chains == 1:
        return True, _(
            "The one chain agrees with itself (R-hat at most {r_hat}) and is worth at least {ess} "
            "independent draws. Several chains would be a better test.",
            r_hat=shown,
            ess=ess,
        )
    return True, _(
        "The chains agree (R-hat at most {r_hat}) and are worth at least {ess} independent draws.",
        r_hat=shown,
        ess=ess,
    )


def judgement(
    draws: np.ndarray, found: Sequence[Diagnosis], names: Sequence[str], verdicts: Sequence[Message]
) -> list[Step]:
    chains, half = len(draws), draws.shape[1] // 2
    order = sorted(range(len(found)), key=lambda i: -found[i].r_hat)
    one, name, steps = found[order[0]], names[order[0]], []
    if math.isfinite(one.r_hat):
        steps = [_agreement(one, name, chains, half), _worth(one, 2 * chains * half)]
    shown = sorted(order[:MOST_ROWS])
    header = ["", _("mean"), _("standard error"), _("sd"), "5%", _("median"), "95%", "R-hat", "ESS"]
    table = Table([*header, _("tail ESS")], [[names[i], *_row(found[i])] for i in shown])
    wild = [names[i] for i in shown if _has_wild_tails(draws[..., i].ravel(), found[i])]
    caution = _(
        "The tails of {names} are too heavy for a mean or an sd: use the quantiles.", names=first_few(wild)
    )
    first, *notes = verdicts
    return [
        *steps,
        Conclusion(first, table, part_shown(len(shown), len(found)), *notes, caution if wild else None),
    ]


def _has_wild_tails(values: np.ndarray, one: Diagnosis) -> bool:
    return one.ess >= LEAST_ESS and tail_shape(np.abs(values - one.median)) > _NO_MEAN


def _row(one: Diagnosis) -> list[Number | str]:
    mean, *quantiles = (resolving(x, one.high - one.low) for x in (one.mean, one.low, one.median, one.high))
    counts = (Number(round(count)) for count in (one.ess, one.ess_tail))
    return [mean, Number(one.standard_error), Number(one.sd), *quantiles, f"{one.r_hat:.3f}", *counts]


def _agreement(one: Diagnosis, name: str, chains: int, half: int) -> Step:
    def r_hat(spread: Spread) -> Equation:
        rule = call("√", (symbol("n") - 1) / symbol("n") + symbol("B") / symbol("W"))
        sums = call("√", Number(half - 1) / half + Number(spread.between) / spread.within)
        return Equation(symbol("#", "R-hat"), sums, Number(spread.r_hat, 5), rule)

    folded: list[Block] = [
        _(
            "The same on distances from the median catches chains that differ in spread. The greater one "
            "counts."
        ),
        r_hat(one.folded),
    ]
    return Step(
        _(
            "Chains that have forgotten their starts look alike. Cut them into {count} halves of n = {n} "
            "draws, and replace each draw by the normal score of its rank, which tames heavy tails. Compare "
            "the variance B of the halves' means with the variance W within a half. It is worst for {name}:",
            count=2 * chains,
            n=half,
            name=name,
        ),
        r_hat(one.bulk),
        *(folded if math.isfinite(one.folded.r_hat) else []),
    )


def _worth(one: Diagnosis, count: int) -> Step:
    delay = count / one.ess
    sums = Number(1) + Number(2) * abridged(one.lags) if one.lags else Number(1)
    # With very few draws, or ones that alternate, the estimate is held at a floor and is not this sum.
    summed = math.isclose(1 + 2 * sum(one.lags), delay)
    return Step(
        _(
            "Each draw resembles the last, so it says less than an independent one. Adding the "
            "autocorrelations until they fade into noise gives τ, the number of draws that one independent "
            "draw is worth. The tail ESS does the same for the 5% and 95% points."
        ),
        Equation(symbol("τ"), sums, delay, symbol("1 + 2(ρ_{1} + ρ_{2} + …)")) if summed else None,
        Equation(symbol("ESS"), Number(count) / delay, one.ess, symbol("N") / symbol("τ")),
    )
