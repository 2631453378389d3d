"""CSV and its relatives. A small file is read here, without the cost of starting DuckDB."""

import csv
from collections import deque
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chalkwork.io.tables.dialect import Dialect, find_dialect, find_encoding, line_place, read_lines
from chalkwork.io.tables.grid import HEAD_ROWS, TAIL_ROWS, Grid
from chalkwork.io.tables.layout import find_layout, is_blank
from chalkwork.io.tables.limits import check_shape
from chalkwork.language import Message

SMALL_BYTES = 200_000
BLOCK_BYTES = 1 << 18


class Survey(NamedTuple):
    lines: int
    unusual: bytes  # the first stretch that is not plain ASCII
    lookalikes: bool  # whether it may hold 1_2 or +-1, which DuckDB would take for numbers
    quotes: bool


def survey(path: Path) -> Survey:
    feeds, returns, unusual, lookalikes, quotes = 0, 0, b"", False, False
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK_BYTES):
            if not unusual and (not block.isascii() or b"\0" in block):
                unusual = block + file.read(BLOCK_BYTES)
                block = unusual
                if b"\0" not in block:
                    unusual = b"\n".join(line for line in block.splitlines() if not line.isascii()) + b"\n"
            body = block if feeds else block.partition(b"\n")[2]
            lookalikes = lookalikes or b"_" in body or (b"+" in body and b"+-" in body)
            quotes = quotes or b'"' in block
            feeds += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            returns += 0 if feeds else block.count(b"\r")
    return Survey(feeds or returns, unusual, lookalikes, quotes)


def read_delimited(
    path: Path, encoding: str | None, separator: str | None, decimal: str | None, header: bool | None
) -> Grid:
    found = survey(path)
    codec = find_encoding(found.unusual, encoding)
    lines = partial(read_lines, path, codec)
    first = list(islice(lines(), 5 * HEAD_ROWS))
    dialect = find_dialect(first, separator, decimal, lines if found.quotes else None)
    with closing(dialect.records(lines())) as records:
        head = list(islice(records, HEAD_ROWS))
        while sum(not is_blank(record.cells) for record in head[-HEAD_ROWS:]) < 2 and (
            more := list(islice(records, HEAD_ROWS))
        ):
            head += more
        layout = find_layout(head, header, line_place)
        check_shape(found.lines - layout.first_line + 1, len(layout.names))
        if path.stat().st_size <= SMALL_BYTES:
            body = list(layout.body([*head, *records]))
            return Grid.in_memory(layout.names, body, line_place, dialect.separator)

    from chalkwork.io.tables.bulk_csv import BulkReader

    reader = BulkReader(path, codec, dialect, layout, found.lines, found.lookalikes)

    def place(row: int) -> Message:
        if row >= 0:
            return line_place(next(islice(reader.rows(), row, None)).line)
        return line_place(deque(reader.rows(), maxlen=-row)[0].line)

    return Grid(
        layout.names,
        reader.fetch,
        place,
        head=[record.cells for record in layout.body(head)],
        tail=_last_rows(path, codec, dialect, len(layout.names)),
        separator=dialect.separator,
    )


def _last_rows(path: Path, codec: str, dialect: Dialect, width: int) -> list[list[str]]:
    with path.open("rb") as file:
        mark = file.read(2) if codec == "utf-16" else b""
        file.seek(max(0, path.stat().st_size - BLOCK_BYTES - 30 * width) // 4 * 4)
        lines = (mark + file.read()).decode(codec, errors="replace").splitlines()[1:]
    rows: list[list[str]] = []
    for line in reversed(lines):
        with suppress(csv.Error):
            cells = next(dialect.split([line]))
            if not is_blank(cells):
                rows.insert(0, cells[:width])
        if len(rows) == TAIL_ROWS:
            break
    return rows if all(len(row) == width for row in rows) else []
