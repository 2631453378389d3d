"""The working of a support vector machine."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import _
from chalkwork.models.classify.base import NO_Y
from chalkwork.models.similarity.base import whole_rows
from chalkwork.models.similarity.basic import Linear
from chalkwork.models.similarity.steps import kernel_step, similarity_step, values_table, weighed
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Definition, Equation, Rising
from chalkwork.working.expressions import Number, call, resolving, symbol, total
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.classify.svm.model import SVM

_SHOWN = 10


def _counts(model: "SVM") -> Step:
    rows = list(zip(model.classes_.tolist(), model.n_support_.tolist(), strict=True))[:MOST_ROWS]
    text = _(
        "With C = {price}, the fit rests on {count} of the {rows} rows: its support vectors.",
        price=Number(model._C),
        count=len(model.support_),
        rows=model.n_used_,
    )
    return Step(
        text, Table([_("class"), _("support vectors")], rows), part_shown(len(rows), len(model.classes_))
    )


def summary(model: "SVM") -> list[Step]:
    kernel = Step(_("The kernel:"), *values_table(model.kernel_, model.columns_))
    return [rows_step(model.n_used_, model.n_dropped_), kernel, _counts(model), *map(Step, model._notes())]


def findings(model: "SVM", X: Any, time: Any, y: Any = None) -> list[Step]:
    caption = (
        _("A solid line is a boundary, dashed lines are its margin, and rings mark the support vectors.")
        if model.n_features_in_ == 2
        else _(
            "Each row's score f(x). The boundary is at 0, the margin at ±1, and rings mark support vectors."
        )
    )
    picture = Picture(lambda lang: model.plot(X, lang, y), caption)
    return [
        Step(_("The picture shows what the model makes of the data."), picture, NO_Y if y is None else None)
    ]


def parameters(model: "SVM") -> list[Step]:
    text = _(
        "Call two classes y = -1 and y = 1. The SVM looks for a score f(x) = w·φ(x) + b with y f(x) ≥ 1 at "
        "each row, where φ(x) is the row in a space whose dot product is the kernel. The widest margin "
        "between f = -1 and f = 1 has the least ‖w‖. A row may fall short by a slack ξ, at a price of C for "
        "each unit."
    )
    cost = Definition(symbol("P"), symbol("‖w‖^{2}") / 2 + symbol("C ∑_{i} ξ_{i}"))
    pairs = (
        _(
            "Each pair of classes has its own boundary, and the pairs vote. The working follows that of "
            "“{low}” (y = -1) and “{high}” (y = 1).",
            low=model.classes_[0],
            high=model.classes_[1],
        )
        if len(model.classes_) > 2
        else None
    )
    return [
        rows_step(model.n_used_, model.n_dropped_),
        Step(text, cost, pairs),
        kernel_step(model.kernel_, model.columns_),
        _counts(model),
    ]


def _support(model: "SVM", own: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> Step:
    columns = model.columns_ if model.n_features_in_ <= 2 else []
    vectors, alphas = model.support_vectors_[own, : len(columns)], abs(weights)
    bound = alphas >= model._C * (1 - 1e-9)
    # Some of each kind: on the margin or at the bound, and of either class.
    kinds = 2 * bound + (weights > 0)
    turns = np.array([np.cumsum(kinds == kind) for kind in range(4)])[kinds, np.arange(len(own))]
    rows = [
        [
            int(model.support_[own[i]]) + 1,
            Number(np.sign(weights[i])),
            Number(alphas[i]),
            Number(round(np.sign(weights[i]) * scores[i], 4)),
            *map(resolving, vectors[i], np.ptp(vectors, axis=0)),
        ]
        for i in sorted(np.argsort(turns, kind="stable")[:_SHOWN], key=lambda i: (kinds[i], own[i]))
    ]
    text = _(
        "Only the support vectors have α above 0, and the other rows could be removed. Those with α under C "
        "({free}) lie on the margin, where y f(x) = 1, which fixes b. Those with α = C ({bound}) may lie "
        "inside it, or on the wrong side.",
        free=int((~bound).sum()),
        bound=int(bound.sum()),
    )
    header = [_("row"), symbol("y"), symbol("α"), symbol("y f(x)"), *columns]
    offset = Definition(symbol("f(x)"), symbol("∑_{i} α_{i} y_{i} k(x_{i}, x) + b"))
    loose = _("Here none is under C, so a range of b is equally good, and its middle is taken.")
    return Step(
        text, loose if bound.all() else None, offset, Table(header, rows), part_shown(len(rows), len(own))
    )


def fitting(model: "SVM") -> list[Section]:
    own, weights = model._pair(0)
    vectors, b = model.support_vectors_[own], model.offsets_[0]
    alphas, signs = abs(weights), np.sign(weights)
    pulls = model.kernel_.weighted(vectors, vectors, weights)
    square, slack = max(weights @ pulls, 0.0), np.maximum(1 - signs * (pulls + b), 0).sum()
    dual, primal = alphas.sum() - square / 2, square / 2 + model._C * slack
    blur = 1e-12 * alphas.sum() ** 2 * model.kernel_.diagonal(vectors).max()
    steps = [
        Step(
            _(
                "Give each row a Lagrange multiplier α. Making P least is then the same as making the dual D "
                "greatest, and in D the rows appear only through the kernel. The solver (LIBSVM) improves "
                "two multipliers at a time."
            ),
            Definition(symbol("D"), symbol("∑_{i} α_{i}") - symbol("‖w‖^{2}") / 2),
            Definition(symbol("‖w‖^{2}"), symbol("∑_{i} ∑_{j} α_{i} α_{j} y_{i} y_{j} k(x_{i}, x_{j})")),
        ),
        _support(model, own, weights, pulls + b),
        Step(
            _(
                "The multipliers keep the dual's constraints: the support vectors' least and greatest lie "
                "between 0 and C, and the classes balance."
            ),
            Rising([Number(value) for value in (0, alphas.min(), alphas.max(), model._C)]),
            Equation(
                symbol("∑_{i} α_{i} y_{i}"), Number(alphas[signs > 0].sum()) - alphas[signs < 0].sum(), 0
            ),
        ),
        Step(
            _(
                "The margin is measured in the kernel's space, where the boundary is flat. Here b = {b}.",
                b=Number(b),
            ),
            Equation(
                symbol("‖w‖^{2}"),
                weighed(weights, pulls),
                square,
                symbol("∑_{i} α_{i} y_{i} (f(x_{i}) − b)"),
                blur=blur,
            ),
            Equation(
                symbol("#", _("margin width")), 2 / call("√", square), 2 / square**0.5, 2 / symbol("‖w‖")
            )
            if square > blur
            else None,
        ),
        Step(
            _("No D can exceed any P, so the gap between them bounds how far this fit is from the best."),
            Equation(symbol("D"), Number(alphas.sum()) - Number(square) / 2, Number(dual, 6)),
            Equation(symbol("P"), Number(square) / 2 + Number(model._C) * slack, Number(primal, 6)),
            Rising([Number(dual, 6), Number(primal, 6)]),
        ),
    ]
    if isinstance(model.kernel_, Linear):
        slopes = model.coef_[0]
        rows = [
            [name, Number(slope)] for name, slope in zip(model.columns_[:MOST_ROWS], slopes, strict=False)
        ]
        text = _(
            "With a linear kernel, f is {constant} plus a slope times each column, in its own units.",
            constant=Number(model.intercept_[0]),
        )
        steps.append(Step(text, Table([_("column"), _("slope")], rows), part_shown(len(rows), len(slopes))))
    title = _(
        "The dual: “{low}” (y = -1) against “{high}” (y = 1)", low=model.classes_[0], high=model.classes_[1]
    )
    return [Section(title, [*steps, *map(Step, model._notes())])]


def working(model: "SVM", X: Any, y: Any = None) -> list[Section]:
    rows = model._rows(X)
    if not len(whole := whole_rows(rows)):
        return []
    row, number, names = rows[whole[:1]], int(whole[0]) + 1, model.classes_.tolist()
    margins, (own, weights) = model._margins(row)[0], model._pair(0)
    similar = model.kernel_.matrix(row, model.support_vectors_[own])[0]
    order = np.argsort(-abs(weights * similar), kind="stable")
    first = own[order[0]]
    text = _(
        "Compare row {row} with each support vector. The one that counts most is row {other} of the fit:",
        row=number,
        other=int(model.support_[first]) + 1,
    )
    steps = [
        similarity_step(text, model.kernel_, row[0], model.support_vectors_[first]),
        Step(
            _(
                "Weigh each likeness by α y, and add b. A score above 0 means “{high}” and not “{low}”.",
                high=names[1],
                low=names[0],
            ),
            _("The first rows are written out, and the last term of a sum gathers the rest.")
            if len(own) > 4
            else None,
            Equation(
                symbol("f(x)"),
                total([weighed(weights[order], similar[order]), model.offsets_[0]]),
                margins[0],
                blur=1e-12 * abs(weights) @ abs(similar),
            ),
        ),
    ]
    if len(names) > 2:
        votes = [
            [names[low], names[high], Number(margin), names[high if margin > 0 else low]]
            for low, high, margin in zip(*model._pairs, margins[:MOST_ROWS], strict=False)
        ]
        table = Table([symbol("y = −1"), symbol("y = 1"), symbol("f(x)"), _("vote")], votes)
        text = _("Every pair votes in that way. The sizes of the scores settle a tie.")
        steps.append(Step(text, table, part_shown(len(votes), len(margins))))
    steps.append(
        Conclusion(_("The SVM classes row {row} as “{name}”.", row=number, name=model.predict(row)[0]))
    )
    return [Section(_("Classing a row"), steps)]
