"""Slow, plain calculations that share no code with chalkwork, and data that several tests use."""

from itertools import product
from types import SimpleNamespace

import numpy as np
from scipy import stats
from scipy.special import logsumexp

import chalkwork as cw
from chalkwork import distributions as d

FAMILIES = ["gaussian", "poisson", "bernoulli", "categorical", "exponential", "gamma"]
COVARIANCES = ["full", "diagonal", "tied", "spherical"]
KINDS = [("gaussian", covariance) for covariance in COVARIANCES] + [
    (family, "full") for family in FAMILIES[1:]
]


def log(x):
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(x, dtype=float))


def enumerate_paths(start, transition, scores):
    """Everything about one sequence, by scoring every path. ``scores`` is (steps, k)."""
    steps, k = scores.shape
    paths = np.array(list(product(range(k), repeat=steps)))
    logs = log(start)[paths[:, 0]] + log(transition)[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    logs = logs + scores[np.arange(steps), paths].sum(axis=1)
    total = logsumexp(logs)
    if total == -np.inf:
        return SimpleNamespace(total=total)
    chances, moves = np.exp(logs - total), np.zeros((k, k))
    for t in range(1, steps):
        np.add.at(moves, (paths[:, t - 1], paths[:, t]), chances)
    smoothed = np.array([np.bincount(paths[:, t], chances, k) for t in range(steps)])
    return SimpleNamespace(
        total=total, smoothed=smoothed, moves=moves, best=logs.max(), path=paths[logs.argmax()]
    )


def log_density(distribution, row):
    """By SciPy, over the cells that are not missing."""
    row = np.atleast_1d(np.asarray(row, dtype=object))
    seen = np.array([cell is not None and cell == cell for cell in row])
    if not seen.any():
        return 0.0
    x = row[0]
    match distribution:
        case d.Independent(parts):
            return sum(log_density(part, cell) for part, cell in zip(parts, row, strict=True))
        case d.MultivariateNormal(mean, cov):
            return stats.multivariate_normal(mean[seen], cov[np.ix_(seen, seen)]).logpdf(
                row[seen].astype(float)
            )
        case d.Normal(mean, sd):
            return stats.norm(mean, sd).logpdf(x)
        case d.Poisson(rate):
            return stats.poisson(rate).logpmf(x)
        case d.Bernoulli(p):
            return stats.bernoulli(p).logpmf(x)
        case d.Exponential(rate):
            return stats.expon(scale=1 / rate).logpdf(x)
        case d.Gamma(shape, rate):
            return stats.gamma(shape, scale=1 / rate).logpdf(x)
        case d.Categorical(probabilities, symbols):
            return log(probabilities[symbols.index(x)])


def log_densities(distributions, X):
    return np.array([[log_density(distribution, row) for distribution in distributions] for row in X])


def two_components(family, columns=3):
    def part(j, a):
        return {
            "poisson": d.Poisson((2, 15)[j] + a),
            "bernoulli": d.Bernoulli((0.1, 0.85)[j] + 0.02 * a),
            "categorical": d.Categorical([(0.8, 0.15, 0.05), (0.05, 0.25, 0.7)][j], "abc"),
            "exponential": d.Exponential((5.0, 0.2)[j] * (1 + a)),
            "gamma": d.Gamma((3.0, 20.0)[j], 2.0 + a),
        }[family]

    if family == "gaussian":
        return [
            d.MultivariateNormal(np.full(columns, 4.0 * j), (1 + j) * np.eye(columns) + 0.5) for j in (0, 1)
        ]
    return [
        d.Independent([part(j, a) for a in range(columns)]) if columns > 1 else part(j, 0) for j in (0, 1)
    ]


def sticky_hmm(family, columns=3):
    return cw.HMM.from_parameters([0.4, 0.6], [[0.9, 0.1], [0.2, 0.8]], two_components(family, columns))


def with_gaps(X, share=0.15, seed=0):
    X = X.astype(object if X.dtype == object else float)
    X[np.random.default_rng(seed).random(X.shape) < share] = np.nan
    X[2] = np.nan
    return X


def regimes(means=(0, 5), block=60, n=600, sd=1.0, seed=0):
    return np.random.default_rng(seed).normal(
        np.asarray(means, dtype=float)[np.arange(n) // block % len(means)], sd
    )


def weather():
    """A textbook model, whose numbers for walk, shop, clean can be worked by hand."""
    return cw.HMM.from_parameters(
        {"Rainy": 0.6, "Sunny": 0.4},
        {"Rainy": {"Rainy": 0.7, "Sunny": 0.3}, "Sunny": {"Rainy": 0.4, "Sunny": 0.6}},
        {
            "Rainy": {"walk": 0.1, "shop": 0.4, "clean": 0.5},
            "Sunny": {"walk": 0.6, "shop": 0.3, "clean": 0.1},
        },
    )
