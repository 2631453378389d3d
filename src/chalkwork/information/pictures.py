"""Pictures of the shares, densities and pairs behind each measure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkwork.distributions import Univariate
from chalkwork.distributions.pictures import draw_density
from chalkwork.information.columns import Column
from chalkwork.information.common_steps import label, shown
from chalkwork.information.dependence import Amounts
from chalkwork.information.divergences import Comparison
from chalkwork.information.joint import Joint
from chalkwork.information.notation import Unit
from chalkwork.information.reading import Outcomes
from chalkwork.language import _
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_BARS, _MOST_POINTS = 60, 2000


def _ticks(figure: Drawing, axis: Any, names: Any, places: np.ndarray) -> None:
    words = [figure.words(label(names, place), 14) for place in places.tolist()]
    axis.set_ticks(range(len(words)), words, size=8)
    if axis.axis_name == "x" and len(words) * max(map(len, words)) > 90 * axis.axes.get_position().width:
        for tick in axis.get_ticklabels():
            tick.set_rotation(90 * (len(tick.get_text()) > 1))


def _bars(figure: Drawing, axes: Any, names: Any, **sides: np.ndarray) -> None:
    places, width = shown(sum(sides.values(), np.zeros(1)), _MOST_BARS), 0.8 / len(sides)
    if isinstance(names, np.ndarray | range | None):
        places = np.sort(places)
    for number, (name, shares) in enumerate(sides.items()):
        at = np.arange(len(places)) + (number + 0.5) * width - 0.4
        axes.bar(at, shares[places], width, color=colour(number), label=name)
    _ticks(figure, axes.xaxis, names, places)
    axes.set(ylabel=figure.words(_("probability")))


def _densities(figure: Drawing, axes: Any, **sides: Any) -> None:
    ends = [
        np.asarray(side.names)[[0, -1]]
        if isinstance(side, Outcomes)
        else side.quantile(np.array([0.005, 0.995]))
        for side in sides.values()
    ]
    span = float(np.min(ends)), float(np.max(ends))
    for number, (name, side) in enumerate(sides.items()):
        if isinstance(side, Outcomes):
            bins = int(np.clip(min(side.total**0.5, len(side.shares) / 2), 3, 50))
            style = {"density": True, "alpha": 0.5, "color": colour(number), "label": figure.words(side.name)}
            axes.hist(side.names, bins, weights=side.shares, **style)
        else:
            draw_density(axes, side, label=name, colour=colour(number), span=span)
    axes.set(ylabel=figure.words(_("density")))


def surprise(share: float, unit: Unit, lang: str | None) -> Drawing:
    shares = np.geomspace(min(share or 1, 0.01), 1, 200)
    with drawing(lang, 3) as figure:
        axes = figure.subplots()
        axes.plot(shares, unit.from_bits(-np.log2(shares)), color=colour(0))
        if share:
            axes.plot(share, unit.from_bits(-np.log2(share)), "o", color=colour(1))
        axes.set(xlabel=figure.words(_("probability")), ylabel=figure.words(unit.name))
    return figure


def one(side: Any, lang: str | None) -> Any:
    if not isinstance(side, Outcomes):
        return side.plot(lang)
    with drawing(lang, 3) as figure:
        axes = figure.subplots()
        if side.read == "measurements":
            _densities(figure, axes, p=side)
        else:
            _bars(figure, axes, side.names, p=side.shares)
            even = figure.words(_("even shares: the most entropy"))
            axes.axhline(1 / len(side.shares), color=GREY, linestyle="--", label=even)
            figure.legend(handles=axes.lines, loc="outside upper right")
    return figure


def two(found: Comparison, lang: str | None) -> Drawing:
    p, q = found.p, found.q
    with drawing(lang, 3.2) as figure:
        axes = figure.subplots()
        if found.table:
            _bars(figure, axes, found.table.names, p=found.table.p, q=found.table.q)
        elif isinstance(p, Outcomes | Univariate):
            _densities(figure, axes, p=p, q=q)
        else:
            places = np.arange(1, len(p.mean) + 1)
            for number, (name, side) in enumerate({"p": p, "q": q}.items()):
                at = places + 0.1 * number - 0.05
                axes.errorbar(at, side.mean, 2 * side.sd, fmt="o", color=colour(number), label=name)
            axes.set(xticks=places[:_MOST_BARS], ylabel=figure.words(_("mean ± 2 sd")))
        figure.legend(loc="outside upper right", ncols=2)
    return figure


def text(side: Outcomes, values: Sequence[float], unit: Unit, lang: str | None) -> Drawing:
    if len(values) == 1:
        return one(side, lang)
    with drawing(lang, 3.2) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[2, 1])
        _bars(figure, left, side.names, p=side.shares)
        right.plot(values, "o-", color=colour(1))
        right.set(xlabel=figure.words(_("context")), ylabel=figure.words(unit.name), ylim=(0, None))
        right.set_xticks(range(0, len(values), 1 + len(values) // 8))
    return figure


def table(joint: Joint, amounts: Amounts, unit: Unit, lang: str | None) -> Drawing:
    """The joint table, beside bars whose overlap is the mutual information."""
    rows, columns = shown(joint.x.shares), shown(joint.y.shares)
    found = Amounts(*map(unit.from_bits, amounts))
    spans = {
        "H(X, Y)": (0, found.joint, GREY),
        "H(X)": (0, found.x, colour(0)),
        "H(Y)": (found.conditional, found.y, colour(1)),
        "I(X; Y)": (found.conditional, found.mutual, colour(2)),
        "H(X | Y)": (0, found.conditional, colour(5)),
    }
    with drawing(lang, 3.2) as figure:
        left, right = figure.subplots(1, 2)
        figure.colorbar(left.imshow(joint.block(rows, columns), cmap="Blues", vmin=0, aspect="auto"))
        _ticks(figure, left.yaxis, joint.x.names, rows)
        _ticks(figure, left.xaxis, joint.y.names, columns)
        left.set(ylabel=figure.words(joint.x.name), xlabel=figure.words(joint.y.name))
        starts, widths, colours = zip(*spans.values(), strict=True)
        right.barh(list(spans), widths, left=starts, color=colours)
        right.invert_yaxis()
        right.set(xlabel=figure.words(unit.name))
    return figure


def scatter(x: Column, y: Column, lang: str | None) -> Drawing:
    noise = np.random.default_rng(0)
    rows = noise.permutation(len(x.codes))[:_MOST_POINTS]
    with drawing(lang, 3.6) as figure:
        axes, places = figure.subplots(), []
        for column, axis in (x, axes.xaxis), (y, axes.yaxis):
            axis.set_label_text(figure.words(column.name))
            if column.read == "labels":
                places.append(column.codes[rows] + noise.uniform(-0.2, 0.2, len(rows)))
                if len(column.levels) <= _MOST_BARS:
                    _ticks(figure, axis, column.levels, np.arange(len(column.levels)))
            else:
                places.append(np.asarray(column.levels)[column.codes[rows]])
        axes.scatter(places[0], places[1], s=9, alpha=0.5, color=colour(0), linewidths=0)
    return figure
