"""What DBSCAN and hierarchical clustering share: clusters that are sets of rows, and have no centres."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import ClusterMixin

from chalkwork.engine.parts import by_rows
from chalkwork.io.model_file import Contents
from chalkwork.models.cluster.neighbours.points import Points, whole_rows
from chalkwork.models.cluster.neighbours.tree import Tree, tree_order
from chalkwork.models.tabular import TableModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Partition(ClusterMixin, TableModel):
    """The model is the rows ``_members`` of its data, with their ``_values`` and ``_groups``."""

    labels_: np.ndarray
    n_dropped_: int
    _members: np.ndarray
    _values: np.ndarray
    _groups: np.ndarray  # The workers' copy of a model has no ``labels_``.

    @property
    @abstractmethod
    def _reach(self) -> float:
        """How far a row may lie from the nearest member, and still join its cluster."""

    @property
    def n_used_(self) -> int:
        return len(self.labels_) - self.n_dropped_

    @property
    def n_clusters_(self) -> int:
        return int(self.labels_.max()) + 1

    @property
    def sizes_(self) -> np.ndarray:
        return np.bincount(self.labels_ + 1)[1:]

    def _points(self, X: Any) -> Points:
        return whole_rows(self._matrix(X))

    def _was_fitted_on(self, points: Points) -> bool:
        if (points.n_rows, len(points.rows)) != (len(self.labels_), self.n_used_):
            return False
        places = points.scattered(np.arange(self.n_used_))[self._members]
        return np.array_equal(points.values[places], self._values)

    @by_rows(lambda _model: np.empty(0, dtype=np.intp))
    def predict(self, X: Any) -> np.ndarray:
        """The cluster of the nearest row that the model keeps; -1 for noise, and for a row with a gap."""
        points = self._points(X)
        labels = np.full(len(points.rows), -1)
        if len(labels) and len(self._members):
            tree, order = Tree(np.require(self._values, float, ["C", "W"])), tree_order(points.values)
            labels[order] = tree.nearest(self._groups[tree.order], points.values, order, self._reach)
        return points.scattered(labels)

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """The rows ``X`` in the colours of their clusters; without them, the rows that the model keeps."""
        from chalkwork.models.cluster.pictures import partition

        self._check_fitted()
        return partition(self, self._values if X is None else self._points(X).values, lang)

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": type(self).__name__.lower(),
            "columns": self.columns_,
            "n_clusters": self.n_clusters_,
            "sizes": self.sizes_.tolist(),
            "n_used": self.n_used_,
            "n_dropped": self.n_dropped_,
            "notes": self.notes_,
        }

    def _contents(self) -> Contents:
        arrays = {"labels": self.labels_, "members": self._members, "values": self._values}
        return Contents({"n_dropped": self.n_dropped_}, arrays)

    def _restore(self, contents: Contents) -> None:
        self.labels_, self._members = (
            contents.arrays[name].astype(np.intp, casting="same_kind") for name in ("labels", "members")
        )
        self._values = contents.array("values", (len(self._members), self.n_features_in_))
        self.n_dropped_ = int(contents.header["n_dropped"])
        self._groups = self.labels_[self._members]
        if self.n_clusters_ > len(self._members) or (self._groups < 0).any():
            raise ValueError("labels")
