"""The working of the forward algorithm, Viterbi and smoothing, unscaled as in a textbook."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions.families.density_steps import density_equations
from chalkwork.distributions.families.tables import row_cells
from chalkwork.engine.log_chain import BestPath
from chalkwork.language import Message, _
from chalkwork.models.hmm.trace import Head, Trace
from chalkwork.working.cells import leading, nats, share
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import LEAST_LOG, Expression, Number, abridged, call, from_log, symbol
from chalkwork.working.steps import Block, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.hmm.model import HMM

_STATES_WORKED = 3
_STATES_TABLED = 4
_NO_MARKS = np.zeros(0, dtype=int)


def _steps_worked(model: "HMM", head: Head) -> range:
    """Every later step of a hand-size problem, and otherwise only the second."""
    return range(1, head.length if head.length * model._k <= 12 and head.length <= 4 else 2)


def _table(
    model: "HMM",
    head: Head,
    scores: np.ndarray,
    columns: Sequence[tuple[str, Callable[[int, int], Any]]],
    marks: np.ndarray = _NO_MARKS,
) -> list[Block]:
    """A row for each step, and a column for each state of each quantity. ``marks`` picks states."""
    standing = (scores - scores.max(axis=1, keepdims=True)).max(axis=0)
    standing[marks] = np.inf
    states = leading(standing, _STATES_TABLED // len(columns) + len(columns) - 1)
    names, cells = row_cells(model._family, head.values.T, 2 if model._family.d == 2 else 1)
    header = [
        symbol("t"),
        *names,
        *(symbol(name, model._states[j]) for name, _cell in columns for j in states),
    ]
    rows = [
        [t + 1, *cells[t], *(cell(t, j) for _name, cell in columns for j in states)]
        for t in range(len(cells))
    ]
    marked = frozenset(
        (t, len(header) - len(states) + states.index(j)) for t, j in enumerate(marks.tolist()) if j in states
    )
    blocks: list[Block] = [Table(header, rows, marked)]
    if len(rows) < head.n_rows:
        blocks.append(_("The first {shown} of {whole} steps.", shown=len(rows), whole=head.n_rows))
    if len(states) < model._k:
        blocks.append(_("These are {shown} of the {whole} states.", shown=len(states), whole=model._k))
    return blocks


def _provisos(head: Head) -> list[Message]:
    first_only = _(
        "Each sequence starts afresh, independently of the others. This is the first, of length {count}.",
        count=head.length,
    )
    known = _(
        "Some states are known. At those steps every other state has an emission factor of 0, so all that "
        "follows is about the data and those states together."
    )
    gaps = _("A step with gaps emits only what was seen. With nothing seen, its emission factor is 1.")
    applies = head.length < head.n_rows, head.labelled, np.isnan(head.values).any()
    return list(compress([first_only, known, gaps], applies))


def _first_step(model: "HMM", head: Head, letter: str, logs: np.ndarray) -> list[Equation]:
    return [
        Equation(
            symbol(letter + "_{1}(#)", model._states[j]),
            Number(model.start_[j]) * from_log(head.log_emissions[0, j]),
            from_log(logs[0, j]),
        )
        for j in leading(logs[0], _STATES_WORKED)
    ]


def _arrivals(model: "HMM", logs: np.ndarray, j: int) -> list[Expression]:
    return [from_log(log) * model.transition_[i, j] for i, log in enumerate(logs)]


def forward(model: "HMM", trace: Trace) -> list[Step]:
    head, logs, names = trace.head, trace.log_forward, model._states
    worked, last = leading(logs[0], _STATES_WORKED), len(logs) - 1
    # A state that a known one rules out has a factor of 0, whatever its density.
    emitting = [j for j in worked if not head.labelled or head.log_emissions[0, j] > -np.inf]
    densities = [
        equation
        for j in emitting
        for equation in density_equations(
            model._family,
            model._components,
            j,
            head.values[0],
            symbol("p(x_{1} | #)", names[j]),
            with_rule=j == emitting[0],
        )
    ]
    steps = [
        Step(
            _(
                "The paths multiply with every step, so we do not add them one by one. Those that reach the "
                "same state can "
                "be carried on together. Let {alpha} be the probability of the first t observations and of "
                "being in state j at step t. At step 1 it is the chance of starting in j, times that of j "
                "emitting what was seen.",
                alpha=symbol("α_{t}(j)"),
            ),
            *_provisos(head),
            *densities,
            *_first_step(model, head, "α", logs),
        )
    ]
    if last:
        columns: list[tuple[str, Callable[[int, int], Any]]] = [("α(#)", lambda t, j: from_log(logs[t, j]))]
        if model._k <= _STATES_WORKED:
            columns.insert(0, ("p(x | #)", lambda t, j: from_log(head.log_emissions[t, j])))
        steps.append(
            Step(
                _(
                    "To be in j at the next step, the chain must come from some state i. Add those ways, "
                    "then emit: {rule}.",
                    rule=symbol("α_{t}(j) = (∑_{i} α_{t−1}(i) A(i, j)) p(x_{t} | j)"),
                ),
                *(
                    Equation(
                        symbol("α_{#}(#)", t + 1, names[j]),
                        abridged(_arrivals(model, logs[t - 1], j), 4) * from_log(head.log_emissions[t, j]),
                        from_log(logs[t, j]),
                    )
                    for t in _steps_worked(model, head)
                    for j in leading(logs[t], _STATES_WORKED)
                ),
                *_table(model, head, logs, columns),
            )
        )
    prefix, evidence = from_log(trace.log_prefixes[-1]), symbol("p(x_{1:#})", last + 1)
    log_prefix = call("ln", prefix) if trace.log_prefixes[-1] > LEAST_LOG else Number(trace.log_prefixes[-1])
    more = last + 1 < head.n_rows
    steps.append(
        Step(
            _(
                "At step {t} the chain is in exactly one state, so that step's values add up to the "
                "probability of the data so far. The logarithm for all the data is the log-likelihood {ell}.",
                ell=symbol("ℓ"),
                t=last + 1,
            ),
            Equation(evidence, abridged([from_log(log) for log in logs[last]]), prefix),
            _("The later steps add the last term.") if more else None,
            Equation(
                symbol("ℓ"),
                log_prefix + (trace.log_likelihood - trace.log_prefixes[-1]) if more else log_prefix,
                nats(trace.log_likelihood),
                blur=1e-9,
            ),
        )
    )
    return steps


def viterbi(model: "HMM", head: Head, path: BestPath, alone: bool = False) -> list[Step]:
    logs, pointers = model._parameters.chain().logs.trellis(head.log_emissions)
    names, count = model._states, len(logs)

    def best(t: int, j: int) -> Equation:
        arrivals = _arrivals(model, logs[t - 1], j)
        with np.errstate(divide="ignore"):
            rivals = leading(logs[t - 1] + np.log(model.transition_[:, j]), _STATES_WORKED + 1)
        expression = call("max", *(arrivals[i] for i in rivals)) * from_log(head.log_emissions[t, j])
        return Equation(symbol("δ_{#}(#)", t + 1, names[j]), expression, from_log(logs[t, j]))

    def cell(t: int, j: int) -> Any:
        value = from_log(logs[t, j])
        return [value, symbol("←"), names[pointers[t, j]]] if t and logs[t, j] > -np.inf else value

    steps = [
        Step(
            _(
                "Now keep only the best way into each state, where the forward algorithm added them all. "
                "Let {delta} be the probability of the best path that is in j at step t, with its "
                "observations: {rule}.",
                delta=symbol("δ_{t}(j)"),
                rule=symbol("δ_{t}(j) = max_{i} (δ_{t−1}(i) A(i, j)) p(x_{t} | j)"),
            ),
            *(_provisos(head) if alone else []),
            *_first_step(model, head, "δ", logs),
            *(
                best(t, j)
                for t in _steps_worked(model, head)
                if t < count
                for j in leading(logs[t], _STATES_WORKED)
            ),
        ),
        Step(
            _(
                "Each arrow is a back-pointer: the state that the best way came from. Start at the largest "
                "value of the final step and follow the arrows back. That path is marked."
            ),
            *_table(model, head, logs, [("δ(#)", cell)], path.states[:count]),
            _("The way back begins beyond this table, so a marked value need not be the largest in its row.")
            if count < head.length
            else None,
        ),
    ]
    states = [names[j] for j in path.states[:count]]
    if count == head.n_rows:
        finish = Equation(
            symbol("p(#, x_{1:#})", _("path"), count),
            call("max", *(from_log(logs[-1, j]) for j in leading(logs[-1], _STATES_TABLED))),
            from_log(path.log_score),
        )
        return [*steps, Step(_("The likeliest path is {states}.", states=states), finish)]
    text = _(
        "The likeliest path begins {states}. With the data, the whole path has a log-probability of {value}.",
        states=states,
        value=nats(path.log_score),
    )
    return [*steps, Step(text)]


def smoothing(model: "HMM", trace: Trace) -> list[Step]:
    head, names, logs = trace.head, model._states, trace.log_backward
    filtered = np.exp(trace.log_forward - trace.log_prefixes[:, None])
    steps = []
    if logs is not None:
        worked = leading(trace.smoothed[0], _STATES_WORKED)

        def backward(t: int, i: int) -> Equation:
            ways = [
                Number(move) * from_log(emission) * from_log(log)
                for move, emission, log in zip(
                    model.transition_[i], head.log_emissions[t], logs[t], strict=True
                )
            ]
            return Equation(symbol("β_{#}(#)", t, names[i]), abridged(ways, 4), from_log(logs[t - 1, i]))

        steps += [
            Step(
                _(
                    "Later observations are evidence too. Let {beta} be the probability of everything after "
                    "step t, given state i at t. It is 1 at the last step, and is built backwards: {rule}.",
                    beta=symbol("β_{t}(i)"),
                    rule=symbol("β_{t}(i) = ∑_{j} A(i, j) p(x_{t+1} | j) β_{t+1}(j)"),
                ),
                *(
                    backward(t, i)
                    for t in reversed(_steps_worked(model, head))
                    for i in worked
                    if t < len(logs)
                ),
                *_table(model, head, trace.smoothed, [("β(#)", lambda t, j: from_log(logs[t, j]))]),
            ),
            Step(
                _(
                    "Given the state, past and future are independent, so {product} is the probability of "
                    "the whole sequence together with that state. Added over the states it gives {whole}, "
                    "and its share of that is the smoothed probability {gamma}.",
                    whole=symbol("p(x_{1:#})", head.length),
                    gamma=symbol("γ_{t}(j)"),
                    product=symbol("α_{t}(j) β_{t}(j)"),
                ),
                *(
                    Equation(
                        symbol("γ_{1}(#)", names[j]),
                        from_log(trace.log_forward[0, j])
                        * from_log(logs[0, j])
                        / from_log(trace.log_first_sequence),
                        trace.smoothed[0, j],
                        tolerance=1e-6 + 1e-12 * abs(trace.log_first_sequence),
                    )
                    for j in worked
                    if trace.smoothed[0, j] > 1e-30 and trace.log_first_sequence > LEAST_LOG
                ),
            ),
        ]
    columns = [
        ("f(#)", lambda t, j: share(filtered[t, j])),
        ("γ(#)", lambda t, j: share(trace.smoothed[t, j])),
    ]
    comparison = _(
        "The filtered probability f, a row of {alpha} scaled to add up to 1, uses only the data so far: it "
        "is what you could have known at the time. The smoothed probability {gamma} uses all of it.",
        alpha=symbol("α"),
        gamma=symbol("γ"),
    )
    return [
        *steps,
        Step(comparison, *_table(model, head, trace.smoothed, columns, trace.smoothed.argmax(axis=1))),
    ]
