"""Drawing a sequence from a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from chalkwork.io.arrays import as_count
from chalkwork.models.kalman.results import MOST_STEPS
from chalkwork.models.kalman.sweeps import Filtering, check_size
from chalkwork.models.kalman.system import Series, System, as_inputs, as_state, factor


def draw(
    system: System, count: Any, rng: np.random.Generator, inputs: Any, start: Any
) -> tuple[np.ndarray, np.ndarray]:
    count, n, m = as_count(count, "n", most=10 * MOST_STEPS), system.n_states, system.n_sensors
    system.check_covers(count)
    check_size(count, 4 * (n + m))
    system = system.between(0, count)

    def applied(matrices: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return rows @ matrices[0].T if len(matrices) == 1 else np.einsum("tij,tj->ti", matrices, rows)

    def noise(cov: np.ndarray, rows: int) -> np.ndarray:
        return applied(factor(cov), rng.standard_normal((rows, cov.shape[1])))

    first = system.initial_mean + noise(system.initial_cov, 1)[:, :, None]
    pushes = applied(system.control, as_inputs(inputs, system, count)) + noise(system.transition_cov, count)
    # With the noise as its input and no readings, the filter's mean is the state itself.
    none = np.zeros((1, n, n))
    driven = replace(
        system,
        transition_cov=none,
        control=np.eye(n)[None],
        initial_mean=first if start is None else as_state(start, "start", n),
        initial_cov=none,
        unknown=np.empty((0, n)),
    )
    states, filtering = np.empty((count, n)), Filtering(driven)
    filtering.advance(driven, Series(np.full((count, m), np.nan), pushes, np.array([0, count])), states)
    filtering.check_finite()
    return applied(system.observation, states) + noise(system.observation_cov, count), states
