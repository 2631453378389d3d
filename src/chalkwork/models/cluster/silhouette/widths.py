"""The silhouette of labelled rows."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine import progress
from chalkwork.engine.lanes import WIDTH, aligned, empty
from chalkwork.engine.parallel import parallel_map
from chalkwork.engine.parts import check_length
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_matrix
from chalkwork.io.columns import as_column
from chalkwork.io.labels import Label
from chalkwork.language import _
from chalkwork.models.cluster.neighbours.kernels.means import mean_distances
from chalkwork.models.cluster.neighbours.points import Points, whole_rows
from chalkwork.models.cluster.neighbours.tree import packed
from chalkwork.stats.results import Counted
from chalkwork.working.later import later
from chalkwork.working.result import Valued

MOST_ROWS = 1_000_000  # The time grows as the square.


@dataclass(frozen=True, eq=False)
class Silhouette(Valued, Counted):
    """``value`` is the mean of ``widths``, which has one for each row, and NaN for a dropped one."""

    by_cluster: dict[Label, float]
    widths: np.ndarray = field(repr=False)


class Widths(NamedTuple):
    widths: np.ndarray
    own: np.ndarray  # the mean distance to the rest of the row's cluster
    other: np.ndarray  # the least mean distance to another cluster
    neighbour: np.ndarray  # that cluster


class Trace(NamedTuple):
    points: Points
    codes: np.ndarray
    levels: list[Label]
    found: Widths
    means: np.ndarray  # of each cluster
    value: float


def silhouette(X: Any, labels: Any) -> Silhouette:
    """How much nearer the rows are to their own cluster than to the next, from -1 to 1.

    Rows with a gap or no label are dropped. As in scikit-learn, -1 is a label like any other.
    """
    matrix, column = as_matrix(X), as_column(labels, "labels", "labels")
    check_length("labels", len(column.values), len(matrix.cells))
    if (gaps := column.gaps).all():
        raise InputError(_("“{column}” holds no labels: give each row its cluster.", column=column.name))
    points = whole_rows(matrix, 2, ~gaps)
    column, n = column.only(points.rows), len(points.rows)
    codes, levels = column.values, column.levels or []
    if not 1 < len(levels) < n:
        raise InputError(
            _(
                "The silhouette needs at least 2 clusters, and fewer clusters than rows: there are {k} among "
                "{count} rows.",
                k=len(levels),
                count=n,
            )
        )
    if n > MOST_ROWS:
        raise LimitError(
            _("There are {count} rows, and the limit is {most}: take a sample.", count=n, most=MOST_ROWS)
        )
    with progress.stage(_("Working")):
        found = widths(points.values, codes)
    means = np.bincount(codes, found.widths) / np.bincount(codes)
    trace = Trace(
        points._replace(values=points.values.copy()), codes, levels, found, means, float(found.widths.mean())
    )
    return Silhouette(
        value=trace.value,
        n_used=n,
        n_dropped=points.n_rows - n,
        by_cluster=dict(zip(levels, means.tolist(), strict=True)),
        widths=points.scattered(found.widths, np.nan),
        _working=later("models.cluster.silhouette.steps.working", trace),
        _picture=later("models.cluster.silhouette.pictures.profile", trace),
    )


def widths(values: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None) -> Widths:
    """For at least two clusters. A row of weight w counts as w copies, and a row that is alone gets 0."""
    n, order = len(codes), codes.argsort(kind="stable")
    blocks, sizes = packed(values, order), np.bincount(codes, weights).astype(float)
    labels, masses = np.full(len(blocks) * WIDTH + 1, -1.0), np.zeros(len(blocks) * WIDTH)
    labels[:n], masses[:n] = codes[order], 1.0 if weights is None else weights[order]
    sums, step = np.empty((3, len(masses))), 2**25 // (blocks.size * WIDTH) + 1

    def one(first: int) -> None:
        tile = (aligned if n > 500 else empty)(WIDTH, WIDTH)
        mean_distances(
            blocks, labels, masses, sizes, sums, first, min(first + step, len(blocks)), tile, tile.ravel()
        )

    parallel_map(one, range(0, len(blocks), step))
    sums[:, order] = sums[:, :n].copy()
    (total, other, neighbour), rest = sums[:, :n], sizes[codes] - 1
    own = np.divide(total, rest, out=np.zeros(n), where=rest > 0)
    larger = np.maximum(own, other)
    found = np.divide(other - own, larger, out=np.zeros(n), where=(rest > 0) & (larger > 0))
    return Widths(found, own, other, neighbour.astype(np.intp))
