"""The working of a forecast."""

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.kalman.cycle_steps import is_small, predict, weighted
from chalkwork.models.kalman.notation import equation, located, sandwich, written
from chalkwork.models.kalman.results import Case
from chalkwork.models.kalman.trace import Belief
from chalkwork.working.cells import part_shown
from chalkwork.working.expressions import resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table


def forecast_table(columns: list[str], means: np.ndarray, low: np.ndarray, high: np.ndarray) -> Table:
    shown = range(min(len(columns), 2))
    header = [_("steps ahead"), *(cell for j in shown for cell in (columns[j], _("low"), _("high")))]
    rows = [
        [
            step + 1,
            *(
                resolving(array[step, j], high[step, j] - low[step, j])
                for j in shown
                for array in (means, low, high)
            ),
        ]
        for step in range(len(means))
    ]
    return Table(header, rows)


def forecast(case: Case, inputs: np.ndarray, level: float, *arrays: np.ndarray) -> tuple[Message, list[Step]]:
    """``arrays`` hold the first steps. Those of the states begin at the last row that was read."""
    state_means, state_covs, means, covs, low, high = arrays
    system, (now, ahead) = case.system, (Belief(state_means[t, :, None], state_covs[t]) for t in (0, 1))
    H, R = system.at("observation", 1), system.at("observation_cov", 1)
    size = np.abs(H) @ np.abs(ahead.mean)
    if is_small(system) and ahead.bounded:
        spread, spread_size = sandwich(H, ahead.cov)
        read = [
            equation(
                symbol("E(y)"),
                "H m^{−}",
                written(H) * written(ahead.mean),
                located(means[0, :, None], covs[0]),
                size,
            ),
            equation(symbol("S"), "H P^{−} H^{T} + R", spread + written(R), covs[0], spread_size),
        ]
    else:
        read = [equation(symbol("E(y_{1})"), "(H m^{−})_{1}", weighted(H[0], ahead.mean), means[0, :1], size)]
    return _("Forecast"), [
        predict(system, 1, inputs[0], now, ahead, "T+1"),
        Step(_("A reading is the state as the sensor sees it, plus the sensor's noise."), *read),
        Step(_("Each further step predicts again, with no reading to correct it.")),
        Conclusion(
            _("The next readings, each with an interval that has a probability of {level}:", level=level),
            forecast_table(case.series.columns, means, low, high),
            part_shown(len(means), len(inputs)),
        ),
    ]
