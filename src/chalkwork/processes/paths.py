"""Four processes that start at 0 and add up independent increments."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from chalkwork.io.arrays import as_count, as_generator, as_number
from chalkwork.io.exact import as_fraction
from chalkwork.processes import steps as working
from chalkwork.processes.steps import Law
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

MOST_VALUES = 10**8
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Paths(Pictured):
    times: np.ndarray
    values: np.ndarray  # a row for each path, and a column for each time
    means: np.ndarray  # of the process at each time, in theory
    variances: np.ndarray
    arrivals: list[np.ndarray] | None  # of a Poisson process: each path's exact times


def bernoulli(p: Any, steps: int, *, paths: int = 1, rng: Any = None) -> Paths:
    """The number of successes so far, in trials that each succeed with probability ``p``."""
    p, shape = _probability(p), _shape(paths, steps)
    successes = as_generator(rng).random(shape) < float(p)
    return _summed(successes, np.arange(shape[1] + 1), p, p * (1 - p), lambda: working.bernoulli(p))


def random_walk(steps: int, p: Any = "1/2", *, paths: int = 1, rng: Any = None) -> Paths:
    """Each step is 1 up with probability ``p``, and otherwise 1 down."""
    p, shape = _probability(p), _shape(paths, steps)
    moves = (as_generator(rng).random(shape) < float(p)).view(np.int8) * 2 - 1
    return _summed(moves, np.arange(shape[1] + 1), 2 * p - 1, 4 * p * (1 - p), lambda: working.random_walk(p))


def brownian_motion(
    duration: float = 1.0,
    steps: int = 500,
    *,
    drift: float = 0.0,
    volatility: float = 1.0,
    paths: int = 1,
    rng: Any = None,
) -> Paths:
    """Over a time t it changes by a normal of mean ``drift · t`` and variance ``volatility² · t``."""
    shape = _shape(paths, steps)
    times = _grid(duration, shape[1])
    drift, volatility = (
        as_number(drift, "drift", -_LARGEST, _LARGEST),
        as_number(volatility, "volatility", 0, _LARGEST),
    )
    moves = as_generator(rng).normal(drift * times[1], volatility * math.sqrt(times[1]), shape)
    return _summed(moves, times, drift, volatility**2, lambda: working.brownian_motion(drift, volatility))


def poisson(rate: float, duration: float, steps: int = 100, *, paths: int = 1, rng: Any = None) -> Paths:
    """The number of arrivals so far, when they come independently at a steady ``rate``."""
    shape, rate, rng = _shape(paths, steps), as_number(rate, "rate", 0, _LARGEST), as_generator(rng)
    times = _grid(duration, shape[1])
    as_count(math.ceil(rate * times[-1] * shape[0]), "rate × duration × paths", 0, MOST_VALUES)
    counts = rng.poisson(rate * times[1], shape)
    # Given their number, the arrivals of an interval lie in it uniformly.
    moments = np.broadcast_to(times[1:], shape).repeat(counts.ravel())
    moments -= times[1] * rng.random(len(moments))
    arrivals = [moments[start:stop] for start, stop in pairwise([0, *counts.sum(axis=1).cumsum().tolist()])]
    for path in arrivals:
        path.sort()
    return _summed(counts, times, rate, rate, lambda: working.poisson(rate), arrivals)


def _probability(p: Any) -> Fraction:
    as_number(p, "p", 0, 1)
    return as_fraction(p, "p")


def _shape(paths: Any, steps: Any) -> tuple[int, int]:
    shape = as_count(paths, "paths", 1, 10**6), as_count(steps, "steps")
    as_count(shape[0] * shape[1], "paths × steps", 1, MOST_VALUES)
    return shape


def _grid(duration: Any, steps: int) -> np.ndarray:
    return np.linspace(0, as_number(duration, "duration", 1 / _LARGEST, _LARGEST), steps + 1)


def _summed(
    increments: np.ndarray,
    times: np.ndarray,
    mean: Any,
    variance: Any,
    law: Callable[[], Law],
    arrivals: list[np.ndarray] | None = None,
) -> Paths:
    """``mean`` and ``variance`` are those of a unit of time."""
    values = np.zeros((len(increments), len(times)), dtype=np.result_type(increments, np.int64))
    np.cumsum(increments, axis=1, out=values[:, 1:])
    means, variances = float(mean) * times, float(variance) * times
    for array in times, values, means, variances:
        array.flags.writeable = False

    return Paths(
        times,
        values,
        means,
        variances,
        arrivals,
        _working=lambda: working.working(law(), mean, variance, times, values, arrivals),
        _picture=later("processes.pictures.paths_picture", times, values, means, variances, arrivals),
    )
