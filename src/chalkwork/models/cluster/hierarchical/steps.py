"""The working of hierarchical clustering."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from chalkwork.language import Message, _
from chalkwork.models.cluster.distance_steps import UNITS, clusters, distance, length, new_rows, picture
from chalkwork.models.cluster.hierarchical.model import Hierarchical, groups_after
from chalkwork.models.cluster.neighbours.points import Points
from chalkwork.working.cells import first_few, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, abridged, call, symbol
from chalkwork.working.steps import Block, Picture, Section, Step, Table

_RULES = {
    "single": _("By single linkage, two groups are as far apart as their closest rows. It follows chains."),
    "complete": _(
        "By complete linkage, two groups are as far apart as their farthest rows. It keeps groups compact."
    ),
    "average": _("By average linkage, two groups are as far apart as their rows are on average."),
    "ward": _(
        "By Ward's linkage, the pair merges that adds least to the sum of squares within groups. The height "
        "is the root of twice that addition, which comes from the groups' sizes and the distance between "
        "their means."
    ),
}
_MERGES_SHOWN = 12
_MOST_WORKED = 2000


def summary(model: Hierarchical) -> list[Step]:
    if len(cut := model._cut) < 2:
        return clusters(model, _("The last merge is at a height of {height}.", height=model.distances_[-1]))
    if cut[0] == cut[1]:
        return clusters(model, _("The tree is cut at the height {height}.", height=cut[0]))
    return clusters(
        model, _("The tree is cut between the heights {low} and {high}.", low=cut[0], high=cut[1])
    )


def parameters(model: Hierarchical) -> list[Step]:
    text = _(
        "Each row starts as a group of its own, and the two closest groups merge until one is left. A "
        "merge's height is the distance between the two. Undoing the last k − 1 merges leaves k clusters."
    )
    return [Step(text, _RULES[model._linkage], UNITS), *summary(model)]


def findings(model: Hierarchical, X: Any, time: Any) -> list[Step]:
    return [picture(model, X, _("Each point has the colour of its cluster."))]


def _name(model: Hierarchical, group: int) -> Message:
    n = model.n_used_
    if group < n:
        return _("row {row}", row=int(model._members[group]) + 1)
    return _("merge {number}", number=int(group) - n + 1)


def fitting(model: Hierarchical) -> list[Section]:
    count, children = len(model.merges_), model.children_
    shown = [m for m in range(count) if m < 4 or m >= count - _MERGES_SHOWN]
    rows = [
        [
            m + 1,
            *(_name(model, child) for child in children[m]),
            model.merges_[m, 2],
            int(model.merges_[m, 3]),
        ]
        for m in shown
    ]
    caption = _(
        "Each bar is a merge, at its height, and the dashed line is the cut. A number in brackets is the "
        "size of a group whose own merges are left out."
    )
    step = Step(
        _("A long gap between the heights of two merges marks a natural place to cut."),
        Picture(model.dendrogram, caption),
        Table([_("merge"), _("joins"), _("with"), _("height"), _("size")], rows),
        part_shown(len(rows), count),
    )
    return [Section(_("The merges"), [step], numbered=False)]


def working(model: Hierarchical, X: Any) -> list[Section]:
    if not model._was_fitted_on(points := model._points(X)):
        return new_rows(
            model, points, _("A new row joins the cluster of the nearest fitted row, at a distance d.")
        )
    sizes, steps = model.merges_[:, 3], []
    # Small groups are easy to follow, but equal rows would show nothing.
    telling = (model.distances_ > 0) & (sizes <= _MOST_WORKED)
    worked = sorted({int((telling & (sizes >= size)).argmax()) for size in (2, 3, 5)})
    if len(sizes) < 8:
        names, worked = (points.rows + 1).tolist(), list(range(len(sizes)))
        table = [[name, *row] for name, row in zip(names, cdist(points.values, points.values), strict=True)]
        steps.append(
            Step(
                _("Measure the distance between each pair of rows."),
                Table([_("row"), *map(str, names)], table),
            )
        )
    return [Section(_("The heights"), steps + [_merge(model, points, m) for m in worked])]


def _merge(model: Hierarchical, points: Points, m: int) -> Step:
    groups, height = groups_after(model.merges_, m)[: model.n_used_], model.distances_[m]
    one, other = (np.flatnonzero(groups == child) for child in model.children_[m])
    values, name = points.values, symbol("h_{#}", m + 1)
    gaps = cdist(values[one], values[other])
    found: Block
    if gaps.size == 1:
        found = distance(points, one[0], other[0], height)
    elif model._linkage == "average":
        found = Equation(name, abridged(gaps.ravel(), 6) / gaps.size, height)
    elif model._linkage == "ward":
        factor = call("√", Number(2) * len(one) * len(other) / (Number(len(one)) + len(other)))
        between = length(values[one].mean(axis=0), values[other].mean(axis=0))
        found = Equation(name, factor * between, height, blur=1e-14 * np.linalg.norm(values[one]))
    else:
        i, j = divmod(int(gaps.argmin() if model._linkage == "single" else gaps.argmax()), len(other))
        found = distance(points, one[i], other[j], height)
    first, second = (first_few((points.rows[rows] + 1).tolist()) for rows in (one, other))
    text = _(
        "At merge {number}, the closest groups are the rows ({first}) and ({second}).",
        number=m + 1,
        first=first,
        second=second,
    )
    return Step(text, found)
