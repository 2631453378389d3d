"""The working of a particle filter: move, weigh, estimate, resample."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.particle.trace import Resampling, Trace, Weighing
from chalkwork.working.cells import nats, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import (
    ARITHMETIC,
    LEAST_LOG,
    Number,
    Product,
    abridged,
    call,
    from_log,
    resolving,
    symbol,
    total,
)
from chalkwork.working.steps import Conclusion, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.particle.filtering import Filtered

_SCHEMES = {
    "systematic": _(
        "Lay the weights end to end, and pick the particles at evenly spaced points from one random start."
    ),
    "stratified": _(
        "Lay the weights end to end, and pick a particle at one random point in each of n equal parts."
    ),
    "residual": _(
        "Each particle gets the whole part of its expected copies, and the places left are drawn at random."
    ),
    "multinomial": _("Each new particle is drawn on its own, with the weights as probabilities."),
}
_MOST_NUMBERS = 3


def collapse(steps: np.ndarray, ess: np.ndarray) -> Message:
    return _(
        "The sample collapsed at step {step}, where the effective sample size is {ess} (steps like it: "
        "{count}). The estimates there, and the likelihood, are unreliable: check that reading, or use more "
        "particles or a proposal.",
        step=int(steps[0]),
        ess=f"{ess[steps[0]]:.2g}",
        count=len(steps),
    )


def _move(at: Weighing) -> Step:
    if at.ratios is None:
        return Step(
            _(
                "Move each particle by the model's own transition. Together they now predict the state "
                "before the reading is seen."
            )
        )
    return Step(
        _(
            "Move each particle by the proposal q, which has seen the reading. Its weight is multiplied by "
            "r = p / q, to undo the difference from the model's own transition p."
        )
    )


def _weighing(result: "Filtered", at: Weighing, reading: np.ndarray, term: float) -> list[Step]:
    n, t, shown = len(result.weights), at.t, range(len(at.weights))
    means, sds = result.means[t].ravel(), np.sqrt(result.variances[t].ravel())
    states = [
        [resolving(x, sd) for x in row] for row, sd in zip(at.states[:_MOST_NUMBERS], sds, strict=False)
    ]
    logs = [at.log_priors, at.fits, *([] if at.ratios is None else [at.ratios])]
    factors = [[from_log(log) if log > LEAST_LOG else Number(0) for log in row] for row in logs]
    header: list[Any] = (
        [symbol("x")] if len(means) == 1 else [symbol("x_{#}", a + 1) for a in range(len(states))]
    )
    header += [_("old weight"), symbol("p(y | x)"), *[symbol("r")] * (len(logs) - 2), _("new weight")]
    rows = [[i + 1, *(row[i] for row in states + factors), at.weights[i]] for i in shown]
    rest = (
        _("In each sum, the last term stands for the other {count} particles.", count=n - len(rows))
        if at.others
        else None
    )
    others = [[value] for value in at.others] if at.others else [[], [], []]

    equations = []
    if abs(term) < -LEAST_LOG / 1000:
        evidence, best = from_log(term), int(at.weights.argmax())
        products = [Product(tuple(row[i] for row in factors)) for i in shown]
        tolerance = 1e-6 + 1e-14 * abs(term)
        equations = [
            Equation(
                symbol("L_{#}", t),
                total([*products, *(ARITHMETIC.multiply(evidence.value, Decimal(w)) for w in others[0])]),
                evidence,
                tolerance=tolerance,
            ),
            Equation(
                symbol("w_{#}", best + 1), products[best] / evidence, at.weights[best], tolerance=tolerance
            ),
        ]
    weighted = [Number(w) * x for w, x in zip(at.weights, states[0], strict=True) if w]
    squares = total([*(Number(w) ** 2 for w in at.weights), *others[2]])
    return [
        *[_move(at)] * (t > 0),
        Step(
            _(
                "The reading is {value}. Multiply each weight by how likely that is in the particle's "
                "state. The total L estimates the reading's probability given those before it, and dividing "
                "by L makes the weights add up to 1.",
                value=[*map(Number, reading[:6]), *["…"] * (len(reading) > 6)],
            ),
            Table([symbol("i"), *header], rows),
            part_shown(len(rows), n),
            rest,
            *equations,
        ),
        Step(
            _(
                "The weighted mean estimates the state. Uneven weights waste particles, and the effective "
                "sample size says how many equal ones would do as well."
            ),
            Equation(
                symbol("E[x]" if len(means) == 1 else "E[x_{1}]"),
                total([*weighted, *others[1]]),
                resolving(means[0], sds[0]),
            ),
            Equation(symbol("∑ w^{2}"), squares, 1 / result.ess[t]),
            Equation(symbol("ESS"), Number(1) / (1 / result.ess[t]), result.ess[t], symbol("1 / ∑ w^{2}")),
        ),
    ]


def _resampling(result: "Filtered", trace: Trace, at: Resampling) -> Step:
    n = len(result.weights)
    rows = [
        [i + 1, weight, n * weight, copies]
        for i, (weight, copies) in enumerate(zip(at.weights, at.copies, strict=True))
    ]
    why = _(
        "After step {step} the effective sample size is {ess}, under the threshold of {least}. Resample, so "
        "that effort goes where the weight is: heavy particles are copied, light ones dropped, and all get "
        "equal weight.",
        step=at.t - 1,
        ess=result.ess[at.t - 1],
        least=trace.threshold * n,
    )
    if trace.threshold == 1:
        why = _(
            "Resample after every step: heavy particles are copied, light ones dropped, and all get equal "
            "weight."
        )
    return Step(
        why,
        _SCHEMES[trace.scheme],
        Table([_("particle"), _("weight"), _("expected copies"), _("copies")], rows),
        _("{survivors} of the {count} particles are kept.", survivors=at.survivors, count=n),
    )


def working(
    result: "Filtered", trace: Trace, cells: np.ndarray, terms: np.ndarray
) -> tuple[Message, list[Section]]:
    parts = {
        (at.t, 1): Section(_("Step {step}", step=at.t), _weighing(result, at, cells[at.t], terms[at.t]))
        for at in trace.weighings
    }
    draw = _(
        "Draw {count} particles from the initial distribution. Each is a guess at the hidden state, "
        "and they start with equal weights.",
        count=len(result.weights),
    )
    opening = parts[0, 1].steps if (0, 1) in parts else []
    parts[0, 1] = Section(_("Step {step}", step=0), [Step(draw), *opening])
    if first := trace.first_resampling:
        parts[first.t, 0] = Section(_("The first resampling"), [_resampling(result, trace, first)])
    seen = ~np.isnan(cells).all(axis=1)
    logs = [call("ln", from_log(term)) if abs(term) < 500 else Number(term) for term in terms[seen][:3]]
    later = [terms[seen][3:].sum()] * (int(seen.sum()) > 3)
    last = [
        [a + 1, resolving(mean, sd), sd]
        for a, (mean, sd) in enumerate(
            zip(result.means[-1].ravel()[:8], np.sqrt(result.variances[-1].ravel()), strict=False)
        )
    ]
    ending = [
        Step(
            _(
                "The later steps go the same way. The product of every L estimates the likelihood without "
                "bias; here is its logarithm."
            ),
            Equation(
                symbol("ℓ"),
                abridged([*logs, *later] or [0]),
                nats(result.log_likelihood),
                symbol("∑_{t} ln L_{t}"),
                blur=1e-12,
            ),
            _(
                "Steps with no reading to weigh: {count}. There the particles keep their weights.",
                count=int((~seen).sum()),
            )
            if not seen.all()
            else None,
        ),
        Conclusion(
            _(
                "The log-likelihood is about {value}. The particles were resampled at {count} of {steps} "
                "steps, and the least effective sample size was {ess}. The state at the last step:",
                value=nats(result.log_likelihood),
                count=int(result.resampled.sum()),
                steps=len(cells),
                ess=result.ess.min(),
            ),
            Table([_("coordinate"), _("mean"), _("standard deviation")], last),
            part_shown(len(last), result.means[-1].size),
            collapse(result.collapsed, result.ess) if len(result.collapsed) else None,
        ),
    ]
    title = _("Particle filter with {count} particles", count=len(result.weights))
    return title, [*(parts[key] for key in sorted(parts)), Section(_("The whole series"), ending)]
