"""Fits a finished picture's labels to its width, so that long names leave the data room."""

import math
import textwrap
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import offset_copy
from rich.cells import cell_len, set_cell_size

# A letter's width over its font's size. Measuring would be slower, and a browser's fonts differ anyway.
_LETTER = 0.58
_LINE = 0.17  # inches, as are all lengths here
_LONG = 1.6  # A tick's label past this is broken into lines.


def elided(words: str, most: int) -> str:
    """Cut in the middle, since names often differ only at one end. A Chinese character counts as two."""
    if cell_len(words) <= most:
        return words
    head, tail = (set_cell_size(side, (most - 1) // 2).rstrip() for side in (words, words[::-1]))
    return f"{head}…{tail[::-1]}"


def is_labelled(axis: Axis) -> bool:
    """Whether the axis has ticks of the picture's choosing, which will not thin out by themselves."""
    return axis.axes.axison and isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator)


def _inches(text: Text) -> float:
    letters = max(map(cell_len, text.get_text().split("\n")))
    return letters * _LETTER * text.get_fontproperties().get_size_in_points() / 72


def _cells(text: Text, room: float) -> int:
    """How many letters fit on a line."""
    return max(int(room * 72 / _LETTER / text.get_fontproperties().get_size_in_points()), 2)


def _share(ratios: Any, span: range) -> float:
    return sum(ratios[at] for at in span) / sum(ratios)


def _fit_cells(axes: Axes, room: float) -> None:
    """The numbers on a heat map shrink to its cells, and go if they would be too small to read."""
    low, high = axes.get_xbound()
    for mesh in [*axes.images, *axes.findobj(QuadMesh)]:
        scale = 0.9 * (room - 0.7 * bool(mesh.colorbar)) / (high - low) / max(map(_inches, axes.texts))
        for text in axes.texts:
            size = min(scale, 1) * text.get_fontproperties().get_size_in_points()
            text.set(size=size, visible=size >= 6)


class Labels:
    """Remembers what it broke up, so that the same picture can be fitted to another width."""

    def __init__(self, figure: Figure) -> None:
        self.figure, self.height = figure, figure.get_figheight()
        self._as_given: dict[Any, Any] = {}

    def fit(self, width: float, height: float, cramped: bool = False) -> None:
        """The picture grows past ``height`` by what its labels need."""
        added: dict[int, float] = {}
        for axes in self.figure.axes:
            if place := axes.get_subplotspec():
                grid = place.get_gridspec()
                across = _share(grid.get_width_ratios(), place.colspan)
                down = _share(grid.get_height_ratios(), place.rowspan)
                more = self._fit_panel(axes, across * width, down * height, cramped)
                added[place.rowspan[0]] = max(added.get(place.rowspan[0], 0), more)
        for legend in list(self.figure.legends):
            if cramped or self._width(legend) > width:
                height += self._move_legend(legend, self.figure, width)
        height += sum(self._wrap(text, width) for text in self.figure.texts)
        self.figure.set_size_inches(width, height + sum(added.values()))

    def _fit_panel(self, axes: Axes, width: float, height: float, cramped: bool) -> float:
        """Like the methods that it calls, it gives the height to add."""
        names = axes.get_yticklabels() if is_labelled(axes.yaxis) else []
        lines = self._relabel(axes.yaxis, names, lambda name: self._wrap(name, min(0.45 * width, 2 * _LONG)))
        added = lines and max((lines + 1.4 * _LINE) * len(names) + 0.8 - height, 0)
        side = max(map(_inches, names), default=0.3) + self._wrap(axes.yaxis.label, max(height - 0.7, 1.1))
        room = max(width - 0.5 - side, 0.5)
        titles = [one for one in axes.get_children() if isinstance(one, Text) and one not in axes.texts]
        added += sum(self._wrap(text, max(room + 0.2, 1)) for text in (axes.xaxis.label, *titles))
        if axes.axison and axes.name == "rectilinear" and (cramped or is_labelled(axes.xaxis)):
            added += self._fit_ticks(axes, room)
        if cramped and axes.texts and is_labelled(axes.xaxis) and names:
            _fit_cells(axes, room)
        if (legend := axes.get_legend()) and self._is_in_the_way(legend, axes, room, cramped):
            added += self._move_legend(legend, axes, room)
        return added

    def _wrap(self, text: Text, room: float, most_lines: int = 6) -> float:
        text.set_text(given := self._as_given.get(text.get_text(), text.get_text()))
        if _inches(text) <= room or "$" in given.replace(r"\$", ""):
            return 0
        cells = _cells(text, room)
        words = elided(given.replace(r"\$", "$"), cells * most_lines)
        letters = max(cells * len(words) // cell_len(words), 1)
        count = len(textwrap.wrap(words, letters))
        # The narrowest lines that are no more in number are the most even.
        while letters > 12 * (" " in words) + 1 and len(textwrap.wrap(words, letters - 1)) == count:
            letters -= 1
        text.set_text(textwrap.fill(words, letters).replace("$", r"\$"))
        self._as_given[text.get_text()] = given
        return _LINE * (count - 1)

    def _relabel(self, axis: Axis, labels: list[Text], change: Callable[[Text], float]) -> float:
        """Each drawing writes the ticks' labels anew, so a change must reach the formatter."""
        before = [label.get_text() for label in labels]
        added = max(map(change, labels), default=0)
        changed = {
            old: new for old, label in zip(before, labels, strict=True) if (new := label.get_text()) != old
        }
        if changed:
            ticks = list(axis.get_majorticklocs())
            words = axis.get_major_formatter().format_ticks(ticks)
            axis.set_major_locator(FixedLocator(ticks))
            # These stay with their places, where a FixedFormatter's would move if the user chose other ticks.
            axis.set_ticklabels([changed.get(word, word) for word in words])
        return added

    def _fit_ticks(self, axes: Axes, room: float) -> float:
        """Break, slant or thin the labels that would touch."""
        low, high = axes.get_xbound()
        labels = [label for label in axes.get_xticklabels() if low <= label.get_position()[0] <= high]
        self._relabel(axes.xaxis, labels, lambda label: self._wrap(label, math.inf))
        widest, slot = max(map(_inches, labels), default=0), room / max(len(labels), 1)
        if widest < min(slot, 2 * _LONG) or "$" in labels[0].get_text().replace(r"\$", ""):
            return 0
        if hasattr(axes.xaxis.get_major_locator(), "default_params"):
            axes.locator_params("x", nbins=max(int(room / widest / 1.3), 2))
            return 0
        if widest > _LONG and slot > 0.9:
            for label in labels:
                label.set(rotation=0, ha="center", va="top")
            return self._relabel(axes.xaxis, labels, lambda label: self._wrap(label, slot - 0.1))
        crowding = 1.1 * labels[0].get_fontproperties().get_size_in_points() / 72 / slot
        for at, label in enumerate(labels):
            label.set_visible(at % math.ceil(crowding) == 0)
        reach = min(widest, _LONG)
        if widest > _LONG:
            lines = max(int(0.8 * slot / _LINE), 1)
            names = {label.get_text().replace(r"\$", "$") for label in labels}
            if len({elided(name, lines * _cells(labels[0], reach)) for name in names}) < len(names):
                reach, lines = widest / lines, lines + 1  # Names that a cut would make alike stay whole.
            self._relabel(axes.xaxis, labels, lambda label: self._wrap(label, reach, lines))
        elif labels[0].get_rotation():
            return 0
        angle = 90 if crowding > 0.6 or widest > _LONG else 40
        for label in labels:
            label.set(rotation=angle, ha="right", va="center", rotation_mode="anchor")
        return reach * math.sin(math.radians(angle))

    def _width(self, legend: Legend) -> float:
        return legend.get_window_extent().width / self.figure.dpi

    def _is_in_the_way(self, legend: Legend, axes: Axes, room: float, cramped: bool) -> bool:
        if not cramped and max(map(_inches, legend.get_texts()), default=0) < _LONG:
            return False
        anchor, inches = legend.get_bbox_to_anchor(), self._width(legend)
        if anchor.y0 >= axes.bbox.y1:
            return inches > room
        return (cramped and anchor.x0 >= axes.bbox.x1) or inches > (0.4 if cramped else 0.8) * room

    def _move_legend(self, legend: Legend, owner: Any, room: float) -> float:
        """Clear of the data. Its columns are fixed when it is made, so it is made again."""
        entries = self._as_given.get(legend) or list(
            zip(legend.legend_handles, legend.get_texts(), strict=True)
        )
        added = sum(self._wrap(text, max(room - 0.45, 1)) for _handle, text in entries)
        columns = max(int(room / (max((_inches(text) for _handle, text in entries), default=0) + 0.45)), 1)
        look = {
            "ncols": columns,
            "title": legend.get_title().get_text(),
            "columnspacing": 1,
            "handlelength": 1.4,
        }
        is_high = legend.get_window_extent().y0 > owner.bbox.height / 3
        legend.remove()
        place: dict[str, Any]
        if not legend.isaxes:
            place = {"loc": "outside upper center" if is_high else "outside lower center"}
        elif legend.get_bbox_to_anchor().y0 >= owner.bbox.y1 or is_labelled(owner.xaxis):
            above = offset_copy(owner.transAxes, owner.figure, y=1.5 * _LINE * bool(owner.get_title()))
            place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "bbox_transform": above}
        else:
            lines = len(owner.get_xlabel().splitlines())
            below = offset_copy(owner.transAxes, owner.figure, y=-0.27 - _LINE * lines)
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        # A legend fills its columns first, and is read along its rows.
        placed = [entry for column in range(columns) for entry in entries[column::columns]]
        handles, words = [handle for handle, _text in placed], [text.get_text() for _handle, text in placed]
        self._as_given[owner.legend(handles, words, **look, **place, frameon=False)] = entries
        return added + 1.2 * _LINE * math.ceil(len(entries) / columns)
