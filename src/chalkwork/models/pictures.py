"""Pictures that several models share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.working.cells import leading
from chalkwork.working.figures import COLOURS, GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.latent.fitting import Candidate

MOST_POINTS = 2500


def thinned(count: int) -> np.ndarray:
    """The rows to draw: all of them, or the same random choice each time."""
    return (
        np.arange(count)
        if count <= MOST_POINTS
        else np.sort(np.random.default_rng(0).choice(count, MOST_POINTS, replace=False))
    )


def telling_columns(means: np.ndarray, spreads: np.ndarray, count: int) -> list[int]:
    """The columns along which the groups lie farthest apart, in the table's order."""
    return leading(means.std(axis=0) / np.where(spreads > 0, spreads, np.inf), count)


def time_axis(time: Any, count: int) -> tuple[np.ndarray, Any]:
    """The rows' times if they only rise, which over several sequences they may not; else their numbers."""
    if time is not None:
        x = np.asarray(time)
        if x.shape != (count,):
            raise InputError(
                _("{name} has {given} entries, but X has {rows} rows.", name="time", given=x.size, rows=count)
            )
        if x.dtype.kind in "fiuM" and (x[1:] > x[:-1]).all():
            return x, getattr(time, "name", None) or _("time")
    return np.arange(1, count + 1), _("row")


def label_time(figure: Drawing, axes: Axes, x: np.ndarray, name: Any) -> None:
    axes.set_xlabel(figure.words(name))
    if x.dtype.kind == "M":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    elif x.dtype.kind in "iu":
        axes.locator_params(axis="x", integer=True)


def legend(figure: Drawing, names: Sequence[Message], black_line: Message | None = None) -> None:
    entries: list[Any] = [
        (Line2D([], [], color=colour(j), marker="o", linestyle=""), name) for j, name in enumerate(names)
    ]
    entries = entries * (len(names) <= len(COLOURS)) + [(Line2D([], [], color="black"), black_line)] * bool(
        black_line
    )
    if entries:
        # One row, which `drawing` folds if it is too long.
        handles, words = (
            [handle for handle, _name in entries],
            [figure.words(name) for _handle, name in entries],
        )
        figure.legend(
            handles, words, loc="outside upper center", ncols=len(words), handletextpad=0.3, columnspacing=1.2
        )


def dots(axes: Axes, x: np.ndarray, y: np.ndarray, labels: np.ndarray) -> None:
    size = 4.5 if len(x) <= 400 else 2.5
    for shade in np.unique(labels[labels >= 0] % len(COLOURS)):
        mine = (labels >= 0) & (labels % len(COLOURS) == shade)
        axes.plot(x[mine], y[mine], "o", color=colour(shade), markersize=size, markeredgewidth=0, alpha=0.8)


def scatter(
    figure: Drawing,
    cells: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    pair: list[int],
    columns: Sequence[str],
) -> Axes:
    axes, rows = figure.subplots(), thinned(len(cells))
    y = (
        (cells[rows, pair[1]], centres[:, pair[1]])
        if len(pair) > 1
        else (labels[rows], np.arange(len(centres)))
    )
    dots(axes, cells[rows, pair[0]].astype(float), y[0].astype(float), labels[rows])
    axes.plot(centres[:, pair[0]], y[1], "X", color="black", markeredgecolor="white", markersize=10)
    axes.set(
        xlabel=figure.words(columns[pair[0]]),
        ylabel=figure.words(columns[pair[1]] if len(pair) > 1 else _("cluster")),
    )
    if len(pair) == 1:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return axes


def clusters(
    cells: np.ndarray, labels: np.ndarray, centres: np.ndarray, columns: Sequence[str], lang: str | None
) -> Drawing:
    with drawing(lang, 4.6) as figure:
        scatter(figure, cells, labels, centres, telling_columns(centres, np.ones(len(columns)), 2), columns)
        legend(figure, [_("cluster {name}", name=j) for j in range(len(centres))])
    return figure


def heat_map(figure: Drawing, table: np.ndarray, rows: Sequence[Any], columns: Sequence[Any]) -> Axes:
    """Probabilities as shades, with their values where they fit."""
    axes, table = figure.subplots(), table[:30, :30]
    axes.pcolormesh(table, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    axes.set_xticks(np.arange(table.shape[1]) + 0.5, [figure.words(name) for name in columns[:30]])
    axes.set_yticks(np.arange(len(table)) + 0.5, [figure.words(name) for name in rows[:30]])
    axes.invert_yaxis()
    if max(table.shape) <= 16:
        for (i, j), value in np.ndenumerate(table):
            axes.text(
                j + 0.5,
                i + 0.5,
                f"{value:.2f}",
                ha="center",
                va="center",
                color="white" if value > 0.6 else "black",
            )
    return axes


def convergence(history: Sequence[float], name: Message, lang: str) -> Drawing:
    with drawing(lang, 2.3) as figure:
        axes = figure.subplots()
        axes.plot(history, "o-" if len(history) <= 60 else "-", color=colour(0), markersize=4)
        axes.set(xlabel=figure.words(_("iteration")), ylabel=figure.words(name))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.locator_params(axis="y", nbins=4)
        axes.ticklabel_format(axis="y", useOffset=False)
    return figure


def selection(candidates: "Sequence[Candidate]", chosen: int, lang: str) -> Drawing:
    with drawing(lang, 2.3) as figure:
        axes = figure.subplots()
        sound = [candidate for candidate in candidates if candidate.sound]
        axes.plot([c.k for c in sound], [c.bic for c in sound], "o-", color=GREY, markersize=5)
        axes.plot(chosen, candidates[chosen - 1].bic, "o", color=colour(1), markersize=10)
        axes.set(xlabel="k", ylabel="BIC", xticks=[candidate.k for candidate in candidates])
        axes.locator_params(axis="y", nbins=4)
        axes.margins(y=0.12)
    return figure
