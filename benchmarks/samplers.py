"""Metropolis-Hastings beside emcee, as the time that a thousand effective draws take.

Ours is the whole call, with its warm-up and diagnostics. The peer's is its sampling alone, from walkers that
are already drawn from the target, with nothing thrown away. ArviZ counts the effective draws of both.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import arviz
import emcee
import numpy as np
from harness import Row, timed
from scipy import special, stats

import chalkwork as cw

Density = Callable[[np.ndarray], np.ndarray]
MOVES = {"stretch": emcee.moves.StretchMove, "DE": emcee.moves.DEMove}


def effective(draws: np.ndarray) -> float:
    return min(float(arviz.ess(draws[..., i])) for i in range(draws.shape[2]))


def peer(density: Density, pool: np.ndarray, vectorized: bool) -> tuple[float, str, np.ndarray]:
    """Its best over moves and numbers of walkers."""
    runs = []
    for name, move in MOVES.items():
        for walkers, steps in ((32, 2000), (256, 800), (1024, 500)) if vectorized else ((32, 2000),):
            sampler = emcee.EnsembleSampler(
                walkers, pool.shape[1], density, moves=move(), vectorize=vectorized
            )
            sampler.random_state = np.random.RandomState(0).get_state()
            start = time.perf_counter()
            sampler.run_mcmc(pool[:walkers], steps)
            seconds, draws = time.perf_counter() - start, sampler.get_chain().transpose(1, 0, 2)
            runs.append((1000 * seconds / effective(draws), f"emcee, {walkers} walkers, {name}", draws))
    return min(runs, key=lambda run: run[0])


def row(
    work: str, density: Density, pool: np.ndarray, target: float, vectorized: bool = True, **settings: Any
) -> Row:
    theirs, name, expected = peer(density, pool, vectorized)
    start = np.ones(pool.shape[1])
    ours, run = timed(
        lambda: cw.sampling.metropolis(density, start, vectorized=vectorized, rng=0, **settings)
    )
    found, wanted = (np.quantile(draws, [0.25, 0.5, 0.75], axis=(0, 1)) for draws in (run.draws, expected))
    error = (np.abs(found - wanted) / (wanted[2] - wanted[0])).max()
    answer = f"quartiles within {error:.2f} of their range"
    seconds = 1000 * ours / effective(run.draws)
    return Row(
        f"Metropolis, 1,000 effective draws: {work}", name, theirs, seconds, target, answer, error < 0.2
    )


def gaussian(size: int, rng: np.random.Generator) -> tuple[Density, np.ndarray]:
    factor = np.linalg.cholesky(0.9 ** np.abs(np.subtract.outer(np.arange(size), np.arange(size))))
    whiten = np.linalg.inv(factor).T
    return lambda x: -0.5 * ((x @ whiten) ** 2).sum(axis=-1), rng.standard_normal((1024, size)) @ factor.T


def logistic(rng: np.random.Generator) -> tuple[Density, np.ndarray]:
    X = rng.standard_normal((300, 5))
    signed = (X * np.where(rng.random(300) < special.expit(X @ [1, -1, 0.5, 0, 2]), 1, -1)[:, None]).T

    def density(w: np.ndarray) -> np.ndarray:
        return special.log_expit(w @ signed).sum(axis=1) - (w * w).sum(axis=1) / 50

    return density, cw.sampling.metropolis(density, np.zeros(5), 128 * 20, vectorized=True, rng=1).draws[
        :, ::20
    ].reshape(-1, 5)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    yield row("10-d Gaussian", *gaussian(10, rng), 10)
    yield row("10-d Gaussian, a point a call", *gaussian(10, rng), 10, vectorized=False)
    yield row("logistic regression, 5 weights", *logistic(rng), 2)
    pool = stats.multivariate_t(np.zeros(5), df=3).rvs(1024, rng)
    yield row("5-d Student's t, 3 df", lambda x: -4 * np.log1p((x * x).sum(axis=1) / 3), pool, 2)
    pool = rng.standard_normal((1024, 2))
    pool[:, 1] += pool[:, 0] ** 2
    yield row("2-d banana", lambda x: -(x[:, 0] ** 2 + (x[:, 1] - x[:, 0] ** 2) ** 2) / 2, pool, 2)
