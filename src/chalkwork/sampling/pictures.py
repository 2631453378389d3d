"""Pictures of draws, and of how they were made."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.io.labels import are_whole
from chalkwork.language import _
from chalkwork.sampling.estimate_steps import Average
from chalkwork.sampling.targets import Target
from chalkwork.working.cells import leading
from chalkwork.working.figures import GREY, Drawing, colour, drawing
from chalkwork.working.histograms import histogram

if TYPE_CHECKING:
    from chalkwork.sampling.independent import Trials

_MOST_VARIABLES, _MOST_CHAINS, _MOST_POINTS = 4, 4, 500


def _logs(target: Target, x: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.where((logs := target.raw(x[:, None])) < np.inf, logs, -np.inf)


def _histogram(axes: Any, draws: np.ndarray, name: str, target: Target | None) -> None:
    """With the target's curve, scaled to the share of the draws in view."""
    edges, heights = histogram(axes, draws, axes.figure.words(_("draws")))
    if target and len(target.names) == 1:
        x, whole = np.linspace(edges[0], edges[-1], 402)[1:-1], are_whole(draws) and np.ptp(edges) > 1
        logs = _logs(target, x := np.unique(x.round()) if whole else x)
        if logs.max() > -np.inf:
            curve = np.exp(logs - logs.max())
            curve *= heights.mean() / curve.mean()
            axes.plot(
                x, curve, "." if whole else "-", color="black", lw=1, label=axes.figure.words(_("target"))
            )
            axes.set_ylim(0, 1.35 * heights.max())
            axes.legend(loc="upper right", ncols=2)
    axes.set(xlabel=axes.figure.words(name), yticks=[])


def traces(
    draws: np.ndarray, names: list[str], r_hat: np.ndarray, target: Target | None, lang: Any
) -> Drawing:
    """The variables with the worst R-hat, and for each the chains that lie furthest apart."""
    shown, times = leading(r_hat, _MOST_VARIABLES), np.arange(draws.shape[1])
    times = times[:: len(times) // _MOST_POINTS + 1]
    ranks = np.unique(np.linspace(0, len(draws) - 1, _MOST_CHAINS).round().astype(int))
    with drawing(lang, 1.2 + 1.6 * len(shown)) as figure:
        rows = figure.subplots(len(shown), 2, squeeze=False, width_ratios=(3, 2))
        for (left, right), i in zip(rows, shown, strict=True):
            for number, chain in enumerate(draws[..., i].mean(axis=1).argsort()[ranks]):
                left.plot(times, draws[chain, times, i], color=colour(number), linewidth=0.6, alpha=0.75)
            left.set(xlabel=figure.words(_("step")), ylabel=figure.words(names[i]))
            left.set_title(f"R-hat {r_hat[i]:.3f}", loc="right", fontsize=9)
            _histogram(right, draws[..., i].ravel(), names[i], target)
    return figure


def inversion(
    target: Target, quantile: Callable[..., Any], u: np.ndarray, draws: np.ndarray, lang: Any
) -> Drawing:
    shares = np.linspace(min(0.002, u.min()), max(0.998, u.max()), 1000)
    x = quantile(shares)
    with drawing(lang, 3.2) as figure:
        left, right = figure.subplots(1, 2)
        left.plot(x, shares, color="black", linewidth=1.2)
        for share, draw in zip(u, draws, strict=False):
            left.plot([x[0], draw, draw], [share, share, 0], color=colour(1), linewidth=0.8)
            left.plot(draw, 0, "v", color=colour(1), clip_on=False)
        left.set(xlabel=figure.words(target.names[0]), ylabel="u = F(x)", ylim=(0, 1.02), xmargin=0)
        _histogram(right, draws, target.names[0], target)
    return figure


def envelope(
    target: Target, law: Any, log_m: float, trials: "Trials", draws: np.ndarray, lang: Any
) -> Drawing:
    ends = np.append(law.quantile(np.array([0.05, 0.95])), np.quantile(draws, [0.005, 0.995]))
    low, high = ends.min(), ends.max()
    x = np.linspace(
        max(low - (high - low) / 10, law.support[0]), min(high + (high - low) / 10, law.support[1]), 400
    )
    x = np.unique(x.round()) if trials.x.dtype.kind == "i" else x
    with drawing(lang, 3.2) as figure:
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        # Heights are in units of M, which may be too small for a double.
        heights = trials.u * np.exp(trials.log_q)
        for chosen, shade, label in (
            (~trials.accepted, GREY, _("reject")),
            (trials.accepted, colour(0), _("accept")),
        ):
            left.plot(
                trials.x[chosen], heights[chosen], ".", markersize=2.5, color=shade, label=figure.words(label)
            )
        left.plot(x, law.prob(x), color=colour(1), label="M q")
        left.plot(x, np.exp(_logs(target, x) - log_m), color="black", linewidth=1, label="p")
        left.set(xlabel=figure.words(target.names[0]), yticks=[], xlim=(x[0], x[-1] + (len(x) == 1)))
        left.set_ylim(0, 1.25 * np.exp(trials.log_q.max()))
        left.legend(loc="upper right", ncols=4, markerscale=3, columnspacing=1, handletextpad=0.3)
        _histogram(right, draws, target.names[0], target)
    return figure


def convergence(average: Average, x: np.ndarray, names: list[str], lang: Any) -> Drawing:
    counts = np.unique(np.geomspace(min(10, len(x) // 5), len(x), _MOST_POINTS).round().astype(int))
    terms, reach = (
        average.factor * average.weights * average.values,
        2 * average.error * np.sqrt(len(x) / counts),
    )
    with np.errstate(all="ignore"):
        running = terms.cumsum()[counts - 1] / (
            average.weights.cumsum()[counts - 1] if average.normalized else counts
        )
    with drawing(lang, 3.2) as figure:
        left, right = figure.subplots(1, 2)
        first, second = x[:1500, 0], x[:1500, 1] if len(names) > 1 else terms[:1500]
        shades = {"c": terms[:1500], "cmap": "winter"} if len(names) > 1 else {"color": colour(0)}
        points, term = (
            left.scatter(first, second, s=4, linewidths=0, **shades),
            figure.words(_("term of the average")),
        )
        left.set(xlabel=figure.words(names[0]), ylabel=figure.words(names[1]) if len(names) > 1 else term)
        if len(names) > 1:
            figure.colorbar(points, label=term)
        band = figure.words(_("± 2 standard errors"))
        right.fill_between(
            counts, average.value - reach, average.value + reach, color=GREY, alpha=0.2, lw=0, label=band
        )
        right.plot(counts, running, color=colour(0), linewidth=1)
        right.set(xscale="log", xlabel=figure.words(_("number of draws")), ylabel=figure.words(_("estimate")))
        right.legend(loc="upper right")
    return figure
