"""Two models for one column, for the command. A Kalman filter estimates their parameters."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from chalkwork.engine.blas import serial_blas
from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.models.kalman.model import KalmanFilter

_FEWEST_READINGS = 10


class Ready(NamedTuple):
    y: np.ndarray
    functions: dict[str, Any]  # for `particle_filter`
    parameters: dict[str, float]
    state: str  # the stem of the columns that --output adds
    description: Message


def _log_normal(x: Any, mean: Any, variance: float) -> Any:
    return -0.5 * ((x - mean) ** 2 / variance + math.log(2 * math.pi * variance))


def _seen(y: np.ndarray) -> np.ndarray:
    if len(seen := y[~np.isnan(y)]) < _FEWEST_READINGS or seen.min() == seen.max():
        raise InputError(
            _("The model needs at least {count} readings, not all equal.", count=_FEWEST_READINGS)
        )
    return seen


def level(y: np.ndarray) -> Ready:
    """The first reading sets the start, as it does for the Kalman filter, so the likelihoods compare."""
    start, variances = _seen(y)[0], KalmanFilter.local_level().fit(y).variances_
    step, noise = (max(variances[name], 1e-10 * sum(variances.values())) for name in ("level", "measurement"))
    first, y, narrowed = int(np.isnan(y).argmin()), y.copy(), 1 / (1 / step + 1 / noise)
    y[first] = np.nan

    def proposal(
        rng: np.random.Generator, _t: int, x: np.ndarray, reading: float
    ) -> tuple[np.ndarray, np.ndarray]:
        mean = x + narrowed / noise * (reading - x)
        new = rng.normal(mean, math.sqrt(narrowed))
        return new, _log_normal(new, x, step) - _log_normal(new, mean, narrowed)

    functions = {
        "initial": lambda rng, n: rng.normal(start, math.sqrt(noise), n),
        "transition": lambda rng, t, x: rng.normal(x, math.sqrt(step) * (t > first)),
        "log_likelihood": lambda _t, reading, x: _log_normal(reading, x, noise),
        "proposal": proposal,
    }
    description = _(
        "The state is a level that wanders with variance {step} a row, read with noise of variance {noise}. "
        "The first reading sets the start. For this model the Kalman filter is exact, and gives a "
        "log-likelihood of {value}.",
        step=step,
        noise=noise,
        value=f"{KalmanFilter(1, 1, step, noise, start, noise).log_likelihood(y[first:]):.3f}",
    )
    return Ready(y, functions, {"level_variance": step, "measurement_variance": noise}, "level", description)


def volatility(y: np.ndarray) -> Ready:
    """The logarithm of a squared change is linear in the state, though its noise is not normal."""
    mean, variance = (seen := _seen(y)).mean(), seen.var()
    if np.nanmean(np.diff(y) ** 2) < 0.2 * variance:
        raise InputError(
            _(
                "This column looks like prices or levels, and volatility is that of their changes: add "
                "--prices."
            )
        )
    squares, offset = (y - mean) ** 2, 0.02 * variance  # Fuller's offset tames the logarithms of zeros.
    logs = np.log(squares + offset) - offset / (squares + offset)
    logs -= np.nanmean(logs)

    def loss(point: np.ndarray) -> float:
        persistence, spread = np.tanh(point[0]), np.exp(point[1])
        return -KalmanFilter(
            persistence, 1, spread * (1 - persistence**2), np.exp(point[2]), 0, spread
        ).log_likelihood(logs)

    with serial_blas():
        best = minimize(loss, [1.5, -1, 1], bounds=[(0, 3.5), (-6, 3), (-1, 2.5)]).x
    persistence, spread = math.tanh(best[0]), math.exp(best[1])
    centre, sd = math.log(variance) - spread / 2, math.sqrt(spread * (1 - persistence**2))
    functions = {
        "initial": lambda rng, n: rng.normal(centre, math.sqrt(spread), n),
        "transition": lambda rng, _t, x: (
            centre + persistence * (x - centre) + sd * rng.standard_normal(len(x))
        ),
        "log_likelihood": lambda _t, change, x: (
            -0.5 * (math.log(2 * math.pi) + x + (change - mean) ** 2 * np.exp(-x))
        ),
    }
    description = _(
        "Each reading is normal about {mean}, and the state is the logarithm of its variance. That keeps "
        "{persistence} of its distance from {centre} at each row, and takes a random step of standard "
        "deviation {sd}.",
        mean=mean,
        persistence=persistence,
        centre=centre,
        sd=sd,
    )
    parameters = {"mean": mean, "centre": centre, "persistence": persistence, "sd": sd}
    return Ready(y, functions, parameters, "log_variance", description)


def log_changes(prices: np.ndarray) -> np.ndarray:
    if (prices <= 0).any():
        raise InputError(
            _(
                "Row {row} is not above 0, so it is not a price: leave --prices out.",
                row=int((prices <= 0).argmax()) + 1,
            )
        )
    return np.diff(np.log(prices), prepend=np.nan)


MODELS = {"level": level, "volatility": volatility}
