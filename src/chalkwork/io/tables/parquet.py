"""Parquet files, whose columns come with their types."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np

from chalkwork.errors import EmptyTable, InputError
from chalkwork.io.tables.duck import Database, connection, identifier, plain_name
from chalkwork.io.tables.grid import Cells, Grid, Hint
from chalkwork.io.tables.limits import check_shape
from chalkwork.io.tables.spelling import tidy
from chalkwork.language import _


def read_parquet(path: Path, rows: range | None = None) -> Grid:
    with _opened(path) as (database, source):
        schema = [row[:2] for row in database.rows(f"DESCRIBE FROM {source}")]
        count = len(rows) if rows else database.rows(f"SELECT count(*) FROM {source}")[0][0]
    if not count:
        raise EmptyTable(_("The file is empty: save the table in it again."))
    check_shape(count, len(schema))

    first = rows.start if rows else 0
    among = f" WHERE file_row_number BETWEEN {first} AND {rows[-1]}" if rows else ""

    def fetch(hints: Mapping[int, Hint]) -> dict[int, Cells]:
        terms = [
            f"{_term(schema[index][0], schema[index][1], hint)} AS v{index}" for index, hint in hints.items()
        ]
        with _opened(path) as (database, source):
            found = database.columns(f"SELECT {', '.join(terms)} FROM {source}{among}")
        return {index: _cells(found[f"v{index}"]) for index in hints}

    return Grid(
        [tidy(name) for name, _type in schema], fetch, lambda row: _("row {row}", row=first + row + 1)
    )


def stretches(path: Path, cells: int) -> list[range]:
    """The file's rows in whole row groups, with about so many ``cells`` in each stretch."""
    with _opened(path) as (database, _source), plain_name(path) as name:
        groups = database.rows(
            "SELECT max(row_group_num_rows), count(*), bool_or(lower(path_in_schema) = 'file_row_number') "
            f"FROM parquet_metadata({name}) GROUP BY row_group_id ORDER BY row_group_id"
        )
    found: list[range] = []
    for count, width, hides_row_numbers in groups:
        start = found[-1].stop if found else 0
        is_joined = found and (hides_row_numbers or (len(found[-1]) + count) * width <= cells)
        found.append(range(found.pop().start if is_joined else start, start + count))
    return list(filter(None, found))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Database, str]]:
    try:
        with plain_name(path) as name, connection() as database:
            yield database, f"read_parquet({name}, hive_partitioning = false)"
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error as error:
        raise InputError(_("The Parquet file is damaged or cut off: save or copy it again.")) from error


def _term(name: str, sql_type: str, hint: Hint) -> str:
    column = identifier(name)
    # Only as text do these keep their zone and all their digits.
    exact = hint.kind == "untouched" and re.search("DECIMAL|ZONE|_NS", sql_type)
    if hint.kind != "text" and not exact:
        if re.fullmatch(r"U?(TINYINT|SMALLINT|INTEGER)|BIGINT", sql_type):
            return f"{column}::BIGINT"
        if re.fullmatch(r"FLOAT|DOUBLE", sql_type):
            return f"{column}::DOUBLE"
        if re.fullmatch(r"DECIMAL\(\d+,\d+\)", sql_type):
            return f"{column}::VARCHAR::DOUBLE"  # By way of text, it is correctly rounded.
        if re.fullmatch(r"DATE|TIMESTAMP[A-Z_ ]*", sql_type):
            return f"make_timestamp(epoch_us({column}))"
    return f"coalesce({column}::VARCHAR, '')"


def _cells(values: np.ndarray) -> Cells:
    if values.dtype == object:
        return Cells.of(np.asarray(values))._replace(has_nulls=True)
    if not np.ma.is_masked(values):
        return Cells.typed(np.asarray(values))
    if values.dtype.kind == "M":
        return Cells.typed(np.ma.filled(values, np.datetime64("NaT", "us")))
    if values.dtype.kind == "i" and np.ma.filled(abs(values) >= 2**53, False).any():
        return Cells.of(np.where(np.ma.getmaskarray(values), "", np.asarray(values).astype(str)).tolist())
    return Cells.typed(np.ma.filled(values.astype(float), np.nan))
