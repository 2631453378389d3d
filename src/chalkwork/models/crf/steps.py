"""The working of a CRF: what it is, and what its training balances."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import Message, _, ngettext
from chalkwork.models.crf import sentence_steps
from chalkwork.models.crf.descent import dot
from chalkwork.models.crf.trace import traced
from chalkwork.models.crf.training import Balance
from chalkwork.working.cells import nats
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.crf.model import CRF

_WEIGHTS_SHOWN = 8


def _strongest(model: "CRF") -> list[Step]:
    features, moves = model.strongest_features(_WEIGHTS_SHOWN), model.strongest_transitions(_WEIGHTS_SHOWN)
    steps = [
        Step(_("The strongest feature weights:"), Table([_("feature"), _("label"), _("weight")], features)),
        Step(
            _("The strongest transition weights:"), Table([_("label"), _("next label"), _("weight")], moves)
        ),
    ]
    return [step for step, rows in zip(steps, (features, moves), strict=True) if rows]


def _size(model: "CRF") -> Message:
    record, weights = model._record, model._weights
    return _(
        "Features: {features}. Weights: {weights}, of which {used} are not 0. Penalties: c1 = {c1}, c2 = "
        "{c2}.",
        features=len(model._vocabulary),
        weights=record.n_weights,
        used=np.count_nonzero(weights.state) + np.count_nonzero(weights.transition),
        c1=record.settings.c1,
        c2=record.settings.c2,
    )


def _stopping(model: "CRF") -> Message:
    facts: dict[str, Any] = {"count": model.n_iter_, "value": nats(model.objective_)}
    if model.converged_:
        return ngettext(
            "Training converged after {count} iteration, at an objective of {value}.",
            "Training converged after {count} iterations, at an objective of {value}.",
            **facts,
        )
    return ngettext(
        "Training stopped without converging after {count} iteration, at an objective of {value}.",
        "Training stopped without converging after {count} iterations, at an objective of {value}.",
        **facts,
    )


def summary(model: "CRF") -> list[Step]:
    return [*_strongest(model), *map(Step, [_size(model), _stopping(model), *model._notes()])]


def parameters(model: "CRF") -> list[Step]:
    return [
        Step(
            _(
                "A CRF scores a whole path of labels y for a sentence x. Each feature f of an item adds its "
                "value times a weight {weight} for the item's label j, and each pair of neighbouring labels "
                "adds a transition weight {move}. A path's probability grows with its score S: {rule}.",
                weight=symbol("w(f, j)"),
                move=symbol("T(i, j)"),
                rule=symbol("P(y | x) = e^{S} / Z"),
            ),
            _(
                "Unlike an HMM, it does not model the sentence itself, so features may overlap and look "
                "anywhere in it. A positive weight favours a label, and a negative one counts against it."
            ),
            _size(model),
            Picture(
                lambda lang: model.plot(None, lang),
                _("The transition weights: blue favours a move, and red counts against it."),
            ),
        ),
        *_strongest(model),
    ]


def fitting(model: "CRF") -> list[Section]:
    record, weights = model._record, model._weights
    c1, c2 = record.settings[:2]
    vector = np.append(weights.state, weights.transition)
    objective: Expression = nats(-record.log_likelihood)
    for size, total in (c1, float(np.abs(vector).sum())), (c2, dot(vector, vector)):
        objective = objective + Number(size) * total if size else objective
    steps = [
        Step(
            _(
                "Training makes the given labels likely, and charges for large weights so that rare features "
                "are not trusted too far. It minimises the objective L, where {likelihood} is the "
                "log-likelihood of the labels. L is convex, so it has no false minimum to be caught in.",
                likelihood=symbol("ℓ"),
            ),
            Equation(
                symbol("L"),
                objective,
                nats(model.objective_),
                rule=symbol("−ℓ" + " + c_{1} ‖w‖_{1}" * bool(c1) + " + c_{2} ‖w‖^{2}" * bool(c2)),
                blur=1e-8,
            ),
            _stopping(model),
            *model._notes(),
            Picture(
                later("models.pictures.convergence", record.history, _("objective")),
                _("The objective at each iteration of L-BFGS."),
            ),
        )
    ]
    return [Section(_("Training: where do the weights come from?"), steps + _balance(model))]


def _balance(model: "CRF") -> list[Step]:
    if not (balances := model._record.balances):
        return []
    (c1, c2, *_others), classes, names = model._record.settings, model._classes, model._vocabulary

    def name(row: Balance) -> Expression:
        if row.is_move:
            return symbol("T(#, #)", classes[row.source], classes[row.label])
        return symbol("w(#, #)", names[row.source], classes[row.label])

    def pull(row: Balance) -> float:
        return 2 * c2 * row.weight + (c1 if row.weight > 0 else -c1)

    first = balances[0]
    slope = Number(first.expected) - first.observed
    slope = slope + Number(2) * c2 * first.weight if c2 else slope
    slope = (slope + c1 if first.weight > 0 else slope - c1) if c1 else slope
    header = [_("weight"), _("its value"), _("observed"), _("expected"), _("difference"), _("penalty's pull")]
    rows = [[name(r), r.weight, r.observed, r.expected, r.observed - r.expected, pull(r)] for r in balances]
    return [
        Step(
            _(
                "Raising a weight helps the given labels as often as it is observed with them, and helps "
                "their rivals as often as the model expects it. So at the minimum, the observed count "
                "exceeds the expected one by just the pull of the penalty. These are the training counts of "
                "the strongest weights."
            ),
            Table(header, rows),
            _("For the first of them, the slope of L shows how near to that balance training came:"),
            Equation(symbol("∂L / ∂w"), slope, first.slope),
            _("A weight stays exactly 0 while its two counts differ by less than c1.") if c1 else None,
        )
    ]


def findings(model: "CRF", X: Any, _time: Any, y: Any = None) -> list[Step]:
    caption = _("Each label's probability at each item. The outlined cells are the likeliest path.")
    drawn = Picture(lambda lang: model.plot(X, lang), caption)
    return [Step(_("The picture shows what the model makes of the first sentence."), drawn)]


def working(model: "CRF", X: Any, y: Any = None) -> list[Section]:
    trace, transition = traced(model, X, y), model.transition_
    return [
        Section(_("The score: why these labels?"), sentence_steps.score(trace)),
        Section(_("The normaliser: how sure is the model?"), sentence_steps.normaliser(trace, transition)),
        Section(_("Marginals: how sure is each label?"), sentence_steps.marginals(trace)),
    ]
