"""The estimator for hierarchical clustering. The linkage is SciPy's, or for single linkage scikit-learn's."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.engine import progress
from chalkwork.errors import LimitError
from chalkwork.io.arrays import as_choice, as_count
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.cluster.neighbours.points import numbers, whole_rows
from chalkwork.models.cluster.partition import Partition

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINKAGES = {
    "single": _("single linkage"),
    "complete": _("complete linkage"),
    "average": _("average linkage"),
    "ward": _("Ward's linkage"),
}
# All take time as n². Bar single linkage they also hold two copies of the n² / 2 distances: 3.2 GB here.
MOST_ROWS, MOST_ROWS_SINGLE = 20_000, 50_000


class Hierarchical(Partition):
    """Each row starts alone, and the two closest groups merge until one is left.

    The clusters are the groups at the moment when ``n_clusters`` remain. ``merges_`` is SciPy's linkage
    matrix of the rows that have no gap: the two groups, the height and the size of each merge.
    """

    _STEPS = "chalkwork.models.cluster.hierarchical.steps"

    def __init__(self, n_clusters: int = 2, linkage: str = "ward") -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage

    def fit(self, X: Any, y: Any = None) -> Self:
        k, linkage = (
            as_count(self.n_clusters, "n_clusters"),
            as_choice(self.linkage, "linkage", list(LINKAGES)),
        )
        matrix = self._training_matrix(X, y)
        points = whole_rows(matrix, max(k, 2))
        if (n := len(points.rows)) > (most := MOST_ROWS_SINGLE if linkage == "single" else MOST_ROWS):
            raise LimitError(
                _(
                    "There are {count} rows, and the limit for {linkage} is {most}: take a sample, or use "
                    "k-means or DBSCAN.",
                    count=n,
                    linkage=LINKAGES[linkage],
                    most=most,
                )
            )
        order = np.lexsort(points.values.T[::-1])  # So that the order of the rows does not break ties.
        with progress.stage(_("Fitting")):
            merges = _merges(points.values[order], linkage)
        merges[:, :2] = np.sort(np.append(order, np.arange(n, 2 * n))[merges[:, :2].astype(np.intp)])
        self._set_columns(matrix.cells.shape[1], matrix.names)
        self.merges_, self._linkage = merges, linkage
        self._members, self._values, self.n_dropped_ = points.rows, points.values.copy(), points.n_rows - n
        groups = groups_after(merges, n - k)[:n]
        self._groups = numbers(self._values, groups)[groups]
        self.labels_ = points.scattered(self._groups.copy())
        self._warn()
        return self

    @property
    def children_(self) -> np.ndarray:
        return self.merges_[:, :2].astype(np.intp)

    @property
    def distances_(self) -> np.ndarray:
        return self.merges_[:, 2]

    @property
    def _reach(self) -> float:
        return np.inf

    @property
    def _cut(self) -> np.ndarray:
        """The heights of the last merge that is kept and of the first that is undone, where those exist."""
        kept = self.n_used_ - self.n_clusters_
        return self.distances_[max(kept - 1, 0) : kept + 1]

    def _notes(self) -> list[Message]:
        if len(cut := self._cut) < 2 or cut[1] > cut[0] * (1 + 1e-9):
            return []
        return [_("The cut falls between merges of equal height, so other clusters would fit just as well.")]

    def _title(self) -> Message:
        return _(
            "Hierarchical clustering by {linkage}, with k = {k}",
            linkage=LINKAGES[self._linkage],
            k=self.n_clusters_,
        )

    def dendrogram(self, lang: str | None = None) -> "Figure":
        """The tree of the last merges, with the cut that gives the clusters."""
        from chalkwork.models.cluster.hierarchical.pictures import dendrogram

        self._check_fitted()
        return dendrogram(self, lang)

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """The rows ``X`` in the colours of their clusters; without them, the dendrogram."""
        return self.dendrogram(lang) if X is None else super().plot(X, lang)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "linkage": self._linkage, "merges": self.merges_.tolist()}

    def _contents(self) -> Contents:
        header, arrays = super()._contents()
        return Contents({**header, "linkage": self._linkage}, {**arrays, "merges": self.merges_})

    def _restore(self, contents: Contents) -> None:
        from scipy.cluster.hierarchy import is_valid_linkage

        super()._restore(contents)
        self._linkage = as_choice(contents.header["linkage"], "linkage", list(LINKAGES))
        self.merges_ = contents.array("merges", (len(self._members) - 1, 4))
        is_valid_linkage(self.merges_, throw=True)


def _merges(values: np.ndarray, linkage: str) -> np.ndarray:
    if linkage != "single" or len(values) < 1000:
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import pdist

        return hierarchy.linkage(pdist(values), linkage)
    from sklearn.cluster import linkage_tree  # It needs no table of all the distances.

    children, *_counts, heights = linkage_tree(values, linkage="single", return_distance=True)
    sizes = [1] * len(values)
    for one, other in children.tolist():
        sizes.append(sizes[one] + sizes[other])
    return np.column_stack([children, heights, sizes[len(values) :]])


def groups_after(merges: np.ndarray, count: int) -> np.ndarray:
    """The group that holds each row, and then each merge's group, after the first ``count`` merges."""
    n = len(merges) + 1
    above = np.arange(2 * n - 1)
    above[merges[:count, :2].astype(np.intp)] = np.arange(n, n + count)[:, None]
    for _doubling in range(count.bit_length()):
        above = above[above]
    return above
