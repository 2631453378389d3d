"""Trees, tables, tails, running means and histograms."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc

from chalkwork.language import _
from chalkwork.probability.causes import Tree
from chalkwork.probability.laws import Law, Span
from chalkwork.probability.outcomes import Outcomes, coded, is_numeric
from chalkwork.probability.tables import Grid, as_grid
from chalkwork.probability.variables import spelled
from chalkwork.working.expressions import Number
from chalkwork.working.figures import GREY, Drawing, colour, drawing
from chalkwork.working.writers import TextWriter

_MOST_BARS = 40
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
            axes.text(end[0] + 0.05, end[1], figure.words(name), va="center", color=shade, bbox=_ON_WHITE)

        for row, cause in enumerate(shown):
            prior, likelihood, shade = tree.prior[cause], tree.likelihood[cause], colour(row)
            branch((1.6, -row), (2.6, 0.24 - row), likelihood, tree.observation, shade)
            branch((1.6, -row), (2.6, -0.24 - row), 1 - likelihood, _("otherwise"), GREY)
            branch((0, (1 - len(shown)) / 2), (1, -row), prior, tree.causes[cause], shade)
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
            _bars(figure, axes, space, kinds)
        if event is not None:
            for kind, name in (2, _("in the event")), (1, _("not in the event")), (0, _("ruled out")):
                if (kinds == kind).any():
                    axes.fill([], [], color=_SHADES[kind], label=figure.words(name))
            figure.legend(loc="outside upper right", ncols=3)
    return figure


_SHADES = np.array(["#E4E6E9", colour(5), colour(4)])


def _table(figure: Drawing, axes: Axes, grid: Grid, space: Outcomes, kinds: np.ndarray | None) -> None:
    cells = np.array(grid.cells, dtype=float)
    axes.imshow(cells * (kinds is None), cmap="Blues", vmin=0, vmax=1.8 * cells.max(), aspect="auto")
    for place, (row, column) in enumerate(zip(*map(coded, space.columns.values()), strict=True)):
        if kinds is not None:
            axes.bar(column, 0.92, 0.96, row - 0.46, color=_SHADES[kinds[place]])
        if len(grid.top) <= 12:
            axes.text(column, row, _written(space.shown(place)), ha="center", va="center")
    for axis, margin in (axes.yaxis, grid.side), (axes.xaxis, grid.top):
        axis.set_ticks(range(len(margin)), [figure.words(spelled(key)) for key in margin.keys()])  # noqa: SIM118
        axis.set_label_text(figure.words(*margin.columns))
    for twin, margin in (axes.secondary_yaxis("right"), grid.side), (axes.secondary_xaxis("top"), grid.top):
        twin.set_ticks(
            range(len(margin)), [_written(margin.shown(i)) for i in range(len(margin))], color=GREY
        )
        twin.tick_params(length=0)


def _bars(figure: Drawing, axes: Axes, space: Outcomes, kinds: np.ndarray) -> None:
    axes.set(xlabel=figure.words(", ".join(space.columns)), ylabel=figure.words(_("probability")))
    if len(space.columns) == 1 and is_numeric(space.only):
        visible = space.shares > 1e-4 * space.shares.max()
        values, shares, kinds = space.only[visible].astype(float), space.shares[visible], kinds[visible]
        if len(values) > 3 * _MOST_BARS:
            parts = [[cells[kinds == kind] for kind in range(3)] for cells in (values, shares)]
            axes.hist(parts[0], _MOST_BARS, weights=parts[1], color=list(_SHADES), stacked=True)
            return
        width = max(0.8 * np.diff(np.sort(values)).min(initial=np.ptp(values) or 1), np.ptp(values) / 200)
        axes.bar(values, shares, width, color=_SHADES[kinds])
        axes.locator_params("x", integer=bool((values % 1 == 0).all()))
        return
    shown = space.likeliest(_MOST_BARS)
    labels = [figure.words(spelled(key)) for key in space.keys(shown)]
    axes.bar(range(len(shown)), space.shares[shown], color=_SHADES[kinds[shown]])
    axes.set_xticks(range(len(shown)), labels, rotation=90 * (sum(map(len, labels)) > 70))


def _source(figure: Drawing, axes: Axes, source: Any, spans: list[Span]) -> None:
    """A space or a distribution, with ``spans`` of it picked out."""

    def within(x: np.ndarray) -> np.ndarray:
        ends = [(-math.inf if a is None else float(a), math.inf if b is None else float(b)) for a, b in spans]
        return sum(((low <= x) & (x <= high) for low, high in ends), np.zeros(len(x), dtype=int))

    if isinstance(source, Outcomes):
        _bars(figure, axes, source, 1 + within(source.only.astype(float)))
        return
    from chalkwork.distributions.pictures import draw_density

    x = draw_density(axes, source)
    axes.set(xlabel="x", ylabel=figure.words(_("probability") if source.discrete else _("density")))
    if source.discrete:
        axes.vlines(x, 0, source.prob(x) * within(x), color=_SHADES[2], linewidth=4)
    else:
        axes.fill_between(x, source.prob(x), where=(within(x) > 0).tolist(), color=_SHADES[2], linewidth=0)


def bounds(
    law: Law | None, spans: list[Span], reach: float, ratio: float, power: int, lang: str | None
) -> Drawing:
    """The tail, and beside it how the bound and the tail fall as the threshold moves out."""
    reaches = np.linspace(0, 2 * reach, 121)[1:]
    with drawing(lang, 3.2) as figure:
        *left, axes = figure.subplots(1, 2 if law else 1, squeeze=False)[0]
        curve = np.minimum(ratio * (reach / reaches) ** power, 1)
        axes.plot(reaches, curve, color=colour(0), label=figure.words(_("bound")))
        if law:
            _source(figure, left[0], law.source, spans)
            mean = float(law.mean)
            tails = [
                [(t, None)] if power == 1 else [(None, mean - t), (mean + t, None)] for t in reaches.tolist()
            ]
            exact = [float(sum(map(law.chance, tail))) for tail in tails]
            axes.plot(reaches, exact, color=colour(1), label=figure.words(_("exact tail")))
        axes.axvline(reach, color=GREY, linestyle="--", linewidth=0.9)
        axes.set(xlabel="t", ylabel="P(X ≥ t)" if power == 1 else "P(|X − μ| ≥ t)", ylim=(0, 1.03))
        axes.legend()
    return figure


def sample_sizes(unit: float, risk: float, sizes: list[int], lang: str | None) -> Drawing:
    n = np.geomspace(max(sizes[2] / 20, 1), 4.0 * sizes[1], 300)
    normal = [math.erfc(math.sqrt(size / unit / 2)) for size in n]
    curves: list[Any] = [
        (_("Chebyshev's inequality"), unit / n),
        (_("Markov's inequality"), np.sqrt(unit / n)),
        (_("normal"), normal),
    ]
    with drawing(lang, 3.2) as figure:
        axes = figure.subplots()
        for number, (name, curve) in enumerate(curves):
            label = f"{figure.words(name)}: {sizes[number]}"
            axes.semilogx(n, np.minimum(curve, 1), color=colour(number), label=label)
            axes.plot(float(sizes[number]), risk, "o", color=colour(number))
        axes.axhline(risk, color=GREY, linestyle="--", linewidth=0.9)
        axes.set(xlabel="n", ylabel=figure.words(_("chance of a larger error")), ylim=(0, 1.03))
        axes.legend()
    return figure


def running_means(sizes: np.ndarray, means: np.ndarray, mean: float, sd: float, lang: str | None) -> Drawing:
    with drawing(lang, 3.4) as figure:
        axes = figure.subplots()
        for number, run in enumerate(means[:20]):
            axes.semilogx(sizes, run, color=colour(number), linewidth=0.9)
        if math.isfinite(mean):
            axes.axhline(mean, color="black", linestyle="--", linewidth=0.9)
        if math.isfinite(sd):
            reach, label = 2 * sd / np.sqrt(sizes), figure.words(_("mean ± 2 sd"))
            axes.fill_between(
                sizes, mean - reach, mean + reach, color=GREY, alpha=0.18, linewidth=0, label=label
            )
            axes.legend()
        axes.set(xlabel="n", ylabel=figure.words(_("running mean")))
    return figure


def histogram(axes: Axes, values: np.ndarray, label: str) -> tuple[float, float]:
    """On the scale of a density, without a heavy tail. Values on a lattice get whole numbers of its steps."""
    low, first, third, high = np.quantile(values, [0.0005, 0.25, 0.75, 0.9995], method="nearest")
    reach = 4 * (third - first) or math.inf
    low, high = max(low, first - reach), min(high, third + reach)
    width, gaps = (
        (high - low) / _MOST_BARS or 1,
        np.diff(np.unique(values[(low <= values) & (values <= high)])),
    )
    if (step := gaps[gaps > 1e-6 * width].min(initial=width * _MOST_BARS)) > width / 50:
        width, low = step * math.ceil(width / step), low - step / 2
    edges = low + width * np.arange(math.ceil((high - low) / width) + 1)
    axes.stairs(
        np.histogram(values, edges)[0] / len(values) / width, edges, fill=True, color=_SHADES[1], label=label
    )
    return edges[0], edges[-1]


def sample_means(
    source: Any, means: np.ndarray, n: int, mean: float, error: float, lang: str | None
) -> Drawing:
    with drawing(lang, 3.2) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[2, 3])
        _source(figure, left, source, [])
        histogram(right, means, figure.words(_("simulated")))
        if math.isfinite(error):
            z = np.linspace(-4, 4, 200)
            bell = np.exp(-(z**2) / 2) / error / math.sqrt(2 * math.pi)
            right.plot(mean + error * z, bell, color=colour(1), label=figure.words(_("normal")))
        right.set(xlabel=figure.words(_("mean of {n} draws", n=n)), ylabel=figure.words(_("density")))
        right.legend()
    return figure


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
        axes.set(xlim=(-1.6, 1.6), ylim=(-0.2, 1.2), aspect="equal")
        axes.set_axis_off()
    return figure


def ellipses(before: tuple[np.ndarray, ...], after: tuple[np.ndarray, ...], lang: str | None) -> Drawing:
    """The first two entries. A covariance may be singular, and its ellipse then a line."""
    turn = np.linspace(0, 2 * np.pi, 121)
    with drawing(lang, 3.4) as figure:
        for number, (axes, (mean, cov)) in enumerate(
            zip(figure.subplots(1, 2), (before, after), strict=True)
        ):
            size, letter = min(len(mean), 2), "xy"[number]
            centre = np.pad(mean[:2].astype(float), ((0, 2 - size), (0, 0)))
            values, vectors = np.linalg.eigh(np.pad(cov[:2, :2].astype(float), (0, 2 - size)))
            ring = vectors * np.sqrt(abs(values)) @ [np.cos(turn), np.sin(turn)]
            for radius in 1, 2:
                axes.fill(
                    *(centre + radius * ring), facecolor=(colour(number), 0.15), edgecolor=colour(number)
                )
            axes.plot(*centre, "+", color=colour(number))
            axes.set(xlabel=f"{letter}1", ylabel=f"{letter}2")
            axes.yaxis.set_visible(size == 2)
        figure.suptitle(figure.words(_("1 and 2 standard deviations from the mean")), fontsize=9, color=GREY)
    return figure


def change(found: Any, lang: str | None) -> Drawing:
    from chalkwork.probability.transforms.pictures import change_picture

    return change_picture(found, lang)
