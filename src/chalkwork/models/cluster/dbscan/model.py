"""The DBSCAN estimator."""

import math
import zlib
from typing import Any, Self

import numpy as np

from chalkwork.engine import progress
from chalkwork.io.arrays import as_count, as_number
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import is_auto, read_only
from chalkwork.models.cluster.neighbours.points import Points, numbers, whole_rows
from chalkwork.models.cluster.neighbours.tree import Tree
from chalkwork.models.cluster.partition import Partition

MARGIN = 1.001  # On a grid many rows lie at just the knee's distance, and rounding must not part them.
MOST_TO_SUGGEST = 1000
_CURVE_POINTS = 401


class DBSCAN(Partition):
    """A row with at least ``min_samples`` rows within ``eps``, itself included, is a core point.

    Core points within ``eps`` of each other share a cluster. Any other row joins the cluster of its nearest
    core point within ``eps``, or is noise, with the label -1. ``eps="auto"`` is from the k-distance curve.
    """

    _STEPS = "chalkwork.models.cluster.dbscan.steps"

    def __init__(self, eps: float | str | None = "auto", min_samples: int = 5) -> None:
        self.eps = eps
        self.min_samples = min_samples

    def fit(self, X: Any, y: Any = None) -> Self:
        eps = None if self.eps is None or is_auto(self.eps) else as_number(self.eps, "eps", 0)
        enough = as_count(self.min_samples, "min_samples", most=MOST_TO_SUGGEST if eps is None else 2**53)
        matrix = self._training_matrix(X, y)
        points = whole_rows(matrix, max(enough, 2) if eps is None else 1)
        with progress.stage(_("Fitting")):
            tree, curve = Tree(points.values), np.empty(0)
            if eps is None:
                distances = np.sort(tree.kth_distances(curve_k(len(points.rows), enough)))
                curve = distances[np.linspace(0, len(distances) - 1, _CURVE_POINTS).round().astype(int)]
                eps = MARGIN * float(curve[knee(curve)])
            counts = tree.counts(eps, enough)
            roots, labels = tree.components(counts >= enough, eps), np.empty(len(counts), np.intp)
            labels[tree.order] = roots
            number, is_core = numbers(points.values, labels), labels >= 0
            labels, lonely = number[labels], tree.order[(roots < 0) & (counts > 1)]
            labels[lonely] = tree.nearest(number[roots], points.values, lonely, eps)
        self._set_columns(matrix.cells.shape[1], matrix.names)
        self.eps_, self._enough, self._curve = eps, enough, curve
        self.labels_, self.n_dropped_ = points.scattered(labels), points.n_rows - len(labels)
        (core,) = is_core.nonzero()
        self._members, self._values = points.rows[core], points.values.take(core, axis=0)
        self._groups, self._others = labels[core], _checksum(points.values, is_core)
        self._warn()
        return self

    def _was_fitted_on(self, points: Points) -> bool:
        return super()._was_fitted_on(points) and self._others == _checksum(
            points.values, np.isin(points.rows, self._members)
        )

    @property
    def core_sample_indices_(self) -> np.ndarray:
        self._check_fitted()
        return read_only(self._members)

    @property
    def components_(self) -> np.ndarray:
        """The core points."""
        self._check_fitted()
        return read_only(self._values)

    @property
    def n_noise_(self) -> int:
        return int(np.count_nonzero(self.labels_ < 0)) - self.n_dropped_

    @property
    def _reach(self) -> float:
        return self.eps_

    def _notes(self) -> list[Message]:
        if not len(self._members):
            return [_("No row is a core point, so all are noise: raise eps, or lower min_samples.")]
        if self.eps_ == 0 and len(self._curve):
            return [
                _("Nearly all rows repeat, so the suggested eps is 0 and joins only equal rows: give eps.")
            ]
        return []

    def _title(self) -> Message:
        return _("DBSCAN with eps = {eps} and min_samples = {count}", eps=self.eps_, count=self._enough)

    def to_dict(self) -> dict[str, Any]:
        shared = super().to_dict()
        counts = {"n_core": len(self._members), "n_noise": self.n_noise_}
        return {**shared, "eps": self.eps_, "min_samples": self._enough, **counts}

    def _contents(self) -> Contents:
        header, arrays = super()._contents()
        header = {**header, "eps": self.eps_, "min_samples": self._enough, "others": self._others}
        return Contents(header, {**arrays, "curve": self._curve})

    def _restore(self, contents: Contents) -> None:
        super()._restore(contents)
        self.eps_ = as_number(contents.header["eps"], "eps", 0)
        self._enough = as_count(contents.header["min_samples"], "min_samples")
        self._others = contents.header["others"]
        self._curve = contents.array("curve", (_CURVE_POINTS * bool(len(contents.arrays["curve"])),))


def _checksum(values: np.ndarray, is_core: np.ndarray) -> int:
    """Of the rows that the model does not keep."""
    return zlib.crc32(values.compress(~is_core, axis=0).tobytes())


def curve_k(n: int, min_samples: int) -> int:
    """The widest chance gap in a cluster grows as log n, so fewer neighbours would cut it into pieces.

    A multiple of the radius cannot serve instead: what joins a curve in two columns joins everything in 20.
    """
    return max(min_samples, 2, int(1.5 * math.log(n)))


def knee(curve: np.ndarray) -> int:
    """Where the curve lies farthest below its chord from the median up. A few wild rows do not tilt that."""
    start = len(curve) // 2
    upper = curve[start : len(curve) - len(curve) // 200]
    # Of equal sags the last, and on a curve with no sag its end. The nudge outweighs rounding.
    sag = np.linspace(upper[0], upper[-1] * (1 + 1e-4), len(upper)) - upper
    return start + len(sag) - 1 - int(sag[::-1].argmax())
