"""Lays a finished picture out again for a phone, where shrinking it would leave its labels unreadable."""

import math
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.category import StrCategoryLocator
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import offset_copy
from rich.cells import cell_len

_WIDTH = 4.4  # inches
_MOST_STACKED = 4
# A letter's width over its font's size. Measuring would be slower, and a browser's fonts differ anyway.
_LETTER = 0.58
_LINE = 0.2  # inches


def lay_out(figure: Figure) -> None:
    panels = [axes for axes in figure.axes if axes.get_subplotspec()]
    height, columns = _restack(figure, panels)
    for axes in panels:
        labels = axes.get_yticklabels() if _is_labelled(axes, "y") else []
        height += _wrap_ticks(axes, labels, _WIDTH / columns / 2) / columns
        room = max(_WIDTH / columns - 0.5 - max(map(_inches, labels), default=0.3), 0.5)
        titles = [one for one in axes.get_children() if isinstance(one, Text) and one not in axes.texts]
        for text in axes.xaxis.label, *titles:
            height += _LINE * _wrap(text, room + 0.2) / columns
        height += _fit_ticks(axes, room) / columns
        if (legend := axes.get_legend()) and _is_in_the_way(legend, axes, room):
            height += _LINE * _move_legend(legend, axes, room)
    for legend in list(figure.legends):
        height += _LINE * _move_legend(legend, figure, _WIDTH)
    for text in figure.texts:
        _wrap(text, _WIDTH)
    figure.set_size_inches(_WIDTH, height)
    if len(figure.axes) > len(panels) > 1:  # A colour bar takes one more pass to follow its panel.
        figure.draw_without_rendering()


def _inches(text: Text) -> float:
    letters = max(map(cell_len, text.get_text().split("\n")))
    return letters * _LETTER * text.get_fontproperties().get_size_in_points() / 72


def _is_labelled(axes: Axes, name: str) -> bool:
    """Whether the axis has ticks of the picture's choosing, which will not thin out by themselves."""
    locator = getattr(axes, f"{name}axis").get_major_locator()
    return axes.axison and isinstance(locator, FixedLocator | StrCategoryLocator)


def _restack(figure: Figure, panels: list[Axes]) -> tuple[float, int]:
    """Put panels that stood side by side under one another. Gives the height, and the columns left."""
    places = {axes: place for axes in panels if (place := axes.get_subplotspec())}
    grid = places[panels[0]].get_gridspec()
    shares: Any = grid.get_height_ratios()
    heights = [figure.get_figheight() * shares[place.rowspan[0]] / sum(shares) for place in places.values()]
    # A list of labels needs all its height, and anything else looks best a little wider than high.
    heights = [
        height if _is_labelled(axes, "y") else min(height, 3.6 if axes.get_aspect() == 1 else 2.8)
        for axes, height in zip(panels, heights, strict=True)
    ]
    if grid.ncols == 1:
        return sum(heights), 1
    columns = 1 if len(panels) <= _MOST_STACKED else 2
    rows = [max(heights[at : at + columns]) for at in range(0, len(panels), columns)]
    stack = figure.add_gridspec(len(rows), columns, height_ratios=rows)
    for at, axes in enumerate(panels):
        axes.set_subplotspec(stack[at])
        if at % columns == 0 and len(axes.get_shared_y_axes().get_siblings(axes)) > 1:
            axes.tick_params(labelleft=True)
    return sum(rows), columns


def _wrap(text: Text, room: float) -> int:
    """Gives the number of lines added."""
    lines = math.ceil(_inches(text) / room)
    if lines < 2:
        return 0
    words = text.get_text().replace(r"\$", "$")
    wrapped = textwrap.wrap(words, max(int(len(words) * room / _inches(text)), 1))
    text.set_text("\n".join(wrapped).replace("$", r"\$"))
    return len(wrapped) - 1


def _wrap_ticks(axes: Axes, labels: list[Text], room: float) -> float:
    """Long names at the side would leave the data no room. Gives the height that their new lines take."""
    if lines := max((_wrap(label, room) for label in labels), default=0):
        axes.yaxis.set_major_locator(FixedLocator(list(axes.get_yticks())))
        axes.yaxis.set_major_formatter(FixedFormatter([label.get_text() for label in labels]))
    return 0.8 * _LINE * lines * len(labels)


def _fit_ticks(axes: Axes, room: float) -> float:
    """Slant labels that would touch. Gives the height that this takes."""
    if not axes.axison or axes.name != "rectilinear":
        return 0
    labels = axes.get_xticklabels()
    widest = max(map(_inches, labels), default=0)
    if widest * len(labels) < room or "$" in labels[0].get_text():
        return 0
    if hasattr(axes.xaxis.get_major_locator(), "default_params"):
        axes.locator_params("x", nbins=max(int(room / widest / 1.3), 2))
        return 0
    crowding = len(labels) * 1.1 * labels[0].get_fontproperties().get_size_in_points() / 72 / room
    for at, label in enumerate(labels):
        label.set_visible(at % math.ceil(crowding) == 0)
    if labels[0].get_rotation():
        return 0
    for label in labels:
        label.set(rotation=90 if crowding > 0.6 else 40, ha="right", va="center", rotation_mode="anchor")
    return widest * (1 if crowding > 0.6 else 0.65)


def _is_in_the_way(legend: Legend, axes: Axes, room: float) -> bool:
    anchor, inches = legend.get_bbox_to_anchor(), legend.get_window_extent().width / axes.figure.dpi
    is_above = anchor.y0 >= axes.bbox.y1
    return anchor.x0 >= axes.bbox.x1 or inches > (room if is_above else 0.4 * room)


def _move_legend(legend: Legend, owner: Any, room: float) -> int:
    """Clear of the data. Its columns are fixed when it is made, so it is made again. Gives its rows."""
    added = sum(_wrap(text, max(room - 0.45, 1)) for text in legend.get_texts())
    labels = [text.get_text() for text in legend.get_texts()]
    columns = max(int(room / (max(map(_inches, legend.get_texts()), default=0) + 0.45)), 1)
    look = {"ncols": columns, "title": legend.get_title().get_text(), "columnspacing": 1, "handlelength": 1.4}
    is_high = legend.get_window_extent().y0 > owner.bbox.height / 3 and len(owner.figure.axes) > 1
    legend.remove()
    place: dict[str, Any]
    if legend.isaxes:
        below = offset_copy(owner.transAxes, owner.figure, y=-0.25 - _LINE * bool(owner.get_xlabel()))
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    else:
        place = {"loc": "outside upper center" if is_high else "outside lower center"}
    owner.legend(legend.legend_handles, labels, **look, **place, frameon=False)
    return math.ceil((len(labels) + added) / columns)
