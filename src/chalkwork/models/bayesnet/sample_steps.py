"""The working of likelihood weighting."""

import math

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.bayesnet.network import Network, equalities
from chalkwork.models.bayesnet.notation import (
    EVIDENCE,
    lumped,
    observed,
    product_of,
    side_by_side,
    table_term,
    term,
)
from chalkwork.models.bayesnet.query_steps import Steps, given_sentence, posterior_table
from chalkwork.models.bayesnet.results import Estimate, few_effective
from chalkwork.models.bayesnet.sampling import Weighted
from chalkwork.working.cells import MOST_COLUMNS
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, from_log, symbol
from chalkwork.working.steps import Conclusion, Step, Table


def worth(result: Estimate) -> list[Message | None]:
    sizes = {"count": result.n_samples, "ess": round(result.ess)}
    return [
        _("These are estimates from {count} samples, with an effective size of {ess}.", **sizes),
        few_effective(result.ess),
    ]


def weighting(network: Network, codes: np.ndarray, weighted: Weighted, result: Estimate) -> Steps:
    (graph, entries), seen = network, observed(codes)
    drawn = [v for v in graph.order if v not in seen][:MOST_COLUMNS]
    samples = zip(weighted.first.T, weighted.first_log_weights, strict=True)
    rows = [[*(str(graph.states[v][sample[v]]) for v in drawn), from_log(log)] for sample, log in samples]
    first = dict(enumerate(weighted.first[:, 0].tolist()))
    chances = [Number(graph.table(entries, v)[tuple(first[u] for u in graph.families[v])]) for v in seen]
    steps = [
        Step(
            _(
                "Draw {count} samples, each parent before its children. An observed variable is not drawn "
                "but set, so that every sample agrees with it. Here are the first few.",
                count=weighted.n,
            ),
            Table([*graph.named(drawn), symbol("w")], rows),
        )
    ]
    if seen:
        steps.append(
            Step(
                _(
                    "To make up for setting {evidence}, a sample's weight is the chance that it would have "
                    "drawn those states.",
                    evidence=equalities(graph.assigned(codes)),
                ),
                side_by_side([symbol("w_{1}"), "=", *(table_term(graph, v, first) for v in seen)]),
                Equation(symbol("w_{1}"), product_of(chances), from_log(weighted.first_log_weights[0])),
                lumped(len(chances)),
            )
        )

    def weight(value: float, power: int = 1) -> Number:
        return from_log(math.log(value) + power * weighted.log_unit if value > 0 else -math.inf)

    total, squares = weight(weighted.totals[0, 0]), weight(weighted.totals[1, 0], 2)
    for v in drawn[:1]:
        start = sum(graph.sizes[:v])
        at = start + int(weighted.shares[start : start + graph.sizes[v]].argmax())
        p, inside = Number(weighted.shares[at]), weighted.squares[at]
        spread = weight(inside, 2) * (Number(1) - p) ** 2 + weight(weighted.totals[1, at] - inside, 2) * p**2
        steps += [
            Step(
                _("A state's probability is estimated by the share of all the weight that its samples hold."),
                Equation(
                    term(graph, "P", [v], [EVIDENCE] * bool(seen), {v: at - start}),
                    weight(weighted.weights[at]) / total,
                    p,
                ),
            ),
            Step(
                _(
                    "Another run would give another share p. Each sample misses p by 1 − p if it is in that "
                    "state and by p if not, and adds to the variance by the square of its weight."
                ),
                Equation(symbol("SE"), call("√", spread) / total, weighted.standard_errors[at], blur=1e-12),
            ),
        ]
    return _("Likelihood weighting"), [
        *steps,
        Step(
            _(
                "Uneven weights waste samples. The effective sample size says how many of equal weight "
                "these are worth."
            ),
            Equation(
                symbol("ESS"), total**2 / squares, weighted.ess, symbol("(∑ w)^{2}") / symbol("∑ w^{2}")
            ),
        ),
        Conclusion(
            given_sentence(graph.assigned(codes), math.nan),
            *posterior_table(result.probabilities, result.standard_errors),
            *worth(result),
        ),
    ]
