"""Densities and their tails."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chalkwork.distributions.base import Distribution
from chalkwork.distributions.categorical import Categorical
from chalkwork.distributions.elliptical import MultivariateNormal
from chalkwork.distributions.simplex import Dirichlet
from chalkwork.distributions.univariate import Univariate
from chalkwork.language import _
from chalkwork.working.expressions import Expression
from chalkwork.working.figures import COLOURS, GREY, Drawing, colour, drawing
from chalkwork.working.writers import TextWriter

_MOST_STEMS, MOST_PANELS = 150, 6


def natural_span(distribution: Univariate) -> tuple[float, float]:
    """Where nearly all the probability lies, without following a heavy tail out of sight."""
    least, most = distribution.support
    if isinstance(distribution, Categorical) or (distribution.discrete and most <= 30):
        return least, most
    low, first, third, high = distribution.quantile([0.001, 0.25, 0.75, 0.999]).tolist()
    reach = 5 * max(third - first, distribution.discrete)
    low, high = max(low, first - reach), min(high, third + reach)
    near = 0.3 * (high - low)
    return least if low - least <= near else low, most if most - high <= near else high


def _grid(distribution: Univariate, span: tuple[float, float]) -> np.ndarray:
    if isinstance(distribution, Categorical):
        return np.sort(distribution.values[np.argsort(-distribution.probabilities)[:_MOST_STEMS]])
    if distribution.discrete:
        return np.unique(np.linspace(np.ceil(span[0]), np.floor(span[1]), 400).round())
    edges = np.linspace(*span, 601)
    return (edges[1:] + edges[:-1]) / 2  # An end may have no finite density.


def _heights(distribution: Univariate, x: np.ndarray) -> np.ndarray:
    if isinstance(distribution, Categorical):
        return distribution.probabilities[distribution._order][np.sort(distribution.values).searchsorted(x)]
    return distribution.prob(x)


def draw_density(
    axes: Axes,
    distribution: Univariate,
    label: str | None = None,
    colour: str = COLOURS[0],
    span: tuple[float, float] | None = None,
) -> np.ndarray:
    """A curve, or stems for a few counts. Returns the values drawn."""
    x = _grid(distribution, span or natural_span(distribution))
    y = _heights(distribution, x)
    if distribution.discrete and len(x) <= _MOST_STEMS:
        axes.vlines(x, 0, y, color=colour, linewidth=1.2, alpha=0.6)
        axes.plot(x, y, "o", color=colour, markersize=4, label=label)
        axes.set_xmargin(0.05 + 1 / (1 + len(x) ** 2))
        axes.xaxis.set_major_locator(MaxNLocator(integer=bool((x % 1 == 0).all())))
    else:
        axes.plot(x, y, color=colour, label=label)
    axes.update_datalim([(x[0], 0)])
    axes.lines[-1].sticky_edges.y[:] = [0]
    if isinstance(distribution, Categorical) and len(x) <= 30:
        figure: Any = axes.figure
        labels = dict(zip(distribution.values.tolist(), distribution.symbols, strict=True))
        axes.set_xticks(x, [figure.words(labels[value]) for value in x.tolist()])
    return x


def _density_panel(figure: Drawing, axes: Axes, distribution: Univariate, span: Any = None) -> np.ndarray:
    axes.set(xlabel="x", ylabel=figure.words(_("probability") if distribution.discrete else _("density")))
    return draw_density(axes, distribution, span=span)


def shaded(distribution: Univariate, low: float, high: float, lang: str | None) -> Drawing:
    (first, last), (least, most) = natural_span(distribution), distribution.support
    ends = [end for end in (low, high) if least <= end <= most and abs(end - first) < 4 * (last - first)]
    room = 0.1 * (last - first)
    span = (
        max(min([first, *(end - room for end in ends)]), least),
        min(max([last, *(end + room for end in ends)]), most),
    )
    with drawing(lang, 3.0) as figure:
        axes = figure.subplots()
        x = _density_panel(figure, axes, distribution, span)
        inside = x[(low <= x) & (x <= high)]
        if distribution.discrete and len(x) <= _MOST_STEMS:
            axes.vlines(inside, 0, _heights(distribution, inside), color=colour(1), linewidth=4)
        else:
            axes.fill_between(
                inside, _heights(distribution, inside), color=colour(1), alpha=0.45, linewidth=0
            )
    return figure


def _with_cdf(figure: Drawing, distribution: Univariate) -> None:
    left, right = figure.subplots(1, 2)
    x = _density_panel(figure, left, distribution)
    if distribution.discrete:
        x = np.concatenate([[x[0] - 0.5], x, [x[-1] + 0.5]])
    right.plot(
        x,
        distribution.cdf(x),
        color=colour(0),
        drawstyle="steps-post" if distribution.discrete else "default",
    )
    right.set(xlabel="x", ylabel="P(X ≤ x)", ylim=(0, 1.03))
    if isinstance(distribution, Categorical):
        right.set_xticks(left.get_xticks(), left.get_xticklabels())
    elif x[0] < distribution.mean < x[-1]:
        left.axvline(
            distribution.mean, color=GREY, linestyle="--", linewidth=0.9, label=figure.words(_("mean"))
        )
        left.legend()


def _name(figure: Drawing, name: Any) -> str:
    return figure.words(name.write(TextWriter(figure.lang), 4) if isinstance(name, Expression) else name)


def _triangle(figure: Drawing, distribution: Dirichlet) -> None:
    first, second = (grid.ravel() for grid in np.meshgrid(*[(np.arange(90) + 1 / 3) / 90] * 2))
    shares = np.column_stack([first, second, 1 - first - second])[first + second < 1]
    corners = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
    logs, axes = distribution.log_prob(shares), figure.subplots()
    heights = np.exp(
        np.minimum(logs - np.quantile(logs, 0.97 if distribution.concentrations.min() < 1 else 1), 0)
    )
    x, y = (shares @ corners).T
    axes.tricontourf(x, y, heights.round(9), np.linspace(0, 1, 11), cmap="Blues")
    axes.plot(*corners[[0, 1, 2, 0]].T, color=GREY)
    for (x, y), name in zip(corners, distribution._names(), strict=True):
        axes.text(x, y + (0.03 if y else -0.06), _name(figure, name), ha="center")
    axes.set(aspect="equal", ylim=(-0.1, 0.97))
    axes.set_axis_off()


def panels(figure: Drawing, count: int) -> list[Axes]:
    """In rows of up to three, for which the figure is made tall enough."""
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure.set_figheight(0.8 + 2.3 * rows)
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def _marginals(figure: Drawing, distribution: Any) -> None:
    names = distribution._names()[:MOST_PANELS]
    for index, axes in enumerate(panels(figure, len(names))):
        _density_panel(figure, axes, distribution.marginal_of(index))
        axes.set_xlabel(_name(figure, names[index]))


def picture(distribution: Distribution, lang: str | None) -> Drawing:
    if isinstance(distribution, MultivariateNormal) and len(distribution.mean) == 2:
        return distribution.ellipse().plot(lang)  # type: ignore[return-value]
    with drawing(lang, 3.2) as figure:
        if isinstance(distribution, Univariate):
            _with_cdf(figure, distribution)
        elif isinstance(distribution, Dirichlet) and len(distribution.mean) == 3:
            _triangle(figure, distribution)
        else:
            _marginals(figure, distribution)
    return figure
