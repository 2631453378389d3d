"""Scatter plots, the heat map of a matrix, and the judges' ranks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from chalkwork.io.columns import Column
from chalkwork.language import _
from chalkwork.stats.association.kinds import as_groups
from chalkwork.stats.association.pair import Pair
from chalkwork.stats.association.pairwise import unit
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.stats.association.matrix import CorrelationMatrix
    from chalkwork.stats.association.sets import Span

_MOST_POINTS, _MOST_NAMES, _MOST_NUMBERED = 2000, 40, 8


def _scatter(figure: Drawing, axes: Axes, x: Column, y: Column, *, line: bool = False) -> None:
    """Labels are jittered, so that their rows can be told apart."""
    rng = np.random.default_rng(0)
    rows = rng.choice(len(x.values), min(len(x.values), _MOST_POINTS), replace=False)
    places = []
    for column, axis in (x, axes.xaxis), (y, axes.yaxis):
        places.append(column.values[rows] + (rng.uniform(-0.18, 0.18, len(rows)) if column.levels else 0))
        axis.set_label_text(figure.words(column.name))
        if column.levels and len(column.levels) <= _MOST_NAMES:
            axis.set_ticks(range(len(column.levels)), [figure.words(level) for level in column.levels])
    axes.scatter(places[0], places[1], 26 if len(rows) < 100 else 10, colour(0), alpha=0.65, linewidths=0)
    if len(rows) < len(x.values):
        axes.set_title(figure.words(_("{shown} of the {count} rows", shown=len(rows), count=len(x.values))))
    if x.levels and not y.levels and not x.ordered:
        means = np.bincount(x.values, y.values) / np.bincount(x.values)
        axes.hlines(means, np.arange(len(means)) - 0.3, np.arange(len(means)) + 0.3, color=colour(1))
    elif line:
        a, b, ends = unit(x.values), unit(y.values), [x.values.argmin(), x.values.argmax()]
        fitted = y.values.mean() + (a @ b) * a[ends] * np.ptp(y.values) / np.ptp(b)
        axes.plot(x.values[ends], fitted, color=colour(1))


def pair_picture(pair: Pair, method: str, lang: str | None) -> Drawing:
    x, y = pair.columns[:2]
    with drawing(lang, 3.8) as figure:
        panels = figure.subplots(1, 1 + ("partial" in method or method == "spearman"), squeeze=False)[0]
        _scatter(figure, panels[0], as_groups(x) if "biserial" in method else x, y, line="pearson" in method)
        if len(panels) > 1:
            if method == "spearman":
                names = [_("rank of {name}", name=c.name).render(figure.lang) for c in (x, y)]
            else:
                names = [_("what is left of {name}", name=c.name).render(figure.lang) for c in (x, y)]
            a, b = map(Column, names, pair.scores)
            _scatter(figure, panels[1], a, b, line=True)
    return figure


def multiple_picture(columns: Sequence[Column], fitted: np.ndarray, lang: str | None) -> Drawing:
    y, x = columns[:2]
    with drawing(lang, 3.8) as figure:
        if len(columns) > 2:
            scaled = y.values.mean() + fitted * np.ptp(y.values) / np.ptp(unit(y.values))
            x = Column(_("best prediction of {name}", name=y.name).render(figure.lang), scaled)
        _scatter(figure, figure.subplots(), x, y, line=True)
    return figure


def canonical_picture(spans: "Sequence[Span]", frames: dict[str, Any], lang: str | None) -> Drawing:
    with drawing(lang, 3.8) as figure:
        left, right = figure.subplots(1, 2)
        sums = []
        for place, (name, side, span) in enumerate(zip(("U₁", "V₁"), "xy", spans, strict=True)):
            weights, loadings = frames[f"{side}_weights"][1].to_numpy(), frames[f"{side}_loadings"][1]
            sums.append(Column(name, weights @ span.units * (span.units.shape[1] - 1) ** 0.5))
            shown = loadings[loadings.abs().nlargest(10).index]
            right.barh(list(map(figure.words, shown.index)), shown, color=colour(2 * place), label=name)
        _scatter(figure, left, sums[0], sums[1], line=True)
        right.axvline(0, color=GREY, linewidth=0.8)
        right.set(xlim=(-1, 1), xticks=[-1, 0, 1], xlabel=figure.words(_("loading")))
        right.invert_yaxis()
        right.legend()
    return figure


def agreement_picture(columns: Sequence[Column], ranks: np.ndarray, lang: str | None) -> Drawing:
    order = ranks.sum(axis=0).argsort(kind="stable")
    order = order[:: len(order) // 200 + 1]
    with drawing(lang, 3.8) as figure:
        axes, places = figure.subplots(), np.arange(len(order))
        for number, (column, own) in enumerate(zip(columns[:10], ranks, strict=False)):
            style, label = "o-" if len(order) <= _MOST_NAMES else ".", " " + figure.words(column.name)
            axes.plot(places, own[order], style, color=colour(number), lw=0.8, alpha=0.7, label=label)
        axes.plot(places, ranks.mean(axis=0)[order], color="black", lw=2, label=figure.words(_("mean")))
        axes.set_xticks(*((places, order + 1) if len(order) <= _MOST_NAMES else ([],)))
        axes.set(xlabel=figure.words(_("items, by their mean rank")), ylabel=figure.words(_("rank")))
        axes.locator_params("y", integer=True)
        figure.legend(loc="outside upper center", ncols=4)
    return figure


def heat_map(result: "CorrelationMatrix", lang: str | None) -> Drawing:
    r, names = result.matrix.to_numpy(), result.matrix.columns
    with drawing(lang, min(1.8 + 0.35 * len(r), 7.2)) as figure:
        axes: Any = figure.subplots()
        axes.set_facecolor("#C8CCD2")  # Shows where there is no coefficient.
        image = axes.imshow(r, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest", aspect="auto")
        if len(r) <= _MOST_NAMES:
            labels = [figure.words(name) for name in names]
            is_long = max(map(len, labels)) * len(r) > 24
            slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_long else {}
            axes.set_xticks(range(len(r)), labels, **slant)
            axes.set_yticks(range(len(r)), labels)
        if len(r) <= _MOST_NUMBERED:
            level = 1 - result.confidence
            marked = result.p_values.to_numpy() < level
            for i, j in np.argwhere(r == r):
                text = f"{round(r[i, j], 2) + 0:.2f}".replace("0.", ".") + "*" * int(marked[i, j])
                ink = "white" if abs(r[i, j]) > 0.6 else "black"
                axes.text(j, i, text, ha="center", va="center", color=ink, fontsize=9 if len(r) < 6 else 7.5)
            axes.set_title(f"* p < {level:.10g}", loc="right", fontsize=9)
        else:
            figure.colorbar(image, shrink=0.8)
        axes.spines[:].set_visible(False)
    return figure
