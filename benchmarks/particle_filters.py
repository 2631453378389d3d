"""A bootstrap filter on stochastic volatility, beside the `particles` package."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import particles
from harness import Row, fastest, timed
from particles import state_space_models

import chalkwork as cw

MEAN, PERSISTENCE, SD = -1.02, 0.9702, 0.178


def initial(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.normal(MEAN, SD / np.sqrt(1 - PERSISTENCE**2), n)


def transition(rng: np.random.Generator, _t: int, x: np.ndarray) -> np.ndarray:
    return MEAN + PERSISTENCE * (x - MEAN) + SD * rng.standard_normal(len(x))


def log_likelihood(_t: int, y: float, x: np.ndarray) -> np.ndarray:
    return -0.5 * (np.log(2 * np.pi) + x + y * y * np.exp(-x))


class SameFunctions(particles.FeynmanKac):
    """The peer's engine on the functions and generator that ours has, in place of its own model classes."""

    def __init__(self, y: np.ndarray) -> None:
        self.T, self.y, self.rng = len(y), y, np.random.Generator(np.random.SFC64(1))

    def M0(self, n: int) -> np.ndarray:
        return initial(self.rng, n)

    def M(self, t: int, x: np.ndarray) -> np.ndarray:
        return transition(self.rng, t, x)

    def logG(self, t: int, _before: Any, x: np.ndarray) -> np.ndarray:
        return log_likelihood(t, self.y[t], x)


def returns(steps: int) -> np.ndarray:
    rng, x = np.random.default_rng(0), [np.array([MEAN])]
    for t in range(1, steps):
        x.append(transition(rng, t, x[-1]))
    return np.exp(np.ravel(x) / 2) * rng.standard_normal(steps)


def peer(model: Any, n: int) -> float:
    run = particles.SMC(fk=model, N=n, collect=[particles.collectors.Moments()])
    run.run()
    return run.logLt


def rows() -> Iterator[Row]:
    for steps, n, target in (1000, 1000, 2), (1000, 100_000, 2), (100, 100, 1):
        y = returns(steps)
        ours, result = timed(lambda: cw.particle_filter(y, initial, transition, log_likelihood, n, rng=0))  # noqa: B023
        own = state_space_models.Bootstrap(state_space_models.StochVol(mu=MEAN, rho=PERSISTENCE, sigma=SD), y)
        for name, model in ("particles, its own model", own), ("particles, our functions", SameFunctions(y)):
            _name, theirs, value = fastest({name: lambda: peer(model, n)})  # noqa: B023
            answer = f"log L {result.log_likelihood:.2f} and {value:.2f}"
            agrees = abs(result.log_likelihood - value) < 2 * np.sqrt(steps / n)
            yield Row(
                f"Particle filter: T {steps:,}, {n:,} particles",
                name,
                theirs,
                ours,
                target if model is own else 1,
                answer,
                agrees,
            )
