"""Each column's distribution, and the map of gaps."""

from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.stats.summaries.descriptions import Description, TableDescription
from chalkwork.stats.summaries.gaps import Missing
from chalkwork.working.cells import leading
from chalkwork.working.figures import Drawing, colour, drawing

_MOST_PANELS, _MOST_BARS, _MOST_COLUMNS = 12, 8, 30


def _draw(axes: Any, one: Description) -> None:
    words = axes.figure.words
    axes.set_title(words(one.name), fontsize=9.5)
    if not one.is_numeric:
        labels = [words(label, 24) for label in one.counts][:_MOST_BARS]
        axes.barh(range(len(labels)), list(one.counts.values())[:_MOST_BARS], color=colour(2), alpha=0.6)
        axes.set_yticks(range(len(labels)), labels)
        axes.invert_yaxis()
    elif one.n_used:
        edges, counts = one._histogram[0], np.diff(one._histogram[1])
        axes.stairs(counts, edges, fill=True, color=colour(0), alpha=0.5)
        axes.vlines(edges[1:-1], 0, counts[1:], color="white", linewidth=0.6)
        axes.locator_params(axis="y", integer=True)
        axes.axvspan(
            one.quantiles[0.25], one.quantiles[0.75], 0, 0.04, color="black", label=words(_("middle half"))
        )
        axes.axvline(one.median, color="black", linewidth=1, label=words(_("median")))
        axes.axvline(one.mean, color=colour(1), linestyle="--", linewidth=1, label=words(_("mean")))


def column(one: Description, lang: str | None) -> Drawing:
    return _panels([one], lang)


def table(whole: TableDescription, lang: str | None) -> Drawing:
    return _panels(list(whole.descriptions.values())[:_MOST_PANELS], lang)


def _panels(columns: list[Description], lang: str | None) -> Drawing:
    rows = (len(columns) + 2) // 3
    with drawing(lang, 1.9 * rows + 1) as figure:
        for place, one in enumerate(columns):
            _draw(figure.add_subplot(rows, min(len(columns), 3), place + 1), one)
        if marked := [axes for axes in figure.axes if axes.lines]:
            figure.legend(*marked[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def missing(gaps: Missing, lang: str | None) -> Drawing:
    counts = gaps.together.diagonal()
    shown = np.array(leading(counts, _MOST_COLUMNS))
    with drawing(lang, 1.9 + 0.22 * len(shown)) as figure:
        where, together = figure.subplots(1, 2, sharey=True, width_ratios=(5, 3))
        names = np.array(list(gaps.counts))[shown]
        look = {"aspect": "auto", "cmap": "Oranges", "vmin": 0, "vmax": 1}
        shares, extent = gaps._shares[shown], (0.5, gaps.n_used + 0.5, len(shown) - 0.5, -0.5)
        # One gap in a long stretch must still show.
        where.imshow(
            np.where(shares > 0, 0.3 + 0.7 * shares, 0), extent=extent, interpolation="nearest", **look
        )
        where.set_yticks(
            range(len(shown)),
            [f"{number + 1}  {figure.words(name, 24)}" for number, name in enumerate(names)],
        )
        where.set(xlabel=figure.words(_("row")), title=figure.words(_("where values are missing")))
        both = gaps.together[np.ix_(shown, shown)]
        together.imshow(0.7 * both / np.maximum(counts[shown, None], 1), interpolation="nearest", **look)
        for row, place in np.argwhere(both * (len(shown) <= 10)):
            together.text(place, row, both[row, place], ha="center", va="center", fontsize=8)
        together.set_xticks(range(len(shown)), range(1, len(shown) + 1), fontsize=9 if len(shown) < 16 else 5)
        together.set(xlabel=figure.words(_("column")), title=figure.words(_("both missing")))
    return figure
