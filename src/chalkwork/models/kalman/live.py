"""The filter, one reading at a time."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice
from chalkwork.language import _
from chalkwork.models.kalman import results
from chalkwork.models.kalman.kernels import layout as k
from chalkwork.models.kalman.sweeps import widen
from chalkwork.models.kalman.system import (
    MOST_MAGNITUDE,
    STEPPING,
    Series,
    System,
    as_cells,
    as_inputs,
    as_stepping,
    check_readings,
)
from chalkwork.models.kalman.weak_start import sweep

_MOST_STRAIN = 1e12  # past which the estimates keep under four digits


class Tracker:
    """A filter that is under way. It keeps the latest belief only, and a refused reading changes nothing."""

    def __init__(self, case: results.Case) -> None:
        system = case.system
        self._filtering = sweep(system, case.series).parts[0][1]
        self._filtering.tallies[0, k.STRAIN] = 0.0
        self.n_steps = len(case.series.y)
        row = Series(np.empty((1, system.n_sensors)), np.empty((1, 0)), np.array([0, 1]), case.series.names)
        self._case = case._replace(series=row)
        self._varying = any(len(getattr(system, name)) > 1 for name in STEPPING)

    def update(self, reading: Any = None, inputs: Any = None, **matrices: Any) -> np.ndarray:
        """Move on a step and take its ``reading``, which may be None or hold NaN. Returns the new mean.

        ``matrices``, such as ``transition=``, stand in for the model's at this step.
        """
        system, row, filtering = self._case.system, self._case.series, self._filtering
        if self._varying or matrices:
            system = self._now(matrices)
        self._read(reading, row)
        if inputs is not None or system.control.size:
            row = row._replace(inputs=as_inputs(inputs, system, 1))
        before = filtering.beliefs.copy(), filtering.tallies.copy()
        try:
            filtering.advance(system, row, rows_before=self.n_steps)
            mean = self.mean
            if not math.isfinite(sum(mean.tolist())):
                filtering.check_finite()
            if filtering.tallies[0, k.STRAIN] > _MOST_STRAIN:
                raise InputError(
                    _(
                        "The readings so far barely pin down the state, and going on one at a time would "
                        "lose all precision. Pass a longer run of them to live, or give a smaller "
                        "initial_cov."
                    )
                )
        except InputError:
            filtering.beliefs[:], filtering.tallies[:] = before
            raise
        self.n_steps += 1
        return mean

    def _now(self, matrices: dict[str, Any]) -> System:
        system = self._case.system
        system.check_covers(self.n_steps + 1)
        n, m = system.n_states, system.n_sensors
        given: dict[str, Any] = {
            name: as_stepping(as_choice(name, "matrices", STEPPING), value, n, m)
            for name, value in matrices.items()
        }
        return replace(system.between(self.n_steps, self.n_steps + 1), **given)

    def _read(self, reading: Any, row: Series) -> None:
        try:
            row.y[0] = np.nan if reading is None else as_cells(reading, row.names, "y").reshape(row.y.size)
        except ValueError:
            raise InputError(
                _("A reading needs a number, or None, for each of {columns}.", columns=row.columns)
            ) from None
        if not sum(map(abs, row.y[0].tolist())) < MOST_MAGNITUDE:
            check_readings(row, self.n_steps)

    @property
    def mean(self) -> np.ndarray:
        return self._filtering.beliefs[0, k.MEAN, 0, : len(self._case.states)].copy()

    @property
    def cov(self) -> np.ndarray:
        _mean, cov, unknown = self._filtering.latest(self._case.system)
        return widen(cov, unknown, diffuse=True) if len(unknown) else cov

    @property
    def log_likelihood(self) -> float:
        """Of all the readings so far."""
        return float(self._filtering.tallies[0, k.LOG_LIKELIHOOD])

    def forecast(self, steps: int, future_inputs: Any = None, level: float = 0.95) -> results.Forecast:
        if not self.n_steps:
            raise InputError(_("There is nothing to forecast from yet: call update first."))
        case = self._case._replace(series=self._case.series.head(0))
        return results.forecast(case, self._filtering, self.n_steps, steps, future_inputs, level)

    def __repr__(self) -> str:
        return f"Tracker(n_steps={self.n_steps}, mean={self.mean})"
