"""The working of a Markov chain as a whole: what it is, how it was estimated, and a path's probability."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import _
from chalkwork.models.markov import counting, long_run_steps, passage_steps
from chalkwork.models.markov.tables import MOST_TERMS, MOST_WORKED, long_sums, moves_table
from chalkwork.working.cells import leading, nats
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, Product, abridged, call, from_log, symbol
from chalkwork.working.steps import Picture, Section, Step

if TYPE_CHECKING:
    from chalkwork.models.markov.model import MarkovChain

_LONGEST_PRODUCT = 12


def _matrix(model: "MarkovChain") -> Step:
    return Step(_("The probabilities of moving:"), *moves_table(model._moves.states, model._moves.table))


def summary(model: "MarkovChain") -> list[Step]:
    chain = model._analysis
    steps = [_matrix(model)]
    if any(len(group.members) > 1 for group in chain.closed):
        steps += [long_run_steps.long_run(chain), Step(long_run_steps.convergence(chain))]
    if len(chain.transient):
        steps.append(passage_steps.endings(chain))
    if record := model._record:
        steps.append(
            Step(_("The log-likelihood of the moves is {value}.", value=nats(record.log_likelihood)))
        )
    return steps + [Step(note) for note in model._notes()]


def findings(model: "MarkovChain", X: Any, time: Any, lengths: Any = None) -> list[Step]:
    picture = Picture(
        lambda lang: model.plot(X, lang, lengths=lengths, time=time), _("The state at each step.")
    )
    return [Step(_("Each row is in one state, and the chain describes which state follows which."), picture)]


def diagram(model: "MarkovChain") -> Picture:
    return Picture(lambda lang: model.plot(None, lang), _("The states, and the probability of each move."))


def parameters(model: "MarkovChain") -> list[Step]:
    moves = model._moves
    row = moves.table[busiest := int((moves.table > 0).sum(axis=1).argmax())]
    return [
        Step(
            _(
                "The chain moves from state i to state j with probability {move}, whatever happened "
                "earlier. It must go somewhere, so each row adds up to 1.",
                move=symbol("P(i, j)"),
            ),
            *moves_table(moves.states, moves.table),
            Equation(symbol("∑_{j} P(#, j)", moves.states[busiest]), abridged(row[row > 0], MOST_TERMS), 1),
            long_sums(len(row[row > 0])),
            diagram(model),
        )
    ]


def _estimation(model: "MarkovChain", record: counting.Estimate) -> list[Step]:
    moves, counts, prior = model._moves, record.counts, record.prior
    counted = Step(
        _(
            "Count how often each state is followed by each. No move is counted from one sequence into the "
            "next."
        ),
        _(
            "Gaps with a state on both sides: {count}. Each adds the moves expected across it, and these "
            "counts and the matrix are worked out from each other in turn until they agree (EM).",
            count=record.n_gaps,
        )
        if record.n_gaps
        else None,
        *moves_table(moves.states, counts),
    )
    totals = counts.sum(axis=1)
    totals[record.final + record.borrowed + record.absorbing] = -1
    equations = []
    if totals[i := int(totals.argmax())] > 0:
        whole = Number(totals[i]) + Number(moves.k) * prior if prior else Number(totals[i])
        equations = [
            Equation(
                symbol("P(#, #)", *moves.names([i, j])),
                (Number(counts[i, j]) + prior if prior else Number(counts[i, j])) / whole,
                moves.table[i, j],
            )
            for j in leading(counts[i], 4)
        ]
    rule = _(
        "The likelihood multiplies one probability for each move made. It is greatest when each is that "
        "move's share of the moves from its state."
    )
    if prior:
        rule = _(
            "The prior adds {prior} to every count, so that a move not yet seen stays possible. Each "
            "probability is then that move's share of the moves from its state.",
            prior=prior,
        )
    return [counted, Step(rule, *equations, *model._notes())]


def fitting(model: "MarkovChain") -> list[Section]:
    record = model._record
    return [Section(_("Estimating the moves"), _estimation(model, record))] if record else []


def behaviour(model: "MarkovChain") -> list[Section]:
    chain = model._analysis
    sections = [
        Section(_("Classes and periods"), long_run_steps.classes(chain)),
        Section(_("The long run"), long_run_steps.stationary(chain)),
    ]
    return sections + [Section(_("Absorption"), passage_steps.absorption(chain))] * bool(len(chain.transient))


def working(model: "MarkovChain", X: Any, lengths: Any = None) -> list[Section]:
    paths, moves = model._paths(X, lengths), model._moves
    table, counts = moves.doubles, paths.counts()
    seen, value = counting.counted_log_likelihood(counts, table), counting.log_likelihood(paths, table)
    codes, steps = paths.codes, []
    if len(paths.lengths) == 1 < len(codes) <= _LONGEST_PRODUCT and counting.MISSING not in codes:
        factors = moves.table[codes[:-1], codes[1:]]
        text = _(
            "Each move depends only on the state before it. So, given the first state, the probability of "
            "{path} is the product of its moves.",
            path=symbol(" → ".join("#" * len(codes)), *moves.names(codes)),
        )
        chance = factors.prod() if moves.is_exact else from_log(seen)
        steps.append(Step(text, Equation(symbol("p"), Product(tuple(map(Number, factors))), chance)))
    made = np.argwhere(counts)[np.argsort(-counts[counts > 0], kind="stable")]
    if seen == -np.inf:
        first, second = moves.names(np.argwhere((counts > 0) & (table == 0))[0])
        text = _(
            "The chain never moves from {first} to {second}, so these data have probability 0.",
            first=first,
            second=second,
        )
        return [Section(_("The likelihood"), [*steps, Step(text)])]
    terms: list[Any] = [Number(counts[i, j]) * call("ln", moves.table[i, j]) for i, j in made[:MOST_WORKED]]
    if len(made) > MOST_WORKED:
        rest = tuple(made[MOST_WORKED:].T)
        terms.append(counts[rest] @ np.log(table[rest]))
    text = _(
        "The log-likelihood, given each sequence's first state, adds the logarithm of each move's "
        "probability as many times as the move was made."
    )
    shortened = _("The last term gathers the rarer moves.") if len(made) > MOST_WORKED else None
    steps.append(
        Step(
            text,
            Equation(symbol("ℓ"), abridged(terms or [0], len(terms) + 1), nats(seen), blur=1e-12),
            shortened,
        )
    )
    if value != seen:
        text = _("Summing over every way across each gap brings it to {value}.", value=nats(value))
        steps.append(Step(text))
    return [Section(_("The likelihood"), steps)]
