"""Mixtures, HMMs and k-means, by their default calls."""

import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import chalkwork as cw
from sweep.case import Case, Job


def regimes(n: int) -> pd.DataFrame:
    """Three columns on unlike scales, which stay in one of three regimes for about 15 rows."""
    rng = np.random.default_rng(81)
    state = np.cumsum(rng.random(n) < 1 / 15) % 3
    values = np.array([[0, 0, 0], [4, 1, -3], [-2, 5, 3]])[state] + rng.normal(size=(n, 3))
    return pd.DataFrame(values * [1, 2, 0.5] + [10, 0, -3], columns=["a", "b", "c"])


def mixture(n: int) -> Job:
    X = regimes(n)
    return Job(
        lambda: cw.Mixture(3, random_state=0).fit(X),
        {"scikit-learn": lambda: GaussianMixture(3, random_state=0).fit(X)},
        lambda ours, theirs: ours.score(X) > theirs.score(X) - 1e-6,
        shown=[X],
        command=["fit", "mixture", X, "-k", 3],
    )


def hmm(n: int) -> Job:
    X = regimes(n)
    return Job(
        lambda: cw.HMM(3, random_state=0).fit(X),
        {"hmmlearn": lambda: GaussianHMM(3, random_state=0, implementation="scaling").fit(X)},
        lambda ours, theirs: ours.log_likelihood_ > theirs.score(X) - 1e-6 * n,
        shown=[X],
        command=["fit", "hmm", X, "-k", 3],
    )


def kmeans(n: int) -> Job:
    X = regimes(n)
    return Job(
        lambda: cw.KMeans(3, random_state=0).fit(X),
        {"scikit-learn": lambda: KMeans(3, random_state=0).fit(X)},
        lambda ours, theirs: ours.inertia_ < theirs.inertia_ * (1 + 1e-6),
        shown=[X],
        command=["fit", "kmeans", X, "-k", 3],
    )


CASES = [
    Case("Mixture", mixture, 100, 70_000),
    Case("HMM", hmm, 100, 70_000),
    Case("KMeans", kmeans, 100, 70_000),
]
