"""The fit over the data, the likelihood about its peak, and a prior beside its posterior."""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from chalkwork import distributions as d
from chalkwork.distributions.estimation.conjugates import Pair
from chalkwork.distributions.estimation.domains import POSITIVE, REAL, UNIT, Point
from chalkwork.distributions.estimation.fits import Fit, entry
from chalkwork.distributions.estimation.searched import Searched
from chalkwork.distributions.gaussian_pictures import draw_normal
from chalkwork.distributions.pictures import MOST_PANELS, draw_density, natural_span, panels
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.working.cells import MOST_ROWS, percent
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.distributions.estimation.biases import Trial
    from chalkwork.distributions.estimation.ranking import Candidate

_MOST_POINTS, _MOST_CURVES = 2000, 4
_LIKELIHOOD, _POSTERIOR, _PRIOR = colour(0), colour(1), colour(2)


def _data(figure: Drawing, axes: Axes, sample: Any, fitted: Sequence[tuple[str, Any]]) -> None:
    """A histogram of all but the farthest values, under each fitted curve."""
    values, weights = sample.floats(), sample.float_weights()
    low, first, third, high = np.quantile(values, [0, 0.25, 0.75, 1]).tolist()
    if third > first:
        low, high = max(low, first - 5 * (third - first)), min(high, third + 5 * (third - first))
    count = min(max(round(2 * len(values) ** (1 / 3)), 5), 60)
    if sample.is_whole() and max(-low, high) < 1e15:
        width = math.ceil((high - low + 1) / max(count, 25))
        edges = np.arange(math.floor(low) - 0.5, high + width, width)
    else:
        if high - low <= 1e-14 * abs(high):
            low, high = natural_span(fitted[0][1])
        edges = np.linspace(low, high, count + 1)
    heights = np.histogram(values, edges, weights=weights)[0] / np.diff(edges)
    heights /= len(values) if weights is None else weights.sum()
    axes.stairs(heights, edges, fill=True, color=GREY, alpha=0.35, label=figure.words(_("data")))
    room = 0.15 * (edges[-1] - edges[0])
    for number, (label, distribution) in enumerate(fitted):
        least, most = distribution.support if distribution.discrete else (-math.inf, math.inf)
        span = max(edges[0] - room, least), min(edges[-1] + room, most)
        draw_density(axes, distribution, label, colour(number), span)
    highest = max(line.get_ydata().max() for line in axes.lines)  # type: ignore[union-attr]
    axes.set_ylim(0, 1.3 * min(max(highest, heights.max()), 2 * heights.max()))
    height = _("probability") if fitted[0][1].discrete else _("density")
    axes.set(xlabel=figure.words(sample.name), ylabel=figure.words(height))
    axes.legend(loc="upper right", ncols=3)


