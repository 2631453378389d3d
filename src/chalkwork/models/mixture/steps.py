"""The working of a mixture."""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions.families.density_steps import density_equations
from chalkwork.distributions.families.tables import covariance_table, parameter_table, row_cells
from chalkwork.distributions.families.update_steps import update_steps
from chalkwork.language import _
from chalkwork.models.cluster.replay import stepping
from chalkwork.models.latent.steps import UNFIT_START, fit_sentences, fitting as fitting
from chalkwork.models.mixture.problem import MixtureProblem, Parameters
from chalkwork.models.mixture.trace import Scored, Trace, traced
from chalkwork.working.cells import MOST_COLUMNS, leading, nats, part_shown, share
from chalkwork.working.equations import Equation, Rising
from chalkwork.working.expressions import (
    LEAST_LOG,
    Expression,
    Number,
    abridged,
    call,
    from_log,
    symbol,
    total,
)
from chalkwork.working.later import later
from chalkwork.working.steps import Block, Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.mixture.model import Mixture

_COMPONENTS_WORKED = 3


def _table(model: "Mixture", parameters: Parameters) -> list[Block]:
    leading: list[tuple[Any, Any]] = [(_("component"), range(model._k)), (_("weight"), parameters.weights)]
    return parameter_table(model._family, parameters.components, leading)


def summary(model: "Mixture") -> list[Step]:
    return [Step(_("The components:"), *_table(model, model._parameters)), *fit_sentences(model)]


def parameters(model: "Mixture") -> list[Step]:
    return [
        Step(
            _(
                "Each row is drawn in two stages: pick component j with probability {weight}, its weight, "
                "then draw from that component's distribution {density}. Only the row is seen, never the "
                "pick.",
                weight=symbol("π_{j}"),
                density=symbol("p(x | j)"),
            ),
            Equation(symbol("∑_{j} π_{j}"), abridged(model.weights_), 1.0),
            *_table(model, model._parameters),
            covariance_table(model._family, model._components, _("component"), range(model._k)),
        )
    ]


def findings(model: "Mixture", X: Any, time: Any, sample_weight: Any = None) -> list[Step]:
    if model._family.discrete:
        caption = _("The probability of each value under each component.")
    elif model._family.d == 1:
        caption = _(
            "The data is in grey. Each curve is a component times its weight, and the dashed curve is their "
            "sum."
        )
    else:
        caption = _(
            "Each point has the colour of its likeliest component. A cross marks each mean, and a "
            "Gaussian's ellipse lies two standard deviations from it."
        )
    return [
        Step(
            _("The picture shows what the model makes of the data."),
            Picture(lambda lang: model.plot(X, lang), caption),
        )
    ]


def _posed_again(model: "Mixture", chunks: Any) -> MixtureProblem:
    """A model from a file lacks the floors and units that its fit took from the data."""
    (family := copy.copy(model._family)).calibrate(chunks)
    return MixtureProblem(family, chunks)


def working(model: "Mixture", X: Any, sample_weight: Any = None) -> list[Section]:
    trace = traced(model, chunks := model._read(X, sample_weight))
    if model._record is None:
        return [
            Section(
                _("The E-step: who produced each row?"),
                [*_e_step(model, trace), _likelihood(trace, trace.before)],
            ),
            Section(_("The M-step: better parameters"), [*_m_step(model, trace), _bound(trace)]),
        ]
    start = Step(
        _(
            "If we knew each row's component, fitting would be counting and averaging; if we knew the "
            "parameters, Bayes' rule would give each row's component. EM does the two in turn. Here is its "
            "first round, from this start."
        ),
        *_table(model, model._start),
    )
    final = Step(
        _("Those two steps repeat until nothing more is gained. The responsibilities then stand like this."),
        *_shares_table(model, trace, trace.fitted),
    )
    return [
        Section(_("The E-step: who produced each row?"), [start, *_e_step(model, trace)]),
        Section(_("The M-step: better parameters"), [*_m_step(model, trace), _bound(trace)]),
        *stepping(
            model,
            lambda: _posed_again(model, chunks),
            model._parameters,
            at_start=trace.before.log_likelihood,
            work=trace.n_rows * model.n_parameters_,
            objective=_("log-likelihood"),
            draw=later("models.mixture.pictures.round_of_em", model, X),
        ),
        Section(_("At the fitted parameters"), [final, _likelihood(trace, trace.fitted)]),
    ]


