"""The working of a chain's classes, stationary distributions, limit and detailed balance."""

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from chalkwork.io.labels import Label
from chalkwork.language import Message, _, ngettext
from chalkwork.models.markov.passage_steps import endings
from chalkwork.models.markov.reduction import Balance
from chalkwork.models.markov.structure import Class
from chalkwork.models.markov.tables import (
    MOST_WORKED,
    by_state,
    class_name,
    long_sums,
    moves_table,
    products,
    states_worked,
)
from chalkwork.working.cells import MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, abridged, symbol, total
from chalkwork.working.steps import Conclusion, Step, Table
from chalkwork.working.unknowns import Identity, Unknown

if TYPE_CHECKING:
    from chalkwork.models.markov.questions import Analysis

_MOST_CLASSES = 3


def classes(chain: "Analysis") -> list[Step]:
    moves, shown = chain.moves, chain.classes[:MOST_ROWS]
    if len(chain.classes) == 1:
        grouping = Conclusion(
            _(
                "Every state can reach every other, so the chain is irreducible: its states form one class. "
                "It has nowhere else to go, so it returns to each of them again and again: all are "
                "recurrent."
            )
        )
    else:
        rows = [
            [
                class_name(moves.names(group.members)),
                _("recurrent") if group.exit is None else _("transient"),
                _("none") if group.exit is None else symbol("# → #", *moves.names(group.exit)),
            ]
            for group in shown
        ]
        grouping = Conclusion(
            _(
                "States that can reach each other form a class, and this chain has {count}. A class with no "
                "way out is closed, and its states recur for ever. From any other the chain leaves sooner "
                "or later, and cannot come back: those states are transient.",
                count=len(chain.classes),
            ),
            Table([_("class"), _("kind"), _("way out")], rows),
            part_shown(len(rows), len(chain.classes)),
        )
    periods = Conclusion(
        _(
            "A state's period is the greatest common divisor of the numbers of steps in which it can return "
            "to itself. All the states of a class share it, so one of each is enough."
        ),
        *(_period(moves.states[group.members[0]], group) for group in shown[:MOST_WORKED]),
        _("The other classes are left out.") if len(chain.classes) > MOST_WORKED else None,
    )
    return [grouping, periods]


def _period(name: Label, group: Class) -> Message:
    if not group.returns:
        return _("{name} can never be returned to, so it has no period.", name=name)
    if group.returns == [1]:
        return _("{name} can stay where it is, so its period is 1.", name=name)
    if group.period == 1:
        return _(
            "{name} can return in {lengths} steps. These share no factor, so its period is 1.",
            name=name,
            lengths=group.returns,
        )
    return _(
        "{name} can return in {lengths} steps, and only ever in a multiple of {period}: its period is "
        "{period}.",
        name=name,
        lengths=group.returns,
        period=group.period,
    )


def _mixed(coefficients: np.ndarray, unknowns: list[Unknown]) -> Expression:
    pairs = zip(coefficients, unknowns, strict=True)
    return total([x if weight == 1 else Number(weight) * x for weight, x in pairs if weight] or [0])


def _solved(names: list[Label], table: np.ndarray, balance: Balance) -> list[Step]:
    k, weights, shares = len(names), balance.weights, balance.distribution
    worked = range(min(k, MOST_WORKED))
    checks = [Equation(symbol("(πP)(#)", names[j]), products(shares, table[:, j]), shares[j]) for j in worked]
    if k > MOST_WORKED or weights[-1] != 1:
        text = _(
            "The {count} equations were solved by removing one unknown after another. To confirm the "
            "solution, take one step from it: each state gets back the share that it had.",
            count=k,
        )
        return [Step(text, *checks[:4], states_worked(min(k, 4), k), long_sums(k))]
    unknowns = [Unknown(symbol("π(#)", name), share) for name, share in zip(names, shares, strict=True)]
    equations = [Identity(unknowns[j], _mixed(table[:, j], unknowns)) for j in worked]
    reduced = [
        Identity(
            _mixed(balance.leaving[i : i + 1], [unknowns[i]]),
            _mixed(balance.inflow[i + 1 :, i], unknowns[i + 1 :]),
        )
        for i in range(k - 1)
    ]
    back = [
        Equation(
            symbol("w(#)", names[i]),
            products(balance.inflow[i + 1 :, i], weights[i + 1 :]) / Number(balance.leaving[i]),
            weights[i],
        )
        for i in range(k - 2, -1, -1)
    ]
    return [
        Step(
            _("A state's share must equal all that flows into it in one step, which its column of P gives."),
            *equations,
        ),
        Step(
            _(
                "In the first equation, gather the first unknown on the left, and substitute it in the "
                "others. Do the same with each in turn. The last equation then says nothing new."
            )
            if k > 2
            else _("In the first equation, gather the first unknown on the left. The second says the same."),
            *reduced,
        ),
        Step(
            _(
                "So only the proportions are fixed. Give {name} a weight w of 1, and work back through "
                "those equations.",
                name=names[-1],
            ),
            *back,
        ),
        Step(
            _("Shares must add up to 1, so divide each weight by the total."),
            Equation(symbol("∑ w"), abridged(weights, MOST_WORKED), weights.sum()),
            *(
                Equation(symbol("π(#)", names[j]), Number(weights[j]) / Number(weights.sum()), shares[j])
                for j in worked
            ),
        ),
        Step(
            _("To confirm it, take one step: each state gets back the share that it had."),
            *checks,
            long_sums(k),
        ),
    ]


