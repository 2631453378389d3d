"""Paths over the band that holds most of them."""

import numpy as np

from chalkwork.language import _
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_PATHS, _MOST_POINTS = 20, 1000


def paths_picture(
    times: np.ndarray,
    values: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    arrivals: list[np.ndarray] | None,
    lang: str | None,
) -> Drawing:
    columns = np.unique(np.linspace(0, len(times) - 1, _MOST_POINTS).astype(int))
    times, means, reach = times[columns], means[columns], 2 * np.sqrt(variances[columns])
    style = "steps-post" if values.dtype.kind == "i" else "default"
    with drawing(lang, 3.6) as figure:
        axes = figure.subplots()
        band = figure.words(_("mean ± 2 sd"))
        axes.fill_between(
            times, means - reach, means + reach, color=GREY, alpha=0.18, linewidth=0, label=band
        )
        axes.plot(times, means, "--", color="black", linewidth=0.9)
        for number, path in enumerate(values[:_MOST_PATHS]):
            x, y = times, path[columns]
            if arrivals and path[-1] <= _MOST_POINTS:
                x = np.concatenate([[0], arrivals[number], times[-1:]])
                y = np.minimum(np.arange(len(x)), path[-1])
            axes.plot(x, y, drawstyle=style, color=colour(number), linewidth=0.9)
        axes.set(xlabel=figure.words(_("time")), ylabel=figure.words(_("value")))
        axes.legend(loc="upper left")
    return figure
