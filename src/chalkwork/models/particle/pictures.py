"""The readings, the tracked state with its band, and the effective sample size."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import _
from chalkwork.models import pictures
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.particle.filtering import Filtered

_MOST_PANELS = 3


def picture(
    result: "Filtered",
    cells: np.ndarray,
    names: list[str] | None,
    threshold: float,
    time: Any,
    lang: str | None,
) -> Drawing:
    rows, n = pictures.thinned(len(cells)), len(result.weights)
    x, x_name = (np.arange(len(cells)), _("step")) if time is None else pictures.time_axis(time, len(cells))
    means, variances = (array.reshape(len(cells), -1)[rows] for array in (result.means, result.variances))
    count = min(means.shape[1], _MOST_PANELS)
    with drawing(lang, 3 + 1.7 * count) as figure:
        top, *panels, bottom = figure.subplots(count + 2, sharex=True, height_ratios=[3, *[4] * count, 2])
        for column in range(min(cells.shape[1], _MOST_PANELS)):
            shade = colour(column + 1) if cells.shape[1] > 1 else GREY
            top.plot(x[rows], cells[rows, column], ".", color=shade, markersize=3)
        top.set_ylabel(figure.words(names[0] if names and len(names) == 1 else _("readings")))
        for a, axes in enumerate(panels):
            reach = 2 * np.sqrt(variances[:, a])
            axes.fill_between(
                x[rows], means[:, a] - reach, means[:, a] + reach, color=colour(0), alpha=0.2, linewidth=0
            )
            axes.plot(x[rows], means[:, a], color=colour(0), linewidth=1.1)
            name = _("state") if means.shape[1] == 1 else _("coordinate {number}", number=a + 1)
            axes.set_ylabel(figure.words(_("{name} ± 2 sd", name=name)))
        bottom.plot(x[rows], result.ess[rows], color="black", linewidth=0.7)
        bottom.axhline(threshold * n, color=GREY, linestyle=":", linewidth=0.9)
        collapsed = result.collapsed[: pictures.MOST_POINTS]
        bottom.plot(x[collapsed], result.ess[collapsed], "X", color=colour(1), clip_on=False)
        bottom.set(ylabel="ESS", ylim=(0, 1.05 * n))
        pictures.label_time(figure, bottom, x, x_name)
    return figure
