"""Logistic regression and PCA, beside scikit-learn and statsmodels."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from harness import Row, fastest, timed
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import chalkwork as cw

_SAME_OPTIMUM = 1e-6  # in every fitted probability


def classes(n: int, d: int, k: int, raw: bool) -> tuple[np.ndarray, np.ndarray]:
    """Raw columns are correlated and have their own units. White ones are the best case for L-BFGS."""
    rng = np.random.default_rng(d)
    X = rng.normal(size=(n, d))
    y = (X @ rng.normal(size=(d, k)) / d**0.5 + rng.gumbel(size=(n, k))).argmax(axis=1)
    return (X + rng.normal(size=(n, 3)) @ rng.normal(size=(3, d)) + 2) * rng.lognormal(
        size=d
    ) if raw else X, y


def _statsmodels(X: np.ndarray, y: np.ndarray) -> Any:
    return (sm.Logit if y.max() == 1 else sm.MNLogit)(y, np.column_stack([np.ones(len(X)), X])).fit(disp=0)


def _logistic(n: int, d: int, k: int, raw: bool) -> Row:
    X, y = classes(n, d, k, raw)
    ours, model = timed(lambda: cw.LogisticRegression().fit(X, y))
    shares = model.predict_proba(X)

    def error(peer: Any) -> float:
        found = peer.predict_proba(X) if hasattr(peer, "predict_proba") else peer.predict().reshape(n, -1)
        return abs(found[:, -1] - shares[:, -1]).max()

    peers: dict[str, Any] = {"statsmodels": partial(_statsmodels, X, y)} if n * d * k < 10**6 else {}
    # On raw columns L-BFGS takes hundreds of steps. Each solver gets its loosest tolerance that will do.
    for solver in ["newton-cholesky"] if raw else ["newton-cholesky", "lbfgs"]:
        for tol in 1e-4, 1e-6, 1e-7, 1e-8:
            peers[f"scikit-learn {solver}"] = job = partial(
                LogisticRegression(C=np.inf, solver=solver, tol=tol).fit, X, y
            )
            if error(job()) < _SAME_OPTIMUM:
                break
    name, theirs, peer = fastest(peers)
    work = f"Logistic: {n:,} × {d}, {k} classes, {'raw' if raw else 'white'} columns"
    return Row(work, name, theirs, ours, 2 if n > 100 else 1, f"within {error(peer):.0e}", error(peer) < 1e-4)


def _wide(n: int, d: int) -> Row:
    X, y = classes(n, d, 2, False)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    ours, model = timed(lambda: cw.LogisticRegression(prior=1).fit(X, y))
    name, theirs, peer = fastest(
        {
            f"scikit-learn {solver}": partial(LogisticRegression(solver=solver, tol=1e-8).fit, X, y)
            for solver in ("lbfgs", "newton-cg")
        }
    )
    error = abs(model.predict_proba(X) - peer.predict_proba(X)).max()
    return Row(f"Logistic: {n} × {d:,}, prior 1", name, theirs, ours, 2, f"within {error:.0e}", error < 1e-4)


def _pca(n: int, d: int, k: int | None) -> Row:
    rng = np.random.default_rng(d)
    X = rng.normal(size=(n, 20)) @ rng.normal(size=(20, d)) + rng.normal(size=(n, d))
    ours, model = timed(lambda: cw.PCA(k).fit(X))
    solvers = ["covariance_eigh"] if n >= 10 * d else ["randomized", "arpack"] if k else ["full"]
    name, theirs, peer = fastest(
        {f"scikit-learn {s}": partial(PCA(k, svd_solver=s, random_state=0).fit, X) for s in solvers}
    )
    error = abs(model.explained_variance_ - peer.explained_variance_).max() / model.explained_variance_[0]
    return Row(
        f"PCA: {n:,} × {d:,}, k {k or 'all'}",
        name,
        theirs,
        ours,
        0.9 if n > 100 else 1,
        f"within {error:.0e}",
        error < 1e-6,
    )


def rows() -> Iterator[Row]:
    for shape in (100, 3, 2), (1_000_000, 10, 2), (100_000, 100, 2), (100_000, 20, 5):
        for raw in True, False:
            yield _logistic(*shape, raw)
    yield _wide(200, 3000)


def pca_rows() -> Iterator[Row]:
    for shape in (
        (100, 5, 2),
        (1_000_000, 10, 2),
        (100_000, 100, 10),
        (3000, 2000, 10),
        (200, 20_000, 10),
        (200, 20_000, None),
    ):
        yield _pca(*shape)
