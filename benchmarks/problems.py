"""Seeded data, and models that start every library from the same place."""

import numpy as np

import chalkwork as cw
from chalkwork.distributions import Categorical, MultivariateNormal, Poisson


def blobs(n: int, d: int, k: int, apart: float = 3.0, seed: int = 0) -> np.ndarray:
    """Correlated Gaussian clusters, whose means are about ``apart`` times √2 standard deviations apart."""
    rng = np.random.default_rng(seed)
    which, X = rng.integers(k, size=n), rng.standard_normal((n, d))
    for j, mean in enumerate(rng.standard_normal((k, d)) * apart / np.sqrt(d)):
        X[which == j] = X[which == j] @ (np.eye(d) + 0.3 * rng.standard_normal((d, d)) / np.sqrt(d)) + mean
    return X


def hmm(family: str, d: int, k: int, stay: float, seed: int, apart: float = 3.0) -> cw.HMM:
    rng = np.random.default_rng(seed)
    if family == "gaussian":
        means = rng.standard_normal((k, d)) * apart / np.sqrt(d)
        emissions = [MultivariateNormal(mean, np.eye(d)) for mean in means]
    elif family == "poisson":
        emissions = [Poisson(rate) for rate in rng.uniform(1, 40, k)]
    else:
        emissions = [Categorical(row) for row in rng.dirichlet(np.full(20, 0.5), k)]
    transition = stay * np.eye(k) + (1 - stay) * rng.dirichlet(np.full(k, 5.0), k)
    return cw.HMM.from_parameters(np.full(k, 1 / k), transition, emissions)


def series(family: str, steps: int, d: int, k: int, apart: float = 3.0, seed: int = 0) -> np.ndarray:
    return hmm(family, d, k, 0.9, seed, apart).sample(steps, rng=seed).X


def short_lengths(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(20, 201, count)
