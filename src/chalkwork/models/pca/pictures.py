"""The biplot and the scree plot."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from chalkwork.language import _
from chalkwork.models.pictures import dots, thinned
from chalkwork.working.cells import MOST_ROWS
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.pca.model import PCA

MOST_ARROWS = 10


def overview(model: "PCA", X: Any, lang: str | None) -> Drawing:
    scores = np.empty((0, model.n_components_))
    if X is not None:
        cells = model._matrix(X).cells
        scores = np.asarray(model.transform(cells[thinned(len(cells))]))
    with drawing(lang, 4.6) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[5, 2])
        _biplot(figure, left, model, scores[~np.isnan(scores[:, 0])])
        shares = model.explained_variance_ratio_[:MOST_ROWS]
        numbers = np.arange(1, len(shares) + 1)
        right.bar(numbers, shares, color=colour(0))
        right.plot(numbers, shares.cumsum(), "o-", color="black", markersize=3, linewidth=1)
        right.set(
            xlabel=figure.words(_("principal component")), ylabel=figure.words(_("share of the variance"))
        )
        right.set_ylim(0, 1.02)
        right.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        right.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _biplot(figure: Drawing, axes: Axes, model: "PCA", scores: np.ndarray) -> None:
    """The arrows are the loadings, stretched together to the size of the cloud."""
    points, arrows = (np.pad(table, ((0, 0), (0, 1)))[:, :2] for table in (scores, model.loadings_))
    dots(axes, points[:, 0], points[:, 1], np.zeros(len(points), dtype=int))
    lengths = np.hypot(*arrows.T)
    if len(points) and lengths.max() > 0:
        arrows = arrows * np.quantile(np.hypot(*points.T), 0.9) / lengths.max()
    taken: list[np.ndarray] = []
    reach = np.abs(arrows).max() or 1.0
    for j in np.argsort(-lengths, kind="stable")[:MOST_ARROWS]:
        tip = arrows[j]
        axes.annotate("", tuple(tip), (0, 0), arrowprops={"arrowstyle": "->", "color": colour(1), "lw": 1.4})
        place = tip + np.copysign(0.03 * reach, tip)
        while any((np.abs(place - other) < np.array([0.7, 0.16]) * reach).all() for other in taken):
            place[1] += np.copysign(0.03 * reach, tip[1])
        taken.append(place)
        backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
        axes.text(
            place[0],
            place[1],
            figure.words(model.columns_[j], 21),
            ha="left" if tip[0] > 0 else "right",
            va="center",
            bbox=backing,
        )
    axes.update_datalim([(0, 0), *(place * [2, 1.1] for place in taken)])
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.autoscale_view()
    axes.set_aspect("equal", adjustable="datalim")
    for j, share in enumerate(model.explained_variance_ratio_[:2]):
        (axes.set_ylabel if j else axes.set_xlabel)(f"PC{j + 1} ({share:.1%})")
