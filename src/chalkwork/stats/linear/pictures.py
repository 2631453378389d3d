"""Pictures of linear models: the groups or the fit, and the residuals."""

import math
from typing import Any

import numpy as np

from chalkwork.io.columns import Column
from chalkwork.language import _
from chalkwork.stats.linear.comparison_steps import clearest
from chalkwork.stats.linear.comparisons import Pairs
from chalkwork.stats.linear.evidence import probabilities
from chalkwork.stats.linear.layout import Layout, Term
from chalkwork.stats.linear.predictions import predicted
from chalkwork.stats.linear.regression import Fitted
from chalkwork.stats.significance.pictures import against_normal
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_POINTS, _MOST_LINES, _MOST_BARS = 1500, 8, 30
_DOTS: dict[str, Any] = {"s": 14, "alpha": 0.55, "linewidths": 0}


def _some(count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False))


def _label(axes: Any, x: Any, y: Any) -> None:
    axes.set(xlabel=axes.figure.words(x), ylabel=axes.figure.words(y))


def _residuals(left: Any, right: Any, fitted: np.ndarray, residuals: np.ndarray) -> None:
    rows = _some(len(fitted))
    left.scatter(fitted[rows], residuals[rows], color=colour(0), **_DOTS)
    left.axhline(0, color=GREY, linewidth=0.9)
    _label(left, _("fitted"), _("residual"))
    against_normal(right, residuals, _("residual"))


def _intervals(axes: Any, names: list[str], value: Any, low: Any, high: Any, clear: Any = False) -> None:
    places, colours = np.arange(len(names)), np.where(clear | (low > 0) | (high < 0), colour(1), colour(0))
    axes.hlines(places, low, high, colours)
    axes.scatter(value, places, c=colours, s=20)
    axes.axvline(0, color=GREY, linewidth=0.9)
    axes.set_yticks(places, [*map(axes.figure.words, names)])
    axes.set_ylim(len(names) - 0.5, -0.5)


def anova_picture(layout: Layout, terms: list[Term], lang: str | None) -> Drawing:
    """The first factor runs along the axis, with a line for each level of the second."""
    first, *others = layout.factors
    second = next((f for f in others[:1] if len(f.levels or ()) <= _MOST_LINES), None)
    lines = np.zeros_like(first.values) if second is None else second.values
    levels, count, rows = first.levels or [], lines.max() + 1, _some(layout.n_used)
    x, y, line = first.values[layout.cells], layout.origin + layout.values, lines[layout.cells]
    with drawing(lang, 6) as figure:
        axes = figure.subplot_mosaic("aa;bc", height_ratios=[3, 2])
        main, jitter = axes["a"], np.random.default_rng(0).uniform(-0.1, 0.1, len(rows)) / count
        for at in range(count):
            own, shown, offset = line == at, line[rows] == at, 0.3 * (at - (count - 1) / 2) / count
            main.scatter((x[rows] + jitter)[shown] + offset, y[rows][shown], color=colour(at), **_DOTS)
            sizes = np.bincount(x[own], minlength=len(levels))
            means = np.bincount(x[own], y[own], len(levels)) / np.where(sizes, sizes, np.nan)
            name = _("mean") if second is None else f"{second.name}={(second.levels or [])[at]}"
            style: Any = {"color": colour(at + (count == 1)), "label": " " + figure.words(name)}
            main.plot(np.arange(len(levels)) + offset, means, "D-" if count > 1 else "D", **style)
        ticks = range(0, len(levels), math.ceil(len(levels) / 12))
        main.set_xticks(ticks, [figure.words(levels[at]) for at in ticks])
        figure.legend(loc="outside upper center", ncols=min(count, 3))
        _label(main, first.name, layout.response)
        fitted, residuals = layout.residuals(layout.fit(terms))
        _residuals(axes["b"], axes["c"], layout.origin + fitted, residuals)
    return figure


