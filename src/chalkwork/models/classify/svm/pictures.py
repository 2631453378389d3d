"""An SVM's boundaries, margins and support vectors."""

import zlib
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from chalkwork.models.pictures import dots, legend, thinned
from chalkwork.models.similarity.base import whole_rows
from chalkwork.working.figures import Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.classify.svm.model import SVM

_MOST_PAIRS, _MOST_LINES, _GRID = 3, 28, 120
_LINES: dict[str, Any] = {"colors": "black", "linestyles": ["--", "-", "--"], "linewidths": [0.6, 1.3, 0.6]}


def picture(model: "SVM", X: Any, y: Any, lang: str | None) -> Drawing:
    vectors = model.support_vectors_
    rows, codes = vectors, np.repeat(np.arange(len(model.classes_)), model.n_support_)
    if X is not None and len(whole := whole_rows(given := model._rows(X))):
        rows = given[some := whole[thinned(len(whole))]]
        codes = model._best(rows) if y is None else model._codes(y, len(given))[some]
    is_flat, panels = rows.shape[1] == 2, min(len(model.offsets_), _MOST_PAIRS)
    with drawing(lang, 5 if is_flat else 1.2 + 1.3 * panels) as figure:
        if is_flat:
            axes = figure.subplots()
            _plane(axes, model, rows, codes)
            axes.set(xlabel=figure.words(model.columns_[0]), ylabel=figure.words(model.columns_[1]))
        else:
            for number, axes in enumerate(figure.subplots(panels, sharex=True, squeeze=False).flat):
                names = _scores(axes, model, number, rows, codes)
                axes.set_yticks([0, 1], map(figure.words, names))
            axes.set_xlabel("f(x)")
        legend(figure, model.classes_.tolist())
    return figure


def _rings(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    some = thinned(len(x))
    axes.plot(x[some], y[some], "o", mfc="none", mec="black", mew=0.6, ms=8 if len(x) <= 200 else 4)


def _plane(axes: Axes, model: "SVM", rows: np.ndarray, codes: np.ndarray) -> None:
    both = np.vstack([rows, model.support_vectors_])
    spans = np.where(np.ptp(both, axis=0) > 0, np.ptp(both, axis=0), 1.0)
    grid = np.meshgrid(*(both.min(axis=0) + np.linspace(-0.08, 1.08, _GRID)[:, None] * spans).T)
    points = np.column_stack([side.ravel() for side in grid])
    votes = model._scores(points)
    for code in np.unique(best := votes.argmax(axis=1)):
        axes.contourf(
            *grid, (best == code).reshape(_GRID, _GRID), [0.5, 1.5], colors=[colour(code)], alpha=0.1
        )
    if len(model.offsets_) <= _MOST_LINES:
        leading = np.sort(votes.argsort(axis=1)[:, -2:], axis=1)
        for low, high, margin in zip(*model._pairs, model._margins(points).T, strict=True):
            # A boundary matters only where its two classes lead.
            shown = np.ma.array(margin, mask=(leading != [low, high]).any(axis=1))
            axes.contour(*grid, shown.reshape(_GRID, _GRID), [-1, 0, 1], **_LINES)
    dots(axes, rows[:, 0], rows[:, 1], codes)
    _rings(axes, *model.support_vectors_.T)


def _scores(axes: Axes, model: "SVM", number: int, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """One boundary's two classes as strips along f(x). Returns their names."""
    pair, (own, weights) = [side[number] for side in model._pairs], model._pair(number)
    mine = np.isin(codes, pair)

    def placed(points: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # The scatter depends on the row alone, so that a ring falls on its dot.
        shares = np.array([zlib.crc32(point.tobytes()) for point in points]) / 2**32
        return model._margins(points)[:, number], upper + 0.66 * (shares - 0.5)

    dots(axes, *placed(rows[mine], codes[mine] == pair[1]), codes[mine])
    some = thinned(len(own))
    _rings(axes, *placed(model.support_vectors_[own[some]], weights[some] > 0))
    axes.vlines([-1, 0, 1], -0.5, 1.5, **_LINES)
    return model.classes_[pair]
