"""DBSCAN, the silhouette and hierarchical clustering. Answers are compared with scikit-learn's."""

from collections.abc import Iterator

import dbscan
import numpy as np
from harness import Row, timed
from scipy.cluster import hierarchy
from sklearn import cluster, metrics
from sklearn.datasets import make_blobs

import chalkwork as cw


def blobs(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    return make_blobs(n, d, centers=10, random_state=0)


def density(n: int, d: int, eps: float, target: float) -> Iterator[Row]:
    X, work = blobs(n, d)[0], f"DBSCAN: n {n:,}, d {d}, eps {eps:g}"
    ours, model = timed(lambda: cw.DBSCAN(eps, 10).fit(X))
    theirs, exact = timed(lambda: cluster.DBSCAN(eps, min_samples=10, n_jobs=-1 if n > 100 else 1).fit(X))
    core = exact.core_sample_indices_
    same = np.array_equal(model.core_sample_indices_, core)
    same &= metrics.adjusted_rand_score(model.labels_[core], exact.labels_[core]) == 1
    yield Row(
        work, "scikit-learn", theirs, ours, min(2 * target, 3), f"{len(core):,} core points, equal", same
    )
    if d <= 20:  # The package's limit.
        theirs, (_labels, is_core) = timed(lambda: dbscan.DBSCAN(X, eps, 10))
        yield Row(work, "dbscan", theirs, ours, target, f"it finds {is_core.sum():,}", same)


def dense(n: int, d: int, eps: float) -> Row:
    """scikit-learn would run out of memory."""
    X = blobs(n, d)[0]
    ours, model = timed(lambda: cw.DBSCAN(eps, 10).fit(X))
    theirs, (labels, is_core) = timed(lambda: dbscan.DBSCAN(X, eps, 10))
    same = np.array_equal(model.core_sample_indices_, np.flatnonzero(is_core))
    same &= metrics.adjusted_rand_score(model.labels_[is_core], labels[is_core]) == 1
    return Row(f"DBSCAN: n {n:,}, d {d}, eps {eps:g}", "dbscan", theirs, ours, 1, "equal", same)


def silhouette(n: int, d: int, target: float) -> Row:
    X, labels = blobs(n, d)
    ours, found = timed(lambda: cw.silhouette(X, labels).value)
    theirs, expected = timed(lambda: metrics.silhouette_score(X, labels))
    error = abs(found - expected)
    return Row(
        f"Silhouette: n {n:,}, d {d}",
        "scikit-learn",
        theirs,
        ours,
        target,
        f"within {error:.0e}",
        error < 1e-9,
    )


def merging(n: int, linkage: str) -> Row:
    X = blobs(n, 4)[0]
    ours, model = timed(lambda: cw.Hierarchical(10, linkage).fit(X))
    peers = {
        "SciPy": lambda: hierarchy.fcluster(hierarchy.linkage(X, linkage), 10, "maxclust"),
        "scikit-learn": lambda: cluster.AgglomerativeClustering(10, linkage=linkage).fit_predict(X),
    }
    theirs, labels, name = min(((*timed(job), name) for name, job in peers.items()), key=lambda run: run[0])
    same = metrics.adjusted_rand_score(model.labels_, labels) == 1
    return Row(f"Hierarchical, {linkage}: n {n:,}, d 4", name, theirs, ours, 0.9, "equal", same)


def rows() -> Iterator[Row]:
    for shape in (
        (300_000, 2, 0.1, 1),
        (50_000, 8, 2, 3),
        (100_000, 3, 0.3, 1),
        (20_000, 64, 9, 1),
        (100, 2, 3, 1),
    ):
        yield from density(*shape)
    yield dense(300_000, 2, 1)
    yield dense(1_000_000, 2, 3)
    for shape in (20_000, 8, 10), (10_000, 100, 2), (100, 2, 1):
        yield silhouette(*shape)
    for n, linkage in (5000, "ward"), (9000, "single"), (100, "ward"):
        yield merging(n, linkage)
