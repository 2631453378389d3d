"""The working of Gaussian discriminant analysis."""

from typing import Any

import numpy as np

from chalkwork.distributions.families.density_steps import density_equations
from chalkwork.distributions.families.tables import covariance_table, parameter_table
from chalkwork.language import _
from chalkwork.models.classify.discriminant.model import GaussianDiscriminant
from chalkwork.models.classify.generative import steps as shared
from chalkwork.models.classify.generative.steps import findings as findings, fitting as fitting
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Matrix, Number, abridged, symbol
from chalkwork.working.steps import Block, Section, Step

_LARGEST_MATRIX = 4


def _table(model: GaussianDiscriminant) -> list[Block]:
    leading: list[tuple[Any, Any]] = [(_("class"), model.classes_.tolist()), (_("prior"), model.priors_)]
    return parameter_table(model._densities.family, model._densities.components, leading)


def _gaps(model: GaussianDiscriminant) -> list[Step]:
    why = _(
        "Rows used that have a gap: {count}. Each gap takes the value that the class's Gaussian expects from "
        "the rest of its row, and its uncertainty joins the scatter. Filling and fitting take turns (EM).",
        count=model._n_completed,
    )
    return [Step(why)] * bool(model._n_completed)


def summary(model: GaussianDiscriminant) -> list[Step]:
    return [*shared.fit_steps(model), *_gaps(model), Step(_("Each class's Gaussian:"), *_table(model))]


def parameters(model: GaussianDiscriminant) -> list[Step]:
    family, components = model._densities.family, model._densities.components
    classes = model.classes_.tolist()
    (moments,), j = model._statistics.groups, int(model.priors_.argmax())
    if model._is_tied:
        why = _(
            "All classes are taken to have the same covariance: the scatter of the rows about their own "
            "class's mean, over the number of rows. The boundaries between classes are then straight."
        )
        name, scatter, rows = symbol("Σ"), moments.scatter.sum(axis=0), moments.rows.sum()
        table = None
    else:
        why = _(
            "A class's covariance is the scatter of its rows about their mean, over their number. Since the "
            "covariances differ, the boundaries between classes are curved."
        )
        name, scatter, rows = symbol("Σ_{#}", classes[j]), moments.scatter[j], moments.rows[j]
        table = covariance_table(family, components, _("class"), classes)
    is_plain = family.d <= _LARGEST_MATRIX and not model._notes()
    return [
        *shared.fit_steps(model),
        *_gaps(model),
        shared.priors_step(model),
        Step(
            _("The rows of each class are taken to be Gaussian, about the mean of that class."),
            *_table(model),
        ),
        Step(why, Equation(name, Matrix(scatter) / rows, model.covariances_[j]) if is_plain else None, table),
    ]


def working(model: GaussianDiscriminant, X: Any, y: Any = None, sample_weight: Any = None) -> list[Section]:
    scores, densities, classes = model._scores(X), model._densities, model.classes_.tolist()
    cells = densities.muted(model._matrix(X).cells[:1].astype(float))
    best, rival = shared.leading(scores[0])
    equations = []
    for j in dict.fromkeys((best, rival)):
        family, name = densities.family, symbol("p(x | #)", classes[j])
        equations += density_equations(family, densities.components, j, cells[0], name, with_rule=j == best)
    has_gap = np.isnan(cells).any()
    steps = [
        Step(
            _("A class's likelihood is its density at the row. Here are those of the likeliest classes."),
            _("The row has a gap, so the density is that of its observed cells alone.") if has_gap else None,
            *equations,
        ),
        *shared.bayes_steps(model, 0, densities.log_likelihoods(cells)[:, 0]),
    ]
    odds = scores[0, best] - scores[0, rival]
    if model._is_tied and best != rival and not has_gap and np.isfinite(odds):
        slopes, offset = (array[best] - array[rival] for array in (model.coef_, model.intercept_))
        terms = [Number(offset), *(Number(slope) * x for slope, x in zip(slopes, cells[0], strict=True))]
        straight = _(
            "With one covariance the squared terms cancel, so the log odds of {first} against {second} are "
            "linear in the row. The boundary is where they are 0.",
            first=classes[best],
            second=classes[rival],
        )
        name, rule = symbol("#", _("log odds")), symbol("b + w·x")
        steps.insert(-1, Step(straight, Equation(name, abridged(terms, 6), odds, rule, blur=1e-9)))
    rows = shared.rows_section(model, scores, shared.listed_rows(scores))
    return [Section(_("Classing row {row}", row=1), steps), rows]
