"""Paths on contours or on a graph, beside how fast each closes in."""

from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.optimize.driver import Run
from chalkwork.optimize.words import NAMES
from chalkwork.working.figures import GREY, Drawing, colour, drawing


def window(points: np.ndarray, margin: float, count: int) -> list[np.ndarray]:
    """For each coordinate, values that cover the points with room to spare."""
    low, high = points.min(axis=0), points.max(axis=0)
    widths = high - low
    # Equal scales keep right angles right, unless the units are plainly different.
    widths = np.where((widths * 8 > widths.max()) | (widths == 0), widths.max(), widths)
    widths = np.where(widths > 1e-9 * np.abs(high), widths, np.abs(high).max() or 1.0) * (0.5 + margin)
    return [
        np.linspace(mid - half, mid + half, count) for mid, half in zip((low + high) / 2, widths, strict=True)
    ]


def contours(axes: Any, xs: np.ndarray, ys: np.ndarray, heights: np.ndarray) -> None:
    finite = heights[np.isfinite(heights)]
    levels = np.unique(np.quantile(finite, np.linspace(0.05, 0.98, 14) ** 2)) if len(finite) else finite
    if len(levels) > 1:
        axes.contour(
            xs, ys, np.ma.masked_invalid(heights), levels, colors=GREY, linewidths=0.6, linestyles="solid"
        )
    axes.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]])
    axes.set_box_aspect(1)


def _visible(run: Run) -> np.ndarray:
    """The points, up to where a runaway would shrink the rest to a dot."""
    points = np.array([point.x for point in run.path if np.isfinite(point.x).all()])
    if run.status in ("unbounded", "diverged", "unreached"):
        reach = np.abs(points - points[0]).max(axis=1)
        points = points[reach <= 30 * max(np.abs(points[0]).max(), reach[:2].max())]
    return points


def _landscape(axes: Any, runs: list[Run]) -> None:
    f, paths = runs[0].objective, list(map(_visible, runs))
    if len(f.names) == 2:
        xs, ys = window(np.vstack(paths), 0.2, 90)
        contours(axes, xs, ys, np.array([[f.value(np.array([x, y])) for x in xs] for y in ys]))
    else:
        xs = window(np.vstack(paths), 0.1, 400)[0]
        axes.plot(xs, [f.value(x) for x in xs[:, None]], color=GREY)
        axes.axhline(0 if f.seeks_root else np.nan, color="black", linewidth=0.6)
        paths = [np.array([[x[0], f.value(x)] for x in path]) for path in paths]
    for number, (path, run) in enumerate(zip(paths, runs, strict=True)):
        axes.plot(*path.T, "o-" if len(f.names) == 2 else "o", color=colour(number), ms=3, linewidth=0.9)
        axes.plot(*path[-1], "*" * run.converged, color="black", markersize=10, zorder=5)
        if f.seeks_root and not run.interval:  # Down each tangent or secant to the axis, and up to the graph.
            corners = np.repeat(path[run.first - 1 : 8], 2, axis=0)[1:]
            corners[1::2, 1] = 0
            axes.plot(*corners.T, color=colour(number), linewidth=0.7)
    axes.set(xlabel=axes.figure.words(f.names[0]), ylabel=axes.figure.words([*f.names, "f"][1]))


@np.errstate(all="ignore")
def paths_picture(runs: list[Run], lang: str | None) -> Drawing:
    f = runs[0].objective
    ends = [0.0] if f.seeks_root else [run.path[-1].value for run in runs if run.converged]
    least = min(ends, default=0)
    with drawing(lang, 4) as figure:
        *left, axes = figure.subplots(1, 1 + (len(f.names) <= 2), squeeze=False)[0]
        if left:
            _landscape(left[0], runs)
        for number, run in enumerate(runs):
            values = np.array([point.value for point in run.path[run.first - 1 :]])
            errors = np.abs(values - least)
            # Under f's rounding an error is noise, so all such errors are drawn at one level.
            foot = max(1e-15 * abs(least), 1e-32 * errors[0])
            values = np.log10(np.maximum(errors, foot)) if ends else np.clip(values, -1e100, 1e100)
            axes.plot(values, ".-", markersize=3, color=colour(number), label=figure.words(NAMES[run.method]))
        axes.set(
            xlabel=figure.words(_("step")), ylabel=figure.words(_("log₁₀ of the error in f") if ends else "f")
        )
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.legend()
    return figure
