"""The data of a test, beside where its statistic fell under the null hypothesis."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.stats.significance import fisher
from chalkwork.stats.significance.checks import Normality, normal_scores
from chalkwork.stats.significance.counts import Frequencies
from chalkwork.stats.significance.exact import Exact
from chalkwork.stats.significance.means import Means
from chalkwork.stats.significance.proportions import Proportions
from chalkwork.stats.significance.samples import length
from chalkwork.stats.tails import ABOVE, Null
from chalkwork.working.cells import percent
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_POINTS, _MOST_GROUPS = 300, 12


@contextmanager
def _beside_null(test: Any, lang: str | None) -> Iterator[Any]:
    null, statistic = test._null, test.statistic if getattr(test, "z", None) is None else test.z
    with drawing(lang, 3.3) as figure:
        if null is None or (test.method == "fisher" and test.observed.shape != (2, 2)):
            yield figure.subplots()
            return
        data, axes = figure.subplots(1, 2)
        yield data
        if isinstance(null, Null):
            null.draw(axes, statistic, "greater" if null.letter == "χ^{2}" else test.alternative)
        elif test.method == "fisher":
            first = test.observed[0, 0]
            _draw_exact(axes, null, first, fisher.counted(null, first, test.alternative), _("first cell"))
        else:
            sides = {"two-sided": [True, False], "less": [False], "greater": [True]}[test.alternative]
            extreme = min(
                (null.beyond(statistic, upper) for upper in sides), key=lambda side: null.chances @ side
            )
            _draw_exact(axes, null, statistic, extreme, _("statistic"))


def _draw_exact(axes: Any, null: Exact, seen: float, extreme: np.ndarray, name: Any) -> None:
    """A bar for each value, or for each of 60 stretches where they are many."""
    values, words = null.values.round(9), axes.figure.words
    distinct = np.unique(values[(null.chances > 1e-9) | (values == round(seen, 9))])
    if len(distinct) > 120:
        distinct = np.linspace(distinct[0], distinct[-1], 60)
    places = (distinct.searchsorted(values, "right") - 1).clip(0)
    width = min(200 / len(distinct), 6)
    for weights, shade in (null.chances, colour(0)), (null.chances * extreme, colour(1)):
        axes.vlines(distinct, 0, np.bincount(places, weights, len(distinct)), color=shade, linewidth=width)
    label = words(_("observed: {value}", value=f"{seen:.4g}"))
    axes.axvline(seen, color=colour(1), linestyle=":", label=label)
    axes.set(xlabel=words(name), ylabel=words(_("chance under H₀")), ylim=(0, None))
    axes.legend(**ABOVE)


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
    axes.scatter(
        place + jitter, shown, s=12 if len(shown) > 30 else 28, color=colour(place), alpha=0.55, linewidths=0
    )


def _with_bars(axes: Any, bars: Sequence[Any], label: Any, null: float | None) -> None:
    places, (middles, lows, highs) = np.arange(len(bars)), np.transpose(bars)
    axes.vlines(places, lows, highs, color="black")
    axes.plot(places, middles, "o", color="black", markersize=5, label=axes.figure.words(label))
    if null is not None:
        axes.axhline(null, color=GREY, linestyle="--", label=axes.figure.words(_("null hypothesis")))
    axes.legend(**ABOVE)


def against_normal(axes: Any, values: np.ndarray, name: Any) -> None:
    """Normal values would lie along the line."""
    scores = normal_scores((places := _spaced(len(values))) + 1, len(values))
    axes.plot(
        scores, values.mean() + length(values - values.mean()) / len(values) ** 0.5 * scores, color=GREY
    )
    axes.scatter(scores, np.sort(values)[places], s=12, color=colour(0), zorder=3)
    axes.set(xlabel=axes.figure.words(_("normal quantile")), ylabel=axes.figure.words(name))


def normality(test: Normality, lang: str | None) -> Drawing:
    sample = test._sample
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
        against_normal(quantiles, sample.values, sample.name)
    return figure


def groups(test: Any, lang: str | None) -> Drawing:
    samples = test._samples[:_MOST_GROUPS]
    with _beside_null(test, lang) as axes:
        for place, sample in enumerate(samples):
            _strip(axes, place, sample.values)
        quartiles = [np.quantile(sample.values, [0.5, 0.25, 0.75]) for sample in samples]
        _with_bars(axes, quartiles, _("median and quartiles"), getattr(test, "null_value", None))
        _name_ticks(axes, [sample.name for sample in samples])
        if 0 < len(order := getattr(test, "_order", ())) <= _MOST_GROUPS:
            axes.set_yticks(range(1, len(order) + 1), map(axes.figure.words, order))
    return axes.figure


def means(test: Means, lang: str | None) -> Drawing:
    bars = []
    with _beside_null(test, lang) as axes:
        for place, (sample, sd) in enumerate(zip(test._samples, test.sds, strict=True)):
            if sample.centred is not None:
                _strip(axes, place, sample.values)
            null = test._null if test.df is None else Null("T", (max(sample.n - 1, 1),))
            bars.append(
                sample.mean + np.array([0, -1, 1]) * null.critical(test.confidence) * sd / sample.n**0.5
            )
        label = _("mean, with a {confidence} interval", confidence=percent(test.confidence))
        _with_bars(axes, bars, label, test.null_value if len(bars) == 1 else None)
        _name_ticks(axes, test.groups)
    return axes.figure


def proportions(test: Proportions, lang: str | None) -> Drawing:
    label = _("proportion, with a {confidence} interval", confidence=percent(test.confidence))
    with _beside_null(test, lang) as axes:
        _with_bars(axes, [(one.value, one.low, one.high) for one in test._shares], label, test.null_value)
        _name_ticks(axes, test.groups)
    return axes.figure


def counts(test: Frequencies, lang: str | None) -> Drawing:
    observed, expected = (
        cells.reshape(len(cells), -1)[:24, :8].T for cells in (test.observed, test.expected)
    )
    names = test.labels[1] if len(test.labels) == 2 else [_("observed count")]
    width = 0.8 / len(observed)
    places = np.arange(observed.shape[1]) + width * (np.arange(len(observed))[:, None] + 0.5) - 0.4
    with _beside_null(test, lang) as axes:
        words = axes.figure.words
        bars = [
            axes.bar(x, y, width, color=colour(k), alpha=0.7)
            for k, (x, y) in enumerate(zip(places, observed, strict=True))
        ]
        lines = axes.hlines(
            expected.ravel(), places.ravel() - width / 2, places.ravel() + width / 2, color="black"
        )
        labels = [*map(words, names[: len(bars)]), words(_("expected count"))]
        axes.legend([*bars, lines], labels, ncols=2 if len(labels) == 4 else 3, **ABOVE)
        axes.set(ylabel=words(_("count")))
        _name_ticks(axes, test.labels[0][: observed.shape[1]])
    return axes.figure