def stationary(chain: "Analysis") -> list[Step]:
    moves, closed = chain.moves, chain.closed
    steps = [
        Step(
            _(
                "A distribution π is stationary if one step leaves it as it is: {equation}.",
                equation=symbol("πP = π"),
            ),
            _(
                "The transient states ({names}) are left for good, so their share is 0.",
                names=first_few(moves.names(chain.transient)),
            )
            if len(chain.transient)
            else None,
            _(
                "The chain has {count} closed classes, and cannot pass from one to another. Each has a "
                "stationary distribution of its own, and any mixture of those is stationary too.",
                count=len(closed),
            )
            if len(closed) > 1
            else _("The chain has one closed class, so there is exactly one such distribution."),
        )
    ]
    for group, balance in zip(closed[:_MOST_CLASSES], chain.balances, strict=False):
        names = moves.names(group.members)
        if len(names) == 1:
            steps.append(Step(_("{name} is absorbing, so the whole share stays there.", name=names[0])))
            continue
        solved = _solved(names, moves.table[np.ix_(group.members, group.members[:MOST_WORKED])], balance)
        steps += (
            [Step(_("Within the class of {names}:", names=first_few(names)), *solved)]
            if len(closed) > 1
            else solved
        )
    if len(closed) > _MOST_CLASSES:
        steps.append(Step(_("The other classes are left out.")))
    return [*steps, long_run(chain), Conclusion(convergence(chain))]


def long_run(chain: "Analysis") -> Step:
    moves, rows = chain.moves, chain.distributions
    if len(rows) > 1:
        headings = [
            _("within {names}", names=class_name(moves.names(group.members))) for group in chain.closed
        ]
        return Conclusion(
            _("The long-run share of steps in each state, for each class that the chain may end in:"),
            *by_state(moves.states, headings, rows.T),
        )
    one = Fraction(1) if moves.is_exact else 1.0
    returns = [one / share if share > 1e-300 else np.inf for share in rows[0]]
    order = np.arange(moves.k) if moves.k <= MOST_ROWS else np.argsort(-rows[0].astype(float), kind="stable")
    return Conclusion(
        _("The long-run share of steps in each state. Its reciprocal is the mean time between visits."),
        *by_state(
            moves.names(order),
            [_("share"), _("steps between visits")],
            np.column_stack([rows[0], returns])[order],
        ),
    )


def convergence(chain: "Analysis") -> Message:
    for group in chain.closed:
        if group.period != 1:
            return _(
                "There is no limit: the class of {name} has period {period}, so the probabilities there go "
                "round for ever. Only their average over time settles.",
                name=chain.moves.states[group.members[0]],
                period=group.period,
            )
    if len(chain.closed) > 1:
        return _(
            "No closed class is periodic, so the probabilities converge. The limit depends on the start."
        )
    return _(
        "The closed class is not periodic, so from any start the probabilities converge to these shares."
    )


def _as_working(steps: list[Step]) -> list[Step]:
    """One question's conclusions, as steps on the way to another's."""
    return [Step(step.text, *step.content) for step in steps]


def limit(chain: "Analysis", average: np.ndarray) -> list[Step]:
    moves, content, steps = chain.moves, [], _as_working(stationary(chain)[:-1])
    if len(chain.closed) > 1 and len(chain.transient):
        steps.append(endings(chain))
        i = chain.transient[0]
        c = int(chain.endings[0][i].argmax())
        j = chain.closed[c].members[0]
        value = Number(chain.endings[0][i, c]) * Number(chain.distributions[c, j])
        content = [Equation(symbol("L(#, #)", *moves.names([i, j])), value, average[i, j])]
    text = _(
        "The long-run share L(i, j) of j, starting from i, is the probability of ending in the class of j, "
        "times the share of j within that class."
    )
    if len(chain.closed) == 1:
        text = _("Every start ends in the one closed class, so each row of the long-run matrix is π.")
    return [
        *steps,
        Conclusion(convergence(chain)),
        Conclusion(text, *content, *moves_table(moves.states, average)),
    ]


def detailed_balance(chain: "Analysis") -> list[Step]:
    moves, (pairs, there, back, worst) = chain.moves, chain.flows
    shares = chain.distributions.sum(axis=0)
    equations = [
        Equation(
            symbol("π(#)·P(#, #)", *moves.names([i, i, j])),
            Number(shares[i]) * Number(moves.table[i, j]),
            flow[pair],
        )
        for pair in (range(min(len(pairs), 6)) if worst is None else [worst])
        for (i, j), flow in ((pairs[pair], there), (pairs[pair][::-1], back))
    ]
    if worst is None:
        verdict = ngettext(
            "The flows agree for the {count} pair of recurrent states that a move joins. The chain is "
            "reversible: in the long run, a record of it looks the same backwards.",
            "The flows agree for all {count} pairs of recurrent states that a move joins. The chain is "
            "reversible: in the long run, a record of it looks the same backwards.",
            count=len(pairs),
        )
    else:
        first, second = moves.names(pairs[worst])
        verdict = _(
            "The flows between {first} and {second} differ, so detailed balance fails: the chain "
            "circulates, and is not reversible.",
            first=first,
            second=second,
        )
    asked = _(
        "Detailed balance asks that between any two states the long-run flow one way equals the flow back."
    )
    return [*_as_working(stationary(chain)[:-1]), Conclusion(asked, *equations), Conclusion(verdict)]
