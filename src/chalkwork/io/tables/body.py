"""The rows of a text table, read by Arrow."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from io import StringIO
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from chalkwork.errors import InputError
from chalkwork.io.tables import buffers, limits
from chalkwork.io.tables.dialect import Dialect, is_plainly_quoted
from chalkwork.io.tables.grid import TAIL_ROWS, Cells, Form, Record, Row
from chalkwork.io.tables.layout import Layout, is_blank
from chalkwork.io.tables.spelling import MISSING_LABELS, MISSING_VALUES, kind_of, mark_shown
from chalkwork.io.tables.texts import TEXT, writable
from chalkwork.language import Message, _

_GAPS = sorted(MISSING_LABELS | MISSING_VALUES | {"None"})
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+)?")
_INVISIBLE = r"\t\v\f\x00\x1c-\x1f\x85\pZ\x{feff}\x{200b}"
Columns = Mapping[int, pa.ChunkedArray]


class Body:
    """Unless each row is one plain line, they are all checked and written out again for Arrow."""

    def __init__(
        self, data: pa.Buffer, dialect: Dialect, layout: Layout, head: Sequence[Record], decimal: str | None
    ) -> None:
        self.data, self.dialect, self.layout = data, dialect, layout
        if len(data) > limits.MAX_CELLS:
            self._check_size()
        self.head = [cells for _line, cells in layout.body(head)]
        shown = (mark_shown(cell.strip()) for row in self.head[:20] for cell in map(str, row) if "," in cell)
        self.mark = decimal or ("," if dialect.separator != "," and "," in shown else ".")  # a first try
        self.text = buffers.without_last_lines_of(
            buffers.from_line(data, layout.first_line), b" \t" + dialect.separator.encode("ascii", "ignore")
        )
        self.width = max(len(layout.names), len(head[-1][1]))  # Each line may end in separators.
        self.is_checked = False
        self.rewritten_tail: Sequence[Row] = ()

    def records(self) -> Iterator[Record]:
        return self.layout.body(self.dialect.records(buffers.lines(self.data)))

    def place(self, row: int) -> Message:
        found = islice(self.records(), row, None) if row >= 0 else iter(deque(self.records(), -row))
        return self.layout.place(next(found)[0])

    def tail(self) -> Sequence[Row]:
        if self.rewritten_tail:
            return self.rewritten_tail
        lines = buffers.last_lines(self.text, TAIL_ROWS, empty_too=self.layout.keeps_gaps)
        return [cells[: len(self.layout.names)] or [""] for cells in self.dialect.split(lines)]

    def fetch(self, forms: Mapping[int, Form]) -> dict[int, Cells]:
        types = {at: self._guess(at) if form == "values" else TEXT for at, form in forms.items()}
        columns: Columns = {}
        if not self.is_checked and self._has_plain_lines():
            with suppress(pa.ArrowInvalid):
                columns = self._parsed(types | dict.fromkeys(range(len(self.layout.names), self.width), TEXT))
                self.is_checked = self._has_whole_rows(columns)
        if not self.is_checked:
            self._rewrite()
            columns = {}
        try:
            columns = columns or self._parsed(types)
        except pa.ArrowInvalid as error:
            reason = str(error).partition("\n")[0][:100]
            raise InputError(
                _("The table cannot be read ({reason}): save it again.", reason=reason)
            ) from error
        return {at: self._cells(columns[at], form) for at, form in forms.items()}

    def _guess(self, at: int) -> pa.DataType:
        for row in self.head:
            if (kind := kind_of(row[at])) == "number":
                return pa.float64()
            if kind in ("word", "date"):
                return pa.timestamp("us") if _ISO_DATE.fullmatch(str(row[at])) else TEXT
        return TEXT

    def _cells(self, column: pa.ChunkedArray, form: Form) -> Cells:
        if pa.types.is_primitive(column.type):
            return Cells(writable(column), mark=self.mark)
        if (
            form == "untouched"
            and pc.any(pc.starts_with(column, " ")).as_py()
            and not buffers.holds(self.text, b'" ')
        ):
            column = pc.ascii_ltrim(column, " ")  # These spaces belong to the separators.
        return Cells(texts=column if column.type == TEXT else column.cast(TEXT))

    def _parsed(self, types: Mapping[int, pa.DataType]) -> Columns:
        """If a cell does not fit the guess, Arrow finds out which columns are numbers throughout."""
        try:
            return self._read(types)
        except pa.ArrowInvalid as error:
            if "parse error" in str(error):
                raise
        has_hex = buffers.holds(self.text, b"0x", b"0X")  # Arrow would then take 0x10 for 16.
        return self._read(
            {at: None if kind == pa.float64() and not has_hex else TEXT for at, kind in types.items()}
        )

    def _read(self, types: Mapping[int, pa.DataType | None]) -> Columns:
        is_rewritten = bool(self.rewritten_tail)
        dialect = Dialect(",") if is_rewritten else self.dialect
        table = pa.csv.read_csv(
            pa.BufferReader(self.text),
            pa.csv.ReadOptions(
                column_names=list(map(str, range(self.width))),
                use_threads=len(self.text) > 500_000,
                block_size=1 << 26 if is_rewritten else max(1 << 20, 2000 * self.width),
            ),
            pa.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=is_rewritten,
                ignore_empty_lines=not self.layout.keeps_gaps,
            ),
            pa.csv.ConvertOptions(
                include_columns=list(map(str, types)),
                column_types={str(at): kind for at, kind in types.items() if kind},
                null_values=_GAPS,
                true_values=[],
                false_values=[],
                decimal_point=self.mark,
                check_utf8=False,
            ),
        )
        return dict(zip(types, table.columns, strict=True))

    def _has_plain_lines(self) -> bool:
        """Whether Arrow would split the text as Python does."""
        text, separator = self.text, self.dialect.separator
        if not separator.isascii() or (self.dialect.quoted and not is_plainly_quoted(text, separator)):
            return False
        if separator == " " and (text[0] == ord(" ") or buffers.holds(text, b"  ", b"\n ", b"\r ")):
            return False
        return not self.layout.keeps_gaps or (self.width == 1 and not is_blank(self.tail()[-1]))

    def _has_whole_rows(self, columns: Columns) -> bool:
        """Whether no row is blank, and none has a cell past the last name."""
        beyond = (columns[at].unique() for at in range(len(self.layout.names), self.width))
        if not all(is_blank(texts.to_pylist()) for texts in beyond):
            return False
        typed = [column for column in columns.values() if pa.types.is_primitive(column.type)]
        if self.layout.keeps_gaps or any(not column.null_count for column in typed):
            return True
        if typed and np.logical_or.reduce([column.is_valid().to_numpy() for column in typed]).all():
            return True
        blank_line = rf'[\r\n][\x{ord(self.dialect.separator):02x}"{_INVISIBLE}]+([\r\n]|$)'
        return not pc.match_substring_regex(buffers.as_one_text(self.text), blank_line)[0].as_py()

    def _rewrite(self) -> None:
        """Going through the rows one by one names any fault."""
        self._check_size()
        copy, last = StringIO(), deque[Row](maxlen=TAIL_ROWS)
        writer = csv.writer(copy)
        for _line, cells in self.records():
            writer.writerow(cells)
            last.append(cells)
        self.text, self.rewritten_tail = buffers.buffer_of(copy.getvalue()), list(last)
        self.width, self.is_checked = len(self.layout.names), True

    def _check_size(self) -> None:
        lines = sum(block.count(b"\n") or block.count(b"\r") for block in buffers.blocks(self.data))
        limits.check_shape(lines - self.layout.first_line + 1, len(self.layout.names))
