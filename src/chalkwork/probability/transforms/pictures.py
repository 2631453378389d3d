"""A change of variables: before, the map, and after."""

import numpy as np
from matplotlib.axes import Axes

from chalkwork.language import _
from chalkwork.probability.transforms.checks import precise
from chalkwork.probability.transforms.solving import Change
from chalkwork.symbolic.numeric import as_function
from chalkwork.working.figures import Drawing, colour, drawing
from chalkwork.working.histograms import histogram


def change_picture(change: Change, lang: str | None) -> Drawing:
    source, is_plain = change.source, len(change.source.symbols) == len(change.ys) == 1
    with drawing(lang, 3.0) as figure:
        before, *middle, after = figure.subplots(1, 2 + is_plain)
        ends = _side(figure, before, source.symbols, source.points, source.density, source.points[0])
        _side(figure, after, change.ys, change.images, change.density, source.points[0])
        for axes in middle:
            x = np.linspace(*ends, 400)[1:-1]
            y = as_function(change.formulas[0], source.symbols)(x)
            cuts = np.searchsorted([float(piece.high) for piece in change.pieces], x)
            for piece in np.unique(cuts):
                axes.plot(x[cuts == piece], y[cuts == piece], color=colour(piece))
            axes.set(xlabel=before.get_xlabel(), ylabel=after.get_xlabel(), ylim=after.get_xlim())
    return figure


def _side(
    figure: Drawing, axes: Axes, symbols: list, points: np.ndarray, density: object, shades: np.ndarray
) -> tuple[float, float]:
    """One variable is a density over a histogram of the points. Several are the points themselves."""
    axes.set_xlabel(figure.words(symbols[0].name))
    if len(symbols) > 1:
        some = np.random.default_rng(0).permutation(len(shades))[:1200]  # Every nth would make stripes.
        axes.scatter(points[0, some], points[1, some], s=5, c=shades[some].argsort().argsort(), linewidths=0)
        low, first, third, high = np.quantile(
            points[:2], [0.005, 0.25, 0.75, 0.995], axis=1, method="nearest"
        )
        x, y = np.clip([low, high], first - 4 * (third - first), third + 4 * (third - first)).T
        axes.set(ylabel=figure.words(symbols[1].name), xlim=x, ylim=y)
        return x[0], x[1]
    low, high = histogram(axes, points[0][np.isfinite(points[0])], "")[0][[0, -1]]
    axes.set(ylabel=figure.words(_("density")), xlim=(low, high), ylim=(0, 1.2 * axes.dataLim.y1))
    if density is not None:
        x, curve = np.linspace(low, high, 300)[1:-1], precise(density, symbols[0])
        axes.plot(x, [float(curve(at)) for at in x], color=colour(1))
    return low, high
