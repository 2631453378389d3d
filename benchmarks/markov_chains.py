"""Markov chains, beside the NumPy and pandas lines that people write for them."""

from bisect import bisect
from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Row, fastest, timed

import chalkwork as cw


def solved(P: np.ndarray) -> np.ndarray:
    system = P.T - np.eye(len(P))
    system[-1] = 1
    return np.linalg.solve(system, np.eye(1, len(P), len(P) - 1)[0])


def eigenvector(P: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eig(P.T)
    vector = vectors[:, abs(values - 1).argmin()].real
    return vector / vector.sum()


def walked(P: np.ndarray, n: int) -> np.ndarray:
    rows, state = P.cumsum(axis=1)[:, :-1].tolist(), 0
    return np.array([state := bisect(rows[state], u) for u in np.random.default_rng(0).random(n).tolist()])


def stationary(k: int) -> Iterator[Row]:
    P = np.random.default_rng(k).dirichlet(np.ones(k), k)
    ours, found = timed(lambda: cw.MarkovChain(P).stationary().distributions[0])
    for name, peer, target in ("numpy.linalg.eig", eigenvector, 2), ("numpy.linalg.solve", solved, 0):
        _name, theirs, expected = fastest({name: lambda: peer(P)})  # noqa: B023
        error = abs(found / expected - 1).max()
        yield Row(
            f"Stationary distribution: {k:,} states",
            name,
            theirs,
            ours,
            target,
            f"within {error:.0e}",
            error < 1e-9,
        )


def rows() -> Iterator[Row]:
    yield from stationary(200)
    yield from stationary(1500)
    P, n = np.random.default_rng(0).dirichlet(np.ones(20), 20), 2_000_000
    ours, path = timed(lambda: cw.MarkovChain(P).sample(n, rng=0))
    theirs, other = timed(lambda: walked(P, n))
    error = abs(np.bincount(path) - np.bincount(other)).max() / n
    yield Row(
        f"Chain's path: {n:,} steps, 20 states",
        "bisect",
        theirs,
        ours,
        2,
        f"shares within {error:.0e}",
        error < 0.01,
    )
    ours, found = timed(lambda: cw.MarkovChain().fit(path).transition_)
    theirs, expected = timed(lambda: pd.crosstab(path[:-1], path[1:], normalize="index").to_numpy())
    yield Row(
        f"Chain's fit: {n:,} steps", "pandas.crosstab", theirs, ours, 2, "equal", np.allclose(found, expected)
    )