def comparisons_picture(pairs: Pairs, lang: str | None) -> Drawing:
    shown, names = clearest(pairs, _MOST_BARS), pairs.names
    with drawing(lang, 1.2 + 0.22 * len(shown)) as figure:
        axes = figure.subplots()
        value, low, high, p = (
            pairs.columns[name][shown] for name in ("difference", "low", "high", "p_value")
        )
        # Holm's test can part a pair whose interval holds 0.
        _intervals(axes, [names[at] for at in shown], value, low, high, p < 1 - pairs.confidence)
        _label(axes, _("difference"), "")
    return figure


def regression_picture(fitted: Fitted, lang: str | None) -> Drawing:
    top = "ad" if len(fitted.candidates) > 1 else "aa"
    with drawing(lang, 3.4 if fitted.columns is None else 6) as figure:
        axes = figure.subplot_mosaic(top if fitted.columns is None else top + ";bc")
        variables = fitted.solution.design.variables
        if len(variables) == 1 and variables[0].levels is None:
            _curve(axes["a"], fitted)
        else:
            _slopes(axes["a"], fitted)
        if "d" in axes:
            degrees = [str(candidate.degree) for candidate in fitted.candidates]
            axes["d"].bar(degrees, probabilities(fitted.candidates), color=colour(0))
            _label(axes["d"], _("degree"), _("probability"))
        if "b" in axes:
            rows = fitted.rows
            _residuals(axes["b"], axes["c"], rows.response - rows.residuals, rows.residuals)
    return figure


def _curve(axes: Any, fitted: Fitted) -> None:
    (variable,), words = fitted.solution.design.variables, axes.figure.words
    x = np.linspace(variable.low, variable.high, 200)
    band = predicted(fitted, [Column(variable.name, x)])
    for low, high, name, alpha in (
        (band.low, band.high, _("new value"), 0.12),
        (band.mean_low, band.mean_high, _("mean"), 0.3),
    ):
        axes.fill_between(x, low, high, color=colour(1), alpha=alpha, linewidth=0, label=words(name))
    axes.plot(x, band.mean, color=colour(1))
    if fitted.columns is not None:
        rows = _some(len(fitted.rows.response))
        axes.scatter(
            fitted.rows.columns[0].values[rows], fitted.rows.response[rows], color=colour(0), **_DOTS
        )
    axes.legend()
    _label(axes, variable.name, fitted.response)


def _slopes(axes: Any, fitted: Fitted) -> None:
    """On one scale: a number's slope is shown for one standard deviation of its term."""
    solution, reduced = fitted.solution, fitted.solution.reduced
    spreads = np.linalg.norm(reduced.root[1:] @ reduced.design.change(reduced.design.plain), axis=0)
    spreads /= math.sqrt(reduced.weight)
    for variable, span in zip(solution.design.variables, solution.design.spans, strict=True):
        spreads[span] = 1 if variable.levels else spreads[span]
    shown, names = solution.kept[1 : _MOST_BARS + 1] or [0], solution.design.names
    columns = (fitted.table[name][shown] * spreads[shown] for name in ("coefficient", "low", "high"))
    _intervals(axes, [names[at] for at in shown], *columns)
    _label(axes, _("change for a level, or for one sd of a term"), "")


def predictions_picture(response: str, table: tuple[np.ndarray, ...], lang: str | None) -> Drawing:
    mean, mean_low, mean_high, low, high = (column[:_MOST_BARS] for column in table[:5])
    rows = np.arange(1, len(mean) + 1)
    with drawing(lang, 3.2) as figure:
        axes = figure.subplots()
        axes.vlines(rows, low, high, GREY, linewidth=1, label=figure.words(_("new value")))
        axes.vlines(rows, mean_low, mean_high, colour(0), linewidth=3, label=figure.words(_("mean")))
        axes.plot(rows, mean, ".", color="black")
        axes.set_xticks(rows[:: len(rows) // 11 + 1])
        axes.set_xlim(0.5, len(rows) + 0.5)
        figure.legend(loc="outside upper right", ncols=2)
        _label(axes, _("row"), response)
    return figure
