"""The working of the network itself: its factorisation, its tables, how they were learned, and its rows."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.bayesnet import inference, results
from chalkwork.models.bayesnet.elimination_steps import (
    MOST_SETTINGS,
    Reading,
    eliminations,
    evidence_step,
    setting_up,
)
from chalkwork.models.bayesnet.evidence import encode, is_frame
from chalkwork.models.bayesnet.fitting import NEVER_SEEN, Record
from chalkwork.models.bayesnet.network import Network
from chalkwork.models.bayesnet.notation import lumped, named, side_by_side, table_term, term
from chalkwork.models.latent.steps import stopping
from chalkwork.working.cells import MOST_COLUMNS, nats, part_shown, share
from chalkwork.working.equations import Equation, Rising
from chalkwork.working.expressions import Number, abridged, call, from_log, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.bayesnet.model import BayesNet

_MOST_TABLES = 12


def factorisation(network: Network) -> list[Step]:
    graph = network.graph
    counts = [Number(math.prod(graph.shapes[v][:-1])) * (graph.sizes[v] - 1) for v in graph.order]
    digits = sum(map(math.log10, graph.sizes))
    return [
        Step(
            _(
                "Given its parents, a variable is independent of all else that comes before it. So the "
                "chain rule needs only one small table for each."
            ),
            side_by_side(
                [term(graph, "P", graph.order), "=", *(table_term(graph, v) for v in graph.order)], 82
            ),
        ),
        Step(
            _(
                "A table has a row for each setting of the parents, and a row adds up to 1, so one of its "
                "numbers is not free. One table of everything would have {count} free numbers.",
                count=math.prod(graph.sizes) - 1 if digits < 9 else from_log(digits * math.log(10)),
            ),
            Equation(symbol("#", _("free parameters")), abridged(counts), graph.n_parameters),
            lumped(len(counts)),
        ),
    ]


def _table(network: Network, v: int, cells: np.ndarray, show: Callable[[float], Any]) -> list[Any]:
    graph = network.graph
    parents, rows = graph.parents[v], graph.rows(cells, v)
    states = list(map(str, graph.states[v][:MOST_COLUMNS]))
    header = [*graph.named(parents), *(f"{graph.names[v]} = {s}" if len(states) <= 3 else s for s in states)]
    shown = [
        [*map(str, graph.setting(parents, at)), *map(show, row[:MOST_COLUMNS])]
        for at, row in enumerate(rows[:MOST_SETTINGS])
    ]
    more = _("The table shows {shown} of the {whole} states.", shown=MOST_COLUMNS, whole=graph.sizes[v])
    return [
        Table(header, shown),
        part_shown(len(shown), len(rows)),
        more if graph.sizes[v] > MOST_COLUMNS else None,
    ]


def _tables(model: "BayesNet") -> list[Step]:
    network, graph, show = model._network, model._graph, share if model._record else Number
    steps = [
        Step(side_by_side([table_term(graph, v)]), *_table(network, v, network.entries, show))
        for v in graph.order[:_MOST_TABLES]
    ]
    if rest := named(graph, graph.order[_MOST_TABLES:]):
        steps.append(Step(_("The other tables are not shown: {variables}.", variables=rest)))
    return steps


def _outcome(model: "BayesNet", record: Record) -> Message:
    if record.history:
        return stopping(cast(Any, model))
    return _(
        "Every cell is known, so the tables come from counting. The log-likelihood is {value}.",
        value=nats(record.log_likelihood),
    )


def summary(model: "BayesNet") -> list[Step]:
    fit = [_outcome(model, model._record), *model._notes()] if model._record else []
    return [Step(model._size()), *_tables(model), *map(Step, fit)]


def parameters(model: "BayesNet") -> list[Step]:
    return [*factorisation(model._network), *_tables(model)]


def findings(model: "BayesNet", X: Any, _time: Any) -> list[Step]:
    evidence = None if is_frame(X) else X
    codes = encode(model._graph, evidence)
    caption = (
        _("Each variable's probabilities given the evidence, which is in orange.")
        if codes.max() >= 0
        else _("Each variable's probabilities before anything is observed.")
    )
    return [Step(model._size(), Picture(results.drawn(model._network, codes), caption))]


def fitting(model: "BayesNet") -> list[Section]:
    if (record := model._record) is None:
        return []
    network, graph = model._network, model._graph
    v = next((v for v in graph.order if graph.parents[v]), 0)
    row = int(graph.rows(record.counts, v).sum(axis=1).argmax())
    counts, prior = graph.rows(record.counts, v)[row], graph.rows(record.prior, v)[row]
    state = int(counts.argmax())
    states = dict(
        zip(
            graph.families[v],
            map(int, np.unravel_index(row * len(counts) + state, graph.shapes[v])),
            strict=True,
        )
    )
    has_prior = bool(prior.max() > NEVER_SEEN)
    top, bottom = (
        (Number(counts[state]) + prior[state], Number(counts.sum()) + prior.sum())
        if has_prior
        else (Number(counts[state]), abridged(counts + prior))
    )
    # After EM these are the counts that the tables imply, so their shares are one more step, not the tables.
    value = (
        (counts[state] + prior[state]) / (counts + prior).sum()
        if record.history
        else graph.rows(network.entries, v)[row, state]
    )
    steps = [
        Step(
            _(
                "A row with gaps cannot be counted as it stands. The E-step shares it among the states that "
                "it might have, by their posterior under the tables so far. These are the expected counts "
                "for {variable} at the end.",
                variable=graph.names[v],
            )
            if record.history
            else _(
                "The likelihood is a product over the tables, so each is learned by itself. For {variable}, "
                "count the rows with each state and each setting of its parents.",
                variable=graph.names[v],
            ),
            *_table(network, v, record.counts, share),
        ),
        Step(
            _(
                "The Dirichlet prior acts as extra counts. A count's share of its row is then the posterior "
                "mean of that probability."
            )
            if has_prior
            else _("The likeliest probability is a count's share of its row."),
            Equation(table_term(graph, v, states), top / bottom, value) if (counts + prior).sum() else None,
            _(
                "A state that never occurred counts as a millionth of a row, so that new data cannot be "
                "impossible."
            )
            if 0 < record.prior.max() <= NEVER_SEEN
            else None,
        ),
    ]
    if record.history:
        steps.append(
            Step(
                _(
                    "That is the M-step. The two alternate, and no round can lower the log-likelihood, with "
                    "any prior's counts taken as data."
                ),
                Rising([nats(value) for value in record.history[1:5]]) if len(record.history) > 2 else None,
                _(
                    "EM climbs only to the nearest peak, so {count} different starts raced.",
                    count=record.n_starts,
                )
                if record.n_starts > 1
                else None,
                Picture(
                    later("models.pictures.convergence", record.history, _("log-likelihood")),
                    _(
                        "The log-likelihood at each iteration. Where progress is slow, an iteration may "
                        "leap ahead along its path."
                    ),
                ),
            )
        )
    return [
        Section(_("How the tables were learned"), [*steps, Step(_outcome(model, record), *model._notes())])
    ]


def working(model: "BayesNet", X: Any) -> list[Section]:
    network, codes = model._network, encode(model._graph, X)
    if not is_frame(X):
        posteriors = model.marginals(X).explain()
        return [Section(posteriors.title, [step for step in posteriors.steps if isinstance(step, Step)])]
    logs = inference.log_evidence(network, codes)
    reading = Reading(inference.trace_marginals(network, codes[:, :1].copy(), ())[0])
    evidence = reading.number(reading.trace.factor(reading.plan.joint).item())
    total = Step(
        _("The rows are independent, so their log-probabilities add up to the log-likelihood."),
        Equation(symbol("ln P(e)"), call("ln", evidence), logs[0], blur=1e-9),
        Equation(symbol("ℓ"), abridged([*logs[:4], *[logs[4:].sum()] * (len(logs) > 4)]), nats(logs.sum())),
        lumped(len(logs)),
    )
    return [
        Section(
            _("The probability of the first row"),
            [*setting_up(reading, True), *eliminations(reading), evidence_step(reading), total],
        )
    ]
