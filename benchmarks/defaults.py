"""Each library's default call with k given: ours must be no slower, and end at least as well.

Both are random, so each runs with several seeds. Times are means, and every seed's result is compared.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import problems
from harness import Row, fastest, timed
from hmmlearn import hmm as hmmlearn
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import chalkwork as cw


def compare(
    work: str, X: np.ndarray, ours: Any, peer: str, theirs: Any, score: Callable[[Any], float]
) -> Row:
    seeds = range(5 if len(X) <= 10_000 else 2)
    our_time, our_fits = timed(lambda: [ours(seed).fit(X) for seed in seeds])
    _peer, their_time, their_fits = fastest({peer: lambda: [theirs(seed).fit(X) for seed in seeds]})
    leads = np.array([score(mine) - score(other) for mine, other in zip(our_fits, their_fits, strict=True)])
    answer = f"ahead by {leads.min():.2g} to {leads.max():.2g}"
    return Row(
        f"Default {work}",
        peer,
        their_time / len(seeds),
        our_time / len(seeds),
        1,
        answer,
        leads.min() > -1e-6,
    )


def mixture_row(n: int, d: int, k: int, apart: float) -> Row:
    X = problems.blobs(n, d, k, apart)
    return compare(
        f"mixture: n {n:,}, d {d}, k {k}, {'overlapping' if apart < 5 else 'distinct'}",
        X,
        lambda seed: cw.Mixture(k, random_state=seed),
        "scikit-learn",
        lambda seed: GaussianMixture(k, random_state=seed),
        lambda model: model.score(X) * n,
    )


def hmm_row(family: str, steps: int, d: int, k: int) -> Row:
    X = problems.series(family, steps, d, k, apart=5)
    peer = {
        "gaussian": hmmlearn.GaussianHMM,
        "poisson": hmmlearn.PoissonHMM,
        "categorical": hmmlearn.CategoricalHMM,
    }
    return compare(
        f"HMM, {family}: T {steps:,}, d {d}, k {k}",
        X,
        lambda seed: cw.HMM(k, family, random_state=seed),
        "hmmlearn",
        lambda seed: peer[family](k, random_state=seed),
        lambda model: model.log_likelihood(X) if isinstance(model, cw.HMM) else model.score(X),
    )


def kmeans_row(n: int, d: int, k: int) -> Row:
    X = problems.blobs(n, d, k, 8)
    return compare(
        f"k-means: n {n:,}, d {d}, k {k}",
        X,
        lambda seed: cw.KMeans(k, random_state=seed),
        "scikit-learn",
        lambda seed: KMeans(k, random_state=seed),
        lambda model: -np.log(model.inertia_),
    )


def rows() -> Iterator[Row]:
    for shape in (100, 2, 3), (5000, 4, 5), (500_000, 2, 4), (200_000, 8, 8), (30_000, 64, 16):
        for apart in 3, 10:
            yield mixture_row(*shape, apart)
    for shape in (100, 1, 2), (5000, 2, 4), (500_000, 1, 4), (100_000, 8, 16):
        yield hmm_row("gaussian", *shape)
    for family in "poisson", "categorical":
        yield hmm_row(family, 20_000, 1, 4)
    for shape in (100, 2, 3), (5000, 4, 5), (1_000_000, 2, 8), (500_000, 8, 16), (100_000, 64, 64):
        yield kmeans_row(*shape)
