"""How a text file is written: its encoding, separator and quotes."""

import codecs
import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from chalkwork.errors import InputError
from chalkwork.io.tables.grid import Record
from chalkwork.io.tables.spelling import NUMBER, kind_of, narrow, tidy
from chalkwork.language import Message, _

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
SEPARATORS = ("\t", ";", ",", "|", "，")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": "\x1f"}
ONE_COLUMN = SEPARATOR_NAMES["none"]
LONGEST_CELL = 2_000_000


def line_place(line: int) -> Message:
    return _("line {line}", line=line)


def find_encoding(sample: bytes, given: str | None) -> str:
    """The codec for a file, from the first stretch of it that is not plain ASCII."""
    if given is None and sample:
        import chardet

        given = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]
        if given is None:
            raise InputError(
                _("The file is not a table: save it as CSV, xlsx or Parquet, or give its --encoding.")
            )
    try:
        "".encode(given or "utf-8")
    except (LookupError, ValueError):
        raise InputError(
            _("There is no encoding “{name}”: try utf-8, utf-16, gbk or windows-1252.", name=given)
        ) from None
    name = codecs.lookup(given or "utf-8").name
    return "utf-8-sig" if name == "utf-8" else name


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            yield from file
    except UnicodeError as error:
        line = 1
        if isinstance(error, UnicodeDecodeError):
            with path.open(encoding=encoding, errors="replace") as file:
                line = next((at for at, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise InputError(
            _(
                "The text on line {line} is not {encoding}: give the file's --encoding, or save it as UTF-8.",
                line=line,
                encoding=encoding.removesuffix("-sig"),
            )
        ) from None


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

    def records(self, lines: Iterable[str]) -> Generator[Record, None, None]:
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
                    yield Record(line, cells)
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


def find_dialect(
    lines: Sequence[str],
    separator: str | None,
    decimal: str | None,
    whole: Callable[[], Iterable[str]] | None,
) -> Dialect:
    """The dialect of a file that starts with these lines. ``whole`` gives them all, if any has a quote."""
    declared = re.match(r'"?sep=(.)"?[\s,;]*$', lines[0], re.IGNORECASE) if lines else None
    filled = [line for line in lines[bool(declared) :] if line.strip()]
    separator = separator or (declared[1] if declared else _find_separator(filled, decimal))
    separator = SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n\0':
        raise InputError(
            _(
                "“{separator}” cannot separate cells: give one character, tab, space or none.",
                separator=separator,
            )
        )
    dialect = Dialect(separator, declared=bool(declared))
    # Tab-separated files often use quotation marks as ordinary text.
    if whole and separator == "\t" and _has_even_tabs(filled) and '\t"' not in "\t" + filled[0]:
        try:
            deque(dialect.records(whole()), 0)
        except InputError:
            if _has_even_tabs(islice(whole(), bool(declared), None)):
                return Dialect(separator, quoted=False, declared=bool(declared))
    return dialect


def _has_even_tabs(lines: Iterable[str]) -> bool:
    return len({line.count("\t") for line in lines if line.strip()}) == 1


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
