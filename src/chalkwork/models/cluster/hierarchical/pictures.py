"""The dendrogram."""

import numpy as np

from chalkwork.language import _
from chalkwork.models.cluster.hierarchical.model import Hierarchical
from chalkwork.models.pictures import legend
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_LEAVES = 40


def dendrogram(model: Hierarchical, lang: str | None) -> Drawing:
    n, children, merges = model.n_used_, model.children_.tolist(), model.merges_
    labels = model._groups.tolist()
    lowest = labels.copy()
    for one, other in children:
        lowest.append(min(lowest[one], lowest[other]))
        labels.append(labels[one] if labels[one] == labels[other] else -1)
    first_drawn, leaves = max(2 * n - _MOST_LEAVES, n), list[str]()

    def draw(group: int) -> tuple[float, float]:
        """Returns where the group's stem starts."""
        if group < first_drawn:
            leaves.append(str(model._members[group] + 1) if group < n else f"({merges[group - n, 3]:.0f})")
            return len(leaves), 0.0
        pair, height = sorted(children[group - n], key=lowest.__getitem__), merges[group - n, 2]
        ends = [draw(child) for child in pair]
        for (x, y), child in zip(ends, pair, strict=True):
            axes.plot([x, x], [y, height], color=shade(child))
        axes.plot([x for x, _y in ends], [height, height], color=shade(group))
        return (ends[0][0] + ends[1][0]) / 2, height

    def shade(group: int) -> str:
        return colour(labels[group]) if labels[group] >= 0 else GREY

    with drawing(lang, 4) as figure:
        axes = figure.subplots()
        draw(2 * n - 2)
        if len(cut := model._cut) == 2 and model.n_clusters_ < _MOST_LEAVES:
            axes.axhline(cut.mean(), color="black", linestyle="--", linewidth=1)
        axes.set_xticks(np.arange(len(leaves)) + 1, leaves, rotation=90 * (len(leaves) > 15))
        axes.set(xlabel=figure.words(_("row")), ylabel=figure.words(_("height")), ylim=(0, None))
        legend(figure, [_("cluster {name}", name=j) for j in range(min(model.n_clusters_, 99))])
    return figure
