"""The Kalman smoother and its fit against statsmodels, and live use against FilterPy."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Row, fastest, timed
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV, KalmanSmoother
from statsmodels.tsa.statespace.structural import UnobservedComponents

import chalkwork as cw


def problem(rows: int, n: int, m: int) -> tuple[Any, np.ndarray]:
    """Dense matrices, correlated noise, and 5% of the cells missing."""
    rng = np.random.default_rng(0)
    transition = 0.95 * np.linalg.qr(rng.normal(size=(n, n)))[0]
    covs = [np.cov(rng.normal(size=(size, 3 * size + 3))) for size in (n, m)]
    model = cw.KalmanFilter(transition, rng.normal(size=(m, n)), *covs, 0, 1)
    y = model.sample(rows, rng)[0]
    y[rng.random(y.shape) < 0.05] = np.nan
    return model, y


def peer_smoother(model: Any, y: np.ndarray, univariate: bool) -> KalmanSmoother:
    """Built and bound outside the timing, and asked for the states and their covariances only."""
    m, n = model.observation_.shape
    peer = KalmanSmoother(m, n, smoother_output=SMOOTHER_STATE | SMOOTHER_STATE_COV)
    peer.bind(y)
    peer["transition"], peer["design"], peer["selection"] = model.transition_, model.observation_, np.eye(n)
    peer["state_cov"], peer["obs_cov"] = model.transition_cov_, model.observation_cov_
    peer.initialize_known(np.zeros(n), np.eye(n))
    peer.filter_univariate = univariate
    return peer


def smoother(count: int, n: int, m: int, target: float) -> Row:
    model, y = problem(count, n, m)
    ways = {"statsmodels": False, "statsmodels, univariate": True}
    name, theirs, peer = fastest({name: peer_smoother(model, y, way).smooth for name, way in ways.items()})
    ours, found = timed(partial(model.smooth, y))
    gap = max(
        np.abs(found.means - peer.smoothed_state.T).max(),
        np.abs(found.covs - peer.smoothed_state_cov.T).max(),
    )
    work = f"Kalman smoother: T {count:,}, states {n}, sensors {m}"
    return Row(work, name, theirs, ours, target, f"states within {gap:.0e}", gap < 1e-6)


def default_fit(work: str, y: np.ndarray, model: Any, **parts: Any) -> Row:
    """The peer's estimates are scored by our likelihood, since the two treat a diffuse start differently."""
    name, theirs, peer = fastest({"statsmodels": lambda: UnobservedComponents(y, **parts).fit(disp=False)})
    ours, model = timed(partial(model.fit, y))
    names = list(model.variances_)
    given = dict(zip([names[-1], *names[:-1]], peer.params, strict=True))
    rival = (
        cw.KalmanFilter.seasonal(parts["seasonal"], given, trend=True)
        if "seasonal" in parts
        else cw.KalmanFilter.local_level(given)
    )
    lead = model.log_likelihood_ - rival.log_likelihood(y)
    return Row(f"Kalman fit: {work}", name, theirs, ours, 1, f"log-likelihood {lead:+.2g}", lead > -1e-6)


def live(n: int, m: int) -> Row:
    from filterpy.kalman import KalmanFilter

    model, y = problem(2000, n, m)
    y = np.nan_to_num(y)

    def theirs() -> np.ndarray:
        peer = KalmanFilter(n, m)
        peer.F, peer.H, peer.Q, peer.R = (
            model.transition_,
            model.observation_,
            model.transition_cov_,
            model.observation_cov_,
        )
        for reading in y:
            peer.predict()
            peer.update(reading)
        return peer.x.ravel()

    def ours() -> np.ndarray:
        tracker = model.live()
        for reading in y:
            tracker.update(reading)
        return tracker.mean

    (name, slow, expected), (fast, found) = fastest({"FilterPy": theirs}), timed(ours)
    gap = np.abs(found - expected).max()
    return Row(
        f"Kalman, 2,000 live readings: states {n}, sensors {m}",
        name,
        slow,
        fast,
        2,
        f"within {gap:.0e}",
        gap < 1e-8,
    )


def growth() -> Row:
    model, y = problem(2_000_000, 4, 2)
    tenth, whole = (timed(partial(model.smooth, rows))[0] for rows in (y[: len(y) // 10], y))
    tracemalloc.start()
    model.log_likelihood(y)
    doubles = tracemalloc.get_traced_memory()[1] / 8 / len(y)
    tracemalloc.stop()
    work, answer = (
        "Growth, Kalman smoother: T 2,000,000, states 4",
        f"the likelihood holds {doubles:.2f} doubles a row",
    )
    return Row(work, "12 × a tenth of the rows", 12 * tenth, whole, 1, answer, doubles < 1)


def rows() -> Iterator[Row]:
    for shape in (500_000, 1, 1, 20), (100_000, 4, 2, 8), (10_000, 20, 10, 2), (100, 2, 1, 1):
        yield smoother(*shape)
    yield smoother(1000, 50, 10, 1)
    yield smoother(300, 100, 10, 1)
    nile, co2 = cw.examples.load("nile").volume.to_numpy(float), cw.examples.load("co2").co2.to_numpy()
    yield default_fit("the Nile, local level", nile, cw.KalmanFilter.local_level(), level="llevel")
    every_fourth = cw.KalmanFilter.seasonal(13, trend=True)
    yield default_fit(
        "CO₂ every fourth week, trend and season", co2[::4], every_fourth, level="lltrend", seasonal=13
    )
    yield live(4, 2)
    yield growth()
