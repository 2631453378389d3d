"""Estimates and forecasts as the named columns of a table."""

import numpy as np

from chalkwork.models.kalman.results import Case, Forecast, interval
from chalkwork.models.kalman.weak_start import sweep


def _with_ends(
    names: list[str], means: np.ndarray, low: np.ndarray, high: np.ndarray
) -> dict[str, np.ndarray]:
    """What is unknown is left empty."""
    return {
        name + ending: np.where(np.isfinite(low[:, j]), values[:, j], np.nan)
        for j, name in enumerate(names)
        for ending, values in (("", means), ("_low", low), ("_high", high))
    }


def row_columns(case: Case) -> dict[str, np.ndarray]:
    """Each part of the state, filtered and smoothed, with its 95% interval."""
    columns, parts = case.series.columns, case.parts()
    names = [
        name if j is None or len(columns) == 1 else f"{columns[j]}_{name}" for name, j, _weights in parts
    ]
    table: dict[str, np.ndarray] = {}
    for way in "filtered", "smoothed":
        found = sweep(case.system, case.series, states=True, smooth=way == "smoothed")
        means, variances = found.seen_through(np.array([weights for *_names, weights in parts]), whole=False)
        table |= _with_ends([f"{name}_{way}" for name in names], means, *interval(means, variances))
    return table


def forecast_columns(columns: list[str], forecast: Forecast) -> dict[str, np.ndarray]:
    ends = _with_ends([f"{name}_forecast" for name in columns], forecast.means, forecast.low, forecast.high)
    return {"steps_ahead": np.arange(1, len(forecast.means) + 1), **ends}
