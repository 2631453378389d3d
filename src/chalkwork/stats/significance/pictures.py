"""The data of a test, beside where its statistic fell under the null hypothesis."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.stats.significance.base import Significance
from chalkwork.stats.significance.checks import Normality, normal_scores
from chalkwork.stats.tails import Null
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_POINTS, _MOST_GROUPS = 300, 12


@contextmanager
def _beside_null(test: Significance, lang: str | None) -> Iterator[Any]:
    with drawing(lang, 3.3) as figure:
        if test._null is None:
            yield figure.subplots()
        else:
            data, null = figure.subplots(1, 2)
            yield data
            test._null.draw(null, getattr(test, "z", None) or test.statistic, test.alternative)


def _spaced(n: int) -> np.ndarray:
    return np.linspace(0, n - 1, min(n, _MOST_POINTS)).round().astype(int)


def _name_ticks(axes: Any, names: Sequence[Any]) -> None:
    labels = [axes.figure.words(name) for name in names]
    slant = {"rotation": 35, "ha": "right"} if sum(map(len, labels)) > 36 else {}
    axes.set_xticks(range(len(names)), labels, **slant)
    axes.set_xlim(-0.6, len(names) - 0.4)


def _strip(axes: Any, place: int, values: np.ndarray) -> None:
    """Evenly spaced order statistics stand for a long sample."""
    shown = np.sort(values)[_spaced(len(values))]
    jitter = np.random.default_rng(0).uniform(-0.17, 0.17, len(shown))
    axes.scatter(place + jitter, shown, s=12, color=colour(place), alpha=0.55, linewidths=0)


def _with_bars(axes: Any, bars: Sequence[Any], label: Any, null: float | None) -> None:
    places, (middles, lows, highs) = np.arange(len(bars)), np.transpose(bars)
    axes.vlines(places, lows, highs, color="black")
    axes.plot(places, middles, "o", color="black", markersize=5, label=axes.figure.words(label))
    if null is not None:
        axes.axhline(null, color=GREY, linestyle="--", label=axes.figure.words(_("null hypothesis")))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=8.5, borderaxespad=0)


def normality(test: Normality, lang: str | None) -> Drawing:
    sample, places = test._sample, _spaced(test.n_used)
    scores = normal_scores(places + 1, sample.n)
    with drawing(lang, 3.3) as figure:
        counts, quantiles = figure.subplots(1, 2)
        bins = min(int(2 * sample.n ** (1 / 3)) + 1, 60)
        heights, edges = np.histogram(sample.centred / sample.sd, bins, density=True)
        counts.stairs(
            heights / sample.sd, sample.mean + sample.sd * edges, fill=True, color=colour(0), alpha=0.45
        )
        z = np.linspace(min(edges[0], -3), max(edges[-1], 3), 300)
        counts.plot(sample.mean + sample.sd * z, Null("Z").distribution.prob(z) / sample.sd, color=colour(1))
        counts.set(xlabel=figure.words(sample.name), ylabel=figure.words(_("density")))
        quantiles.plot(scores, sample.mean + sample.sd * scores, color=colour(1))
        quantiles.scatter(scores, np.sort(sample.values)[places], s=12, color=colour(0), zorder=3)
        quantiles.set(xlabel=figure.words(_("normal quantile")), ylabel=figure.words(sample.name))
    return figure


def groups(test: Any, lang: str | None) -> Drawing:
    samples = test._samples[:_MOST_GROUPS]
    with _beside_null(test, lang) as axes:
        for place, sample in enumerate(samples):
            _strip(axes, place, sample.values)
        quartiles = [np.quantile(sample.values, [0.5, 0.25, 0.75]) for sample in samples]
        _with_bars(axes, quartiles, _("median and quartiles"), getattr(test, "null_value", None))
        _name_ticks(axes, [sample.name for sample in samples])
    return axes.figure
