"""The working of a regression's predictions."""

import math
from collections.abc import Sequence

import numpy as np

from chalkwork.io.columns import Column
from chalkwork.language import Message, _
from chalkwork.stats.linear.regression import Fitted
from chalkwork.stats.words import cell, rows_step
from chalkwork.working.cells import MOST_COLUMNS, first_few, part_shown, percent
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, abridged, call, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_FIRST_ROWS = 10


def fitted_value(fitted: Fitted, columns: Sequence[Column], value: float) -> Equation | None:
    """For the first row of ``columns``."""
    if (solution := fitted.solution).skipped:  # The centred and the plain terms then agree only on the data.
        return None
    x = solution.design.plain.matrix([column._replace(values=column.values[:1]) for column in columns])[0]
    b = solution.coefficients
    terms = [b[0], *(Number(b[at]) * x[at] for at in solution.kept[1:])]
    blur = 1e-12 * (abs(b) @ abs(x) + math.sqrt(solution.explained + solution.misfit))
    return Equation(symbol("#", _("fitted")), abridged(terms, MOST_COLUMNS), value, blur=blur)


def working(
    fitted: Fitted, first: Sequence[Column], leverage: np.ndarray, table: tuple[np.ndarray, ...]
) -> tuple[Message, list[Step]]:
    (mean, _mean_low, mean_high, _low, high, outside), s = table, math.sqrt(fitted.solution.variance)
    used = np.flatnonzero(~np.isnan(mean))
    steps: list[Step] = [rows_step(len(used), len(mean) - len(used))]
    for row in used[:1]:
        steps.append(
            Step(
                _(
                    "The noise averages 0, so the prediction for row {row} is the model without it.",
                    row=row + 1,
                ),
                fitted_value(fitted, first, mean[row]),
            )
        )
        h, reach, name = Number(leverage[row]), Number(fitted.critical) * s, symbol("#", _("upper end"))
        steps += [
            Step(
                _(
                    "The mean there is uncertain by s·√h, where the leverage h grows with the distance from "
                    "the data's centre."
                ),
                Equation(name, mean[row] + reach * call("√", h), mean_high[row]),
            ),
            Step(
                _("A new observation has its own noise as well, so its interval is wider."),
                Equation(name, mean[row] + reach * call("√", 1 + h), high[row]),
            ),
        ] * (s > 0)
    rows = [[row + 1, *(cell(v[row], s) for v in table[:5])] for row in used[:_FIRST_ROWS]]
    header = [_("row"), _("predicted"), _("mean, low"), _("mean, high")]
    header += [_("new value, low"), _("new value, high")]
    beyond = first_few((np.flatnonzero(outside) + 1).tolist())
    return _("Predictions of {response}", response=fitted.response), [
        *steps,
        Conclusion(
            _("The predictions, with {confidence} intervals:", confidence=percent(fitted.confidence)),
            Table(header, rows) if rows else None,
            part_shown(len(rows), len(used)),
            _("These rows lie beyond the data, where the model is untested: {rows}.", rows=beyond)
            if beyond
            else None,
        ),
    ]
