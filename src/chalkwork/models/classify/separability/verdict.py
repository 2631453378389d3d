"""Whether a plane parts two classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkwork.engine.chunks import complete_rows
from chalkwork.engine.parts import check_length
from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix, as_count, as_matrix
from chalkwork.io.columns import as_column
from chalkwork.io.labels import Label
from chalkwork.language import _
from chalkwork.models.classify.separability.program import solve
from chalkwork.models.supervised import refuse_one_class
from chalkwork.stats.results import Counted
from chalkwork.working.cells import first_few
from chalkwork.working.later import later

MOST_CELLS = 500_000  # of the linear program


@dataclass(frozen=True, eq=False)
class Separability(Counted):
    """If ``value`` is true, ``normal · x + intercept`` is positive on the class ``positive`` and negative on
    the rest, and no row is nearer to that plane than ``margin``.

    Otherwise ``point`` lies in both convex hulls: in each class, the ``rows`` (counted from 0) mix to it in
    the proportions ``shares``.
    """

    value: bool
    columns: list[str]
    positive: Label
    normal: np.ndarray | None = None
    intercept: float | None = None
    margin: float | None = None
    point: np.ndarray | None = None
    rows: np.ndarray | None = None
    shares: np.ndarray | None = None

    def __bool__(self) -> bool:
        return self.value


def separable(X: Any, y: Any, positive: Label | None = None) -> Separability:
    """A plane with each class strictly on its own side, or a point that shows there is none.

    With more than two classes, name as ``positive`` the one to set against the rest.
    """
    matrix, target = as_matrix(X), as_column(y, "y", "labels")
    check_length("y", len(target.values), len(matrix.cells))
    n, d = matrix.cells.shape
    as_count(d * min(n, 8 * d), _("The size of the linear program"), most=MOST_CELLS)
    places = np.flatnonzero(complete_rows(matrix) & ~target.gaps)
    cells, target = matrix.cells[places].astype(float, copy=False), target.only(places)
    classes = target.levels or []
    refuse_one_class(classes, len(places), n - len(places))
    if positive is None and len(classes) == 2:
        positive = classes[1]
    if positive not in classes:
        raise InputError(
            _(
                "{name} must name the class to set against the rest: one of {classes}.",
                name="positive",
                classes=first_few(classes),
            )
        )
    is_positive = target.values == classes.index(positive)
    found, fields = solve(cells, is_positive), dict[str, Any]()
    if found.normal is None:
        order = found.rows.argsort()
        rows, shares = found.rows[order], found.shares[order]
        for side in is_positive[rows], ~is_positive[rows]:
            shares[side] /= shares[side].sum()
        point = found.centre + shares @ (cells[rows] - found.centre) / 2
        fields = {"point": point, "rows": places[rows], "shares": shares}
    else:
        normal = found.normal / np.abs(found.normal).max() + 0.0
        heights = (cells - found.centre) @ normal
        above, below = heights[is_positive].min(), heights[~is_positive].max()
        intercept, margin = -found.centre @ normal - (above + below) / 2, (above - below) / 2
        fields = {
            "normal": normal,
            "intercept": float(intercept),
            "margin": float(margin / np.linalg.norm(normal)),
        }
    others = [label for label in classes if label != positive]
    data = (
        Matrix(cells, matrix.names),
        places,
        is_positive,
        [others[0] if len(others) == 1 else _("the other classes"), positive],
    )
    result: Separability = Separability(
        n_used=len(places),
        n_dropped=n - len(places),
        value=found.normal is not None,
        columns=matrix.columns,
        positive=positive,
        **fields,
        _working=lambda: later("models.classify.separability.steps.working")(result, *data),
        _picture=lambda lang: later("models.classify.separability.pictures.hulls")(result, *data, lang),
    )
    return result
