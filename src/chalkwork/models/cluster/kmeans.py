"""The k-means estimator."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from chalkwork.distributions.families.moments import refuse_empty_columns
from chalkwork.engine import progress
from chalkwork.engine.chunks import Chunk, cut, even_bounds, gather, refuse_huge, rows_per_chunk
from chalkwork.engine.em import Run
from chalkwork.errors import InputError
from chalkwork.io.arrays import (
    Matrix,
    as_choice,
    as_count,
    as_generator,
    as_matrix,
    as_numbers,
    as_tolerance,
    as_weights,
)
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import is_auto
from chalkwork.models.cluster.lloyd import Lloyd, assign
from chalkwork.models.cluster.seeding import Seeder
from chalkwork.models.tabular import TableModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLUSTERS = 65_536


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, TableModel):
    """Centres that minimise the sum of squared distances from each row to its nearest.

    ``init`` is ``"k-means++"``, or the one start to use: a matrix of centres or a fitted `KMeans`. Without
    one, ``n_init`` starts race and the clusters come out ordered by their centres. Distances run over
    each row's observed cells; a row with none gets the label -1.
    """

    _STEPS = "chalkwork.models.cluster.steps"

    def __init__(
        self,
        n_clusters: int = 8,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        k = as_count(self.n_clusters, "n_clusters", most=MOST_CLUSTERS)
        max_iter, tol = as_count(self.max_iter, "max_iter"), as_tolerance(self.tol)
        matrix = self._training_matrix(X, y)
        n, d = matrix.cells.shape
        # Many clusters gain more from being rearranged than from a fresh start.
        tries = (3 if k < 8 or n < 1000 else 1) if is_auto(self.n_init) else as_count(self.n_init, "n_init")
        if n < k:
            raise InputError(_("There are too few rows (n_samples={rows}) for k = {k}.", rows=n, k=k))
        weights = as_weights(sample_weight, n)
        chunks = _chunks(matrix, weights, k)
        lloyd = Lloyd(chunks)
        if lloyd.has_gaps:
            refuse_empty_columns(lloyd.moments, matrix.columns)
        with progress.stage(_("Fitting k-means")):
            if isinstance(self.init, str):
                as_choice(self.init, "init", ["k-means++"])
                seeder = Seeder(chunks, k, as_generator(self.random_state))
                run = seeder.best(k, tries, max_iter, tol)
                if seeder.sampled:
                    run = Run(lloyd, run.parameters, max_iter, tol).climb()
                order = np.lexsort(run.parameters.T[::-1])
            else:
                run, order = (
                    Run(lloyd, self._given_start(k, d, matrix.names), max_iter, tol).climb(),
                    np.arange(k),
                )
        self._set_columns(d, matrix.names)
        self.cluster_centers_, self._start = run.parameters[order], run.start[order]
        self.history_ = -np.array(run.history)
        self.converged_ = run.converged
        self.labels_ = self._labels(chunks)
        self.sizes_ = np.bincount(self.labels_ + 1, weights, k + 1)[1:].astype(float)
        self._warn()
        return self

    def _given_start(self, k: int, d: int, names: list[str] | None) -> np.ndarray:
        given = self.init._centres if isinstance(self.init, KMeans) else as_matrix(self.init, names).cells
        centres = as_numbers(given, "init")
        if centres.shape != (k, d):
            raise InputError(_("init must hold {k} centres of {d} values each.", k=k, d=d))
        return centres

    @property
    def _centres(self) -> np.ndarray:
        self._check_fitted()
        return np.array(self.cluster_centers_, dtype=float, order="C").reshape(-1, self.n_features_in_)

    @property
    def inertia_(self) -> float:
        return float(self.history_[-1])

    @property
    def n_iter_(self) -> int:
        return len(self.history_) - 1

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _read(self, X: Any, sample_weight: Any = None) -> list[Chunk]:
        matrix = self._matrix(X)
        return _chunks(matrix, as_weights(sample_weight, len(matrix.cells)), self._n_features_out)

    def _labels(self, chunks: list[Chunk]) -> np.ndarray:
        centres = self._centres

        def one(chunk: Chunk) -> np.ndarray:
            labels = assign(chunk, centres).labels
            return np.where(np.isnan(chunk.values).all(axis=0), -1, labels) if chunk.has_gaps else labels

        return gather(one, chunks, np.empty(chunks[-1].stop, dtype=np.intp))

    def predict(self, X: Any) -> np.ndarray:
        return self._labels(self._read(X))

    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each centre."""
        chunks, centres = self._read(X), self._centres

        def one(chunk: Chunk) -> np.ndarray:
            return np.sqrt([assign(chunk, centre[None]).distances for centre in centres])

        return gather(one, chunks, np.empty((chunks[-1].stop, len(centres))))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of ``X``."""
        return Lloyd(self._read(X, sample_weight)).objective(self._centres)

    def _notes(self) -> list[Message]:
        notes = []
        if not self.converged_ and self.tol > 0:
            notes.append(
                _("Stopped at max_iter = {count} before converging: raise max_iter.", count=self.n_iter_)
            )
        if empty := np.flatnonzero(self.sizes_ == 0).tolist():
            notes.append(
                _(
                    "These clusters are empty, as the data has too few distinct rows: {clusters}.",
                    clusters=empty,
                )
            )
        return notes

    def _title(self) -> Message:
        return _("k-means with k = {k}", k=self._n_features_out)

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        from chalkwork.models import pictures

        centres = self._centres
        cells = centres[:0] if X is None else self._matrix(X).cells
        labels = np.zeros(0, dtype=int) if X is None else self.predict(cells)
        return pictures.clusters(cells, labels, centres, self.columns_, lang)

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": "kmeans",
            "columns": self.columns_,
            "n_clusters": self._n_features_out,
            "cluster_centers": self._centres.tolist(),
            "sizes": self.sizes_.tolist(),
            "inertia": self.inertia_,
            "converged": self.converged_,
            "n_iter": self.n_iter_,
            "notes": self.notes_,
        }

    def _contents(self) -> Contents:
        arrays = {
            "centres": self._centres,
            "start": self._start,
            "history": self.history_,
            "sizes": self.sizes_,
        }
        return Contents({"converged": self.converged_}, {**arrays, "labels": self.labels_})

    def _restore(self, contents: Contents) -> None:
        shape = len(contents.arrays["centres"]), self.n_features_in_
        self.cluster_centers_, self._start = contents.array("centres", shape), contents.array("start", shape)
        self.sizes_ = contents.array("sizes", shape[:1])
        self.history_, self.labels_ = contents.arrays["history"], contents.arrays["labels"]
        self.converged_ = contents.header["converged"]
        if self.init != "k-means++":
            self.init = self._start.copy()


def _chunks(matrix: Matrix, weights: np.ndarray | None, k: int) -> list[Chunk]:
    n, d = matrix.cells.shape
    # No scores are kept for each centre, so k bears only on how long a chunk takes.
    chunks = cut(matrix.cells, weights, even_bounds(0, n, rows_per_chunk(d // 4 + 1, k // 16)))
    for chunk in chunks:
        refuse_huge(chunk, matrix.columns)
    return chunks
