"""The pictures of a CRF: its transition weights, and a sentence's marginals."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.patches import Rectangle

from chalkwork.language import _
from chalkwork.models.crf.trace import Trace
from chalkwork.models.pictures import heat_map
from chalkwork.working.cells import leading
from chalkwork.working.figures import Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.crf.model import CRF

_MOST_MOVES, _MOST_LABELS = 30, 12


def transitions(model: "CRF", lang: str | None) -> Drawing:
    sizes = np.abs(model.transition_)
    shown = leading(sizes.sum(axis=0) + sizes.sum(axis=1), _MOST_MOVES)
    table, names = model.transition_[np.ix_(shown, shown)], [model._classes[j] for j in shown]
    reach = float(np.abs(table).max()) or 1.0
    with drawing(lang, min(1.8 + 0.3 * len(shown), 8)) as figure:
        axes = heat_map(figure, table, names, names)
        (mesh,) = axes.collections
        mesh.set(cmap="RdBu", clim=(-reach, reach))
        for text, weight in zip(axes.texts, table.flat, strict=False):
            text.set(color="white" if abs(weight) > 0.6 * reach else "black", size=min(9.5, 110 / len(shown)))
        if len(shown) > 10:
            axes.set_xticks(axes.get_xticks(), map(figure.words, names), rotation=90, ha="center")
        figure.colorbar(mesh, label=figure.words(_("weight")))
        axes.set(xlabel=figure.words(_("next label")), ylabel=figure.words(_("label")))
    return figure


def marginals(trace: Trace, lang: str | None) -> Drawing:
    path, standing = trace.best.codes[: len(trace.marginals)].tolist(), trace.marginals.max(axis=0)
    standing[path] = 2.0
    shown = leading(standing, min(max(_MOST_LABELS, len(set(path))), max(int((standing > 0.02).sum()), 4)))
    with drawing(lang, 1.6 + 0.32 * len(shown)) as figure:
        axes = heat_map(figure, trace.marginals[:, shown].T, [trace.classes[j] for j in shown], trace.items)
        for step, code in enumerate(path):
            corner = step, shown.index(code)
            axes.add_patch(
                Rectangle(corner, 1, 1, fill=False, edgecolor=colour(4), linewidth=2, clip_on=False)
            )
        axes.set_ylabel(figure.words(_("label")))
    return figure
