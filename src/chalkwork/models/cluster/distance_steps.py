"""Steps that the clusterings and the silhouette share."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial.distance import cdist

from chalkwork.language import Message, _, ngettext
from chalkwork.models.cluster.neighbours.points import Points
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_ROWS, leading, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, abridged, call, symbol
from chalkwork.working.steps import Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.cluster.partition import Partition

UNITS = _("Distances are in the columns' own units, so a column of large numbers counts for more.")


def distances_from(point: np.ndarray, values: np.ndarray) -> np.ndarray:
    return cdist(point[None], values)[0]


def length(one: np.ndarray, other: np.ndarray) -> Expression:
    return call("√", abridged([(Number(a) - b) ** 2 for a, b in zip(one, other, strict=True)], 4))


def distance(points: Points, i: int, j: int, value: float) -> Equation:
    name = symbol("d(#, #)", int(points.rows[i]) + 1, int(points.rows[j]) + 1)
    return Equation(name, length(points.values[i], points.values[j]), value)


def clusters(model: "Partition", opening: Message) -> list[Step]:
    sizes = model.sizes_
    largest = leading(sizes, MOST_ROWS)
    table = Table([_("cluster"), _("size")], np.column_stack([largest, sizes[largest]]).tolist())
    found = ngettext("There is {count} cluster.", "There are {count} clusters.", count=len(sizes))
    return [
        Step(opening),
        Step(found, table if len(sizes) else None, part_shown(len(largest), len(sizes))),
        Step(rows_step(model.n_used_, model.n_dropped_).text),
        *map(Step, model._notes()),
    ]


def picture(model: Any, X: Any, caption: Message) -> Step:
    return Step(
        _("The picture shows what the model makes of the data."),
        Picture(lambda lang: model.plot(X, lang), caption),
    )


def new_rows(model: "Partition", points: Points, rule: Message) -> list[Section]:
    """For rows other than those that were clustered."""
    step, kept, rows = Step(rule), model._values, []
    for i, point in enumerate(points.values[:6] if len(kept) else ()):
        gaps = distances_from(point, kept)
        j, label = gaps.argmin(), int(model.predict(point[None])[0])
        rows.append([int(points.rows[i]) + 1, gaps[j], label if label >= 0 else _("noise")])
        if i == 0:
            step.content.append(Equation(symbol("d_{#}", rows[0][0]), length(point, kept[j]), gaps[j]))
    if rows:
        step.content.append(Table([_("row"), symbol("d"), _("cluster")], rows))
        step.content += filter(None, [part_shown(len(rows), len(points.rows))])
    return [Section(_("Placing new rows"), [step])]
