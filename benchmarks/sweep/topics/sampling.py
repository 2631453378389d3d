"""Samplers, estimates and diagnostics. `samplers.py` has Metropolis beside emcee, by effective draws."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import arviz
import numpy as np
import pandas as pd
from particles import resampling
from scipy.stats import sampling as unuran

from chalkwork import sampling
from chalkwork.distributions import MultivariateNormal
from chalkwork.sampling.resampling import SCHEMES
from sweep.case import Case, Job

TYPED = "x^2 exp(-x) (2 + sin(x))"


def wavy(x: Any) -> Any:
    return x**2 * np.exp(-x) * (2 + np.sin(x))


def same_mean(ours: Any, theirs: np.ndarray) -> bool:
    return abs(ours.draws.mean() - theirs.mean()) < 6 * theirs.std() / len(theirs) ** 0.5


def inverse_cdf(n: int) -> Job:
    law = SimpleNamespace(pdf=wavy)
    return Job(
        lambda: sampling.inverse_cdf(wavy, n, bounds=(0, 12), vectorized=True, rng=0),
        {
            "SciPy": lambda: unuran.NumericalInversePolynomial(
                law, domain=(0, 12), center=2, random_state=0
            ).rvs(n)
        },
        same_mean,
        command=["sample", "inverse-cdf", TYPED, "--bounds", "0,12", "-n", n],
    )


def rejection(n: int) -> Job:
    return Job(
        lambda: sampling.rejection(
            wavy, n, proposal="gamma(2, 0.7)", bounds=(0, None), vectorized=True, rng=0
        ),
        command=["sample", "rejection", TYPED, "--bounds", "0,12", "-n", n],
    )


def diagnose(n: int) -> Job:
    noise = np.random.default_rng(n).normal(size=(4, n + 2, 3))
    draws = noise[:, 2:] + noise[:, 1:-1] + noise[:, :-2]
    table = pd.DataFrame(draws.reshape(-1, 3), columns=[*"abc"]).assign(chain=np.arange(4).repeat(n))

    def peer() -> list[list[float]]:
        parts = draws.transpose(2, 0, 1)
        return [
            [
                arviz.ess(x),
                arviz.ess(x, method="tail", prob=(0.05, 0.95)),
                arviz.rhat(x),
                arviz.mcse(x).item(),
            ]
            for x in parts
        ]

    return Job(
        lambda: sampling.diagnose(draws),
        {"ArviZ": peer},
        lambda ours, theirs: np.allclose([ours.ess, ours.ess_tail, ours.r_hat], np.transpose(theirs)[:3]),
        command=["sample", "diagnose", table],
    )


def resample(scheme: str) -> Callable[[int], Job]:
    def job(n: int) -> Job:
        weights = np.random.default_rng(n).dirichlet(np.ones(n))
        return Job(
            lambda: sampling.resample(weights, scheme=scheme, rng=RNG),
            {"particles": lambda: resampling.resampling(scheme, weights)},
            lambda ours, theirs: abs(ours.mean() - theirs.mean()) < 2 * n**0.5,
        )

    return job


def sized(call: Callable[[int], Any], *command: str) -> Callable[[int], Job]:
    return lambda n: Job(lambda: call(n), command=command and ["sample", *command, "-n", n])


RNG = np.random.default_rng(0)
PAIR = {"k": "binomial(9, p)", "p": "beta(k + 3, 11 - k)"}
BELL = MultivariateNormal([1, 0, 3], [[2, 1, 0], [1, 2, 0.5], [0, 0.5, 1]])
BOX = {"x": (0, 2), "y": (0, 1)}
CASES = [
    Case("sampling.inverse_cdf", inverse_cdf, 100, 200_000),
    Case("sampling.rejection", rejection, 100, 50_000),
    *(Case(f"sampling.resample, {one}", resample(one), 100, 300_000) for one in SCHEMES),
    Case("sampling.diagnose", diagnose, 100, 5000),
    Case(
        "sampling.integrate",
        sized(
            lambda n: sampling.integrate("cos(x y)", BOX, n, rng=0),
            "integrate",
            "cos(x y)",
            "--over",
            "0,2; 0,1",
        ),
        100,
        200_000,
    ),
    Case(
        "sampling.importance",
        sized(
            lambda n: sampling.importance("x > 9", "gamma(3, 2)", "exponential(0.2)", n, rng=0),
            *("importance", "x > 9", "gamma(3, 2)", "--proposal", "exponential(0.2)"),
        ),
        100,
        100_000,
    ),
    Case(
        "sampling.metropolis",
        sized(
            lambda n: sampling.metropolis(TYPED, 2, n, log=False, bounds=(0, 12), rng=0),
            *("metropolis", TYPED, "--bounds", "0,12"),
        ),
        100,
        500,
    ),
    Case(
        "sampling.gibbs, typed",
        sized(
            lambda n: sampling.gibbs(PAIR, {"k": 4, "p": 0.5}, n, rng=0),
            *("gibbs", *(f"{name} ~ {law}" for name, law in PAIR.items()), "--start", "k=4,p=0.5"),
        ),
        100,
        300,
    ),
    Case("sampling.gibbs, normal", sized(lambda n: sampling.gibbs(BELL, 0, n, rng=0)), 100, 500),
]
