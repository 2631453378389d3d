"""Trees, spaces, and how variables vary together."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc

from chalkwork.language import _
from chalkwork.probability.causes import Tree
from chalkwork.probability.outcomes import Outcomes, coded, is_numeric
from chalkwork.probability.tables import Grid, as_grid
from chalkwork.probability.variables import spelled
from chalkwork.working.expressions import Number
from chalkwork.working.figures import GREY, Drawing, colour, drawing
from chalkwork.working.writers import TextWriter

MOST_BARS = 40
_ON_WHITE = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}


def _written(number: Any) -> str:
    return Number(number, 3).write(TextWriter("en"), 3)


def tree(tree: Tree, posterior: np.ndarray | None, lang: str | None) -> Drawing:
    shown = tree.shown()
    with drawing(lang, 0.9 + 0.95 * len(shown)) as figure:
        axes = figure.subplots()

        def branch(
            start: tuple[float, float], end: tuple[float, float], p: Any, name: Any, shade: str
        ) -> None:
            axes.plot(*zip(start, end, strict=True), color=shade, linewidth=0.8 + 2.5 * float(p))
            x, y = np.mean([start, end], axis=0)
            axes.text(x, y, _written(p), ha="center", va="center", bbox=_ON_WHITE)
            axes.text(end[0] + 0.05, end[1], figure.words(name, 16), va="center", color=shade, bbox=_ON_WHITE)

        for row, cause in enumerate(shown):
            prior, likelihood, shade = tree.prior[cause], tree.likelihood[cause], colour(row)
            branch((1.6, -row), (2.6, 0.24 - row), likelihood, tree.observation, shade)
            branch((1.6, -row), (2.6, -0.24 - row), 1 - likelihood, _("otherwise"), GREY)
            branch((0, (1 - len(shown)) / 2), (1, -row), prior, tree.name(cause), shade)
            axes.text(4, 0.24 - row, _written(prior * likelihood), ha="center", va="center", color=shade)
            if posterior is not None:
                axes.text(4.8, 0.24 - row, _written(posterior[cause]), ha="center", va="center", color=shade)
        headings = {0.5: _("prior"), 2.1: _("likelihood"), 4: _("product"), 4.8: _("posterior")}
        for x, heading in list(headings.items())[: 3 + (posterior is not None)]:
            axes.text(x, 0.6, figure.words(heading), ha="center", color=GREY)
        axes.text(4, 0.35 - len(shown), f"{figure.words(_('sum'))} {_written(tree.evidence)}", ha="center")
        axes.set(xlim=(-0.1, 5.2), ylim=(0.25 - len(shown), 0.8))
        axes.set_axis_off()
    return figure


def chances(space: Outcomes, event: Any, within: Any, lang: str | None) -> Drawing:
    """A table for two variables, and otherwise bars. Outcomes not ``within`` the condition are faint."""
    grid = as_grid(space, 20)
    kinds = np.ones(len(space), dtype=int) if event is None else within.astype(int) + event
    with drawing(lang, min(1.6 + 0.45 * len(grid.side), 7) if grid else 3) as figure:
        axes = figure.subplots()
        if grid:
            _table(figure, axes, grid, space, None if event is None else kinds)
        else:
            bars(figure, axes, space, kinds)
        if event is not None:
            for kind, name in (2, _("in the event")), (1, _("not in the event")), (0, _("ruled out")):
                if (kinds == kind).any():
                    axes.fill([], [], color=SHADES[kind], label=figure.words(name))
            figure.legend(loc="outside upper right", ncols=3)
    return figure


SHADES = np.array(["#E4E6E9", colour(5), colour(4)])


def _table(figure: Drawing, axes: Axes, grid: Grid, space: Outcomes, kinds: np.ndarray | None) -> None:
    cells = np.array(grid.cells, dtype=float)
    axes.imshow(cells * (kinds is None), cmap="Blues", vmin=0, vmax=1.8 * cells.max(), aspect="auto")
    for place, (row, column) in enumerate(zip(*map(coded, space.columns.values()), strict=True)):
        if kinds is not None:
            axes.bar(column, 0.92, 0.96, row - 0.46, color=SHADES[kinds[place]])
        if len(grid.top) <= 12:
            axes.text(column, row, _written(space.shown(place)), ha="center", va="center")
    for axis, margin in (axes.yaxis, grid.side), (axes.xaxis, grid.top):
        axis.set_ticks(range(len(margin)), [figure.words(spelled(key)) for key in margin.keys()])  # noqa: SIM118
        axis.set_label_text(figure.words(next(iter(margin.columns))))
    for twin, margin in (axes.secondary_yaxis("right"), grid.side), (axes.secondary_xaxis("top"), grid.top):
        twin.set_ticks(
            range(len(margin)), [_written(margin.shown(i)) for i in range(len(margin))], color=GREY
        )
        twin.tick_params(length=0)


def bars(figure: Drawing, axes: Axes, space: Outcomes, kinds: np.ndarray) -> None:
    """Too many outcomes to name are added up along the numeric variable that has most values."""
    sizes = {name: len(set(c[:5000].tolist())) for name, c in space.columns.items() if is_numeric(c)}
    is_along = sizes and (len(space.columns) == 1 or len(space) > (16 if space.counted else MOST_BARS))
    names = [max(sizes, key=sizes.__getitem__)] if is_along else list(space.columns)
    axes.set(xlabel=figure.words(", ".join(names)), ylabel=figure.words(_("probability")))
    if is_along:
        visible = space.shares > 1e-4 * space.shares.max()
        values = space.columns[names[0]][visible].astype(float)
        shares, kinds, bins = space.shares[visible], kinds[visible], min(MOST_BARS, sizes[names[0]])
        if len(values) > 3 * MOST_BARS or len(space.columns) > 1:
            bins = min(bins, max(space.total // 3, 12)) if space.counted else bins
            parts = [[cells[kinds == kind] for kind in (2, 1, 0)] for cells in (values, shares)]
            axes.hist(parts[0], bins, weights=parts[1], color=list(SHADES[::-1]), stacked=True)
            return
        width = max(0.8 * np.diff(np.sort(values)).min(initial=np.ptp(values) or 1), np.ptp(values) / 200)
        axes.bar(values, shares, width, color=SHADES[kinds])
        axes.locator_params("x", integer=bool((values % 1 == 0).all()))
        return
    shown = space.likeliest(MOST_BARS if len(space) <= MOST_BARS else 16)
    labels = [figure.words(spelled(key)) for key in space.keys(shown)]
    axes.bar(range(len(shown)), space.shares[shown], color=SHADES[kinds[shown]])
    axes.set_xticks(range(len(shown)), labels, rotation=90 * (sum(map(len, labels)) > 70))


def angle(labels: list[str], sds: list[float], degrees: float, lang: str | None) -> Drawing:
    """Two variables as vectors. Their units may differ, so both are drawn with length 1."""
    with drawing(lang, 2.8) as figure:
        axes = figure.subplots()
        for number, turn in enumerate([0, math.radians(degrees)] if math.isfinite(degrees) else []):
            tip = math.cos(turn), math.sin(turn)
            axes.annotate("", tip, (0, 0), arrowprops={"arrowstyle": "-|>", "color": colour(number), "lw": 2})
            label = f"{figure.words(labels[number])} ({figure.words(_('sd'))} {_written(sds[number])})"
            axes.text(tip[0], tip[1] + (0.06 if number else -0.15), label, ha="center", color=colour(number))
            if number:
                axes.add_patch(Arc((0, 0), 0.5, 0.5, theta2=degrees, color=GREY))
                axes.text(0.3 * math.cos(turn / 2), 0.3 * math.sin(turn / 2), f"{degrees:.1f}°", va="center")
        left = math.cos(math.radians(degrees)) if degrees > 90 else 0
        axes.set(xlim=(left - 0.5, 1.5), ylim=(-0.2, 1.2), aspect="equal")
        axes.set_axis_off()
    return figure


def ellipses(before: tuple[np.ndarray, ...], after: tuple[np.ndarray, ...], lang: str | None) -> Drawing:
    """The first two entries. A covariance may be singular, and its ellipse then a line."""
    from chalkwork.distributions.gaussian_pictures import outline

    with drawing(lang, 3.4) as figure:
        for number, axes in enumerate(figure.subplots(1, 2)):
            (mean, cov), shade = (before, after)[number], colour(number)
            size, letter = min(len(mean), 2), "xy"[number]
            centre = np.pad(mean[:2, 0].astype(float), (0, 2 - size))
            cov = np.pad(cov[:2, :2].astype(float), (0, 2 - size)) + 1e-300 * np.eye(2)
            for radius in 1, 2:
                axes.fill(*outline(centre, cov, radius), facecolor=(shade, 0.15), edgecolor=shade)
            axes.plot(*centre, "+", color=shade)
            axes.set(xlabel=f"{letter}1", ylabel=f"{letter}2")
            axes.yaxis.set_visible(size == 2)
        figure.suptitle(figure.words(_("1 and 2 standard deviations from the mean")), fontsize=9, color=GREY)
    return figure
