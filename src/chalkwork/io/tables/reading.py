"""Reading a table as people really save it."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io.files import PACKED_STARTS, WORKBOOK_STARTS, regular_file
from chalkwork.io.tables.column_values import Column, needs_text, untouched
from chalkwork.io.tables.columns import match_name
from chalkwork.io.tables.conventions import Conventions
from chalkwork.io.tables.grid import Cells, Form, Grid
from chalkwork.io.tables.layout import is_blank
from chalkwork.io.tables.totals import refuse_labelled_totals, refuse_summed_row
from chalkwork.language import _

if TYPE_CHECKING:
    from chalkwork.io.labels import Label


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    keep_others: bool = False,
    text: Sequence[str] = (),
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read a CSV or other text table, a workbook or a Parquet file.

    Whatever is left as None is worked out from the file. Where the file can be read in two ways,
    or a cell does not fit its column, an ``InputError`` names the cell and the mend.

    Args:
        columns: The columns to read, in this order. A fault in another does not matter.
        keep_others: Return every column, in the file's order. One outside ``columns`` that has a
            fault comes back as text.
        text: Columns to keep as written, in which only an empty cell is missing.
        separator: One character, or "tab", "space" or "none".
        decimal: "." or ",".
        dates: "dmy" or "mdy", for dates such as 01/02/2024.
        header: Whether the first row of the table names the columns.
        sheet: A sheet's name, or its number from 1. ``frame.attrs["sheet"]`` names the one read.
    """
    with open_table(path, encoding, separator, decimal, dates, header, sheet) as table:
        return table.frame(columns, keep_others, text)


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    encoding: str | None,
    separator: str | None,
    decimal: str | None,
    dates: str | None,
    header: bool | None,
    sheet: str | int | None,
    *,
    rows: range | None = None,
) -> Iterator["OpenTable"]:
    """``rows`` are for a Parquet file."""
    for option, value, allowed in (("decimal", decimal, [".", ","]), ("dates", dates, ["dmy", "mdy"])):
        if value is not None and value not in allowed:
            raise InputError(
                _(
                    "--{option} must be “{first}” or “{second}”.",
                    option=option,
                    first=allowed[0],
                    second=allowed[1],
                )
            )
    with regular_file(path) as file:
        with file.open("rb") as opened:
            start = opened.read(8)
        if start.startswith(WORKBOOK_STARTS):
            from chalkwork.io.tables.workbook import read_workbook

            grid = read_workbook(file, sheet, header)
        elif sheet is not None:
            raise InputError(_("Only a workbook has sheets: leave out --sheet."))
        elif start.startswith(b"PAR1") and not start.decode("latin-1").isprintable():
            from chalkwork.io.tables.parquet import read_parquet

            grid = read_parquet(file, rows)
        elif start.startswith(PACKED_STARTS):
            raise InputError(_("The file is compressed or is not a table: unpack it, or save it as CSV."))
        else:
            from chalkwork.io.tables.delimited import read_delimited

            grid = read_delimited(file, encoding, separator, decimal, header)
        grid = _without_spacers(grid)
        yield OpenTable(grid, grid.names, decimal, dates)


