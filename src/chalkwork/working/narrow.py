"""Lays a finished picture out again for a phone, where shrinking it would leave its labels unreadable."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chalkwork.working.labels import Labels, is_labelled

_WIDTH = 4.4  # inches
_MOST_STACKED = 4


def lay_out(figure: Figure, labels: Labels) -> None:
    panels = [axes for axes in figure.axes if axes.get_subplotspec()]
    labels.fit(_WIDTH, _restack(figure, panels, labels.height), cramped=True)
    if len(figure.axes) > len(panels) > 1:  # A colour bar takes one more pass to follow its panel.
        figure.draw_without_rendering()


def _restack(figure: Figure, panels: list[Axes], whole: float) -> float:
    """Put panels that stood side by side under one another. Gives the new height."""
    places = {axes: place for axes in panels if (place := axes.get_subplotspec())}
    grid = places[panels[0]].get_gridspec()
    shares: Any = grid.get_height_ratios()
    heights = [whole * shares[place.rowspan[0]] / sum(shares) for place in places.values()]
    # A list of labels needs all its height, and anything else looks best a little wider than high.
    heights = [
        height if is_labelled(axes.yaxis) else min(height, 3.6 if axes.get_aspect() == 1 else 2.8)
        for axes, height in zip(panels, heights, strict=True)
    ]
    if grid.ncols == 1:
        return sum(heights)
    columns = 1 if len(panels) <= _MOST_STACKED else 2
    rows = [max(heights[at : at + columns]) for at in range(0, len(panels), columns)]
    stack = figure.add_gridspec(len(rows), columns, height_ratios=rows)
    for at, axes in enumerate(panels):
        axes.set_subplotspec(stack[at])
        if at % columns == 0 and len(axes.get_shared_y_axes().get_siblings(axes)) > 1:
            axes.tick_params(labelleft=True)
    return sum(rows)
