"""The k-distance curve, and the clusters as they grow."""

import numpy as np
from matplotlib.patches import Circle

from chalkwork.language import _
from chalkwork.models.cluster.dbscan.model import DBSCAN, knee
from chalkwork.models.cluster.pictures import plane, say_if_thinned
from chalkwork.models.cluster.replay import frame_rows
from chalkwork.working.figures import COLOURS, Drawing, colour, drawing


def k_distances(model: DBSCAN, lang: str) -> Drawing:
    curve, shares = model._curve, np.linspace(0, 100, len(model._curve))
    with drawing(lang, 2.6) as figure:
        axes = figure.subplots()
        axes.plot(shares, curve, "o-", color=colour(0), markevery=[knee(curve)])
        axes.axhline(model.eps_, color=colour(1), linestyle="--", linewidth=1)
        axes.set(xlabel=figure.words(_("rows, sorted (%)")), ylabel=figure.words(_("k-distance")))
        axes.set_ylim(0, 1.1 * max(min(curve[-1], 5 * model.eps_), model.eps_) or 1)
    return figure


def growth(
    model: DBSCAN, values: np.ndarray, labels: np.ndarray, is_core: np.ndarray, opening: bool, lang: str
) -> Drawing:
    rows = frame_rows(len(values))
    with drawing(lang, 4.2) as figure:
        axes, places = plane(figure, model, values[rows], labels[rows])
        waiting = places[(is_core & (labels < 0))[rows]]
        axes.plot(
            *waiting.T, ".", color="black", markersize=6 if len(rows) <= 400 else 3.5, markeredgewidth=0
        )
        if values.shape[1] == 2:
            axes.set_aspect("equal", "datalim")
            for row in np.flatnonzero(labels >= 0)[: 5 * len(COLOURS) * opening]:
                axes.add_artist(Circle(values[row], model.eps_, color=colour(labels[row]), alpha=0.35))
        say_if_thinned(figure, len(values))
    return figure