def _rows(figure: Drawing, axes: Axes, sample: Any, fitted: Sequence[tuple[str, Any]]) -> None:
    axes.plot(*sample.values[:: len(sample.values) // _MOST_POINTS + 1, :2].T, ".", color=GREY, markersize=3)
    for number, (label, normal) in enumerate(fitted):
        draw_normal(axes, normal, (0, 1), colour(number), label)
    axes.set(xlabel=figure.words(sample.columns[0]), ylabel=figure.words(sample.columns[1]))
    axes.legend()


def _entries(figure: Drawing, axes: Axes, fit: Fit, mle: Fit | None) -> None:
    """Each number of an array, with the MLE's interval."""
    entries = list(islice(fit.entries(), MOST_ROWS))
    places = range(len(entries))
    if mle:
        ends = {name: mle.ends(name) for name in mle.point}
        spans = np.array([[entry(end, place) for end in ends[name]] for _label, name, place in entries])
        axes.hlines(places, *spans.T, color=_LIKELIHOOD, alpha=0.5, label=_interval(figure, fit.level))
    for label, one, shade in ("MLE", mle, _LIKELIHOOD), ("MAP", fit is not mle and fit, _POSTERIOR):
        if one:
            values = [float(entry(one.point[name], place)) for _label, name, place in entries]
            axes.plot(values, places, "o", color=shade, label=label)
    axes.set_yticks(places, [figure.words(label) for label, *_where in entries])
    axes.set_ylim(len(entries) - 0.5, -0.5)
    figure.set_figheight(1.2 + 0.25 * len(entries))
    figure.legend(loc="outside lower center", ncols=3)


def _interval(figure: Drawing, level: float) -> str:
    return figure.words(_("{level} interval", level=percent(level)))


def _grid(fit: Fit, mle: Fit | None, name: str) -> np.ndarray:
    """Round both peaks."""
    value, domain = float(fit.point[name]), fit.likelihood.domains[name]
    marks = [value, *([float(mle.point[name]), *mle.ends(name)] if mle else [])]
    low, high = (end(filter(math.isfinite, marks)) for end in (min, max))
    room = 0.4 * (high - low) or (4 * fit.likelihood.unit() if domain is REAL else 2 * value or 1.0)
    low, high = (low - room, high + room) if domain is REAL else (max(low - room, 0), high + room)
    edges = np.linspace(low, min(high, 1) if domain is UNIT else high, 120 if len(fit.point) > 1 else 300)
    edges[[0, -1]] += np.diff(edges[:2]) * [1e-3, -1e-3]
    return np.union1d(edges, [value] if domain.surrounds(value) or domain is not POSITIVE else [])


def _along(function: Callable[[Point], Any], point: Point, name: str, grid: np.ndarray) -> np.ndarray:
    def log(value: float) -> float:
        try:
            return float(function(point | {name: value}))
        except InputError:
            return -math.inf

    with np.errstate(all="ignore"):
        return np.nan_to_num([log(value) for value in grid], nan=-np.inf, neginf=-np.inf)


def _profile(likelihood: Any, point: Point, name: str, grid: np.ndarray) -> np.ndarray:
    """Where the others have no best value, they stay as they are."""
    peak, climbs = point[name], isinstance(likelihood, Searched)
    knots = np.unique(np.linspace(grid[[0, -1]], peak, 6)) if climbs else grid
    best = _along(lambda at: likelihood.profile(name, at[name]), point, name, knots)
    logs = np.maximum(best, _along(likelihood.log_likelihood, point, name, knots))
    if not climbs:
        return logs
    from scipy.interpolate import PchipInterpolator

    # A few climbs are enough, since the signed root of the drop from the peak is nearly a straight line.
    roots = np.sign(knots - peak) * np.sqrt(np.minimum(logs.max() - logs, 1e4))
    return -(PchipInterpolator(knots, roots)(grid) ** 2)


def _curve(figure: Drawing, axes: Axes, fit: Fit, mle: Fit | None, name: str) -> None:
    """Each curve is scaled to a peak of 1."""
    point, grid = {key: np.float64(value) for key, value in fit.point.items()}, _grid(fit, mle, name)
    profiled, of = fit is mle and len(point) > 1, fit.likelihood
    logs = _profile(of, point, name, grid) if profiled else _along(of.log_likelihood, point, name, grid)
    curves = [(_("likelihood"), logs, _LIKELIHOOD)]
    if fit is not mle:
        prior = _along(fit.prior.log_density, point, name, grid)
        curves += [(_("prior"), prior, _PRIOR), (_("posterior"), prior + logs, _POSTERIOR)]
        axes.axvline(point[name], color=_POSTERIOR, linestyle="--", linewidth=0.9, label="MAP")
    elif math.isfinite(sum(fit.ends(name))):
        axes.axvspan(
            *fit.ends(name), color=_LIKELIHOOD, alpha=0.1, linewidth=0, label=_interval(figure, fit.level)
        )
    for label, logs, shade in curves:
        if np.isfinite(logs.max()):
            axes.plot(grid, np.exp(logs - logs.max()), color=shade, label=figure.words(label))
    if mle:
        axes.axvline(float(mle.point[name]), color=_LIKELIHOOD, linestyle="--", linewidth=0.9, label="MLE")
    axes.set(xlabel=name, ylim=(0, 1.05))
    if len(point) > 1:
        others = _("with the others at their best") if profiled else _("with the others held fixed")
        axes.set_title(figure.words(others), fontsize=8, color=GREY)


def estimate_picture(fit: Fit, lang: str | None) -> Drawing:
    likelihood, mle = fit.likelihood, getattr(fit, "mle", fit)
    named = ("MLE", mle), ("MAP", fit is not mle and fit)
    fitted = [(label, likelihood.distribution(one.point)) for label, one in named if one]
    if any(np.ndim(value) for value in fit.point.values()):
        with drawing(lang, 3.6) as figure:
            if likelihood.family is d.MultivariateNormal and len(likelihood.sample.columns) > 1:
                _rows(figure, figure.subplots(), likelihood.sample, fitted)
            else:
                _entries(figure, figure.subplots(), fit, mle)
        return figure
    with drawing(lang, 5.4) as figure:
        mosaic = figure.subplot_mosaic([["data"] * len(fit.point), list(fit.point)])
        _data(figure, mosaic["data"], likelihood.sample, fitted)
        for name in fit.point:
            _curve(figure, mosaic[name], fit, mle, name)
        first = mosaic[next(iter(fit.point))]
        first.set_ylabel(figure.words(_("share of the peak")))
        figure.legend(*first.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def posterior_picture(pair: Pair, level: float, lang: str | None) -> Drawing:
    before, after = (
        pair.marginals(pair.prior),
        dict(islice(pair.marginals(pair.posterior).items(), MOST_PANELS)),
    )
    with drawing(lang, 3.2) as figure:
        for axes, (name, part) in zip(panels(figure, len(after)), after.items(), strict=True):
            (low, high), (least, most) = natural_span(part), natural_span(before[name])
            span = max(min(low, least), 2 * low - high), min(max(high, most), 2 * high - low)
            start, stop = part.interval(level)
            inside = np.linspace(start, stop, 200)
            draw_density(axes, before[name], figure.words(_("prior")), _PRIOR, span)
            draw_density(axes, part, figure.words(_("posterior")), _POSTERIOR, span)
            heights = part.prob(inside)
            axes.fill_between(
                inside, heights, color=_POSTERIOR, alpha=0.2, linewidth=0, label=_interval(figure, level)
            )
            axes.set(xlabel=figure.words(name), ylim=(0, 1.3 * heights[2:-2].max()))
        figure.axes[0].set_ylabel(figure.words(_("density")))
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def bias_picture(trial: "Trial", lang: str | None) -> Drawing:
    with drawing(lang, 3.2) as figure:
        axes, span = figure.subplots(), np.quantile(trial.estimates, [0.002, 0.995])
        axes.hist(trial.estimates, 60, range=tuple(span), color=GREY, alpha=0.45)
        axes.axvline(float(trial.truth), color="black", label=figure.words(_("truth")))
        axes.axvline(
            trial.estimates.mean(), color=colour(1), linestyle="--", label=figure.words(_("average estimate"))
        )
        axes.set(xlabel=figure.words(_("estimate")), ylabel=figure.words(_("samples")))
        axes.legend()
    return figure


def ranking_picture(candidates: "list[Candidate]", lang: str | None) -> Drawing:
    best = candidates[0].estimate
    curves = [one for one in candidates if one.family != "Categorical"][:_MOST_CURVES]
    if not curves:
        return best.plot(lang)  # type: ignore[return-value]
    with drawing(lang, 3.6) as figure:
        fitted = [(one.family, one.estimate.distribution) for one in curves]
        _data(figure, figure.subplots(), curves[0].estimate._fit.likelihood.sample, fitted)
    return figure
