"""How a text file is written: its separator and quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa

from chalkwork.errors import InputError
from chalkwork.io.tables.buffers import blocks
from chalkwork.io.tables.grid import HEAD_ROWS, Record
from chalkwork.io.tables.spelling import NUMBER, kind_of, narrow, tidy
from chalkwork.language import _

SEPARATORS = ("\t", ";", ",", "|", "，")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": "\x1f"}
ONE_COLUMN = SEPARATOR_NAMES["none"]
LONGEST_CELL = 2_000_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    declared: bool = False  # by a first line such as "sep=;"

    def split(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        """Each row with its line. A quote that swallows other rows is an error."""
        taken: list[str] = []

        def noted() -> Iterator[str]:
            for text in lines:
                taken.append(text)
                yield text

        line = 1
        try:
            for cells in self.split(noted()):
                if self.quoted and (len(taken) > 1 or '"' in taken[0]):
                    self._check_quotes(taken, cells)
                if line > 1 or not self.declared:
                    yield line, cells
                line += len(taken)
                taken.clear()
        except csv.Error:
            raise InputError(
                _(
                    "A quotation mark on line {line} is not closed at the end of its cell: "
                    "close or remove it.",
                    line=line,
                )
            ) from None

    def _check_quotes(self, lines: list[str], cells: list[str]) -> None:
        # The strict reader refuses a space after a closing quote, which does no harm.
        list(self.split([re.sub('" +', '"', text) if '" ' in text else text for text in lines], strict=True))
        if len(lines) > 1 and len(cells) > 1:
            whole_rows = all(text.count(self.separator) == len(cells) - 1 for text in lines)
            ditto_marks = any("\n" in cell and cell[0] in (self.separator, "\n") for cell in cells)
            if whole_rows and (len(lines) > 2 or ditto_marks):
                raise csv.Error

    def with_stray_quotes(self, lines: Callable[[], Iterable[str]]) -> "Dialect":
        """Tab-separated files often use quotation marks as ordinary text."""

        def filled() -> Iterator[str]:
            return filter(str.strip, islice(lines(), self.declared, None))

        if '\t"' not in "\t" + next(filled(), ""):
            try:
                deque(self.records(lines()), 0)
            except InputError:
                return replace(self, quoted=len({line.count("\t") for line in filled()}) > 1)
        return self


def is_plainly_quoted(data: pa.Buffer, separator: str) -> bool:
    """Whether quotation marks only enclose whole cells of one line, or are doubled within those."""

    def is_plain(block: bytes) -> bool:
        codes = np.frombuffer(b"\n" + block + b"\n", np.uint8)
        quotes, ends = np.flatnonzero(codes == ord('"')), np.flatnonzero((codes == 10) | (codes == 13))
        outside = np.append(codes[quotes[::2] - 1], codes[quotes[1::2] + 1]).tobytes()
        return not (
            outside.translate(None, b'"\r\n' + separator.encode()) or (quotes.searchsorted(ends) & 1).any()
        )

    return all(is_plain(block) for block in blocks(data) if b'"' in block)


def find_dialect(lines: Iterator[str], separator: str | None, decimal: str | None) -> Dialect:
    first = list(islice(lines, HEAD_ROWS))
    declared = re.match(r'"?sep=(.)"?[\s,;]*$', first[0], re.IGNORECASE) if first else None
    separator = (
        separator
        or (declared and declared[1])
        or _evident_separator(first)
        or _find_separator(list(filter(str.strip, [*first, *islice(lines, 4 * HEAD_ROWS)])), decimal)
    )
    separator = SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n\0':
        raise InputError(
            _(
                "“{separator}” cannot separate cells: give one character, tab, space or none.",
                separator=separator,
            )
        )
    return Dialect(separator, declared=bool(declared))


def _evident_separator(lines: Sequence[str]) -> str | None:
    """The only one that occurs, bar commas, if it cuts lines from all over alike and they are no numbers."""
    text, some = "".join(lines), lines[:: len(lines) // 10 + 1]
    present = [separator for separator in SEPARATORS if separator in text]
    separator = present[0] if present and set(present[1:]) <= {","} else None
    with suppress(csv.Error):
        widths = {len(cells) for cells in Dialect(separator).split(some)} if separator else {1}
        if len(widths) == 1 and min(widths) > 1 and "number" not in map(kind_of, some):
            return separator
    return None


def _find_separator(lines: Sequence[str], decimal: str | None) -> str:
    def agreement(separator: str) -> float:
        if not any(separator in line for line in lines):
            return 0
        widths = [len(cells) for cells in Dialect(separator).split(lines)]
        split = Counter(width for width in widths if width > 1)
        return max(split.values()) / len(widths) if split and 2 * split.total() >= len(widths) else 0

    try:
        best = max(SEPARATORS, key=agreement)
        if agreement(best):
            return ONE_COLUMN if best in ",，" and _is_one_column(lines, decimal) else best
    except csv.Error:
        return ","
    later = lines[len(lines) // 2 :]
    words = [[kind_of(word) for word in line.split()] for line in later]
    spaced = all(len(kinds) == len(words[0]) > 1 and 2 * kinds.count("word") <= len(kinds) for kinds in words)
    several = any(kinds.count("number") + kinds.count("date") > 1 for kinds in words)
    return " " if spaced and several and any(kind_of(line) == "word" for line in later) else ONE_COLUMN


def _is_one_column(lines: Sequence[str], decimal: str | None) -> bool:
    """Whether the commas are inside numbers, as in a lone column of 1,5 and 2,25."""
    kinds = [kind_of(line) for line in lines]
    if "number" not in kinds:
        return False
    first = kinds.index("number")
    body = [narrow(tidy(line)) for line, kind in zip(lines, kinds, strict=True) if kind == "number"]
    if 10 * kinds[first:].count("word") > max(len(body), 10):
        return False
    if decimal == "," and all(NUMBER[","].fullmatch(text) for text in body):
        return True
    if first:
        return all(len(next(csv.reader([line]))) == 1 for line in lines[first - 1 : first])
    return any(re.search(r",0\d", text) for text in body)
