"""The working of the silhouette."""

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.cluster.distance_steps import UNITS, distance, distances_from
from chalkwork.models.cluster.silhouette.widths import Trace
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, call, symbol, total
from chalkwork.working.steps import Conclusion, Step, Table


def reading(value: float) -> Message:
    """The bounds are a common rule of thumb, and no test."""
    if value > 0.7:
        return _("The mean silhouette is {value}: the clusters stand well apart.", value=value)
    if value > 0.5:
        return _(
            "The mean silhouette is {value}: most rows are clearly nearer to their own cluster.", value=value
        )
    if value > 0.25:
        return _("The mean silhouette is {value}: the clusters touch, and may be artificial.", value=value)
    return _("The mean silhouette is {value}: the clusters overlap, or are not round.", value=value)


def working(trace: Trace) -> tuple[Message, list[Step]]:
    points, codes, levels, found, means, value = trace
    sizes, n = np.bincount(codes), len(codes)
    i = int((sizes[codes] > 1).argmax())
    gaps, number = distances_from(points.values[i], points.values), int(points.rows[i]) + 1
    mates = np.flatnonzero((codes == codes[i]) & (np.arange(n) != i))
    rivals, a, b = gaps[codes == found.neighbour[i]], found.own[i], found.other[i]
    first = [
        [int(points.rows[j]) + 1, str(levels[codes[j]]), found.own[j], found.other[j], found.widths[j]]
        for j in range(min(n, 8))
    ]
    each = list(zip(map(str, levels), sizes.tolist(), means, strict=True))[:MOST_ROWS]
    steps = [
        rows_step(n, points.n_rows - n),
        Step(
            _(
                "How well does row {row} fit in? Take a, its mean distance to the rest of its cluster.",
                row=number,
            ),
            UNITS,
            distance(points, i, mates[0], gaps[mates[0]]),
            Equation(symbol("a"), _added(gaps[mates]) / len(mates), a),
            _("The first rows are written out, and the last term of a sum gathers the rest.")
            if n > 5
            else None,
        ),
        Step(
            _(
                "Where else could it go? Take b, its mean distance to the nearest other cluster, "
                "“{cluster}”.",
                cluster=levels[found.neighbour[i]],
            ),
            Equation(symbol("b"), _added(rivals) / len(rivals), b),
        ),
        Step(
            _(
                "Its silhouette s compares the two: near 1 it is at home, near 0 on a boundary, and below 0 "
                "nearer to the other cluster. A row that is alone in its cluster gets 0."
            ),
            Equation(symbol("s"), (Number(b) - a) / call("max", a, b), found.widths[i])
            if max(a, b)
            else None,
            Table([_("row"), _("cluster"), symbol("a"), symbol("b"), symbol("s")], first),
            part_shown(len(first), n),
        ),
        Step(
            _("The mean over all the rows judges the whole clustering."),
            Equation(symbol("S"), _added(found.widths) / n, value, blur=1e-12),
        ),
        Conclusion(
            reading(value),
            Table([_("cluster"), _("size"), _("mean silhouette")], each),
            part_shown(len(each), len(levels)),
            _("The label -1 counts as a cluster. If it marks noise, blank it to leave those rows out.")
            if -1 in levels
            else None,
        ),
    ]
    return _("The silhouette of {count} clusters", count=len(levels)), steps


def _added(terms: np.ndarray) -> Expression:
    return total([*terms[:4], terms[4:].sum()] if len(terms) > 4 else terms)
