"""CSV and its relatives. Python works out the dialect and the layout from the first rows."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from chalkwork.io.decoding import decoded, find_encoding
from chalkwork.io.tables.body import Body
from chalkwork.io.tables.buffers import as_one_text, buffer_of, lines
from chalkwork.io.tables.dialect import find_dialect, is_plainly_quoted
from chalkwork.io.tables.grid import HEAD_ROWS, Grid, Record
from chalkwork.io.tables.layout import TOP_ROWS, find_layout, is_blank
from chalkwork.language import _

_HEAD_CELLS = 100_000


def read_delimited(
    path: Path, encoding: str | None, separator: str | None, decimal: str | None, header: bool | None
) -> Grid:
    data = _as_utf8(path, encoding)
    dialect = find_dialect(lines(data), separator, decimal)
    if dialect.separator == "\t" and not is_plainly_quoted(data, "\t"):
        dialect = dialect.with_stray_quotes(lambda: lines(data))
    head = _head(dialect.records(lines(data)))
    layout = find_layout(head, header, lambda line: _("line {line}", line=line))
    body = Body(data, dialect, layout, head, decimal)
    return Grid(layout.names, body.fetch, body.place, body.head, body.tail, dialect.separator)


def _head(records: Iterable[Record]) -> list[Record]:
    """Fewer rows do for a wide table."""
    head, filled = [], 0
    for record in records:
        head.append(record)
        filled += not is_blank(record[1])
        if filled > HEAD_ROWS or (filled >= TOP_ROWS and filled * len(record[1]) > _HEAD_CELLS):
            break
    return head


def _as_utf8(path: Path, encoding: str | None) -> pa.Buffer:
    with pa.OSFile(os.fsencode(path)) as file:
        data = file.read_buffer()
    codec = encoding or find_encoding(data)
    if codec == "ascii" and not encoding:
        return data
    if codec.lower() in ("utf-8", "utf-8-sig"):
        with suppress(pa.ArrowInvalid):
            as_one_text(data).validate(full=True)
            return data[3:] if data[:3].to_pybytes() == b"\xef\xbb\xbf" else data
    return buffer_of(decoded(data, codec))
