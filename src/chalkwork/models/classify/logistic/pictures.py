"""Odds ratios with their intervals, and the fitted probabilities beside the data."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from scipy.special import expit

from chalkwork.language import _
from chalkwork.models.classify.logistic.prior import level_spans
from chalkwork.models.pictures import dots, legend, thinned
from chalkwork.working.cells import leading
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.classify.logistic.model import LogisticRegression

_MOST_TERMS = 20


def overview(model: "LogisticRegression", X: Any, y: Any, lang: str | None) -> Drawing:
    with_ratios = not model.separating_columns_ and bool(model.terms_)
    if X is None:
        model.coef_  # noqa: B018 (Says so if there are no estimates, and thus nothing to draw.)
    with drawing(lang, 3 if len(model.terms_) * len(model.classes_) <= 12 else 4.2) as figure:
        panels = figure.subplots(1, max(with_ratios + (X is not None), 1), squeeze=False)[0]
        if X is not None:
            _chances(figure, panels[0], model, X, y)
        if with_ratios:
            _ratios(figure, panels[-1], model)
        legend(figure, model.classes_.tolist())
    return figure


def _chances(figure: Drawing, axes: Axes, model: "LogisticRegression", X: Any, y: Any) -> None:
    """For two classes the curve, and for more, how probable each row's class is."""
    scores = model._scores(X)
    codes = scores.argmax(axis=1) if y is None else model._codes(y, len(scores))
    usable = ~np.isnan(scores[:, 0]) & (codes >= 0)
    if not usable.any():
        return
    rows = np.flatnonzero(usable)[thinned(int(usable.sum()))]
    jitter = np.random.default_rng(0).uniform(-1, 1, len(rows))
    if len(model.classes_) > 2:
        dots(axes, codes[rows] + 0.3 * jitter, model.predict_proba(X)[rows, codes[rows]], codes[rows])
        axes.set(
            xticks=[],
            xlabel=figure.words(_("class")),
            ylabel=figure.words(_("probability of the row's class")),
        )
        return
    is_lone = len(model.terms_) == 1
    x = model._coded(X)[:, 0] if is_lone else scores[:, 1]
    dots(axes, x[rows], expit(scores[rows, 1]) if y is None else codes[rows] + 0.025 * jitter, codes[rows])
    low, high = np.flatnonzero(usable)[[x[usable].argmin(), x[usable].argmax()]]
    curve = np.linspace((x[low], scores[low, 1]), (x[high], scores[high, 1]), 300)
    axes.locator_params(axis="x", nbins=5)
    axes.plot(curve[:, 0], expit(curve[:, 1]), color="black")
    if y is not None and len(rows) >= 50:
        edges = np.unique(np.quantile(x[usable], np.linspace(0.1, 0.9, 9)))
        groups = edges.searchsorted(x[usable])
        sizes = np.bincount(groups)
        means = [np.bincount(groups, values[usable])[sizes > 0] / sizes[sizes > 0] for values in (x, codes)]
        axes.plot(*means, "s", color=GREY, label=figure.words(_("share in each tenth")))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    axes.set(
        xlabel=figure.words(model.terms_[0] if is_lone else _("log-odds")),
        ylabel=figure.words(_("probability of {name}", name=model.classes_.tolist()[1])),
    )


def _ratios(figure: Drawing, axes: Axes, model: "LogisticRegression") -> None:
    """For one standard deviation of a column of numbers, so that they can share an axis."""
    (values, errors), units, design = model._in_units(), model._sds.copy(), model._design
    for span in level_spans(design):
        units[span] = 1
    shown = 1 + np.array(leading(np.abs(values * units)[:, 1:].max(axis=0), _MOST_TERMS), dtype=int)
    for j, (value, error) in enumerate(zip(values * units, errors * units, strict=True)):
        heights = np.arange(len(shown)) + 0.6 * ((j + 0.5) / len(values) - 0.5)
        axes.errorbar(
            value[shown] / np.log(10),
            heights,
            xerr=1.96 * error[shown] / np.log(10),
            fmt="o",
            color=colour(j + 1),
        )
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(shown)), [figure.words(design.names[j]) for j in shown])
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel=figure.words(_("odds ratio, for a level or one sd")))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    if (span := np.ptp(ends := np.array(axes.get_xlim()))) < 2:  # Too narrow for whole powers of ten.
        even = np.array(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*10**ends))
        ticks = even[even > 0] if span < 0.8 else [0.03, 0.1, 0.3, 1, 3, 10, 30]
        axes.set_xticks(np.log10(ticks))
        axes.set_xlim(*ends)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda power, _place: f"{10.0 ** min(power, 300):.6g}"))
