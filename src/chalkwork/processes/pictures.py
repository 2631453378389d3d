"""Paths over the band that holds most of them."""

from typing import TYPE_CHECKING

import numpy as np

from chalkwork.language import _
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.processes.paths import Paths

_MOST_PATHS, _MOST_POINTS = 20, 1000


def paths_picture(paths: "Paths", lang: str | None) -> Drawing:
    columns = np.unique(np.linspace(0, len(paths.times) - 1, _MOST_POINTS).astype(int))
    times, means, reach = paths.times[columns], paths.means[columns], 2 * np.sqrt(paths.variances[columns])
    style = "steps-post" if paths.values.dtype.kind == "i" else "default"
    with drawing(lang, 3.6) as figure:
        axes = figure.subplots()
        band = figure.words(_("mean ± 2 sd"))
        axes.fill_between(
            times, means - reach, means + reach, color=GREY, alpha=0.18, linewidth=0, label=band
        )
        axes.plot(times, means, "--", color="black", linewidth=0.9)
        for number, values in enumerate(paths.values[:_MOST_PATHS]):
            x, y = times, values[columns]
            if paths.arrivals and values[-1] <= _MOST_POINTS:
                x = np.concatenate([[0], paths.arrivals[number], times[-1:]])
                y = np.minimum(np.arange(len(x)), values[-1])
            axes.plot(x, y, drawstyle=style, color=colour(number), linewidth=0.9)
        axes.set(xlabel=figure.words(_("time")), ylabel=figure.words(_("value")))
        axes.legend(loc="upper left")
    return figure
