"""Draws as a histogram on the scale of a density."""

import math
from typing import Any

import numpy as np

from chalkwork.working.figures import colour

_BARS = 40


def histogram(axes: Any, values: np.ndarray, label: str) -> tuple[np.ndarray, np.ndarray]:
    """The edges and heights, without a heavy tail. Values on a lattice get whole numbers of its steps."""
    ordered = np.sort(values)
    low, first, third, high = ordered[
        np.rint(np.array([0.0005, 0.25, 0.75, 0.9995]) * (len(values) - 1)).astype(int)
    ]
    reach = 4 * (third - first) or math.inf
    low, high = max(low, first - reach), min(high, third + reach)
    width = (high - low) / _BARS or max(1, abs(low) * 1e-9) / _BARS
    gaps = np.diff(ordered[ordered.searchsorted(low) : ordered.searchsorted(high, "right")])
    if (step := gaps[gaps > 1e-6 * width].min(initial=width * _BARS)) > width / 50:
        width, low = step * math.ceil(width / step), low - step / 2
    edges = low + width * np.arange(math.ceil((high - low) / width) + 1)
    heights = np.diff(ordered.searchsorted(edges)) / len(values) / width
    axes.stairs(heights, edges, fill=True, color=colour(5), label=label)
    return edges, heights
