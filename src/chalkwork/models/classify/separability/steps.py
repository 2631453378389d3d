"""The working of the test of separability."""

from typing import Any

import numpy as np

from chalkwork.io.arrays import Matrix
from chalkwork.language import Message, _
from chalkwork.models.classify.separability.program import TOUCHING
from chalkwork.models.classify.separability.verdict import Separability
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, abridged, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table


def working(
    result: Separability, matrix: Matrix, places: np.ndarray, sides: np.ndarray, names: list[Any]
) -> tuple[Message, list[Step]]:
    either = _(
        "A class's convex hull holds every weighted average of its rows. Either a plane passes between the "
        "two hulls, or they share a point. One linear program finds whichever exists."
    )
    shown = (_plane if result.value else _point)(result, matrix.cells, places, sides, names)
    return _("Linear separability"), [rows_step(result.n_used, result.n_dropped), Step(either), *shown]


def _by_column(result: Separability, title: Any, values: list[Any]) -> list[Any]:
    rows = list(zip(result.columns, values, strict=True))
    return [Table([_("column"), title], rows[:MOST_ROWS]), part_shown(MOST_ROWS, len(rows))]


def _plane(
    result: Separability, cells: np.ndarray, places: np.ndarray, sides: np.ndarray, names: list[Any]
) -> list[Step]:
    assert result.normal is not None and result.intercept is not None and result.margin is not None
    normal, steps = result.normal, []
    heights, gap = cells @ normal + result.intercept, result.margin * float(np.linalg.norm(normal))
    for side, sign in (1, 1), (0, -1):
        i = int(np.where(sides == side, sign * heights, np.inf).argmin())
        terms = [Number(w) * x for w, x in zip(normal, cells[i], strict=True) if w]
        text = _(
            "Of the rows of {name}, row {row} is the nearest to the plane w·x + b = 0, and it is on its own "
            "side.",
            name=names[side],
            row=int(places[i]) + 1,
        )
        steps.append(Step(text, Equation(symbol("w·x + b"), abridged(terms) + result.intercept, sign * gap)))
    answer = _(
        "The classes are linearly separable: w·x + b is positive for {one} and negative for {other}, with b "
        "= {intercept} and these weights w. No row is within {margin} of that plane.",
        one=names[1],
        other=names[0],
        intercept=resolving(result.intercept, gap),
        margin=Number(result.margin),
    )
    weights = [
        resolving(w, gap / size) for w, size in zip(normal, np.abs(cells).max(axis=0) + 1e-300, strict=True)
    ]
    return [*steps, Conclusion(answer, *_by_column(result, "w", weights))]


def _point(
    result: Separability, cells: np.ndarray, places: np.ndarray, sides: np.ndarray, names: list[Any]
) -> list[Step]:
    assert result.point is not None and result.rows is not None and result.shares is not None
    found, spreads, steps = places.searchsorted(result.rows), np.ptp(cells, axis=0), []
    point = [
        resolving(x if abs(x) > 1e-12 * size else 0.0, size)
        for x, size in zip(result.point, spreads, strict=True)
    ]
    for side in 1, 0:
        rows, shares = found[sides[found] == side], result.shares[sides[found] == side]
        table = [
            [int(places[i]) + 1, share, *map(resolving, cells[i, :MOST_COLUMNS], spreads)]
            for i, share in zip(rows[:MOST_ROWS], shares, strict=False)
        ]
        sums = [
            Equation(
                symbol("#", name),
                abridged([Number(share) * x for share, x in zip(shares, cells[rows, j], strict=True)]),
                point[j],
                blur=10 * TOUCHING * spreads[j],
            )
            for j, name in enumerate(result.columns[:3])
        ]
        steps.append(
            Step(
                _(
                    "These rows of {name}, with shares that add up to 1, average to the point.",
                    name=names[side],
                ),
                Table([_("row"), _("share"), *result.columns[:MOST_COLUMNS]], table),
                part_shown(len(table), len(rows)),
                *sums,
            )
        )
    why = _(
        "A plane with a whole class on one side has that class's averages on that side too, and the point "
        "cannot be on both. An affine map keeps averages, so none can help. A new column such as x² + y², or "
        "a kernel, may."
    )
    answer = _(
        "No plane separates {one} from {other}: this point lies in both their convex hulls.",
        one=names[1],
        other=names[0],
    )
    return [*steps, Step(why), Conclusion(answer, *_by_column(result, _("value"), point))]
