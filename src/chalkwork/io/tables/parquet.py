"""Parquet files, whose columns come with their types."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import accumulate, pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from chalkwork.errors import EmptyTable, InputError
from chalkwork.io.tables.grid import Cells, Form, Grid
from chalkwork.io.tables.limits import check_shape
from chalkwork.io.tables.spelling import EXACT_INTEGERS, tidy
from chalkwork.io.tables.texts import TEXT, coarsest, writable
from chalkwork.language import _


def read_parquet(path: Path, rows: range | None = None) -> Grid:
    """``rows`` are one of the `stretches`."""
    with _opened(path) as file:
        names, rows = file.schema_arrow.names, rows or range(file.metadata.num_rows)
        groups = [at for at, group in enumerate(_row_groups(file)) if group.start in rows]
    if not rows:
        raise EmptyTable(_("The file is empty: save the table in it again."))
    check_shape(len(rows), len(names))

    def fetch(forms: Mapping[int, Form]) -> dict[int, Cells]:
        is_whole = len(forms) == len(names) or len(set(names)) < len(names)
        with _opened(path) as file:
            table = file.read_row_groups(groups, None if is_whole else [names[at] for at in forms])
            return {at: _cells(table[at if is_whole else names[at]], form) for at, form in forms.items()}

    return Grid([tidy(name) for name in names], fetch, lambda row: _("row {row}", row=rows[row] + 1))


def stretches(path: Path, cells: int) -> list[range]:
    """The file's rows in whole row groups, with about so many ``cells`` in each stretch."""
    with _opened(path) as file:
        groups, width = _row_groups(file), file.metadata.num_columns
    found: list[range] = []
    for group in groups:
        is_joined = found and (len(found[-1]) + len(group)) * width <= cells
        found.append(range(found.pop().start, group.stop) if is_joined else group)
    return list(filter(None, found))


def _row_groups(file: ParquetFile) -> list[range]:
    counts = (file.metadata.row_group(at).num_rows for at in range(file.num_row_groups))
    return [range(*ends) for ends in pairwise(accumulate(counts, initial=0))]


@contextmanager
def _opened(path: Path) -> Iterator[ParquetFile]:
    with pa.OSFile(os.fsencode(path)) as file:  # Given a name, Arrow might take it for an address.
        try:
            yield ParquetFile(file, pre_buffer=False)
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(_("The Parquet file is damaged or cut off: save or copy it again.")) from error


def _cells(column: pa.ChunkedArray, form: Form) -> Cells:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_duration(column.type):
        column = column.cast(pa.int64())
    if form != "text" and (values := _values(column, form == "untouched")) is not None:
        return Cells(writable(values))
    return Cells(texts=_texts(column).fill_null(""), has_nulls=True)


def _values(column: pa.ChunkedArray, exactly: bool) -> pa.ChunkedArray | None:
    """None where only text keeps the zone, or all the digits."""
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return column.cast(pa.float64())
    if pa.types.is_integer(kind) and kind != pa.uint64():
        column = column.cast(pa.int64())
        is_long = column.null_count and (pc.max(pc.abs(column)).as_py() or 0) >= EXACT_INTEGERS
        return None if is_long else column
    if pa.types.is_decimal(kind) and not exactly:
        return column.cast(TEXT).cast(pa.float64())  # By way of text, it is correctly rounded.
    if pa.types.is_date(kind) or (
        pa.types.is_timestamp(kind) and not (exactly and (kind.tz or kind.unit == "ns"))
    ):
        return column.cast(pa.timestamp("us"), safe=False)
    return None


def _texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):
        column = coarsest(column.cast(pa.timestamp(column.type.unit, column.type.tz and "UTC")))
    if not (pa.types.is_time(column.type) or isinstance(column.type, pa.BaseExtensionType)):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.cast(TEXT)
    return pa.chunked_array([[None if cell is None else str(cell) for cell in column.to_pylist()]], TEXT)
