"""The pictures of an HMM: the data over time with its states, the transitions, and a forecast."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.language import _
from chalkwork.models import pictures
from chalkwork.models.hmm.data import Series
from chalkwork.models.hmm.steps import MOST_PANELS
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.hmm.model import HMM
    from chalkwork.models.hmm.results import Forecast

_MOST_BANDS = 600


def picture(model: "HMM", series: Series | None, time: Any, lang: str | None) -> Drawing:
    if series is None:
        with drawing(lang, min(1.8 + 0.4 * model._k, 8)) as figure:
            axes = pictures.heat_map(figure, model.transition_, model._states, model._states)
            axes.set(xlabel=figure.words(_("next state")), ylabel=figure.words(_("state")))
        return figure

    family = model._family
    path, smoothed = model._best_path(series).states, model._smooth(series)
    values = np.hstack([chunk.values[:, : chunk.size] for chunk in series.chunks])
    x, x_name = pictures.time_axis(time, len(path))
    means, sds = family.means(model._components), np.sqrt(family.variances(model._components))
    shown, rows = pictures.telling_columns(means, sds.mean(axis=0), MOST_PANELS), pictures.thinned(len(path))
    openings = np.flatnonzero(series.sequences.edges[1:-1]) + 1
    with_means = not isinstance(family, CategoricalFamily) and np.count_nonzero(np.diff(path[rows])) < 200

    def broken(xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With a gap wherever a sequence ends."""
        gaps = np.minimum(rows.searchsorted(openings), len(rows) - 1)
        return np.insert(xs, gaps, xs[gaps]), np.insert(ys, gaps, np.nan)

    with drawing(lang, 2.0 + 2.4 * len(shown) ** 0.75) as figure:
        *panels, bottom = figure.subplots(
            len(shown) + 1, sharex=True, height_ratios=[3 / len(shown) ** 0.4] * len(shown) + [1]
        )
        for axes, a in zip(panels, shown, strict=True):
            if len(rows) == len(path):
                axes.plot(*broken(x, values[a]), color=GREY, linewidth=0.6)
            pictures.dots(axes, x[rows], values[a, rows], path[rows])
            if isinstance(family, CategoricalFamily):
                if len(alphabet := family.symbols[a]) <= 12:
                    axes.set_yticks(range(len(alphabet)), [figure.words(symbol) for symbol in alphabet])
            elif with_means:
                axes.plot(
                    *broken(x[rows], means[path[rows], a]),
                    color="black",
                    linewidth=1.1,
                    drawstyle="steps-mid",
                )
            for opening in openings[: 100 * (len(openings) <= 100)]:
                axes.axvline(
                    x[opening - 1] + (x[opening] - x[opening - 1]) / 2,
                    color=GREY,
                    linewidth=0.8,
                    linestyle=":",
                )
            axes.set_ylabel(figure.words(family.columns[a]))
        _bands(figure, bottom, x, smoothed)
        pictures.label_time(figure, bottom, x, x_name)
        pictures.legend(figure, model._titles, _("the state's mean") if with_means else None)
    return figure


def _bands(figure: Drawing, axes: Axes, x: np.ndarray, probabilities: np.ndarray) -> None:
    edges = np.unique(np.linspace(0, len(x), _MOST_BANDS + 1).astype(int))
    averaged = np.add.reduceat(probabilities, edges[:-1]) / np.diff(edges)[:, None]
    colours = [colour(j) for j in range(probabilities.shape[1])]
    axes.stackplot(x[(edges[:-1] + edges[1:]) // 2], averaged.T, colors=colours, alpha=0.75, linewidth=0)
    axes.set(ylim=(0, 1), yticks=(0, 1), ylabel=figure.words(_("P(state)")))


def forecast_picture(model: "HMM", forecast: "Forecast", lang: str | None) -> Drawing:
    ahead = np.arange(1, len(forecast.probabilities) + 1)
    with drawing(lang, 2.4 if forecast.means is None else 4.2) as figure:
        if forecast.means is None or forecast.variances is None:
            bottom = figure.subplots()
        else:
            top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
            rows = pictures.thinned(len(ahead))
            mean, reach = forecast.means[rows, 0], 2 * np.sqrt(forecast.variances[rows, 0])
            top.fill_between(ahead[rows], mean - reach, mean + reach, color=GREY, alpha=0.25, linewidth=0)
            top.plot(ahead[rows], mean, ".-", color="black")
            top.set_ylabel(figure.words(_("{column}, mean ± 2 sd", column=model.columns_[0])))
        _bands(figure, bottom, ahead, forecast.probabilities)
        bottom.set_xlabel(figure.words(_("steps ahead")))
        bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
        pictures.legend(figure, model._titles)
    return figure
