"""A regression's predictions, with their intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from chalkwork.io.columns import Column
from chalkwork.stats.results import Counted
from chalkwork.working.later import later

if TYPE_CHECKING:
    from chalkwork.stats.linear.regression import Fitted


@dataclass(frozen=True, eq=False)
class Predictions(Counted):
    """``low`` and ``high`` bound a new observation, and ``mean_low`` and ``mean_high`` the mean.

    A row with a gap has NaN. ``outside`` marks the rows that lie beyond the range of a predictor.
    """

    mean: np.ndarray
    mean_low: np.ndarray
    mean_high: np.ndarray
    low: np.ndarray
    high: np.ndarray
    outside: np.ndarray


def predicted(fitted: "Fitted", columns: Sequence[Column]) -> Predictions:
    solution = fitted.solution
    departure, leverage = solution.departures(columns)
    mean, outside = solution.centre + departure, np.zeros(len(departure), bool)
    for variable, column in zip(solution.design.variables, columns, strict=True):
        if variable.levels is None:
            outside |= (column.values < variable.low) | (column.values > variable.high)
    near, far = fitted.critical * math.sqrt(solution.variance) * np.sqrt([leverage, 1 + leverage])
    table, used = (mean, mean - near, mean + near, mean - far, mean + far, outside), ~np.isnan(mean)
    first = [column._replace(values=column.values[[used.argmax()]]) for column in columns]
    return Predictions(
        *(int(used.sum()), int((~used).sum()), *table),
        _working=later("stats.linear.prediction_steps.working", fitted, first, leverage, table),
        _picture=later("stats.linear.pictures.predictions_picture", fitted.response, table),
    )
