"""Steps that naive Bayes and discriminant analysis share."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from chalkwork.language import _
from chalkwork.models.classify.base import NO_Y
from chalkwork.models.classify.generative.model import GenerativeClassifier
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_ROWS, part_shown, share
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import LEAST_LOG, Number, abridged, from_log, symbol
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Table

_LOOKED_AT, _LISTED = 500, 10
_GAUSSIANS = _(
    "Each class's Gaussian along the columns that best tell the classes apart. With two columns, an ellipse "
    "lies two standard deviations from its mean, and the shading shows which class those two would choose."
)


def fit_steps(model: GenerativeClassifier) -> list[Step]:
    return [rows_step(model.n_used_, model.n_dropped_), *map(Step, model._notes())]


def fitting(model: GenerativeClassifier) -> list[Section]:
    """The fit has no iterations to tell of."""
    return []


def findings(
    model: GenerativeClassifier, X: Any, time: Any, y: Any = None, sample_weight: Any = None
) -> list[Step]:
    bars = _("What speaks most for each class, and how much it adds to that class's log odds.")
    drawn = Picture(lambda lang: model.plot(X, lang, y), bars if model._drawn is None else _GAUSSIANS)
    note = NO_Y if y is None and model._drawn is not None else None
    return [Step(_("The picture shows what the model makes of the data."), drawn, note)]


def priors_step(model: GenerativeClassifier) -> Step:
    classes, sizes = model.classes_.tolist(), model._statistics.rows
    rows = list(zip(classes, sizes, model.priors_, strict=True))
    return Step(
        _("Before we look at a row, a class's probability is its share of the rows: its prior."),
        Equation(symbol("P(#)", classes[0]), Number(sizes[0]) / sizes.sum(), model.priors_[0]),
        Table([_("class"), _("rows"), _("prior")], rows[:MOST_ROWS]),
        part_shown(MOST_ROWS, len(rows)),
    )


def leading(scores: np.ndarray) -> tuple[int, int]:
    """The likeliest class and the runner-up; with one class, that twice."""
    order = np.argsort(-scores, kind="stable").tolist()
    return order[0], order[:2][-1]


def listed_rows(scores: np.ndarray) -> list[int]:
    """The first rows of each class that is chosen, taking the classes in turn."""
    chosen = scores[:_LOOKED_AT].argmax(axis=1)
    turns = [np.count_nonzero(chosen[:row] == chosen[row]) for row in range(len(chosen))]
    return np.argsort(turns, kind="stable")[:_LISTED].tolist()


def bayes_steps(model: GenerativeClassifier, row: int, log_likelihoods: np.ndarray) -> list[Step]:
    scores = log_likelihoods + model._log_priors
    order, evidence = np.argsort(-scores, kind="stable"), logsumexp(scores)
    joints = [Number(model.priors_[j]) * from_log(log_likelihoods[j]) for j in order]
    best, chance = model.classes_.tolist()[order[0]], np.exp(scores[order[0]] - evidence)
    rule = symbol("∑_{c} P(c) p(x | c)")
    working = Step(
        _("By Bayes' rule, a class's probability is its share of the sum of prior × likelihood."),
        Equation(symbol("p(x)"), abridged(joints, 4), from_log(evidence), rule),
        Equation(
            symbol("P(# | x)", best), joints[0] / from_log(evidence), chance, None, 1e-6 - 1e-14 * evidence
        ),
    )
    answer = _(
        "Row {row} is classed as {name}, with probability {chance}.", row=row + 1, name=best, chance=chance
    )
    return [working] * bool(evidence > LEAST_LOG) + [Conclusion(answer)]


def rows_section(model: GenerativeClassifier, scores: np.ndarray, rows: list[int], *more: Any) -> Section:
    """Each of ``more`` is a further column: its heading and its cells."""
    classes, shown = model.classes_.tolist(), scores[rows]
    chances = np.exp(shown.max(axis=1) - logsumexp(shown, axis=1))
    columns = [
        (_("row"), [row + 1 for row in rows]),
        (_("class"), [classes[j] for j in shown.argmax(axis=1)]),
        (_("probability"), [*map(share, chances)]),
        *more,
    ]
    header, cells = zip(*columns, strict=True)
    table = Table(header, sorted(zip(*cells, strict=True), key=lambda row: row[0]))
    step = Step(_("Every row is classed in the same way."), table, part_shown(len(rows), len(scores)))
    return Section(_("The rows"), [step], numbered=False)
