"""Rows in the colours of their clusters."""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from chalkwork.language import _
from chalkwork.models.cluster.replay import frame_rows
from chalkwork.models.pictures import dots, legend, scatter, telling_columns, thinned
from chalkwork.working.figures import GREY, Drawing, drawing

if TYPE_CHECKING:
    from chalkwork.models.cluster.kmeans import KMeans
    from chalkwork.models.cluster.partition import Partition


def plane(
    figure: Drawing, model: "Partition", values: np.ndarray, labels: np.ndarray
) -> tuple[Axes, np.ndarray]:
    """Draw the rows on the two columns that vary most, with -1 in grey. Returns the axes and the places."""
    axes, names = figure.subplots(), [*model.columns_, _("row")]
    if values.shape[1] == 1:
        pair, places = [0, 1], np.column_stack([values, np.arange(1, len(values) + 1)])
    else:
        pair = telling_columns(values, np.ones(values.shape[1]), 2) if len(values) else [0, 1]
        places = values[:, pair]
    axes.plot(
        *places[labels < 0].T, ".", color=GREY, markersize=9 if len(values) <= 400 else 5, markeredgewidth=0
    )
    dots(axes, places[:, 0], places[:, 1], labels)
    axes.set(xlabel=figure.words(names[pair[0]]), ylabel=figure.words(names[pair[1]]))
    return axes, places


def partition(model: "Partition", values: np.ndarray, lang: str | None) -> Drawing:
    values = values[thinned(len(values))]
    with drawing(lang, 4.6) as figure:
        plane(figure, model, values, model.predict(values) if len(values) else np.zeros(0, dtype=int))
        legend(figure, [_("cluster {name}", name=j) for j in range(min(model.n_clusters_, 99))])
    return figure


def round_of_lloyd(model: "KMeans", X: Any, centres: np.ndarray, lang: str) -> Drawing:
    """The rows as ``centres`` share them out, on the columns that suit the fitted model."""
    whole, then = model._matrix(X).cells, copy.copy(model)
    cells, then.cluster_centers_ = whole[frame_rows(len(whole))], centres
    pair = telling_columns(model._centres, np.ones(cells.shape[1]), 2)
    with drawing(lang, 4.2) as figure:
        scatter(figure, cells, then.predict(cells), centres, pair, model.columns_)
        say_if_thinned(figure, len(whole))
    return figure


def say_if_thinned(figure: Drawing, count: int) -> None:
    if (shown := len(frame_rows(count))) < count:
        text = _("{shown} of the {whole} rows", shown=shown, whole=count)
        figure.axes[0].set_title(figure.words(text), loc="right", size=9.5, y=1)
