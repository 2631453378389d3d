"""The silhouettes of the rows, and their mean for each k."""

from collections.abc import Mapping

import numpy as np

from chalkwork.language import _
from chalkwork.models.cluster.silhouette.widths import Trace
from chalkwork.working.cells import MOST_ROWS, leading
from chalkwork.working.figures import GREY, Drawing, colour, drawing


def profile(trace: Trace, lang: str | None) -> Drawing:
    """A band for each of the largest clusters, with its rows from the best placed down."""
    sizes = np.bincount(trace.codes)
    shown = leading(sizes, MOST_ROWS)
    tops = np.cumsum(sizes[shown] + 0.02 * sizes[shown].sum()) - sizes[shown]
    with drawing(lang, 4.2) as figure:
        axes = figure.subplots()
        for j, top in zip(shown, tops, strict=True):
            widths = np.sort(trace.found.widths[trace.codes == j])[::-1]
            edges = np.linspace(0, len(widths), min(len(widths), 200) + 1)
            picked = widths[np.linspace(0, len(widths) - 1, len(edges) - 1).round().astype(int)]
            axes.stairs(picked, top + edges, orientation="horizontal", fill=True, color=colour(j))
        axes.axvline(trace.value, color="black", linestyle="--", linewidth=1)
        axes.set_yticks(tops + sizes[shown] / 2, [figure.words(trace.levels[j]) for j in shown])
        axes.set(xlabel=figure.words(_("silhouette")), ylabel=figure.words(_("cluster")))
        axes.set_xlim(min(trace.found.widths.min(), 0) - 0.05, 1)
        axes.invert_yaxis()
    return figure


def by_k(scores: Mapping[int, float], chosen: int, lang: str) -> Drawing:
    with drawing(lang, 2.3) as figure:
        axes = figure.subplots()
        axes.plot(list(scores), list(scores.values()), "o-", color=GREY, markersize=5)
        axes.plot(chosen, scores[chosen], "o", color=colour(1), markersize=10)
        axes.set(xlabel="k", ylabel=figure.words(_("mean silhouette")))
        axes.locator_params("x", integer=True)
        axes.margins(y=0.12)
    return figure
