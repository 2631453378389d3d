"""The k-means estimator."""

from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from chalkwork.distributions.families.moments import refuse_empty_columns
from chalkwork.engine import progress
from chalkwork.engine.blocks import Block, checksums
from chalkwork.engine.chunks import Chunk, cut, even_bounds, gather, refuse_huge, rows_per_chunk
from chalkwork.engine.em import Run
from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.engine.parts import Parts, Rows, Whole, by_rows, is_dask, joined, portable, row_parts
from chalkwork.errors import InputError
from chalkwork.io.arrays import (
    Matrix,
    as_choice,
    as_count,
    as_generator,
    as_matrix,
    as_numbers,
    as_tolerance,
)
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import is_auto
from chalkwork.models.cluster.lloyd import Lloyd, assign
from chalkwork.models.cluster.sampling import weighted_sample
from chalkwork.models.cluster.seeding import Seeder
from chalkwork.models.cluster.silhouette.choice import MOST_K, by_silhouette, without_gaps
from chalkwork.models.outside import UNFINISHED, CheckpointPath, LargeModel, part_weights, refuse_no_weight

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLUSTERS = 65_536


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, LargeModel):
    """Centres that minimise the sum of squared distances from each row to its nearest.

    ``init`` is ``"k-means++"``, or the one start to use: a matrix of centres or a fitted `KMeans`. Without
    one, ``n_init`` starts race and the clusters come out ordered by their centres. Distances run over
    each row's observed cells; a row with none gets the label -1. ``n_clusters="auto"`` takes the k with the
    best silhouette.
    """

    _STEPS = "chalkwork.models.cluster.steps"

    def __init__(
        self,
        n_clusters: int | str = 8,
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

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, checkpoint: CheckpointPath = None
    ) -> Self:
        """``checkpoint`` is a model file that is kept up to date, and that the same call resumes from."""
        k = MOST_K if (auto := is_auto(self.n_clusters)) else self.n_clusters
        if auto and not isinstance(self.init, str):
            auto, k = False, len(self._given_centres(None))
        k, scores = as_count(k, "n_clusters", most=MOST_CLUSTERS), dict[int, float]()
        max_iter, tol = as_count(self.max_iter, "max_iter"), as_tolerance(self.tol)
        lloyd, matrix = self._problem(X, y, sample_weight, k)
        n, d, blocks = lloyd.n_rows, len(matrix.columns), lloyd.blocks
        tries = None if is_auto(self.n_init) else as_count(self.n_init, "n_init")
        if n < k and not auto:
            raise InputError(_("There are too few rows (n_samples={rows}) for k = {k}.", rows=n, k=k))
        refuse_no_weight(lloyd.weight)
        if lloyd.has_gaps:
            refuse_empty_columns(lloyd.moments, matrix.columns)
        if isinstance(self.init, str):
            as_choice(self.init, "init", ["k-means++"])
        given = None if isinstance(self.init, str) else self._given_start(k, d, matrix.names)
        rng: Any = as_generator(self.random_state) if given is None or checkpoint is not None else None

        def so_far(runs: list[Run[np.ndarray]]) -> "KMeans":
            twin = self.__sklearn_clone__()
            order = twin._adopt(runs[0], matrix, scores, finished=False)
            twin.sizes_ = runs[0].statistics[1].max(axis=1)[order]
            return twin

        file = self._checkpoint(
            checkpoint, lambda: [matrix.names, blocks.collect(checksums)], given, rng, so_far
        )
        climb = partial(Run if file is None else file.run, lloyd, max_iter=max_iter, tol=tol)
        with progress.stage(_("Fitting k-means")):
            if given is not None:
                run = climb(given).climb()
            else:
                chunks, is_all = (
                    (blocks.part.chunks, True)
                    if isinstance(blocks, Whole)
                    else weighted_sample(blocks, (k, d), rng, partial(_chunks, matrix.columns, k))
                )
                seeder = Seeder(used := without_gaps(chunks) if auto else chunks, k, rng)

                def search(k: int) -> Run[np.ndarray]:
                    # Many clusters gain more from being rearranged than from a fresh start.
                    return seeder.best(k, tries or (3 if k < 8 or n < 1000 else 1), max_iter, tol)

                run, scores = by_silhouette(seeder, search) if auto else (search(k), scores)
                if seeder.sampled or not is_all or used is not chunks:
                    run = climb(run.parameters).climb()
        self._adopt(run, matrix, scores)
        self._count(blocks, X, weighted=sample_weight is not None)
        if file:
            file.write(portable(self)._file())
        self._warn()
        return self

    def _problem(self, X: Any, y: Any, sample_weight: Any, k: int) -> tuple[Lloyd, Matrix]:
        parts, matrix = self._training_rows(row_parts(X, None, sample_weight), y)
        return Lloyd(parts.map(_block, matrix.columns, k, parts.in_memory)), matrix

    def _adopt(
        self, run: Run[np.ndarray], matrix: Matrix, scores: dict[int, float], finished: bool = True
    ) -> np.ndarray:
        """Returns the order that the run's clusters were put in."""
        centres = run.parameters
        order = np.lexsort(centres.T[::-1]) if isinstance(self.init, str) else np.arange(len(centres))
        self._set_columns(centres.shape[1], matrix.names)
        self.cluster_centers_, self._start = centres[order], run.start[order]
        self.history_, self.converged_, self._finished = -np.array(run.history), run.converged, finished
        self.silhouettes_ = scores
        return order

    def _count(self, blocks: Parts[Block], X: Any, weighted: bool) -> None:
        """Set the clusters' sizes, and the rows' labels, which for Dask's data are lazy."""
        centres, is_lazy = self._centres, is_dask(X)

        def one(block: Block) -> Sums:
            labels = np.empty(block.chunks[-1].stop, dtype=np.intp)

            def count(chunk: Chunk) -> np.ndarray:
                labels[chunk.rows] = _nearest(chunk, centres)[: chunk.size]
                weights = chunk.weights[: chunk.size] if weighted else None
                return np.bincount(labels[chunk.rows] + 1, weights, len(centres) + 1)

            return Sums((map_reduce(count, block.chunks), [] if is_lazy else [labels]))

        sizes, labels = blocks.sum(one)
        self.sizes_ = sizes[1:].astype(float)
        self.labels_ = self.predict(X) if is_lazy else joined(labels)

    def _given_centres(self, names: list[str] | None) -> np.ndarray:
        return self.init._centres if isinstance(self.init, KMeans) else as_matrix(self.init, names).cells

    def _given_start(self, k: int, d: int, names: list[str] | None) -> np.ndarray:
        centres = as_numbers(self._given_centres(names), "init")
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
    def n_clusters_(self) -> int:
        return len(self.cluster_centers_)

    @property
    def n_iter_(self) -> int:
        return len(self.history_) - 1

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _read(self, X: Any, sample_weight: Any = None, alone: bool = True) -> list[Chunk]:
        matrix = self._matrix(X)
        weights = part_weights(sample_weight, len(matrix.cells), alone)
        return _chunks(matrix.columns, self._n_features_out, matrix.cells, weights)

    @by_rows(lambda _model: np.empty(0, dtype=np.intp))
    def predict(self, X: Any) -> np.ndarray:
        return _labels(self._read(X), self._centres)

    @by_rows(lambda model: np.empty((0, model._n_features_out)))
    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each centre."""
        chunks, centres = self._read(X), self._centres

        def one(chunk: Chunk) -> np.ndarray:
            return np.sqrt([assign(chunk, centre[None]).distances for centre in centres])

        return gather(one, chunks, np.empty((chunks[-1].stop, len(centres))))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of ``X``."""
        return self._sum(
            row_parts(X, None, sample_weight),
            lambda model, rows, alone: Lloyd(model._read(rows.X, rows.weights, alone)).objective(
                model._centres
            ),
        )

    def _notes(self) -> list[Message]:
        notes = []
        if not self._finished:
            return [UNFINISHED]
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

        centres, X = self._centres, self._in_memory(X, {})[0]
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
            "silhouettes": {str(k): score for k, score in self.silhouettes_.items()},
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
        if isinstance(labels := getattr(self, "labels_", None), np.ndarray):
            arrays["labels"] = labels
        header = {"converged": self.converged_, "finished": self._finished}
        return Contents({**header, "silhouettes": self.silhouettes_}, arrays)

    def _restore(self, contents: Contents) -> None:
        shape = len(contents.arrays["centres"]), self.n_features_in_
        self.cluster_centers_, self._start = contents.array("centres", shape), contents.array("start", shape)
        self.sizes_ = contents.array("sizes", shape[:1])
        self.history_, self._finished = contents.arrays["history"], contents.header.get("finished", True)
        if "labels" in contents.arrays:
            self.labels_ = contents.arrays["labels"]
        self.converged_ = contents.header["converged"]
        self.silhouettes_ = {int(k): float(s) for k, s in contents.header.get("silhouettes", {}).items()}
        if self.init != "k-means++":
            self.init = self._start.copy()


def _chunks(columns: list[str], k: int, cells: np.ndarray, weights: np.ndarray | None) -> list[Chunk]:
    n, d = cells.shape
    # No scores are kept for each centre, so k bears only on how long a chunk takes.
    chunks = cut(cells, weights, even_bounds(0, n, rows_per_chunk(d // 4 + 1, k // 16)))
    for chunk in chunks:
        refuse_huge(chunk, columns)
    return chunks


def _block(rows: Rows, columns: list[str], k: int, alone: bool) -> Block:
    return Block(_chunks(columns, k, rows.X, part_weights(rows.weights, len(rows.X), alone)), rows.start)


def _nearest(chunk: Chunk, centres: np.ndarray) -> np.ndarray:
    labels = assign(chunk, centres).labels
    return np.where(np.isnan(chunk.values).all(axis=0), -1, labels) if chunk.has_gaps else labels


def _labels(chunks: list[Chunk], centres: np.ndarray) -> np.ndarray:
    return gather(partial(_nearest, centres=centres), chunks, np.empty(chunks[-1].stop, dtype=np.intp))
