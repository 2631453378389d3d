"""Kalman filters, the particle filter and Markov chains."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import particle_filters as volatility
from kalman_filters import peer_smoother
from markov_chains import solved
from particles import state_space_models
from statsmodels.tsa.statespace.structural import UnobservedComponents

import chalkwork as cw
from sweep.case import Case, Job


def sales(n: int) -> pd.DataFrame:
    """A level that wanders and a weekly pattern, with 3% of the days missing."""
    rng = np.random.default_rng(61)
    y = 500 + rng.normal(0, 2, n).cumsum() + np.resize(rng.normal(0, 9, 7), n) + rng.normal(0, 5, n)
    return pd.DataFrame({"day": np.arange(n), "sales": np.where(rng.random(n) < 0.03, np.nan, y)})


def kalman_fit(n: int, period: int | None = None) -> Job:
    y = (table := sales(n))[["sales"]]
    make = partial(cw.KalmanFilter.seasonal, period) if period else cw.KalmanFilter.local_level
    names = ["measurement", "level", "season"]

    def peer() -> dict[str, float]:
        found = UnobservedComponents(y.to_numpy(), "llevel", seasonal=period).fit(disp=False)
        return dict(zip(names, found.params, strict=False))

    return Job(
        lambda: make().fit(y),
        {"statsmodels": peer},
        lambda ours, theirs: ours.log_likelihood_ > make(theirs).log_likelihood(y) - 1e-6,
        shown=[y],
        command=["fit", "kalman", table, "--model", "level", *(["--period", period] if period else [])],
    )


def tracking(n: int, method: str) -> Job:
    """A point in space, by its position and velocity on each axis."""
    given = {"acceleration": 0.3, "measurement": [1, 2, 9]}
    model = cw.KalmanFilter.constant_velocity(given, dimensions=3, initial_cov=1)
    y = model.sample(n, rng := np.random.default_rng(62))[0]
    y[rng.random(y.shape) < 0.1] = np.nan
    if method == "forecast":
        return Job(lambda: model.forecast(y, n // 10))
    field = {"filter": "filtered_state", "smooth": "smoothed_state"}[method]
    return Job(
        lambda: getattr(model, method)(y),
        {"statsmodels": getattr(peer_smoother(model, y, univariate=True), method)},
        lambda ours, theirs: np.allclose(ours.means, getattr(theirs, field).T, atol=1e-6),
    )


def particle(n: int) -> Job:
    """``n`` steps of 2,000 particles."""
    y, v = volatility.returns(n), volatility
    own = state_space_models.Bootstrap(
        state_space_models.StochVol(mu=v.MEAN, rho=v.PERSISTENCE, sigma=v.SD), y
    )
    return Job(
        lambda: cw.particle_filter(y, v.initial, v.transition, v.log_likelihood, 2000, rng=0),
        {"particles": lambda: v.peer(own, 2000)},
        lambda ours, theirs: abs(ours.log_likelihood - theirs) < 3 * np.sqrt(n / 2000),
        command=[
            "fit",
            "particle",
            pd.DataFrame({"change": y}),
            "--model",
            "volatility",
            "--particles",
            2000,
        ],
    )


def markov_fit(n: int, gaps: float = 0) -> Job:
    rng = np.random.default_rng(63)
    words = np.array(["browse", "search", "cart", "pay", "help"])[rng.choice([0, 0, 1, 3], n).cumsum() % 5]
    table = pd.DataFrame({"page": words}).mask(rng.random((n, 1)) < gaps)
    page = table["page"]
    return Job(
        lambda: cw.MarkovChain().fit(page),
        {} if gaps else {"pandas": lambda: pd.crosstab(page, page.shift(-1), normalize="index")},
        lambda ours, theirs: np.allclose(ours.transition_, theirs),
        shown=[page],
        command=["fit", "markov", table.assign(step=np.arange(n))],
    )


def moves(k: int, ends: int) -> np.ndarray:
    """A third of the moves are possible, and the last ``ends`` states are absorbing."""
    rng = np.random.default_rng(64)
    P = rng.random((k, k)) * (rng.random((k, k)) < 1 / 3) + np.roll(np.eye(k), 1, axis=1)
    P[k - ends :] = np.eye(k)[k - ends :]
    return P / P.sum(axis=1, keepdims=True)


def _before(P: np.ndarray, ends: int) -> np.ndarray:
    return np.eye(len(P) - ends) - P[:-ends, :-ends]


def _time(P: np.ndarray, ends: int) -> np.ndarray:
    return np.append(np.linalg.solve(_before(P, ends), np.ones(len(P) - ends)), [0] * ends)


# Each question's command, its arguments, its absorbing states, and the field that NumPy's line also gives.
QUESTIONS: dict[str, tuple[list[Any], list[Any], int, str, Callable[[np.ndarray], Any] | None]] = {
    "n_step": (["steps", "-n", 50], [50], 0, "matrix", lambda P: np.linalg.matrix_power(P, 50)),
    "classes": (["classes"], [], 2, "", None),
    "stationary": (["stationary"], [], 0, "distributions", solved),
    "limit": (["limit"], [], 2, "", None),
    "detailed_balance": (["balance"], [], 0, "", None),
    "absorption": (["absorption"], [], 2, "times", partial(_time, ends=2)),
    "visits": (["visits"], [], 2, "matrix", lambda P: np.linalg.inv(_before(P, 2))),
    "hitting": (["hitting", "--target", 0], [0], 0, "times", lambda P: _time(P[::-1, ::-1], 1)[::-1]),
}


def question(k: int, name: str) -> Job:
    (command, *options), arguments, ends, field, peer = QUESTIONS[name]
    P = moves(k, ends)
    return Job(
        lambda: getattr(cw.MarkovChain(P), name)(*arguments),
        {"NumPy": partial(peer, P)} if peer else {},
        lambda ours, theirs: np.allclose(getattr(ours, field), theirs),
        command=["markov", command, pd.DataFrame(P), *options],
    )


def typed(_n: int, *words: Any) -> Job:
    rows = "1 0 0 0; 0.3 0.2 0.5 0; 0 1/3 1/3 1/3; 0 0 0 1"
    return Job(
        lambda: cw.MarkovChain(rows), shown=[[1, 2, 2, 3]], command=["markov", words[0], rows, *words[1:]]
    )


CASES = [
    Case("KalmanFilter, level", kalman_fit, 100, 30_000),
    Case("KalmanFilter, season", partial(kalman_fit, period=7), 100, 1500),
    *(
        Case(f"KalmanFilter, {way}", partial(tracking, method=way), 100, 15_000)
        for way in ("filter", "smooth", "forecast")
    ),
    Case("particle_filter", particle, 100, 300),
    Case("MarkovChain, fit", markov_fit, 100, 100_000),
    Case("MarkovChain, gaps", partial(markov_fit, gaps=0.05), 100, 50_000),
    *(Case(f"MarkovChain, {name}", partial(question, name=name), 10, 70, 3) for name in QUESTIONS),
    Case("MarkovChain, show", lambda n: typed(n, "show"), 4),
    Case("MarkovChain, sample", lambda n: typed(n, "sample", "-n", 1000), 4),
]
