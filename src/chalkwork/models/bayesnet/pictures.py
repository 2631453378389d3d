"""The graph, with each variable's probabilities as bars. Lengths are in inches, and y runs down."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path
from rich.cells import cell_len, set_cell_size

from chalkwork.language import _
from chalkwork.models.bayesnet.layout import lay_out
from chalkwork.models.bayesnet.network import Graph
from chalkwork.working.figures import Drawing, colour, drawing
from chalkwork.working.writers import visible

_MOST_WHOLE = 40
_NEIGHBOURHOOD = 20
_MOST_BARS = 6
_INK = "#5A616B"
_WIDEST = 1.75
_FILLED = 0.88  # the share of its slot that a node takes


def _near(graph: Graph, focus: Sequence[int]) -> set[int]:
    """All of a small graph; of a large one, the variables nearest to ``focus``."""
    if len(graph) <= _MOST_WHOLE:
        return set(range(len(graph)))
    reached = list(dict.fromkeys(focus))[:_NEIGHBOURHOOD] or [graph.order[-1]]
    for v in reached:
        new = [u for u in (*graph.parents[v], *graph.children[v]) if u not in reached]
        reached += new[: _NEIGHBOURHOOD - len(reached)]
    return set(reached)


def _bars(chances: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    if len(chances) <= _MOST_BARS:
        return list(chances.items())
    likeliest = sorted(chances, key=lambda state: -chances[state])[: _MOST_BARS - 1]
    rows = [(state, p) for state, p in chances.items() if state in likeliest]
    return [*rows, ("…", max(1 - sum(p for _state, p in rows), 0))]


def _percent(p: float) -> str:
    if p in (0, 1):
        return f"{p:.0%}"
    return "<0.1%" if p < 0.0005 else ">99.9%" if p >= 0.9995 else f"{p:.1%}"


def _text(axes: Axes, x: float, y: float, text: Any, size: float, room: float, **style: Any) -> None:
    """Shrunk a little, and then cut, to fit ``room``."""
    words = visible(text)
    per_point = (0.7 if words.isupper() else 0.6) / 72
    size = max(min(size, room / (per_point * max(cell_len(words), 1))), 0.72 * size)
    if cell_len(words) > (most := int(room / (per_point * size) + 0.01)):
        words = (
            set_cell_size(words, most // 2).rstrip()
            + "…"
            + set_cell_size(words[::-1], (most - 1) // 2).rstrip()[::-1]
        )
    axes.text(x, y, words, size=size, va="center_baseline", parse_math=False, zorder=5, **style)


def _node(
    axes: Axes,
    box: tuple[float, float, float, float],
    name: str,
    rows: list[tuple[Any, Any]],
    shade: str,
    strong: bool,
) -> None:
    left, top, width, line = box
    size, height, pad = line * 72 / 1.5, line * (1.2 + len(rows)), 0.04 * width
    axes.add_patch(Rectangle((left, top), width, height, fc="white", ec="none", zorder=2))
    axes.add_patch(
        Rectangle((left, top), width, 1.2 * line, fc=shade, ec="none", alpha=1 if strong else 0.16, zorder=3)
    )
    axes.add_patch(
        Rectangle((left, top), width, height, fill=False, ec=shade, lw=1.4 if strong else 0.7, zorder=4)
    )
    _text(
        axes,
        left + width / 2,
        top + 0.6 * line,
        name,
        1.08 * size,
        width - pad,
        ha="center",
        color="white" if strong else "black",
    )
    for place, (state, p) in enumerate(rows):
        y = top + (1.7 + place) * line
        if p is None:
            _text(axes, left + width / 2, y, state, size, width - pad, ha="center")
            continue
        axes.add_patch(
            Rectangle(
                (left, y - 0.42 * line), width * p, 0.84 * line, fc=shade, ec="none", alpha=0.38, zorder=3
            )
        )
        _text(axes, left + pad, y, state, size, width - 2 * pad - 2.4 * line)
        _text(axes, left + width - pad, y, _percent(p), size, width, ha="right")


def _arrow(axes: Axes, spans: list[tuple[float, float, float]], strong: bool) -> None:
    """Straight down through each (x, top, bottom), with a curve from one to the next."""
    points, codes = [spans[0][:2]], [Path.MOVETO]
    for (x0, _top, y0), (x1, y1, _bottom) in pairwise(spans):
        third = (y1 - y0) / 3
        points += [(x0, y0), (x0, y0 + third), (x1, y1 - 2 * third), (x1, y1)]
        codes += [Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4]
    path = Path([*points, (spans[-1][0], spans[-1][2])], [*codes, Path.LINETO])
    style: dict[str, Any] = {"color": "black", "lw": 2.0} if strong else {"color": _INK, "lw": 0.8}
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=9, zorder=1, **style))


def draw(
    graph: Graph,
    lang: str | None,
    bars: Callable[[Collection[int]], Mapping[str, Mapping[Any, Any]]],
    seen: Collection[int],
    asked: Sequence[int],
    path: Sequence[int] = (),
) -> Drawing:
    """``bars`` gives the probabilities of the variables in view. A state with None is shown as a word."""
    shown = _near(graph, [*asked, *path, *list(seen)[: 3 if asked else 1]])
    layers, x, routes = lay_out(
        {v: [u for u in graph.parents[v] if u in shown] for v in graph.order if v in shown}
    )
    lowest, highest = min(x.values()), max(x.values())
    slot = min(7.9 / (highest - lowest + 1), _WIDEST)
    centre = {item: 4 + (at - (lowest + highest) / 2) * slot for item, at in x.items()}
    width, line = _FILLED * slot, min(0.075 + 0.065 * slot, 0.2)
    probabilities = bars(shown)
    rows = {v: _bars(probabilities.get(graph.names[v], {})) for v in shown}
    spans: dict[Any, tuple[float, float]] = {}
    bottom = 0.0
    for layer in layers:
        heights = {item: line * (1.2 + len(rows[item])) for item in layer if item in rows}
        top, tallest = bottom + (0.46 if spans else 0.06), max(heights.values())
        spans |= dict.fromkeys(layer, (top, bottom := top + tallest))
    notes = [
        *[_("A part of the network: {shown} of {whole} variables", shown=len(shown), whole=len(graph))]
        * (len(shown) < len(graph)),
        *[_("Orange: observed")] * any(v in shown for v in seen),
        *[_("Thick arrows: an open path")] * bool(path),
    ]
    height = bottom + 0.2 * len(notes) + (0.2 if notes else 0.06)
    with drawing(lang, height) as figure:
        figure.set_layout_engine("none")
        # No wider than it needs to be, so that a small network fits a phone.
        half = min(max((highest - lowest + 1) * slot / 2 + 0.05, 1.8), 4)
        figure.set_figwidth(2 * half)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(4 - half, 4 + half), ylim=(height, 0))
        axes.set_axis_off()
        for v in shown:
            box = centre[v] - width / 2, spans[v][0], width, line
            _node(axes, box, graph.names[v], rows[v], colour(v in seen), v in seen or v in asked)
        for (u, v), route in routes.items():
            # Arrows keep their order, left to right, where they leave and arrive.
            ports = []
            for end, step in (0, 1), (-1, -2):
                sharing = sorted(centre[other[step]] for other in routes.values() if other[end] == route[end])
                ports.append(
                    centre[route[end]]
                    + 0.7 * width * ((sharing.index(centre[route[step]]) + 1) / (len(sharing) + 1) - 0.5)
                )
            leaving = ports[0], spans[u][0] + line, spans[u][1]
            bends = [(centre[bend], *spans[bend]) for bend in route[1:-1]]
            on_path = {(u, v), (v, u)} & set(pairwise(path))
            _arrow(axes, [leaving, *bends, (ports[1], spans[v][0] - 0.1, spans[v][0])], bool(on_path))
        for place, note in enumerate(notes):
            axes.text(4, bottom + 0.28 + 0.2 * place, note.render(figure.lang), ha="center", color=_INK)
    return figure
