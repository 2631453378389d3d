"""Writing a table that opens properly in a spreadsheet, and never runs there."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chalkwork.errors import InputError
from chalkwork.io.atomic import replacing
from chalkwork.io.tables.spelling import FORMULA_SIGN, guard_formula
from chalkwork.language import _

if TYPE_CHECKING:
    import pandas as pd

PARQUET = (".parquet", ".pq")
OTHER_FORMATS = (
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".et"),
    *(".json", ".feather", ".arrow", ".gz", ".zip"),
)
RUNNABLE = re.compile(FORMULA_SIGN)
INERT = re.compile(r"[+-]|[+-]?[\d.,]+(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)


def check_output_name(path: str | os.PathLike[str]) -> None:
    """Refuse a name that promises a format we do not write. It costs no import of pandas."""
    suffix = Path(path).suffix.lower()
    if suffix in OTHER_FORMATS:
        raise InputError(
            _(
                "Tables are not written as {suffix}: end the name in .csv, which Excel opens, or .parquet.",
                suffix=suffix,
            )
        )


def write_table(frame: "pd.DataFrame", path: str | os.PathLike[str], *, copied: bool = False) -> None:
    """Write the frame's columns, without its index, as CSV or (by the name's ending) TSV or Parquet.

    In cells ``copied`` from another file, a signed number or a lone sign, which cannot run, stays as it is.
    """
    check_output_name(path)
    import duckdb
    import pandas as pd

    from chalkwork.io.tables.duck import connection, identifier, literal

    suffix = Path(path).suffix.lower()
    parquet = suffix in PARQUET
    names = [str(name) for name in frame.columns]
    if not names:
        raise InputError(_("The table has no columns to write."))
    # Our own names, as DuckDB would rename one of "a" and "A".
    keys = [f"c{index}" for index in range(len(names))]
    plain = {key: _plain(frame.iloc[:, index], not parquet, copied) for index, key in enumerate(keys)}
    if parquet:
        terms = [f"{key} AS {identifier(name or key)}" for key, name in zip(keys, names, strict=True)]
        options = "FORMAT parquet"
    else:
        terms = list(keys)
        if frame.iloc[:, 0].hasnans:  # A row of empty cells would be taken for a blank line.
            empty = " AND ".join(f"{key} IS NULL" for key in keys)
            terms[0] = f"CASE WHEN {empty} THEN 'NA' ELSE c0::VARCHAR END"
        separator = "\t" if suffix == ".tsv" else ","
        # The byte-order mark tells Excel that the text is UTF-8.
        header = "\ufeff" + separator.join(_heading(name) for name in names)
        newline = "\n"
        options = (
            f"FORMAT csv, HEADER false, DELIMITER {literal(separator)}, COMPRESSION 'none', "
            f"PREFIX {literal(header + newline if len(frame) else header)}, SUFFIX {literal(newline)}"
        )
    with replacing(path) as draft, connection() as database:
        database.native.register("frame", pd.DataFrame(plain, copy=False))
        target = literal(str(draft.absolute()))
        try:
            database.rows(
                f"COPY (SELECT {', '.join(terms)} FROM frame) TO {target} ({options}, USE_TMP_FILE false)"
            )
        except duckdb.IOException as error:
            # The system's reason comes last, at times inside JSON.
            raise OSError(0, str(error).rpartition(": ")[2].partition('"')[0]) from error


def write_tables(frames: Iterable["pd.DataFrame"], path: str | os.PathLike[str]) -> None:
    """Copied frames with the same columns as one file, with only one of them in memory at a time."""
    from shutil import copyfileobj
    from tempfile import TemporaryDirectory

    from chalkwork.io.tables.duck import connection, literal

    suffix = Path(path).suffix.lower()
    with (
        replacing(path) as draft,
        TemporaryDirectory(dir=draft.parent if draft.is_file() else None) as folder,
    ):
        if suffix in PARQUET:
            pieces = []
            for number, frame in enumerate(frames):
                pieces.append(str(Path(folder, f"{number}{suffix}").absolute()))
                write_table(frame, pieces[-1], copied=True)
            names, target = ", ".join(map(literal, pieces)), literal(str(draft.absolute()))
            source = f"read_parquet([{names}], union_by_name = true, hive_partitioning = false)"
            with connection() as database:
                database.rows(f"COPY (FROM {source}) TO {target} (FORMAT parquet, USE_TMP_FILE false)")
            return
        piece, skip = Path(folder, f"piece{suffix}"), 0
        with draft.open("wb") as whole:
            for frame in frames:
                write_table(frame, piece, copied=True)
                with piece.open("rb") as written:
                    written.seek(skip)
                    copyfileobj(written, whole)
                if not skip:
                    write_table(frame.iloc[:0], piece)
                    skip = piece.stat().st_size


def _heading(name: str) -> str:
    text = guard_formula(name.replace("\0", ""))
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;|"\t\r\n') else text


def _plain(values: "pd.Series", guard: bool, copied: bool) -> Any:
    """A column as numbers, moments or Python strings, which DuckDB takes without pyarrow."""
    import numpy as np
    import pandas as pd

    values = values.reset_index(drop=True)
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.categories.dtype.kind in "iuf":
        values = values.astype(object)
    values = values.infer_objects() if values.dtype == object else values
    if values.dtype.kind == "M":
        moments = values.dt.tz_convert(None) if values.dt.tz else values
        if guard and (moments.dropna() == moments.dropna().dt.normalize()).all():
            days = pd.Series(moments.to_numpy("datetime64[D]").astype(str), dtype=object)
            return days.where(moments.notna(), None)
        return moments
    if values.dtype.kind in "iufb":
        return values.astype(float) if values.dtype.kind == "f" else values
    cells = np.where(values.isna(), np.array(None), values.to_numpy(object)).tolist()
    # One search spares most columns a look at each cell. Numbers among objects are never guarded.
    texts = [cell if cell is None else str(cell) for cell in cells]
    if guard and RUNNABLE.search("".join(filter(None, texts))):
        for row, (cell, text) in enumerate(zip(cells, texts, strict=True)):
            if (
                text
                and not isinstance(cell, int | float | np.number)
                and not (copied and INERT.fullmatch(text))
            ):
                texts[row] = guard_formula(text)
    return pd.Series(texts, dtype=object)
