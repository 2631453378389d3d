"""Tails beside their bounds, running means, and histograms beside the normal."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from chalkwork.language import _
from chalkwork.probability.laws import Law, Span
from chalkwork.probability.outcomes import Outcomes
from chalkwork.probability.pictures import SHADES, bars
from chalkwork.working.figures import GREY, Drawing, colour, drawing
from chalkwork.working.histograms import histogram


def _source(figure: Drawing, axes: Axes, source: Any, spans: list[Span]) -> None:
    """A space or a distribution, with ``spans`` of it picked out."""

    def within(x: np.ndarray) -> np.ndarray:
        ends = [(-math.inf if a is None else float(a), math.inf if b is None else float(b)) for a, b in spans]
        return sum(((low <= x) & (x <= high) for low, high in ends), np.zeros(len(x), dtype=int))

    if isinstance(source, Outcomes):
        bars(figure, axes, source, 1 + within(source.only.astype(float)))
        return
    from chalkwork.distributions.pictures import draw_density

    x = draw_density(axes, source)
    axes.set(xlabel="x", ylabel=figure.words(_("probability") if source.discrete else _("density")))
    if source.discrete:
        axes.vlines(x, 0, source.prob(x) * within(x), color=SHADES[2], linewidth=4)
    else:
        axes.fill_between(x, source.prob(x), where=(within(x) > 0).tolist(), color=SHADES[2], linewidth=0)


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
