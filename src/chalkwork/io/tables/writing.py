"""Writing a table that opens properly in a spreadsheet, and never runs there."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from chalkwork.errors import InputError
from chalkwork.io.atomic import replacing
from chalkwork.language import _

if TYPE_CHECKING:
    import pandas as pd

PARQUET = (".parquet", ".pq")
OTHER_FORMATS = (
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".et"),
    *(".json", ".feather", ".arrow", ".gz", ".zip"),
)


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
    write_tables([frame], path, copied=copied)


def write_tables(frames: Iterable["pd.DataFrame"], path: str | os.PathLike[str], *, copied: bool) -> None:
    """Frames with the same columns as one file, with only one of them in memory at a time."""
    check_output_name(path)
    from chalkwork.io.tables import writers

    suffix = Path(path).suffix.lower()
    with replacing(path) as draft:
        if suffix in PARQUET:
            writers.write_parquet(frames, draft)
        else:
            writers.write_text(frames, draft, "\t" if suffix == ".tsv" else ",", copied)
