"""Fitting and applying a Kalman filter."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from chalkwork.cli.data import Data, Known, load
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver
from chalkwork.cli.rows import table_answer, with_columns
from chalkwork.engine import progress
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.io.tables.writing import write_table
from chalkwork.language import _
from chalkwork.models.kalman.columns import forecast_columns, row_columns
from chalkwork.models.kalman.forecast_steps import forecast_table
from chalkwork.models.kalman.model import KalmanFilter
from chalkwork.models.kalman.structures import as_structure
from chalkwork.working.cells import MOST_ROWS, nats, part_shown
from chalkwork.working.steps import Picture, Section, Step, Working

if TYPE_CHECKING:
    from chalkwork.cli.commands.kalman import Shape

_OPTIONS = {"kind": "--model", "steps": "--forecast"} | {
    name: f"--{name}" for name in ("period", "harmonics", "method")
}


def fit(
    source: Source,
    columns: str | None,
    roles: Mapping[str, str | None],
    shape: "Shape",
    settings: dict[str, Any],
    forecast: int | None,
    results: Results,
) -> None:
    if shape.harmonics is not None and shape.period is None:
        raise InputError(_("--harmonics shapes a season: give its --period too."))
    with at_work([source.file], results) as printed:
        data = load(source, columns, "numbers", roles, over_time=True, copy=bool(results.output))
        progress.update(_("Working"))
        with data.in_own_terms(**_OPTIONS):
            as_count(1 if forecast is None else forecast, "steps")
            kind = (shape.model or ("level" if shape.period is None else "trend")).lower()
            structure = as_structure(kind, data.X.shape[1], None, shape.period, shape.harmonics)
            model = KalmanFilter._ready_made(structure, settings).fit(data.X, **data.extras)
            printed.append(
                _delivered(model, data, data.X, forecast, results, model.to_dict(), model.summary().steps)
            )


def apply(
    model: KalmanFilter,
    source: Source,
    results: Results,
    *,
    columns: str | None = None,
    sequence: str | None = None,
    time: str | None = None,
    forecast: int | None = None,
) -> str:
    if model.control_.size:
        raise InputError(_("This model needs control inputs, which only Python can pass to it."))
    roles, known = {"sequence": sequence, "time": time}, Known(model._names, len(model.columns_))
    data = load(source, columns, "numbers", roles, over_time=True, copy=bool(results.output), known=known)
    progress.update(_("Working"))
    with data.in_own_terms(**_OPTIONS):
        X = data.X.set_axis(model._names, axis=1) if model._names else data.X
        if (value := model.log_likelihood(X, **data.extras)) == -np.inf:
            model.filter(X, **data.extras)  # Names the reading that cannot be.
        score = Step(_("The log-likelihood of these rows is {value}.", value=nats(value)))
        return _delivered(
            model, data, X, forecast, results, {"model": "kalman", "log_likelihood": value}, [score]
        )


def _uneven(data: Data) -> list[Step]:
    """A row is one step, so a row that is absent, and not merely empty, shortens time."""
    if data.time is None or (times := data.time.to_numpy()).dtype.kind not in "fiuM":
        return []
    gaps = np.diff(times).astype(float)
    within = np.delete(np.arange(len(gaps)), [] if data.lengths is None else data.lengths.cumsum()[:-1] - 1)
    usual = np.median(gaps[within]) if len(within) else 0.0
    long = within[gaps[within] > 1.5 * usual]
    if usual <= 0 or not len(long):  # A year may stand beside each of its quarters.
        return []
    text = _(
        "Each row counts as one step, but “{column}” jumps further than usual before row {row} (jumps: "
        "{count}). If steps are absent, add them as rows with empty readings.",
        column=data.selection.time,
        row=int(data.frame.index[long[0] + 1]) + 1,
        count=len(long),
    )
    return [Step(text)]


def _delivered(
    model: KalmanFilter,
    data: Data,
    X: Any,
    steps: int | None,
    results: Results,
    facts: dict[str, Any],
    summary: list[Any],
) -> str:
    def added() -> dict[str, np.ndarray]:
        return row_columns(model._case(X, **data.extras))

    answer = table_answer(model, data, X, facts, [*_uneven(data), *summary], added, **data.extras)
    if steps is None:
        return deliver(answer, results)

    ahead, columns = model.forecast(X, steps, **data.extras), list(X.columns)
    table = forecast_table(columns, *(array[:MOST_ROWS] for array in (ahead.means, ahead.low, ahead.high)))
    text = _("The forecast, with 95% intervals:")

    def with_forecast(working: Working) -> Working:
        picture = Picture(ahead.plot, _("The latest readings, and the forecast with its 95% interval."))
        title, own = ahead._working()
        working.steps.append(Section(title, [step for step in own if isinstance(step, Step)]))
        working.steps[-1].steps[-1].content.append(picture)  # type: ignore[union-attr]
        return working

    def write(path: Path) -> None:
        rows = with_columns(data.copy, data.frame, added(), path)
        future = pd.DataFrame(forecast_columns(columns, ahead))
        while set(future) & set(rows):
            future = future.add_prefix("fitted_")
        # Nullable types, so that whole numbers stay whole beside the new empty cells.
        whole = [
            frame.astype({name: "Int64" for name in frame if frame[name].dtype.kind == "i"})
            for frame in (rows, future)
        ]
        write_table(pd.concat(whole, ignore_index=True), path, copied=True)

    forecast = {name: getattr(ahead, name) for name in ("level", "means", "variances", "low", "high")}
    return deliver(
        replace(
            answer,
            summary=[*answer.summary, Step(text, table, part_shown(len(table.rows), steps))],
            facts={**answer.facts, "forecast": forecast},
            working=lambda: with_forecast(answer.working()),
            page=lambda: with_forecast(answer.page()),
            write=write,
        ),
        results,
    )
