"""A model's answer on a table: what was read, the page, and the rows with their results."""

from collections import ChainMap, Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalkwork.cli.data import Data
from chalkwork.cli.results import Answer
from chalkwork.engine.parts import is_dask, row_parts
from chalkwork.io.tables.texts import TEXT, numpy_of
from chalkwork.io.tables.writing import PARQUET, write_table
from chalkwork.working.steps import Step, Working


def table_answer(
    model: Any,
    data: Data,
    X: Any,
    facts: Mapping[str, Any],
    summary: Sequence[Step],
    added: Callable[[], Any],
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
    added: Callable[[], Any] | None = None,
    opening: Sequence[Step] = (),
) -> Answer:
    """``answer``, after a word on what was read and any ``opening``."""
    about = [*data.describe(), *opening]
    read = {"n_rows": data.n_rows, "columns": data.selection.features, "time": data.selection.time}
    left_out = {column: str(why) for column, why in data.selection.left_out.items()}

    def page() -> Working:
        report: Any = answer.page()
        report.steps[0].steps[:0] = [*data.credit(), *about]
        return report

    def write(path: Path) -> None:
        assert added is not None
        if is_dask(data.frame):
            cast(Any, data).write(added(), path)
        else:
            write_table(with_columns(data.copy, data.frame, added(), path), path, copied=True)

    facts = ChainMap({**read, "left_out": left_out}, cast("dict[str, Any]", answer.facts))
    return replace(
        answer,
        summary=[*about, *answer.summary],
        facts=facts,
        page=page,
        write=write if added else answer.write,
    )


def each_part(added: Callable[..., Mapping[str, Any]], *frames: Any) -> Callable[[], Any]:
    """New columns that depend on each row alone, which for Dask's ``frames`` are a task a partition."""
    if not is_dask(frames[0]):
        return lambda: added(*frames)
    from dask import delayed

    return lambda: list(map(delayed(added), *(frame.to_delayed() for frame in frames)))


def counted(labels: Any) -> Counter[Any]:
    """How often each label occurs in an array, which may be lazy."""
    return row_parts(labels).sum(lambda rows: Counter(pd.Series(rows.X).value_counts().to_dict()))


def with_columns(table: Any, frame: pd.DataFrame, added: Mapping[str, Any], path: Path) -> pd.DataFrame:
    """The ``table`` in the file's order, with ``added``, whose rows are in the order of ``frame``."""
    if path.suffix.lower() in PARQUET:
        table = _with_types(table, frame.sort_index())
    prefix = ""
    while any(prefix + name in table.columns for name in added):
        prefix += "fitted_"
    new = pd.DataFrame(
        {prefix + name: np.asarray(values) for name, values in added.items()}, index=frame.index
    )
    return pd.concat([table, new.sort_index()], axis=1)


def _with_types(table: pd.DataFrame, read: pd.DataFrame) -> pd.DataFrame:
    """Text becomes numbers, dates or truth values wherever those would be spelled just as it is."""
    columns = []
    for name, written in table.items():
        if written.dtype.kind == "O" and name in read:
            values = read[name].convert_dtypes()
            written = values if values.dtype.kind in "iufbM" and _spells(written, values) else written
        columns.append(written)
    return pd.concat(columns, axis=1)


def _spells(written: pd.Series, values: pd.Series) -> bool:
    """Arrow spells numbers quickly. pandas is asked about the rest, such as 1e-07, 3.0 and dates."""
    texts = written.fillna("").astype(str).str.lower()
    unlike = numpy_of(pc.not_equal(pa.array(values).cast(TEXT).fill_null(""), pa.array(texts, TEXT)))
    rest = values[unlike].astype(float) if values.dtype.kind in "iu" else values[unlike]
    return bool((rest.astype(str).str.lower().where(rest.notna(), "") == texts[unlike]).all())
