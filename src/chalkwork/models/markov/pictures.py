"""The pictures of a Markov chain: its states and moves, its long run, and its paths."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from chalkwork.language import _
from chalkwork.models import pictures
from chalkwork.models.markov.counting import MISSING, Paths
from chalkwork.models.markov.tables import class_name, ending_names
from chalkwork.working.cells import leading
from chalkwork.working.expressions import Number
from chalkwork.working.figures import GREY, Drawing, colour, drawing
from chalkwork.working.writers import TextWriter

if TYPE_CHECKING:
    from chalkwork.models.markov.questions import Analysis

_MOST_NODES = 10
_MOST_CHORDS = 6  # arrows across the ring, beyond which their labels collide
_MOST_BARS = 24
_MOST_STEPS = 400
_RADIUS = 0.36


def diagram(chain: "Analysis", lang: str | None) -> Drawing:
    moves = chain.moves
    if (
        moves.k > _MOST_NODES
        or sum(1 < abs(i - j) < moves.k - 1 for i, j in np.argwhere(moves.table)) > _MOST_CHORDS
    ):
        with drawing(lang, min(1.8 + 0.4 * moves.k, 8)) as figure:
            axes = pictures.heat_map(figure, moves.table[:30, :30].astype(float), moves.states, moves.states)
            axes.set(xlabel=figure.words(_("next state")), ylabel=figure.words(_("state")))
        return figure

    # Points are complex numbers. A chain that only moves between neighbours is drawn in a row.
    in_row = moves.k <= 7 and not any(abs(i - j) > 1 for i, j in np.argwhere(moves.table))
    if in_row:
        places, outward = np.arange(moves.k) * 1.6 + 0j, np.full(moves.k, 1j)
    else:
        outward = 1j * np.exp(-2j * np.pi * np.arange(moves.k) / moves.k)
        places = outward * max(1.15, 0.25 * moves.k)
    with drawing(lang, 2.3 if in_row else min(3.6 + 0.3 * moves.k, 6.5)) as figure:
        axes = figure.subplots()
        for i, j in np.argwhere(moves.table):
            _arrow(axes, places[i], places[j], outward[i], moves.table[i, j], bent=bool(moves.table[j, i]))
        shades = {i: colour(c) for c, group in enumerate(chain.closed) for i in group.members}
        for i, (place, name) in enumerate(zip(places, moves.states, strict=True)):
            shade, words = shades.get(i, GREY), figure.words(name)
            axes.add_patch(
                Circle(
                    (place.real, place.imag), _RADIUS, facecolor=(shade, 0.15), edgecolor=shade, linewidth=1.5
                )
            )
            lines = textwrap.wrap(words, 10, max_lines=3, placeholder="…") or [""]
            size = np.clip(68 / max(1, *map(cell_len, lines)), 6, 11)
            axes.text(place.real, place.imag, "\n".join(lines), ha="center", va="center", fontsize=size)
        corners = np.concatenate([places + 1.15 * outward, places + 0.55 + 0.55j, places - 0.55 - 0.55j])
        axes.update_datalim(np.column_stack([corners.real, corners.imag]))
        axes.autoscale_view()
        axes.set(aspect="equal")
        axes.set_axis_off()
    return figure


def _arrow(axes: Axes, start: complex, end: complex, outward: complex, chance: Any, *, bent: bool) -> None:
    """Two-way moves bend apart, and staying is a loop on the outside."""
    if start == end:
        bend, label = -2.2, start + outward * 0.98
        start, end = start + _RADIUS * outward * np.exp(0.5j), start + _RADIUS * outward * np.exp(-0.5j)
    else:
        bend, rim = -0.22 * bent, _RADIUS * (end - start) / abs(end - start)
        start, end = start + rim * np.exp(0.35j * bent), end - rim * np.exp(-0.35j * bent)
        along = 0.5 if abs(end - start) < 1.5 else 0.36  # Off the middle, where long arrows cross.
        label = start + (end - start) * (along - 2j * bend * along * (1 - along))
    axes.add_patch(
        FancyArrowPatch(
            (start.real, start.imag),
            (end.real, end.imag),
            connectionstyle=f"arc3,rad={bend}",
            arrowstyle="-|>",
            mutation_scale=12,
            shrinkA=0,
            shrinkB=0,
            color="#555C66",
            linewidth=0.7 + 1.3 * float(chance),
        )
    )
    number = Number(chance, 3)
    words = number.write(TextWriter("en"), 3) if number.is_fraction else f"{float(chance):.3g}"
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.2}
    axes.text(label.real, label.imag, words, ha="center", va="center", fontsize=9, bbox=backing)


def _bars(
    figure: Drawing, axes: Axes, states: list[Any], layers: np.ndarray, name: Any, shade: str = ""
) -> None:
    """Each row of ``layers`` is stacked on those before it. Many states are numbered, not named."""
    layers, x = layers[:20].astype(float), np.arange(len(states))
    for number, (layer, top) in enumerate(zip(layers, layers.cumsum(axis=0), strict=True)):
        if len(states) <= _MOST_BARS:
            axes.bar(x, layer, bottom=top - layer, color=shade or colour(number), width=0.7)
        else:
            axes.fill_between(x, top - layer, top, step="mid", color=shade or colour(number), linewidth=0)
    ticks = x[:: -(-len(x) // _MOST_BARS)]
    words = [figure.words(states[tick]) for tick in ticks]
    slant: dict[str, Any] = (
        {"rotation": 45, "ha": "right"} if max(map(cell_len, words)) * len(words) > 80 else {}
    )
    axes.set_xticks(ticks, words, **slant)
    axes.set_ylabel(figure.words(name))


def _class_legend(figure: Drawing, chain: "Analysis") -> None:
    if len(chain.closed) > 1:
        pictures.legend(figure, ending_names(chain))


def long_run(chain: "Analysis", lang: str | None) -> Drawing:
    with drawing(lang, 3) as figure:
        _bars(figure, figure.subplots(), chain.moves.states, chain.distributions, _("long-run share"))
        _class_legend(figure, chain)
    return figure


def passage(chain: "Analysis", chances: np.ndarray, times: np.ndarray, lang: str | None) -> Drawing:
    """``chances`` has a row for each closed class, or one for a target."""
    times = np.nan_to_num(times.astype(float), posinf=np.nan)
    count = 2 if (times > 0).any() else 1
    with drawing(lang, 1.6 + 1.4 * count) as figure:
        panels = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
        _bars(figure, panels[0], chain.moves.states, chances, _("probability"))
        if count > 1:
            _bars(figure, panels[1], chain.moves.states, times[None], _("mean steps"), GREY)
        panels[-1].set_xlabel(figure.words(_("starting state")))
        if len(chances) > 1:
            _class_legend(figure, chain)
    return figure


def journey(chain: "Analysis", n: int | None, start: np.ndarray | None, lang: str | None) -> Drawing:
    """The probabilities step by step, from ``start`` or else from the first state that can be left."""
    moves, table = chain.moves, chain.moves.doubles
    first = int((table.diagonal() < 1).argmax())
    rows = [np.eye(1, moves.k, first)[0] if start is None else start.astype(float)]
    for _step in range(30 if n is None else min(max(n, 1), _MOST_STEPS)):
        rows.append(rows[-1] @ table)
    history = np.array(rows)
    shown = leading(history.sum(axis=0), 8)
    with drawing(lang, 3.2) as figure:
        axes = figure.subplots()
        for number, state in enumerate(shown):
            axes.plot(
                history[:, state], ".-" if len(history) <= 60 else "-", color=colour(number), linewidth=1
            )
        across = _("steps from {name}", name=moves.states[first]) if start is None else _("steps")
        axes.set(xlabel=figure.words(across), ylabel=figure.words(_("probability")), ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        pictures.legend(figure, [class_name([name]) for name in moves.names(shown)])
    return figure


def path(paths: Paths, time: Any, lang: str | None) -> Drawing:
    x, x_name = pictures.time_axis(time, len(paths.codes))
    x, codes, k = x[:_MOST_STEPS], paths.codes[:_MOST_STEPS], len(paths.states)
    ends = paths.lengths.cumsum()
    breaks = ends[ends < len(codes)]
    with drawing(lang, 1.7 + 0.22 * min(k, _MOST_BARS)) as figure:
        axes = figure.subplots()
        heights = np.insert(np.where(codes == MISSING, np.nan, codes), breaks, np.nan)
        axes.plot(np.insert(x, breaks, x[breaks]), heights, color=GREY, linewidth=0.6)
        pictures.dots(axes, x, codes, codes)
        ticks = range(0, k, -(-k // _MOST_BARS))
        axes.set_yticks(ticks, [figure.words(paths.states[tick]) for tick in ticks])
        if len(codes) < len(paths.codes):
            x_name = _("{name} (the first {count} rows)", name=x_name, count=len(codes))
        pictures.label_time(figure, axes, x, x_name)
    return figure
