"""One sheet of an Excel or OpenDocument workbook."""

import datetime
import re
import zipfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from chalkwork.errors import InputError, LimitError
from chalkwork.io.tables.grid import HEAD_ROWS, TAIL_ROWS, Cells, Grid, Record
from chalkwork.io.tables.interrupt import interruptibly
from chalkwork.io.tables.layout import find_layout
from chalkwork.io.tables.limits import check_bytes, check_shape
from chalkwork.io.tables.spelling import Cell, fold, kind_of
from chalkwork.io.tables.texts import TEXT
from chalkwork.language import Message, _

_PLAIN = frozenset({float, str})


def read_workbook(path: Path, sheet: str | int | None, header: bool | None) -> Grid:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_bytes(sum(member.file_size for member in archive.infolist()))
        # An open file is known by its content, whatever its name ends in.
        with path.open("rb") as file:
            book = interruptibly(lambda: CalamineWorkbook.from_filelike(file))
        name, rows = _chosen_sheet(book, sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        if limit := re.match(r"Cell limit exceeded.* max (\d+)", str(error)):
            raise LimitError(
                _(
                    "The sheet spans more than the limit of {limit} cells: "
                    "delete any stray cells far from the table, or save it as CSV.",
                    limit=f"{int(limit[1]):,}",
                )
            ) from error
        raise InputError(
            _("The file is damaged, locked or not a workbook: save it as xlsx or CSV, without a password.")
        ) from error

    def place(line: int) -> Message:
        return _("row {row} of sheet “{sheet}”", row=line, sheet=name)

    layout = find_layout(rows[:HEAD_ROWS], header, place)
    records = list(layout.body(rows))
    body = [cells for _line, cells in records]
    return Grid(
        layout.names,
        lambda forms: {at: _cells([row[at] for row in body]) for at in forms},
        lambda row: place(records[row][0]),
        body[:HEAD_ROWS],
        lambda: body[-TAIL_ROWS:],
        notes={"sheet": name},
    )


def _cells(cells: Sequence[Cell]) -> Cells:
    if len(types := set(map(type, cells))) == 1:
        return Cells(np.array(cells)) if float in types else Cells(texts=pa.array(cells, TEXT))
    column, rows = np.array(cells, object), np.flatnonzero([type(cell) is str for cell in cells])
    texts = pa.array(column[rows], TEXT)
    column[rows] = np.nan
    return Cells(column.astype(float), texts, rows)


def _chosen_sheet(book: CalamineWorkbook, sheet: str | int | None) -> tuple[str, list[Record]]:
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in sheets]
    if sheet is not None:
        matches = [name for name in names if isinstance(sheet, str) and fold(name) == fold(sheet)]
        matches += [name for number, name in enumerate(names, 1) if str(number) == str(sheet)]
        if not matches:
            raise InputError(
                _("There is no sheet “{sheet}”: the sheets are {names}.", sheet=sheet, names=names)
            )
        return matches[0], _records(book, matches[0])
    fallback: tuple[str, list[Record]] = ("", [])
    for entry in sheets:
        if entry.visible == SheetVisibleEnum.Visible:
            rows = _records(book, entry.name)
            # A cover or a page of notes often comes first: it is one column of words.
            filled = (
                [kind for kind in map(kind_of, row) if kind != "empty"] for _line, row in rows[:HEAD_ROWS]
            )
            if len(list(islice((kinds for kinds in filled if len(kinds) > 1 or kinds == ["number"]), 2))) > 1:
                return entry.name, rows
            if len(rows) > len(fallback[1]):
                fallback = entry.name, rows
    return fallback


def _records(book: CalamineWorkbook, name: str) -> list[Record]:
    try:
        sheet = interruptibly(lambda: book.get_sheet_by_name(name, load_merged_cells=True))
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = interruptibly(lambda: book.get_sheet_by_name(name, load_merged_cells=False)), []
    if sheet.start is None:
        return []
    check_shape(sheet.height, sheet.width)
    rows: list[Any] = [
        row if _PLAIN.issuperset(map(type, row)) else list(map(_plain, row))
        for row in sheet.iter_rows(preserve_errors=True)
    ]
    # A cell merged down several rows holds for each of them.
    for (top, left), (bottom, right) in merged:
        column = left - sheet.start[1]
        if left == right and 0 <= column < sheet.width:
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return [(line, row) for line, row in enumerate(rows, 1) if line > sheet.start[0]]


def _plain(cell: Any) -> Cell:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return float(cell) if type(cell) in (int, float) else str(cell)
