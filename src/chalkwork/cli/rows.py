"""A model's answer on a table: what was read, the page, and the rows with their results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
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
    answer = Answer(
        model._title(),
        summary,
        facts,
        lambda: model.explain(X, **extras),
        lambda: model.report(X, time=data.time, **extras),
        save=model.save,
    )
    return on_table(answer, data, added)


def on_table(
    answer: Answer,
    data: Data,
    added: Callable[[], Mapping[str, Any]] | None = None,
    opening: Sequence[Step] = (),
) -> Answer:
    """``answer``, after a word on what was read and any ``opening``."""
    about = [*data.describe(), *opening]
    read = {"n_rows": len(data.frame), "columns": data.selection.features, "time": data.selection.time}
    left_out = {column: str(why) for column, why in data.selection.left_out.items()}

    def page() -> Working:
        report: Any = answer.page()
        report.steps[0].steps[:0] = [*data.credit(), *about]
        return report

    def write(path: Path) -> None:
        assert added is not None
        write_table(with_columns(data, added(), path), path, copied=True)

    facts = {**answer.facts, **read, "left_out": left_out}
    return replace(
        answer,
        summary=[*about, *answer.summary],
        facts=facts,
        page=page,
        write=write if added else answer.write,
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