def _e_step(model: "Mixture", trace: Trace) -> list[Step]:
    (weights, components), log_densities, shares, totals, _log_likelihood = trace.before
    number, row = int(trace.rows[0]), trace.values[:, 0]
    worked = leading(shares[:, 0], _COMPONENTS_WORKED)
    densities = [
        equation
        for j in worked
        for equation in density_equations(
            model._family, components, j, row, symbol("p(x_{#} | #)", number, j), with_rule=j == worked[0]
        )
    ]
    joints = [
        Number(weight) * from_log(log) for weight, log in zip(weights, log_densities[:, 0], strict=True)
    ]
    evidence, whole = symbol("p(x_{#})", number), from_log(totals[0])
    tolerance = 1e-6 + 1e-14 * abs(totals[0])
    return [
        Step(
            _(
                "Ask how well each component explains row {row}: the probability, or density, of that row "
                "if it had been the source.",
                row=number,
            ),
            _("The row has a gap, so the density is that of its observed cells alone.")
            if np.isnan(row).any()
            else None,
            *densities,
            _("These are the {count} likeliest components.", count=len(worked))
            if len(worked) < model._k
            else None,
        ),
        Step(
            _(
                "The row could have come from any component, so add the ways, each weighted by how often it "
                "is picked."
            ),
            Equation(evidence, abridged(joints), whole, symbol("∑_{j} π_{j} p(x_{#} | j)", number)),
        ),
        Step(
            _(
                "A component's responsibility for the row is its share of that total. This is Bayes' rule: "
                "the probability that the component was the source, given the row."
            ),
            *(
                Equation(symbol("r_{#}(#)", number, j), joints[j] / whole, shares[j, 0], None, tolerance)
                for j in worked
                if totals[0] > LEAST_LOG
            ),
            *_shares_table(model, trace, trace.before),
        ),
    ]


def _shares_table(model: "Mixture", trace: Trace, scored: Scored) -> list[Block]:
    names, cells = row_cells(model._family, trace.values)
    shown = leading(scored.shares.max(axis=1), MOST_COLUMNS)
    rows = [
        [int(number), *values, *(share(scored.shares[j, i]) for j in shown)]
        for i, (number, values) in enumerate(zip(trace.rows, cells, strict=True))
    ]
    marked = frozenset(
        (i, 1 + len(names) + int(j)) for i, j in enumerate(scored.shares[shown].argmax(axis=0))
    )
    table = Table([_("row"), *names, *(symbol("r(#)", j) for j in shown)], rows, marked)
    return [
        table,
        _("The likeliest component is marked."),
        *filter(None, [part_shown(len(rows), trace.n_rows)]),
    ]


def _m_step(model: "Mixture", trace: Trace) -> list[Step]:
    rows, after = trace.whole.rows, trace.after.parameters
    weighted = (trace.row_weights != 1).any()
    weights = Step(
        _(
            "Now treat each row as split among the components by its responsibilities. A component's new "
            "weight is the number of rows that it gets, out of all the rows."
        ),
        _("Each responsibility is first multiplied by its row's weight.") if weighted else None,
        *(
            Equation(
                symbol("π_{#}", j),
                Number(rows[j]) / rows.sum(),
                after.weights[j],
                symbol("∑_{i} r_{i}(#)", j) / symbol("n"),
            )
            for j in range(min(model._k, _COMPONENTS_WORKED))
        ),
    )
    updates = update_steps(trace.apart, trace.others, trace.whole, after.components, model._titles, "r")
    return [
        weights,
        *updates,
        Step(
            _("The same sums for every component and column give the new parameters."), *_table(model, after)
        ),
    ]


def _bound(trace: Trace) -> Step:
    before, after = trace.before.log_likelihood, trace.after.log_likelihood
    floor = trace.expected_after + trace.entropy
    step = Step(
        _(
            "Why can the likelihood not fall? Let Q be the log-likelihood that we would expect if the "
            "components were revealed, and H the entropy of the responsibilities. By Jensen's inequality Q "
            "+ H lies below the log-likelihood {ell} for any parameters, and the E-step makes it touch at "
            "the old ones.",
            ell=symbol("ℓ"),
        ),
        Equation(
            symbol("ℓ"),
            Number(trace.expected_before) + trace.entropy,
            nats(before),
            symbol("Q + H"),
            blur=1e-9,
        ),
    )
    if not Rising([nats(before), nats(floor)]).holds():
        step.content.append(UNFIT_START)
        return step
    step.content += [
        _(
            "The M-step raises Q as far as it can, to {new}. That lifts the bound, and the new "
            "log-likelihood lies above it.",
            new=symbol("Q′"),
        ),
        Equation(symbol("Q′ + H"), Number(trace.expected_after) + trace.entropy, nats(floor)),
        _("Therefore {chain}:", chain=symbol("ℓ ≤ Q′ + H ≤ ℓ′")),
        Rising([nats(before), nats(floor), nats(after)]),
    ]
    return step


def _likelihood(trace: Trace, scored: Scored) -> Step:
    count = len(trace.rows) if len(trace.rows) == trace.n_rows else min(3, len(trace.rows))
    logs, weights = scored.row_totals[:count], trace.row_weights[:count]
    terms: list[Expression] = [call("ln", from_log(log)) if log > LEAST_LOG else Number(log) for log in logs]
    terms = [
        term if weight == 1 else Number(weight) * term for term, weight in zip(terms, weights, strict=True)
    ]
    if count < trace.n_rows:
        terms.append(Number(scored.log_likelihood - logs @ weights))
    return Step(
        _("The rows are independent, so their log densities add up to the log-likelihood."),
        Equation(
            symbol("ℓ"), total(terms), nats(scored.log_likelihood), symbol("∑_{i} ln p(x_{i})"), blur=1e-9
        ),
        _("The last term holds the other {count} rows.", count=trace.n_rows - count)
        if count < trace.n_rows
        else None,
    )
