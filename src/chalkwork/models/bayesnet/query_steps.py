"""The working of a joint query, of all the marginals and of the most probable explanation."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.bayesnet.elimination_steps import (
    MOST_SETTINGS,
    Reading,
    eliminations,
    evidence_step,
    last_product,
    setting_up,
)
from chalkwork.models.bayesnet.network import equalities
from chalkwork.models.bayesnet.notation import lumped, side_by_side, term
from chalkwork.models.bayesnet.sweeps import Trace
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, abridged, from_log, symbol
from chalkwork.working.steps import Conclusion, Step, Table

Steps = tuple[Message, list[Step]]
_VARIABLES_WORKED = 3


def given_sentence(assigned: Mapping[str, Any], log_evidence: float) -> Message:
    if not assigned:
        return _("Nothing is observed.")
    if math.isnan(log_evidence):
        return _("Observed: {evidence}.", evidence=equalities(assigned))
    return _(
        "Observed: {evidence}, whose probability is {p}.",
        evidence=equalities(assigned),
        p=from_log(log_evidence),
    )


def _given(trace: Trace, whole: bool) -> Message:
    return given_sentence(trace.graph.assigned(trace.codes), trace.log_evidence if whole else math.nan)


def best_states(states: Mapping[str, Any], log_share: float, most: int = 2 * MOST_ROWS) -> list[Any]:
    rows = [[name, str(state)] for name, state in states.items()]
    return [
        _("These states are the likeliest together, with probability {p}.", p=from_log(log_share)),
        Table([_("variable"), _("state")], rows[:most]),
        part_shown(most, len(rows)),
    ]


def posterior_table(
    probabilities: Mapping[str, Mapping[Any, float]], errors: Any = None, most: int = 2 * MOST_ROWS
) -> list[Any]:
    rows = [
        [name * (not place), str(state), p, *([Number(errors[name][state], 2)] if errors else [])]
        for name, chances in probabilities.items()
        for place, (state, p) in enumerate(chances.items())
    ]
    header = [_("variable"), _("state"), _("probability"), *[_("standard error")] * bool(errors)]
    return [Table(header, rows[:most]), part_shown(min(most, len(rows)), len(rows))] if rows else []


def query(trace: Trace, whole: bool, table: np.ndarray) -> Steps:
    reading = Reading(trace)
    graph, plan, given = reading.graph, reading.plan, reading.given
    kept, joint, posterior = plan.scopes[plan.joint], trace.factor(plan.joint).ravel(), table.ravel()
    # A long table shows its likeliest rows.
    shown = np.sort(np.argpartition(-posterior, min(MOST_SETTINGS, len(posterior)) - 1)[:MOST_SETTINGS])
    settings, top = reading.settings(plan.joint, shown), int(posterior[shown].argmax())
    together, conditional = term(graph, "P", [*kept, *given]), term(graph, "P", kept, given)
    worked = range(len(shown)) if len(shown) <= 4 else [top]
    steps = [
        *setting_up(reading, whole),
        *eliminations(reading),
        Step(
            _(
                "What is left mentions only the variables that were asked about. So its product is the "
                "probability of each of their settings, together with any evidence."
            ),
            side_by_side([together, "=", reading.names(plan.remaining)]),
            *(
                Equation(
                    term(graph, "P", [*kept, *given], (), settings[at]),
                    reading.product(plan.remaining, settings[at]),
                    reading.number(joint[shown[at]]),
                )
                for at in worked
            ),
            lumped(len(plan.remaining)),
        ),
    ]
    rows = [
        [*reading.labels(states), *[reading.number(joint[at])] * len(given), posterior[at]]
        for states, at in zip(settings, shown, strict=True)
    ]
    answer = [
        Table(
            [*graph.named(kept), *[together] * len(given), conditional],
            rows,
            frozenset({(top, len(rows[0]) - 1)}),
        ),
        _("The table shows the likeliest {shown} of its {whole} rows.", shown=len(shown), whole=len(joint))
        if len(shown) < len(joint)
        else None,
    ]
    if not given:
        return _("Variable elimination"), [
            *steps,
            Conclusion(_given(trace, whole), *answer),
        ]
    evidence = reading.number(trace.factor(len(plan.scopes) - 1).item())
    rest = np.logaddexp.reduce(joint[4:]) if trace.in_logs else joint[4:].sum()
    terms = [reading.number(value) for value in [*joint[:4], *[rest] * (len(joint) > 4)]]
    return _("Variable elimination"), [
        *steps,
        Step(
            _(
                "Their total is the probability of the evidence. Dividing by it leaves each one's share, "
                "which is the posterior."
            ),
            Equation(symbol("P(e)"), abridged(terms), evidence),
            lumped(len(joint)),
            Equation(
                term(graph, "P", kept, given, settings[top]),
                reading.number(joint[shown[top]]) / evidence,
                posterior[shown[top]],
            ),
        ),
        Conclusion(_given(trace, whole), *answer),
    ]


def marginals(
    trace: Trace,
    whole: bool,
    probabilities: Mapping[str, Mapping[Any, float]],
    n_rows: int,
) -> Steps:
    reading = Reading(trace)
    graph, plan = reading.graph, reading.plan
    evidence = reading.number(trace.factor(len(plan.scopes) - 1).item())
    tables = [
        (factor, v)
        for factor, v in enumerate(plan.variables, 1)
        if v in plan.scopes[factor] and graph.names[v] in probabilities
    ]
    equations = []
    for factor, v in sorted(tables, key=lambda pair: trace.factor(pair[0]).size)[:_VARIABLES_WORKED]:
        chances = list(probabilities[graph.names[v]].values())
        state = int(np.argmax(chances))
        pairs = zip(
            *(trace.factor(factor, derivative)[..., state].ravel() for derivative in (False, True)),
            strict=True,
        )
        joint = abridged([reading.number(entry) * reading.number(slope) for entry, slope in pairs])
        equations.append(
            Equation(term(graph, "P", [v], reading.given, {v: state}), joint / evidence, chances[state])
        )
    back = Step(
        _(
            "Eliminating afresh for each variable would repeat most of this. One sweep back through the "
            "same products finds, for each entry of each table, the total of all that multiplies it in "
            "{evidence}. For a state's posterior, add up its entries times those totals, and divide by "
            "{evidence}.",
            evidence=symbol("P(e)"),
        ),
        *equations,
    )
    return _("Every variable's posterior"), [
        *[Step(_("This is the working for the first of {count} rows.", count=n_rows))] * (n_rows > 1),
        *setting_up(reading, whole),
        *eliminations(reading),
        evidence_step(reading),
        *[back] * bool(equations),
        Conclusion(
            _given(trace, whole),
            *posterior_table(probabilities),
        ),
    ]


def most_probable(trace: Trace, chosen: np.ndarray, log_evidence: float) -> Steps:
    reading = Reading(trace)
    graph, states, best = (
        reading.graph,
        dict(enumerate(chosen.tolist())),
        symbol("P(x^{*}, e)" if reading.seen else "P(x^{*})"),
    )
    rows = [
        [
            graph.names[v],
            str(graph.states[v][states[v]]),
            reading.name(output, states),
            reading.number(trace.at(output, states)),
        ]
        for v, _inputs, output in reading.plan.eliminations[::-1][:MOST_ROWS]
    ]
    share = trace.log_evidence - log_evidence
    return _("The most probable explanation"), [
        *setting_up(reading, True),
        *eliminations(reading, best=True),
        last_product(
            reading,
            _("Only numbers are left. Their product is the probability of the best states together."),
            best,
        ),
        Step(
            _(
                "Go back in the reverse order, and give each variable the state that won its maximum, for "
                "the states already chosen. These need not be each variable's own likeliest state."
            ),
            Table([_("variable"), _("state"), _("factor"), _("maximum")], rows) if rows else None,
            part_shown(len(rows), len(reading.plan.eliminations)),
        ),
        *[
            Step(
                _("The same elimination with sums gives the probability of the evidence. Divide by it."),
                Equation(
                    symbol("P(x^{*} | e)"),
                    from_log(trace.log_evidence) / from_log(log_evidence),
                    from_log(share),
                ),
            )
        ]
        * bool(reading.seen),
        Conclusion(
            given_sentence(graph.assigned(trace.codes), log_evidence),
            *best_states(graph.assigned(chosen), share),
        ),
    ]
