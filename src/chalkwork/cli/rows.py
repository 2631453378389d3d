"""A model's answer on a table: what was read, the page, and the rows with their results."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chalkwork.cli.data import Data
from chalkwork.cli.results import Answer
from chalkwork.io.tables.writing import PARQUET, write_table
from chalkwork.working.steps import Step, Working


def table_answer(
    model: Any,
    data: Data,
    X: Any,
    facts: Mapping[str, Any],
    summary: Sequence[Step],
    added: Callable[[], Mapping[str, Any]],
    **extras: Any,
) -> Answer:
    """``added`` gives the new columns for --output, and ``extras`` go to the model beside ``X``."""
    about = data.describe()
    read = {"n_rows": len(data.frame), "columns": data.selection.features, "time": data.selection.time}
    left_out = {column: str(why) for column, why in data.selection.left_out.items()}

    def page() -> Working:
        report = model.report(X, time=data.time, **extras)
        report.steps[0].steps[:0] = [*data.credit(), *about]
        return report

    return Answer(
        model._title(),
        [*about, *summary],
        {**facts, **read, "left_out": left_out},
        lambda: model.explain(X, **extras),
        page,
        lambda path: write_table(with_columns(data, added(), path), path, copied=True),
        model.save,
    )


def with_columns(data: Data, added: Mapping[str, Any], path: Path) -> pd.DataFrame:
    """The table in the file's order, with ``added``, whose rows are in the model's order."""
    table = data.copy
    assert table is not None
    if path.suffix.lower() in PARQUET:
        table = _with_types(table, data.frame.sort_index())
    prefix = ""
    while any(prefix + name in table.columns for name in added):
        prefix += "fitted_"
    new = pd.DataFrame(
        {prefix + name: np.asarray(values) for name, values in added.items()}, index=data.frame.index
    )
    return pd.concat([table, new.sort_index()], axis=1)


def _with_types(table: pd.DataFrame, read: pd.DataFrame) -> pd.DataFrame:
    """Text becomes numbers, dates or truth values wherever those would be spelled just as it is."""
    columns = []
    for name, written in table.items():
        if written.dtype == object and name in read:
            values = read[name].convert_dtypes()
            spellings = (
                form.astype(str).str.lower().where(form.notna(), "") for form in (values, read[name])
            )
            if any((spelled == written.fillna("").astype(str).str.lower()).all() for spelled in spellings):
                written = values if values.dtype.kind in "iufbM" else written
        columns.append(written)
    return pd.concat(columns, axis=1)
