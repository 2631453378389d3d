"""The readings with the estimate behind them, and a forecast."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chalkwork.language import _
from chalkwork.models.kalman.notation import part_names
from chalkwork.models.kalman.results import Case, Forecast, interval
from chalkwork.models.kalman.system import Series
from chalkwork.models.kalman.weak_start import sweep
from chalkwork.models.pictures import label_time, thinned, time_axis
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_SENSORS, _MOST_PANELS = 3, 4


def _band(axes: Axes, x: np.ndarray, breaks: Any, shade: int, *lines: np.ndarray) -> None:
    """A mean between its low and high ends, broken where it is unknown and before each of ``breaks``."""
    mean, low, high = (
        np.insert(np.where(np.isfinite(lines[1]), line, np.nan), breaks, np.nan) for line in lines
    )
    x = np.insert(x, breaks, x[breaks])
    axes.fill_between(x, low, high, color=colour(shade), alpha=0.22, linewidth=0)
    axes.plot(
        x, mean, ".-" if len(x) < 15 else "-", color=colour(shade), linewidth=1.4 if len(x) < 600 else 0.8
    )


def _readings(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(x, y, "o", color=GREY, markersize=3.5 if len(x) <= 400 else 1.8, markeredgewidth=0)


def picture(case: Case, smooth: bool, time: Any, lang: str | None) -> Drawing:
    system, series = case.system, case.series
    rows = thinned(len(series.y))
    found = sweep(system, series, states=True, smooth=smooth).at(rows)
    x, x_name = time_axis(case.time if time is None else time, len(series.y))
    breaks = np.minimum(rows.searchsorted(series.bounds[1:-1]), len(rows) - 1)
    H = system.at("observation", rows)[..., :_MOST_SENSORS, :]
    panels = [
        (name, series.y[:, j], H[..., j : j + 1, :]) for j, name in enumerate(series.columns[:_MOST_SENSORS])
    ]
    for name, (*_names, weights) in zip(part_names(case), case.parts(), strict=True):
        if not any((seen == weights).all() for *_rest, seen in panels):
            panels.append((name, np.full(len(x), np.nan), weights[None]))
    panels = panels[:_MOST_PANELS]
    with drawing(lang, 1.6 + 1.7 * len(panels)) as figure:
        heights = [1.0 if np.isnan(y).all() else 2.0 for _name, y, _weights in panels]
        column = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, height, (name, y, weights) in zip(column, heights, panels, strict=True):
            means, variances = (side[:, 0] for side in found.seen_through(weights, whole=False))
            _readings(axes, x[rows], y[rows])
            _band(axes, x[rows], breaks, 0 if height > 1 else 2, means, *interval(means, variances))
            axes.set_ylabel(figure.words(name))
        figure.align_ylabels()
        label_time(figure, column[-1], x, x_name)
    return figure


def forecast_picture(series: Series, forecast: Forecast, lang: str | None) -> Drawing:
    steps, names = len(forecast.means), series.columns[:_MOST_SENSORS]
    past, rows = series.y[series.bounds[-2] :][-min(max(4 * steps, 60), 2000) :], thinned(steps)
    with drawing(lang, 1.6 + 1.7 * len(names)) as figure:
        column = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
        for j, axes in enumerate(column):
            _readings(axes, np.arange(1 - len(past), 1), past[:, j])
            lines = (line[rows, j] for line in (forecast.means, forecast.low, forecast.high))
            _band(axes, rows + 1, rows[:0], 1, *lines)
            axes.set_ylabel(figure.words(names[j]))
        axes.set_xlabel(figure.words(_("steps ahead")))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return figure
