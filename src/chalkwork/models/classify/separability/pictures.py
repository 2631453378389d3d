"""Two classes with their hulls, and the plane or the shared point."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from chalkwork.io.arrays import Matrix
from chalkwork.language import _
from chalkwork.models.classify.separability.verdict import Separability
from chalkwork.models.pictures import dots, legend, telling_columns, thinned
from chalkwork.working.figures import Drawing, colour, drawing


def hulls(
    result: Separability,
    matrix: Matrix,
    places: np.ndarray,
    sides: np.ndarray,
    names: list[Any],
    lang: str | None,
) -> Drawing:
    """With more than two columns, a plane is seen edge on."""
    cells, normal, d = matrix.cells, result.normal, len(result.columns)
    pair = telling_columns(
        np.array([cells[sides].mean(axis=0), cells[~sides].mean(axis=0)]), cells.std(axis=0), 2
    )
    labels: list[Any] = [result.columns[j] for j in pair] + [_("class")]
    points = np.column_stack([cells[:, pair], sides])[:, :2]
    if normal is not None and d > 2:
        points[:, 0], labels[0] = cells @ normal + result.intercept, "w·x + b"
    with drawing(lang, 4.6 if d > 1 else 2.2) as figure:
        axes, rows = figure.subplots(), thinned(len(cells))
        dots(axes, points[rows, 0], points[rows, 1], sides[rows].astype(int))
        for side in 0, 1:
            own = points[sides == side]
            with suppress(QhullError):  # A hull with no area.
                corners = ConvexHull((own - own[0]) / (np.ptp(own, axis=0) + 1e-300)).vertices
                axes.fill(*own[corners].T, color=colour(side), alpha=0.12)
        if result.point is not None:
            shared = [result.point[pair[0]], result.point[pair[1]] if d > 1 else 0.5]
            for row in places.searchsorted(np.asarray(result.rows)):
                axes.plot(
                    *np.array([points[row], shared]).T, "o-", color=colour(int(sides[row])), linewidth=1
                )
            axes.plot(*shared, "X", color="black", markeredgecolor="white", markersize=12)
        elif normal is not None and result.intercept is not None and d == 2:
            foot = points[0] - (points[0] @ normal + result.intercept) * (
                along := normal * np.ptp(points, axis=0) ** 2
            ) / (along @ normal)
            axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
            axes.axline(tuple(foot), slope=-normal[0] / normal[1] if normal[1] else np.inf, color="black")
        else:
            axes.axvline(0 if d > 2 else -result.intercept / normal[0], color="black")  # type: ignore[operator,index]
        axes.set(xlabel=figure.words(labels[0]), ylabel=figure.words(labels[1]))
        if d == 1:
            axes.set_yticks([0, 1], [figure.words(name) for name in names])
        legend(figure, names, _("separating plane") if result.value else None)
    return figure