@dataclass(frozen=True)
class OpenTable:
    """A table whose names are known, and whose columns are still to be read."""

    grid: Grid
    names: list[str]
    decimal: str | None
    dates: str | None

    def frame(
        self,
        columns: Sequence[str] | None,
        keep_others: bool,
        text: Sequence[str],
        labels: Mapping[str, Sequence["Label"] | None] = {},
    ) -> pd.DataFrame:
        """As `read_table`. ``labels`` gives columns of labels, each with its alphabet if that is known."""
        grid, names = self.grid, self.names
        needed = dict.fromkeys(_positions(names, columns) if columns else range(len(names)))
        wanted = range(len(names)) if keep_others else needed
        as_text = _positions(names, text)
        alphabets = {_positions(names, [name])[0]: alphabet for name, alphabet in labels.items()}
        counts = Counter(names)
        for index in needed:
            if counts[names[index]] > 1:
                raise InputError(
                    _(
                        "Two columns are named “{name}”: rename one, or choose others with --columns.",
                        name=names[index],
                    )
                )
        spelled = {*as_text, *alphabets}
        fetched = grid.fetch({index: "text" if index in spelled else "values" for index in wanted})
        tried = {at: cells.mark for at, cells in fetched.items() if cells.mark}
        own, last = range(len(grid.names)), grid.tail()
        refuse_labelled_totals(grid, last, as_text, [at for at in own[:3] if at not in tried])
        free = [at for at in own if at not in spelled]
        conventions = Conventions(self.decimal, self.dates, grid.separator, grid.head, free, tried)
        if doubtful := [at for at in tried if needs_text(fetched[at], partial(conventions.confirms, at))]:
            fetched |= grid.fetch(dict.fromkeys(doubtful, "text"))

        def values_of(index: int) -> Any:
            place = grid.place if index in needed else lambda row: _("row {row}", row=row + 1)
            column = Column(names[index], fetched[index], place)
            try:
                if alphabet := alphabets.get(index):
                    return column.as_symbols(alphabet)
                if index in as_text:
                    return column.as_written()
                return column.as_labels(conventions) if index in alphabets else column.read(conventions)
            except InputError:
                if index in needed:
                    raise
                return column.as_written()

        read: dict[str, Any] = {}
        for index in fetched:
            read.setdefault(names[index], values_of(index))
        if last:
            refuse_summed_row(grid, last[-1], read.items(), as_text)
        frame = _frame_of(read)
        frame.attrs.update(grid.notes)
        return frame

    def copy(self, numbers: pd.DataFrame) -> pd.DataFrame:
        """Every column as it came, to be written out again. Those in ``numbers`` are not read twice."""
        others = [index for index, name in enumerate(self.names) if name not in numbers]
        fetched = self.grid.fetch(dict.fromkeys(others, "untouched")) if others else {}
        columns = {
            index: untouched(fetched[index] if index in fetched else Cells(numbers[name].to_numpy()))
            for index, name in enumerate(self.names)
        }
        return pd.DataFrame(columns, copy=False).set_axis(self.names, axis=1)


def _frame_of(columns: dict[str, Any]) -> pd.DataFrame:
    """pandas pays for each block, now and in every later call, so many short columns are made one."""
    kinds = Counter(values.dtype for values in columns.values() if isinstance(values, np.ndarray))
    kind = max(np.dtype(float), np.dtype(np.int64), key=kinds.__getitem__)
    alike = {name: v for name, v in columns.items() if isinstance(v, np.ndarray) and v.dtype == kind}
    if len(alike) < 100 or len(next(iter(alike.values()))) > 2000:
        return pd.DataFrame(columns, copy=False)
    frame = pd.DataFrame(np.array(list(alike.values())).T, columns=list(alike), copy=False)
    others = pd.DataFrame({name: v for name, v in columns.items() if name not in alike}, copy=False)
    return pd.concat([frame, others], axis=1)[list(columns)] if len(others.columns) else frame


def _without_spacers(grid: Grid) -> Grid:
    """With no column that has neither a name nor a cell, and a name for every other."""
    unnamed = (at for at, name in enumerate(grid.names) if not name)
    spacers: dict[int, Form] = {at: "text" for at in unnamed if is_blank([row[at] for row in grid.head])}
    named = replace(grid, names=_names(grid.names, set(spacers)))
    if not spacers:
        return named
    blank = {
        at
        for at, (values, texts, *_more) in grid.fetch(spacers).items()
        if is_blank(texts.unique().to_pylist()) and (values is None or pd.isna(values).all())
    }
    return named.only([at for at in range(len(grid.names)) if at not in blank])


def _names(given: Sequence[str], spacers: set[int]) -> list[str]:
    """Call unnamed columns column1, column2 and so on by position, not counting blank ones."""
    names, taken = list(given), set(given)
    for number, index in enumerate(sorted(range(len(given)), key=spacers.__contains__), 1):
        if not given[index]:
            names[index] = f"column{number}"
            while names[index] in taken:
                names[index] += "_"
    return names


def _positions(names: list[str], chosen: Sequence[str]) -> list[int]:
    chosen = [chosen] if isinstance(chosen, str) else chosen
    return list(dict.fromkeys(names.index(match_name(names, name)) for name in chosen))
