"""The filter's and the smoother's estimates, and the forecast."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_numbers
from chalkwork.language import _
from chalkwork.models.kalman.structures import Structure
from chalkwork.models.kalman.sweeps import Filtering, Sweep, check_size
from chalkwork.models.kalman.system import Series, System, as_inputs
from chalkwork.models.kalman.weak_start import sweep
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

MOST_STEPS = 10**7


class Case(NamedTuple):
    """A model and its rows, which no later fit or edit can change. The working and pictures start here."""

    system: System
    series: Series
    states: list[str]
    structure: Structure | None
    time: Any = None  # the rows' own, from their index

    def parts(self) -> list[tuple[str, int | None, np.ndarray]]:
        """What is worth reporting of the state: a name, its column if any, and its weights."""
        if self.structure:
            return [*self.structure.parts()]
        return [(name, None, row) for name, row in zip(self.states, np.eye(len(self.states)), strict=True)]


def interval(means: np.ndarray, variances: np.ndarray, level: Any = 0.95) -> tuple[np.ndarray, np.ndarray]:
    if not 0 < (share := float(as_numbers(level, "level", 0))) < 1:
        raise InputError(_("level must lie between 0 and 1, such as 0.95, not {value}.", value=str(level)))
    reach = ndtri((1 + share) / 2) * np.sqrt(variances)
    return means - reach, means + reach


@dataclass(frozen=True, eq=False)
class Moments(Pictured):
    """A Gaussian for each row. What the readings have not pinned down has an infinite variance."""

    means: np.ndarray
    covs: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        return np.maximum(self.covs.diagonal(0, 1, 2), 0.0)

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The low and high ends of the central intervals that hold this much probability."""
        return interval(self.means, self.variances, level)


@dataclass(frozen=True, eq=False)
class Estimates(Moments):
    """Of the states: ``means`` is (T, n) and ``covs`` is (T, n, n)."""

    log_likelihood: float


def estimates(case: Case, smooth: bool) -> Estimates:
    found = sweep(case.system, case.series, states=True, smooth=smooth)
    return Estimates(
        found.means,
        found.covs,
        found.log_likelihood,
        _working=later("models.kalman.inference_steps.estimates", case, smooth),
        _picture=later("models.kalman.pictures.picture", case, smooth, None),
    )


@dataclass(frozen=True, eq=False)
class Forecast(Moments):
    """Of the readings, their noise included: ``means`` is (steps, m). The states' are beside them."""

    level: float
    low: np.ndarray
    high: np.ndarray
    state_means: np.ndarray
    state_covs: np.ndarray


def look_ahead(system: System, filtering: Filtering, row: int, inputs: np.ndarray) -> tuple[System, Sweep]:
    """The model and the states from ``row``, where ``filtering`` stands, with no more readings."""
    count = len(inputs) + 1
    mean, cov, unknown = filtering.latest(system)
    onward = replace(
        system.between(row, row + count),
        initial_mean=mean[None, :, None],
        initial_cov=cov[None],
        unknown=unknown,
    )
    blank = Series(
        np.full((count, system.n_sensors), np.nan), np.vstack([inputs[:1], inputs]), np.array([0, count])
    )
    return onward, sweep(onward, blank, states=True)


def forecast(case: Case, filtering: Filtering, n_rows: int, steps: Any, inputs: Any, level: Any) -> Forecast:
    """``filtering`` has taken ``n_rows`` rows, of which ``case`` holds the last."""
    system, steps = case.system, as_count(steps, "steps", most=MOST_STEPS)
    system.check_covers(n_rows + steps)
    check_size(steps, 3 * (system.n_states + system.n_sensors) ** 2)
    inputs = as_inputs(inputs, system, steps, "future_inputs")
    onward, found = look_ahead(system, filtering, n_rows - 1, inputs)
    every = slice(None)
    means, covs = found.seen_through(onward.at("observation", every), whole=True)
    means, covs = means[1:], (covs + onward.at("observation_cov", every))[1:]
    low, high = interval(means, np.maximum(covs.diagonal(0, 1, 2), 0.0), level)
    shown = [array[:9].copy() for array in (found.means, found.covs, means, covs, low, high)]
    result: Forecast = Forecast(
        *(means, covs, float(level), low, high, found.means[1:], found.covs[1:]),
        _working=lambda: later("models.kalman.forecast_steps.forecast")(
            case._replace(system=onward), inputs, result.level, *shown
        ),
        _picture=lambda lang: later("models.kalman.pictures.forecast_picture")(case.series, result, lang),
    )
    return result
