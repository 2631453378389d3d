"""The working of PCA."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import Message, _, ngettext
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, leading, part_shown, share
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Expression, Matrix, Number, abridged, resolving, symbol
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.pca.model import PCA

_MOST_WRITTEN = 5


def _tables(model: "PCA") -> list[Step]:
    k, d, shares = model.n_components_, model.n_features_in_, model.explained_variance_ratio_
    columns = zip(model.explained_variance_, map(share, shares), shares.cumsum(), strict=True)
    variances = [[f"PC{j + 1}", *row] for j, row in enumerate(columns)][:MOST_ROWS]
    loadings, names = model.loadings_[:, :MOST_COLUMNS], model.columns_
    strongest = leading((loadings**2).sum(axis=1), MOST_ROWS)
    sizes = np.sqrt(model._variances)
    rows = [[names[i], *np.where(np.abs(loadings[i]) > 1e-9 * sizes[i], loadings[i], 0)] for i in strongest]
    meaning = (
        _("The loadings are each column's correlations with the components.")
        if model.standardize
        else _("The loadings are how far each column moves for one standard deviation of a component.")
    )
    return [
        Step(
            _("The variance along each component:"),
            Table(
                [_("principal component"), _("variance"), _("share of the variance"), _("running total")],
                variances,
            ),
            part_shown(len(variances), k),
        ),
        Step(
            meaning,
            Table([_("column"), *(f"PC{j + 1}" for j in range(loadings.shape[1]))], rows),
            part_shown(len(rows), d),
        ),
    ]


def _verdict(model: "PCA") -> list[Message]:
    kept = model.explained_variance_ratio_.cumsum()
    count = min(model.n_components_, int((kept < 0.9).sum()) + 1) if kept[-1] > 1 - 1e-9 else len(kept)
    sentences = [
        ngettext(
            "{count} component holds {share} of the variance.",
            "{count} components hold {share} of the variance.",
            count=count,
            share=f"{kept[count - 1]:.1%}",
        )
    ]
    largest = int(model._variances.argmax())
    if (
        not model.standardize
        and model.n_features_in_ > 1
        and model._variances[largest] > 0.9 * model.total_variance_
    ):
        sentences.append(
            _(
                "Column “{column}” alone has over 90% of it. If the columns are in different units, "
                "standardize them.",
                column=model.columns_[largest],
            )
        )
    return sentences + model._notes()


def summary(model: "PCA") -> list[Step]:
    return [rows_step(model.n_used_, model.n_dropped_), *_tables(model), Conclusion(*_verdict(model))]


def parameters(model: "PCA") -> list[Step]:
    text = _(
        "The first principal component is the direction along which the rows vary most. Each later one is "
        "the direction of most variance at right angles to those before it."
    )
    return [Step(text), *summary(model)]


def findings(model: "PCA", X: Any, time: Any) -> list[Step]:
    caption = _(
        "A point for each row, and an arrow for each column's loadings. Columns whose arrows point the same "
        "way rise together. The bars are the components' shares of the variance, under their running total."
    )
    return [Step(_verdict(model)[0], Picture(lambda lang: model.plot(X, lang), caption))]


def fitting(model: "PCA") -> list[Section]:
    n, value, vector = model.n_used_, model.explained_variance_[0], model.components_[0]
    small = model.n_features_in_ <= _MOST_WRITTEN
    prepare = (
        _(
            "Take each column's mean away and divide by its standard deviation, so that units do not matter. "
            "The covariance matrix S of this table Z holds the correlations."
        )
        if model.standardize
        else _(
            "Take each column's mean away, since only the spread about it matters. S is the covariance "
            "matrix of this centred table Z."
        )
    )
    covariance: list[Any] = [Definition(symbol("S"), symbol("Z^{T}Z") / (symbol("n") - 1))]
    identity = None
    if model._spread is not None:
        spread = model._spread.in_units(model.scale_)
        if small:
            S = Matrix(spread.scatter / (n - 1))
            covariance = [
                Equation(symbol("S"), Matrix(spread.scatter) * (Number(1) / (n - 1)), S, covariance[0].rule)
            ]
            identity = Equation(symbol("S v_{1}"), S * vector[:, None], value * vector[:, None])
        else:
            i, held = int(vector.argmax()), spread.matrix
            row = (held[:, i] @ held if spread.is_root else held[i]) / (n - 1)
            terms = [Number(s) * v for s, v in zip(row, vector, strict=True)]
            identity = Equation(symbol("(S v_{1})_{#}", i + 1), abridged(terms), value * vector[i])
    lead = int(vector.argmax())
    stretched = (
        Equation(symbol("λ_{1}v_{1}"), Number(value) * vector[:, None], value * vector[:, None])
        if small
        else Equation(
            symbol("(λ_{1}v_{1})_{#}", lead + 1), Number(value) * vector[lead], value * vector[lead]
        )
    )
    kept = np.where(np.abs(model.components_) > 1e-12, model.components_, 0)
    steps = [
        Step(prepare, *covariance),
        Step(
            _(
                "The variance along a unit vector v is vᵀSv. It is greatest when S only stretches v, so the "
                "components are the eigenvectors of S, and their variances are its eigenvalues λ."
            ),
            *([identity, stretched] if identity else []),
        ),
        Step(
            _(
                "The singular value decomposition Z = UΣVᵀ gives the same components without forming S: they "
                "are the columns of V, since ZᵀZ = VΣ²Vᵀ."
            ),
            Equation(
                symbol("λ_{1}"),
                Number(model.singular_values_[0]) ** 2 / (Number(n) - 1),
                value,
                symbol("σ_{1}^{2}") / (symbol("n") - 1),
            ),
            Definition(symbol("V_{#}", len(kept)), Matrix(kept.T)) if small else None,
        ),
    ]
    if model.total_variance_:
        steps.append(
            Step(
                _(
                    "Turning the axes keeps the total variance, so a component's share is its part of that "
                    "sum."
                ),
                Equation(
                    symbol("λ_{1}") / symbol("tr S"),
                    Number(value) / abridged(model._variances),
                    model.explained_variance_ratio_[0],
                ),
            )
        )
    return [Section(_("Finding the components"), steps)]


def working(model: "PCA", X: Any) -> list[Section]:
    cells = model._matrix(X).cells
    scores = np.asarray(model.transform(cells))
    if not len(usable := np.flatnonzero(~np.isnan(scores[:, 0]))):
        return []
    i, j, scaled = int(usable[0]), int(model.components_[0].argmax()), model.standardize

    def centred(column: int) -> Expression:
        gap = Number(cells[i, column]) - model.mean_[column]
        return gap / model.scale_[column] if scaled else gap

    terms = [Number(v) * centred(column) for column, v in enumerate(model.components_[0])]
    along = abridged([Number(t) * v for t, v in zip(scores[i], model.components_[:, j], strict=True)])
    size = np.sqrt(model._variances[j]) * model.scale_[j]
    gaps, kept = cells[usable] - model.mean_, scores[usable]
    whole = np.einsum("ij,ij->j", gaps, gaps) @ model.scale_**-2.0
    lost = max(whole - np.einsum("ij,ij", kept, kept), 0.0)  # by Pythagoras
    steps = [
        Step(
            _("A row's score is its projection on a component. Here is row {row}, on the first.", row=i + 1),
            Equation(
                symbol("t_{1}"),
                abridged(terms, 4),
                scores[i, 0],
                symbol("v_{1}^{T}z"),
                blur=1e-12 * np.sqrt(whole),
            ),
        ),
        Step(
            _(
                "To rebuild the row, start at the mean and go along each kept component by its score. Here "
                "is its “{column}”, which was {value}.",
                column=model.columns_[j],
                value=resolving(float(cells[i, j]), size),
            ),
            Equation(
                symbol("x′"),
                Number(model.mean_[j]) + (Number(model.scale_[j]) * along if scaled else along),
                resolving(model.inverse_transform(scores[[i]])[0, j], size),
                blur=1e-12 * size,
            ),
        ),
        Conclusion(
            _(
                "Rebuilt from the kept components, these rows lose {share} of their sum of squares about the "
                "mean.",
                share=f"{lost / (whole or 1):.1%}",
            )
        ),
    ]
    return [Section(_("Scores and reconstruction"), steps)]
