"""The working of Metropolis-Hastings and of Gibbs sampling: how a chain moves, and its first moves."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.language import Message, _
from chalkwork.sampling.moves import Decision
from chalkwork.sampling.targets import Target
from chalkwork.working.cells import first_few, nats
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import (
    LEAST_LOG,
    Expression,
    Listed,
    Number,
    call,
    from_log,
    resolving,
    symbol,
)
from chalkwork.working.steps import Step, Table

_WORKED = 3


class Run(NamedTuple):
    target: Target
    step_sd: np.ndarray | None  # in each variable, if the proposal is a normal step
    jumps: bool
    learnt: bool
    opened: bool
    thrown_away: int
    decisions: Sequence[Decision]
    rates: np.ndarray  # of acceptance, at each step


class Update(NamedTuple):
    """One of the first Gibbs chain's."""

    name: str
    law: Any  # the conditional distribution, if it is known
    value: np.ndarray


def written(formula: Any) -> Expression:
    from chalkwork.symbolic.formulas import Formula

    return Formula(formula)


def introduction(target: Target) -> Step:
    if target.law:
        text = _("The target p is {law}.", law=target.law.written())
    elif target.formula is None:
        text = _("The target p is the density that your function gives, up to a constant factor.")
    elif target.log:
        text = _(
            "The target p has the log-density {formula}, up to a constant.", formula=written(target.formula)
        )
    else:
        text = _("The target p is proportional to {formula}.", formula=written(target.formula))
    ranges = [
        _("{name} from {low} to {high}", name=name, low=Number(low), high=Number(high))
        for name, low, high in zip(target.names, target.low, target.high, strict=True)
        if target.bounded and (low > -math.inf or high < math.inf)
    ]
    return Step(text, _("It is kept within bounds: {ranges}.", ranges=first_few(ranges)) if ranges else None)


def cells(point: np.ndarray, spread: Any = 0.0) -> Expression:
    numbers = [resolving(x, gap) for x, gap in np.broadcast(point, spread)]
    return Listed("", (*numbers[:3], *[symbol("…")] * (len(numbers) > 3))) if len(numbers) > 1 else numbers[0]


def metropolis(run: Run) -> tuple[Message, list[Step]]:
    decisions = run.decisions
    spread = np.abs([one.proposal - one.point for one in decisions]).mean(axis=0)
    rows = [
        [
            *(number, cells(one.point, spread), cells(one.proposal, spread)),
            *(_ratio(one), from_log(one.log_uniform), _("accept") if one.accepted else _("reject")),
        ]
        for number, one in enumerate(decisions, 1)
    ]
    return _("Metropolis-Hastings sampling"), [
        introduction(run.target),
        _proposal(run),
        Step(
            _(
                "From x, propose y and draw u uniformly from 0 to 1. Move to y if u is below the ratio r, "
                "and otherwise count x again. The flow from x to y then balances the flow back, so the chain "
                "keeps to p; and any constant factor in p cancels. The first chain's first kept steps:"
            ),
            Table([_("step"), symbol("x"), symbol("y"), symbol("r"), symbol("u"), _("decision")], rows),
            *(_decision(one, spread) for one in decisions[:_WORKED]),
            _("In all, {share} of the proposals were accepted.", share=f"{run.rates.mean():.1%}"),
        ),
    ]


def _proposal(run: Run) -> Step:
    parts = []
    if (sd := run.step_sd) is not None:
        parts.append(_("A normal step is proposed, whose sd in each variable is {sd}.", sd=cells(sd)))
    elif run.decisions[0].log_forward is None:
        parts.append(
            _("Your proposal is taken to be symmetric: a move is proposed as readily as its reverse.")
        )
    if run.opened:
        parts.append(
            _("For a bounded variable the step is in its logarithm or logit, so it stays in bounds.")
        )
    if run.learnt and run.thrown_away:
        parts.append(_("One such step in ten is stretched or shrunk at random, to reach tails and corners."))
    if run.jumps:
        parts.append(
            _("These steps take turns with fresh points from a Student's t that was fitted to the target.")
        )
    if run.decisions[-1].log_forward is not None:
        parts.append(
            _("Where the proposal's density q favours a move over its reverse, the ratio corrects for it.")
        )
    if not run.thrown_away:
        return Step(_("There is no warm-up, so the first draws depend on the start."), *parts)
    if not run.learnt:
        return Step(burn_in(run.thrown_away), *parts)
    return Step(
        _(
            "A warm-up of {count} steps finds the target and learns its shape, and is thrown away. The "
            "proposal is then fixed, since one that kept adapting could bias the draws.",
            count=run.thrown_away,
        ),
        *parts,
    )


def burn_in(count: int) -> Message:
    return _("The first {count} steps of each chain are thrown away, to forget the start.", count=count)


def _ratio(one: Decision) -> Number:
    return from_log(one.log_ratio) if one.log_ratio > LEAST_LOG else Number(0)


def _decision(one: Decision, spread: np.ndarray) -> Step:
    points = {"x": cells(one.point, spread), "y": cells(one.proposal, spread)}
    if not one.log_ratio > LEAST_LOG:
        return Step(_("The move from {x} to {y} has the ratio 0, so the chain stays.", **points))
    logs, rule = nats(one.log_there) - nats(one.log_here), symbol("p(y)") / symbol("p(x)")
    if one.log_forward is not None and one.log_back is not None:
        logs = logs + nats(one.log_back) - nats(one.log_forward)
        rule = symbol("p(y)") * symbol("q(x | y)") / (symbol("p(x)") * symbol("q(y | x)"))
    u = from_log(one.log_uniform)
    return Step(
        _("From {x} to {y}: r is above u = {u}, so the chain moves.", u=u, **points)
        if one.accepted
        else _("From {x} to {y}: r is below u = {u}, so the chain stays.", u=u, **points),
        Equation(symbol("r"), call("exp", logs), _ratio(one), rule, 1e-6 + 1e-14 * abs(one.log_here)),
    )


def gibbs(given: Sequence[Step], updates: Sequence[Update], thrown_away: int) -> tuple[Message, list[Step]]:
    known = any(one.law for one in updates)
    rows = [[one.name, *[one.law.written() if one.law else ""] * known, cells(one.value)] for one in updates]
    return _("Gibbs sampling"), [
        Step(
            _(
                "Draw each variable in turn from its distribution given the latest values of the others. "
                "This is a Metropolis-Hastings proposal whose ratio is exactly 1, so every move is accepted."
            ),
            *given,
        ),
        Step(
            _("From the start, the first chain moves like this:"),
            Table([_("variable"), *[_("drawn from")] * known, _("value")], rows),
            burn_in(thrown_away) if thrown_away else None,
        ),
    ]
