"""The working of where a chain goes: in n steps, into a closed class, or to a target."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import _
from chalkwork.models.markov.reduction import power
from chalkwork.models.markov.tables import (
    MOST_TERMS,
    MOST_WORKED,
    by_state,
    class_name,
    ending_names,
    long_sums,
    moves_table,
    products,
    states_worked,
)
from chalkwork.working.cells import first_few, leading
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, abridged, symbol, total
from chalkwork.working.steps import Block, Conclusion, Step
from chalkwork.working.unknowns import Identity, Unknown

if TYPE_CHECKING:
    from chalkwork.models.markov.questions import Analysis


def _first_step(
    chain: "Analysis", letter: str, values: np.ndarray, unknown: Any, cost: int
) -> list[Block | None]:
    """``x(i) = cost + Σ P(i, j) x(j)`` for the ``unknown`` states: set up, and then solved."""
    moves, unknown = chain.moves, list(unknown)
    if not unknown:
        return []

    def x(j: Any) -> Expression:
        return (
            Unknown(symbol(letter + "(#)", moves.states[j]), values[j]) if j in unknown else Number(values[j])
        )

    shown, first = unknown[: MOST_WORKED if len(unknown) <= MOST_WORKED else 4], [cost] * cost
    set_up = [
        Identity(x(i), total([*first, *(Number(moves.table[i, j]) * x(j) for j in targets)]))
        for i in shown
        if len(targets := np.flatnonzero(moves.table[i])) <= MOST_WORKED
    ]
    return [
        *set_up,
        _(
            "These are linear equations, solved by removing one unknown after another. Put the solution "
            "back in:"
        ),
        *(Equation(x(i), products(moves.table[i], values, first), values[i]) for i in shown),
        states_worked(len(shown), len(unknown)),
        long_sums(cost + int(np.count_nonzero(moves.table[shown], axis=1).max())),
    ]


def endings(chain: "Analysis") -> Step:
    (probabilities, times), rows = chain.endings, chain.transient
    if not len(rows):
        return Step(_("No state is transient: the chain starts in a closed class, and stays there."))
    headings = [_("mean steps"), *ending_names(chain)]
    return Step(
        _("From each transient state, the mean number of steps to a closed class, and which one it is:"),
        *by_state(chain.moves.names(rows), headings, np.column_stack([times, probabilities])[rows]),
    )


def absorption(chain: "Analysis") -> list[Step]:
    (probabilities, times), rows = chain.endings, chain.transient
    if not len(rows):
        return [endings(chain)]
    which = Step(_("There is only one closed class, so the chain is certain to end there."))
    if len(chain.closed) > 1:
        which = Step(
            _(
                "Let h(i) be the probability of ending in {names}, from i. It is 1 there, and 0 in the "
                "other closed classes. From a transient state, average h over where the first step leads.",
                names=class_name(chain.moves.names(chain.closed[0].members)),
            ),
            *_first_step(chain, "h", probabilities[:, 0], rows, 0),
            _("Each other closed class has the same equations, with the 1 moved to it."),
        )
    long = Step(
        _(
            "Let t(i) be the mean number of steps until the chain is in a closed class, so 0 if it is "
            "already. From a transient state it takes one step, and then as long as it takes from where it "
            "lands."
        ),
        *_first_step(chain, "t", times, rows, 1),
    )
    return [which, long, endings(chain)]


def visits(chain: "Analysis", matrix: np.ndarray) -> list[Step]:
    moves, rows = chain.moves, chain.transient
    if not len(rows):
        return [endings(chain)]
    names, among = moves.names(rows), moves.table[rows[0], rows]
    return [
        Conclusion(
            _(
                "Let N(i, j) be the mean number of steps spent in j, starting from i. The start counts "
                "once, and the rest follow a first step. With Q the moves among transient states, "
                "{equation}.",
                equation=symbol("N = I + Q N = (I − Q)^{−1}"),
            ),
            *by_state(names, [_("in {name}", name=name) for name in names], matrix, is_matrix=True),
        ),
        Step(
            _("The first row, to confirm it:"),
            *(
                Equation(
                    symbol("N(#, #)", names[0], names[j]),
                    products(among, matrix[:, j], [1] * (j == 0)),
                    matrix[0, j],
                )
                for j in range(min(len(rows), MOST_WORKED))
            ),
            states_worked(MOST_WORKED, len(rows)),
            long_sums(len(rows) + 1),
        ),
        Step(
            _(
                "Each step before absorption is spent somewhere, so a row adds up to the mean time to "
                "absorption."
            ),
            Equation(symbol("t(#)", names[0]), abridged(matrix[0], MOST_TERMS), chain.endings[1][rows[0]]),
        ),
    ]


def hitting(
    chain: "Analysis", targets: list[int], probabilities: np.ndarray, times: np.ndarray
) -> list[Step]:
    others = np.setdiff1d(np.arange(chain.moves.k), targets)
    sure = [i for i in others if times[i] < math.inf]
    chance = Step(_("No state can lead to a dead end, so the chain is certain to get there."))
    if len(sure) < len(others):
        chance = Step(
            _(
                "Let h(i) be the probability of ever getting there from i. It is 1 at a target, and 0 where "
                "no path leads to one. Elsewhere, average h over where the first step leads."
            ),
            *_first_step(chain, "h", probabilities, [i for i in others if probabilities[i]], 0),
        )
    long = Step(
        _(
            "Let t(i) be the mean number of steps that it takes: 0 at a target, and infinite where the "
            "chain may never arrive. Elsewhere it is one step, and then as long as it takes from where that "
            "lands."
        ),
        *_first_step(chain, "t", times, sure, 1),
    )
    if len(others) and not sure:
        long = Step(_("From every other state the chain may never arrive, so the mean time is infinite."))
    goal = Step(
        _(
            "The goal is to reach {names}. What comes after does not matter, so let the chain stop there.",
            names=first_few(chain.moves.names(targets)),
        )
    )
    text = _("From each state, the probability of getting there, and the mean number of steps:")
    headings, columns = [_("probability"), _("mean steps")], np.column_stack([probabilities, times])
    return [goal, chance, long, Step(text, *by_state(chain.moves.states, headings, columns))]


def after(chain: "Analysis", n: int, matrix: np.ndarray, distribution: np.ndarray | None) -> list[Step]:
    states = chain.moves.states
    if distribution is None:
        return [
            Step(_("The probabilities of moving over {count} steps:", count=n), *moves_table(states, matrix))
        ]
    table = by_state(states, [_("probability")], distribution[:, None])
    return [Step(_("Where the chain is after {count} steps:", count=n), *table)]


def steps(
    chain: "Analysis", n: int, matrix: np.ndarray, start: np.ndarray | None, distribution: np.ndarray | None
) -> list[Step]:
    states, table = chain.moves.states, chain.moves.table
    i = 0 if start is None else int(start.argmax())
    shown = leading(matrix[i], 4)
    worked = [
        Step(
            _("P has a row for the state left, and a column for the state entered."),
            *moves_table(states, table),
        )
    ]
    if n > 1:
        before = power(table, n - 1)[i]
        worked.append(
            Step(
                _(
                    "To be in j after {count} steps, the chain must be in some state m one step earlier, "
                    "and then move from m to j. Adding over m is a matrix product (Chapman and Kolmogorov), "
                    "so the answer is the power {power}. From {name}:",
                    count=n,
                    power=symbol("P^{#} = P^{#}P", n, n - 1) if n > 2 else symbol("P^{2}"),
                    name=states[i],
                ),
                *(
                    Equation(
                        symbol("P^{#}(#, #)", n, states[i], states[j]),
                        products(before, table[:, j]),
                        matrix[i, j],
                    )
                    for j in shown
                ),
                long_sums(len(states)),
            )
        )
    worked += after(chain, n, matrix, None)
    if start is None or distribution is None:
        return worked
    if np.count_nonzero(start) > 1:
        equations = [
            Equation(symbol("p_{#}(#)", n, states[j]), products(start, matrix[:, j]), distribution[j])
            for j in shown
        ]
        worked.append(Step(_("Weight each row by the probability of starting there."), *equations))
    return worked + after(chain, n, matrix, distribution)
