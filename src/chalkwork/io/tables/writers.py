"""Frames as CSV or Parquet, through Arrow."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from chalkwork.errors import InputError
from chalkwork.io.tables.spelling import FORMULA_SIGNS, guard_formula
from chalkwork.io.tables.texts import TEXT, Texts, changed, coarsest, may_hold
from chalkwork.language import _

INERT = r"^(?:[+-]|[+-]?[\d.,]+([eE][+-]?\d+)?)$"
_CELLS_PER_BATCH = 2**18


def write_text(frames: Iterable[pd.DataFrame], path: Path, separator: str, copied: bool) -> None:
    with path.open("wb") as file, ThreadPoolExecutor(pa.cpu_count()) as pool:
        for number, frame in enumerate(frames):
            if not number:  # The byte-order mark tells Excel that the text is UTF-8.
                file.write(f"\ufeff{separator.join(map(_heading, _names(frame)))}\n".encode())
            columns = [_for_text(values, copied) for _name, values in frame.items()]
            if columns[0].null_count:  # A row of empty cells would be taken for a blank line.
                empty = reduce(pc.and_, (column.is_null() for column in columns))
                columns[0] = pc.if_else(empty, pa.scalar("NA", TEXT), columns[0].cast(TEXT))
            quoted = any(one.type == TEXT and may_hold(one, separator + '"\r\n') for one in columns)
            style = pa.csv.WriteOptions(
                include_header=False, delimiter=separator, quoting_style="needed" if quoted else "none"
            )
            table = pa.table(columns, list(map(str, range(len(columns)))))
            batches = table.to_batches(max(1000, _CELLS_PER_BATCH // len(columns)))
            file.writelines(pool.map(partial(_as_csv, style), batches))


def _as_csv(style: pa.csv.WriteOptions, batch: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    pa.csv.write_csv(batch, sink, style)
    return sink.getvalue()


def write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """A column's type is known only from all the frames, so they wait on disk."""
    from pyarrow import ipc, parquet

    with TemporaryDirectory(dir=path.parent if path.is_file() else None) as folder:
        waiting: list[bytes] = []
        table, types = None, []
        for frame in frames:
            if table is not None:
                waiting.append(os.fsencode(Path(folder, str(len(waiting)))))
                with pa.OSFile(waiting[-1], "wb") as file, ipc.new_stream(file, table.schema) as stream:
                    stream.write(table)
            table = pa.table([_column(values) for _name, values in frame.items()], _distinct(_names(frame)))
            types.append(table.schema.types)
        assert table is not None
        schema = pa.schema(zip(table.column_names, map(_common_type, zip(*types, strict=True)), strict=True))
        # A dictionary of floats costs more than it saves.
        repeating = [field.name for field in schema if field.type != pa.float64()]
        with (
            path.open("wb") as whole,
            parquet.ParquetWriter(whole, schema, use_dictionary=repeating) as writer,
        ):
            for name in waiting:
                with pa.OSFile(name) as file:
                    writer.write_table(ipc.open_stream(file).read_all().cast(schema, safe=False))
            writer.write_table(table.cast(schema, safe=False))


def _common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    with suppress(pa.ArrowException):
        return pa.unify_schemas(
            [pa.schema({"": kind}) for kind in set(types)], promote_options="permissive"
        ).types[0]
    return TEXT


def _names(frame: pd.DataFrame) -> list[str]:
    if not len(frame.columns):
        raise InputError(_("The table has no columns to write."))
    return [str(name) for name in frame.columns]


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        name = name or f"c{index}"
        while name in taken:
            name += "_1"
        taken[name] = None
    return list(taken)


def _heading(name: str) -> str:
    text = guard_formula(name.replace("\0", ""))
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;|"\t\r\n') else text


def _column(values: pd.Series) -> Texts:
    """As numbers, truth values, moments or text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    values = values.infer_objects() if values.dtype == object else values
    if values.dtype.kind == "M":
        return pa.array(values.dt.tz_convert(None) if values.dt.tz else values)
    if values.dtype.kind in "iufb":
        return pa.array(values.astype(float) if values.dtype.kind == "f" else values)
    if not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(str, na_action="ignore").astype(object)
    return pa.array(values, TEXT, from_pandas=True)


def _for_text(values: pd.Series, copied: bool) -> Texts:
    column = _column(values)
    if pa.types.is_timestamp(column.type):
        days = column.cast(pa.date32())
        return days if days.cast(column.type).equals(column) else coarsest(column)
    if column.type != TEXT or not may_hold(column, FORMULA_SIGNS):
        return column
    runnable = pc.match_substring_regex(column, rf"""(?:^|[;\t\r\n])[^0-9A-Za-z]*[{FORMULA_SIGNS}]""")
    if values.dtype == object:  # Numbers among them are never guarded.
        runnable = pc.and_(
            runnable, [not isinstance(cell, int | float | np.number) for cell in values.tolist()]
        )
    if copied and pc.any(runnable).as_py():
        runnable = pc.and_not(runnable, pc.match_substring_regex(column, INERT))
    return changed(column, runnable, guard_formula)
