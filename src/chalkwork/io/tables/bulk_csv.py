"""The rows of a large text file, through DuckDB with nothing left for it to guess."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.tables.dialect import Dialect, read_lines
from chalkwork.io.tables.duck import connection, literal, plain_name
from chalkwork.io.tables.grid import Cells, Hint, Record
from chalkwork.io.tables.layout import Layout
from chalkwork.io.tables.spelling import MISSING_LABELS
from chalkwork.language import _

GAPS = ", ".join(map(literal, sorted(MISSING_LABELS)))
INK = r"[^\s\pZ\x00\x{feff}\x{200b}]"
PLAIN_DATE = r"[12]\d{3}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?)?"


class Miscount(Exception):
    """DuckDB's rows are not one for each line, so some line needs a closer look."""


@dataclass(frozen=True)
class BulkReader:
    path: Path
    codec: str
    dialect: Dialect
    layout: Layout
    lines: int
    lookalikes: bool

    def rows(self) -> Iterator[Record]:
        return self.layout.body(self.dialect.records(read_lines(self.path, self.codec)))

    def fetch(self, hints: Mapping[int, Hint]) -> dict[int, Cells]:
        if self.codec == "utf-8-sig" and self.dialect.separator != " ":
            skip = self.layout.first_line - 1
            with suppress(duckdb.Error, Miscount):
                return self._query(self.path, self.dialect, skip, self._last_line() - skip, hints)
        # Going through the rows one by one names any fault, and leaves a copy that DuckDB accepts.
        with TemporaryDirectory() as folder:
            copy, count = Path(folder, "table"), 0
            with copy.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                for record in self.rows():
                    writer.writerow(record.cells)
                    count += 1
            try:
                return self._query(copy, Dialect(","), 0, count, hints)
            except duckdb.OutOfMemoryException:
                raise MemoryError from None
            except (duckdb.Error, Miscount) as error:
                reason = str(error).partition("\n")[0]
                raise InputError(
                    _("The table cannot be read ({reason}): save it again.", reason=reason)
                ) from error

    def _last_line(self) -> int:
        """The number of the last line that is not blank."""
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - 100_000))
            end = file.read()
        filled = end.rstrip(b" \r\n" + self.dialect.separator.encode())
        return self.lines - end.count(b"\n", len(filled)) + 1

    def _query(
        self, path: Path, dialect: Dialect, skip: int, count: int, hints: Mapping[int, Hint]
    ) -> dict[int, Cells]:
        names = [f"c{index}" for index in range(len(self.layout.names))]
        quote = literal('"' if dialect.quoted else "")
        plain = {index: self._plain_value(f"c{index}", hint) for index, hint in hints.items()}
        with plain_name(path) as name, connection() as database:
            # DuckDB 2.0 would move try_cast into the reader, where one odd cell fails the whole query.
            with suppress(duckdb.Error):
                database.rows("SET disabled_optimizers = 'type_pushdown'")
            source = f"""read_csv(
                {name}, auto_detect = false, header = false, skip = {skip}, compression = 'none',
                delim = {literal(dialect.separator)}, quote = {quote}, escape = {quote}, comment = '',
                strict_mode = true, null_padding = false, ignore_errors = false, hive_partitioning = false,
                columns = {dict.fromkeys(names, "VARCHAR")}
            )"""

            def select(terms: Mapping[int, str]) -> dict[int, np.ndarray]:
                listed = ", ".join(f"{term} AS v{index}" for index, term in terms.items())
                found = database.columns(f"SELECT {listed} FROM {source}")
                rows = len(next(iter(found.values())))
                beyond = (cell for values in found.values() for cell in values[count:].tolist())
                if rows < count or any(str(cell).strip() not in ("", "None", "nan") for cell in beyond):
                    raise Miscount
                return {index: found[f"v{index}"][:count] for index in terms}

            first = select({index: term or f"coalesce(c{index}, '')" for index, term in plain.items()})
            if path == self.path and not self.layout.keeps_gaps and not _all_filled(first.values(), count):
                filled = (
                    f"SELECT count(*) FROM {source} WHERE regexp_matches(concat({', '.join(names)}), '{INK}')"
                )
                if database.rows(filled)[0] != (count,):
                    raise Miscount
            odd = {
                index: f"CASE WHEN {term} IS NULL AND c{index} NOT IN ({GAPS}) THEN c{index} END"
                for index, term in plain.items()
                if term and np.ma.is_masked(first[index])
            }
            texts = select(odd) if odd else {}

        columns = {}
        for index, values in first.items():
            if index in texts:
                rows = np.flatnonzero(~np.ma.getmaskarray(texts[index]))
                values = np.ma.filled(
                    values, np.datetime64("NaT", "us") if values.dtype.kind == "M" else np.nan
                )
                columns[index] = Cells(values, rows, np.asarray(texts[index])[rows], hints[index].mark)
            elif plain[index]:
                columns[index] = Cells.typed(np.asarray(values))
            else:
                columns[index] = Cells(None, np.arange(count), np.asarray(values))
        return columns

    def _plain_value(self, cell: str, hint: Hint) -> str | None:
        """SQL for a cell's value where it is plainly written, and NULL where it needs a closer look."""
        if hint.kind == "date":
            plain = f"regexp_full_match({cell}, '{PLAIN_DATE}')"
            return f"(CASE WHEN {plain} THEN try_cast({cell} AS TIMESTAMP) END)"
        if hint.kind != "number":
            return None
        spelled = f"replace({cell}, ',', '.')" if hint.mark == "," else cell
        value = f"try_cast({spelled} AS DOUBLE)"
        doubts = ([] if hint.mark == "." else ["."]) + (["_", "+-"] if self.lookalikes else [])
        if doubts:
            doubtful = " OR ".join(f"contains({cell}, '{doubt}')" for doubt in doubts)
            value = f"(CASE WHEN {doubtful} THEN NULL ELSE {value} END)"
        if not hint.has_gaps:
            return value
        return f"coalesce({value}, CASE WHEN coalesce({cell}, '') IN ({GAPS}) THEN 'nan'::DOUBLE END)"


def _all_filled(columns: Iterable[np.ndarray], count: int) -> bool:
    """Whether each row has a number or a date, which shows that none is blank."""
    filled = np.zeros(count, bool)
    for values in columns:
        if values.dtype != object:
            filled |= ~np.isnan(np.asarray(values)) & ~np.ma.getmaskarray(values)
            if filled.all():
                return True
    return False
