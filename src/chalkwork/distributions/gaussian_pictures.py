"""Multivariate normals as ellipses, in the plane of two of their variables."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from chalkwork.distributions.elliptical import MultivariateNormal
from chalkwork.distributions.pictures import draw_density
from chalkwork.language import Message, _
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.distributions.gaussian_algebra import Ellipse

_MOST_POINTS = 500


def outline(mean: np.ndarray, cov: np.ndarray, radius: float) -> np.ndarray:
    """The x and y of the points at this Mahalanobis distance."""
    turn, sds = np.linspace(0, 2 * np.pi, 121), np.sqrt(cov.diagonal())
    lag = np.arccos(np.clip(cov[0, 1] / sds.prod(), -1, 1))
    return mean[:, None] + radius * sds[:, None] * np.cos([turn, turn + lag])


def draw_normal(
    axes: Axes, normal: MultivariateNormal, pair: Sequence[int], shade: str, label: str | None
) -> None:
    if len(normal.mean) == 1:
        draw_density(axes, normal.marginal_of(0), label, shade)
        return
    mean, cov = normal.mean[list(pair)], normal.cov[np.ix_(pair, pair)]
    for radius in 1, 2:
        axes.fill(*outline(mean, cov, radius), color=shade, alpha=0.12, linewidth=0)
        axes.plot(
            *outline(mean, cov, radius), color=shade, linewidth=1.1, label=label if radius == 1 else None
        )
    axes.plot(*mean, "+", color=shade)


def _names(normal: MultivariateNormal, places: Sequence[int] | None = None) -> list[str]:
    return [normal.names[j] if normal.names else f"x{j + 1}" for j in places or range(len(normal.mean))]


def _label(figure: Drawing, axes: Axes, names: Sequence[str], title: Message | None = None) -> None:
    names = [figure.words(name) for name in names[:2]]
    axes.set(xlabel=names[0], ylabel=names[1] if len(names) > 1 else figure.words(_("density")))
    if len(names) > 1:
        axes.set_title(
            figure.words(title or _("1 and 2 standard deviations from the mean")), fontsize=9, color=GREY
        )
        width, height = axes.dataLim.size
        if 0.2 < width / height < 5:  # Right angles then look right.
            axes.set_aspect("equal", adjustable="datalim")
    if axes.get_legend_handles_labels()[0]:
        axes.legend()


def compared(
    before: Sequence[tuple[Message, MultivariateNormal]],
    found: MultivariateNormal,
    places: Sequence[int] | None,
    lang: str | None,
) -> Drawing:
    with drawing(lang, 3.8) as figure:
        axes = figure.subplots()
        for number, (name, normal) in enumerate(before):
            draw_normal(axes, normal, (0, 1), colour(2 * number), figure.words(name))
        draw_normal(axes, found, (0, 1), colour(bool(before)), figure.words(_("result")) if before else None)
        _label(figure, axes, found.names or _names(found, places))
    return figure


def sliced(
    normal: MultivariateNormal,
    seen: list[int],
    values: np.ndarray,
    rest: list[int],
    found: MultivariateNormal,
    lang: str | None,
) -> Drawing:
    with drawing(lang, 3.6) as figure:
        left, right = figure.subplots(1, 2)
        draw_normal(left, normal, (rest[0], seen[0]), colour(0), None)
        left.axhline(values[0], color=colour(1))
        _label(figure, left, _names(normal, (rest[0], seen[0])))
        draw_density(right, normal.marginal_of(rest[0]), figure.words(_("before")), colour(0))
        draw_density(right, found.marginal_of(0), figure.words(_("after")), colour(1))
        _label(figure, right, _names(normal, rest[:1]))
    return figure


def with_points(normal: MultivariateNormal, rows: np.ndarray, lang: str | None) -> Drawing:
    with drawing(lang, 3.8) as figure:
        axes, rows = figure.subplots(), rows[:_MOST_POINTS]
        draw_normal(axes, normal, (0, 1), colour(0), None)
        heights = rows[:, 1] if rows.shape[1] > 1 else 0 * rows[:, 0]
        axes.plot(
            rows[:, 0], heights, "o", color=colour(1), markersize=5 if len(rows) < 30 else 2, clip_on=False
        )
        _label(figure, axes, _names(normal))
    return figure


def with_axes(normal: MultivariateNormal, level: float, found: "Ellipse", lang: str | None) -> Drawing:
    if len(normal.mean) == 1:
        return compared([], normal, None, lang)
    with drawing(lang, 4.0) as figure:
        axes, mean = figure.subplots(), normal.mean[:2]
        radius = found.semi_axes[0] / math.sqrt(found.variances[0])
        axes.plot(*normal.sample(300, 0)[:, :2].T, ".", color=GREY, markersize=2.5)
        axes.plot(*outline(mean, normal.cov[:2, :2], radius), color=colour(0))
        arrow: dict[str, Any] = {"arrowstyle": "<-", "color": colour(1), "shrinkA": 0, "shrinkB": 0}
        for number, tip in enumerate((found.directions * found.semi_axes).T[:3, :2] + mean, 1):
            axes.annotate("", (mean[0], mean[1]), tip, arrowprops=arrow)
            axes.annotate(f"v{number}", tip, (4, 4), textcoords="offset points", color=colour(1))
        _label(
            figure,
            axes,
            _names(normal),
            _("Random draws; the region of probability {level}", level=f"{level:g}"),
        )
    return figure
